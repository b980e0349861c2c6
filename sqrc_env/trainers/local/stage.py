"""One stage of training on TRL: it resumes, logs to a board, and leaves plain weights."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NoReturn

import torch
from datasets import Dataset
from peft import LoraConfig
from tqdm import tqdm
from transformers import PrinterCallback, TrainerCallback, TrainerState, TrainingArguments, set_seed

from sqrc_env.agents.local_model import load_model
from sqrc_env.agents.pretrained import load_tokenizer
from sqrc_env.errors import SettingError
from sqrc_env.progress import progress_bar
from sqrc_env.report.terminal import say
from sqrc_env.trainers.board import Board
from sqrc_env.trainers.type_checks import check_types

# SFT and DPO would otherwise cut long examples short.
UNCUT = {"max_length": None}
# The last file that the Trainer writes into a checkpoint.
_STATE = "trainer_state.json"
# SkyRL holds transformers at a version from before this field was renamed.
_CHECKPOINTING = next(
    name
    for name in ("activation_checkpointing", "gradient_checkpointing")
    if name in TrainingArguments.__dataclass_fields__
)
# Fields of TRL's that would be passed over, or make a run other than its manifest says.
_OURS = {"seed": "set seed", "output_dir": "set run_dir"}
_OURS_IN_GRPO = {
    "num_train_epochs": "set epochs",
    "max_steps": "set max_steps",
    "num_generations": "set samples",
    "gradient_accumulation_steps": "set batch_size",
    "per_device_train_batch_size": "set trainer.micro_batch_size",
    "max_completion_length": "set turn_tokens",
    **{name: f"set {name}" for name in ("temperature", "top_p")},
    **dict.fromkeys(
        ("use_vllm", "top_k", "min_p", "repetition_penalty", "generation_kwargs"),
        "SQRC samples the turns itself",
    ),
}


def check_overrides(section: str, kind: Any, overrides: Mapping[str, Any]) -> None:
    known = {one.name for one in fields(kind)}
    for name in sorted(overrides.keys() - known):
        raise SettingError(f"{section}.{name} is not a field of TRL's {kind.__name__}")
    ours = _OURS | (_OURS_IN_GRPO if section == "grpo" else {})
    for name in sorted(overrides.keys() & ours):
        raise SettingError(f"{section}.{name} cannot be set: {ours[name]}")
    check_types(section, kind, overrides)


def accumulation(batch: int, micro_batch: int) -> dict[str, Any]:
    """The largest micro-batch within the limit that divides the batch."""
    size = max(n for n in range(1, min(batch, micro_batch) + 1) if batch % n == 0)
    return {"per_device_train_batch_size": size, "gradient_accumulation_steps": batch // size}


@dataclass(frozen=True)
class Stage:
    """Trains `model` in `folder`. Under LoRA the adapter is merged into the saved weights."""

    folder: Path
    model: str
    seed: int
    lora_rank: int
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def weights(self) -> Path:
        return self.folder / "weights"

    @property
    def resumed_at(self) -> int:
        """The step of the last checkpoint that was written whole, or 0."""
        states = self.folder.glob(f"checkpoints/checkpoint-*/{_STATE}")
        whole = (state for state in states if state.read_bytes().rstrip().endswith(b"}"))
        return max((int(state.parent.name.split("-")[1]) for state in whole), default=0)

    def trainer(
        self, kind: Any, config: Any, rows: Sequence[Mapping[str, Any]], **more: Any
    ) -> Any:
        os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"
        set_seed(self.seed)
        defaults = {
            "output_dir": str(self.folder / "checkpoints"),
            "seed": self.seed,
            "bf16": _has_fast_bfloat16(),
            "use_cpu": not torch.accelerator.is_available(),
            # On a CPU, memory is plenty and time is not.
            _CHECKPOINTING: torch.cuda.is_available(),
            "logging_steps": 1,
            "save_steps": 0.25,
            "save_total_limit": 1,
            "report_to": "none",
            "disable_tqdm": True,
        }
        try:
            arguments = config(**defaults | dict(self.settings))
        except ValueError as error:
            raise SettingError(f"TRL refuses the settings: {error}") from None
        # With more GPUs in sight, the Trainer would multiply the batch by their number.
        arguments._n_gpu = min(arguments.n_gpu, 1)
        rank = self.lora_rank
        lora = LoraConfig(
            r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        return kind(
            # In float32, since updates as small as GRPO's vanish in half precision.
            model=load_model(self.model, "cpu", "float32"),
            args=arguments,
            train_dataset=Dataset.from_list(list(rows)),
            processing_class=load_tokenizer(self.model),
            peft_config=lora if rank else None,
            **more,
        )

    def run_once(self, make_trainer: Callable[[], Any], prefix: str) -> None:
        """With a board of its own. Does nothing if the stage has its weights already."""
        if not self.weights.is_dir():
            board = Board(self.folder / "tensorboard", self.resumed_at + 1)
            self.fit(make_trainer(), board, prefix)
            board.close()

    def fit(self, trainer: Any, board: Board, prefix: str) -> int:
        """The steps taken. TRL's own figures go to the board under `prefix`."""
        last = self.folder / "checkpoints" / f"checkpoint-{self.resumed_at}"
        state = TrainerState.load_from_json(last / _STATE) if self.resumed_at else None
        if state and state.stateful_callbacks["TrainerControl"]["args"]["should_training_stop"]:
            # Only the weights remain to be saved. The Trainer would first take one step too many.
            trainer._load_from_checkpoint(str(last))
            trainer.state = state
        else:
            if state:
                say(f"Resuming {self.folder} from step {state.global_step:,}")
            with progress_bar(f"Training {self.folder.name}", 1, "step") as bar:
                trainer.remove_callback(PrinterCallback)
                trainer.add_callback(_Logs(bar, board, prefix))
                trainer.train(str(last) if state else None)
        model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
        model = model.merge_and_unload() if self.lora_rank else model
        model.config.use_cache = True
        scratch = self.folder / ".weights"
        model.save_pretrained(scratch)
        trainer.processing_class.save_pretrained(scratch)
        shutil.rmtree(self.weights, ignore_errors=True)
        scratch.replace(self.weights)
        return int(trainer.state.global_step)


def _has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return not torch.accelerator.is_available() and bool(torch.cpu._is_avx512_bf16_supported())


class _Logs(TrainerCallback):
    def __init__(self, bar: "tqdm[NoReturn]", board: Board, prefix: str) -> None:
        self._bar, self._board, self._prefix = bar, board, prefix

    def on_train_begin(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        self._bar.total = state.max_steps
        self._bar.n = self._bar.last_print_n = self._bar.initial = state.global_step

    def on_log(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        logs = context["logs"]
        self._board.scalars(state.global_step, logs, self._prefix)
        if shown := {name: logs[name] for name in ("loss", "reward") if name in logs}:
            self._bar.set_postfix(shown, refresh=False)
        self._bar.update(state.global_step - self._bar.n)
