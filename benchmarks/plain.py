"""The alternative: sentence-transformers and FAISS, as their own examples use them.

It has a process of its own, since two OpenMP teams in one process slow each other.
"""

import multiprocessing
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import faiss
import requests
import uvicorn
from measuring import Timed, timed
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from sqrc_env.data.dataset import Corpus, Document
from sqrc_env.retrieval.shared import shared_retriever
from sqrc_env.retrieval.vector_store import Vectors
from sqrc_env.settings import RetrieverSettings

_MODEL = "intfloat/e5-base-v2"
_MOST_ENCODED_TWICE = 1_000


@contextmanager
def plain_server(corpus: Corpus) -> Iterator[str]:
    """The URL of a server that encodes one query a request. SQRC's index is ready by then too.

    Only queries are timed, so of a large corpus it borrows SQRC's vectors.
    """
    retriever, vectors = shared_retriever(corpus, RetrieverSettings()), None
    retriever.warm_up()
    if len(corpus) > _MOST_ENCODED_TWICE:
        vectors = retriever.index.encoder.embed([one.contents for one in corpus], "passage")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        context = multiprocessing.get_context("spawn")
        server = context.Process(target=_serve, args=(listener, list(corpus), vectors))
        server.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/retrieve"
            requests.post(url, json={"query": "warm up"})
            yield url
        finally:
            server.terminate()


def plain_calls(url: str, queries: list[str], at_once: int) -> Timed:
    """Each query's top 3 ids, with `at_once` to an `encode` call. The time leaves out HTTP."""
    found, seconds = requests.put(url, json={"queries": queries, "at_once": at_once}).json()
    return found, seconds


def _serve(listener: socket.socket, corpus: list[Document], vectors: Vectors | None) -> None:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(_MODEL)
    encode = partial(model.encode, batch_size=32, normalize_embeddings=True)
    index = faiss.IndexFlatIP(model.get_embedding_dimension())
    index.add(encode([f"passage: {d.contents}" for d in corpus]) if vectors is None else vectors)

    def search(queries: list[str]) -> list[list[Document]]:
        tops = index.search(encode([f"query: {query}" for query in queries]), 3)[1]
        return [[corpus[at] for at in top] for top in tops]

    async def retrieve(request: Request) -> JSONResponse:
        (found,) = search([(await request.json())["query"]])
        return JSONResponse({"result": [[{"document": one._asdict()} for one in found]]})

    async def calls(request: Request) -> JSONResponse:
        queries, size = (await request.json()).values()
        tops = (
            top for at in range(0, len(queries), size) for top in search(queries[at : at + size])
        )
        return JSONResponse(timed(lambda: [[one.id for one in top] for top in tops]))

    routes = [
        Route("/retrieve", retrieve, methods=["POST"]),
        Route("/retrieve", calls, methods=["PUT"]),
    ]
    uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="error")).run([listener])
