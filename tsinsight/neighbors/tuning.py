"""A measure's best parameter by leave-one-out 1-NN, without a search at each of its hundred candidates.

A series is classified rightly while its nearest friend is nearer than its nearest enemy. Both distances rise with the
parameter, most often along a concave curve, so a few searches bound them at all candidates between. And a candidate
is out once it has more errors than another can have.
"""

from dataclasses import replace

import numpy as np

from tsinsight.data.series import Floats, Indices
from tsinsight.elastic.engine import Index
from tsinsight.elastic.measure import Alignment, Measure
from tsinsight.support import progress
from tsinsight.support.tiles import split

_RIGHT, _OPEN, _WRONG = 1, 0, -1
_FRIEND, _ENEMY = 0, 1
_ROUNDING = 1e-10  # more than that of any distance
_FEWEST_ROWS, _MOST_FLAGS = 32, 2**24  # in one search


def best_measure(index: Index, alignment: Alignment, labels: Indices) -> Measure:
    """The measure with the median of the candidates that are tied for the best accuracy."""
    measure = alignment.measure
    values = measure.candidates(index.series)
    trials = _Trials(index, alignment, values, labels)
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
    def __init__(self, index: Index, alignment: Alignment, values: Floats, labels: Indices) -> None:
        self._index, self._alignment, self._values, self._labels = index, alignment, values, labels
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
        index = self._index.retuned(replace(self._alignment, measure=measure))
        rows = np.flatnonzero(self._verdicts[:, step] == _OPEN)
        rows = rows[np.argsort(self._verdicts[rows].sum(axis=1), kind="stable")]  # those most often wrong first
        done, most = 0, self._errors_to_beat()
        while done < len(rows) and (spare := most - int((self._verdicts[:, step] == _WRONG).sum())) >= 0:
            chunk = rows[done : done + max(2 * spare + 1, done, _FEWEST_ROWS)]
            for part in split(len(chunk), _MOST_FLAGS // max(len(self._labels), 16 * len(self._values))):
                self._search(index, measure, chunk[part], step)
            done += len(chunk)

    def _errors_to_beat(self) -> int:
        return len(self._labels) - int(self.count(_RIGHT).max())

    def _search(self, index: Index, measure: Measure, rows: Indices, step: int) -> None:
        is_friend = self._labels[rows, None] == self._labels
        no_friend = ~is_friend
        no_friend[np.arange(len(rows)), rows] = True
        # Each query goes in twice: once for its nearest friend, and once for its nearest enemy.
        distances, found = index.nearest(index.series[np.tile(rows, 2)], 1, np.vstack([no_friend, is_friend]))
        (friend, enemy), (friend_row, enemy_row) = np.split(distances, 2), np.split(found, 2)
        self._levels[rows, :, step] = measure.levels(np.hstack([friend, enemy]), index.series)
        low, high = _bounds(self._levels[rows], self._values, measure.is_concave)
        verdicts = self._verdicts[rows]
        verdicts[high[:, _FRIEND] * (1 + 2 * _ROUNDING) < low[:, _ENEMY]] = _RIGHT
        verdicts[high[:, _ENEMY] * (1 + 2 * _ROUNDING) < low[:, _FRIEND]] = _WRONG
        is_right = (friend < enemy) | ((friend == enemy) & (friend_row < enemy_row))
        verdicts[:, step] = np.where(is_right[:, 0], _RIGHT, _WRONG)
        self._verdicts[rows] = verdicts


def _bounds(levels: Floats, values: Floats, is_concave: bool) -> tuple[Floats, Floats]:
    """At every step, on rising curves that are known where `levels` is not NaN. A bound that is NaN says nothing."""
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
