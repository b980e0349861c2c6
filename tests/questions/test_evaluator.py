import pytest

from sqrc_env.questions.evaluator import evaluate
from sqrc_env.questions.grammar import chain_question
from sqrc_env.questions.structure import Chain, Constraint, Structure
from tests.support import family

BAKERS = (Constraint(0, "job", "baker"),)


@pytest.mark.parametrize(
    ("kind", "chains", "target", "answers", "gold"),
    [
        ("who", [Chain("Ed Orr", ("father", "sister"))], "", ["Di Fox"], ["Cy Fox"]),
        # Of Ann's two children only Cy has a son, so only his article is gold.
        ("who", [Chain("Ann Lee", ("child", "son"))], "", ["Ed Orr"], ["Cy Fox"]),
        ("who", [Chain(None, (), BAKERS)], "", ["Ann Lee", "Cy Fox"], ["Ann Lee", "Cy Fox"]),
        ("who", [Chain("Ed Orr", ("aunt",))], "", ["Di Fox"], ["Cy Fox"]),
        ("who", [Chain("Flo Orr", ("mother_in_law",))], "", ["Ann Lee"], ["Cy Fox"]),
        ("attribute", [Chain("Bo Ray", ("child",))], "dob", ["1925-03-03"], ["Cy Fox", "Di Fox"]),
        (
            "attribute",
            [Chain("Bo Ray", ("child",), (Constraint(1, "job", "judge"),))],
            "hobby",
            ["polo"],
            ["Di Fox"],
        ),
        ("count", [Chain("Ann Lee", ("child",))], "son", ["0", "1"], ["Cy Fox", "Di Fox"]),
        (
            "older",
            [Chain("Ann Lee"), Chain("Di Fox", ("father",))],
            "",
            ["Bo Ray"],
            ["Ann Lee", "Bo Ray"],
        ),
        ("younger", [Chain("Ann Lee"), Chain("Bo Ray")], "", ["Ann Lee"], ["Ann Lee", "Bo Ray"]),
        ("older", [Chain("Cy Fox"), Chain("Di Fox")], "", [], ["Cy Fox", "Di Fox"]),
    ],
)
def test_answers_and_gold(kind, chains, target, answers, gold):
    result = evaluate(family(), Structure(kind, tuple(chains), target))
    assert (list(result.answers), list(result.gold)) == (answers, gold)


def test_a_filter_stands_beside_the_person_it_is_about():
    filters = (Constraint(1, "job", "judge"), Constraint(1, "hobby", "polo"))
    structure = Structure("who", (Chain("Bo Ray", ("child", "brother"), filters),))
    assert chain_question(structure) == (
        "Who is the brother of the child (whose occupation is judge and whose hobby is polo) "
        "of Bo Ray?"
    )
