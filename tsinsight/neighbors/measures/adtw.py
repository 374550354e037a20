from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, SeriesSet
from tsinsight.elastic.cells import Cell, add_squared_gap, in_lanes
from tsinsight.elastic.measure import Measure, Precision
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.simd.vectors import Vector


class AdtwRecurrence(NamedTuple):
    penalty: np.floating

    def move_costs(self, cell: Cell) -> tuple[None, Vector, Vector]:
        penalty = in_lanes(cell, self.penalty)
        return None, penalty, penalty

    def add_match(self, cell: Cell, best: Vector) -> Vector:
        return add_squared_gap(best, cell)


@dataclass(frozen=True)
class AdtwMeasure(Measure):
    penalty: float

    is_dtw_with_penalties = has_paths = shuns_warping = is_concave = True
    tuned = "penalty"

    def recurrence(self, precision: Precision, longest: int) -> AdtwRecurrence:
        return AdtwRecurrence(precision(self.penalty))

    def in_frame(self, centre: Floats, scale: float) -> "AdtwMeasure":
        return AdtwMeasure(self.penalty * scale * scale)

    def candidates(self, series: SeriesSet) -> Floats:
        """Up to the mean squared Euclidean distance between two series, over the steps that both have."""
        present = (series.lengths[:, None] > np.arange(series.longest)).sum(axis=0)
        # The squares over the ordered pairs of m values add up to 2 m^2 times their variance.
        squares = 2 * present.astype(float) ** 2 @ np.nanvar(series.values, axis=0).sum(axis=1)
        return squares / max(1, len(series) * (len(series) - 1)) * (np.arange(100) / 100) ** 5

    def levels(self, distances: Floats, series: SeriesSet) -> Floats:
        return distances**2


@dataclass(eq=False, repr=False)
class ADTW(ElasticMetric):
    """Amerced DTW (Herrmann and Webb, 2023): each step off the diagonal adds `penalty` to the squared distance.

    "auto" takes the best of 100 penalties by leave-one-out. The keywords are those of `DTW`.

    References
    ----------
    Herrmann and Webb, "Amercing: an intuitive and effective constraint for dynamic time warping", Pattern Recognition
    137, 2023, doi:10.1016/j.patcog.2023.109333.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 4, 0]], ts.ADTW(penalty=2)).round(3)
    array([[2.]])
    """

    penalty: float | str = "auto"

    measure_type = AdtwMeasure
