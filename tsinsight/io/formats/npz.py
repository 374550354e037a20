"""NumPy's .npy and .npz files, read without pickle and without trusting the sizes that they state."""

import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from tsinsight.io.text import PathLike, existing_file, require_unpacked_size
from tsinsight.support.limits import TooLargeError, require_memory


@contextmanager
def _one_error(path: Path, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a mangled array header sets off Python's own syntax warnings
            yield
    except TooLargeError:
        raise
    except Exception as error:  # zipfile, its codecs and NumPy's header parser raise a dozen unrelated types
        raise ValueError(f"{path} is cut off, damaged or not an {kind} file: {error}") from None


def _read_array(stream: IO[bytes], size: int) -> np.ndarray:
    is_first_version = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded; save numbers or text (y.astype(str))")
    # NumPy allocates what the header states before it reads a byte.
    stated, held = math.prod(shape) * dtype.itemsize, size - stream.tell()
    if stated != held or not dtype.itemsize:
        raise ValueError(f"an array of shape {shape} needs {stated:,} bytes, but {held:,} are there")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def read_npy(path: PathLike) -> np.ndarray:
    file = existing_file(path)
    size = file.stat().st_size
    require_memory(size, f"Reading {file}")
    with file.open("rb") as stream, _one_error(file, ".npy"):
        return _read_array(stream, size)


def read_npz(path: PathLike) -> dict[str, np.ndarray]:
    """Every array of an .npz file, by name. Raises ValueError for a file that is too large, damaged or foreign."""
    file = existing_file(path)
    arrays = {}
    with file.open("rb") as packed, _one_error(file, ".npz"), zipfile.ZipFile(packed) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_unpacked_size(size, file)
        require_memory(size, f"Reading {file}")
        for member in archive.infolist():
            if not member.filename.endswith(".npy"):
                raise ValueError(f"{member.filename!r} is no array")
            with archive.open(member) as stream:
                arrays[member.filename.removesuffix(".npy")] = _read_array(stream, member.file_size)
    return arrays


def describe_keys(arrays: dict[str, np.ndarray]) -> str:
    return ", ".join(list(arrays)[:8]) or "nothing"
