"""How well first actions follow the oracle. UNSOLVED questions are in none of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqrc_env.certify.estimates import Estimate, share
from sqrc_env.routing.goals import NO_SEARCH, SEARCH, UNSOLVED
from sqrc_env.study.resampling import bootstrapped, resampled_sums


@dataclass(frozen=True)
class RoutingScore:
    """`gain` is in macro-F1, over the first policy that was scored, and paired with it."""

    macro_f1: Estimate
    gain: Estimate
    missed: Estimate | None
    unnecessary: Estimate | None


@dataclass(frozen=True)
class Scoreboard:
    """`scores` is empty unless both actions occur, since macro-F1 needs both."""

    counts: dict[str, int]
    scores: dict[str, RoutingScore]


def score_policies(
    oracle: Mapping[str, str], actions: Mapping[str, Mapping[str, str]]
) -> Scoreboard:
    """Both are by question id. Always and never searching are scored beside the policies."""
    labels = list(oracle.values())
    counts = {label: labels.count(label) for label in (SEARCH, NO_SEARCH, UNSOLVED)}
    if not counts[SEARCH] or not counts[NO_SEARCH]:
        return Scoreboard(counts, {})
    ids = tuple(sorted(name for name, label in oracle.items() if label != UNSOLVED))
    needed = np.array([oracle[name] == SEARCH for name in ids])
    searched = {name: np.array([own[i] == SEARCH for i in ids]) for name, own in actions.items()}
    searched |= {"always search": np.ones_like(needed), "never search": np.zeros_like(needed)}
    draws = {name: _macro_f1(needed, own, ids) for name, own in searched.items()}
    first = next(iter(draws.values()))
    scores = {
        name: RoutingScore(
            bootstrapped(draws[name], len(ids)),
            bootstrapped(draws[name] - first, len(ids)),
            missed=share((~own[needed]).tolist()),
            unnecessary=share(own[~needed].tolist()),
        )
        for name, own in searched.items()
    }
    return Scoreboard(counts, scores)


def _macro_f1(
    needed: NDArray[np.bool_], searched: NDArray[np.bool_], ids: tuple[str, ...]
) -> NDArray[np.float64]:
    wrong, *right = resampled_sums(
        [needed != searched, needed & searched, ~needed & ~searched], ids
    )
    with np.errstate(invalid="ignore"):
        return np.asarray(np.mean([2 * hits / (2 * hits + wrong) for hits in right], axis=0))
