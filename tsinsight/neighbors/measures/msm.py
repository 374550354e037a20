from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, SeriesSet
from tsinsight.elastic.cells import Cell, absolute_gap, cell_of_extras, lane_extra, query_extra
from tsinsight.elastic.measure import Measure, Precision
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.simd.vectors import Vector

_DELETION, _PREVIOUS = 0, 1  # a step's extras: what a split or merge there costs, and the step before


class MsmRecurrence(NamedTuple):
    """The distance from x to the interval [u, v] is (|x - u| + |x - v| - |u - v|) / 2. So with half its own gap taken
    out of every cell, a split or merge costs the same along its whole row or column, and a match costs half the gaps
    of two cells. The values are laid out halved.
    """

    def move_costs(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        match = absolute_gap(cell) + absolute_gap(cell_of_extras(cell, _PREVIOUS))
        return match, query_extra(cell, _DELETION), lane_extra(cell, _DELETION)

    def to_distance(self, total: float) -> float:
        return total


@dataclass(frozen=True)
class MsmMeasure(Measure):
    cost: float

    aligns_channels_apart = is_concave = True
    added_steps = (0, 1)
    tuned = "cost"

    def recurrence(self, precision: Precision, longest: int) -> MsmRecurrence:
        return MsmRecurrence()

    def lay_out(self, series: SeriesSet) -> SeriesSet:
        """Every series gets the same last step, which can only be matched, and so adds the last cell's half back."""
        laid = np.zeros((len(series), series.longest + 1, series.channels, 3), series.values.dtype)
        halves, deletions, previous = np.moveaxis(laid, 3, 0)
        halves[:, :-1] = previous[:, 1:] = series.values / 2
        deletions[:] = self.cost + np.abs(halves - previous)
        ends = np.arange(len(series)), series.lengths
        halves[ends], deletions[ends] = 0, np.inf
        return SeriesSet(laid.reshape(len(series), series.longest + 1, -1), series.lengths + 1)

    def in_frame(self, centre: Floats, scale: float) -> "MsmMeasure":
        return MsmMeasure(self.cost * scale)

    def candidates(self, series: SeriesSet) -> Floats:
        """25 even steps in each decade from 0.01 to 100, as in the Elastic Ensemble."""
        first = np.linspace(0.01, 0.1, 25)
        return np.concatenate([first, *(np.linspace(low, 10 * low, 26)[1:] for low in (0.1, 1, 10))]).round(10)

    def levels(self, distances: Floats, series: SeriesSet) -> Floats:
        return distances


@dataclass(eq=False, repr=False)
class MSM(ElasticMetric):
    """Move-split-merge (Stefan, Athitsos and Das, 2013): an edit distance whose splits and merges each take `cost`.

    Channels are aligned one by one, and added. "auto" takes the best of 100 costs from 0.01 to 100 by leave-one-out.
    The keywords are those of `DTW`.

    References
    ----------
    Stefan, Athitsos and Das, "The move-split-merge metric for time series", IEEE Transactions on Knowledge and Data
    Engineering 25(6), 2013, doi:10.1109/TKDE.2012.88.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 4, 0]], ts.MSM(cost=0.5)).round(3)
    array([[1.]])
    """

    cost: float | str = "auto"

    measure_type = MsmMeasure
