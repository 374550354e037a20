"""How much a series is like its class: a conformal p-value. docs/reference/streams.md gives the formulas.

A raw score says how far a series lies from a class. Over that class's usual raw score, it can be ranked among the
scores of all training series, which is what lets a class of five series reject at 5%.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tsinsight.classification.state import Learned, Prototypes, stored
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.views import Singles
from tsinsight.support.arguments import as_share, is_whole
from tsinsight.support.limits import MAX_LENGTH

MOST_SCORES = 255
_SCORED_PER_CLASS, _MOST_SCORED = 10, 2000
_TAIL_POWER = 4  # how fast typicality falls beyond the largest score
_HALF_TRUSTED = 3  # with this many scores, a class's scale lies halfway between its own and that of all classes
_FLOOR_SHARE = 0.1  # of the least deviation that a channel has in a training series


def check_reject(reject: object) -> float:
    share = 0 if is_whole(reject) and reject == 0 else as_share(reject)
    if share is None or share == 1:
        raise ValueError(f"reject must be a share below 100%, such as 0.05 or '5%'; not {reject!r}.")
    return float(share)


@dataclass(frozen=True, eq=False)
class Outline:
    """What is known of a training set without scoring any of it."""

    sizes: Indices  # of the classes
    window: int  # the median length
    floors: Floats  # a channel that deviates no more than this is flat

    @classmethod
    def of(cls, series: SeriesSet, labels: Labels, sample: Indices) -> Self:
        return cls(labels.sizes, int(np.median(series.lengths)), floors_of(series[sample]))


def floors_of(series: SeriesSet) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):  # what is normalised may be of any size
        deviations = np.nanstd(series.values, axis=1).min(axis=0)
    return _FLOOR_SHARE * np.nan_to_num(deviations, posinf=0)


def roughness_of(series: SeriesSet) -> Floats:
    """The mean squared change from step to step, summed over the channels."""
    if series.longest == 1:
        return np.zeros(len(series))
    changes = np.diff(series.values, axis=1)
    squares = np.einsum("stc,stc->st", changes, changes)
    # A running sum adds in one fixed order, so padding and batch cannot change the last bit.
    return np.nancumsum(squares, axis=1)[:, -1] / np.maximum(1, series.lengths - 1)


@dataclass(frozen=True, eq=False)
class Typicality(Learned):
    scores: Floats = stored("n")  # rising; of training series, each left out
    scales: Floats = stored("c")  # each class's usual raw score
    sizes: Indices = stored("c", "i")
    window: int = stored("", "i")
    floors: Floats = stored("h")
    roughness: float = stored("")  # the largest of a training series; 0 if it plays no part
    # The parts classifier's probes; see parts/probes.py.
    stride: int = stored("", "i")
    centres: Singles = stored("kc")
    sharpness: Singles = stored("k")

    @classmethod
    def of(cls, raw: Floats, codes: Indices, outline: Outline, roughness: float = 0.0) -> Self:
        """From the raw scores of some training series, and their classes."""
        classes, usual = len(outline.sizes), _median_above_zero(raw, 1.0)
        scales = np.array([scale_of(raw[codes == code], usual) for code in range(classes)])
        scores = scores_to_keep(raw / scales[codes])
        no_probes = 0, np.empty((0, classes), np.float32), np.empty(0, np.float32)
        return cls(scores, scales, outline.sizes, outline.window, outline.floors, roughness, *no_probes)

    def result(self) -> Self:
        """As for `Deferred`."""
        return self

    def score(self, queries: SeriesSet, codes: Indices, raw: Floats) -> Floats:
        """Warping finds a near match even in noise, so what is rougher than any training series counts as farther."""
        with np.errstate(over="ignore"):
            excess = np.maximum(1, roughness_of(queries) / self.roughness) if self.roughness else 1
            return raw * excess / self.scales[codes]

    def of_scores(self, scores: Floats) -> Floats:
        count, largest = len(self.scores), self.scores[-1]
        at_least = count - np.searchsorted(self.scores, scores)
        beyond = np.divide(largest, scores, out=np.ones(len(scores)), where=scores > largest)
        return (1 + at_least) * beyond**_TAIL_POWER / (count + 1)

    def check(self, prototypes: Prototypes) -> None:
        series, amounts = prototypes.reference.series, (self.scores, self.scales, self.floors, self.sharpness)
        is_sound = (
            series is not None
            and all(np.isfinite(array).all() and np.all(array >= 0) for array in (*amounts, self.sizes, self.roughness))
            and len(self.scores) > 0
            and (np.diff(self.scores) >= 0).all()
            and (self.scales > 0).all()
            and 1 <= self.window <= MAX_LENGTH
            and len(self.floors) == series.channels
            and np.isfinite(self.centres).all()
        )
        if not is_sound:
            raise ValueError("its typicality scores do not fit the rest.")


def scores_to_keep(scores: Floats) -> Floats:
    """Rising, and evenly spaced in rank if there are too many."""
    count = min(len(scores), MOST_SCORES)
    return np.sort(scores)[np.arange(1, count + 1) * (len(scores) + 1) // (count + 1) - 1]


def scale_of(raw: Floats, usual: float) -> float:
    """A class's scale, from its own raw scores and from the scale that is usual among the classes."""
    count = np.count_nonzero(raw)
    trust = count**2 / (count**2 + _HALF_TRUSTED**2)
    return float(usual * (_median_above_zero(raw, usual) / usual) ** trust)


def _median_above_zero(raw: Floats, otherwise: float) -> float:
    """Duplicates score 0, which is no unit."""
    return float(np.median(raw[raw > 0])) if (raw > 0).any() else otherwise


def rows_to_score(labels: Labels) -> Indices:
    """Some hundreds of rows at most, in which each class has its share, and two if it has two."""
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


@dataclass(eq=False)
class Deferred:
    """Typicality that is worked out when it is first needed, so that `fit` does not pay for it."""

    sizes: Indices
    work: Callable[[], Typicality] | None
    holds_series: bool = True  # training series beside the prototypes, which must not travel in a pickle
    done: Typicality | None = field(default=None, init=False)

    def result(self) -> Typicality:
        if (work := self.work) is not None:
            self.done, self.work = work(), None
        assert self.done is not None
        return self.done

    def __getstate__(self) -> dict[str, object]:
        if self.holds_series:
            self.result()
        return vars(self)
