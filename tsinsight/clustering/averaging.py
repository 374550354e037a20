"""DTW barycentre averaging (DBA): each step of a centre moves to the mean of the steps that are aligned to it."""

from dataclasses import replace

import numpy as np

from tsinsight.data.series import Indices, SeriesSet
from tsinsight.data.views import View
from tsinsight.elastic.cpu import CpuIndex
from tsinsight.elastic.paths import mean_along_paths, room_for_paths
from tsinsight.neighbors.elastic import ElasticDistances
from tsinsight.neighbors.measures.dtw import DtwMeasure

PASSES = 5  # each round of clustering goes on from the last, so more gain nothing
_SETTLED = 1e-9  # a move this small beside the first is rounding


class Averager:
    """Means of groups of a training set, in the units of its series."""

    def __init__(self, distances: ElasticDistances) -> None:
        bound = distances.bound
        # A measure that is no sum of squares has no mean of its own, so DTW's stands in.
        alignment = bound.alignment
        if not alignment.measure.has_paths:
            alignment = replace(alignment, measure=DtwMeasure())
        self._view = bound.view
        self._index = CpuIndex(distances.prepared, replace(alignment, precision=np.float64), bound.backend.n_jobs)
        room_for_paths(distances.prepared, self._index)

    def means(self, starts: SeriesSet, groups: Indices) -> SeriesSet:
        """`groups` gives each series' place in `starts`, or -1. A mean has the length of its start."""
        view, rows = self._view, np.flatnonzero(groups >= 0)
        centres, first_move = view.rescale(starts), None
        for _ in range(PASSES):
            moves = mean_along_paths(view.differentiate(centres), self._index, groups[rows], rows)
            moved = SeriesSet(centres.values + view.integrate(moves), centres.lengths)
            # Normalised at each pass, they stay where they are when the metric normalises them later.
            moved = View(view.normalize).rescale(moved)
            move = np.nanmax(np.abs(moved.values - centres.values))
            centres, first_move = moved, first_move or move
            if move <= _SETTLED * first_move:
                break
        return view.restore(centres)
