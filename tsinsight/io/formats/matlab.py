"""MATLAB's .mat files, as named arrays."""

import math

import numpy as np

from tsinsight.io.formats.npz import one_error
from tsinsight.io.sources import Source
from tsinsight.io.text import require_unpacked_size
from tsinsight.support.limits import require_memory


def _tidied(array: np.ndarray) -> np.ndarray:
    """MATLAB has nothing below a matrix: it wraps a vector, and each text of a cell array."""
    if array.dtype.kind == "U":
        return np.char.strip(array.ravel())
    if array.dtype != object:
        return array
    cells = [np.asarray(cell) for cell in array.ravel()]
    if all(cell.size == 1 and cell.dtype.kind in "Uiuf" for cell in cells):
        return np.array([cell.item() for cell in cells])
    # The channels are along the axis that is the same in every series, or else along the shorter one.
    if all(cell.ndim == 2 for cell in cells):
        heights, widths = ({cell.shape[axis] for cell in cells} for axis in (0, 1))
        if (len(heights), max(heights)) < (len(widths), max(widths)):
            cells = [cell.T for cell in cells]
    series = np.empty(len(cells), object)
    for place, cell in enumerate(cells):
        series[place] = cell
    return series


def read_mat(source: Source) -> dict[str, np.ndarray]:
    """The file's arrays by name, with the fields of a struct among them."""
    from scipy.io import loadmat, matlab, whosmat

    with source.open() as stream:
        with one_error(source.path, ".mat"):
            is_hdf5 = matlab.matfile_version(stream)[0] == 2
        if is_hdf5:
            raise ValueError(
                f"{source.path} is in MATLAB's format 7.3, which SciPy cannot read. In Python, "
                "X = h5py.File(path)['X'][()].T gives its array X; in MATLAB, save(..., '-v7') writes the older format."
            )
        with one_error(source.path, ".mat"):
            size = 8 * sum(math.prod(shape) for _, shape, _ in whosmat(stream))
            require_unpacked_size(size, source.path)
            require_memory(size, f"Reading {source.path}")
            stored = loadmat(stream)
    arrays: dict[str, object] = {}
    for name, array in stored.items():
        if isinstance(array, np.ndarray) and not name.startswith("__"):
            is_struct = array.dtype.names and array.size == 1
            arrays |= {field: array[field].item() for field in array.dtype.names or ()} if is_struct else {name: array}
    return {name: _tidied(np.asarray(array)) for name, array in arrays.items()}
