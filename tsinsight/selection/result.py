"""The value that a selector returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Distances


@dataclass(frozen=True, eq=False)
class Selection:
    distances: Distances  # of the whole training set; a selector may have changed their window
    indices: Indices  # ascending rows; a selector from elsewhere may repeat one, or tell none, which gives -1
    codes: Indices  # the prototypes' classes
    scores: Floats | None = None
    moved: SeriesSet | None = None  # the prototypes, if they are no longer rows of the training set

    @classmethod
    def of_rows(
        cls, distances: Distances, labels: Indices, rows: ArrayLike, scores: Floats | None = None, repeats: bool = False
    ) -> "Selection":
        rows = np.asarray(rows)
        if rows.dtype == bool and rows.shape == labels.shape:
            rows = np.flatnonzero(rows)
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(labels)):
            raise ValueError(f"A selector must return row numbers from 0 to {len(labels) - 1}, or a boolean mask.")
        indices = (np.sort(rows, axis=None) if repeats else np.unique(rows)).astype(np.intp)
        return cls(distances, indices, labels[indices], scores)

    def scores_or_flags(self) -> Floats:
        if self.scores is not None:
            return self.scores
        return np.isin(np.arange(len(self.distances)), self.indices).astype(np.float64)

    def prototypes(self) -> SeriesSet:
        """The prototypes' values, before the metric's view. Not for a precomputed matrix."""
        return self.distances.elastic().series[self.indices] if self.moved is None else self.moved

    def among_prototypes(self) -> tuple[Distances, Indices]:
        """Distances that hold the prototypes, and the prototypes' rows in them."""
        if self.moved is None:
            return self.distances, self.indices
        return self.distances.among_new(self.moved), np.arange(len(self.moved))
