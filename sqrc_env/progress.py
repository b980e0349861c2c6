"""Progress on standard error, for work that takes long enough to need it."""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from tqdm import tqdm

# Seconds before the first report, and between reports.
_TERMINAL_PACE, _LOG_PACE = (1, 1), (5, 15)


class _Log(io.TextIOBase):
    """A file cannot be redrawn, so each state of a bar gets a line."""

    def write(self, text: str) -> int:
        # tqdm would keep its lock if this raised, and the work would hang.
        with suppress(OSError, ValueError):
            if text.strip() and sys.stderr:
                print(text.strip(), file=sys.stderr, flush=True)
        return len(text)


def stderr_is_terminal() -> bool:
    # It may be closed, or a training script may have put anything in its place.
    return bool(getattr(sys.stderr, "isatty", bool)())


@contextmanager
def progress_bar(
    label: str | None, total: int | None = None, unit: str = ""
) -> Iterator["tqdm[NoReturn]"]:
    """Without a `label` nothing is shown, and without a `total` only the time so far."""
    is_terminal = stderr_is_terminal()
    delay, interval = _TERMINAL_PACE if is_terminal else _LOG_PACE
    with tqdm(
        desc=label,
        total=total,
        unit=unit,
        disable=label is None,
        file=sys.stderr if is_terminal else _Log(),
        position=None if is_terminal else 0,
        bar_format="{desc} [{elapsed}]" if total is None else None,
        leave=total is not None,
        delay=delay,
        mininterval=delay,
        miniters=0,
    ) as bar:
        if not label:
            yield bar
            return
        done = threading.Event()

        def tick() -> None:
            # tqdm draws only when it is updated, so a slow batch would look like a hang.
            while not done.wait(delay):
                if bar.update(0) or bar.last_print_t > bar.start_t:
                    bar.mininterval = interval

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield bar
        finally:
            done.set()
            ticker.join()
