"""Re-derives answers in SWI-Prolog. Only text that SQRC wrote itself ever reaches it."""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import NamedTuple

from sqrc_env.errors import DataError, SqrcError
from sqrc_env.files import writing_to
from sqrc_env.progress import progress_bar
from sqrc_env.questions import prolog_worker
from sqrc_env.questions.prolog_facts import fact_lines
from sqrc_env.questions.prolog_text import ORDERINGS, Goal, Term, Variable, quote
from sqrc_env.world.world import World

_INSTALL = "apt-get install swi-prolog-nox (Debian, Ubuntu) or brew install swi-prolog (macOS)"


class Claim(NamedTuple):
    """That `goals`, outermost first, give exactly `answers` for the term `answer`."""

    goals: Sequence[Goal]
    answer: Term
    answers: Sequence[str]


def claim_clause(number: int, claim: Claim) -> str:
    """The claim as a fact, rebuilt from its parsed terms with variables of our own naming."""
    names: dict[Variable, str] = {}

    def term(value: Term) -> str:
        return quote(value) if isinstance(value, str) else names.setdefault(value, f"V{len(names)}")

    def call(goal: Goal) -> str:
        if goal.predicate in ORDERINGS:
            raise DataError("the query orders more than one pair of values")
        text = f"{goal.predicate}({', '.join(map(term, goal.arguments))})"
        return f"aggregate_all(count, distinct({text}), {term(goal.total)})" if goal.total else text

    goals, answers = (
        ", ".join(map(call, reversed(claim.goals))),
        ", ".join(map(quote, claim.answers)),
    )
    return f"question({number}, {term(claim.answer)}, [{goals}], [{answers}]).\n"


def refuted(world: World, clauses: Sequence[str]) -> dict[int, list[str]]:
    """The answers that Prolog derives, by claim number, wherever they are not those claimed."""
    with (
        writing_to(Path(gettempdir()), "free some space, or set TMPDIR"),
        TemporaryDirectory() as folder,
        progress_bar("Running SWI-Prolog"),
    ):
        with Path(folder, "program.pl").open("w", encoding="utf-8", newline="\n") as program:
            program.writelines(_program(world, clauses))
        # By path and with -P: the worker imports nothing of ours, and nothing from its folder.
        command = [sys.executable, "-P", prolog_worker.__file__]
        run = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    if run.returncode == prolog_worker.NO_PROLOG:
        raise SqrcError(f"verifying needs SWI-Prolog: {_INSTALL}")
    result = json.loads(run.stdout) if run.returncode == 0 else {}
    if result.get("loaded") != len(clauses):
        cause = run.stderr.decode(errors="replace").strip()[-300:]
        raise SqrcError(f"SWI-Prolog did not check every question: {cause}")
    return dict(result["mismatches"])


def _program(world: World, clauses: Sequence[str]) -> Iterable[str]:
    yield ":- encoding(utf8).\n:- style_check(-singleton).\n"
    yield (files(__package__) / "rules.pl").read_text("utf-8")
    yield from fact_lines(world)
    yield from clauses
