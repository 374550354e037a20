"""The one form that series have inside the package. data/lazy.py gives it to series that stay on disk or on Dask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from tsinsight.support import progress
from tsinsight.support.tiles import split

Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Reals: TypeAlias = NDArray[np.floating]  # float32 or float64
Indices: TypeAlias = NDArray[np.intp]
Total = TypeVar("Total")

BATCH_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class SeriesSet:
    """Series as a C-ordered (n, longest, channels) array, padded at the end with NaN.

    Code that must serve sets of any size never reads `values` of the whole. It slices, or calls the methods that take a
    function of a batch. Their `columns` have an entry a series, and the function gets the batch's entries.
    """

    values: Floats
    lengths: Indices

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def longest(self) -> int:
        return self.shape[1]

    @property
    def channels(self) -> int:
        return self.shape[2]

    @cached_property
    def shortest(self) -> int:
        return int(self.lengths.min())

    @property
    def is_lazy(self) -> bool:
        """Tell whether reading `values` would first bring them into memory."""
        return False

    @property
    def is_remote(self) -> bool:
        """Tell whether the functions of a batch run on Dask's workers."""
        return False

    def jobs(self, n_jobs: int | None) -> int | None:
        """Return the threads for a function of a batch. On a cluster, Dask decides how many run at once."""
        return 1 if self.is_remote else n_jobs

    def __getitem__(self, rows: Indices | slice) -> "SeriesSet":
        if isinstance(rows, slice) and rows == slice(0, len(self.values)):  # as the one tile of a small job asks
            return self
        lengths = self.lengths[rows]
        return SeriesSet(np.ascontiguousarray(self.values[rows, : lengths.max()]), lengths)

    def view(self, rows: Indices | slice) -> "SeriesSet":
        """Take some rows, whose values may never be needed."""
        return self[rows]

    def loaded(self) -> "SeriesSet":
        """Return the series in memory, or refuse with their size."""
        return self

    def mapped(self, change: "Callable[[SeriesSet], SeriesSet]") -> "SeriesSet":
        """`change` must treat each series alone, and change all lengths by the same number."""
        return change(self)

    def batches(self, most: int | None = None) -> list[slice]:
        return split(len(self), min(most or len(self), BATCH_VALUES // (self.longest * self.channels)))

    def gather(
        self, work: Callable[..., NDArray[Any]], *columns: NDArray[Any], size: int | None = None
    ) -> NDArray[Any]:
        """Join the results of `work(batch, *entries)`, which have a row a series. A batch has up to `size` series."""
        first, *others = self.batches(size)
        found = work(self[first].loaded(), *(column[first] for column in columns))
        if not others:
            return found
        whole = np.empty((len(self), *found.shape[1:]), found.dtype)
        whole[first] = found
        with progress.task("Going through the series", len(others)) as advance, progress.reported_to(None):
            for rows in others:
                whole[rows] = work(self[rows].loaded(), *(column[rows] for column in columns))
                advance(1)
        return whole

    def reduce(self, add: Callable[..., Total], *columns: NDArray[Any], size: int, description: str) -> Total:
        """Call `total = add(total, batch, *entries)`, on `size` series at a time, from None on.

        Totals must be able to `+` each other.
        """
        total: Any = None
        with progress.task(description, len(self)) as advance, progress.reported_to(None):
            for rows in split(len(self), size):
                total = add(total, self[rows].loaded(), *(column[rows] for column in columns))
                advance(rows.stop - rows.start)
        return total


def to_user_layout(values: Floats) -> Floats:
    """(n, length) for one channel, else (n, length, channels)."""
    return values[:, :, 0] if values.shape[2] == 1 else values


def concatenate(*sets: SeriesSet) -> SeriesSet:
    lengths, start = np.concatenate([series.lengths for series in sets]), 0
    values = np.full((len(lengths), max(series.longest for series in sets), sets[0].channels), np.nan)
    for series in sets:
        values[start : start + len(series), : series.longest] = series.values
        start += len(series)
    return SeriesSet(values, lengths)
