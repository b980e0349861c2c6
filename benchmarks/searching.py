"""Search steps through each interface, beside the alternatives, with e5-base-v2 in float32.

Every row starts with no query cached, and counts the searches whose top 3 differ.
"""

import os
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import gymnasium as gym
import skyrl_gym
from measuring import Timed, compare, heading, served, timed
from plain import plain_calls, plain_server
from skyrl_gym.envs.search.env import SearchEnv, SearchEnvConfig

from sqrc_env.data.dataset import Corpus, Dataset, Document, Question, Scoring
from sqrc_env.data.folder import write_dataset
from sqrc_env.data.generated import world_corpus
from sqrc_env.envs.referee import Referee
from sqrc_env.episode.tags import search_turn
from sqrc_env.settings import WorldSettings
from sqrc_env.study.folder import ENV_CLASS
from sqrc_env.trainers.skyrl.env import Referees
from sqrc_env.world.generator import generate_world

THREADS, STEPS, FEWER_STEPS, ROUNDS = 32, 384, 128, 3
WORDS = ("mother", "father", "son", "friend", "hobby", "occupation", "wife", "sister")
ROLLOUTS = ("{}", "{}", "{}", "{}", "who is the {}", "find the {}", "{} name", "the {}")

# The ids of each query's top 3.
Steps = Callable[[list[str]], list[list[str]]]


def in_threads(step: Callable[[str], list[str]], threads: int = THREADS) -> Steps:
    def steps(queries: list[str]) -> list[list[str]]:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(step, queries))

    return steps


def stock_steps(url: str, corpus: Corpus) -> Steps:
    ids = {document.contents.replace("\n", "\\n"): document.id for document in corpus}

    def step(query: str) -> list[str]:
        env = SearchEnv(SearchEnvConfig(search_url=url), {"reward_spec": {"ground_truth": ""}})
        shown = env.step(search_turn(query))["observations"][0]["content"]
        return [ids[text] for text in re.findall(r'Doc \d: (.*?)\\n(?=Doc \d: |"})', shown)]

    return in_threads(step)


@contextmanager
def gymnasium_envs(data: Path, corpus: Corpus, threads: int = THREADS) -> Iterator[Steps]:
    idle = [gym.make("SQRC-Dataset-v0", path=data) for _ in range(threads)]

    def step(query: str) -> list[str]:
        env = idle.pop()
        env.reset()
        found = env.step(search_turn(query))[4]["retrieved_ids"]
        idle.append(env)
        return found

    yield in_threads(step, threads)


@contextmanager
def vector_env(data: Path, corpus: Corpus) -> Iterator[Steps]:
    envs = gym.make_vec("SQRC-Dataset-v0", THREADS, path=data)

    def steps(queries: list[str]) -> list[list[str]]:
        found = []
        for start in range(0, len(queries), THREADS):
            envs.reset()
            info = envs.step([search_turn(query) for query in queries[start : start + THREADS]])[4]
            found += info["retrieved_ids"].tolist()
        return found

    yield steps


@contextmanager
def skyrl_env(data: Path, corpus: Corpus) -> Iterator[Steps]:
    Referees({"train": Referee("dataset", {"path": data})}, is_inline=True).register()

    def step(query: str) -> list[str]:
        env = skyrl_gym.make(
            ENV_CLASS, env_config={}, extras={"split": "train", "question_id": "q"}
        )
        env.step(search_turn(query))
        return list(env.get_metrics()["transcript"]["retrieved"][0])

    yield in_threads(step)


@contextmanager
def http(data: Path, corpus: Corpus) -> Iterator[Steps]:
    with served(str(data)) as (url, _):
        yield stock_steps(url, corpus)


INTERFACES = {
    "Gymnasium": gymnasium_envs,
    "vector env": vector_env,
    "SkyRL env": skyrl_env,
    "stock env on `sqrc serve`": http,
}


def traces(corpus: Corpus, seed: int) -> dict[str, list[str]]:
    chance = random.Random(seed)
    short = sorted({f"{word} of {document.title}" for word in WORDS for document in corpus})
    chance.shuffle(short)
    asked = short[: STEPS // len(ROLLOUTS)]
    chains = ([*chance.choices(WORDS, k=chance.randint(0, 6)), end] for end in short[:FEWER_STEPS])
    return {
        "no query repeated": short[:STEPS],
        "GRPO-like": [form.format(query) for query in asked for form in ROLLOUTS],
        "pasted questions": [f"Who is the {' of the '.join(chain)}?" for chain in chains],
    }


def forget_queries(folder: Path) -> None:
    """A new cache that holds the corpus alone, and with it a new retriever."""
    os.environ["SQRC_CACHE_DIR"] = cache = mkdtemp(dir=folder)
    shutil.copytree(folder / "cache" / "corpora", Path(cache, "corpora"))


def measure(corpus: Corpus, folder: Path) -> None:
    os.environ["SQRC_CACHE_DIR"] = str(folder / "cache")
    data, size = folder / "data", f"{len(corpus):,}"
    question = Question("q", "Who?", ("Nobody",), (corpus[0].id,), Scoring.SET)
    write_dataset(Dataset("data", "sqrc", corpus, (question,)), data)

    def ours(interface: Callable, queries: list[str]) -> Timed:
        forget_queries(folder)
        with interface(data, corpus) as steps:
            steps([f"warm up {number}" for number in range(THREADS)])
            return timed(partial(steps, queries))

    rounds: defaultdict[tuple[str, str], list[tuple[Timed, Timed]]] = defaultdict(list)
    with plain_server(corpus) as url:
        for seed in range(ROUNDS):
            for trace, queries in traces(corpus, seed).items():
                theirs = timed(partial(stock_steps(url, corpus), queries))
                for name, interface in INTERFACES.items():
                    rounds[trace, name].append((theirs, ours(interface, queries)))
            queries = traces(corpus, seed)["no query repeated"][:FEWER_STEPS]
            theirs = plain_calls(url, queries, 1)
            alone = ours(partial(gymnasium_envs, threads=1), queries)
            rounds["one agent", "Gymnasium"].append((theirs, alone))
    for names, measured in rounds.items():
        compare((size, *names), measured)


def articles(people: int) -> Corpus:
    return world_corpus(generate_world(WorldSettings(people, seed=7)))


def sentences(people: int) -> Corpus:
    """A document a fact: many documents, which are still quick to encode."""
    return Corpus(
        Document(f"{article.id}/{number}", article.title, line)
        for article in articles(people)
        for number, line in enumerate(article.contents.splitlines()[1:])
    )


def main() -> None:
    heading("Documents", "Searches", "Interface", "Alternative", "SQRC", "Gain", "Differing")
    for corpus in (articles(200), sentences(1_200)):
        with TemporaryDirectory() as folder:
            measure(corpus, Path(folder))


if __name__ == "__main__":
    main()
