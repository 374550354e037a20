"""Leave-one-out 1-NN chooses what is "auto", without a full search at each of the hundred candidates.

A parameter: a series is classified rightly while its nearest friend is nearer than its nearest enemy. Both distances
rise with the parameter, most often along a concave curve, so a few searches bound them at all candidates between. And
a candidate is out once it has more errors than another can have.

The window: one is out as soon as it has more errors than the best so far, and the series that other windows got wrong
show that first. And narrowing a window lengthens every distance, so a search at a wider one bounds all narrower ones.
"""

from dataclasses import replace

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import Engine
from tsinsight.elastic.measure import Alignment, Measure
from tsinsight.simd.compiling import LANES
from tsinsight.support import progress
from tsinsight.support.tiles import split

_RIGHT, _OPEN, _WRONG = 1, 0, -1
_FRIEND, _ENEMY = 0, 1
_NARROW_WINDOWS = 6  # these are cheap, and go first to set the score to beat
_ROUNDING = 1e-10  # more than that of any distance
_FEWEST_ROWS, _MOST_FLAGS = 32, 2**24  # in one search


def best_measure(engine: Engine, alignment: Alignment, labels: Indices) -> Measure:
    """Return the measure with the median of the candidates that are tied for the best accuracy."""
    measure = alignment.measure
    values = measure.candidates(engine.series)
    trials = _Trials(engine, alignment, values, labels)
    tried = np.zeros(len(values), bool)
    with progress.task(f"Choosing the {measure.tuned}", len(values)) as advance:
        while len(contenders := np.flatnonzero(trials.contenders())) > 1:
            if not len(pending := contenders[trials.count(_OPEN)[contenders] > 0]):
                break
            # The largest is the cheapest to search. Then halve the widest gap.
            room = np.abs(pending[:, None] - np.flatnonzero(tried)).min(axis=1, initial=len(values))
            step = int(pending[::-1][room[::-1].argmax()])
            trials.settle(step)
            tried[step] = True
            advance(1)
    return replace(measure, **{measure.tuned: float(np.median(values[contenders]))})


