"""The `sqrc` command. Each subcommand imports its machinery only when it runs."""

import sys
from typing import Annotated

import typer
from pydantic import ValidationError

from sqrc_env.cli.annotate import annotate
from sqrc_env.cli.audit import audit
from sqrc_env.cli.build import build
from sqrc_env.cli.demo import demo
from sqrc_env.cli.evaluate import evaluate
from sqrc_env.cli.export import export
from sqrc_env.cli.filter import filter_questions
from sqrc_env.cli.generate import generate
from sqrc_env.cli.messages import INTERRUPTED, VERSION, report_error, set_up_process
from sqrc_env.cli.play import play
from sqrc_env.cli.probe import probe
from sqrc_env.cli.refine import refine
from sqrc_env.cli.route import route
from sqrc_env.cli.scan import scan
from sqrc_env.cli.serve import serve
from sqrc_env.cli.verdict import verdict
from sqrc_env.cli.verify import verify
from sqrc_env.errors import SqrcError
from sqrc_env.report.terminal import say

app = typer.Typer(
    epilog="Start with `sqrc demo`. Training is a command of its own: sqrc-train --help",
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS = (
    *(demo, play, generate, audit, filter_questions, verify, probe, build),
    *(evaluate, verdict, scan, serve, export, route, annotate, refine),
)
for command in _COMMANDS:
    app.command(
        {evaluate: "eval", filter_questions: "filter"}.get(command),
        short_help=command.__doc__,
        # So that `--scale tiny` gets to be told what an override looks like.
        context_settings={"ignore_unknown_options": command is build},
    )(command)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        say(VERSION)
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Certified multi-hop search environments for training LLM search agents."""


def run(arguments: list[str]) -> int:
    """The exit status. Whatever a user can put right is reported in one line."""
    try:
        return int(app(arguments or ["--help"], prog_name="sqrc", standalone_mode=False) or 0)
    except typer.Abort:
        return INTERRUPTED
    except typer.TyperException as error:
        message = error.format_message()
        # Typer's message leaves out the value that it could not convert.
        if isinstance(error.__cause__, ValidationError):
            message += f": {error.__cause__.errors()[0]['input']!r}"
    except (SqrcError, OSError) as error:
        message = str(error)
    return report_error(message)


def main() -> None:
    set_up_process()
    sys.exit(run(sys.argv[1:]))
