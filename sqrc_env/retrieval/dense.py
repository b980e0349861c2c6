"""A corpus embedded by an encoder and searched exactly."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sqrc_env.cache import cached_array
from sqrc_env.data.dataset import Corpus
from sqrc_env.errors import SettingError
from sqrc_env.retrieval.catalog import ModelSpec
from sqrc_env.retrieval.encoder import Encoder
from sqrc_env.retrieval.ranking import Ranking

if TYPE_CHECKING:
    from sqrc_env.retrieval.flat_index import FlatIndex

# Corpus vectors are kept in files of their own, which queries never push out of the cache.
_SHARD = 16_384


class DenseIndex:
    def __init__(self, corpus: Corpus, spec: ModelSpec, encoder: Encoder, on_gpu: bool) -> None:
        self.corpus = corpus
        self.spec = spec
        self.encoder = encoder
        self.on_gpu = on_gpu
        if on_gpu:
            from sqrc_env.retrieval.flat_index import has_gpu

            if not has_gpu():
                raise SettingError(
                    "gpu_index=True needs a GPU and faiss-gpu: "
                    "pip uninstall -y faiss-cpu faiss-gpu && pip install faiss-gpu"
                )

    @property
    def identity(self) -> Mapping[str, str | None]:
        return asdict(self.spec)

    def warm_up(self) -> None:
        self.encoder.model.load()
        _ = self._vectors

    def rank(self, queries: Sequence[str], depth: int, label: str | None) -> list[Ranking]:
        index = self._vectors
        return index.search(self.encoder.embed(queries, "query", label), depth)

    @cached_property
    def _vectors(self) -> "FlatIndex":
        from sqrc_env.retrieval.flat_index import FlatIndex

        index = None
        for start in range(0, len(self.corpus), _SHARD):
            passages = [document.contents for document in self.corpus[start : start + _SHARD]]
            label = "Encoding documents"
            if len(self.corpus) > _SHARD:
                label += f" {start + 1:,} to {start + len(passages):,} of {len(self.corpus):,}"
            vectors = cached_array(
                "corpora",
                (self.spec.revision, self.spec.passage_prefix, passages),
                partial(self.encoder.embed, passages, "passage", label),
            )
            index = index or FlatIndex(vectors.shape[1])
            index.add(vectors)
        assert index is not None
        if self.on_gpu:
            index.move_to_gpu()
        return index