class _Trials:
    def __init__(self, engine: Engine, alignment: Alignment, values: Floats, labels: Indices) -> None:
        self._engine, self._alignment, self._values, self._labels = engine, alignment, values, labels
        self._levels = np.full((len(labels), 2, len(values)), np.nan)  # to friend and enemy, where searched
        self._verdicts = np.full((len(labels), len(values)), _OPEN, np.int8)
        self._verdicts[np.bincount(labels)[labels] == 1] = _WRONG

    def count(self, verdict: int) -> Indices:
        return (self._verdicts == verdict).sum(axis=0)

    def contenders(self) -> np.ndarray:
        return self.count(_WRONG) <= self._errors_to_beat()

    def settle(self, step: int) -> None:
        """Search until every series has its verdict at this step, or the step is out."""
        measure = replace(self._alignment.measure, **{self._alignment.measure.tuned: float(self._values[step])})
        engine = self._engine.retuned(replace(self._alignment, measure=measure))
        rows = np.flatnonzero(self._verdicts[:, step] == _OPEN)
        rows = rows[np.argsort(self._verdicts[rows].sum(axis=1), kind="stable")]  # those most often wrong first
        done, most = 0, self._errors_to_beat()
        while done < len(rows) and (spare := most - int((self._verdicts[:, step] == _WRONG).sum())) >= 0:
            chunk = rows[done : done + max(2 * spare + 1, done, _FEWEST_ROWS)]
            for part in split(len(chunk), _MOST_FLAGS // max(len(self._labels), 16 * len(self._values))):
                self._search(engine, measure, chunk[part], step)
            done += len(chunk)

    def _errors_to_beat(self) -> int:
        return len(self._labels) - int(self.count(_RIGHT).max())

    def _search(self, engine: Engine, measure: Measure, rows: Indices, step: int) -> None:
        is_friend = self._labels[rows, None] == self._labels
        no_friend = ~is_friend
        no_friend[np.arange(len(rows)), rows] = True
        # Each query goes in twice: once for its nearest friend, and once for its nearest enemy.
        distances, found = engine.nearest(engine.series[np.tile(rows, 2)], 1, np.vstack([no_friend, is_friend]))
        (friend, enemy), (friend_row, enemy_row) = np.split(distances, 2), np.split(found, 2)
        self._levels[rows, :, step] = measure.levels(np.hstack([friend, enemy]), engine.series)
        low, high = _bounds(self._levels[rows], self._values, measure.is_concave)
        verdicts = self._verdicts[rows]
        verdicts[high[:, _FRIEND] * (1 + 2 * _ROUNDING) < low[:, _ENEMY]] = _RIGHT
        verdicts[high[:, _ENEMY] * (1 + 2 * _ROUNDING) < low[:, _FRIEND]] = _WRONG
        is_right = (friend < enemy) | ((friend == enemy) & (friend_row < enemy_row))
        verdicts[:, step] = np.where(is_right[:, 0], _RIGHT, _WRONG)
        self._verdicts[rows] = verdicts


def _bounds(levels: Floats, values: Floats, is_concave: bool) -> tuple[Floats, Floats]:
    """Bound rising curves, which are known where `levels` is not NaN, at every step. A NaN bound says nothing."""
    low, high = _so_far(np.fmax, levels), _from_here(np.fmin, levels)
    if not is_concave:
        return low, high
    known_at = np.where(np.isnan(levels), np.nan, values)
    left, right = _so_far(np.fmax, known_at), _from_here(np.fmin, known_at)
    with np.errstate(divide="ignore", invalid="ignore"):
        chord = (high - low) / (right - left)
        # The curve lies above its chord, and below the lines that go on from the chords before and after it.
        # Before the first, the line from the origin serves.
        doubt = _ROUNDING * high / (right - left)  # a short chord's slope is mostly rounding
        before = np.fmin(_so_far(np.fmin, chord + doubt), levels / values)
        before = _so_far(np.fmin, np.where(np.isnan(levels), np.nan, before))
        after = _from_here(np.fmax, np.where(np.isnan(levels), np.nan, _from_here(np.fmax, chord - doubt)))
        lines = np.fmin(low + before * (values - left), high - after * (right - values))
        return np.fmax(low, low + chord * (values - left)), np.fmin(high, lines)


def _so_far(extreme: np.ufunc, array: Floats) -> Floats:
    return extreme.accumulate(array, axis=-1)


def _from_here(extreme: np.ufunc, array: Floats) -> Floats:
    return extreme.accumulate(array[..., ::-1], axis=-1)[..., ::-1]


def window_steps(longest: int) -> list[int]:
    """List the radii of 0%, 1%, ... 100%."""
    return sorted({-(-percent * longest // 100) for percent in range(101)})


class _NarrowingSearch:
    """This finds leave-one-out nearest neighbours, for steps of the window that never rise."""

    def __init__(self, series: SeriesSet, engines: list[Engine]) -> None:
        count, depth = len(series), min(LANES, len(series) - 1)
        self.series, self.engines = series, engines
        self.candidates = np.zeros((count, depth), np.intp)  # by row number, so that argmin breaks ties rightly
        self.floor = np.full(count, -np.inf)  # no series outside the candidates is nearer than this
        self.neighbor = np.zeros(count, np.intp)
        self.holds_from = np.full(count, len(engines))  # the lowest step at which `neighbor` is known to hold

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
        return self.engines[step].to_candidates(self.series[rows], self.candidates[rows])

    def _search(self, rows: Indices, step: int) -> np.ndarray:
        if not len(rows):
            return np.empty(0)
        distances, indices = self.engines[step].nearest(self.series[rows], self.candidates.shape[1], rows)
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
                found = self.engines[probe].to_candidates(self.series[rows[group]], self.neighbor[rows[group], None])
                same = found[:, 0] == distances[group]
                high[group[same]], low[group[~same]] = probe, probe + 1
        self.holds_from[rows] = high


def best_radius(engine: Engine, alignment: Alignment, labels: Indices) -> int:
    """Return the smallest radius with the best accuracy."""
    series = engine.series
    if len(series) < 2:
        return 0
    radii = window_steps(series.longest)
    engines = [engine.retuned(replace(alignment, radius=radius)) for radius in radii]
    narrowing = _NarrowingSearch(series, engines)
    suspicion = np.zeros(len(series))  # how often, and how lately, each series was misclassified
    best = (len(series) + 1, 0)  # errors, step

    def nearest(rows: Indices, step: int) -> Indices:
        if step >= _NARROW_WINDOWS:
            return narrowing.nearest(rows, step)
        return engines[step].nearest(series[rows], 1, rows)[1][:, 0]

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
