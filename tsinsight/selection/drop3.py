from collections import defaultdict

import numpy as np

from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.selection.base import Selector
from tsinsight.selection.edited import VOTERS, edit, enemy_distances
from tsinsight.selection.shrinking import Mask, ShrinkingNeighbors
from tsinsight.support import progress


class Drop3(Selector):
    """DROP3 (Wilson and Martinez, 2000): after `EditedNN`, drop each series that its associates do not need.

    It finds its own size. See `Selector` for the arguments.

    Notes
    -----
    It visits the series by falling distance to their nearest of another class. One is dropped if the training series
    that have it among their 3 nearest kept ones do no worse without it.

    References
    ----------
    Wilson and Martinez, "Reduction techniques for instance-based learning algorithms", Machine Learning 38(3), 2000,
    doi:10.1023/A:1007626913721.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = ts.Drop3().fit_resample(data.X_train, data.y_train)
    >>> len(data.X_train), len(X)
    (100, 30)
    """

    def select(self, distances: Index, labels: Indices) -> Indices:
        distances = distances.for_ranking()
        rows = edit(distances, labels)
        order = rows[np.argsort(-enemy_distances(distances, labels, rows), kind="stable")]
        associates = _Associates(distances, labels, np.isin(np.arange(len(labels)), rows))
        with progress.task("Dropping", len(order)) as advance:
            for row in order.tolist():
                associates.drop_unless_needed(row)
                advance(1)
        return np.flatnonzero(associates.kept)


class _Associates:
    """This tracks who has whom among its voters. Duplicates are dealt with together, since they may be thousands."""

    def __init__(self, distances: Index, labels: Indices, kept: Mask) -> None:
        self.kept, self._labels = kept, labels.tolist()
        # One more than vote, to know who would step in.
        self._neighbors = ShrinkingNeighbors(distances, distances.duplicates(), kept, np.ones_like(kept), VOTERS + 1)
        self._crowded = (np.bincount(distances.duplicates(), minlength=len(kept)) > VOTERS + 1).tolist()
        self._of_site: list[set[int]] = [set() for _ in labels]
        self._tied: defaultdict[int, set[int]] = defaultdict(set)  # those of a crowded site that have another as near
        self._weights = [1] * len(labels)
        self._speakers: dict[tuple[int, int], int] = {}
        for row in np.flatnonzero(~kept).tolist():
            self._join_dropped_duplicates(row)
        for row in range(len(labels)):
            self._enrol(row)

    def drop_unless_needed(self, row: int) -> None:
        affected = [associate for associate in self._affected_by(row) if self._weights[associate]]
        gain = 0
        for associate in affected:
            nearest = [other for _, other in self._neighbors.of(associate)]
            without = [other for other in nearest if other != row]
            gain += self._weights[associate] * (self._is_right(associate, without) - self._is_right(associate, nearest))
        if gain >= 0:
            self.kept[row] = False
            self._join_dropped_duplicates(row)
            for associate in affected:
                self._enrol(associate)

    def _affected_by(self, row: int) -> set[int]:
        site, duplicates = self._neighbors.site_of[row], self._neighbors.first_kept(row, VOTERS + 2)
        if row not in duplicates:
            return set()
        # A duplicate of the same class steps in, unless another series is just as near.
        is_replaced = len(duplicates) == VOTERS + 2 and len({self._labels[duplicate] for duplicate in duplicates}) == 1
        return self._tied[site] if is_replaced else self._of_site[site]

    def _enrol(self, associate: int) -> None:
        for distance, row in self._neighbors.of(associate)[:VOTERS] if self._weights[associate] else []:
            site = self._neighbors.site_of[row]
            self._of_site[site].add(associate)
            if self._crowded[site] and self._neighbors.may_tie(associate, distance):
                self._tied[site].add(associate)

    def _join_dropped_duplicates(self, row: int) -> None:
        """Dropped duplicates of one class have the same neighbours, so the first speaks for all."""
        speaker = self._speakers.setdefault((self._neighbors.site_of[row], self._labels[row]), row)
        self._weights[row] -= 1
        self._weights[speaker] += 1

    def _is_right(self, associate: int, nearest: list[int]) -> bool:
        votes = [self._labels[row] for row in nearest[:VOTERS]]
        return max(votes, key=votes.count, default=None) == self._labels[associate]
