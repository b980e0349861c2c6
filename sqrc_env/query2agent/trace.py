"""A debate as text: its sections, its verdict, and the verifier's reward."""

import re
from collections.abc import Collection
from dataclasses import dataclass

SUPPORT, OBJECTIONS, JUDGE = ROLES = ("Support", "Objections", "Judge")
STOP = "</verdict>"

_HEADING = re.compile(rf"^[ *#]*({'|'.join(ROLES)})\**:\**", re.MULTILINE)
_VERDICT = re.compile(r"<verdict>\s*([012])\s*</verdict>")
_LABEL = re.compile(r"\bLabel\**:[\s*]*([012])\b", re.IGNORECASE)
_MISSING = re.compile(
    r"\bMissing\**:[\s*]*+(?!Label\**:)([^.\n]{1,60}?)[^\S\n]*+(?=[.\n]|Label\**:|$)", re.IGNORECASE
)
_CITED = re.compile(r"\[([^\[\]\n]{1,200})\]")
_BONUS = 0.1


@dataclass(frozen=True)
class Debate:
    """`labels` has each role's label in each round, and None where it gave none."""

    verdict: int | None
    has_sections: bool
    cited: frozenset[str]
    labels: dict[str, list[int | None]]
    missing: str | None

    def cites_only(self, retrieved: Collection[str]) -> bool:
        return bool(self.cited) and self.cited <= set(retrieved)

    def reward(self, gold: int | None, retrieved: Collection[str]) -> float:
        is_correct = self.verdict is not None and self.verdict == gold
        return is_correct + _BONUS * self.has_sections + _BONUS * self.cites_only(retrieved)

    def last(self, role: str) -> int | None:
        return self.labels[role][-1] if self.labels[role] else None

    @property
    def is_stable(self) -> bool:
        """It has a verdict, from which the judge departed in no round."""
        return self.verdict is not None and set(self.labels[JUDGE]) == {self.verdict}


def read_debate(text: str) -> Debate:
    pieces = _HEADING.split(text)
    sections = list(zip(pieces[1::2], pieces[2::2], strict=True))
    roles = tuple(role for role, _ in sections)
    is_whole = bool(roles) and roles == ROLES * (len(roles) // len(ROLES))
    # Counted over the whole text, so that a second verdict voids both wherever it stands.
    in_judge = roles[-1:] == (JUDGE,) and text.count("<verdict>") == 1
    missing = [m for role, body in sections if role == OBJECTIONS for m in _MISSING.findall(body)]
    return Debate(
        verdict=lone_verdict(sections[-1][1]) if in_judge else None,
        has_sections=is_whole and all(re.search(r"\w", bare(body)) for _, body in sections),
        cited=frozenset(
            name.strip() for group in _CITED.findall(text) for name in group.split(",")
        ),
        labels={role: [label_of(body) for own, body in sections if own == role] for role in ROLES},
        missing=missing[-1].strip().lower() if missing else None,
    )


def lone_verdict(text: str) -> int | None:
    found = _VERDICT.search(text)
    return int(found[1]) if found and text.count("<verdict>") == 1 else None


def label_of(text: str) -> int | None:
    """Its verdict if it has one, and else its `Label:`. None if those it gives differ."""
    given = set(_VERDICT.findall(text) or _LABEL.findall(text))
    return int(given.pop()) if len(given) == 1 else None


def bare(text: str) -> str:
    """Without labels, and with nothing that could open a section or a verdict."""
    text = _LABEL.sub("", _VERDICT.sub("", _HEADING.sub("", text)))
    # What was taken out may have stood between another `Label:` and a digit.
    text = re.sub(r"(?i)(\bLabel\**):", r"\1 ", re.sub("</?verdict>", " ", text))
    return " ".join(text.split())


def section(role: str, text: str, label: int | None, is_final: bool = False) -> str:
    ending = "" if label is None else verdict_text(label) if is_final else f"Label: {label}"
    return f"{role}: {text} {ending}".rstrip()


def verdict_text(label: int) -> str:
    return f"<verdict>{label}{STOP}"
