"""What every language-model policy offers, wherever the model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sqrc_env.checks import check_choice, check_number, check_whole
from sqrc_env.episode.tags import STOP_STRINGS

Messages = Sequence[Mapping[str, str]]

INLINE, CHAT = "inline", "chat"


@dataclass(frozen=True)
class Sampling:
    """Under INLINE, turns and observations share one assistant message, as they do in training."""

    temperature: float = 0.0
    top_p: float = 1.0
    turn_tokens: int = 500
    context_tokens: int = 32_768
    conversation: str = INLINE
    stop: tuple[str, ...] = STOP_STRINGS

    def __post_init__(self) -> None:
        check_number("temperature", self.temperature, 0, 10)
        check_number("top_p", self.top_p, 0.001, 1)
        check_whole("turn_tokens", self.turn_tokens, 1, 1_000_000)
        check_whole("context_tokens", self.context_tokens, 1, 100_000_000)
        check_choice("conversation", self.conversation, (INLINE, CHAT))


class Policy(Protocol):
    def reply(self, conversations: Sequence[Messages]) -> list[str | None]:
        """The next turn of each, with its stop string. None where the context has no room."""
