"""Ridge regression on one-hot labels, with each series' leave-one-out scores. The intercept is not penalised."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from tsinsight.data.series import Floats, Indices
from tsinsight.features.views import Singles

# Strengths are for features that are scaled so that a series' squared norm is 1 on average.
USUAL_STRENGTH = 0.03
_STRENGTHS = np.logspace(-3, 1, 9)
_STRENGTH_PER_SERIES = 1e-6  # any less could drown in the rounding of float32 products


class Ridge(NamedTuple):
    weights: Floats  # (features, classes)
    intercepts: Floats
    strength: float
    left_out: Floats  # the scores that each series of the sample gets from a fit without it


def one_hot(codes: Indices, classes: int) -> Floats:
    return (codes[:, None] == np.arange(classes)).astype(np.float64)


def _centred_kernel(features: Singles) -> Floats:
    kernel = (features @ features.T).astype(np.float64)
    kernel -= kernel.mean(axis=0)
    return kernel - kernel.mean(axis=1, keepdims=True)


def weights_only(features: Singles, targets: Floats, strength: float) -> Floats:
    """The weights for centred features, from the smaller of the two systems that give them."""
    centred = (targets - targets.mean(axis=0)).astype(np.float32)
    is_wide = features.shape[1] > len(features)
    system = (features @ features.T if is_wide else features.T @ features).astype(np.float64)
    system[np.diag_indices_from(system)] += max(strength, _STRENGTH_PER_SERIES * len(features))
    factor = linalg.cho_factor(system, overwrite_a=True, check_finite=False)
    if is_wide:
        return (features.T @ linalg.cho_solve(factor, centred).astype(np.float32)).astype(np.float64)
    return linalg.cho_solve(factor, features.T @ centred)


def fit_sample(features: Singles, targets: Floats, strength: float | None = None) -> Ridge:
    """For centred features of up to some thousands of series. Without a strength, leave-one-out picks it."""
    count, shares = len(features), targets.mean(axis=0)
    if count == 1:
        return Ridge(np.zeros((features.shape[1], len(shares))), shares, USUAL_STRENGTH, targets)
    spectrum, vectors = linalg.eigh(_centred_kernel(features), overwrite_a=True, check_finite=False, driver="evd")
    spectrum, squares, rotated = spectrum.clip(0), vectors**2, vectors.T @ (targets - shares)

    def solve(strength: float) -> tuple[Floats, Floats]:
        """The dual coefficients, and the leave-one-out residuals."""
        inverse = 1 / (spectrum + strength)
        dual = vectors @ (inverse[:, None] * rotated)
        # The constant vector belongs to the intercept, so its term is taken out of the diagonal.
        return dual, dual / (squares @ inverse - 1 / (count * strength))[:, None]

    if strength is None:
        # The only series of a class cannot be recognised once it is left out, and would just vote for shrinking.
        judges = targets @ targets.sum(axis=0) > 1
        errors = [(solve(strength)[1][judges] ** 2).sum() for strength in _STRENGTHS]
        strength = float(_STRENGTHS[np.argmin(errors)]) if judges.any() else USUAL_STRENGTH
    dual, residuals = solve(strength)
    return Ridge((features.T @ dual.astype(np.float32)).astype(np.float64), shares, strength, targets - residuals)


def fit_stream(
    chunks: Iterable[tuple[Singles, Floats]], sample: Singles, sample_targets: Floats, strength: float
) -> Ridge:
    """For any number of series, which come as chunks of (nearly centred features, targets) and include the sample."""
    size, classes = sample.shape[1], sample_targets.shape[1]
    gram, moments = np.zeros((size, size)), np.zeros((size, classes))
    feature_sums, class_sizes = np.zeros(size), np.zeros(classes)
    for features, targets in chunks:
        gram += features.T @ features
        moments += features.T @ targets.astype(np.float32)
        feature_sums += features.sum(axis=0, dtype=np.float64)
        class_sizes += targets.sum(axis=0)
    count = class_sizes.sum()
    means, shares = feature_sums / count, class_sizes / count
    strength = max(strength, _STRENGTH_PER_SERIES * count)

    # The transpose of a symmetric matrix is the same matrix in the order that LAPACK can work on in place.
    gram = linalg.blas.dger(-count, means, means, a=gram.T, overwrite_a=True)
    gram[np.diag_indices(size)] += strength
    lower = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve((lower, True), moments - np.outer(feature_sums, shares), check_finite=False)

    centred = sample - means
    residuals = sample_targets - shares - centred @ weights
    whitened = linalg.solve_triangular(lower, centred.T, lower=True, overwrite_b=True, check_finite=False)
    leverage = 1 / count + np.einsum("fs,fs->s", whitened, whitened)
    return Ridge(weights, shares - means @ weights, strength, sample_targets - residuals / (1 - leverage)[:, None])
