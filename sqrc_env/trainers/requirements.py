"""Says what a launch lacks, before anything is downloaded or built."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from sqrc_env.errors import SettingError
from sqrc_env.extras import require_extra
from sqrc_env.trainers.config import GrpoLaunch, SkyrlSettings


def check_requirements(launch: GrpoLaunch) -> None:
    if launch.prepare:
        return
    if not isinstance(launch.trainer, SkyrlSettings):
        require_extra("train")
        return
    modules = ("skyrl", "skyrl_gym", "ray", *(() if launch.dry_run else ("vllm",)))
    missing = [module for module in modules if find_spec(module) is None]
    # On a cluster that is already running, the GPUs are other machines'.
    if not launch.dry_run and "RAY_ADDRESS" not in os.environ:
        import torch

        needed = launch.skyrl["trainer"]["placement"]["policy_num_gpus_per_node"]
        if isinstance(needed, int) and (found := torch.cuda.device_count()) < needed:
            missing.append(f"GPUs ({found} found, and trainer.gpus={needed})")
    if missing:
        raise SettingError(
            f"trainer=skyrl lacks {', '.join(missing)}. SQRC's docs/install.md says how; "
            "trainer=local runs on a CPU or one GPU"
        )


def backend_of(launch: GrpoLaunch) -> Any:
    """A module with `check(launch)`, `describe(plan)` and `train(plan)`."""
    return import_module(f"sqrc_env.trainers.{launch.trainer.name}.backend")
