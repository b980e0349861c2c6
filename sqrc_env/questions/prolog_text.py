"""Reads and writes the little Prolog that datasets hold. Text is matched, never run."""

import re
from typing import NamedTuple

from sqrc_env.errors import DataError
from sqrc_env.world.relations import ARTICLE_ATTRIBUTES, RELATIONS


class Variable(NamedTuple):
    name: str


# A plain str is a Prolog string, such as a name.
Term = Variable | str


class Goal(NamedTuple):
    """`total` is the variable that receives the number of solutions, in a counting goal."""

    predicate: str
    arguments: tuple[Term, ...]
    total: Variable | None = None


COMPARATORS = ("older", "younger")
ORDERINGS = ("@<", "@>")
STRING, ATOM, CODES = (
    rf"{q}(?:[^{q}\\]|{q}{q}|\\x[0-9a-fA-F]+\\|\\[0-7]+\\|\\[\s\S])*+{q}" for q in "\"'`"
)

_VARIABLE = r"[A-Z_][A-Za-z0-9_]*"
_TERM = rf"\s*({STRING}|{_VARIABLE})\s*"
_CALL = re.compile(rf"([a-z][a-z_]*)\({_TERM},{_TERM}(?:,{_TERM})?\)")
_COUNT = re.compile(
    rf"aggregate_all\(\s*count\s*,\s*distinct\((.*)\)\s*,\s*({_VARIABLE})\s*\)", re.DOTALL
)
_ORDERING = re.compile(rf"({_VARIABLE})\s*({'|'.join(ORDERINGS)})\s*({_VARIABLE})")
_ARITIES = {
    **dict.fromkeys((*RELATIONS, *ARTICLE_ATTRIBUTES), 2),
    **dict.fromkeys(COMPARATORS, 3),
}

_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')
_ESCAPE = re.compile(
    r'""|\\(?:x([0-9a-fA-F]+)\\?|([0-7]+)\\?|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})'
    r"|c\s*|\n[^\S\n]*|(.))"
)
_LETTER_ESCAPES = dict(zip("abfnrtves\\\"'`", "\a\b\f\n\r\t\v\x1b \\\"'`", strict=True))


def quote(text: str) -> str:
    return f'"{_NEEDS_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    return f"\\x{ord(match[0]):x}\\"


def unquote(literal: str) -> str:
    return _ESCAPE.sub(_unescape, literal[1:-1])


def _unescape(match: re.Match[str]) -> str:
    hexadecimal, octal, short, long, letter = match.groups()
    if match[0] == '""':
        return '"'
    if letter is not None:
        if letter not in _LETTER_ESCAPES:
            raise DataError(f"{match[0]} is not an escape: write a backslash as two")
        return _LETTER_ESCAPES[letter]
    if match.lastindex is None:
        return ""
    code = int(octal, 8) if octal else int(hexadecimal or short or long, 16)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise DataError(f"{match[0][:40]} is not a character")
    return chr(code)


def parse_term(text: str) -> Term:
    match = re.fullmatch(_TERM, text)
    if match is None:
        raise DataError(f"{text[:80]!r} is neither a Prolog variable nor a string")
    return _term(match[1])


def _term(text: str) -> Term:
    return unquote(text) if text[0] == '"' else Variable(text)


def parse_goal(text: str) -> Goal:
    """A relation, attribute, count or comparison. Any other goal is a DataError."""
    text = text.strip()
    if goal := _parse_call(text):
        return goal
    counting = _COUNT.fullmatch(text)
    if counting and (goal := _parse_call(counting[1].strip())) and goal.predicate in RELATIONS:
        return goal._replace(total=Variable(counting[2]))
    if ordering := _ORDERING.fullmatch(text):
        return Goal(ordering[2], (Variable(ordering[1]), Variable(ordering[3])))
    raise DataError(f"{text[:80]!r} is not a goal about relations or attributes")


def _parse_call(text: str) -> Goal | None:
    match = _CALL.fullmatch(text)
    if match is None:
        return None
    predicate, *arguments = [group for group in match.groups() if group is not None]
    if _ARITIES.get(predicate) != len(arguments):
        return None
    return Goal(predicate, tuple(map(_term, arguments)))
