"""The facts that a reader of observations knows, and the articles it finds itself lacking."""

from collections.abc import Sequence
from functools import lru_cache

from sqrc_env.world.articles import Statements, read_articles
from sqrc_env.world.facts import Facts
from sqrc_env.world.relations import GENDERED

# An article states mothers and fathers, say, and leaves its reader to add them up to parents.
_STATED_AS = {
    kin: tuple(name for name, (whole, _) in GENDERED.items() if whole == kin)
    for kin, _ in GENDERED.values()
}
# Many episodes see the same observation, and parsing it is most of the solver's work.
_read = lru_cache(maxsize=8_192)(read_articles)


class Notebook(Facts):
    """`lacking` lists, in order, the people who were asked about before their article was read."""

    def __init__(self) -> None:
        self.articles: Statements = {}
        self.lacking: list[str] = []

    def read(self, observation: str) -> None:
        self.articles |= _read(observation)

    def direct(self, person: str, relation: str) -> Sequence[str]:
        article = self.articles.get(person)
        if article is None:
            self.lacking.append(person)
            return ()
        if relation in _STATED_AS:
            return [name for part in _STATED_AS[relation] for name in article.get(part, ())]
        return article.get(relation, ())

    def value(self, person: str, attribute: str) -> str | None:
        return next(iter(self.direct(person, attribute)), None)

    def having(self, attribute: str, value: str) -> Sequence[str]:
        return [name for name, said in self.articles.items() if said.get(attribute) == (value,)]

    def count(self, person: str, relation: str) -> int | None:
        gaps = len(self.lacking)
        count = super().count(person, relation)
        return count if len(self.lacking) == gaps else None
