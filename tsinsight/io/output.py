"""Output paths are checked before the work starts, and files appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tsinsight.io.labels import whole_number
from tsinsight.io.text import PathLike


def check_output(path: PathLike, *, inputs: Iterable[PathLike] = (), suffixes: Collection[str] | None = None) -> Path:
    """Return `path` if a result can be written there without replacing any of `inputs`."""
    file = Path(path).expanduser()
    if file.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise IsADirectoryError(f"{path} is a folder; give the name of a file to write.")
    if suffixes is not None and file.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {file}: its name must end with one of {', '.join(suffixes)}.")
    folder = Path(os.path.realpath(file)).parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {file}: there is no folder {folder}.")
    if file.exists():
        for source in (Path(source).expanduser() for source in inputs):
            if source.exists() and file.samefile(source):
                raise ValueError(f"Writing {file} would replace the input {source}. Choose another name.")
        if not file.is_file():
            raise ValueError(f"Cannot write {file}: it is not a regular file.")
        if not os.access(file, os.W_OK):
            raise PermissionError(f"Cannot write {file}: it is read-only.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"Cannot write {file}: the folder {folder} is not writable.")
    return file


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` on success and is removed on any failure."""
    file = Path(path).expanduser()
    target = Path(os.path.realpath(file))  # a link keeps pointing at the result
    # Not mkstemp, whose files only their owner may read.
    temporary = target.with_name(f".tsinsight-{uuid.uuid4().hex}{file.suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def spreadsheet_safe(text: str) -> str:
    """`text` for a report's cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula and whole_number(text) is None else text
