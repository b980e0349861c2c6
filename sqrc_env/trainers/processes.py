"""Runs a function in a new process that does not outlive its caller."""

import multiprocessing
import os
import pkgutil
import signal
import threading
from multiprocessing.connection import Connection
from typing import Any

from tqdm import tqdm

from sqrc_env.cli.messages import set_up_process
from sqrc_env.errors import SqrcError
from sqrc_env.progress import progress_bar


def in_own_process(function: str, argument: object) -> Any:
    """`function` is named as `module:name`, so that only the new process imports it."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(function, argument, sender))
    # Inherited, so that Ctrl-C prints no traceback while the new process is still starting.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        process.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    sender.close()
    try:
        result = receiver.recv()
        process.join()
    except EOFError:
        process.join()
        raise SqrcError(
            f"the run's process ended with status {process.exitcode}. Any cause is printed above; "
            "the same command resumes the run"
        ) from None
    finally:
        process.kill()
        process.join()
    if isinstance(result, Exception):
        raise result
    return result


def _serve(function: str, argument: object, sender: Connection) -> None:
    # Ctrl-C and Slurm's signals reach the caller too, who decides: it may requeue the job first.
    for name in {"SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2"} & set(signal.Signals.__members__):
        signal.signal(signal.Signals[name], lambda *_: None)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    set_up_process()
    # Its own lock is a semaphore, which a killed process would leave behind.
    tqdm.set_lock(threading.RLock())
    try:
        with progress_bar("Loading libraries"):
            work = pkgutil.resolve_name(function)
        sender.send(work(argument))
    except (SqrcError, OSError) as error:
        sender.send(SqrcError(str(error)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
