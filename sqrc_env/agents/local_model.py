"""A transformers model in this process, generating in batches."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    GenerationConfig,
    StoppingCriteriaList,
    StopStringCriteria,
)

from sqrc_env.agents.policy import INLINE, Messages, Sampling
from sqrc_env.agents.pretrained import load_pretrained
from sqrc_env.agents.traces import Trace, chat_text, encode
from sqrc_env.errors import SettingError

# Padded tokens in one batch: what a CPU gains nothing beyond, and what a GPU has room for.
_BATCH_TOKENS = {"cpu": 16_384, "accelerator": 131_072}


def load_model(name: str, device: str | None = None, dtype: str | None = None) -> Any:
    """By default on a GPU in the model's own precision, or on the CPU in float32."""
    try:
        place = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=place)
    except (RuntimeError, AssertionError) as error:
        raise SettingError(f"device={device!r} cannot be used: {error}") from None
    dtype = dtype or ("float32" if place.type == "cpu" else "auto")
    return load_pretrained(AutoModelForCausalLM, name, dtype=dtype).to(place)


class LocalModel:
    def __init__(self, model: Any, tokenizer: Any, sampling: Sampling) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.sampling = sampling
        window = getattr(model.config, "max_position_embeddings", None) or float("inf")
        self._room = min(sampling.context_tokens, window - sampling.turn_tokens)
        stops = [StopStringCriteria(tokenizer, list(sampling.stop))] if sampling.stop else []
        self._stops = StoppingCriteriaList(stops)
        own = model.generation_config.eos_token_id
        ends = {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])}
        self._ends = sorted(ends - {None})

    def reply(self, conversations: Sequence[Messages]) -> list[str | None]:
        tokenizer = self.tokenizer
        if self.sampling.conversation == INLINE:
            inputs = [Trace.of(tokenizer, messages).tokens for messages in conversations]
        else:
            inputs = [encode(tokenizer, chat_text(tokenizer, one)) for one in conversations]
        return [self.decode(tokens) for tokens in self.generate(inputs)]

    def decode(self, tokens: list[int] | None) -> str | None:
        return None if tokens is None else self.tokenizer.decode(tokens, skip_special_tokens=True)

    def generate(self, inputs: Sequence[list[int]]) -> list[list[int] | None]:
        """The tokens of each input's next turn, or None where the context has no room."""
        kind = "cpu" if self.model.device.type == "cpu" else "accelerator"
        fitting = (number for number, tokens in enumerate(inputs) if len(tokens) <= self._room)
        waiting = sorted(fitting, key=lambda number: -len(inputs[number]))
        outputs: dict[int, list[int]] = {}
        while waiting:
            longest = len(inputs[waiting[0]]) + self.sampling.turn_tokens
            size = max(1, _BATCH_TOKENS[kind] // longest)
            batch, waiting = waiting[:size], waiting[size:]
            outputs.update(zip(batch, self._batch([inputs[n] for n in batch]), strict=True))
        return [outputs.get(number) for number in range(len(inputs))]

    def _batch(self, inputs: list[list[int]]) -> list[list[int]]:
        padded = self.tokenizer.pad({"input_ids": inputs}, padding_side="left", return_tensors="pt")
        was_training, own_config = self.model.training, self.model.generation_config
        # A model's own top_k or repetition penalty would fill whatever ours leaves unset.
        self.model.generation_config = self._config()
        try:
            tokens = self.model.eval().generate(
                **padded.to(self.model.device), stopping_criteria=self._stops
            )
        finally:
            self.model.train(was_training).generation_config = own_config
        return [self._trimmed(row) for row in tokens[:, padded["input_ids"].shape[1] :].tolist()]

    def _config(self) -> GenerationConfig:
        sampling = self.sampling
        chance = {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": 0}
        return GenerationConfig(
            max_new_tokens=sampling.turn_tokens,
            eos_token_id=self._ends,
            pad_token_id=self._ends[0],
            use_cache=True,
            do_sample=sampling.temperature > 0,
            **(chance if sampling.temperature > 0 else {}),
        )

    def _trimmed(self, row: list[int]) -> list[int]:
        """Without the padding that follows a turn which ended before the batch did."""
        end = next((at for at, token in enumerate(row) if token in self._ends), len(row))
        text = self.tokenizer.decode(row[:end])
        return row[: end if any(stop in text for stop in self.sampling.stop) else end + 1]
