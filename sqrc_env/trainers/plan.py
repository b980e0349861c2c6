"""All that a trainer is given: plain settings, built data and a folder of its own."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from sqrc_env.envs.referee import Referee
from sqrc_env.errors import SettingError
from sqrc_env.trainers.config import GrpoLaunch


@dataclass(frozen=True)
class Task:
    """What is played: an env's referee, its `gym.make` keywords, and SkyRL's rows of each split."""

    kind: type[Referee]
    source: str
    keywords: dict[str, Any]
    files: dict[str, Path]
    size: int
    max_turns: int

    def referee(self, split: str) -> Referee:
        return self.kind(self.source, self.keywords | {"split": split})


@dataclass(frozen=True)
class Plan:
    """`notes` are shown as text in TensorBoard."""

    launch: GrpoLaunch
    task: Task
    folder: Path
    model_files: str
    notes: dict[str, str]


class Ending(NamedTuple):
    """`weights` gives each stage's Hugging Face folder, relative to the plan's."""

    state: str
    steps: int
    weights: dict[str, str]


@dataclass(frozen=True)
class Schedule:
    """In steps. `left_out` questions of each epoch would make only part of a batch."""

    steps: int
    warmup: int
    interval: int
    left_out: int

    @classmethod
    def of(
        cls, launch: GrpoLaunch, questions: int, batch_size: int, epochs: int, max_steps: int | None
    ) -> "Schedule":
        batches, left_out = divmod(questions, batch_size)
        if not batches:
            raise SettingError(
                f"batch_size={batch_size} is more than the {questions:,} training questions"
            )
        steps = min(batches * epochs, max_steps or batches * epochs)
        return cls(steps, int(steps * launch.warmup), ceil(steps * launch.save_every), left_out)

    def __str__(self) -> str:
        return (
            f"{self.steps:,} steps, {self.warmup:,} of them warm-up, with a checkpoint and an "
            f"evaluation every {self.interval:,}. Each epoch leaves out {self.left_out:,} "
            "questions, chosen by the seed, that would not fill a batch."
        )
