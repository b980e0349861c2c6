"""How a command starts, and shows notices and errors that a user can put right."""

import gc
import logging
import os
import sys

from sqrc_env import __version__
from sqrc_env.progress import stderr_is_terminal
from sqrc_env.report.terminal import plain

VERSION = f"sqrc {__version__}"
INTERRUPTED = 130
_USER_ERROR = 2


def set_up_process() -> None:
    """For a process that is a command's own, as a user's is not."""
    show_notices()
    # Datasets are millions of small objects that stay, which full collections would keep walking.
    gc.set_threshold(*gc.get_threshold()[:2], 1_000)
    if not stderr_is_terminal():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def show_notices() -> None:
    notices = logging.StreamHandler()
    notices.setFormatter(logging.Formatter("sqrc: %(message)s"))
    logger = logging.getLogger("sqrc_env")
    logger.addHandler(notices)
    # Hydra and SkyRL each add a handler to the root, which would say everything again.
    logger.propagate = False


def report_error(message: object) -> int:
    """Prints one line, and gives the exit status."""
    print(f"sqrc: error: {' '.join(plain(message).split())}", file=sys.stderr)
    return _USER_ERROR
