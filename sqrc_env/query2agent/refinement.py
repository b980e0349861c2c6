"""The disagreement buffer, and how a conflict that keeps recurring changes the library."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from sqrc_env.hashes import content_hash
from sqrc_env.query2agent.pairs import Pair, bag
from sqrc_env.query2agent.skills import Skill, SkillLibrary
from sqrc_env.query2agent.trace import OBJECTIONS, SUPPORT, read_debate
from sqrc_env.settings import BUFFER_PRIORITY, UPDATE_PRIORITY

SIGHTINGS = 3
_REVIEW_TERM, _UPDATE_TERM = 1.0, 0.5
_NEW_TAGS = 8


@dataclass(frozen=True)
class Case:
    """One debate's labels. `person` is a reviewer's, and never a gold label."""

    id: str
    query: str
    support: int | None
    critic: int | None
    judge: int | None
    missing: str | None
    person: int | None = None

    @classmethod
    def of(cls, pair: Pair, trace: str, person: int | None = None) -> "Case":
        debate = read_debate(trace)
        labels = (debate.last(SUPPORT), debate.last(OBJECTIONS), debate.verdict)
        return cls(pair.key, pair.query, *labels, debate.missing, person)

    def priority(self, triggers_update: bool = False) -> float:
        gap = 0 if self.support is None or self.critic is None else abs(self.support - self.critic)
        is_overruled = self.person is not None and self.person != self.judge
        return gap + _REVIEW_TERM * is_overruled + _UPDATE_TERM * triggers_update

    @property
    def pattern(self) -> tuple[str, int] | None:
        """What the critic found missing, and the label that the case came to."""
        label = self.judge if self.person is None else self.person
        missing = " ".join(bag(self.missing or ""))
        return (
            (missing, label)
            if missing not in ("", "nothing", "none") and label is not None
            else None
        )


@dataclass(frozen=True)
class Change:
    skill: str
    action: str
    pattern: tuple[str, int]
    cases: list[str]
    mean_priority: float


@dataclass
class Refiner:
    """A case enters the buffer at `entry` priority, and leaves it on changing a skill."""

    library: SkillLibrary
    entry: float = BUFFER_PRIORITY
    update: float = UPDATE_PRIORITY
    buffer: dict[str, Case] = field(default_factory=dict)
    history: list[Change] = field(default_factory=list)

    def see(self, cases: Iterable[Case]) -> None:
        """A case counts once, however often it is shown."""
        used = {name for change in self.history for name in change.cases}
        alike: dict[object, dict[str, Case]] = {}
        for case in self.buffer.values():
            alike.setdefault(case.pattern, {})[case.id] = case
        for case in cases:
            if old := self.buffer.pop(case.id, None):
                del alike[old.pattern][old.id]
                case = case if case.person is not None else replace(case, person=old.person)
            if case.id in used or case.priority() < self.entry:
                continue
            group = alike.setdefault(case.pattern, {})
            self.buffer[case.id] = group[case.id] = case
            mean = fmean(one.priority(one is case) for one in group.values())
            if case.pattern and len(group) >= SIGHTINGS and mean >= self.update:
                self._change(case.pattern, [self.buffer.pop(name) for name in group], mean)
                used.update(alike.pop(case.pattern))

    def _change(self, pattern: tuple[str, int], cases: Sequence[Case], mean: float) -> None:
        missing, label = pattern
        skills, principle = (
            list(self.library.skills),
            f"With {missing} said to be missing, it is label {label}.",
        )
        words = Counter(word for case in cases for word in bag(case.query))
        # Words of one case alone would make the library a store of cases.
        shared = [word for word, count in words.most_common(_NEW_TAGS) if count > 1]
        old = next((skill for skill in skills if _covers(skill, missing, label)), None)
        name = f"learned-{content_hash([pattern])[:4]}"
        base = old or Skill(name, missing.capitalize(), principle, f"The query needs {missing}.")
        new = replace(base, tags=tuple(dict.fromkeys((*base.tags, *missing.split(), *shared))))
        self.library = SkillLibrary(
            [new if s is old else s for s in skills] + ([] if old else [new])
        )
        action = "refined" if old else "added"
        self.history.append(Change(new.id, action, pattern, [case.id for case in cases], mean))


def _covers(skill: Skill, missing: str, label: int) -> bool:
    """It is about what was missing, and its principle does not prescribe another label."""
    about = bag(f"{skill.id} {skill.title}")
    prescribed = set(map(int, re.findall(r"\blabel:? ([012])\b", skill.principle, re.IGNORECASE)))
    return set(missing.split()) <= about.keys() and prescribed <= {label}
