"""A run's TensorBoard folder."""

import html
from collections.abc import Mapping
from numbers import Real
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter


class Board:
    """What an earlier launch wrote from `first_step` on is hidden, as it will be done again."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._writer = SummaryWriter(folder, purge_step=first_step)

    def scalars(self, step: int, values: Mapping[str, object], prefix: str = "") -> None:
        for tag, value in values.items():
            if isinstance(value, Real):
                self._writer.add_scalar(prefix + tag, value, step)
        self._writer.flush()

    def text(self, step: int, tag: str, text: str) -> None:
        self._writer.add_text(tag, html.escape(text, False), step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
