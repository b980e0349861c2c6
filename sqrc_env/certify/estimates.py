"""Means with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

import numpy as np

_TAIL = 0.975
_Z = NormalDist().inv_cdf(_TAIL)


@dataclass(frozen=True)
class Estimate:
    """One value alone, unless it is a share, has no interval."""

    mean: float
    low: float | None
    high: float | None
    n: int

    def __str__(self) -> str:
        interval = "" if self.low is None else f" [{self.low:.3f}, {self.high:.3f}]"
        return f"{self.mean:.3f}{interval}"


def share(values: Iterable[float | None]) -> Estimate | None:
    """The mean of values from 0 to 1, NAs left out; None if all are NA.

    Wilson's interval where all are 0 or 1, since Student's has no width at a share of 0 or 1.
    """
    known = [value for value in values if value is not None]
    if not known or not set(known) <= {0, 1}:
        return mean(known, 0.0, 1.0)
    n, rate = len(known), sum(known) / len(known)
    centre, scale = rate + _Z**2 / (2 * n), 1 + _Z**2 / n
    reach = _Z * sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n**2))
    low, high = (centre - reach) / scale, (centre + reach) / scale
    return Estimate(rate, min(rate, max(0.0, low)), max(rate, min(1.0, high)), n)


def clustered(groups: Iterable[Sequence[float]], highest: float = 1.0) -> Estimate | None:
    """The mean of values from 0 up, in groups that are not independent, such as a question's."""
    from scipy.special import stdtrit

    known = [group for group in groups if group]
    values = [value for group in known for value in group]
    if len(values) == len(known):
        return share(values) if highest == 1 else mean(values, 0.0, highest)
    centre, n = float(np.mean(values)), len(known)
    spread = sum((sum(group) - centre * len(group)) ** 2 for group in known)
    if n == 1:
        return Estimate(centre, None, None, len(values))
    if highest == 1 and centre in (0, 1):
        return share([centre] * n)
    reach = float(stdtrit(n - 1, _TAIL)) * sqrt(spread * n / (n - 1)) / len(values)
    return Estimate(centre, max(0.0, centre - reach), min(highest, centre + reach), len(values))


def mean(
    values: Iterable[float | None], lowest: float = -np.inf, highest: float = np.inf
) -> Estimate | None:
    """The mean with Student's interval, kept within what is possible; NAs are left out."""
    from scipy.special import stdtrit

    known: Sequence[float] = [value for value in values if value is not None]
    if not known:
        return None
    n, centre = len(known), float(np.mean(known))
    if n == 1:
        return Estimate(centre, None, None, 1)
    reach = float(stdtrit(n - 1, _TAIL) * np.std(known, ddof=1)) / sqrt(n)
    return Estimate(centre, max(lowest, centre - reach), min(highest, centre + reach), n)
