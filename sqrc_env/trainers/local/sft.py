"""Supervised fine-tuning on conversations, with loss on the agent's own tokens alone."""

from collections.abc import Sequence
from typing import Any

from trl import SFTConfig, SFTTrainer

from sqrc_env.agents.policy import Messages
from sqrc_env.agents.pretrained import load_tokenizer
from sqrc_env.agents.traces import Trace
from sqrc_env.trainers.local.stage import Stage

_NO_LOSS = -100


def sft_row(tokenizer: Any, messages: Messages) -> dict[str, list[int]]:
    trace = Trace.of(tokenizer, messages)
    trace.add([tokenizer.eos_token_id], is_own=True)
    own = [
        t if is_own else _NO_LOSS for t, is_own in zip(trace.completion, trace.mask, strict=True)
    ]
    return {"input_ids": trace.tokens, "labels": [_NO_LOSS] * len(trace.prompt) + own}


def run_sft(stage: Stage, conversations: Sequence[Messages]) -> None:
    def trainer() -> Any:
        tokenizer = load_tokenizer(stage.model)
        rows = [sft_row(tokenizer, messages) for messages in conversations]
        return stage.trainer(SFTTrainer, SFTConfig, rows)

    stage.run_once(trainer, "sft/")
