"""Keeps retrieval alive in a forked process, such as a worker of an async vector env."""

import os
import sys
from typing import Protocol
from weakref import WeakSet


class Survivor(Protocol):
    def after_fork(self) -> None:
        """Replace locks, which a thread that the fork left behind may have held."""


_survivors: WeakSet[Survivor] = WeakSet()
_is_forked = False


def survive_forks(survivor: Survivor) -> None:
    _survivors.add(survivor)


def is_forked() -> bool:
    return _is_forked


def _after_fork() -> None:
    global _is_forked
    _is_forked = True
    # OpenMP's worker threads do not cross a fork, and a parallel region would wait for them.
    if faiss := sys.modules.get("faiss"):
        faiss.omp_set_num_threads(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    for survivor in list(_survivors):
        survivor.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
