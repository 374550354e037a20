"""NumPy's .npy and .npz files, read without pickle."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from tsinsight.io.sources import Source
from tsinsight.io.text import PathLike, require_unpacked_size
from tsinsight.support.limits import TooLargeError, require_memory


@contextmanager
def one_error(path: Path, kind: str, extra: str = "") -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # a mangled array header sets off Python's syntax warnings
            yield
    except TooLargeError:
        raise
    except ImportError as error:
        raise ImportError(f"Reading {path} needs an extra: pip install 'tsinsight[{extra}]'. {error}") from None
    except Exception as error:  # zipfile, its codecs and NumPy's header parser raise a dozen unrelated types
        if "allow_pickle" in str(error):
            advice = "If you trust the file, load it in Python: np.load(path, allow_pickle=True)."
            raise ValueError(f"{path} holds pickled objects, which could run code when loaded. {advice}") from None
        raise ValueError(f"{path} is cut off, damaged or not an {kind} file: {error}") from None


def _read_array(stream: IO[bytes]) -> np.ndarray:
    # A header that overstates its size costs address space only: memory is taken as the bytes arrive.
    array = npy.read_array(stream, allow_pickle=False)
    if stream.read(1) or not array.itemsize:
        raise ValueError(f"its bytes do not match an array of shape {array.shape}")
    return array


def read_npy(source: Source) -> np.ndarray:
    require_memory(source.size, f"Reading {source.path}")
    with source.open() as stream, one_error(source.path, ".npy"):
        return _read_array(stream)


def require_room_to_unpack(archive: zipfile.ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())  # zipfile never yields more than is stated
    require_unpacked_size(size, path)
    require_memory(size, f"Reading {path}")


def read_npz(file: PathLike | Source) -> dict[str, np.ndarray]:
    """Every array of an .npz file, by name. Raises ValueError for a file that is too large, damaged or foreign."""
    source = file if isinstance(file, Source) else Source.of(file)
    arrays = {}
    with source.open() as packed, one_error(source.path, ".npz"), zipfile.ZipFile(packed) as archive:
        require_room_to_unpack(archive, source.path)
        for member in archive.infolist():
            if not member.filename.endswith(".npy"):
                raise ValueError(f"{member.filename!r} is no array")
            with archive.open(member) as stream:
                arrays[member.filename.removesuffix(".npy")] = _read_array(stream)
    return arrays
