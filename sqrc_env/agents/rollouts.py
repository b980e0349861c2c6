"""Plays episodes side by side, with one call to the policy and one to the retriever a turn."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from sqrc_env.agents.policy import Policy
from sqrc_env.episode.episode import Episode, Search, advance

# The next turn of each episode, or None for one that no longer fits the context.
Actor = Callable[[Sequence[Episode]], Sequence[str | None]]


def policy_actor(policy: Policy) -> Actor:
    return lambda episodes: policy.reply([episode.messages() for episode in episodes])


def play_rounds(
    episodes: Iterable[Episode], actor: Actor, search: Search, width: int
) -> Iterator[list[Episode]]:
    """Those that end in each round. New ones take their places, up to `width` at once."""
    waiting, live = iter(episodes), list[Episode]()
    while live := live + list(islice(waiting, width - len(live))):
        turns = {}
        for episode, text in zip(live, actor(live), strict=True):
            if text is None:
                episode.cut()
            else:
                turns[episode] = text
        advance(list(turns), list(turns.values()), search)
        yield [episode for episode in live if episode.outcome]
        live = [episode for episode in live if not episode.outcome]


def play_out(episodes: Sequence[Episode], actor: Actor, search: Search) -> None:
    deque(play_rounds(episodes, actor, search, len(episodes)), 0)
