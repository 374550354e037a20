import numpy as np

from tsinsight.data.series import Indices
from tsinsight.distances.base import Distances
from tsinsight.selection.base import Selector
from tsinsight.selection.edited import VOTERS, edit, enemy_distances
from tsinsight.selection.search.shrinking import ShrinkingNeighbors
from tsinsight.support import progress


class Drop3(Selector):
    """DROP3 (Wilson and Martinez, 2000): after `EditedNN`, drop each series that its associates do not need.

    It finds its own size. See `Selector` for the arguments.
    """

    def select(self, distances: Distances, labels: Indices) -> Indices:
        rows, codes = edit(distances, labels), labels.tolist()
        kept = np.isin(np.arange(len(labels)), rows)
        # One more than vote, to know who would step in.
        neighbors = ShrinkingNeighbors(distances, kept, np.ones(len(labels), bool), VOTERS + 1)
        associates: list[set[int]] = [set() for _ in codes]

        def enrol(voter: int) -> None:
            for row, _ in neighbors.of(voter)[:VOTERS]:
                associates[row].add(voter)

        def is_right(voter: int, nearest: list[int]) -> bool:
            votes = [codes[row] for row in nearest[:VOTERS]]
            return max(votes, key=votes.count, default=None) == codes[voter]

        for voter in range(len(codes)):
            enrol(voter)
        order = rows[np.argsort(-enemy_distances(distances, labels, rows), kind="stable")]
        with progress.task("Dropping", len(order)) as advance:
            for row in order.tolist():
                gain = 0
                for voter in associates[row]:
                    nearest = [other for other, _ in neighbors.of(voter)]
                    gain += is_right(voter, [other for other in nearest if other != row]) - is_right(voter, nearest)
                if gain >= 0:
                    kept[row] = False
                    for voter in associates[row]:
                        enrol(voter)
                advance(1)
        return np.flatnonzero(kept)
