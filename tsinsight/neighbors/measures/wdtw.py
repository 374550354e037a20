import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tsinsight.data.series import Floats, Reals, SeriesSet
from tsinsight.elastic.block import Block
from tsinsight.elastic.cells import Cell, add_weighted_squared_gap
from tsinsight.elastic.measure import Measure, Precision
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.simd.vectors import Vector, empty_vectors, lane_count, load, splat_at, store

_LEAST_WEIGHT = 1e-280  # times a square, a smaller one would be a denormal number or 0
_LEAST_IN_FLOAT32 = 1e-20


class WdtwRecurrence(NamedTuple):
    logistic: Reals  # the weight at 2 |i - j| - max(n, m) + longest
    weights: Reals  # per lane, at j - i + longest; a lane's own length sets its midpoint
    longest: int

    def begin_table(self, length: int, block: Block, below: int, above: int) -> None:
        shortest, longest = max(length, block.extent[0]), max(length, block.extent[1])
        for lag in range(-below, above + 1):
            place = 2 * abs(lag) + self.longest
            if shortest == longest:
                store(self.weights, lag + self.longest, splat_at(self.logistic, place - longest))
                continue
            for lane in range(lane_count(self.weights)):
                self.weights[lag + self.longest, lane] = self.logistic[place - max(length, block.lengths[lane])]

    def add_match(self, cell: Cell, best: Vector) -> Vector:
        return add_weighted_squared_gap(best, cell, load(self.weights, cell.j - cell.i + self.longest))

    def gap_weight(self, i: int, j: int, lane: int) -> float:
        return self.weights[j - i + self.longest, lane]


@dataclass(frozen=True)
class WdtwMeasure(Measure):
    steepness: float

    has_paths = shuns_warping = True
    tuned = "steepness"

    def recurrence(self, precision: Precision, longest: int) -> WdtwRecurrence:
        logistic: Reals = np.array(self._weights(np.arange(-longest, 2 * longest) / 2), precision)
        return WdtwRecurrence(logistic, empty_vectors(2 * longest, dtype=precision), longest)

    def least_weight(self, longest: int) -> float:
        return float(self._weights(np.array(-longest / 2)))

    def candidates(self, series: SeriesSet) -> Floats:
        return np.arange(100) / 100

    def levels(self, distances: Floats, series: SeriesSet) -> Floats:
        """Relative to the diagonal's, every weight rises with the steepness. Unequal lengths share no such unit."""
        unit = self.least_weight(series.longest)
        if series.shortest < series.longest or unit <= _LEAST_WEIGHT:
            return super().levels(distances, series)
        return distances / math.sqrt(unit)

    def longest_in_float32(self) -> float:
        return -2 * math.log(_LEAST_IN_FLOAT32) / self.steepness if self.steepness else math.inf

    def _weights(self, past_midpoint: Floats) -> Floats:
        return np.maximum(expit(self.steepness * past_midpoint), _LEAST_WEIGHT)


@dataclass(eq=False, repr=False)
class WDTW(ElasticMetric):
    """Weighted DTW (Jeong, Jeong and Omitaomu, 2011): squares weigh more, by a logistic curve, far from the diagonal.

    "auto" takes the best `steepness` of 0, 0.01, ... 0.99 by leave-one-out. The keywords are those of `DTW`.

    References
    ----------
    Jeong, Jeong and Omitaomu, "Weighted dynamic time warping for time series classification", Pattern Recognition
    44(9), 2011, doi:10.1016/j.patcog.2010.09.022.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 3, 0]], ts.WDTW(steepness=0.5)).round(3)
    array([[0.614]])
    """

    steepness: float | str = "auto"

    measure_type = WdtwMeasure
