"""DTW barycentre averaging (DBA): each step of a centre moves to the mean of the steps that are aligned to it.

A mean is five passes of DTW barycentre averaging (Petitjean, Ketterlin and Gancarski, Pattern Recognition, 2011) from
the cluster's last centre, whose length it keeps. The paths are the measure's own under DTW, ADTW and WDTW, and DTW's
under the others. With `normalize=True` a mean is normalised after each pass.
"""

from dataclasses import replace

import numpy as np

from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Indices, SeriesSet
from tsinsight.elastic.paths import WarpingPaths
from tsinsight.neighbors.elastic import ElasticIndex
from tsinsight.neighbors.measures.dtw import DtwMeasure

PASSES = 5  # each round of clustering goes on from the last, so more gain nothing
_SETTLED = 1e-9  # a move this small beside the first is rounding


class Averager:
    """This averages groups of a training set, in the units of its series."""

    def __init__(self, index: ElasticIndex) -> None:
        # A measure that is no sum of squares has no mean of its own, so DTW's stands in.
        alignment = index.alignment
        if not alignment.measure.has_paths:
            alignment = replace(alignment, measure=DtwMeasure())
        self._preprocessor, self._paths = index.preprocessor, WarpingPaths(index.prepared, alignment, index.n_jobs)

    def means(self, starts: SeriesSet, groups: Indices) -> SeriesSet:
        """`groups` gives each series' place in `starts`, or -1. A mean has the length of its start."""
        preprocessor, rows = self._preprocessor, np.flatnonzero(groups >= 0)
        centres, first_move = preprocessor.rescale(starts), None
        for _ in range(PASSES):
            moves = self._paths.mean_gaps(preprocessor.differentiate(centres), groups[rows], rows)
            moved = SeriesSet(centres.values + preprocessor.integrate(moves), centres.lengths)
            # Normalised at each pass, they stay where they are when the metric normalises them later.
            moved = Preprocessor(preprocessor.normalize).rescale(moved)
            move = np.nanmax(np.abs(moved.values - centres.values))
            centres, first_move = moved, first_move or move
            if move <= _SETTLED * first_move:
                break
        return preprocessor.restore(centres)
