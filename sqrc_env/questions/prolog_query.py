"""Turns a question's structure into a Prolog query in PhantomWiki's form, and back."""

import re
from collections import defaultdict
from typing import NamedTuple

from sqrc_env.errors import DataError
from sqrc_env.questions.prolog_text import (
    COMPARATORS,
    ORDERINGS,
    Goal,
    Term,
    Variable,
    parse_goal,
    parse_term,
    quote,
)
from sqrc_env.questions.structure import Chain, Constraint, Kind, Structure
from sqrc_env.settings import MAX_HOPS
from sqrc_env.world.relations import ARTICLE_ATTRIBUTES, RELATIONS

_ANSWER = "Answer"
_ASKS_FOR_YOUNGER = re.compile(r"^[^,]*\b(younger|youngest|later|last)\b", re.IGNORECASE)
_MOST_GOALS = 4 * MAX_HOPS


class PrologQuery(NamedTuple):
    """Goals outermost first, so they run in reverse; `answer` is the variable to collect."""

    query: tuple[str, ...]
    answer: str


def write_query(structure: Structure) -> PrologQuery:
    """For the kinds that SQRC generates, which leaves out counts."""
    goals: list[str] = []
    ends = []
    for letter, chain in zip("PQ", structure.chains, strict=False):
        person = f"{letter}0" if chain.name is None else quote(chain.name)
        for position in range(len(chain.relations) + 1):
            if position:
                goals.append(f"{chain.relations[position - 1]}({person}, {letter}{position})")
                person = f"{letter}{position}"
            for at, attribute, value in reversed(chain.constraints):
                if at == position:
                    goals.append(f"{attribute}({person}, {quote(value)})")
        ends.append(person)
    if structure.kind == "who":
        return PrologQuery(tuple(reversed(goals)), ends[0])
    goals.append(f"{structure.target or structure.kind}({', '.join(ends)}, {_ANSWER})")
    return PrologQuery(tuple(reversed(goals)), _ANSWER)


def read_goals(prolog: PrologQuery, question: str) -> tuple[list[Goal], Term]:
    """The query's goals, outermost first, and its answer term.

    phantom-envs compares two birth dates with `@<`, which yields no person. That goal and the two
    that fetch the dates become one `older` or `younger` goal, as the question's wording says.
    """
    if len(prolog.query) > _MOST_GOALS:
        raise DataError(f"the query has {len(prolog.query):,} goals; the limit is {_MOST_GOALS}")
    goals = [parse_goal(text) for text in prolog.query]
    if sum(goal.arguments.count(Variable("_")) for goal in goals) > 1:
        raise DataError("each _ is a variable of its own, and joins no goals: give them names")
    ordering = next((goal for goal in goals if goal.predicate in ORDERINGS), None)
    if ordering is None:
        return goals, parse_term(prolog.answer)
    births = {goal.arguments[1]: goal for goal in goals if goal.predicate == "dob"}
    if not all(date in births for date in ordering.arguments):
        raise DataError("the query compares something other than two dates of birth")
    sides = [births[date] for date in ordering.arguments]
    # Named so that it cannot be one of the query's own variables.
    winner = Variable("Winner_" + "_" * max(map(len, prolog.query)))
    comparator = "younger" if _ASKS_FOR_YOUNGER.match(question) else "older"
    comparison = Goal(comparator, (*(side.arguments[0] for side in sides), winner))
    return [comparison, *(goal for goal in goals if goal not in (ordering, *sides))], winner


def read_structure(prolog: PrologQuery, question: str) -> Structure:
    """The structure that a query expresses. A query of any other shape is a DataError."""
    goals, answer = read_goals(prolog, question)
    head = next((goal for goal in goals if _yields(goal, answer)), None)
    terms = [term for goal in goals for term in (*goal.arguments, goal.total)]
    if head and any(terms.count(new) > 1 for new in (answer, head.arguments[-1])):
        raise DataError("the query uses its answer, or what it counts, as a person of its chain")
    unread = _ChainGoals([goal for goal in goals if goal is not head])
    if head is None:
        structure = Structure("who", (unread.take_chain(answer),))
    elif head.predicate in COMPARATORS:
        kind: Kind = "older" if head.predicate == "older" else "younger"
        structure = Structure(kind, tuple(map(unread.take_chain, head.arguments[:2])))
    else:
        kind = "count" if head.total else "attribute"
        structure = Structure(kind, (unread.take_chain(head.arguments[0]),), head.predicate)
    if unread.steps or unread.filters:
        raise DataError("the query has goals outside its chain")
    if structure.hops > MAX_HOPS:
        raise DataError(f"the query has {structure.hops} hops; the limit is {MAX_HOPS}")
    return structure


def _yields(goal: Goal, answer: Term) -> bool:
    if goal.total:
        return goal.total == answer and isinstance(goal.arguments[1], Variable)
    return goal.predicate not in RELATIONS and goal.arguments[-1] == answer


class _ChainGoals:
    """Goals indexed by the person they lead to or filter, used up as chains are read."""

    def __init__(self, goals: list[Goal]) -> None:
        self.steps: dict[Term, Goal] = {}
        self.filters: defaultdict[Term, list[tuple[str, str]]] = defaultdict(list)
        for goal in goals:
            first, last = goal.arguments[0], goal.arguments[-1]
            if goal.predicate in ARTICLE_ATTRIBUTES and isinstance(last, str):
                self.filters[first].append((goal.predicate, last))
            elif (
                goal.predicate in RELATIONS
                and goal.total is None
                and isinstance(last, Variable)
                and last not in self.steps
            ):
                self.steps[last] = goal
            else:
                raise DataError(f"the query's {goal.predicate} goal does not fit a chain")

    def take_chain(self, end: Term) -> Chain:
        people, relations = [end], []
        while step := self.steps.pop(people[-1], None):
            people.append(step.arguments[0])
            relations.append(step.predicate)
        anchor = people[-1]
        if anchor in people[:-1] or (isinstance(anchor, Variable) and anchor not in self.filters):
            raise DataError("the query's chain starts from no name or description")
        constraints = tuple(
            Constraint(position, attribute, value)
            for position, person in enumerate(reversed(people))
            for attribute, value in self.filters.pop(person, ())
        )
        return Chain(anchor if isinstance(anchor, str) else None, (*relations[::-1],), constraints)
