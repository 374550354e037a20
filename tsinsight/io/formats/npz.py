"""NumPy's .npy and .npz files, read without pickle."""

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
        if "allow_pickle" in str(error):
            raise ValueError(
                f"{path} holds pickled objects, which could run code and are never loaded. "
                "If you trust the file, load it in Python: np.load(path, allow_pickle=True)."
            ) from None
        raise ValueError(f"{path} is cut off, damaged or not an {kind} file: {error}") from None


def _read_array(stream: IO[bytes]) -> np.ndarray:
    # A header that overstates its size costs address space only: memory is taken as the bytes arrive.
    array = npy.read_array(stream, allow_pickle=False)
    if stream.read(1) or not array.itemsize:
        raise ValueError(f"its bytes do not match an array of shape {array.shape}")
    return array


def read_npy(path: PathLike) -> np.ndarray:
    file = existing_file(path)
    require_memory(file.stat().st_size, f"Reading {file}")
    with file.open("rb") as stream, _one_error(file, ".npy"):
        return _read_array(stream)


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
                arrays[member.filename.removesuffix(".npy")] = _read_array(stream)
    return arrays


def describe_keys(arrays: dict[str, np.ndarray]) -> str:
    return ", ".join(list(arrays)[:8]) or "nothing"
