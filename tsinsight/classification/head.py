"""The head weighs the blocks of parts, drops what it can, may add similarities, and fits a calibrated ridge."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from tsinsight.classification.calibration import Calibration, calibrate, mix
from tsinsight.classification.relevance import weigh_parts
from tsinsight.classification.ridge import Examples, Sums, fit_sample, fit_sums, is_learnable, one_hot, ridge_coef
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.describe import features_of, scores_of
from tsinsight.features.similarities import Similarities, similarity, to_unit
from tsinsight.features.table import Parts
from tsinsight.features.transformer import SAMPLE_SIZE, PartsTransformer, principal_axes, rescale_rows
from tsinsight.support.limits import require_memory

_SMALL_SAMPLE = 600  # series, which settle the blocks' weights and the components
_RANKING_ALPHA = 0.5  # coefficients that are shrunk this hard rank the parts more steadily
_SIZE_POWER = 0.75  # a part is ranked by its squared coefficients over this power of its number of features
_LEAST_ALPHA_AFTER_DROPPING = 0.05
_FEW_TARGETS = 200  # series times classes; with fewer, the blocks' weights can fit chance
_LEAST_TO_MIX = 150  # series; with fewer, mixing the classes fits chance and wrong labels
_LARGE_GROUP = 10  # series; what a few large groups confuse says little about a new one, so classes are not mixed
_MOSTLY_SINGLE = 0.9  # with this many groups a series, leaving out series is as good as leaving out groups
_LEAST_PROTOTYPES, _MOST_PROTOTYPES = 16, 300  # that series are compared with
_MOST_COMPONENTS, _PROTOTYPES_PER_COMPONENT = 32, 3
_LEAST_SERIES, _LEAST_PER_CLASS = 500, 30  # with fewer, similarities do not pay, and left-out scores cannot tell
_CLEAR_GAIN, _CHANCE_GAIN = 0.05, 5.0  # similarities must cut the left-out loss by this share, and these nats more


class Budget(ABC):
    """This takes the place of `max_features` where parts differ in what they cost, as on a device."""

    @abstractmethod
    def most_compared(self, parts: Parts, available: int) -> int:
        """Say how many of so many prototypes a series may be compared with, beside one of these parts."""

    @abstractmethod
    def choose(self, parts: Parts, sample: Examples, compared: int) -> NDArray[np.bool_]:
        """Flag the parts to keep beside the similarities to so many prototypes."""


class Head(NamedTuple):
    """The unscaled features @ coef + intercept, and the similarities' scores, add up to the classes' logits."""

    parts: Parts
    means: Floats32  # of the features
    coef: Floats32
    intercept: Floats
    similarities: Similarities | None

    def logits(self, series: SeriesSet, n_jobs: int | None) -> Floats:
        """One kernel computes the features and weighs them, so they are never all in memory."""
        if series.is_lazy:
            return series.gather(partial(self.logits, n_jobs=series.jobs(n_jobs)))
        if self.similarities is None:
            return scores_of(self.parts, self.coef, series, n_jobs) + self.intercept
        weights, classes = np.hstack([self.coef, self.similarities.axes]), len(self.intercept)
        scores = scores_of(self.parts, weights, series, n_jobs)
        return scores[:, :classes] + self.intercept + self.similarities.scores(scores[:, classes:], n_jobs)


class _Nystroem(NamedTuple):
    """This maps scaled features to their whitened, centred similarities to the prototypes."""

    axes: Floats32
    vectors: Floats32
    means: Floats32
    whitening: Floats32

    def append_to(self, features: Floats32) -> Floats32:
        similarities = similarity(to_unit(features @ self.axes) @ self.vectors.T)
        return np.hstack([features, (similarities - self.means) @ self.whitening])


class _Inputs(NamedTuple):
    """This says what the ridge sees of a series, and holds what it sees of the sample."""

    parts: Parts
    means: Floats32
    scales: Floats32
    sample: Examples
    nystroem: _Nystroem | None = None

    def describe(self, series: SeriesSet, n_jobs: int | None) -> Floats32:
        features = features_of(self.parts, series, n_jobs)
        features -= self.means
        features *= self.scales
        return features if self.nystroem is None else self.nystroem.append_to(features)

    def weighted(self, factors: Floats | NDArray[np.bool_]) -> "_Inputs":
        """Multiply each part's variance by its factor, drop those at 0, and bring the rows back to size 1."""
        roots = np.sqrt(np.repeat(factors, self.parts.sizes), dtype=np.float32)
        kept = roots > 0
        features = self.sample.features.compress(kept, axis=1)
        features *= roots[kept]
        scales = self.scales[kept] * roots[kept] * rescale_rows(features)
        return _Inputs(self.parts.only(factors > 0), self.means[kept], scales, self.sample._replace(features=features))

    def within(self, max_features: int | Budget | None, compared: int = 0) -> "_Inputs":
        """Leave room for the similarities to so many prototypes."""
        if max_features is None:
            return self
        if isinstance(max_features, Budget):
            kept = max_features.choose(self.parts, self.sample, compared)
        else:
            kept = _weightiest(self.parts.sizes, self.sample, max_features - compared)
        return self if kept.all() else self.weighted(kept)

    def with_similarities(self, prototypes: SeriesSet, rows: Indices, n_jobs: int | None) -> "_Inputs":
        """The similarities get as much variance as the parts. The sample's `rows` settle the components."""
        features, half = self.sample.features, np.float32(0.5**0.5)
        axes = principal_axes(features[rows], count_components(len(prototypes)))
        vectors = to_unit(self.describe(prototypes, n_jobs) @ axes)
        spectrum, bases = linalg.eigh(similarity(vectors.astype(np.float64) @ vectors.T), check_finite=False)
        whitening = (bases / np.sqrt(spectrum.clip(0) + 1e-3)).astype(np.float32)
        similarities = similarity(to_unit(features @ axes) @ vectors.T)
        means = similarities.mean(axis=0)
        whitening *= rescale_rows((similarities - means) @ whitening, float(half))
        nystroem = _Nystroem(axes, vectors, means, whitening)
        sample = self.sample._replace(features=nystroem.append_to(features * half))
        return _Inputs(self.parts, self.means, self.scales * half, sample, nystroem)


