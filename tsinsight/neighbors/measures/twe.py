from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Reals, SeriesSet
from tsinsight.elastic.cells import Cell, absolute_gap, cell_of_extras, lane_extra, query_extra
from tsinsight.elastic.measure import Measure, Precision
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.simd.vectors import Vector, splat_at

_DELETION, _PREVIOUS = 0, 1  # a step's extras: what deleting it costs, then the channels of the step before


class TweRecurrence(NamedTuple):
    drifts: Reals  # 2 stiffness |i - j|, at j - i + longest
    longest: int

    def move_costs(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        gaps = absolute_gap(cell) + absolute_gap(cell_of_extras(cell, _PREVIOUS))
        match = gaps + splat_at(self.drifts, cell.j - cell.i + self.longest)
        return match, query_extra(cell, _DELETION), lane_extra(cell, _DELETION)

    def to_distance(self, total: float) -> float:
        return total


@dataclass(frozen=True)
class TweMeasure(Measure):
    stiffness: float
    penalty: float

    def recurrence(self, precision: Precision, longest: int) -> TweRecurrence:
        lags = np.abs(np.arange(-longest, longest + 1))
        return TweRecurrence((2 * self.stiffness * lags).astype(precision), longest)

    def lay_out(self, series: SeriesSet) -> SeriesSet:
        values = series.values
        # A first step can be neither deleted nor matched with a later one, so what precedes it need only be shared.
        previous = np.concatenate([np.zeros_like(values[:, :1]), values[:, :-1]], axis=1)
        deletion = np.linalg.norm(values - previous, axis=2, keepdims=True) + (self.stiffness + self.penalty)
        return SeriesSet(np.concatenate([values, deletion, previous], axis=2), series.lengths)

    def in_frame(self, centre: Floats, scale: float) -> "TweMeasure":
        return TweMeasure(self.stiffness * scale, self.penalty * scale)


@dataclass(eq=False, repr=False)
class TWE(ElasticMetric):
    """Time warp edit distance (Marteau, 2009): `stiffness` prices a drift in time, and `penalty` a deletion.

    The keywords are those of `DTW`.

    References
    ----------
    Marteau, "Time warp edit distance with stiffness adjustment for time series matching", IEEE Transactions on Pattern
    Analysis and Machine Intelligence 31(2), 2009, doi:10.1109/TPAMI.2008.76.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 4, 0]], ts.TWE(stiffness=0.1)).round(3)
    array([[2.6]])
    """

    stiffness: float = 0.001
    penalty: float = 1

    measure_type = TweMeasure
