"""The linear head on the parts is a calibrated ridge, which may drop the parts that weigh least."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from tsinsight.classification.ridge import Examples, fit_sample, fit_stream, is_learnable, one_hot, ridge_coef
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.describe import features_of, scores_of
from tsinsight.features.table import Parts
from tsinsight.features.transformer import SAMPLE_SIZE, PartsTransformer, rescale_rows
from tsinsight.support import progress
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import split

_RANKING_ALPHA = 0.5  # coefficients that are shrunk this hard rank the parts more steadily
_SIZE_POWER = 0.75  # a part is ranked by its squared coefficients over this power of its number of features
_LEAST_ALPHA_AFTER_DROPPING = 0.05
_MOSTLY_SINGLE = 0.9  # with this many groups a series, leaving out series is as good as leaving out groups
# A normal prior on (sharpness, lift, lean). It decides for tiny sets, whose left-out series are often all right.
_USUAL = np.array([np.log(11.0), 0.5, 0.0])
_SPREAD = np.array([0.4, 0.2, 1.0])


class Head(NamedTuple):
    """The unscaled features @ coef + intercept are the logs of the classes' probabilities, up to a constant."""

    parts: Parts
    means: Floats32  # of the features
    coef: Floats32
    intercept: Floats

    def logits(self, series: SeriesSet, n_jobs: int | None) -> Floats:
        return scores_of(self.parts, self.coef, series, n_jobs) + self.intercept


def sample_rows(labels: Labels) -> Indices:
    """Pick up to `SAMPLE_SIZE` rows, in which each class has its share."""
    count = len(labels.codes)
    if count <= SAMPLE_SIZE:
        return np.arange(count)
    by_class = np.argsort(labels.codes, kind="stable")
    return np.sort(by_class[np.arange(SAMPLE_SIZE) * count // SAMPLE_SIZE])


def fit_head(
    transformer: PartsTransformer,
    features: Floats32,
    series: SeriesSet,
    labels: Labels,
    weights: Floats,
    groups: Indices,
    max_features: int | None,
) -> Head:
    """`features` are those of `sample_rows`, which settle alpha, the parts to drop and the calibration."""
    parts, means, rows, classes = transformer.parts_, transformer.means_, sample_rows(labels), len(labels.classes)
    require_memory(40 * (parts.feature_count + len(rows)) * classes, f"A head for {classes:,} classes")
    scales, sizes = transformer.scales_ * rescale_rows(features), np.bincount(labels.codes, weights)
    sample, sample_groups = Examples(features, one_hot(labels.codes[rows], classes), weights[rows]), groups[rows]
    ridge = fit_sample(sample, sample_groups)

    # Each of these left-out scores may be flattered in its own way, so the least confident calibration counts.
    left_out, alpha, is_grouped = [], ridge.alpha, len(np.unique(groups)) < _MOSTLY_SINGLE * len(groups)
    drops_parts = max_features is not None and parts.feature_count > max_features
    if drops_parts or is_grouped:
        left_out.append(ridge.left_out)
    if max_features is not None and drops_parts:
        kept = _weightiest(parts.sizes, sample, max_features)
        columns = np.repeat(kept, parts.sizes)
        parts, means, sample = parts.only(kept), means[columns], sample._replace(features=features[:, columns])
        scales = scales[columns] * rescale_rows(sample.features)
        alpha = max(alpha, _LEAST_ALPHA_AFTER_DROPPING)
        if len(rows) == len(series):
            ridge = fit_sample(sample, sample_groups, alpha)
    if len(rows) < len(series):
        require_memory(13 * parts.feature_count**2, "Learning from all series", "Set max_features.")
        ridge = fit_stream(_chunks(parts, means, scales, series, labels, weights, transformer.n_jobs), sample, alpha)
    if not left_out or left_out[0] is not ridge.left_out:
        left_out.append(ridge.left_out)
    counted = is_learnable(sample.targets, sample_groups)
    targets = (sample.targets * sample.weights[:, None])[counted]
    calibrations = [calibrate(scores[counted], targets, sizes) for scores in left_out]
    factors, offsets = min(calibrations, key=lambda calibration: np.log(calibration[0]).mean())

    # The scaling, the ridge and the calibration fold into one linear map.
    coef = np.ascontiguousarray(ridge.coef * scales[:, None] * factors, np.float32)
    return Head(parts, means, coef, ridge.intercept * factors + offsets - means.astype(np.float64) @ coef)


def calibrate(left_out: Floats, targets: Floats, class_sizes: Floats | Indices) -> tuple[Floats, Floats]:
    """Find the factor and the offset that turn each class's score into a logit, by the left-out scores' likelihood.

    `targets` are the one-hot labels, times each series' weight. With b the log of a class's size over the mean size,
    its logit is exp(sharpness - lift b) x score + lean x b. Ridge shrinks the scores of small classes most, which
    `lift` undoes; `lean` lets the class sizes count as evidence.
    """
    balance, weights = np.log(class_sizes / class_sizes.mean()), targets.sum(axis=1, keepdims=True)

    def cost(settings: Floats) -> tuple[float, Floats]:
        sharpness, lift, lean = settings
        scaled = np.exp(sharpness - lift * balance) * left_out
        logs = log_softmax(scaled + lean * balance, axis=1)
        errors = weights * np.exp(logs) - targets
        by_class = (errors * scaled).sum(axis=0)
        gradient = np.array([by_class.sum(), -by_class @ balance, errors.sum(axis=0) @ balance])
        surprise = (settings - _USUAL) / _SPREAD
        return surprise @ surprise / 2 - (targets * logs).sum(), gradient + surprise / _SPREAD

    bounds = [(-5.0, 5.0), (-1.0, 1.0), (-5.0, 5.0)]
    sharpness, lift, lean = minimize(cost, _USUAL, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.exp(sharpness - lift * balance), lean * balance


def _weightiest(sizes: Indices, sample: Examples, max_features: int) -> NDArray[np.bool_]:
    """Flag the parts that are left after halving by weight, and refitting, until their features fit the budget."""
    kept = np.ones(len(sizes), bool)
    while (count := sizes[kept].sum()) > max_features:
        left, places = sample.features[:, np.repeat(kept, sizes)], np.flatnonzero(kept)
        rescale_rows(left)
        squares = (ridge_coef(sample._replace(features=left), _RANKING_ALPHA) ** 2).sum(axis=1)
        merits = np.add.reduceat(squares, np.cumsum(sizes[kept]) - sizes[kept]) / sizes[kept] ** _SIZE_POWER
        best_first = places[np.argsort(-merits, kind="stable")]
        best_first = best_first[sizes[best_first] <= max_features]
        kept[:] = False
        kept[best_first[np.cumsum(sizes[best_first]) <= max(max_features, count // 2)]] = True
    return kept


def _chunks(
    parts: Parts,
    means: Floats32,
    scales: Floats32,
    series: SeriesSet,
    labels: Labels,
    weights: Floats,
    n_jobs: int | None,
) -> Iterator[Examples]:
    with progress.task("Learning from all series", len(series)) as advance:
        for rows in split(len(series), SAMPLE_SIZE):
            with progress.reported_to(None):
                features = features_of(parts, series[rows], n_jobs)
            features -= means
            features *= scales
            yield Examples(features, one_hot(labels.codes[rows], len(labels.classes)), weights[rows])
            advance(len(features))
