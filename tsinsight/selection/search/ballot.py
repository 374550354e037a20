"""Naive Rank's votes."""

import math

import numpy as np

from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Distances
from tsinsight.selection.search.shrinking import Mask, ShrinkingNeighbors


class Ballot:
    """Whom each voter points at, at one window, kept up to date as series are dropped."""

    def __init__(self, distances: Distances, twins: Indices, labels: Indices, kept: Mask, voting: Mask) -> None:
        self.distances = distances
        self.correct = 0  # voters that point at their own class
        self._labels, self._voting = labels.tolist(), voting
        self._weights = _weigh_voters(twins, labels, kept, voting)
        self._neighbors = ShrinkingNeighbors(distances, twins, kept, voting, 1)
        self._score = [0] * len(labels)  # GN - 2 BN
        self._choice: dict[int, int] = {}
        self._closeness: list[dict[int, float]] = [{} for _ in labels]  # per series, 1/d^2 of each of its voters
        for voter in np.flatnonzero(self._weights).tolist():
            self._cast(voter)

    def worth(self, row: int) -> tuple[int, float]:
        """GN - 2 BN, and what breaks its ties."""
        return self._score[row], math.fsum(self._closeness[row].values())

    def drop(self, row: int) -> set[int]:
        """Follow the masks, in which `row` was just cleared. Returns the series whose worth has changed."""
        changed = set()
        if not self._voting[row] and row in self._choice:
            changed.add(self._withdraw(row))
        for voter in list(self._closeness[row]):
            self._withdraw(voter)
            changed.update(self._cast(voter))
        return changed

    def _cast(self, voter: int) -> list[int]:
        for distance, row in self._neighbors.of(voter):
            self._choice[voter], weight = row, self._weights[voter]
            # Below this the sum of reciprocals could overflow, so it counts as 0.
            self._closeness[row][voter] = weight / (distance * distance) if distance > 1e-150 else math.inf
            self._count(voter, row, weight)
            return [row]
        return []

    def _withdraw(self, voter: int) -> int:
        row = self._choice.pop(voter)
        del self._closeness[row][voter]
        self._count(voter, row, -self._weights[voter])
        return row

    def _count(self, voter: int, row: int, change: int) -> None:
        if self._labels[voter] == self._labels[row]:
            self.correct += change
            self._score[row] += change
        else:
            self._score[row] -= 2 * change


def _weigh_voters(twins: Indices, labels: Indices, kept: Mask, voting: Mask) -> list[int]:
    """Dropped twins of one class vote alike, so a few speak for all. Powers of two keep their sums exact."""
    weights = voting.astype(int).tolist()
    blocs: dict[tuple[int, int], list[int]] = {}
    for row in np.flatnonzero(voting & ~kept & (np.bincount(twins)[twins] > 1)).tolist():
        blocs.setdefault((twins[row], labels[row]), []).append(row)
    for rows in blocs.values():
        for bit, row in enumerate(rows):
            weights[row] = len(rows) & (1 << bit)
    return weights
