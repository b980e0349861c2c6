"""A query, an agent's profile and, if it is known, whether the agent can do it."""

from collections import Counter
from dataclasses import dataclass
from math import hypot

from sqrc_env.episode.mu import content_words
from sqrc_env.hashes import content_hash

UNRELATED, GREY, CAPABLE = LABELS = (0, 1, 2)


@dataclass(frozen=True)
class Pair:
    """`trace` is a debate to learn from. Neither it nor `label` ever enters a prompt."""

    id: str
    query: str
    agent: str
    label: int | None = None
    split: str | None = None
    trace: str | None = None

    @property
    def key(self) -> str:
        """The same in any file, as its id need not be."""
        return pair_key(self.query, self.agent)


def pair_key(query: str, agent: str) -> str:
    return content_hash([query, agent])[:16]


def bag(text: str) -> Counter[str]:
    """Underscores part words, as they do in the name of a function."""
    return Counter(content_words(text.replace("_", " ")))


def cosine(a: Counter[str], b: Counter[str]) -> float:
    shared = sum(a[word] * b[word] for word in a.keys() & b.keys())
    # Sorted, so that the same words in another order give the very same number.
    return shared and shared / (hypot(*sorted(a.values())) * hypot(*sorted(b.values())))
