"""Estimate the share of wrong labels from the series' neighbours.

Classes that overlap also make neighbours disagree, so each of the two estimates can be too high. The lower counts.
"""

import numpy as np
from scipy.special import softmax

from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Distances

_NEIGHBOURS = 10
_MOST_ASKED = 2000  # series; more would not sharpen the estimate enough to matter
_DECAY = 0.7  # the r-th neighbour's vote counts 1 / r to this power
_SHARES = np.arange(0, 0.41, 0.01)
_SHARPNESSES = np.geomspace(1, 32, 11)
_SLACK = 0.5  # of the log-likelihood: the least share within about one standard error of the best


def estimate_wrong_share(distances: Distances, labels: Indices) -> float:
    """For labels that are wrong at random. Errors that follow the series' shapes cannot be seen."""
    count = min(len(labels), _MOST_ASKED)
    if count < 4 or labels.min() == labels.max():
        return 0.0
    asked = np.arange(count) * len(labels) // count
    gaps, neighbours = distances.nearest(min(_NEIGHBOURS, count - 1), of=None if count == len(labels) else asked)
    own, theirs = labels[asked], labels[neighbours]
    return min(_by_votes(own, theirs, labels.max() + 1), _by_close_pairs(own, theirs[:, 0], gaps))


def _by_votes(own: Indices, theirs: Indices, classes: int) -> float:
    """The likeliest share, if the true class follows a softmax of the votes, and a wrong label is any other class."""
    weights = np.arange(1, theirs.shape[1] + 1) ** -_DECAY
    rows, votes = np.arange(len(own)), np.zeros((len(own), classes))
    np.add.at(votes, (rows[:, None], theirs), weights / weights.sum())
    is_true = np.array([softmax(sharpness * votes, axis=1)[rows, own] for sharpness in _SHARPNESSES])
    shares = _SHARES[:, None, None]
    likelihoods = np.log((1 - shares) * is_true + shares * (1 - is_true) / (classes - 1)).sum(axis=2).max(axis=1)
    return float(_SHARES[np.argmax(likelihoods >= likelihoods.max() - _SLACK)])


def _by_close_pairs(own: Indices, nearest: Indices, gaps: Floats) -> float:
    """A series and a neighbour far closer than its others are of one class, unless either label is wrong."""
    closeness = gaps[:, 0] / np.where(gaps[:, -1] > 0, gaps[:, -1], 1.0)
    pairs = closeness <= np.quantile(closeness, 0.25)
    return float((own[pairs] != nearest[pairs]).mean() / 2)
