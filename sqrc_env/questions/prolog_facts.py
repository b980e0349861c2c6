"""A world as a facts.pl file. Reading takes the plain facts and passes over everything else."""

import re
from collections.abc import Iterator

from sqrc_env.errors import DataError
from sqrc_env.questions.prolog_text import ATOM, CODES, STRING, quote, unquote
from sqrc_env.world.relations import ARTICLE_ATTRIBUTES
from sqrc_env.world.world import Pair, World

_PREDICATES = "|".join((*ARTICLE_ATTRIBUTES, "parent", "friend_"))
_LAYOUT = r"(?:\s+|%[^\n]*|/\*.*?\*/)*+"
# Quotes, character codes, comments and =.. hold a full stop that does not end the clause.
_PIECE = (
    rf"{STRING}|(?<![\w'])0'(?:\\.|''|.)|{ATOM}|{CODES}|%[^\n]*|/\*.*?\*/"
    r"""|[^."'`%/0]+|0|/(?!\*)|\.(?=[^\s%])|(?<==\.)\."""
)
_CLAUSE = re.compile(rf"{_LAYOUT}(?:((?:{_PIECE})++)\.|\Z)", re.DOTALL)
_FACT = re.compile(rf"({_PREDICATES})\(\s*({STRING})\s*,\s*({STRING})\s*\)\s*", re.DOTALL)
_ABOUT_PEOPLE = re.compile(rf"(?:{_PREDICATES})\s*\(")


def fact_lines(world: World) -> Iterator[str]:
    tables = {name: values.items() for name, values in world.attributes.items()}
    for predicate, pairs in {
        **tables,
        "parent": world.parents,
        "friend_": world.friendships,
    }.items():
        for first, second in pairs:
            yield f"{predicate}({quote(first)}, {quote(second)}).\n"


def read_facts(text: str, source: str) -> World:
    """The world that `text` states. Rules, directives and other predicates are never run."""
    attributes: dict[str, dict[str, str]] = {name: {} for name in ARTICLE_ATTRIBUTES}
    pairs: dict[str, list[Pair]] = {"parent": [], "friend_": []}
    people: set[str] = set()
    position = 0
    try:
        while position < len(text):
            clause = _CLAUSE.match(text, position)
            if clause is None:
                raise DataError("a quote or comment is not closed, or a full stop is missing")
            if fact := _read_fact(clause[1] or ""):
                predicate, person, other = fact
                people.add(person)
                if predicate in pairs:
                    pairs[predicate].append((person, other))
                    people.add(other)
                elif attributes[predicate].setdefault(person, other) != other:
                    raise DataError(f"{person} has a second {ARTICLE_ATTRIBUTES[predicate]}")
            position = clause.end()
    except DataError as error:
        layout = re.compile(_LAYOUT, re.DOTALL).match(text, position)
        line = text.count("\n", 0, layout.end() if layout else position) + 1
        raise DataError(f"{source}, line {line}: {error}") from None
    if not people:
        raise DataError(f"{source} states no facts about people")
    return World(sorted(people), attributes, pairs["parent"], pairs["friend_"])


def _read_fact(clause: str) -> tuple[str, str, str] | None:
    if fact := _FACT.fullmatch(clause):
        return fact[1], unquote(fact[2]), unquote(fact[3])
    if _ABOUT_PEOPLE.match(clause) and ":-" not in clause:
        raise DataError(f"{clause[:80]!r} is not a fact of two double-quoted strings")
    return None
