"""The skill library: principles in a YAML file that people can edit, and their retrieval."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import yaml

from sqrc_env.data.dataset import Corpus, Document
from sqrc_env.data.record_files import read_text
from sqrc_env.data.records import Record
from sqrc_env.errors import DataError
from sqrc_env.query2agent.pairs import Pair, bag, cosine
from sqrc_env.retrieval.ranking import Ranking, best
from sqrc_env.retrieval.retriever import Retriever

FILE_NAME = "skills.yaml"
_ID = r"[A-Za-z][\w-]*"
_TOP = 3


@dataclass(frozen=True)
class Skill:
    id: str
    title: str
    principle: str
    when: str
    tags: tuple[str, ...] = ()
    seed: bool = False

    @property
    def text(self) -> str:
        return " ".join((self.title, self.principle, self.when, *self.tags))


class SkillLibrary:
    def __init__(self, skills: Sequence[Skill]) -> None:
        self.skills = tuple(skills)
        self._bags = [bag(skill.text) for skill in skills]
        corpus = Corpus(Document(skill.id, skill.title, skill.text) for skill in skills)
        self.retriever = Retriever("skills", corpus, self)

    def for_pair(self, pair: Pair) -> list[Skill]:
        """The three nearest that share a word with it. If none does, the seed skills."""
        ((positions, scores),) = self.retriever.rank([f"{pair.query}\n{pair.agent}"], _TOP)
        found = [self.skills[at] for at, score in zip(positions, scores, strict=True) if score > 0]
        return found or [skill for skill in self.skills if skill.seed] or list(self.skills[:_TOP])

    @property
    def identity(self) -> Mapping[str, str | None]:
        return {"model": "bag of words", "seeds": " ".join(s.id for s in self.skills if s.seed)}

    def warm_up(self) -> None:
        """There is nothing to load."""

    def rank(self, queries: Sequence[str], depth: int, label: str | None) -> list[Ranking]:
        scores = ([cosine(asked, own) for own in self._bags] for asked in map(bag, queries))
        return [best(np.arange(len(one)), np.array(one, np.float32), depth) for one in scores]


def read_skills(path: str | Path | None) -> SkillLibrary:
    """From a file, or a folder that has one; with no path, the seed skills."""
    place = Path(path).expanduser() if path else Path(__file__).with_name("seed_skills.yaml")
    place = place / FILE_NAME if place.is_dir() else place
    try:
        # Every value as text, or a tag such as `no` or `on` would turn into a truth value.
        entries = yaml.load(read_text(place), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise DataError(f"{place} is not valid YAML: {error}") from None
    if not isinstance(entries, list) or not entries:
        raise DataError(f"{place} is not a list of skills, each of which starts with '- id:'")
    whole = Record({}, str(place))
    skills = [_skill(whole.inner(f"skill {n}", entry)) for n, entry in enumerate(entries, 1)]
    ids = [skill.id for skill in skills]
    if twice := next((name for name in ids if ids.count(name) > 1), None):
        raise DataError(f"{place} has two skills with the id {twice!r}")
    return SkillLibrary(skills)


def _skill(record: Record) -> Skill:
    name, title, principle, when = (
        record.text(n).strip() for n in ("id", "title", "principle", "when")
    )
    if not re.fullmatch(_ID, name):
        record.fail("id", f"{name!r} is not a letter and then letters, digits and hyphens")
    is_seed = (record.optional_text("seed") or "").lower() in ("true", "yes")
    return Skill(name, title, principle, when, record.texts("tags"), is_seed)


def write_skills(library: SkillLibrary, path: Path) -> None:
    entries = [asdict(skill) for skill in library.skills]
    path.write_text(yaml.safe_dump(entries, sort_keys=False, allow_unicode=True), "utf-8")
