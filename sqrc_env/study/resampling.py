"""A paired bootstrap over questions: every arm and seed is resampled with the same draws."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sqrc_env.certify.estimates import Estimate
from sqrc_env.hashes import content_hash
from sqrc_env.study.scores import Answer, Cell, Cohort

_RESAMPLES, _BLOCK = 4_000, 100
# SynthWorlds asks each question in two worlds, under ids that differ only in this.
_WORLD = re.compile(r"-qa-[rs]m$")

# A row for each seed. Column 0 is the figure itself, and the others are its resamples.
Draws = NDArray[np.float64]
Measure = Callable[[Answer], float | None]


@dataclass(frozen=True)
class Figure:
    """`low` and `high` are a 95% interval over questions; `by_seed` shows the other variation."""

    value: float
    low: float
    high: float
    by_seed: dict[str, float]

    @classmethod
    def of(cls, overall: Draws, by_seed: Draws, seeds: Sequence[int]) -> "Figure | None":
        """None where it is undefined, as a rate is when nobody searched."""
        if np.isnan(overall[0]):
            return None
        low, high = _interval(overall)
        known = {str(s): float(v) for s, v in zip(seeds, by_seed[:, 0], strict=True) if v == v}
        return cls(float(overall[0]), low, high, known)

    def __str__(self) -> str:
        return f"{self.value:+.2f} [{self.low:+.2f}, {self.high:+.2f}]"


def draws(
    cohort: Cohort, arm: str, seeds: Sequence[int], benchmark: str, measure: Measure
) -> Draws:
    """The mean of `measure` over the questions for which it is not None."""
    tables = [cohort.answers[Cell(arm, seed, benchmark)] for seed in seeds]
    ids = tuple(sorted(tables[0]))
    values = np.array([[measure(table[name]) for name in ids] for table in tables], np.float64)
    paired = tuple(_WORLD.sub("", name) for name in ids)
    sums, counts = resampled_sums([np.nan_to_num(values), ~np.isnan(values)], paired)
    with np.errstate(invalid="ignore"):
        means: Draws = sums / counts
    return means


def bootstrapped(row: Draws, n: int) -> Estimate:
    return Estimate(float(row[0]), *_interval(row), n)


def _interval(row: Draws) -> tuple[float, float]:
    low, high = np.nanpercentile(row[1:], (2.5, 97.5)).tolist()
    return low, high


def resampled_sums(values: ArrayLike, ids: tuple[str, ...]) -> Draws:
    """Along the last axis, which has a value an id: the sum itself, then one a resample."""
    numbers = np.asarray(values, np.float64)
    return np.concatenate([numbers @ block.T for block in _counts(ids)], axis=-1)


@lru_cache(maxsize=8)
def _counts(ids: tuple[str, ...]) -> list[NDArray[np.uint8]]:
    """Seeded by the ids, so that like sets are paired. In blocks of bytes, to save memory."""
    generator, n = np.random.default_rng(int(content_hash(ids), 16)), len(ids)
    blocks = (
        generator.multinomial(n, np.full(n, 1 / n), _BLOCK) for _ in range(_RESAMPLES // _BLOCK)
    )
    return [np.ones((1, n), np.uint8), *(block.astype(np.uint8) for block in blocks)]
