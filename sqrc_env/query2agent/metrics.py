"""Verdicts against gold labels. Only 2 is positive, and no verdict accepts nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqrc_env.certify.estimates import Estimate, clustered
from sqrc_env.certify.summary import grouped
from sqrc_env.query2agent.overlap import separation
from sqrc_env.query2agent.pairs import CAPABLE, GREY, LABELS, UNRELATED, Pair
from sqrc_env.study.resampling import bootstrapped, resampled_sums


@dataclass(frozen=True)
class PairScores:
    """`over_acceptance` is the share of label 1 that got verdict 2. The last two are AUCs."""

    labels: dict[str, int]
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    over_acceptance: Estimate | None
    overlap_2_against_1: float | None
    overlap_2_against_0: float | None


def score_verdicts(pairs: Sequence[Pair], verdicts: Sequence[int | None]) -> PairScores | None:
    """Over the pairs that have a label; None if none has."""
    known = [one for one in zip(pairs, verdicts, strict=True) if one[0].label is not None]
    if not known:
        return None
    gold = np.array([pair.label for pair, _ in known])
    capable, accepted = gold == CAPABLE, np.array([verdict == CAPABLE for _, verdict in known])
    # Pairs of one query are far from independent, so queries are what is resampled.
    queries, own = np.unique([pair.query for pair, _ in known], return_inverse=True)

    def total(chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
        return resampled_sums(np.bincount(own, chosen, len(queries)), tuple(queries.tolist()))

    def rate(hits: NDArray[np.bool_], among: NDArray[np.bool_]) -> Estimate | None:
        groups = grouped(np.flatnonzero(among).tolist(), own.__getitem__).values()
        return clustered(hits[group].tolist() for group in groups)

    with np.errstate(invalid="ignore"):
        f1 = 2 * total(capable & accepted) / (total(capable) + total(accepted))
    return PairScores(
        {str(label): int((gold == label).sum()) for label in LABELS},
        precision=rate(capable, accepted),
        recall=rate(accepted, capable),
        f1=bootstrapped(f1, len(known)) if capable.any() else None,
        over_acceptance=rate(accepted, gold == GREY),
        overlap_2_against_1=separation(pairs, GREY),
        overlap_2_against_0=separation(pairs, UNRELATED),
    )
