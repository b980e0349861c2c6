"""Turns a wrong value, or two sets of settings that differ, into a one-line message."""

import reprlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import orjson

from sqrc_env.errors import SettingError


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(value == choice for choice in choices):
        raise SettingError(f"{name}={value!r} is not one of: {', '.join(map(str, choices))}")


def check_whole(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise SettingError(f"{name}={value!r} is not a whole number from {low:,} to {high:,}")


def check_number(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise SettingError(f"{name}={value!r} is not a number from {low:g} to {high:g}")


def check_flag(name: str, value: object) -> None:
    check_choice(name, value, (True, False))


def check_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise SettingError(f"{name}={value!r} is not text")


def dotted(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in config.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def differences(stored: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    """The first few, in words; empty if the two are the same once they are stored as JSON."""
    old, new = (dict(dotted(orjson.loads(orjson.dumps(one)))) for one in (stored, given))
    names = [name for name in old | new if old.get(name) != new.get(name)]
    short = reprlib.Repr()
    short.maxstring = 60
    said = (f"{n} is {short.repr(old.get(n))}, not {short.repr(new.get(n))}" for n in names[:3])
    return "; ".join(said)
