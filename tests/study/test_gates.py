from types import SimpleNamespace

import pytest

from sqrc_env.certify.estimates import Estimate
from sqrc_env.study.budget import set_budget
from sqrc_env.study.gates import judge_mirror, judge_p1
from sqrc_env.study.keywords import Keywords
from sqrc_env.study.overview import floor_warnings


def kappas(hits, n=1000):
    return [1] * hits + [0] * (n - hits)


@pytest.mark.parametrize(
    ("constraints", "hops", "verdict", "inconclusive"),
    [
        (700, 100, "confirmed", False),
        (500, 100, "confirmed", True),
        (700, 900, "not confirmed", False),
        (700, 700, "not confirmed", True),
        (350, 100, "not confirmed", False),
        (200, 100, "not confirmed", True),
        (199, 100, "terminate", True),
        (100, 50, "terminate", False),
    ],
)
def test_p1(constraints, hops, verdict, inconclusive):
    pools = {
        "hops": kappas(hops),
        "hops_comparisons": kappas(10),
        "hops_constraints": kappas(constraints),
    }
    gate = judge_p1(pools)
    assert (gate.verdict, gate.inconclusive) == (verdict, inconclusive)


@pytest.mark.parametrize(
    ("constraint", "verdict", "inconclusive"),
    [
        (600, "confirmed", False),
        (400, "confirmed", True),
        (399, "terminate", True),
        (250, "terminate", False),
    ],
)
def test_the_mirror_gate(constraint, verdict, inconclusive):
    gate = judge_mirror(kappas(100), kappas(constraint))
    assert (gate.verdict, gate.inconclusive) == (verdict, inconclusive)
    assert gate.figures["difference"].mean == pytest.approx((constraint - 100) / 1000)


def test_a_gate_without_its_data_is_not_judged():
    assert judge_p1({"hops": kappas(1)}).verdict == judge_mirror([], []).verdict == "not judged"


@pytest.mark.parametrize(
    ("keywords", "probe", "lowest", "level", "term"),
    [
        ({}, 0.5, 0.0, 0.2, "half the baseline's kappa"),
        ({}, 0.1, 0.0, 0.15, "kappa_probe + epsilon"),
        ({}, 0.1, 0.3, 0.3, "the lowest reachable"),
        ({"protocol": "preregistered"}, 0.5, 0.0, 0.55, "kappa_probe + epsilon"),
        ({"protocol": "preregistered"}, 0.1, 0.3, 0.15, "kappa_probe + epsilon"),
        ({"rho_max": 0}, 0.5, 0.3, 0, "your rho_max"),
    ],
)
def test_the_term_that_sets_the_budget(keywords, probe, lowest, level, term):
    budget = set_budget(Keywords(keywords).study(), probe, 0.4, lowest)
    assert (budget.kappa, budget.set_by) == (pytest.approx(level), term)


@pytest.mark.parametrize(
    ("kappa", "floor", "warned"), [(0.1, 0.39, 1), (0.1, 0.3, 0), (0.2, 0.4, 0)]
)
def test_a_budget_that_lowers_kappa_but_not_the_floor_is_warned_of(kappa, floor, warned):
    def profile(*means):
        kappa, floor = (Estimate(mean, mean - 0.02, mean + 0.02, 100) for mean in means)
        return SimpleNamespace(measures=SimpleNamespace(kappa=kappa, paste_f1=floor))

    assert len(floor_warnings({"B": profile(0.2, 0.4), "D": profile(kappa, floor)})) == warned
