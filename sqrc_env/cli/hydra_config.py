"""Turns Hydra overrides into a study's settings. Only commands ever start Hydra."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sqrc_env.checks import check_choice, dotted
from sqrc_env.errors import SettingError
from sqrc_env.settings import StudySettings
from sqrc_env.study.keywords import Keywords

CONFIG_MODULE = "sqrc_env.conf"


def compose_study(overrides: list[str]) -> tuple[StudySettings, str]:
    """The settings, and the arm to build or "all"."""
    known = list(_names(compose_config("study", [])))
    for override in overrides:
        if "=" not in override:
            raise SettingError(f"{override!r} is not an override, which looks like scale=tiny")
        check_choice("setting", override.partition("=")[0].lstrip("+"), known)
    config = compose_config("study", overrides)
    return study_keywords(config).study(), config["arm"]["name"]


def study_keywords(config: Mapping[str, Any]) -> Keywords:
    """The config's groups as the flat keywords of `gym.make`."""
    retriever = {name: value for name, value in config["retriever"].items() if name != "name"}
    groups = {name: config[name]["name"] for name in ("scale", "protocol", "retriever")}
    return Keywords({**config, **groups, **retriever, "pools": Keywords(config["pools"]) or None})


def compose_config(name: str, overrides: list[str]) -> dict[str, Any]:
    with plain_errors(overrides, name), initialize_config_module(CONFIG_MODULE, version_base=None):
        config = OmegaConf.to_container(compose(name, overrides), resolve=True)
    return cast("dict[str, Any]", config)


@contextmanager
def plain_errors(overrides: Sequence[str], name: str) -> Iterator[None]:
    """Raises Hydra's errors as ours, in one line."""
    try:
        yield
    except MissingConfigException as error:
        group, _, value = (error.missing_cfg_file or "").removeprefix("hydra/").partition("/")
        own = {"retriever": "name", "model": "path"}
        hint = f"; for any other, set {group}.{own[group]}" if group in own else ""
        choices = ", ".join(error.options or ()) or "the files of its group"
        raise SettingError(f"{group}={value!r} is not one of: {choices}{hint}") from None
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error).strip().partition("\n")[0]
        hint = "Check its spelling, and quote a value with odd characters"
        if unknown := re.match(r"Could not override '([\w.]+)'", cause):
            known = [key for key, _ in dotted(compose_config(name, []))]
            if close := get_close_matches(unknown[1], known):
                hint = f"Did you mean {' or '.join(close)}?"
        raise SettingError(f"{' '.join(overrides)}: {cause} {hint}") from None


def _names(config: dict[str, Any]) -> list[str]:
    inner = [f"{name}.{key}" for name in ("retriever", "pools") for key in config[name]]
    return sorted({*config, *inner} - {"pools"})
