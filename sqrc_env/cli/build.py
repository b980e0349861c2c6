"""`sqrc build`."""

from typing import Annotated

from typer import Argument

from sqrc_env.cli import options


def build(
    out: options.Out,
    overrides: Annotated[
        list[str] | None,
        Argument(
            help="Hydra overrides: scale=tiny|small|paper, protocol=solvable|preregistered, "
            "retriever=bm25, arm=D, rho_max=0.1, questions=N, people=N, pools.hops=PATH. "
            "A wrong name lists them all."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Build a study: pools, ledgers, gates, training arms and a report."""
    from sqrc_env.cli.hydra_config import compose_study
    from sqrc_env.cli.study_builder import build_study

    settings, arm = compose_study(overrides or [])
    build_study(settings, out, None if arm == "all" else [arm], overwrite)
