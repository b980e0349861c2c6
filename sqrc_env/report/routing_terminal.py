"""Routing's oracle and scores in the terminal."""

from sqrc_env.report.terminal import say, show_table
from sqrc_env.routing.folder import RouteSummary
from sqrc_env.routing.metrics import Scoreboard


def show_scoreboard(questions: str, board: Scoreboard) -> None:
    counts = ", ".join(f"{count:,} {label}" for label, count in board.counts.items())
    say(f"First actions on {questions} questions ({counts})", "bold")
    if not board.scores:
        say("macro-F1 is undefined, since the oracle does not have both actions.")
        return
    rows = ([name, s.macro_f1, s.gain, s.missed, s.unnecessary] for name, s in board.scores.items())
    show_table(["policy", "macro-F1", "gain", "missed searches", "unnecessary searches"], rows)


def show_routes(summary: RouteSummary) -> None:
    for name, board in summary.boards.items():
        show_scoreboard(name, board)
    labels = list(summary.boards["all"].counts)
    rows = ([kind, *(own.get(one, 0) for one in labels)] for kind, own in summary.by_kind.items())
    show_table(["questions", *labels], rows)
    say(
        f"UNSOLVED by cause: {', '.join(f'{n:,} {cause}' for cause, n in summary.unsolved.items())}"
    )
    say(f"In {summary.forced_searches:,} forced traces the question was searched for the model")
    if summary.agreement:
        say(f"Where it has an action, the oracle agrees with the known one for {summary.agreement}")
