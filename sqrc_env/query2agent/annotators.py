"""Who labels pairs: a model in one of three ways, a run's weights, or word overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from sqrc_env.agents.players import Player
from sqrc_env.agents.rollouts import Actor
from sqrc_env.checks import check_choice, check_whole
from sqrc_env.data.manifests import read_typed_manifest, write_typed_manifest
from sqrc_env.data.record_files import read_text
from sqrc_env.data.splits import in_split
from sqrc_env.episode.episode import Episode
from sqrc_env.query2agent.debate import debate
from sqrc_env.query2agent.episode import PairEpisode
from sqrc_env.query2agent.overlap import best_threshold, overlap
from sqrc_env.query2agent.pairs import CAPABLE, UNRELATED
from sqrc_env.query2agent.prompts import DIRECT, TRACE
from sqrc_env.query2agent.skills import read_skills
from sqrc_env.query2agent.sources import load_pairs
from sqrc_env.query2agent.trace import verdict_text

DEBATE, OVERLAP = "debate", "overlap"
TRAINED_ON = "trained_on.txt"

_KIND = "sqrc-query2agent-run"
_VERSION = 1


@dataclass(frozen=True)
class PairRun:
    """`weights` gives each finished stage's folder, relative to the run's, in their order."""

    identity: dict[str, Any]
    style: str
    weights: dict[str, str]


def read_pair_run(folder: Path) -> PairRun | None:
    return read_typed_manifest(folder, _KIND, _VERSION, PairRun)


def trained_on(folder: Path) -> set[str]:
    """The keys of a run's training pairs. Empty for any other folder."""
    return set(read_text(folder / TRAINED_ON).split()) if (folder / TRAINED_ON).is_file() else set()


def write_pair_run(run: PairRun, folder: Path) -> None:
    write_typed_manifest(folder, _KIND, _VERSION, run)


@dataclass(frozen=True)
class Annotator:
    player: Player
    mode: str
    rounds: int

    def __post_init__(self) -> None:
        check_choice("mode", self.mode, (DEBATE, TRACE, DIRECT, OVERLAP))
        check_whole("rounds", self.rounds, 1, 20)

    @property
    def style(self) -> str:
        return TRACE if self.mode in (DEBATE, TRACE) else DIRECT

    @property
    def batch_size(self) -> int:
        return self.player.batch_size

    @property
    def identity(self) -> dict[str, Any]:
        rounds = {"rounds": self.rounds} if self.mode == DEBATE else {}
        return self.player.identity | {"mode": self.mode, **rounds}

    @property
    def actor(self) -> Actor:
        return self._act if self.mode in (DEBATE, OVERLAP) else self.player.actor

    def _act(self, episodes: Sequence[Episode]) -> list[str]:
        own = cast("Sequence[PairEpisode]", episodes)
        if self.mode == DEBATE:
            return debate(self.player.policy, own, self.rounds)
        return [
            verdict_text(CAPABLE if overlap(e.pair) >= self._threshold else UNRELATED) for e in own
        ]

    @cached_property
    def _threshold(self) -> float:
        """Fitted on the generated training pairs, and never on those that it labels."""
        return best_threshold(in_split(load_pairs(None, None, read_skills(None)), "train"))
