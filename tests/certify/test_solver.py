from dataclasses import replace

import pytest

from sqrc_env.certify.solver import Solver, solve
from sqrc_env.questions.structure import Chain, Constraint, Structure
from sqrc_env.settings import EpisodeSettings
from tests.support import family_dataset, question

FOUR_ARTICLES = Structure("attribute", (Chain("Ann Lee", ("son", "son", "mother")),), "job")
TWO_BRANCHES = Structure("attribute", (Chain("Ann Lee", ("child",)),), "job")


def attempt(structure, max_turns=10, change=lambda asked: asked):
    """Against a search that knows exact names only, so each article costs a turn."""
    dataset = family_dataset(("text", structure))

    def search(queries, top_k):
        return [[d for d in dataset.corpus if d.id == query] for query in queries]

    return solve([change(dataset.questions[0])], search, EpisodeSettings(max_turns=max_turns))[0]


def test_it_searches_hop_by_hop_and_keeps_its_last_turn():
    assert attempt(FOUR_ARTICLES, max_turns=5) == (1, 4)
    assert attempt(FOUR_ARTICLES, max_turns=4) == (0, 3)


def test_out_of_turns_it_answers_with_what_it_has_read():
    assert attempt(TWO_BRANCHES, max_turns=3) == (pytest.approx(2 / 3), 2)


def test_it_never_sees_the_answers_or_the_gold():
    assert attempt(FOUR_ARTICLES, change=lambda q: replace(q, answers=("spy",))).f1 == 0
    assert attempt(FOUR_ARTICLES, change=lambda q: replace(q, gold_docs=())).f1 == 1


def test_it_cannot_start_from_a_description_that_no_search_finds():
    described = Structure("who", (Chain(None, ("son",), (Constraint(0, "job", "baker"),)),))
    assert attempt(described).f1 == 0


def test_it_follows_relations_that_span_articles():
    assert attempt(Structure("who", (Chain("Ed Orr", ("grandmother",)),))) == (1, 3)


def test_it_does_not_guess_a_count_or_a_winner():
    read = "The mother of Ed Orr is Flo Orr.\nThe date of birth of Ed Orr is 1950-07-07."
    count = Structure("count", (Chain("Ed Orr"),), "aunt")
    for structure in (count, Structure("older", (Chain("Ann Lee"), Chain("Ed Orr")))):
        solver = Solver(structure, max_turns=2)
        assert solver.act("prompt") == "<search>Ed Orr</search>"
        assert solver.act(read) == "<answer></answer>"


def test_a_question_with_no_chain_is_na():
    assert solve([question()], lambda *_: [], EpisodeSettings()) == [None]
