"""Naive Rank and DROP3 need nearest neighbours within a set that loses one series at a time."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, look_up

Mask: TypeAlias = NDArray[np.bool_]

# Neighbours listed beyond those asked for, to fall back on without a search. Short lists prune best,
# but a voter that has used one up is in a region that is being cleared, and will need many more.
_FIRST_SPARE, _LATER_SPARE = 6, 64


class ShrinkingNeighbors:
    """This lists each voter's k nearest among the kept. The caller owns the two masks, and only clears them.

    Duplicates form one site, named by its first row. A site has one list, and takes one place in the lists of others.
    """

    def __init__(self, distances: Index, duplicates: Indices, kept: Mask, voting: Mask, k: int) -> None:
        self._distances, self._duplicates, self._kept, self._voting, self._k = distances, duplicates, kept, voting, k
        self.site_of: list[int] = duplicates.tolist()
        self._crowds: dict[int, list[int]] = {}  # the rows of each site that has several, last first
        self._has_duplicates: list[bool] = (np.bincount(duplicates)[duplicates] > 1).tolist()
        for row in np.flatnonzero(self._has_duplicates)[::-1].tolist():
            self._crowds.setdefault(self.site_of[row], []).append(row)
        self._near = np.full((len(kept), k + _LATER_SPARE), np.inf)
        self._rows = np.full((len(kept), k + _LATER_SPARE), -1, np.intp)  # each site's first kept row, when listed
        self._exhaustive = np.zeros(len(kept), bool)  # the list holds every site with a kept row
        self._passed = [0] * len(kept)  # the entries at its head that are known to be dropped
        self._search(np.unique(duplicates[voting]), _FIRST_SPARE)

    def of(self, voter: int) -> list[tuple[float, int]]:
        """Return distances and rows, nearest first; fewer than k only if no more series are kept."""
        site, k = self.site_of[voter], self._k
        found: list[tuple[float, int]] = []
        for place in range(self._passed[site], k + _LATER_SPARE):
            if (listed := self._rows.item(site, place)) < 0:
                break
            # The usual case is spelled out, since this loop is most of the time of its callers.
            rows = (
                self.first_kept(listed, k + 1)
                if self._has_duplicates[listed]
                else [listed]
                if self._kept[listed]
                else []
            )
            if not rows:
                if place == self._passed[site]:
                    self._passed[site] += 1
                if len(found) < k:
                    continue
            distance = self._near.item(site, place)
            for row in rows:
                if row != voter:
                    found.append((distance, row))
            if len(found) >= k:
                found.sort()
                if found[k - 1] <= (distance, listed):  # all that follows is farther, or has a later row
                    return found[:k]
        if self._exhaustive[site]:
            return sorted(found)[:k]
        self._search(np.union1d(self._running_low(), [site]), _LATER_SPARE)
        return self.of(voter)

    def first_kept(self, row: int, count: int) -> list[int]:
        """Return up to `count` of the kept rows of this row's site."""
        crowd = self._crowds.get(self.site_of[row])
        if crowd is None:
            return [row] if self._kept[row] else []
        first: list[int] = []
        while crowd and len(first) < count:
            if self._kept[duplicate := crowd.pop()]:
                first.append(duplicate)
        crowd.extend(reversed(first))
        return first

    def may_tie(self, voter: int, distance: float) -> bool:
        """Tell whether several sites may lie at this distance from the voter, as one in its list does."""
        site = self.site_of[voter]
        near = self._near[site, self._rows[site] >= 0]
        return bool((near == distance).sum() > 1 or (near[-1] == distance and not self._exhaustive[site]))

    def _running_low(self) -> Indices:
        """One search serves all these sites, since its set-up costs more than a voter does."""
        is_left = (np.bincount(self._duplicates[self._kept], minlength=len(self._kept)) > 0)[self._duplicates]
        sites = np.unique(self._duplicates[self._voting])
        sites = sites[~self._exhaustive[sites]]
        rows = self._rows[sites]
        return sites[(is_left[rows] & (rows >= 0)).sum(axis=1) <= self._k + 1]

    def _search(self, sites: Indices, spare: int) -> None:
        depth, kept = self._k + spare, np.flatnonzero(self._kept)
        firsts = np.sort(kept[np.unique(self._duplicates[kept], return_index=True)[1]])
        if len(firsts) and len(sites):
            index = self._distances.subset(firsts)
            self._near[sites, :depth], places = index.kneighbors(self._distances.queries(sites), depth)
            self._rows[sites, :depth] = look_up(firsts, places)
        self._exhaustive[sites] = len(firsts) <= depth
        for site in sites.tolist():
            self._passed[site] = 0
