"""Which model a retriever's name means, found without loading it."""

import re
from dataclasses import dataclass
from pathlib import Path

from sqrc_env.errors import RetrieverError, SettingError
from sqrc_env.hashes import file_stamps, folder_hash
from sqrc_env.hub import locate
from sqrc_env.settings import RetrieverSettings

BM25 = "bm25"
PRESETS = {
    "e5-base": "intfloat/e5-base-v2",
    "e5-small": "intfloat/e5-small-v2",
    "qwen3-4b": "Qwen/Qwen3-Embedding-4B",
}
# The e5 model cards require these prefixes, but the models' own files do not carry them.
_E5 = re.compile(r"(^|[-_])e5-(small|base|large)(?!.*instruct)", re.IGNORECASE)
_E5_PREFIXES = ("query: ", "passage: ")
_CHOICES = f"{', '.join([*PRESETS, BM25])}, a sentence-transformers folder or id, or an http:// URL"


@dataclass(frozen=True)
class ModelSpec:
    """`revision` is a hub commit or the hash of a folder. A prefix of None is the model's own."""

    model: str
    revision: str
    query_prefix: str | None
    passage_prefix: str | None


def check_retriever_name(name: str) -> None:
    if name not in (BM25, *PRESETS) and not (is_url(name) or _is_folder(name) or _is_hub_id(name)):
        raise SettingError(f"retriever={name!r} is not one of: {_CHOICES}")


def find_model(settings: RetrieverSettings) -> ModelSpec:
    check_retriever_name(settings.name)
    if settings.name not in PRESETS and _is_folder(settings.name):
        folder = Path(settings.name).expanduser().resolve()
        model, revision = str(folder), folder_hash(folder)
        family = f"{folder.name} {_card_heading(folder)}"
    else:
        model = PRESETS.get(settings.name, settings.name)
        revision, family = _hub_revision(model), model.split("/")[-1]
    is_e5 = any(_E5.search(word) for word in family.split())
    query, passage = _E5_PREFIXES if is_e5 else (None, None)
    return ModelSpec(
        model,
        revision,
        query if settings.query_prefix is None else settings.query_prefix,
        passage if settings.passage_prefix is None else settings.passage_prefix,
    )


def model_stamps(settings: RetrieverSettings) -> object:
    """Changes when a model's folder does, as it will if someone is training the retriever."""
    is_local = settings.name not in (BM25, *PRESETS) and _is_folder(settings.name)
    return file_stamps(Path(settings.name)) if is_local else None


def is_url(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def _is_folder(name: str) -> bool:
    folder = Path(name).expanduser()
    return bool(name) and any((folder / file).is_file() for file in ("modules.json", "config.json"))


def _is_hub_id(name: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) is not None


def _card_heading(folder: Path) -> str:
    """The title of the model card, which still names the model when its folder does not."""
    card = folder / "README.md"
    text = card.read_text("utf-8", errors="replace") if card.is_file() else ""
    heading = re.search(r"^# (.+)", text, re.MULTILINE)
    return heading[1].replace("/", " ") if heading else ""


def _hub_revision(model: str) -> str:
    """The commit already on disk if there is one, so that a warm start needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        locate(model, RetrieverError)
        try:
            config = hf_hub_download(model, "config.json")
        except Exception as error:
            raise RetrieverError(
                f"retriever={model!r} could not be downloaded ({type(error).__name__}): check the "
                f"name, and your access to it. The choices are: {_CHOICES}"
            ) from error
    return Path(config).parent.name
