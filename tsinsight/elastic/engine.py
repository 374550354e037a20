"""An engine computes one alignment's distances to one set of series. The CPU and Dask give the same bits."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.measure import Alignment
from tsinsight.support.limits import require_memory

# What each query leaves out: one series (-1 for none) or, with a column per series, all that are flagged.
Skip: TypeAlias = NDArray[Any]


class Engine(Protocol):
    """An engine measures from any queries to `series`. Both are checked and preprocessed already."""

    @property
    def series(self) -> SeriesSet: ...

    def cells(self, queries: SeriesSet) -> int:
        """About how much work one pair is."""

    def retuned(self, alignment: Alignment) -> "Engine":
        """The same series under another radius or parameter of the measure, without preparing them again."""

    def matrix(self, queries: SeriesSet | None = None) -> Floats:
        """(queries, series) distances; without queries, the series against themselves."""

    def nearest(self, queries: SeriesSet, k: int, skip: Skip | None = None) -> tuple[Floats, Indices]:
        """Each query's k nearest, by distance and then index. A place that cannot be filled holds inf and -1."""

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        """The distance from each query to each series in its own row of `candidates`."""


def new_matrix(rows: int, columns: int) -> Floats:
    advice = "Nearest neighbours and INSIGHT need no matrix."
    require_memory(8 * rows * columns, f"A {rows:,} x {columns:,} distance matrix", advice)
    return np.empty((rows, columns))


def new_lists(rows: int, k: int) -> tuple[Floats, Indices]:
    """Neighbour lists with every place vacant: at distance inf, with index -1."""
    require_memory(16 * rows * k, f"A list of {k:,} neighbours for each of {rows:,} series")
    return np.full((rows, k), np.inf), np.full((rows, k), -1, np.intp)
