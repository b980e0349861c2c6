"""The counterfactual oracle, and the training targets that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqrc_env.data.dataset import Question
from sqrc_env.episode.tags import read_turn, search_turn
from sqrc_env.routing.episode import first_action
from sqrc_env.routing.goals import NO_SEARCH, SEARCH, UNSOLVED

Row = dict[str, Any]


class Trace(NamedTuple):
    transcript: Mapping[str, Any]
    success: bool

    @property
    def first_turn(self) -> str:
        """Empty if the prompt left no room for one."""
        return next((m["content"] for m in self.transcript["messages"][1:2]), "")


@dataclass(frozen=True)
class Route:
    """A question's three traces."""

    question: Question
    without: Trace
    forced: Trace
    free: Trace

    @property
    def oracle(self) -> str:
        return NO_SEARCH if self.without.success else SEARCH if self.forced.success else UNSOLVED

    def turn_for(self, action: str) -> str | None:
        """The counterfactual trace's first turn, if it starts with `action`."""
        if action == SEARCH:
            query = read_turn(self.forced.first_turn).query
            return search_turn(query) if query else None
        said = self.without.first_turn
        return said if said.strip() and first_action(said) == NO_SEARCH else None

    @property
    def rejected(self) -> str | None:
        """The model's own mistake, if it made one."""
        opposite, own = NO_SEARCH if self.oracle == SEARCH else SEARCH, self.free.first_turn
        return own if own.strip() and first_action(own) == opposite else self.turn_for(opposite)


def sft_rows(routes: Sequence[Route]) -> list[Row]:
    return [_row(route, completion=route.turn_for(route.oracle)) for route in _solved(routes)]


def preference_rows(routes: Sequence[Route]) -> list[Row]:
    """A question has no pair if no trace of it opens with the wrong action."""
    paired = (route for route in _solved(routes) if route.rejected)
    return [_row(one, chosen=one.turn_for(one.oracle), rejected=one.rejected) for one in paired]


def _solved(routes: Sequence[Route]) -> list[Route]:
    return [route for route in routes if route.oracle != UNSOLVED]


def _row(route: Route, **turns: str | None) -> Row:
    """Always after the free prompt, which is the one that the trained model will see."""
    return {
        "prompt": route.free.transcript["messages"][:1],
        **{name: [{"role": "assistant", "content": text}] for name, text in turns.items()},
        "question_id": route.question.id,
        "oracle": route.oracle,
    }
