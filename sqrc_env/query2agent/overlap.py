"""The shortcut of this task: how far shared words alone predict a label."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import mannwhitneyu

from sqrc_env.query2agent.pairs import CAPABLE, Pair, bag, cosine


def overlap(pair: Pair) -> float:
    return cosine(bag(pair.query), bag(pair.agent))


def separation(pairs: Sequence[Pair], lower: int) -> float | None:
    """The AUC of label 2 against `lower`: 0.5 is no separation. None if either is absent."""
    high, low = ([overlap(p) for p in pairs if p.label == label] for label in (CAPABLE, lower))
    return (
        float(mannwhitneyu(high, low).statistic) / (len(high) * len(low)) if high and low else None
    )


def best_threshold(pairs: Sequence[Pair]) -> float:
    """The overlap from which accepting a pair gives the highest binary F1."""
    scores = np.array([overlap(pair) for pair in pairs])
    is_capable = np.array([pair.label == CAPABLE for pair in pairs])

    def f1(threshold: float) -> float:
        accepted = scores >= threshold
        return float(2 * (accepted & is_capable).sum() / (accepted.sum() + is_capable.sum()))

    return float(max(np.unique(scores), key=f1))
