"""Derives a question's answers, and the people whose articles state them."""

from collections.abc import Iterable
from typing import NamedTuple

from sqrc_env.questions.structure import Chain, Structure
from sqrc_env.world.facts import Facts


class Resolution(NamedTuple):
    """`levels` holds, for each chain, the people reached after 0, 1, 2 ... relations."""

    answers: tuple[str, ...]
    gold: tuple[str, ...]
    levels: list[list[list[str]]]


def resolve(facts: Facts, chain: Chain) -> list[list[str]]:
    """The people reached after 0, 1, 2 ... of the chain's relations."""
    if chain.name is not None:
        people = [chain.name]
    else:
        first = chain.constraints_at(0)[0]
        people = list(facts.having(first.attribute, first.value))
    levels = []
    for position in range(len(chain.relations) + 1):
        if position:
            people = facts.follow(people, chain.relations[position - 1])
        for at, attribute, value in chain.constraints:
            if at == position:
                people = [person for person in people if facts.value(person, attribute) == value]
        levels.append(people)
    return levels


def evaluate(facts: Facts, structure: Structure) -> Resolution:
    levels = [resolve(facts, chain) for chain in structure.chains]
    people, relations = levels[0][-1], structure.chains[0].relations
    answers: Iterable[str] = people
    gold: Iterable[str] = people
    if structure.kind == "who":
        if relations:
            reached = set(people)
            gold = [
                source
                for person in levels[0][-2]
                for source, relative in facts.links(person, relations[-1])
                if relative in reached
            ]
    elif structure.kind == "attribute":
        values = {person: facts.value(person, structure.target) for person in people}
        answers = [value for value in values.values() if value is not None]
        gold = [person for person, value in values.items() if value is not None]
    elif structure.kind == "count":
        counts = [facts.count(person, structure.target) for person in people]
        answers = [str(count) for count in counts if count is not None]
        gold = [source for one in people for source in _count_sources(facts, one, structure.target)]
    else:
        answers = _compare(facts, people, levels[1][-1], older=structure.kind == "older")
        gold = people + levels[1][-1]
    return Resolution(tuple(sorted(set(answers))), tuple(sorted(set(gold))), levels)


def _count_sources(facts: Facts, person: str, relation: str) -> list[str]:
    """The articles that name the relatives; with none to name, the person's own."""
    return [source for source, _ in facts.links(person, relation)] or [person]


def _compare(facts: Facts, firsts: list[str], seconds: list[str], older: bool) -> list[str]:
    sides = [
        [(born, person) for person in side if (born := facts.value(person, "dob")) is not None]
        for side in (firsts, seconds)
    ]
    choose = min if older else max
    return [choose(a, b)[1] for a in sides[0] for b in sides[1] if a[0] != b[0]]
