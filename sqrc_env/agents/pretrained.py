"""Loads parts of a Hugging Face model, with failures as one-line errors."""

from pathlib import Path
from typing import Any

from sqrc_env.errors import SettingError
from sqrc_env.hub import locate


def model_name(path: str) -> str:
    """The same from any working directory."""
    folder = Path(path).expanduser()
    return str(folder.resolve()) if folder.is_dir() else path


def load_pretrained(kind: Any, name: str, **settings: Any) -> Any:
    source = locate(name, SettingError)
    try:
        return kind.from_pretrained(source, **settings)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SettingError(f"model={name!r} could not be loaded: {cause}") from None


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    tokenizer = load_pretrained(AutoTokenizer, name)
    if not tokenizer.chat_template:
        raise SettingError(f"model={name!r} has no chat template: use an instruct model")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer
