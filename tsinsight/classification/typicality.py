"""Typicality is a conformal p-value, which wraps a classifier's nonconformity scores.

A nonconformity score says how far a series lies from a class. Over that class's usual one, it can be ranked among the
scores of all training series, which is what lets a class of five series reject at 5%.

For a series of class c, the raw score is:

- Under a distance: that to the nearest prototype of c, times max(1, r / R). The roughness r is the mean squared change
  from step to step, in the metric's view, and R the largest r of a scored training series. Without that factor, warping
  brings noise too close. For multilabel targets, c is the nearest prototype's combination.
- For parts: the mean, over up to 128 probes, of a probe's absolute gap to its mean in c, over the training set's mean
  gap plus 0.01. The probes are every k-th feature, with k odd.

Up to 255 training series are scored for their own class, each without its relatives; with over 25 classes, ten a class,
up to 2,000. The score is the raw score over the class's scale: the geometric mean of the median of its m raw scores and
that of all classes, weighted as m^2 to 9. With n scores kept, at most 255 and evenly spaced in rank, of which S is the
largest: (1 + the number of scores >= s) / (n + 1) * min(1, S / s)^4 is the typicality of a score s. The last factor
lets a model of fewer than 20 series reject at 5%.

- A series' relatives are its copies, the rest of its group, and the windows that share some 20 steps with it, even if
  each was normalised by itself. Near copies count where a quarter of the series have them: up to 31 classmates, and a
  third of the class, after which the next is three times as far. A class that one group holds alone is scored within
  that group.
- Under a distance, a series that is no prototype, or has relatives among them, is then scored again, for the class that
  the others give it. New series are scored so too, and a classifier that often errs would otherwise reject too much.
  The other prototypes follow if over a tenth of the series would still be rejected at 5%.
- Refined prototypes were moved towards the very series that are scored. Those raw scores are multiplied by sqrt((m + 1)
  / (m - 1)), as for a mean of m series, where m >= 2 is the class's number of series a prototype.
- If no series has a classmate, half the distance to the nearest other series stands in; for parts, the gap to the mean
  of all.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tsinsight.classification.relatives import Strangers
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.data.spikes import without_spikes
from tsinsight.neighbors.base import Index, Rows, as_series, look_up, places_in
from tsinsight.neighbors.reduction import without_reduction
from tsinsight.selection.base import Selection
from tsinsight.support.arguments import as_share, is_whole
from tsinsight.support.limits import MAX_LENGTH
from tsinsight.support.tiles import split

MOST_SCORES = 255
_SCORED_PER_CLASS, _MOST_SCORED = 10, 2000
_TAIL_POWER = 4  # how fast typicality falls beyond the largest score
_HALF_TRUSTED = 3  # with this many scores, a class's scale lies halfway between its own and that of all classes
_FLOOR_SHARE = 0.1  # of the least deviation that a channel has in a training series
_MOST_REJECTED = 0.1  # of the training series, as if they were new, when rejecting at 5%
_CHUNK_ENTRIES = 2**22
_LEAST_ENTRIES = 512  # a query's score may take this many numbers, however few the classes


def check_reject(reject: object) -> float:
    share = 0 if is_whole(reject) and reject == 0 else as_share(reject)
    if share is None or share == 1:
        raise ValueError(f"reject must be a share below 100%, such as 0.05 or '5%'; not {reject!r}.")
    return float(share)


class Nonconformity(NamedTuple):
    codes: Indices  # the class that each series is given
    scores: Floats  # how far it lies from that class
    confidence: Floats | float = 1.0  # that class's probability, where the classifier's are calibrated


@dataclass(frozen=True, eq=False)
class Typicality:
    scores: Floats  # rising; of training series, each without its relatives, and over its class's scale
    scales: Floats  # each class's usual nonconformity
    sizes: Indices  # of the classes in the training set
    window: int  # the training series' median length
    floors: Floats  # a channel that deviates no more than this is flat
    roughness: float  # the largest of a training series; 0 if it plays no part

    @classmethod
    def of(
        cls, raw: Floats, codes: Indices, series: SeriesSet, labels: Labels, rows: Indices, roughness: float = 0.0
    ) -> Self:
        """`raw` and `codes` are the scores and classes of some of the `rows` of the training set."""
        usual = _median_above_zero(raw, 1.0)
        scales = np.array([_scale_of(raw[codes == code], usual) for code in range(len(labels.classes))])
        window = int(np.median(series.lengths))
        return cls(_to_keep(raw / scales[codes]), scales, labels.sizes, window, _floors_of(series[rows]), roughness)

    @property
    def least_deviations(self) -> Floats:
        """No scored training series deviates less than this, per channel."""
        return self.floors / _FLOOR_SHARE

    def of_series(self, queries: SeriesSet, nonconformity: Callable[[SeriesSet], Nonconformity]) -> Floats:
        def of_batch(batch: SeriesSet) -> Floats:
            return self.of_scores(self.score(batch, nonconformity(batch)))

        size = _CHUNK_ENTRIES // max(len(self.scales), _LEAST_ENTRIES)
        if queries.is_lazy:
            return queries.gather(of_batch, size=size)
        return np.concatenate([of_batch(queries[rows]) for rows in split(len(queries), size)])

    def score(self, queries: SeriesSet, found: Nonconformity) -> Floats:
        """Warping finds a near match even in noise, so what is rougher than any training series counts as farther."""
        with np.errstate(over="ignore"):
            excess = np.maximum(1, _roughness_of(queries) / self.roughness) if self.roughness else 1
            return found.scores * excess / self.scales[found.codes]

    def of_scores(self, scores: Floats) -> Floats:
        count, largest = len(self.scores), self.scores[-1]
        at_least = count - np.searchsorted(self.scores, scores)
        beyond = np.divide(largest, scores, out=np.ones(len(scores)), where=scores > largest)
        return (1 + at_least) * beyond**_TAIL_POWER / (count + 1)

    def check(self, channels: int) -> None:
        """Raise ValueError for values from a file that cannot be right."""
        amounts = self.scores, self.scales, self.floors, self.sizes, self.roughness
        is_sound = (
            all(np.isfinite(array).all() and np.all(array >= 0) for array in amounts)
            and len(self.scores) > 0
            and (np.diff(self.scores) >= 0).all()
            and (self.scales > 0).all()
            and 1 <= self.window <= MAX_LENGTH
            and len(self.floors) == channels
        )
        if not is_sound:
            raise ValueError("its typicality scores do not fit the rest.")

    def widened(
        self, index: Index, codes: Indices, groups: Indices | None, old_codes: Indices, added: SeriesSet
    ) -> Self:
        """Follow a model whose last prototypes were `added`, and whose old classes are now `old_codes`.

        The scores stay, since their series are gone. A class of which no series was dropped gets its scale anew.
        """
        classes, usual = max(codes.max(), old_codes.max()) + 1, float(np.median(self.scales))
        new = np.bincount(codes[-len(added) :], minlength=classes)
        scales, sizes = np.full(classes, usual), new.copy()
        scales[old_codes] = self.scales
        sizes[old_codes] += self.sizes
        is_whole = sizes == np.bincount(codes, minlength=classes)
        for code in np.flatnonzero(is_whole & (new > 0) & (sizes > 1)):
            latest = np.flatnonzero(codes == code)[-MOST_SCORES:]
            avoided = None if groups is None else (groups[latest], groups)
            raw = Strangers(index, codes, index.queries(latest), codes[latest], latest, avoided).distances_in_class()
            if np.isfinite(raw).any():
                scales[code] = _scale_of(raw[np.isfinite(raw)], usual)
        floors = np.minimum(self.floors, _floors_of(added))
        roughness = max(self.roughness, float(_roughness_of(index.preprocessor.apply(added)).max()))
        return replace(self, scales=scales, sizes=sizes, floors=floors, roughness=roughness)


def rows_to_score(labels: Labels) -> Indices:
    """Pick some hundreds of rows at most, in which each class has its share, and two if it has two."""
    count = len(labels.codes)
    most = min(max(MOST_SCORES, _SCORED_PER_CLASS * len(labels.classes)), _MOST_SCORED)
    if count <= most:
        return np.arange(count)
    by_class, sizes = np.argsort(labels.codes, kind="stable"), labels.sizes
    shares = np.minimum(sizes, np.maximum(2, sizes * most // count))
    starts = np.cumsum(sizes) - sizes
    places = [
        start + np.arange(share) * size // share for start, size, share in zip(starts, sizes, shares, strict=True)
    ]
    return np.sort(by_class[np.concatenate(places)])


def distances_to_class(index: Index, prototype_codes: Indices, queries: Rows, codes: Indices) -> Floats:
    """Measure from each query to the nearest prototype of its class in `codes`; inf if there is none.

    This is the nonconformity of the classifiers that go by distance. It is taken before any hubness reduction, whose
    very aim is to make a remote series look like any other.
    """
    index = without_reduction(index)
    nearest, places = index.kneighbors(queries, 1)
    distances, is_elsewhere = nearest[:, 0], prototype_codes[places[:, 0]] != codes
    for code in np.unique(codes[is_elsewhere]):
        rows, members = np.flatnonzero(is_elsewhere & (codes == code)), np.flatnonzero(prototype_codes == code)
        distances[rows] = np.inf
        if len(members):
            distances[rows] = index.subset(members).kneighbors(queries[rows], 1)[0][:, 0]
    return distances


def calibrate_distances(
    index: Index,
    selection: Selection,
    labels: Labels,
    groups: Indices | None,
    nonconformity: Callable[[SeriesSet], Nonconformity],
    decide_among: Callable[[Floats, Indices], Indices],
    voters: int,
) -> Typicality:
    """Score some training series against the prototypes in `index`, as if each were new.

    `decide_among` gives the model's classes from the distances and places of so many `voters`.
    """
    rows, plain = rows_to_score(labels), without_reduction(index)
    queries, codes = as_series(selection.index.queries(rows)), labels.codes[rows]
    skip = places_in(selection.rows, len(labels.codes))[rows]
    if selection.rows.min() < 0:  # a selector from elsewhere does not tell which series it kept, but copies show
        nearest, places = plain.kneighbors(queries, 1)
        rounding = 1e-9 * np.nanmax(np.abs(queries.values), axis=(1, 2))
        skip = np.where(nearest[:, 0] <= rounding, places[:, 0], skip)
    allowances = np.ones(len(labels.classes)) if selection.moved is None else _allowance_for_moving(selection, labels)
    avoided = None if groups is None else (groups[rows], look_up(groups, selection.rows))
    strangers = Strangers(index, selection.codes, queries, codes, skip, avoided)
    raw = allowances[codes] * strangers.distances_in_class()
    has_classmate = np.isfinite(raw)
    if not np.isfinite(raw).any():
        # No series has a classmate to be compared with. Half the way to another class stands in.
        as_one = np.zeros_like(selection.codes), queries, np.zeros_like(codes)
        raw = Strangers(index, *as_one, skip, (codes, selection.codes)).distances_in_class() / 2
    if not np.isfinite(raw).any():  # all series are one and the same
        raw = plain.kneighbors(queries, 1, skip)[0][:, 0]
    is_known, roughness = np.isfinite(raw), float(_roughness_of(without_spikes(queries)).max())
    typicality = Typicality.of(raw[is_known], codes[is_known], selection.index.series, labels, rows, roughness)
    scores = raw / typicality.scales[codes]

    # A new series is scored for the class that it is given, right or wrong. So is one that the model does not hold,
    # and one that it would know by its relatives is scored for the class that the other prototypes give it.
    as_new, is_held = scores.copy(), (skip >= 0) & ~strangers.has_relative
    if len(dropped := np.flatnonzero((skip < 0) & ~strangers.has_relative)):
        given, distances, _ = nonconformity(queries[dropped])
        as_new[dropped] = allowances[given] * distances / typicality.scales[given]
    if len(known := np.setdiff1d(np.flatnonzero(has_classmate), dropped)):
        nearest, places = strangers.nearest(known, voters)
        given = decide_among(nearest, places)
        distances = np.where(selection.codes[places] == given[:, None], nearest, np.inf).min(axis=1)
        as_new[known] = allowances[given] * distances / typicality.scales[given]
    as_new = np.where(np.isfinite(as_new), as_new, scores)
    # In a small class, leaving a prototype out makes errors that no new series meets. So the prototypes keep their own
    # class, unless that would reject far too many.
    scores = np.where(is_held, scores, as_new)
    if (as_new > np.quantile(scores[np.isfinite(scores)], 0.95))[np.isfinite(as_new)].mean() > _MOST_REJECTED:
        scores = as_new
    return replace(typicality, scores=_to_keep(scores[np.isfinite(scores)]))


def _allowance_for_moving(selection: Selection, labels: Labels) -> Floats:
    """Say, per class, how much farther new series lie from prototypes that were moved towards the training series.

    The mean of m series is nearer to those than to a new one: the squares are as m - 1 to m + 1.
    """
    kept = np.bincount(selection.codes, minlength=len(labels.classes))
    served = np.maximum(2, labels.sizes / np.maximum(kept, 1))
    return np.sqrt((served + 1) / (served - 1))


def _floors_of(series: SeriesSet) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):  # what is normalised may be of any size
        deviations = np.nanstd(series.values, axis=1).min(axis=0)
    return _FLOOR_SHARE * np.nan_to_num(deviations, posinf=0)


def _roughness_of(series: SeriesSet) -> Floats:
    """Roughness is the mean squared change from step to step, summed over the channels."""
    if series.longest == 1:
        return np.zeros(len(series))
    changes = np.diff(series.values, axis=1)
    squares = np.einsum("stc,stc->st", changes, changes)
    # A running sum adds in one fixed order, so padding and batch cannot change the last bit.
    return np.nancumsum(squares, axis=1)[:, -1] / np.maximum(1, series.lengths - 1)


def _to_keep(scores: Floats) -> Floats:
    """Sort the scores, and thin them evenly in rank if there are too many."""
    count = min(len(scores), MOST_SCORES)
    return np.sort(scores)[np.arange(1, count + 1) * (len(scores) + 1) // (count + 1) - 1]


def _scale_of(raw: Floats, usual: float) -> float:
    """Blend a class's own median score with the one that is usual among the classes."""
    count = np.count_nonzero(raw)
    trust = count**2 / (count**2 + _HALF_TRUSTED**2)
    return float(usual * (_median_above_zero(raw, usual) / usual) ** trust)


def _median_above_zero(raw: Floats, otherwise: float) -> float:
    """Duplicates score 0, which is no unit."""
    return float(np.median(raw[raw > 0])) if (raw > 0).any() else otherwise
