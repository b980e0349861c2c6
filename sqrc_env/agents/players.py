"""Who is evaluated: a scripted agent, a model here or behind a server, or a run's weights."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sqrc_env.agents.endpoint import Endpoint
from sqrc_env.agents.policy import INLINE, Policy, Sampling
from sqrc_env.agents.pretrained import load_tokenizer, model_name
from sqrc_env.agents.rollouts import Actor, policy_actor
from sqrc_env.agents.scripted import SCRIPTED, ScriptedActor
from sqrc_env.checks import check_choice, check_whole
from sqrc_env.errors import SettingError
from sqrc_env.hashes import folder_hash
from sqrc_env.progress import progress_bar
from sqrc_env.retrieval.catalog import is_url
from sqrc_env.study.runs import FINAL, UNTRAINED, Run
from sqrc_env.web import without_password

DTYPES = ("float32", "bfloat16", "float16")


def run_weights(run: Run, folder: Path, stage: str) -> str:
    weights = {name: str(folder / path) for name, path in (run.weights or {}).items()}
    if stage == FINAL and stage not in weights:
        raise SettingError(f"the run in {folder} has not finished: launch it again to resume it")
    check_choice("stage", stage, [*weights, UNTRAINED])
    return weights.get(stage, run.model)


@dataclass(frozen=True)
class Player:
    """With an `endpoint`, `model` gives only the tokenizer and, by default, the served name."""

    model: str
    sampling: Sampling
    batch_size: int
    endpoint: str | None = None
    served_model: str | None = None
    device: str | None = None
    dtype: str | None = None

    def __post_init__(self) -> None:
        check_whole("batch_size", self.batch_size, 1, 4_096)
        if self.dtype is not None:
            check_choice("dtype", self.dtype, DTYPES)
        if is_url(self.model):
            raise SettingError("name the model first, and give its server as --endpoint URL")
        if self.endpoint is not None and not is_url(self.endpoint):
            raise SettingError(f"endpoint={self.endpoint!r} is not like http://localhost:8000/v1")
        if self.served_model and not self.endpoint:
            raise SettingError("--served-model is for --endpoint")

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that must be the same for one evaluation to carry on from another."""
        if self.model in SCRIPTED:
            return {"model": self.model}
        folder = Path(self.model).expanduser()
        return {
            "model": model_name(self.model),
            "weights": folder_hash(folder) if folder.is_dir() else None,
            "endpoint": self.endpoint and without_password(self.endpoint),
            "served_model": self.served_model,
            "dtype": self.dtype,
            "sampling": asdict(self.sampling),
        }

    @cached_property
    def actor(self) -> Actor:
        if self.model in SCRIPTED:
            return ScriptedActor(SCRIPTED[self.model])
        return policy_actor(self.policy)

    @cached_property
    def policy(self) -> Policy:
        name = model_name(self.model)
        if self.endpoint:
            try:
                tokenizer = load_tokenizer(name) if self.sampling.conversation == INLINE else None
            except SettingError as error:
                raise SettingError(
                    f"{error} Its tokenizer writes the prompt: name the model's id or folder, with "
                    "--served-model for the server's name for it, or pass --conversation chat"
                ) from None
            served = self.served_model or self.model
            return Endpoint(self.endpoint, served, self.sampling, tokenizer, self.batch_size)
        with progress_bar(f"Loading {name}"):
            from sqrc_env.agents.local_model import LocalModel, load_model
            from sqrc_env.retrieval.packed_linear import pack_linear_layers

            tokenizer, model = load_tokenizer(name), load_model(name, self.device, self.dtype)
            pack_linear_layers(model)
        return LocalModel(model, tokenizer, self.sampling)
