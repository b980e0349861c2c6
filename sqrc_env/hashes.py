"""What content is known by, in cache keys and manifests."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import orjson


def file_stamps(place: Path) -> tuple[object, ...]:
    """Changes when a file does, or one under a folder: a cheap key for what was read from it."""
    place = place.expanduser().resolve()
    files = sorted(file for file in (place, *place.rglob("*")) if file.is_file())
    return place, *((file, file.stat().st_mtime_ns, file.stat().st_size) for file in files)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_hash(folder: Path) -> str:
    """Of the names and contents of its files, hidden ones aside."""
    files = (file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file())
    visible = (file for file in files if not any(part.startswith(".") for part in file.parts))
    return content_hash((file.as_posix(), file_hash(folder / file)) for file in visible)


def content_hash(parts: Iterable[object]) -> str:
    """A hash of JSON-like values and dataclasses that is the same on every machine."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(orjson.dumps(part, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE))
    return digest.hexdigest()
