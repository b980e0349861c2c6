"""A Gymnasium space for free text.

`spaces.Text` has a closed set of characters, and an async vector env reads its shared memory only
once, at the start, so that every observation comes back as a run of zeros.
"""

import ctypes
import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

from gymnasium import Space
from gymnasium.vector.utils import (
    create_shared_memory,
    read_from_shared_memory,
    write_to_shared_memory,
)

_SAMPLE_CHARACTERS = list(string.ascii_letters + " ")
_SAMPLE_LENGTH = 16
_LENGTH_BYTES = 8
_LONGEST_UTF8 = 4


class String(Space[str]):
    """Any text of up to `max_length` characters, or of any length if that is None."""

    def __init__(self, max_length: int | None = None) -> None:
        super().__init__()
        self.max_length = max_length

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        length = min(_SAMPLE_LENGTH, self.max_length or _SAMPLE_LENGTH)
        return "".join(self.np_random.choice(_SAMPLE_CHARACTERS, length))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and (self.max_length is None or len(x) <= self.max_length)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, String) and other.max_length == self.max_length

    def __repr__(self) -> str:
        return f"String({self.max_length})"


def _slot(space: String, memory: Any, index: int) -> memoryview:
    size = _slot_size(space)
    return memoryview(memory).cast("B")[index * size : (index + 1) * size]


def _slot_size(space: String) -> int:
    if space.max_length is None:
        raise ValueError("text of any length does not fit shared memory")
    return _LENGTH_BYTES + _LONGEST_UTF8 * space.max_length


class _SharedStrings(Sequence[str]):
    """A live view of the workers' observations. Gymnasium deep-copies it at every step."""

    def __init__(self, space: String, memory: Any, count: int) -> None:
        self._slots = [_slot(space, memory, index) for index in range(count)]

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        slot = self._slots[index]
        end = _LENGTH_BYTES + int.from_bytes(slot[:_LENGTH_BYTES])
        return str(slot[_LENGTH_BYTES:end], "utf-8")

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(String)
def _create(space: String, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return ctx.RawArray(ctypes.c_ubyte, n * _slot_size(space))


@read_from_shared_memory.register(String)
def _read(space: String, shared_memory: Any, n: int = 1) -> _SharedStrings:
    return _SharedStrings(space, shared_memory, n)


@write_to_shared_memory.register(String)
def _write(space: String, index: int, value: str, shared_memory: Any) -> None:
    encoded = value.encode()
    stored = len(encoded).to_bytes(_LENGTH_BYTES) + encoded
    _slot(space, shared_memory, index)[: len(stored)] = stored
