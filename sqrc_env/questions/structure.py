"""The typed form of a question: chains of relations, and what is asked at their end."""

from typing import Literal, NamedTuple

Kind = Literal["who", "attribute", "count", "older", "younger"]

COMPARISON, NON_COMPARISON = "comparison", "non_comparison"


class Constraint(NamedTuple):
    """An attribute required of the people reached after `position` relations."""

    position: int
    attribute: str
    value: str


class Chain(NamedTuple):
    """Relations in the order they are followed. With no name, constraints describe the anchor."""

    name: str | None
    relations: tuple[str, ...] = ()
    constraints: tuple[Constraint, ...] = ()

    def constraints_at(self, position: int) -> list[Constraint]:
        return [item for item in self.constraints if item.position == position]


class Structure(NamedTuple):
    """`target` is the attribute asked for or the relation counted. A comparison has two chains."""

    kind: Kind
    chains: tuple[Chain, ...]
    target: str = ""

    @property
    def category(self) -> str:
        return COMPARISON if len(self.chains) == 2 else NON_COMPARISON

    @property
    def hops(self) -> int:
        return sum(len(chain.relations) for chain in self.chains)

    @property
    def constraints(self) -> int:
        return sum(len(chain.constraints) for chain in self.chains)
