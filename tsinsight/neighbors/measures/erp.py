from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, SeriesSet
from tsinsight.elastic.cells import Cell, absolute_gap, lane_extra, query_extra
from tsinsight.elastic.measure import Measure, Precision
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.simd.vectors import Vector

_DELETION = 0  # a step's one extra: its distance to the gap value


class ErpRecurrence(NamedTuple):
    def move_costs(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        return absolute_gap(cell), query_extra(cell, _DELETION), lane_extra(cell, _DELETION)

    def to_distance(self, total: float) -> float:
        return total


@dataclass(frozen=True)
class ErpMeasure(Measure):
    gap: float | tuple[float, ...]  # in a frame, one a channel

    signed = ("gap",)
    added_steps = (1, 0)

    def recurrence(self, precision: Precision, longest: int) -> ErpRecurrence:
        return ErpRecurrence()

    def lay_out(self, series: SeriesSet) -> SeriesSet:
        """Every series gets the same first step, whose row and column become ERP's borders of running sums."""
        laid = np.zeros((len(series), series.longest + 1, series.channels + 1), series.values.dtype)
        laid[:, 1:, :-1] = series.values
        laid[:, 1:, -1] = np.linalg.norm(series.values - np.asarray(self.gap), axis=2)
        return SeriesSet(laid, series.lengths + 1)

    def in_frame(self, centre: Floats, scale: float) -> "ErpMeasure":
        return ErpMeasure(tuple((np.asarray(self.gap) - centre) * scale))


@dataclass(eq=False, repr=False)
class ERP(ElasticMetric):
    """Edit distance with real penalty (Chen and Ng, 2004): a step that is left out costs its distance to `gap`.

    The keywords are those of `DTW`.

    References
    ----------
    Chen and Ng, "On the marriage of Lp-norms and edit distance", International Conference on Very Large Data Bases,
    2004.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 4, 0]], ts.ERP(gap=1)).round(3)
    array([[2.]])
    """

    gap: float = 0

    measure_type = ErpMeasure