def sample_rows(labels: Labels, size: int | None = None) -> Indices:
    """Pick up to `size` rows, or `SAMPLE_SIZE`, in which each class has its share."""
    count, size = len(labels.codes), size or SAMPLE_SIZE
    if count <= size:
        return np.arange(count)
    by_class = np.argsort(labels.codes, kind="stable")
    return np.sort(by_class[np.arange(size) * count // size])


def fit_head(
    transformer: PartsTransformer,
    features: Floats32,
    series: SeriesSet,
    labels: Labels,
    weights: Floats,
    groups: Indices,
    max_features: int | Budget | None,
) -> Head:
    """`features` are those of `sample_rows`, which settle all but the final weights. Labels decide nothing outside."""
    rows, classes, n_jobs = sample_rows(labels), len(labels.classes), transformer.n_jobs
    require_memory(40 * (features.shape[1] + len(rows)) * classes, f"A head for {classes:,} classes")
    sample = Examples(features, one_hot(labels.codes[rows], classes), weights[rows])
    few = sample_rows(labels.take(rows), _SMALL_SAMPLE)
    every = _Inputs(transformer.parts_, transformer.means_, transformer.scales_, sample)
    every = every.weighted(weigh_parts(every.parts, sample.take(few)))

    counted, sizes = is_learnable(sample.targets, groups[rows]), np.bincount(labels.codes, weights)
    targets = (sample.targets * sample.weights[:, None])[counted]

    def calibrated(left_out: Floats) -> tuple[Calibration, Floats]:
        return calibrate(left_out[counted], targets, sizes), left_out[counted]

    def loss(left_out: Floats) -> float:
        calibration, scores = calibrated(left_out)
        return calibration.loss(scores, targets)

    inputs, ridge = every.within(max_features), fit_sample(every.sample, groups[rows])
    # Choosing parts flatters the left-out scores, and so does a stream, which knows no groups. So the scores from
    # before are kept as doubts, and the least confident calibration counts.
    doubts, alpha = [ridge.left_out], None if inputs is every else max(ridge.alpha, _LEAST_ALPHA_AFTER_DROPPING)
    if inputs is not every:
        ridge = fit_sample(inputs.sample, groups[rows], alpha)

    prototypes = _compared_prototypes(transformer.turns_, inputs.parts, max_features)
    if len(prototypes) >= _LEAST_PROTOTYPES and counted.sum() >= max(_LEAST_SERIES, _LEAST_PER_CLASS * classes):
        rival = inputs.within(max_features, len(prototypes))
        rival = rival.with_similarities(transformer.donors_[prototypes], few, n_jobs)
        rivals_ridge = fit_sample(rival.sample, groups[rows], alpha)
        if loss(rivals_ridge.left_out) < (1 - _CLEAR_GAIN) * loss(ridge.left_out) - _CHANCE_GAIN:
            inputs, ridge, doubts = rival, rivals_ridge, [rivals_ridge.left_out] if inputs is every else doubts

    if has_few_targets := len(rows) * (classes - 1) < _FEW_TARGETS:
        rescale_rows(features)
        doubts.append(fit_sample(sample, groups[rows]).left_out)
    if len(rows) < len(series):
        if inputs.parts is every.parts and len(np.unique(groups)) >= _MOSTLY_SINGLE * len(groups):
            doubts = []
        require_memory(13 * inputs.sample.features.shape[1] ** 2, "Learning from all series", "Set max_features.")
        ridge = fit_sums(_sum_up(inputs, series, labels, weights, n_jobs), inputs.sample, ridge.alpha)
    candidates = map(calibrated, [ridge.left_out, *(scores for scores in doubts if scores is not ridge.left_out)])
    calibration, left_out = min(candidates, key=lambda candidate: np.log(candidate[0].matrix).mean())
    if _LEAST_TO_MIX <= len(groups) < _LARGE_GROUP * len(np.unique(groups)):
        mixed = mix(calibration, left_out, targets)
        # Mixing misleads on series unlike those it saw, such as a stream's windows off centre, so it must clearly pay.
        if mixed.loss(left_out, targets) < calibration.loss(left_out, targets) - _CHANCE_GAIN - classes:
            calibration = mixed
    if has_few_targets:
        # Weights that fitted chance also get too small a penalty, and so too wide scores. No label changes by this.
        usual, own = (scores.std(axis=0).mean() + 1e-9 for scores in (doubts[-1], ridge.left_out))
        calibration = Calibration(*(min(1.0, usual / own) * term for term in calibration))
    return _fold(inputs, calibration.apply(ridge.coef), calibration.apply(ridge.intercept) + calibration.offsets)


def _compared_prototypes(turns: Indices, parts: Parts, max_features: int | Budget | None) -> Indices:
    """Return the prototypes that series may be compared with. Each similarity counts as a feature."""
    if isinstance(max_features, Budget):
        return turns[: max_features.most_compared(parts, min(_MOST_PROTOTYPES, len(turns)))]
    return turns[: _MOST_PROTOTYPES if max_features is None else min(_MOST_PROTOTYPES, max_features // 2)]


def count_components(compared: int) -> int:
    return min(_MOST_COMPONENTS, compared // _PROTOTYPES_PER_COMPONENT)


def _fold(inputs: _Inputs, coef: Floats, intercept: Floats) -> Head:
    """Fold the scaling and the whitening into the weights."""
    count, scales, means = inputs.parts.feature_count, inputs.scales[:, None], inputs.means.astype(np.float64)
    of_parts, similarities = np.ascontiguousarray(coef[:count] * scales, np.float32), None
    if (nystroem := inputs.nystroem) is not None:
        axes, weights = scales * nystroem.axes, (nystroem.whitening @ coef[count:]).astype(np.float32)
        similarities = Similarities(axes, (means @ axes).astype(np.float32), nystroem.vectors, weights)
        intercept = intercept - nystroem.means.astype(np.float64) @ weights
    return Head(inputs.parts, inputs.means, of_parts, intercept - means @ of_parts, similarities)


def _weightiest(sizes: Indices, sample: Examples, max_features: int) -> NDArray[np.bool_]:
    """Flag the parts that are left after halving by weight, and refitting, until their features fit the budget."""
    kept = np.ones(len(sizes), bool)
    while (count := sizes[kept].sum()) > max_features:
        left, places = sample.features.compress(np.repeat(kept, sizes), axis=1), np.flatnonzero(kept)
        rescale_rows(left)
        squares = (ridge_coef(sample._replace(features=left), _RANKING_ALPHA) ** 2).sum(axis=1)
        merits = np.add.reduceat(squares, np.cumsum(sizes[kept]) - sizes[kept]) / sizes[kept] ** _SIZE_POWER
        best_first = places[np.argsort(-merits, kind="stable")]
        best_first = best_first[sizes[best_first] <= max_features]
        kept[:] = False
        kept[best_first[np.cumsum(sizes[best_first]) <= max(max_features, count // 2)]] = True
    return kept


def _sum_up(inputs: _Inputs, series: SeriesSet, labels: Labels, weights: Floats, n_jobs: int | None) -> Sums:
    size, classes = inputs.sample.features.shape[1], len(labels.classes)
    without_sample = inputs._replace(sample=Examples._make(column[:0] for column in inputs.sample))
    add = partial(_add_batch, without_sample, size, classes, series.jobs(n_jobs))
    return series.reduce(add, labels.codes, weights, size=SAMPLE_SIZE, description="Learning from all series")


def _add_batch(
    inputs: _Inputs, size: int, classes: int, n_jobs: int | None, sums: Sums | None, batch: SeriesSet, *entries: Any
) -> Sums:
    codes, weights = entries
    features = inputs.describe(batch, n_jobs)
    return (sums or Sums.zeros(size, classes)).add(Examples(features, one_hot(codes, classes), weights))
