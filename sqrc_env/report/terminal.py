"""Printing to a terminal, where users' text is never markup or a control sequence."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from rich import box
from rich.console import Console
from rich.table import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(value: object) -> str:
    return "NA" if value is None else _CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(value))


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """`| head` has seen enough, but the command still has its files to write."""
        with suppress(SystemExit):
            super().on_broken_pipe()


def _console() -> Console:
    console = _Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        # A log file has no edge at which to fold a table.
        console.width = 160
    return console


def say(text: str = "", style: str | None = None) -> None:
    _console().print(plain(text), style=style, soft_wrap=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    _console().print(table)
