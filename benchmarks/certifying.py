"""Certifying new questions beside the alternatives, and auditing again beside the first audit."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import torch
from measuring import Timed, compare, heading, row, run, timed
from plain import plain_calls, plain_server

from sqrc_env.certify.audit import audit
from sqrc_env.data.dataset import Dataset
from sqrc_env.data.folder import write_dataset
from sqrc_env.data.generated import generate_dataset
from sqrc_env.data.reader import read_dataset
from sqrc_env.episode.tags import search_turn
from sqrc_env.retrieval.shared import shared_retriever
from sqrc_env.settings import EpisodeSettings, RetrieverSettings, WorldSettings


def certified(path: Path) -> Timed:
    """Each question's kappa and top 3. Making the env is what certifies, and what is timed."""
    env, seconds = timed(partial(gym.make, "SQRC-Dataset-v0", path=path, split="all"))
    found = []
    for name in env.question_ids:
        info = env.reset(options={"question_id": name})[1]
        found.append((info["kappa"], env.step(search_turn(info["question"]))[4]["retrieved_ids"]))
    return found, seconds


def plain_certified(url: str, dataset: Dataset, at_once: int) -> Timed:
    found, seconds = plain_calls(url, [one.question for one in dataset.questions], at_once)
    pairs = zip(dataset.questions, found, strict=True)
    return [(int(set(question.gold_docs) <= set(ids)), ids) for question, ids in pairs], seconds


def certifying(folder: Path) -> None:
    os.environ["SQRC_CACHE_DIR"] = str(folder / "cache")
    whole = generate_dataset("hops_constraints", 2_200, WorldSettings(people=200, seed=7))
    heading("Questions", "Alternative", "Its rate", "`gym.make`", "Gain", "Differing")
    with plain_server(whole.corpus) as url:
        for questions in (whole.questions[:200], whole.questions[200:]):
            part, size = whole.with_questions(questions), len(questions)
            write_dataset(part, folder / str(size))
            ours = certified(folder / str(size))
            for name, at_once in (("one `encode` call each", 1), ("batches of 32", size)):
                compare((f"{size:,}", name), [(plain_certified(url, part, at_once), ours)])
    model = shared_retriever(whole.corpus, RetrieverSettings()).index.encoder.model.load()
    tokens = model.tokenizer([f"query: {one.question}" for one in questions])["input_ids"]
    # On a thread that ends, and takes its OpenMP team with it.
    with ThreadPoolExecutor(1) as thread:
        limit = thread.submit(product_limit, model[0].auto_model.encoder).result()
    rate = sum(map(len, tokens)) / ours[1]
    print(f"\nThat is {rate:,.0f} tokens a second. The matrix products alone allow {limit:,.0f}.")


def product_limit(layers: torch.nn.Module) -> float:
    """Tokens a second, were there nothing to do but the layers' float32 products."""
    linear = [one for one in layers.modules() if getattr(one, "weight", torch.ones(1)).ndim == 2]
    inputs = {width: torch.ones(1_024, width) for width in {one.weight.shape[1] for one in linear}}

    def multiply() -> None:
        for layer in linear:
            layer(inputs[layer.weight.shape[1]])

    with torch.inference_mode():
        return 1_024 / min(timed(multiply)[1] for _ in range(5))


def auditing(folder: Path, people: int, size: int) -> None:
    """Each interface has a cache of its own, which starts empty."""
    whole = generate_dataset("hops_constraints", size + size // 100, WorldSettings(people, seed=7))
    write_dataset(whole.with_questions(whole.questions[:size]), folder / "first")
    write_dataset(whole.with_questions(whole.questions[-size:]), folder / "changed")
    os.environ["SQRC_CACHE_DIR"] = str(folder / "python")

    def command(name: str, top_k: int) -> float:
        return run(f"sqrc audit {name} --top-k {top_k} --out out --overwrite", folder).seconds

    def function(name: str, top_k: int) -> float:
        episode = EpisodeSettings(top_k)
        return timed(lambda: audit(read_dataset(folder / name), episode=episode).summaries)[1]

    for interface, seconds in (("`sqrc audit`", command), ("`audit()`", function)):
        first, *again = seconds("first", 3), seconds("first", 5), seconds("changed", 3)
        cells = (f"{one:.1f} s, {first / one:.1f}x" for one in again)
        row(f"{people:,}, {size:,}", interface, f"{first:.0f} s", *cells)


def main() -> None:
    with TemporaryDirectory() as folder:
        certifying(Path(folder))
    heading("People, questions", "Interface", "First audit", "Another k", "1% new questions")
    for sizes in ((200, 1_000), (1_000, 10_000)):
        with TemporaryDirectory() as folder:
            auditing(Path(folder), *sizes)


if __name__ == "__main__":
    main()
