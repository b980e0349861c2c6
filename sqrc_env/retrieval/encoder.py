"""Text to vectors, never encoding a text that memory or the disk already holds."""

import hashlib
import threading
from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache

from sqrc_env.cache import cache_dir
from sqrc_env.hashes import content_hash
from sqrc_env.progress import progress_bar
from sqrc_env.retrieval.catalog import ModelSpec
from sqrc_env.retrieval.forks import survive_forks
from sqrc_env.retrieval.model import Model, Role
from sqrc_env.retrieval.vector_store import Vectors, VectorStore, disk_limit

_MEMORY_BYTES = 8 * 2**20
# Texts are sorted by length within a chunk: large enough to pad little, small enough to hold.
_CHUNK = 8_192


class Encoder:
    def __init__(self, spec: ModelSpec, model: Model) -> None:
        self.model = model
        self._prefixes = {"query": spec.query_prefix, "passage": spec.passage_prefix}
        self._salts = {
            role: bytes.fromhex(content_hash((spec.revision, role, prefix)))
            for role, prefix in self._prefixes.items()
        }
        self._store = VectorStore(cache_dir() / "vectors.sqlite", disk_limit())
        self._recent: LRUCache[bytes, Vectors] = LRUCache(_MEMORY_BYTES, lambda held: held.nbytes)
        self.after_fork()
        survive_forks(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str], role: Role, label: str | None = None) -> Vectors:
        """One unit vector a text. Each batch is saved as it is done, so a killed job resumes."""
        keys = {
            text: hashlib.blake2b(text.encode(), key=self._salts[role], digest_size=16).digest()
            for text in texts
        }
        with self._lock:
            found = {key: self._recent[key] for key in keys.values() if key in self._recent}
            if absent := [key for key in keys.values() if key not in found]:
                found |= self._store.get(absent)
            new = [text for text, key in keys.items() if key not in found]
            if new:
                self.model.load()
            with progress_bar(label if new else None, len(new), role) as bar:
                for start in range(0, len(new), _CHUNK):
                    chunk = new[start : start + _CHUNK]
                    for batch, vectors in self.model.encode(chunk, role, self._prefixes[role]):
                        fresh = {keys[t]: v.copy() for t, v in zip(batch, vectors, strict=True)}
                        self._store.put(fresh)
                        found |= fresh
                        bar.update(len(batch))
            if role == "query":
                self._recent.update(found)
        return np.stack([found[keys[text]] for text in texts])
