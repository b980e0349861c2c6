"""`sqrc generate`."""

from typing import Annotated

from typer import Option

from sqrc_env.cli.options import Out, Overwrite
from sqrc_env.files import check_output_folder
from sqrc_env.progress import progress_bar
from sqrc_env.report.terminal import say
from sqrc_env.settings import DEFAULT_POOL, DEFAULT_SCALE, POOLS, SCALES, WorldSettings


def generate(
    out: Out,
    pool: Annotated[str, Option(help=f"One of: {', '.join(POOLS)}.")] = DEFAULT_POOL,
    people: Annotated[int, Option(help="People in the world.")] = WorldSettings.people,
    questions: Annotated[
        int, Option(help="Questions in all; an eleventh are for validation.")
    ] = SCALES[DEFAULT_SCALE].questions,
    seed: Annotated[int, Option(help="Fixes the world and the questions.")] = WorldSettings.seed,
    tree_size: Annotated[int, Option(help="Mean people a family tree.")] = WorldSettings.tree_size,
    friends: Annotated[float, Option(help="Mean friends a person.")] = WorldSettings.friends,
    avoid_loops: Annotated[
        bool, Option("--avoid-loops", help="No chain reaches a person twice.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Generate a world and a pool of questions as a dataset folder. Needs no model."""
    from sqrc_env.data.folder import write_dataset
    from sqrc_env.data.generated import generate_dataset

    world = WorldSettings(people, tree_size, friends, seed)
    check_output_folder(out, overwrite)
    dataset = generate_dataset(pool, questions, world, avoid_loops)
    with progress_bar(f"Writing {out}"):
        write_dataset(dataset, out, overwrite)
    say(f"Wrote {questions:,} {pool} questions about {people:,} people to {out}")
