"""`sqrc refine`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sqrc_env.checks import check_number
from sqrc_env.cli import options
from sqrc_env.files import check_output_folder, output_folder
from sqrc_env.report.terminal import say
from sqrc_env.settings import BUFFER_PRIORITY, UPDATE_PRIORITY


def refine(
    annotation: Annotated[Path, Argument(help="A folder that `sqrc annotate` wrote.")],
    out: options.Out,
    skills: Annotated[
        Path | None, Option(help="A skill library's file or folder. Default: the annotation's.")
    ] = None,
    review: Annotated[
        Path | None, Option(help="The filled-in review. Default: the folder's review.csv.")
    ] = None,
    entry: Annotated[float, Option(help="The priority at which a case is kept.")] = BUFFER_PRIORITY,
    update: Annotated[
        float, Option(help="The mean priority at which a pattern changes a skill.")
    ] = UPDATE_PRIORITY,
    overwrite: options.Overwrite = False,
) -> None:
    """Refine a skill library from an annotation's conflicts and people's review of it."""
    from sqrc_env.query2agent.annotation import read_cases
    from sqrc_env.query2agent.library_folder import open_refiner, write_refiner

    check_number("entry", entry, 0, 4)
    check_number("update", update, 0, 4)
    check_output_folder(out, overwrite)
    cases = read_cases(annotation, review)
    refiner = open_refiner(skills or annotation, entry, update)
    before = len(refiner.history)
    refiner.see(cases)
    say(f"Read {len(cases):,} debates, {sum(c.person is not None for c in cases):,} reviewed")
    with output_folder(out, overwrite) as scratch:
        write_refiner(refiner, scratch)
    for change in refiner.history[before:]:
        say(f"{change.action.capitalize()} {change.skill}, from {len(change.cases)} cases")
    say(f"Wrote {len(refiner.library.skills)} skills and {len(refiner.buffer):,} cases to {out}")
