"""The neighbour graph is a value, from which hubness, INSIGHT and clustering take their counts."""

from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Indices

# INSIGHT's scores, from GN and BN.
CRITERIA = {
    "good": lambda good, bad: good,
    "relative": lambda good, bad: good / (good + bad + 1),
    "xi": lambda good, bad: good - 2 * bad,
}


class NeighborGraph(NamedTuple):
    """Each series lists its k nearest others, nearest first. A vacant place holds inf and -1."""

    distances: Floats  # (n, k)
    neighbors: Indices  # (n, k)

    def first(self, k: int) -> "NeighborGraph":
        return NeighborGraph(self.distances[:, :k], self.neighbors[:, :k])

    def occurrences(self) -> Indices:
        """Count N, the series that list each series."""
        return np.bincount(self.neighbors[self.neighbors >= 0], minlength=len(self.neighbors))

    def good_and_bad(self, codes: Indices) -> tuple[Indices, Indices]:
        """Count GN and BN, the series of its own class and of the others that list each series."""
        listed, agree = self.neighbors >= 0, codes[self.neighbors] == codes[:, None]
        good, bad = (np.bincount(self.neighbors[listed & kind], minlength=len(codes)) for kind in (agree, ~agree))
        return good, bad
