"""A file's format, by its name, and its lines of text."""

import gzip
import os
import zlib
from pathlib import Path
from typing import TypeAlias

from tsinsight.support import limits

PathLike: TypeAlias = str | os.PathLike[str]

_CHUNK_BYTES = 2**25
_COPIES_WHILE_PARSING = 4


def existing_file(path: PathLike) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise IsADirectoryError(f"{file} is a folder, but a file is needed here.")
    if not file.exists():
        raise FileNotFoundError(f"There is no file {file}.")
    return file


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: Path) -> str:
    """The lower-case suffix, looking through `.gz`."""
    return without_gz(path).suffix.lower()


def require_unpacked_size(size: int, what: object) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise limits.TooLargeError(
            f"{what} holds more than the limit of {limits.format_bytes(limits.MAX_UNPACKED_BYTES)} when unpacked."
        )


def _read_bytes(path: Path) -> bytes:
    require_unpacked_size(path.stat().st_size, path)
    chunks, size = [], 0
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                chunks.append(chunk)
                size += len(chunk)
                require_unpacked_size(size, path)
                limits.require_memory(_COPIES_WHILE_PARSING * size, f"Reading {path}")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is cut off, or is not a gzip file: {error}") from None
    return b"".join(chunks)


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, plain or gzipped, without their line ends. None of them holds a NUL."""
    if format_of(path) in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"{path} is a spreadsheet workbook. Save the sheet as CSV (UTF-8).")
    try:
        text = _read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise ValueError(f"{path}, line {line}: a NUL character has no place in text. Save the file as UTF-8 text.")
    return text.split("\n")


def shown(cell: str) -> str:
    """A cell, quoted and short enough for a message."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")
