"""Distances by DTW, computed on demand."""

import copy
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, Self

import numpy as np

from tsinsight.data.checks import check_series
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.distances.base import Distances, Reference
from tsinsight.distances.windows import best_radius
from tsinsight.engine.backends.cpu import SeriesIndex
from tsinsight.engine.backends.dask import INNER_CELLS, build_index
from tsinsight.support.notes import warn


@dataclass(frozen=True)
class Warping:
    """A `DTW` whose window has become a radius."""

    radius: int | None
    normalize: bool = False
    n_jobs: int | None = -1
    dask: str | None = None

    def index(self, prepared: SeriesSet, whole_set: bool = False) -> SeriesIndex:
        """Work on the whole training set always goes to the cluster, if there is one; other work only when large."""
        return build_index(prepared, self.radius, self.n_jobs, self.dask, 0 if whole_set else INNER_CELLS)


def _lengths_are_suspect(queries: SeriesSet, known: SeriesSet) -> bool:
    """Far apart, or different where each side has several series of one length."""
    is_even = all(side.shortest == side.longest and len(side) > 3 for side in (queries, known))
    factor = 1 if is_even else 4
    return factor * queries.longest < known.shortest or queries.shortest > factor * known.longest


class DtwReference(Reference):
    def __init__(self, prepared: SeriesSet, warping: Warping, whole_set: bool = False) -> None:
        self.index = warping.index(prepared, whole_set)
        self.warping = warping
        self.radius = warping.radius

    def local(self) -> "DtwReference":
        return DtwReference(self.index.series, replace(self.warping, dask=None))

    def check(self, X: Any) -> SeriesSet:
        known = self.index.series
        queries = check_series(X, channels=known.channels)
        if _lengths_are_suspect(queries, known):
            warn(
                f"The series to classify have up to {queries.longest:,} step(s), unlike those of the training set. DTW "
                "can compare them, but check that each row is one series, with no column extra or missing."
            )
        return queries.prepared(self.warping.normalize)

    def matrix(self, queries: SeriesSet) -> Floats:
        return self.index.matrix(queries)

    def nearest(self, queries: SeriesSet, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        return self.index.nearest(queries, k, skip)


class DtwDistances(Distances):
    def __init__(self, series: SeriesSet, warping: Warping) -> None:
        self.series = series
        self.prepared = series.prepared(warping.normalize)
        self.warping = warping
        self.radius = warping.radius

    def __len__(self) -> int:
        return len(self.series)

    def with_radius(self, radius: int | None) -> Self:
        other = copy.copy(self)
        other.radius, other.warping = radius, replace(self.warping, radius=radius)
        return other

    def best_radius(self, labels: Indices) -> int:
        """The smallest radius with the best leave-one-out accuracy, whatever this one's own is."""
        return best_radius(self.prepared, labels, self.warping.index)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        return self.warping.index(self.queries(among), among is None).matrix(None if of is among else self.queries(of))

    def reference(self, among: Indices | None = None) -> DtwReference:
        return DtwReference(self.queries(among), self.warping, among is None)

    def queries(self, of: Indices | None = None) -> SeriesSet:
        return self.prepared if of is None else self.prepared[np.asarray(of)]

    def as_array(self) -> Floats:
        return to_user_layout(self.prepared.values)

    def fingerprints(self) -> list[bytes]:
        # Adding 0.0 makes -0.0 and 0.0 the same bytes.
        rows = zip(self.prepared.values, self.prepared.lengths, strict=True)
        return [blake2b((values[:length] + 0.0).tobytes()).digest() for values, length in rows]
