"""These formulas are the three reductions.

A series' plain distances to the training set have the mean m and the population deviation v. s is that to its k-th
nearest, and r the mean of those k. With Q the normal upper tail, the plain distance d between q and x becomes:

- "nicdm": d / sqrt(r_q r_x)
- "local-scaling": 1 - exp(-d^2 / (s_q s_x))
- "mutual-proximity": 1 - Q((d - m_q) / v_q) Q((d - m_x) / v_x), which is above 0 even at d = 0

Prototypes keep their statistics from the full set. Under the first two, a query gets its own from the prototypes,
which changes its distances after selection, but not its ranking.

Statistics are an array whose last axis holds a series' numbers. The last of those is the one that is divided by.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr

from tsinsight.data.series import Floats

_LARGEST_KEY = 1e300  # inf marks a place that is vacant


@dataclass(frozen=True)
class Reduction(ABC):
    k: int = 10
    gives_keys: bool = False  # in place of distances, for those who only compare them

    statistics: ClassVar[tuple[str, ...]]  # their names in a model file
    is_local: ClassVar[bool]  # a series has one scale, from its k nearest; a query's does not change its ranking
    saturates: ClassVar[bool] = True  # far out, distances round to 1

    def neighbors_among(self, count: int) -> int:
        return max(1, min(self.k, count - 1))

    @abstractmethod
    def summarize(self, distances: Floats, count: int) -> Floats:
        """Turn each row's distances to a set of `count` series into statistics, which are not yet floored.

        A local reduction needs only those to the nearest.
        """

    def keys(self, distances: Floats, own: Floats, others: Floats) -> Floats:
        """Return numbers in the order of the reduced distances, which do not saturate. `own` has a row for each row."""
        with np.errstate(over="ignore"):
            return np.minimum(self._keys(distances, own[:, None], others), _LARGEST_KEY)

    def to_distances(self, keys: Floats) -> Floats:
        if self.gives_keys:
            return keys
        with np.errstate(over="ignore"):
            return np.where(keys < np.inf, self._to_distances(keys), np.inf)

    @abstractmethod
    def _keys(self, distances: Floats, own: Floats, others: Floats) -> Floats:
        """This is symmetric in the two sides to the last bit."""

    @abstractmethod
    def _to_distances(self, keys: Floats) -> Floats: ...


class LocalReduction(Reduction):
    statistics = ("scales",)
    is_local = True

    def summarize(self, distances: Floats, count: int) -> Floats:
        k = self.neighbors_among(count)
        if distances.shape[1] < k:
            return np.zeros((len(distances), 1))
        nearest = np.sort(np.partition(distances, k - 1, axis=1)[:, :k], axis=1)
        return np.nan_to_num(self._scales(nearest), posinf=0)[:, None]

    @abstractmethod
    def _scales(self, nearest: Floats) -> Floats: ...

    def _keys(self, distances: Floats, own: Floats, others: Floats) -> Floats:
        return distances / (np.sqrt(own[..., 0]) * np.sqrt(others[..., 0]))


class Nicdm(LocalReduction):
    saturates = False

    def _scales(self, nearest: Floats) -> Floats:
        # A running sum adds in one fixed order, so the batch cannot change the last bit.
        return nearest.cumsum(axis=1)[:, -1] / nearest.shape[1]

    def _to_distances(self, keys: Floats) -> Floats:
        return keys


class LocalScaling(LocalReduction):
    def _scales(self, nearest: Floats) -> Floats:
        return nearest[:, -1]

    def _to_distances(self, keys: Floats) -> Floats:
        return -np.expm1(-np.square(keys))


class MutualProximity(Reduction):
    statistics = ("means", "deviations")
    is_local = False

    def summarize(self, distances: Floats, count: int) -> Floats:
        if not distances.shape[1]:
            return np.zeros((len(distances), 2))
        # From 0 to 1, so that no square overflows, and equal distances deviate by exactly 0.
        least, span = distances.min(axis=1), np.ptp(distances, axis=1)
        shares = np.ascontiguousarray((distances - least[:, None]) / np.where(span > 0, span, 1.0)[:, None])
        return np.column_stack([least + span * shares.mean(axis=1), span * shares.std(axis=1)])

    def _keys(self, distances: Floats, own: Floats, others: Floats) -> Floats:
        """A key is minus the log of the product of the two upper tails."""
        own_tail, other_tail = (log_ndtr((side[..., 0] - distances) / side[..., 1]) for side in (own, others))
        return 0.0 - (own_tail + other_tail)  # never -0.0

    def _to_distances(self, keys: Floats) -> Floats:
        return -np.expm1(-keys)


REDUCTIONS: dict[str, Reduction] = {
    "nicdm": Nicdm(),
    "local-scaling": LocalScaling(),
    "mutual-proximity": MutualProximity(),
}


def floored(statistics: Floats, known: Floats) -> Floats:
    """A scale or deviation of 0 becomes the least of the `known` that is above 0.

    So a crowd of duplicates counts as the densest place in the set. A tiny floor would put it out of any query's reach.
    """
    positive = known[known[:, -1] > 0, -1]
    result = statistics.copy()
    result[result[:, -1] == 0, -1] = positive.min() if len(positive) else 1.0
    return result
