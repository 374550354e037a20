"""Paths, a file's format by its name, and text in messages."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import TypeAlias, TypeVar

from tsinsight.support import limits

PathLike: TypeAlias = str | os.PathLike[str]
_AnyPath = TypeVar("_AnyPath", bound=PurePath)


def existing_file(path: PathLike) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise IsADirectoryError(f"{file} is a folder, but a file is needed here.")
    if not file.exists():
        raise FileNotFoundError(f"There is no file {file}.")
    return file


def without_gz(path: _AnyPath) -> _AnyPath:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: PurePath) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return without_gz(path).suffix.lower()


def require_unpacked_size(size: int, what: object) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        most = limits.format_bytes(limits.MAX_UNPACKED_BYTES)
        raise limits.TooLargeError(f"{what} holds more than the limit of {most} when unpacked.")


def natural_order(name: object) -> list[str | int]:
    """A sort key that puts wave.2 before wave.10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]{1,30})", str(name)))]


def shown(cell: str) -> str:
    """A cell, quoted and short enough for a message."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")


def list_names(names: Sequence[str]) -> str:
    words = [*map(shown, names[:8]), "...", shown(names[-1])] if len(names) > 10 else map(shown, names)
    return ", ".join(words) or "nothing"
