"""One retriever a corpus, and one copy of each model, for the whole process."""

import threading
from functools import lru_cache

from cachetools import LRUCache

from sqrc_env.cache import cache_dir
from sqrc_env.data.dataset import Corpus
from sqrc_env.errors import DataError
from sqrc_env.retrieval.catalog import BM25, find_model, is_url, model_stamps
from sqrc_env.retrieval.dense import DenseIndex
from sqrc_env.retrieval.encoder import Encoder
from sqrc_env.retrieval.forks import survive_forks
from sqrc_env.retrieval.model import Model
from sqrc_env.retrieval.ranking import Index
from sqrc_env.retrieval.retriever import Retriever
from sqrc_env.settings import RetrieverSettings

_shared_model = lru_cache(maxsize=4)(Model)


class _Registry:
    def __init__(self) -> None:
        self.retrievers: LRUCache[object, Retriever] = LRUCache(8)
        self.after_fork()
        survive_forks(self)

    def after_fork(self) -> None:
        self.lock = threading.Lock()


_registry = _Registry()


def shared_retriever(corpus: Corpus, settings: RetrieverSettings) -> Retriever:
    """Cheap: the model is loaded, and the corpus indexed, when a search first needs them."""
    if not corpus:
        raise DataError("the corpus has no documents to search")
    key = (corpus.hash, settings, model_stamps(settings), cache_dir())
    with _registry.lock:
        if key not in _registry.retrievers:
            _registry.retrievers[key] = Retriever(settings.name, corpus, _index(corpus, settings))
        return _registry.retrievers[key]


def _index(corpus: Corpus, settings: RetrieverSettings) -> Index:
    if settings.name == BM25:
        from sqrc_env.retrieval.bm25 import Bm25Index

        return Bm25Index(corpus)
    if is_url(settings.name):
        from sqrc_env.retrieval.remote import RemoteIndex

        return RemoteIndex(corpus, settings)
    spec = find_model(settings)
    encoder = Encoder(spec, _shared_model(spec.model, spec.revision, settings.device))
    return DenseIndex(corpus, spec, encoder, settings.gpu_index)
