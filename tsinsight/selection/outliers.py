"""An outlier lies far from all others, which is just why a swap search would spend a prototype on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import median_abs_deviation

from tsinsight.data.series import Indices
from tsinsight.neighbors.graph import NeighborGraph

_FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 5, 32
_SHARES = 3  # a clump is looked past if it has fewer series than so many prototypes stand for
_DEVIATIONS = 3.0
_STEPS, _DESERTED = 5, 0.2
_LARGEST_SHARE, _ALWAYS_ALLOWED = 0.1, 5  # of a class, and as a count


def neighbors_needed(size: int, quota: int) -> int:
    """Return the k of the graph that `find_outliers` needs, for a class of `size` series that keeps `quota`."""
    wanted = np.clip(_SHARES * size // max(quota, 1), _FEWEST_NEIGHBORS, _MOST_NEIGHBORS)
    return max(1, min(int(wanted), (size - 1) // 2))


def find_outliers(graph: NeighborGraph, quota: int) -> Indices:
    """Return the outliers of a class, from the graph among its series. At least `quota` others remain.

    An outlier's k-th neighbour is unusually far, and a random walk along the graph leaves it and does not come back.
    The walk spares a loose group of its own, such as the movements in a recording that is mostly idle.
    """
    (size, k), far = graph.neighbors.shape, graph.distances[:, -1]
    if k < 2 or not np.isfinite(far).all():
        return np.empty(0, np.intp)
    walkers: NDArray[Any] = np.ones(size)
    for _ in range(_STEPS):
        walkers = np.bincount(graph.neighbors.ravel(), np.repeat(walkers / k, k), size)
    is_far = far > np.median(far) + _DEVIATIONS * median_abs_deviation(far, scale="normal")
    outliers = np.flatnonzero(is_far & (walkers < _DESERTED))
    most = min(size - quota, max(_ALWAYS_ALLOWED, int(_LARGEST_SHARE * size)))
    return outliers[np.argsort(-far[outliers], kind="stable")[:most]]
