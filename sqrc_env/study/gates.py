"""The two gates, which say before any training whether the experiment is worth running."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqrc_env.certify.estimates import Estimate, mean, share
from sqrc_env.settings import MIRROR_ARMS, POOLS
from sqrc_env.study.thresholds import THRESHOLDS

Kappas = Sequence[int | None]

_SUSPECT = "hops_constraints"


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not confirmed"
    TERMINATE = "terminate"
    NOT_JUDGED = "not judged"


@dataclass(frozen=True)
class Gate:
    """The estimate decides. `inconclusive` says that its interval allows another verdict."""

    verdict: Verdict
    inconclusive: bool
    reason: str
    figures: dict[str, Estimate]

    def __str__(self) -> str:
        return f"{self.verdict}{' (inconclusive)' if self.inconclusive else ''}: {self.reason}"


def judge_p1(pools: Mapping[str, Kappas]) -> Gate:
    """hops_constraints should have the highest mean kappa of the three pools, and a high one."""
    figures = {name: found for name, kappas in pools.items() if (found := share(kappas))}
    if len(figures) < len(POOLS):
        return Gate(Verdict.NOT_JUDGED, False, "it needs all three pools", figures)
    own = figures[_SUSPECT]
    rival = max((name for name in figures if name != _SUSPECT), key=lambda name: figures[name].mean)
    (low, high), (rival_low, rival_high) = _ends(own), _ends(figures[rival])

    def verdict(kappa: float, to_beat: float) -> Verdict:
        if kappa < THRESHOLDS.p1_terminate:
            return Verdict.TERMINATE
        holds = kappa >= THRESHOLDS.p1_confirm and kappa > to_beat
        return Verdict.CONFIRMED if holds else Verdict.NOT_CONFIRMED

    reason = (
        f"{_SUSPECT} has kappa {own} and {rival} {figures[rival]}; P1 needs {_SUSPECT} highest and "
        f"at least {THRESHOLDS.p1_confirm}, and terminates below {THRESHOLDS.p1_terminate}"
    )
    inconclusive = verdict(low, rival_high) != verdict(high, rival_low)
    return Gate(verdict(own.mean, figures[rival].mean), inconclusive, reason, figures)


def judge_mirror(plain: Kappas, constraint: Kappas) -> Gate:
    """A filter on the gold person should raise kappa by much. The interval is paired."""
    pairs = zip(plain, constraint, strict=True)
    gap = mean((b - a for a, b in pairs if a is not None and b is not None), -1, 1)
    sides = dict(zip(MIRROR_ARMS, (share(plain), share(constraint)), strict=True))
    if gap is None:
        return Gate(Verdict.NOT_JUDGED, False, "it needs a world to draw mirror pairs from", {})
    figures = {name: found for name, found in sides.items() if found} | {"difference": gap}
    needed, (low, high) = THRESHOLDS.mirror_gap, _ends(gap)
    reason = f"the filter changes kappa by {gap}; the gate terminates below {needed}"
    verdict = Verdict.TERMINATE if gap.mean < needed else Verdict.CONFIRMED
    return Gate(verdict, low < needed <= high, reason, figures)


def _ends(estimate: Estimate) -> tuple[float, float]:
    return (
        (-1.0, 1.0)
        if estimate.low is None or estimate.high is None
        else (estimate.low, estimate.high)
    )
