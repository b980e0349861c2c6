"""Puts a question's structure into words."""

from collections.abc import Iterable

from sqrc_env.questions.structure import Chain, Constraint, Kind, Structure
from sqrc_env.world.relations import ARTICLE_ATTRIBUTES

COMPARISON_WORDINGS: dict[str, Kind] = {
    "is older": "older",
    "is younger": "younger",
    "was born first": "older",
}


def clause(constraints: Iterable[Constraint]) -> str:
    return " and ".join(
        f"whose {ARTICLE_ATTRIBUTES[item.attribute]} is {item.value}" for item in constraints
    )


def phrase(chain: Chain) -> str:
    text = chain.name or f"the person {clause(chain.constraints_at(0))}"
    filtered = {item.position for item in chain.constraints}
    for position, relation in enumerate(chain.relations, 1):
        # In brackets beside its noun: at the end, a clause could attach to anyone in the chain.
        note = f" ({clause(chain.constraints_at(position))})" if position in filtered else ""
        text = f"the {relation}{note} of {text}"
    return text


def chain_question(structure: Structure) -> str:
    if structure.kind == "who":
        return f"Who is {phrase(structure.chains[0])}?"
    return f"What is the {ARTICLE_ATTRIBUTES[structure.target]} of {phrase(structure.chains[0])}?"


def comparison_question(wording: str, first: Chain, second: Chain) -> str:
    return f"Who {wording}, {phrase(first)} or {phrase(second)}?"
