"""The smallest window with the best leave-one-out accuracy, without a full search at each window.

Two facts save the work. A window is out as soon as it has more errors than the best so far, and the
series that other windows got wrong show that first. And narrowing a window lengthens every distance,
so what a search found at a wider window bounds the distances at all narrower ones.
"""

from dataclasses import replace

import numpy as np

from tsinsight.data.series import Indices, SeriesSet
from tsinsight.elastic.engine import Index
from tsinsight.elastic.measure import Alignment
from tsinsight.simd.compiling import LANES
from tsinsight.support import progress

_NARROW_WINDOWS = 6  # these are cheap, and go first to set the score to beat


def window_steps(longest: int) -> list[int]:
    """The radii of 0%, 1%, ... 100%."""
    return sorted({-(-percent * longest // 100) for percent in range(101)})


class _NarrowingSearch:
    """Leave-one-out nearest neighbours, for steps of the window that never rise."""

    def __init__(self, series: SeriesSet, indexes: list[Index]) -> None:
        count, depth = len(series), min(LANES, len(series) - 1)
        self.series, self.indexes = series, indexes
        self.candidates = np.zeros((count, depth), np.intp)  # by row number, so that argmin breaks ties rightly
        self.floor = np.full(count, -np.inf)  # no series outside the candidates is nearer than this
        self.neighbor = np.zeros(count, np.intp)
        self.holds_from = np.full(count, len(indexes))  # the lowest step at which `neighbor` is known to hold

    def nearest(self, rows: Indices, step: int) -> Indices:
        stale = rows[self.holds_from[rows] > step]
        unseen, seen = stale[self.floor[stale] < 0], stale[self.floor[stale] >= 0]
        if len(seen):
            distances = self._to_candidates(seen, step)
            self.neighbor[seen] = self.candidates[seen, distances.argmin(axis=1)]
            self._search(seen[distances.min(axis=1) >= self.floor[seen]], step)
        self.holds_from[stale] = step
        if len(unseen):
            self._find_reach(unseen, self._search(unseen, step), step)
        return self.neighbor[rows]

    def _to_candidates(self, rows: Indices, step: int) -> np.ndarray:
        return self.indexes[step].to_candidates(self.series[rows], self.candidates[rows])

    def _search(self, rows: Indices, step: int) -> np.ndarray:
        if not len(rows):
            return np.empty(0)
        distances, indices = self.indexes[step].nearest(self.series[rows], self.candidates.shape[1], rows)
        self.candidates[rows], self.floor[rows] = np.sort(indices, axis=1), distances[:, -1]
        self.neighbor[rows] = indices[:, 0]
        return distances[:, 0]

    def _find_reach(self, rows: Indices, distances: np.ndarray, step: int) -> None:
        """Bisect for the narrowest window that leaves the distance as it is. Until then the neighbour stays."""
        low, high = np.zeros(len(rows), np.intp), np.full(len(rows), step)
        while (open_ := low < high).any():
            middle = (low + high) // 2
            for probe in np.unique(middle[open_]):
                group = np.flatnonzero(open_ & (middle == probe))
                found = self.indexes[probe].to_candidates(self.series[rows[group]], self.neighbor[rows[group], None])
                same = found[:, 0] == distances[group]
                high[group[same]], low[group[~same]] = probe, probe + 1
        self.holds_from[rows] = high


def best_radius(index: Index, alignment: Alignment, labels: Indices) -> int:
    series = index.series
    if len(series) < 2:
        return 0
    radii = window_steps(series.longest)
    indexes = [index.retuned(replace(alignment, radius=radius)) for radius in radii]
    narrowing = _NarrowingSearch(series, indexes)
    suspicion = np.zeros(len(series))  # how often, and how lately, each series was misclassified
    best = (len(series) + 1, 0)  # errors, step

    def nearest(rows: Indices, step: int) -> Indices:
        if step >= _NARROW_WINDOWS:
            return narrowing.nearest(rows, step)
        return indexes[step].nearest(series[rows], 1, rows)[1][:, 0]

    steps = list(range(len(radii)))
    with progress.task("Choosing the window", len(steps)) as advance:
        for step in steps[:_NARROW_WINDOWS] + steps[_NARROW_WINDOWS:][::-1]:
            order = np.argsort(-suspicion, kind="stable")
            errors = done = 0
            while done < len(series) and (errors, step) < best:
                rows = order[done : done + max(best[0] - errors, done // 4, 16)]
                wrong = labels[nearest(rows, step)] != labels[rows]
                suspicion[rows] = suspicion[rows] / 2 + wrong
                errors, done = errors + int(wrong.sum()), done + len(rows)
            best = min(best, (errors, step))
            advance(1)
    return radii[best[1]]
