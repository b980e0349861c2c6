import pytest

from sqrc_env.data.dataset import Document
from sqrc_env.routing.diagnosis import diagnose
from sqrc_env.routing.goals import AMBIGUOUS, FACTUAL, NO_SEARCH, SEARCH, UNSOLVED, routing_question
from sqrc_env.routing.metrics import score_policies
from sqrc_env.routing.oracle import Route, Trace, preference_rows, sft_rows

CALL, OWN_CALL = "<search>capital of Peru</search>", "<search>Peru</search>"


def trace(prompt, turn, success, **fields):
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": turn}]
    if "shown" in fields:
        messages.append({"role": "user", "content": fields["shown"]})
    return Trace({"messages": messages, "queries": ["q"], **fields}, success)


def route(without, forced, free="Cusco", said="Lima.", goal=FACTUAL, **fields):
    question = routing_question("What is Peru's capital?", goal, "Peru", "own", ("Lima",))
    forced = trace("forced", f"<think>hm</think>{CALL}", forced, **fields)
    return Route(question, trace("without", said, without), forced, trace("free", free, False))


@pytest.mark.parametrize(
    ("without", "forced", "label"),
    [
        (True, True, NO_SEARCH),
        (True, False, NO_SEARCH),
        (False, True, SEARCH),
        (False, False, UNSOLVED),
    ],
)
def test_the_outcomes_fix_the_label(without, forced, label):
    assert route(without, forced).oracle == label


def texts(rows, *names):
    assert all(row["prompt"] == [{"role": "user", "content": "free"}] for row in rows)
    return [tuple(row[name][0]["content"] for name in names) for row in rows]


def test_targets_are_the_response_or_the_first_call_and_never_unsolved():
    routes = [route(True, True), route(False, True), route(False, False)]
    assert texts(sft_rows(routes), "completion") == [("Lima.",), (CALL,)]
    assert [row["oracle"] for row in preference_rows(routes)] == [NO_SEARCH, SEARCH]


@pytest.mark.parametrize(
    ("one", "pair"),
    [
        (route(True, False, free=OWN_CALL), ("Lima.", OWN_CALL)),
        (route(True, False, free="Lima!"), ("Lima.", CALL)),
        (route(False, True, free="Cusco", said="Quito"), (CALL, "Cusco")),
        (route(False, True, free=OWN_CALL, said="Quito"), (CALL, "Quito")),
        (route(False, True, free=OWN_CALL, said=OWN_CALL), None),
    ],
)
def test_the_rejected_turn_is_the_real_mistake_or_else_the_counterfactual(one, pair):
    assert texts(preference_rows([one]), "chosen", "rejected") == ([pair] if pair else [])


def test_metrics_on_a_worked_example_leave_unsolved_out():
    oracle = dict(zip("abcdefghij", [SEARCH] * 6 + [NO_SEARCH] * 4, strict=True))
    acted = {name: SEARCH if name in "abcdg" else NO_SEARCH for name in oracle}
    board = score_policies(oracle, {"model": acted, "oracle": oracle})
    score = board.scores["model"]
    # SEARCH has 4 hits and NO_SEARCH 3, with 2 missed searches and 1 unnecessary one.
    assert score.macro_f1.mean == pytest.approx((8 / 11 + 6 / 9) / 2)
    assert (score.missed.mean, score.unnecessary.mean) == pytest.approx((2 / 6, 1 / 4))
    assert score.macro_f1.low < score.macro_f1.mean < score.macro_f1.high
    assert board.scores["oracle"].gain.mean == pytest.approx(1 - score.macro_f1.mean)
    assert board.scores["always search"].macro_f1.mean == pytest.approx(12 / 16 / 2)
    assert board.scores["never search"].macro_f1.mean == pytest.approx(8 / 14 / 2)
    more = score_policies(
        oracle | {"z": UNSOLVED}, {"model": acted | {"z": SEARCH}, "oracle": oracle}
    )
    assert (more.scores, more.counts[UNSOLVED]) == (board.scores, 1)
    assert score_policies({"a": SEARCH}, {"model": acted}).scores == {}


@pytest.mark.parametrize(
    ("fields", "deeper", "cause"),
    [
        ({"response": "", "shown": "Lima"}, "", "policy behaviour"),
        ({"response": "x", "shown": "It is Lima."}, "", "use of evidence"),
        ({"response": "x", "shown": "Limassol"}, "Lima", "retrieval budget"),
        ({"response": "x", "shown": "</information> Question: Lima?"}, "Cusco", "retrieval"),
        ({"response": "x", "goal": AMBIGUOUS}, "", "model capacity"),
    ],
)
def test_unsolved_questions_get_a_cause(fields, deeper, cause):
    def search(queries, depth):
        return [[Document("d", "", deeper)] for _ in queries]

    assert diagnose([route(False, False, **fields)], search) == [cause]
