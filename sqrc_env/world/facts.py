"""What a question is evaluated against: a whole world, or the articles read so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

from sqrc_env.world.relations import SPANS


class Facts(ABC):
    """People are their names. Results keep a fixed order, whatever the hash seed."""

    @abstractmethod
    def direct(self, person: str, relation: str) -> Sequence[str]:
        """The relatives that the person's own article gives."""

    @abstractmethod
    def value(self, person: str, attribute: str) -> str | None: ...

    @abstractmethod
    def having(self, attribute: str, value: str) -> Sequence[str]: ...

    def count(self, person: str, relation: str) -> int | None:
        """How many such relatives the person has, or None if that is not known."""
        return len(self.follow((person,), relation))

    def follow(self, people: Iterable[str], relation: str) -> list[str]:
        """Everyone who is the `relation` of one of `people`."""
        lookup = self.lookup(relation)
        return list({end: None for one in people for end in lookup(one)})

    def lookup(self, relation: str) -> Callable[[str], Sequence[str]]:
        """Gives a person's relatives, under any relation."""
        if relation in SPANS:
            return lambda person: [end for _, end in self.links(person, relation)]
        return lambda person: self.direct(person, relation)

    def links(self, person: str, relation: str) -> list[tuple[str, str]]:
        """Each such relative, after the person whose article names them at the last step."""
        span = SPANS.get(relation)
        if span is None:
            return [(person, relative) for relative in self.direct(person, relation)]
        people = [person]
        for step in span.path[:-1]:
            people = self.follow(people, step)
        return [
            link
            for one in people
            for link in self.links(one, span.path[-1])
            if not (span.excludes_self and link[1] == person)
        ]
