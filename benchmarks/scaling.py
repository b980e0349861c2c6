"""Commands from an empty cache at three sizes, and an env's memory over a million steps.

The commands use BM25, so that SQRC's own work is not hidden behind the encoder's.
"""

import os
import random
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
from measuring import Cost, heading, megabytes, row, run

import sqrc_env  # noqa: F401

# The usual size, and commands that run in order in one folder, with `{}` for the size.
GROUPS = [
    (
        "55,000 questions",
        "sqrc generate --questions {} --out data",
        "sqrc verify data",
        "sqrc export data --out parquet",
    ),
    (
        "5,000 questions",
        "sqrc generate --questions {} --out data",
        "sqrc filter data --solvable --retriever bm25 --out solvable",
        "sqrc audit data --retriever bm25 --out audit",
        "sqrc probe data --retriever bm25",
        "sqrc eval solver data --split all --retriever bm25 --out played",
        "sqrc scan played --out scan",
    ),
    (
        "2,000 questions",
        "sqrc build --out study retriever=bm25 questions={}",
        "sqrc-train study=study trainer=local model=smollm2_135m dry_run=true",
    ),
    (
        "10,000 people",
        "sqrc generate --people {} --out data",
        "sqrc audit data --retriever bm25 --out audit",
    ),
]
STEPS, READINGS = 1_000_000, 5


def from_cold(command: str, folder: Path) -> Cost:
    shutil.rmtree(folder / "cache", ignore_errors=True)
    return run(command, folder)


def commands() -> None:
    heading("Command", "Usual size", "A tenth", "That size", "Ten times", "Time", "Memory")
    for usual, *group in GROUPS:
        size = int(usual.split()[0].replace(",", ""))
        with TemporaryDirectory() as name:
            for command in group:
                sizes = (size // 10, size, size * 10)
                costs = [from_cold(command.format(n), Path(name, str(n))) for n in sizes]
                growth = (f"{b / a:.1f}x" for a, b in zip(*costs[1:], strict=True))
                shown = command.split()[: 2 if command.startswith("sqrc ") else 1]
                row(f"`{' '.join(shown)}`", usual, *costs, *growth)


def steps(retriever: str, new_share: float) -> None:
    """Three searches and an answer an episode, with enough new queries to fill the caches."""
    env, chance = gym.make("SQRC-Hops-v0", scale="tiny", retriever=retriever), random.Random(0)
    start, memory = time.perf_counter(), []
    for _ in range(READINGS):
        for _ in range(STEPS // READINGS // 4):
            words = env.reset()[1]["question"].split()
            for length in (2, 4, 8):
                noise = chance.random() if chance.random() < new_share else ""
                env.step(f"<search>{' '.join(words[-length:])} {noise}</search>")
            env.step("<answer>Ann Lee</answer>")
        memory.append(str(megabytes(os.getpid())))
    rate = STEPS / (time.perf_counter() - start)
    row(retriever, f"{new_share:.0%}", f"{rate:,.0f}", ", ".join(memory))


def main() -> None:
    commands()
    heading("Retriever", "New queries", "Steps a second", f"MB every {STEPS // READINGS:,} steps")
    with TemporaryDirectory() as folder:
        os.environ["SQRC_CACHE_DIR"] = folder
        steps("bm25", 1.0)
        steps("e5-small", 0.03)


if __name__ == "__main__":
    main()
