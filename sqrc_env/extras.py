"""Says how to get the packages of an extra, however SQRC itself was installed."""

import shlex
from importlib.metadata import requires
from importlib.util import find_spec

from sqrc_env.errors import SettingError

_MODULES = {"serve": ("mcp", "uvicorn"), "train": ("trl", "peft", "datasets")}


def require_extra(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        listed = (line.partition(";") for line in requires("sqrc") or ())
        needed = [name for name, _, marker in listed if f'"{extra}"' in marker]
        raise SettingError(f"this needs SQRC's {extra} extra: pip install {shlex.join(needed)}")
