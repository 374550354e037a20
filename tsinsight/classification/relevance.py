"""The labels say how much each block of parts should count: automatic relevance determination, by MacKay's updates.

Ridge regression is a Gaussian process whose kernel is the sum of the blocks' Gram matrices. The blocks' weights climb
its marginal likelihood, which is smoother than any left-out error, and so serves for a few series too.
"""

import numpy as np
from scipy import linalg

from tsinsight.classification.ridge import Examples
from tsinsight.data.series import Floats, Indices
from tsinsight.features.table import Parts
from tsinsight.features.views import BAND, KIND, WIDTH

_ROUNDS = 5  # stopping this early keeps the weights near their start
_FIRST_ALPHA, _LEAST_ALPHA = 0.1, 1e-3
_LEAST_SERIES = 8
_LEAST_RELEVANCE = 0.5  # a block whose weight falls under this share of its start is not worth its time
_MOST_FEATURES = 8000


def weigh_parts(parts: Parts, sample: Examples) -> Floats:
    """Return the factor for each part's variance, which is 0 for those that should go."""
    views = parts.own_views
    keys = (parts.families, *np.where(views[:, [BAND]], 0, views[:, [KIND, WIDTH]]).T)
    blocks = np.unique(np.ravel_multi_index(keys, np.max(keys, axis=1) + 1), return_inverse=True)[1]
    relevance = relevance_of(np.repeat(blocks, parts.sizes), sample)
    # The best block of single features always stays, since the least max_features has no room for a shapelet.
    singles = blocks[len(parts.shapelets) :]
    best_single = singles[relevance[singles].argmax()]
    relevance[best_single] = max(relevance[best_single], _LEAST_RELEVANCE)
    order = np.lexsort((-relevance, np.arange(len(relevance)) != best_single))
    relevance[order[np.cumsum(np.bincount(blocks, parts.sizes)[order]) > _MOST_FEATURES]] = 0
    return np.where(relevance < _LEAST_RELEVANCE, 0, relevance)[blocks]


def relevance_of(blocks: Indices, sample: Examples) -> Floats:
    """Return the factor for each block's variance; `blocks` numbers the features. The total variance stays as it is."""
    # Duplicates would vouch for each other.
    rows = np.sort(np.unique(sample.features.sum(axis=1, dtype=np.float64), return_index=True)[1])
    (features, targets, weights), count = sample.take(rows), len(rows)
    weights /= weights.mean()
    roots = np.sqrt(weights)[:, None]
    if count < _LEAST_SERIES or np.count_nonzero(targets.any(axis=0)) < 2:
        return np.ones(blocks.max() + 1)
    targets = roots * (targets - weights @ targets / count)
    features -= (weights / count).astype(np.float32) @ features
    features *= roots.astype(np.float32)
    grams = np.empty((blocks.max() + 1, count, count), np.float32)
    for block, gram in enumerate(grams):
        own = features.compress(blocks == block, axis=1)
        np.matmul(own, own.T, out=gram)
    sizes = np.einsum("bss->b", grams, dtype=np.float64) / count
    if sizes.sum() < 1e-6:
        return np.ones(len(grams))

    grams, factors, alpha = grams.reshape(len(grams), -1), np.full(len(grams), 1 / sizes.sum()), _FIRST_ALPHA
    intercept = 1e4 / count * roots * roots.T  # so wide a prior leaves it free
    for _ in range(_ROUNDS):
        kernel = (factors.astype(np.float32) @ grams).reshape(count, count) + intercept
        kernel[np.diag_indices(count)] += alpha
        inverse = _inverse(kernel)
        dual = inverse @ targets
        noise = (dual * targets).sum() / (count - 1)
        # Each weight is multiplied by what its block explains, over what it would if the weight were right.
        explained = (grams @ (dual @ dual.T).astype(np.float32).ravel()).clip(0) / noise
        factors *= explained / np.maximum(grams @ inverse.astype(np.float32).ravel(), 1e-6)
        alpha *= (dual**2).sum() / noise / np.trace(inverse)
        total = factors @ sizes
        if not total > 0:
            return np.ones(len(grams))
        factors, alpha = factors / total, max(alpha / total, _LEAST_ALPHA)
    return factors * sizes.sum()


def _inverse(kernel: Floats) -> Floats:
    lower = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    half: Floats = linalg.lapack.dpotri(lower, lower=True, overwrite_c=True)[0]
    return half + np.tril(half, -1).T
