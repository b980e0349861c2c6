"""Exact inner-product search in FAISS, with results that do not depend on the batch."""

import faiss
import numpy as np

from sqrc_env.retrieval.forks import is_forked
from sqrc_env.retrieval.ranking import Ranking, best
from sqrc_env.retrieval.vector_store import Vectors

# FAISS rounds differently alone, in a batch and on a GPU. So it only shortlists, with room to
# spare for that rounding, and the shortlist is scored again in one fixed way.
_SPARE = 5
_ROUNDING = {"cpu": 1e-5, "gpu": 2e-3}
_GPU_DEPTH_LIMIT = 2_048


def has_gpu() -> bool:
    return bool(faiss.get_num_gpus())


class FlatIndex:
    def __init__(self, dimensions: int) -> None:
        self._cpu = faiss.IndexFlatIP(dimensions)
        self._gpu: faiss.Index | None = None

    def add(self, vectors: Vectors) -> None:
        self._cpu.add(vectors)

    def move_to_gpu(self) -> None:
        if not is_forked():
            self._gpu = faiss.index_cpu_to_all_gpus(self._cpu)

    def search(self, queries: Vectors, depth: int) -> list[Ranking]:
        return self._search(queries, depth, depth + _SPARE)

    def _search(self, queries: Vectors, depth: int, width: int) -> list[Ranking]:
        width = min(width, self._cpu.ntotal)
        gpu = self._gpu if width <= _GPU_DEPTH_LIMIT and not is_forked() else None
        rounding = _ROUNDING["gpu" if gpu else "cpu"]
        rankings = []
        for query, rough, positions in zip(
            queries, *(gpu or self._cpu).search(queries, width), strict=True
        ):
            if width < self._cpu.ntotal and rough[depth - 1] - rough[-1] < rounding:
                rankings += self._search(query[np.newaxis], depth, width * 4)
                continue
            shortlist = self._cpu.reconstruct_batch(positions)
            scores = np.einsum("dn,n->d", shortlist, query, dtype=np.float64)
            rankings.append(best(positions, scores.astype(np.float32), depth))
        return rankings
