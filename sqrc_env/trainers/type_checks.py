"""Checks settings against a library's dataclass, which would itself accept any type."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from sqrc_env.errors import SettingError


def check_types(prefix: str, kind: Any, settings: Mapping[str, Any]) -> None:
    annotations: dict[str, Any] = {field.name: field.type for field in fields(kind)}
    for name, value in settings.items():
        annotation = annotations.get(name, Any)
        inner = next(filter(is_dataclass, (annotation, *get_args(annotation))), None)
        if inner and isinstance(value, Mapping):
            check_types(f"{prefix}.{name}", inner, value)
            continue
        try:
            TypeAdapter(annotation).validate_python(value, strict=True)
        except PydanticUserError:
            # A type of the library's own, which only the library can judge.
            continue
        except ValidationError as error:
            problem = error.errors()[0]["msg"].lower()
            raise SettingError(f"{prefix}.{name}={value!r:.80}: {problem}") from None
