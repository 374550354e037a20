"""SUCCESS, by Boruvka's rounds: each group without a label joins the group that is nearest to it.

Pairs are ordered by their distance, then by their lower row, then by their higher one. Each series holds a short list
of its nearest outside its group, and is searched for again only when its group cannot be settled without that.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Index
from tsinsight.support import progress

_LISTED = 12
_NO_ROW = np.iinfo(np.intp).max


def success(distances: Index, given: Indices) -> Indices:
    """For each series, the one among the rows `given` whose label it takes. The distances must be symmetric."""
    stand_ins = _stand_ins(distances, given)
    forest = _Forest(distances, np.unique(stand_ins), given)
    with progress.task("Spreading labels", len(forest.open)) as advance:
        while waiting := len(forest.open):
            forest.grow()
            advance(waiting - len(forest.open))
    sources = np.empty(len(distances), np.intp)
    sources[forest.groups[given]] = given
    return sources[forest.groups[stand_ins]]


def _stand_ins(distances: Index, given: Indices) -> Indices:
    """Unlabelled copies of a series end in one group, so the first stands for all. Else they would fill every list."""
    stand_ins = np.arange(len(distances))
    rest = np.setdiff1d(stand_ins, given)
    _, firsts, places = np.unique(distances.duplicates()[rest], return_index=True, return_inverse=True)
    stand_ins[rest] = rest[firsts[places]]
    return stand_ins


class _Forest:
    """The groups so far. `open` holds the rows whose group has no label; `near` and `listed` have a list for each."""

    def __init__(self, distances: Index, rows: Indices, given: Indices) -> None:
        self.distances, self.rows, self.given = distances, rows, given
        self.groups = np.arange(len(distances))
        self.open = np.setdiff1d(rows, given)
        self.near, self.listed = distances.nearest(_LISTED, None if len(rows) == len(distances) else rows, self.open)

    def grow(self) -> None:
        """Join the groups that the lists settle or, if there are none, all groups after a search."""
        starts, ends, is_doubtful = self._shortest_links()
        if not len(starts):
            self._list_again(is_doubtful)
            starts, ends, _ = self._shortest_links()
        if not len(starts):
            raise ValueError("Some series are infinitely far from all that have a label. Scale the values down.")
        total = len(self.groups)
        links = coo_array((np.ones(len(starts)), (self.groups[starts], self.groups[ends])), shape=(total, total))
        # Each link starts in another group without a label, so no chain of them joins two labels.
        self.groups = connected_components(links, directed=False)[1][self.groups]
        is_open = ~np.isin(self.groups[self.open], self.groups[self.given])
        self.open, self.near, self.listed = self.open[is_open], self.near[is_open], self.listed[is_open]

    def _shortest_links(self) -> tuple[Indices, Indices, NDArray[np.bool_]]:
        """The two ends of the shortest link out of each group that the lists settle, and the rows that leave doubt."""
        own = self.groups[self.open]
        is_outside = (self.listed >= 0) & (self.groups[self.listed] != own[:, None])
        has_link = is_outside.any(axis=1)
        places, columns = np.flatnonzero(has_link), is_outside.argmax(axis=1)[has_link]
        starts, ends, lengths = self.open[places], self.listed[places, columns], self.near[places, columns]
        order = np.lexsort((np.maximum(starts, ends), np.minimum(starts, ends), lengths))
        best = order[np.unique(self.groups[starts[order]], return_index=True)[1]]

        shortest = np.full(len(self.groups), np.inf)
        shortest[self.groups[starts[best]]] = lengths[best]
        # A list that lies wholly inside its group still shows that nothing outside is nearer than its end.
        is_doubtful = ~has_link & (self.near[:, -1] <= shortest[own])
        settled = best[~np.isin(self.groups[starts[best]], own[is_doubtful])]
        return starts[settled], ends[settled], is_doubtful

    def _list_again(self, is_doubtful: NDArray[np.bool_]) -> None:
        """Give these rows new lists, from outside their groups."""
        places = np.flatnonzero(is_doubtful)
        self.near[places], self.listed[places] = np.inf, -1
        is_among_them = np.isin(self.groups[self.rows], self.groups[self.open[places]])
        self._offer(places, self.rows[~is_among_them])
        self._search_between(places, self.rows[is_among_them])

    def _search_between(self, places: Indices, rows: Indices) -> None:
        """Each half of the groups of `rows` searches the other, and so on, which meets each pair once."""
        groups = np.unique(self.groups[rows])
        if len(groups) < 2:
            return
        middle = groups[len(groups) // 2]
        is_low_place, is_low_row = self.groups[self.open[places]] < middle, self.groups[rows] < middle
        for side in (True, False):
            self._offer(places[is_low_place == side], rows[is_low_row != side])
            self._search_between(places[is_low_place == side], rows[is_low_row == side])

    def _offer(self, places: Indices, among: Indices) -> None:
        near, listed = self.distances.nearest(_LISTED, among, self.open[places])
        self.near[places], self.listed[places] = _nearest_of(
            np.hstack([self.near[places], near]), np.hstack([self.listed[places], listed])
        )


def _nearest_of(near: Floats, listed: Indices) -> tuple[Floats, Indices]:
    order = np.lexsort((np.where(listed < 0, _NO_ROW, listed), near))[:, :_LISTED]
    return np.take_along_axis(near, order, axis=1), np.take_along_axis(listed, order, axis=1)
