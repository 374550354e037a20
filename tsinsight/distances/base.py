"""What selectors and classifiers may ask about distances."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from tsinsight.data.series import Floats, Indices


class Reference(ABC):
    """Some series of a training set, as a fitted model holds them: distances from new queries to those."""

    radius: int | None = None

    def local(self) -> "Reference":
        """The same without a cluster, which a fitted model outlives."""
        return self

    @abstractmethod
    def check(self, X: Any) -> Any:
        """The queries in the form that the other methods take. It has a length, and can be sliced."""

    @abstractmethod
    def matrix(self, queries: Any) -> Floats: ...

    @abstractmethod
    def nearest(self, queries: Any, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]: ...


class Distances(ABC):
    """Distances within one training set. `of` and `among` are arrays of row numbers; None is every row."""

    radius: int | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        """The distance from each series of `of` to each of `among`. Treat it as read-only."""

    def nearest(self, k: int = 1, among: Indices | None = None, of: Indices | None = None) -> tuple[Floats, Indices]:
        """For each series of `of`, the distances and row numbers of its k nearest in `among`, itself left out.

        Equal distances go to the lower row. Places that cannot be filled hold inf and -1.
        """
        everyone = np.arange(len(self))
        among = None if among is None else np.unique(among)
        rows = everyone if among is None else among
        skip = places_in(rows, len(self))[everyone if of is None else of]
        if not len(rows) or not len(skip):
            return np.full((len(skip), k), np.inf), np.full((len(skip), k), -1, np.intp)
        distances, places = self.reference(among).nearest(self.queries(of), k, skip)
        return distances, look_up(rows, places)

    @abstractmethod
    def reference(self, among: Indices | None = None) -> Reference: ...

    @abstractmethod
    def queries(self, of: Indices | None = None) -> Any:
        """Training series as queries for a `Reference`."""

    @abstractmethod
    def as_array(self) -> Floats:
        """The training set for estimators from elsewhere: normalised, if the metric normalises."""

    @abstractmethod
    def fingerprints(self) -> list[bytes]:
        """One per series, equal for series with equal values."""


def places_in(rows: Indices, total: int) -> Indices:
    """For each of `total` rows, its place in `rows`, or -1."""
    places = np.full(total + 1, -1, np.intp)
    places[rows] = np.arange(len(rows))
    return places[:total]


def look_up(table: Indices, indices: Indices) -> Indices:
    """`table[indices]`, where -1, a vacant place, stays -1."""
    return np.where(indices < 0, -1, table[indices])
