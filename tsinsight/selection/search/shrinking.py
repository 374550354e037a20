"""Nearest neighbours within a set that loses one series at a time."""

from typing import Any

import numpy as np

from tsinsight.distances.base import Distances

# Neighbours listed beyond those asked for, to fall back on without a search. Short lists prune best,
# but a voter that has used one up is in a region that is being cleared, and will need many more.
_FIRST_SPARE, _LATER_SPARE = 5, 64


class ShrinkingNeighbors:
    """Each voter's k nearest among the kept. The caller owns the masks `kept` and `voting`, and only clears them."""

    def __init__(self, distances: Distances, kept: Any, voting: Any, k: int) -> None:
        self._distances, self._kept, self._voting, self._k = distances, kept, voting, k
        self._near = np.full((len(kept), k + _LATER_SPARE), np.inf)
        self._rows = np.full((len(kept), k + _LATER_SPARE), -1, np.intp)
        self._exhaustive = np.zeros(len(kept), bool)  # the list holds every kept series
        self._passed = [0] * len(kept)  # the entries at its head that are known to be dropped
        self._search(np.flatnonzero(voting), _FIRST_SPARE)

    def of(self, voter: int) -> list[tuple[int, float]]:
        """Rows and distances, nearest first; fewer than k only if no more series are kept."""
        found: list[tuple[int, float]] = []
        for place in range(self._passed[voter], self._k + _LATER_SPARE):
            if (row := self._rows.item(voter, place)) < 0:
                break
            if self._kept[row]:
                found.append((row, self._near.item(voter, place)))
                if len(found) == self._k:
                    return found
            elif not found:
                self._passed[voter] = place + 1
        if self._exhaustive[voter]:
            return found
        # One search serves all whose lists are running low, since its set-up costs more than a voter does.
        running_low = (self._kept[self._rows] & (self._rows >= 0)).sum(axis=1) <= self._k
        self._search(np.flatnonzero(self._voting & running_low & ~self._exhaustive), _LATER_SPARE)
        return self.of(voter)

    def _search(self, voters: Any, spare: int) -> None:
        depth = self._k + spare
        near, rows = self._distances.nearest(depth, among=np.flatnonzero(self._kept), of=voters)
        self._near[voters, :depth], self._rows[voters, :depth], self._exhaustive[voters] = near, rows, rows[:, -1] < 0
        for voter in voters.tolist():
            self._passed[voter] = 0
