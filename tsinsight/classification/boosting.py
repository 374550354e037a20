"""AdaBoost.M2 on a fixed neighbour graph: each round weighs the series anew, and recounts HFNN's votes.

Each training series i has a weight w(i, c) for each wrong class c. They start equal, and are scaled to sum to 1 in each
round:

1. The votes u(x) are HFNN's without smoothing, where each series counts with the sum of its weights. A prototype that
   nobody counts votes for its own class.
2. h(i, c) is the mean vote for c of i's k nearest prototypes, and the lead l(i, c) is h for i's own class less h(i, c).
3. The loss is e = sum of w (1 - l) / 2. At e >= 1/2, boosting stops.
4. With a = log((1 - e) / e), the round adds a u(x) to x's vote, and multiplies w by exp(-a (1 + l) / 2).

Each prototype's vote is finally scaled to sum to 1. If no round beats chance, the first one's votes stand. A series
shapes the votes of its own neighbours, so e is optimistic.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tsinsight.data.series import Floats, Indices
from tsinsight.support.limits import require_memory

_LEAST_LOSS = 1e-12  # a flawless round would count infinitely
_LEAST_LOG_WEIGHT = -600.0  # so that a prototype that only easy series list still has a vote


@dataclass(frozen=True, eq=False)
class VotingGraph:
    """Each series lists some prototypes. A -1 in a list is vacant."""

    codes: Indices  # the series' classes
    voting: Indices  # per series, the prototypes that vote on it
    counted: Indices  # per series, the prototypes whose votes it shapes
    prototype_codes: Indices
    own_rows: Indices | None  # the series that each prototype is, or -1; None if none shapes its own vote


def boost_votes(graph: VotingGraph, classes: int, rounds: int) -> Floats:
    """Learn each prototype's vote for each class, (prototypes, classes). A row sums to 1."""
    require_memory(48 * len(graph.codes) * classes, "Boosting's weight for each series and class", "Leave out boost.")
    is_own_class = graph.codes[:, None] == np.arange(classes)
    mean_of_neighbors = _averaging(graph.voting, len(graph.prototype_codes))
    log_weights = np.zeros(is_own_class.shape)
    votes = first_votes = _count_votes(graph, np.ones(len(graph.codes)), classes)
    total = np.zeros(votes.shape)
    for _ in range(rounds if classes > 1 else 0):
        weights = np.where(is_own_class, 0.0, np.exp(np.maximum(log_weights, _LEAST_LOG_WEIGHT)))
        weights /= weights.sum()
        votes = _count_votes(graph, weights.sum(axis=1), classes)
        plausibility = mean_of_neighbors @ votes
        lead = plausibility[is_own_class][:, None] - plausibility  # of each series' own class over each other
        loss = max(float((weights * (1 - lead)).sum()) / 2, _LEAST_LOSS)
        if loss >= 0.5:
            break
        say = np.log((1 - loss) / loss)
        total += say * votes
        log_weights -= say * (1 + lead) / 2
        log_weights -= log_weights[~is_own_class].max()
        log_weights[is_own_class] = 0.0
    # Where no round beats chance, the first stands alone.
    return total / total.sum(axis=1, keepdims=True) if total.any() else first_votes


def _averaging(lists: Indices, prototypes: int) -> csr_array:
    """Build the matrix that takes, for each series, the mean over the prototypes that it lists."""
    rows, ranks = np.nonzero(lists >= 0)
    shares = 1 / np.bincount(rows)[rows]
    return csr_array((shares, (rows, lists[rows, ranks])), shape=(len(lists), prototypes))


def _count_votes(graph: VotingGraph, weights: Floats, classes: int) -> Floats:
    """Count HFNN's votes without smoothing, where each series counts with its weight."""
    prototypes = np.arange(len(graph.prototype_codes))
    rows, ranks = np.nonzero(graph.counted >= 0)
    votes = np.zeros((len(prototypes), classes))
    np.add.at(votes, (graph.counted[rows, ranks], graph.codes[rows]), weights[rows])
    if graph.own_rows is not None:
        # A prototype that is no row of the training set counts as an average one.
        own_weights = np.where(graph.own_rows < 0, weights.mean(), weights[graph.own_rows])
        votes[prototypes, graph.prototype_codes] += own_weights
    is_unlisted = ~votes.any(axis=1)
    votes[is_unlisted, graph.prototype_codes[is_unlisted]] = 1.0
    return votes / votes.sum(axis=1, keepdims=True)
