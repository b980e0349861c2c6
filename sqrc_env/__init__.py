"""Certified multi-hop search environments. Importing this package registers the Gymnasium ids."""

from gymnasium import register

from sqrc_env.errors import DataError, DiskError, RetrieverError, SettingError, SqrcError

__all__ = ["ENV_IDS", "DataError", "DiskError", "RetrieverError", "SettingError", "SqrcError"]
__version__ = "0.1.0"

# Each search id, and the name of what it serves.
ENV_IDS = {
    "SQRC-Hops-v0": "hops",
    "SQRC-HopsComparisons-v0": "hops_comparisons",
    "SQRC-HopsConstraints-v0": "hops_constraints",
    **{f"SQRC-Arm{arm}-v0": arm for arm in "ABCD"},
    "SQRC-Uniform-v0": "uniform",
    "SQRC-Placebo-v0": "placebo",
    "SQRC-MirrorPlain-v0": "mirror_plain",
    "SQRC-MirrorConstraint-v0": "mirror_constraint",
    "SQRC-Dataset-v0": "dataset",
}


def _register(name: str, source: str, single: str, vector: str) -> None:
    register(
        name,
        entry_point=f"sqrc_env.{single}",
        vector_entry_point=f"sqrc_env.{vector}",
        kwargs={"source": source},
        # The env keeps its own order, and a wrapper would hide attributes such as stop_strings.
        order_enforce=False,
        disable_env_checker=True,
    )


for _id, _source in ENV_IDS.items():
    _register(_id, _source, "envs.search_env:SearchEnv", "envs.vector_env:SearchVectorEnv")
_register("SQRC-Routing-v0", "routing", "routing.env:RoutingEnv", "routing.env:RoutingVectorEnv")
_register(
    "SQRC-Query2Agent-v0", "pairs", "query2agent.env:PairEnv", "query2agent.env:PairVectorEnv"
)
