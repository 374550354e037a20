"""Ridge regression on one-hot labels also gives each series' scores from a fit without it, or without its group.

The intercept is not penalised. Each `alpha` is for features whose rows have a mean squared norm of 1, and for weights
of mean 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from tsinsight.data.series import Floats, Floats32, Indices

USUAL_ALPHA = 0.03
_ALPHAS = np.logspace(-3, 1, 9)
_ALPHA_PER_SERIES = 1e-6  # any less could drown in the rounding of float32 products


class Examples(NamedTuple):
    features: Floats32  # nearly centred
    targets: Floats  # one-hot
    weights: Floats

    def take(self, rows: Indices) -> "Examples":
        return Examples(self.features[rows], self.targets[rows], self.weights[rows])


class Ridge(NamedTuple):
    coef: Floats  # (features, classes)
    intercept: Floats
    alpha: float
    left_out: Floats  # the scores that each series of the sample gets from a fit without it


def one_hot(codes: Indices, classes: int) -> Floats:
    return (codes[:, None] == np.arange(classes)).astype(np.float64)


def is_learnable(targets: Floats, groups: Indices) -> NDArray[np.bool_]:
    """Flag the series whose class also lies outside their group. The others cannot be recognised once left out."""
    codes = targets.argmax(axis=1)
    classes_of_pairs = np.unique(np.column_stack([codes, groups]), axis=0)[:, 0]
    return np.bincount(classes_of_pairs)[codes] > 1


def ridge_coef(sample: Examples, alpha: float) -> Floats:
    """Solve for the coefficients alone, by the smaller of the two systems that give them."""
    shares, roots = sample.weights / sample.weights.sum(), np.sqrt(sample.weights).astype(np.float32)[:, None]
    features = roots * (sample.features - shares.astype(np.float32) @ sample.features)
    targets = roots * (sample.targets - shares @ sample.targets).astype(np.float32)
    is_wide = features.shape[1] > len(features)
    system = (features @ features.T if is_wide else features.T @ features).astype(np.float64)
    system[np.diag_indices_from(system)] += max(alpha, _ALPHA_PER_SERIES * len(features))
    factor = linalg.cho_factor(system, overwrite_a=True, check_finite=False)
    if is_wide:
        return (features.T @ linalg.cho_solve(factor, targets).astype(np.float32)).astype(np.float64)
    return linalg.cho_solve(factor, features.T @ targets)


def fit_sample(sample: Examples, groups: Indices, alpha: float | None = None) -> Ridge:
    """Fit up to some thousands of series. Without an alpha, leaving out each of the `groups` picks it."""
    features, targets, weights = sample
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    mean_targets = shares @ targets
    if len(features) == 1:
        return Ridge(np.zeros((features.shape[1], len(mean_targets))), mean_targets, USUAL_ALPHA, targets)
    kernel = (features @ features.T).astype(np.float64)
    kernel -= shares @ kernel
    kernel -= (kernel @ shares)[:, None]
    kernel *= roots
    kernel *= roots.T
    # The intercept's direction is not penalised, as if its eigenvalue were infinite. This makes it the last one.
    kernel += (np.trace(kernel) + 1) * np.outer(np.sqrt(shares), np.sqrt(shares))
    spectrum, vectors = linalg.eigh(kernel, overwrite_a=True, check_finite=False, driver="evd")
    spectrum, vectors = spectrum[:-1].clip(0), vectors[:, :-1]
    rotated, batches = vectors.T @ (roots * (targets - mean_targets)), _by_size(groups)
    in_groups = [vectors[rows] for rows in batches]

    def solve(alpha: float) -> tuple[Floats, Floats]:
        """Return the dual coefficients, and the weighted residuals of the fits without each group."""
        inverse = 1 / (spectrum + alpha)
        dual = vectors @ (inverse[:, None] * rotated)
        residuals = np.zeros_like(dual)
        for rows, own in zip(batches, in_groups, strict=True):
            residuals[rows] = np.linalg.solve((own * inverse) @ own.transpose(0, 2, 1), dual[rows])
        return dual, residuals

    if alpha is None:
        counted = is_learnable(targets, groups)  # the others would just vote for shrinking
        errors = [(solve(alpha)[1][counted] ** 2).sum() for alpha in _ALPHAS]
        alpha = float(_ALPHAS[np.argmin(errors)]) if counted.any() else USUAL_ALPHA
    dual, residuals = solve(alpha)
    coef = (features.T @ (roots * dual).astype(np.float32)).astype(np.float64)
    intercept = mean_targets - (shares.astype(np.float32) @ features) @ coef
    return Ridge(coef, intercept, alpha, targets - residuals / roots)


def _by_size(groups: Indices) -> list[Indices]:
    """Gather the rows of all groups of one size into a (groups, size) array. A single group cannot be left out."""
    order = np.argsort(groups, kind="stable")
    sizes = np.unique(groups, return_counts=True)[1]
    own_sizes = np.repeat(sizes, sizes)
    return [order[own_sizes == size].reshape(-1, size) for size in np.unique(sizes) if size < len(groups)]


@dataclass
class Sums:
    """These float64 sums over the series are all that a ridge needs of them. They are added to in place."""

    gram: Floats  # only its upper triangle is filled
    moments: Floats
    features: Floats
    classes: Floats

    @classmethod
    def zeros(cls, size: int, classes: int) -> "Sums":
        return cls(np.zeros((size, size)), np.zeros((size, classes)), np.zeros(size), np.zeros(classes))

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(own + vars(other)[name] for name, own in vars(self).items()))

    def add(self, chunk: Examples) -> "Sums":
        roots = np.sqrt(chunk.weights).astype(np.float32)[:, None]
        weighted = chunk.features * roots
        self.gram += linalg.blas.ssyrk(1.0, weighted.T, lower=True).T
        self.moments += weighted.T @ (roots * chunk.targets.astype(np.float32))
        weighted *= roots
        self.features += weighted.sum(axis=0, dtype=np.float64)
        self.classes += chunk.weights @ chunk.targets
        return self


def fit_sums(sums: Sums, sample: Examples, alpha: float) -> Ridge:
    """Fit any number of series, which include the sample, and use up their sums. Each of that is left out alone."""
    gram, moments, feature_sums, class_sizes = sums.gram, sums.moments, sums.features, sums.classes
    count = class_sizes.sum()
    means, shares = feature_sums / count, class_sizes / count
    alpha = max(alpha, _ALPHA_PER_SERIES * count)

    # The transpose has the lower triangle, in the order that LAPACK can work on in place.
    gram = linalg.blas.dger(-count, means, means, a=gram.T, overwrite_a=True)
    gram[np.diag_indices_from(gram)] += alpha
    lower = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
    coef = linalg.cho_solve((lower, True), moments - np.outer(feature_sums, shares), check_finite=False)

    centred = sample.features - means
    residuals = sample.targets - shares - centred @ coef
    whitened = linalg.solve_triangular(lower, centred.T, lower=True, overwrite_b=True, check_finite=False)
    leverage = sample.weights * (1 / count + np.einsum("fs,fs->s", whitened, whitened))
    return Ridge(coef, shares - means @ coef, alpha, sample.targets - residuals / (1 - leverage)[:, None])
