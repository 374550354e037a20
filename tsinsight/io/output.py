"""Output paths are checked before the work starts, and files appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tsinsight.io.text import PathLike


def check_output(path: PathLike, *, inputs: Iterable[PathLike] = (), suffixes: Collection[str] | None = None) -> Path:
    """Return `path` if a result can be written there: it is none of `inputs`, and lies in none that is a folder."""
    file = Path(path).expanduser()
    if file.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise IsADirectoryError(f"{path} is a folder; give the name of a file to write.")
    if suffixes is not None and file.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {file}: its name must end with one of {', '.join(suffixes)}.")
    folder = Path(os.path.realpath(file)).parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {file}: there is no folder {folder}.")
    for source in (Path(source).expanduser() for source in inputs):
        if file.exists() and source.exists() and file.samefile(source):
            raise ValueError(f"Writing {file} would replace the input {source}. Choose another name.")
        if source.is_dir() and any(own.is_relative_to(source.resolve()) for own in (folder, file.parent.resolve())):
            raise ValueError(f"{file} lies in the input folder {source}, and would be read as data. Write elsewhere.")
    if file.exists():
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
    except OSError as error:
        raise type(error)(f"Cannot write {file}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
