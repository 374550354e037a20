from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, SeriesSet
from tsinsight.distances.metric import ElasticMetric
from tsinsight.engine.cells import Cell, in_lanes, lane_extra, query_extra
from tsinsight.engine.measure import Measure, Precision
from tsinsight.engine.vectors import Vector, absolute, larger, smaller

_FALL, _RISE = 0, 1  # a step's extras: the change that led to it, if it is of that sign, or else 0


class MsmRecurrence(NamedTuple):
    cost: np.floating

    def move_costs(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        """A value's distance to the interval between two others is one gap, clamped between 0 and the other gap."""
        cost, gap = in_lanes(cell, self.cost), cell.gap
        up = smaller(larger(gap, query_extra(cell, _FALL)), query_extra(cell, _RISE))
        left = smaller(larger(in_lanes(cell, 0.0) - gap, lane_extra(cell, _FALL)), lane_extra(cell, _RISE))
        return absolute(gap), cost + absolute(up), cost + absolute(left)

    def to_distance(self, total: float) -> float:
        return total


@dataclass(frozen=True)
class MsmMeasure(Measure):
    cost: float

    aligns_channels_apart = is_concave = True
    tuned = "cost"

    def recurrence(self, precision: Precision, longest: int) -> MsmRecurrence:
        return MsmRecurrence(precision(self.cost))

    def lay_out(self, series: SeriesSet) -> SeriesSet:
        values = series.values
        changes = np.diff(values, axis=1, prepend=values[:, :1])
        laid = np.stack([values, np.minimum(changes, 0), np.maximum(changes, 0)], axis=3)
        return SeriesSet(laid.reshape(len(series), series.longest, -1), series.lengths)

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
    """

    cost: float | str = "auto"

    _measure_type = MsmMeasure
