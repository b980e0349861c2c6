"""SkyRL's config for a launch, put through SkyRL's own validation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from omegaconf import OmegaConf
from skyrl.train.config import SkyRLTrainConfig
from skyrl.train.utils import validate_cfg

from sqrc_env.checks import dotted
from sqrc_env.errors import SettingError
from sqrc_env.study.folder import ENV_CLASS
from sqrc_env.trainers.config import GrpoLaunch
from sqrc_env.trainers.plan import Plan, Schedule
from sqrc_env.trainers.type_checks import check_types

# SkyRL's settings that would make a run other than its manifest says, and what to set instead.
_OURS = {
    "data.train_data": "study",
    "data.val_data": "study",
    "environment.env_class": "arm",
    "generator.max_turns": "max_turns",
    "trainer.ckpt_path": "run_dir",
    "trainer.export_path": "run_dir",
}
_UNSUPPORTED = ("generator.batched", "trainer.fully_async.enabled")


def check_settings(launch: GrpoLaunch) -> None:
    """All that can be judged before the study is built."""
    if launch.grpo or launch.sft:
        raise SettingError("grpo.* and sft.* are for trainer=local; trainer=skyrl takes skyrl.*")
    given = dict(dotted(launch.skyrl))
    tied = {"trainer.seed": launch.seed, "trainer.policy.model.path": launch.model.path}
    for name, ours in _OURS.items() | zip(tied, ("seed", "model.path"), strict=True):
        if given.get(name) != tied.get(name):
            raise SettingError(f"skyrl.{name}={given.get(name)!r} cannot be set: set {ours}")
    for name in filter(given.get, _UNSUPPORTED):
        raise SettingError(f"skyrl.{name} cannot play SQRC's multi-turn episodes")
    check_types("skyrl", SkyRLTrainConfig, launch.skyrl)
    _validated(launch, {"generator": {"max_turns": 2}})


def resolve(plan: Plan) -> tuple[SkyRLTrainConfig, Schedule]:
    launch, trainer = plan.launch, plan.launch.skyrl["trainer"]
    sizes = (trainer[name] for name in ("train_batch_size", "epochs", "max_training_steps"))
    schedule = Schedule.of(launch, plan.task.size, *sizes)
    files, stop = plan.task.files, {"stop": list(plan.task.kind.stop_strings)}
    config = _validated(
        launch,
        {
            "data": {
                "train_data": [str(files["train"])],
                "val_data": [str(files["validation"])],
            },
            "environment": {"env_class": ENV_CLASS},
            # Evaluation does not inherit the stop strings.
            "generator": {
                "max_turns": plan.task.max_turns,
                "sampling_params": stop,
                "eval_sampling_params": stop,
            },
            "trainer": {
                "run_name": plan.folder.name,
                "ckpt_path": str(plan.folder / "checkpoints"),
                "export_path": str(plan.folder / "exports"),
                "log_path": str(plan.folder / "logs"),
                "ckpt_interval": schedule.interval,
                "hf_save_interval": schedule.interval,
                "eval_interval": 0 if launch.eval_questions == 0 else schedule.interval,
                "policy": {"optimizer_config": {"num_warmup_steps": schedule.warmup}},
            },
        },
    )
    config.trainer.policy.model.path = config.trainer.ref.model.path = plan.model_files
    warmup = config.trainer.policy.optimizer_config.num_warmup_steps
    return config, replace(schedule, warmup=warmup, interval=config.trainer.ckpt_interval)


def _validated(launch: GrpoLaunch, derived: Mapping[str, Any]) -> SkyRLTrainConfig:
    trainer = launch.skyrl["trainer"]
    gpus = trainer["placement"]["policy_num_gpus_per_node"]
    gpus *= trainer["placement"].get("policy_num_nodes", 1)
    engine = launch.skyrl["generator"].get("inference_engine", {})
    for kind in ("tensor", "pipeline", "data"):
        gpus //= max(1, engine.get(f"{kind}_parallel_size", 1))
    engines = {"generator": {"inference_engine": {"num_engines": gpus}}}
    try:
        config = SkyRLTrainConfig.from_dict_config(OmegaConf.merge(engines, derived, launch.skyrl))
        validate_cfg(config)
    except (AssertionError, ValueError, NotImplementedError, ZeroDivisionError) as error:
        raise SettingError(
            f"SkyRL refuses the settings: {error or 'check the batch sizes'}"
        ) from None
    if config.trainer.hf_save_interval <= 0 and "hf_save_interval" in trainer:
        raise SettingError(
            "skyrl.trainer.hf_save_interval must be positive, or no weights are saved"
        )
    return config
