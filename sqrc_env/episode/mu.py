"""How much of the question an agent's first query repeats."""

import re

from rapidfuzz.distance import LCSseq

VERBATIM_MU = 0.9

_WORD = re.compile(r"\w+")
_FUNCTION_WORDS = frozenset(
    _WORD.findall(
        """a about an and are as at be been but by did do does for from had has have he her his how
        in into is it its of on or s she than that the their there these they this those to was
        were what when where which who whom whose why with"""
    )
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in _FUNCTION_WORDS]


def repetition(question: str, query: str) -> dict[str, float | bool | None]:
    repeated = mu(question, query)
    verbatim = None if repeated is None else repeated >= VERBATIM_MU
    return {"mu": repeated, "mu_content": mu_content(question, query), "verbatim": verbatim}


def mu(question: str, query: str) -> float | None:
    """The share of the question's words that the query repeats in order."""
    asked = words(question)
    return LCSseq.similarity(asked, words(query)) / len(asked) if asked else None


def mu_content(question: str, query: str) -> float | None:
    """The share of the question's distinct content words that the query holds, in any order."""
    content = set(content_words(question))
    return len(content.intersection(words(query))) / len(content) if content else None
