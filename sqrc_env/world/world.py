"""A world: its base facts, and the relations that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from sqrc_env.world.facts import Facts
from sqrc_env.world.relations import GENDERED, SPANS

Pair = tuple[str, str]
Lookup = Callable[[str], Sequence[str]]


class Table(dict[str, tuple[str, ...]]):
    def __missing__(self, key: str) -> tuple[str, ...]:
        return ()


class World(Facts):
    """`parents` holds (child, parent) pairs, and `friendships` each friendship once.

    As in PhantomWiki, siblings share a parent and spouses share a child.
    """

    def __init__(
        self,
        people: Sequence[str],
        attributes: Mapping[str, Mapping[str, str]],
        parents: Sequence[Pair],
        friendships: Sequence[Pair],
    ) -> None:
        self.people = people
        self.attributes = attributes
        self.parents = parents
        self.friendships = friendships
        self._lookups: dict[str, Lookup] = {}
        self._tables: dict[str, Table] = {}
        self._holders: dict[str, Table] = {}

    def __getstate__(self) -> dict[str, object]:
        """Lookups are closures, which cannot be sent to another process."""
        return vars(self) | {"_lookups": {}}

    def direct(self, person: str, relation: str) -> Sequence[str]:
        return self.lookup(relation)(person)

    def value(self, person: str, attribute: str) -> str | None:
        return self.attributes[attribute].get(person)

    def having(self, attribute: str, value: str) -> Sequence[str]:
        if attribute not in self._holders:
            values = self.attributes[attribute]
            self._holders[attribute] = _group((held, person) for person, held in values.items())
        return self._holders[attribute][value]

    def lookup(self, relation: str) -> Lookup:
        # Made when first asked for, and then called from the sampler's innermost loops.
        if relation not in self._lookups:
            self._lookups[relation] = self._new_lookup(relation)
        return self._lookups[relation]

    def _new_lookup(self, relation: str) -> Lookup:
        if relation in SPANS:
            return super().lookup(relation)
        if relation not in GENDERED:
            return self._table(relation).__getitem__
        kin, gender = GENDERED[relation]
        relatives, genders = self.lookup(kin), self.attributes["gender"]
        return cache(
            lambda person: [one for one in relatives(person) if genders.get(one) == gender]
        )

    def _table(self, relation: str) -> Table:
        if relation not in self._tables:
            self._tables[relation] = _group(self._pairs(relation))
        return self._tables[relation]

    def _pairs(self, relation: str) -> Iterable[Pair]:
        if relation == "parent":
            return self.parents
        if relation == "child":
            return ((parent, child) for child, parent in self.parents)
        if relation == "friend":
            return (pair for a, b in self.friendships for pair in ((a, b), (b, a)))
        groups = self._table({"sibling": "child", "married": "parent"}[relation]).values()
        return ((a, b) for group in dict.fromkeys(groups) for a in group for b in group if a != b)


def _group(pairs: Iterable[Pair]) -> Table:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return Table(zip(groups, map(tuple, map(dict.fromkeys, groups.values())), strict=True))
