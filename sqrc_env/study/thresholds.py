"""What the gates and the six predictions require. A study's manifest freezes these values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    """kappa and correlations are plain numbers; F1 and the verbatim rate are in points."""

    p1_confirm: float = 0.5
    p1_terminate: float = 0.2
    mirror_gap: float = 0.3
    p2_spearman: float = -0.5
    p3_margin: float = 1.0
    p4_gain: tuple[float, float] = (1.0, 2.0)
    p4_knowledge_advantage: float = 2.0
    p5_verbatim_gap: float = 20.0
    p6_gain: float = 1.0


THRESHOLDS = Thresholds()
