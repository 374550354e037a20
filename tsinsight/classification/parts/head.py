"""Learn a linear head on the parts from the whole training set, and drop the parts that weigh least."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsinsight.classification.parts.calibration import calibrate
from tsinsight.classification.parts.ridge import Ridge, fit_sample, fit_stream, one_hot, weights_only
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.describe import features_of
from tsinsight.features.table import Parts
from tsinsight.features.views import Singles
from tsinsight.support import progress
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import split

SAMPLE_SIZE = 2000  # of a larger set, this many series settle the scales, the strength, what to drop, and calibration
_PIECES_SHARE = 0.7  # of the variance of all features, once they are scaled; the quantiles have the rest
_LEAST_DEVIATION = 1e-3  # features are of size 1, so one that varies less than this is not magnified further
_RANKING_STRENGTH = 0.5  # weights that are shrunk this hard rank the parts more steadily
_SIZE_POWER = 0.75  # a part is ranked by its squared weights over this power of its number of features
_LEAST_STRENGTH_AFTER_DROPPING = 0.05


class Head(NamedTuple):
    """features @ weights + intercepts are the logs of the classes' probabilities, up to a constant."""

    parts: Parts
    weights: Singles
    intercepts: Floats


def sample_rows(labels: Labels) -> Indices:
    """Up to `SAMPLE_SIZE` rows, in which each class has its share."""
    count = len(labels.codes)
    if count <= SAMPLE_SIZE:
        return np.arange(count)
    by_class = np.argsort(labels.codes, kind="stable")
    return np.sort(by_class[np.arange(SAMPLE_SIZE) * count // SAMPLE_SIZE])


def learn_head(parts: Parts, series: SeriesSet, labels: Labels, max_features: int | None, n_jobs: int | None) -> Head:
    rows, classes, sizes = sample_rows(labels), len(labels.classes), labels.sizes.astype(np.float64)
    require_memory(40 * (parts.feature_count + len(rows)) * classes, f"A head for {classes:,} classes")
    targets = one_hot(labels.codes[rows], classes)
    sample = features_of(parts, series[rows], n_jobs)
    means = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    sample -= means
    scales = _scales(parts, sample)
    sample *= scales
    scales *= _normalize(sample)
    ridge = fit_sample(sample, targets)

    calibrations, strength = [], ridge.strength
    if max_features is not None and parts.feature_count > max_features:
        # The labels choose the parts, which flatters leave-one-out afterwards. So the full head caps the confidence.
        calibrations.append(calibrate(ridge.left_out, targets, sizes))
        kept = _weightiest(parts.sizes, sample, targets, max_features)
        columns = np.repeat(kept, parts.sizes)
        parts, sample, means = parts.only(kept), sample[:, columns], means[columns]
        scales = scales[columns] * _normalize(sample)
        strength = max(strength, _LEAST_STRENGTH_AFTER_DROPPING)
        if len(rows) == len(series):
            ridge = fit_sample(sample, targets, strength)
    if len(rows) < len(series):
        require_memory(13 * parts.feature_count**2, "Learning from all series", "Set max_features.")
        ridge = fit_stream(_chunks(parts, series, labels, means, scales, n_jobs), sample, targets, strength)
    calibrations.append(calibrate(ridge.left_out, targets, sizes))
    factors, offsets = min(calibrations, key=lambda calibration: np.log(calibration[0]).mean())
    return _folded(parts, ridge, means, scales, factors, offsets)


def _scales(parts: Parts, centred: Singles) -> Singles:
    is_piece = np.arange(parts.feature_count) < parts.feature_count - len(parts.quantiles)
    shares = np.where(is_piece, _PIECES_SHARE / is_piece.sum(), (1 - _PIECES_SHARE) / len(parts.quantiles))
    deviations = np.sqrt(np.einsum("sf,sf->f", centred, centred) / len(centred))
    return (np.sqrt(shares) / (deviations + _LEAST_DEVIATION)).astype(np.float32)


def _normalize(features: Singles) -> float:
    """Scale `features`, in place, so that a series' squared norm is 1 on average. Returns the factor."""
    energy = float(np.einsum("sf,sf->s", features, features).mean())
    factor = energy**-0.5 if energy > 1e-6 else 1.0
    features *= factor
    return factor


def _weightiest(sizes: Indices, features: Singles, targets: Floats, max_features: int) -> NDArray[np.bool_]:
    """Flags the parts that are left after halving by weight, and refitting, until their features fit the budget."""
    kept = np.ones(len(sizes), bool)
    while (count := sizes[kept].sum()) > max_features:
        left, places = features[:, np.repeat(kept, sizes)], np.flatnonzero(kept)
        _normalize(left)
        squares = (weights_only(left, targets, _RANKING_STRENGTH) ** 2).sum(axis=1)
        merits = np.add.reduceat(squares, np.cumsum(sizes[kept]) - sizes[kept]) / sizes[kept] ** _SIZE_POWER
        best_first = places[np.argsort(-merits, kind="stable")]
        best_first = best_first[sizes[best_first] <= max_features]
        kept[:] = False
        kept[best_first[np.cumsum(sizes[best_first]) <= max(max_features, count // 2)]] = True
    return kept


def _chunks(
    parts: Parts, series: SeriesSet, labels: Labels, means: Singles, scales: Singles, n_jobs: int | None
) -> Iterator[tuple[Singles, Floats]]:
    with progress.task("Learning from all series", len(series)) as advance:
        for rows in split(len(series), SAMPLE_SIZE):
            with progress.reported_to(None):
                features = features_of(parts, series[rows], n_jobs)
            features -= means
            features *= scales
            yield features, one_hot(labels.codes[rows], len(labels.classes))
            advance(len(features))


def _folded(parts: Parts, ridge: Ridge, means: Singles, scales: Singles, factors: Floats, offsets: Floats) -> Head:
    """One linear map, from the scaling of the features, the ridge, and the calibration."""
    weights = np.ascontiguousarray(ridge.weights * scales[:, None] * factors, np.float32)
    return Head(parts, weights, ridge.intercepts * factors + offsets - means.astype(np.float64) @ weights)
