"""`sqrc verdict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sqrc_env.cli import options
from sqrc_env.errors import DataError
from sqrc_env.files import check_output_folder, output_folder, write_json
from sqrc_env.report.terminal import say


def verdict(
    paths: Annotated[list[Path], Argument(help="Runs, or folders that hold runs and evaluations.")],
    out: Annotated[Path | None, Option(help="Write verdict.json and report.html here.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Judge the six predictions from the evaluations of a study's runs."""
    from sqrc_env.report.verdict_report import show_verdicts, write_verdict_page
    from sqrc_env.study.scores import read_cohorts
    from sqrc_env.study.verdict import judge_cohort

    if out:
        check_output_folder(out, overwrite)
    for path in paths:
        if not path.is_dir():
            raise DataError(f"{str(path)!r} is not a folder")
    verdicts = [judge_cohort(cohort) for cohort in read_cohorts(paths)]
    if not verdicts:
        raise DataError(
            f"{', '.join(map(str, paths))} holds no run: name the folder that `sqrc-train` wrote "
            "its runs to, which is runs by default"
        )
    show_verdicts(verdicts)
    if out:
        with output_folder(out, overwrite) as scratch:
            write_json(scratch / "verdict.json", {"format_version": 1, "verdicts": verdicts})
            write_verdict_page(verdicts, scratch / "report.html")
        say(f"Wrote verdict.json and report.html to {out}")
