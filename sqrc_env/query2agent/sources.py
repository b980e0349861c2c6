"""The pairs of an env, an annotation or a launch: a user's, or else the generated ones."""

from dataclasses import replace
from pathlib import Path

from sqrc_env.errors import SettingError
from sqrc_env.query2agent.generated import DEFAULT_PAIRS, generated_pairs
from sqrc_env.query2agent.pairs import Pair
from sqrc_env.query2agent.readers import read_pairs
from sqrc_env.query2agent.skills import SkillLibrary
from sqrc_env.settings import VALIDATION_EVERY
from sqrc_env.world.chance import Chance


def load_pairs(path: str | Path | None, count: int | None, library: SkillLibrary) -> list[Pair]:
    """A pair with no split of its own gets one by its query, as does a training split alone."""
    if path is None:
        return generated_pairs(DEFAULT_PAIRS if count is None else count, library)
    if count is not None:
        raise SettingError("pairs is the size of the generated set, and cannot be set for a file")
    pairs = read_pairs(path)
    to_hash = (None,) if any(pair.split == "validation" for pair in pairs) else (None, "train")
    return [replace(one, split=_split(one)) if one.split in to_hash else one for one in pairs]


def _split(pair: Pair) -> str:
    return "validation" if Chance(pair.query.lower()).between(1, VALIDATION_EVERY) == 1 else "train"
