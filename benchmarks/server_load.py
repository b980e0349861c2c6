"""64 clients against `sqrc serve` for minutes: errors, agreement with a serial run, and memory.

python benchmarks/server_load.py [RETRIEVER]
"""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

import requests
from measuring import megabytes, served

from sqrc_env.data.reader import read_dataset
from sqrc_env.retrieval.shared import shared_retriever
from sqrc_env.settings import RetrieverSettings

CLIENTS, SECONDS, CHECKED = 64, 420, 1_000


def client(url: str, names: list[str], number: int) -> list[tuple[str, list[str] | None]]:
    """Each query and the ids it got, or None for an error. Half of the queries are new."""
    chance, session, seen = random.Random(number), requests.Session(), []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        query = " and ".join(chance.sample(names, chance.choice((1, 3))))
        reply = session.post(url, json={"query": query, "topk": 3, "return_scores": True})
        ids = [hit["document"]["id"] for hit in reply.json()["result"][0]] if reply.ok else None
        seen.append((query, ids))
    return seen


def main(retriever: str = "e5-small") -> None:
    with TemporaryDirectory() as folder:
        data, os.environ["SQRC_CACHE_DIR"] = f"{folder}/data", f"{folder}/cache"
        subprocess.run(["sqrc", "generate", "--people", "300", "--out", data], check=True)
        corpus = read_dataset(data).corpus
        names = [one.title for one in corpus]
        with (
            served(data, "--retriever", retriever) as (url, server),
            ThreadPoolExecutor(CLIENTS) as pool,
        ):
            running = [pool.submit(client, url, names, n) for n in range(CLIENTS)]
            memory = [time.sleep(SECONDS / 6) or megabytes(server) for _ in range(6)]
            seen = [one for future in running for one in future.result()]
        # A cache of its own, so that the serial run encodes everything afresh.
        os.environ["SQRC_CACHE_DIR"] = f"{folder}/serial"
        serial = shared_retriever(corpus, RetrieverSettings(retriever))
        checked = random.Random(0).sample(seen, min(CHECKED, len(seen)))
        wrong = sum([d.id for d in serial.search([query], 3)[0]] != ids for query, ids in checked)
    print(f"{len(seen):,} requests, {sum(ids is None for _, ids in seen)} errors")
    print(f"{wrong} of {len(checked):,} differ from a serial run")
    print(f"Megabytes every {SECONDS // 6} s: {memory}")


if __name__ == "__main__":
    main(*sys.argv[1:])
