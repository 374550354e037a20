"""The rounds of clustering by hubs: seed the centres, assign each series to its nearest, update, and repeat.

N(x) counts the series that have x among their 10 nearest, and is found once. The first centres are drawn by greedy
k-means++. A cluster's centre in round t is:

- "k-hubs": its member with the largest N.
- "ghpc": that member with probability min(1, t / 20), and otherwise one drawn in proportion to N^2.
- "ghpkm": as "ghpc", but the cluster's mean takes the place of its largest hub.

Of members with equal N, the one whose own neighbours are nearest wins. Once nothing is random, the rounds stop when no
series changes its cluster, or after 100. The result is the round with the least `inertia_`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from tsinsight.clustering.averaging import Averager
from tsinsight.data.series import Floats, Indices, concatenate
from tsinsight.neighbors.base import Index
from tsinsight.neighbors.elastic import as_elastic
from tsinsight.neighbors.graph import NeighborGraph
from tsinsight.support import progress

MOST_ROUNDS = 100
_RANDOM_ROUNDS = 20
_K = 10  # at which occurrences are counted


@dataclass(frozen=True, eq=False)
class Partition:
    centres: Index
    rows: Indices  # the series that each centre is; -1 for a mean
    clusters: Indices  # per series, its centre's place
    distances: Floats  # per series, to its centre

    @property
    def inertia(self) -> float:
        return float(self.distances @ self.distances)

    @property
    def cost(self) -> tuple[int, float]:
        """Lower is better: first the clusters that have no series, then the summed squares."""
        return len(self.rows) - len(np.unique(self.clusters)), self.inertia

    def without_empty_clusters(self) -> "Partition":
        kept, clusters = np.unique(self.clusters, return_inverse=True)
        return Partition(self.centres.subset(kept), self.rows[kept], clusters, self.distances)

    def members(self) -> list[Indices]:
        sizes = np.bincount(self.clusters, minlength=len(self.rows))
        return np.split(np.argsort(self.clusters, kind="stable"), np.cumsum(sizes)[:-1])


@dataclass(frozen=True, eq=False)
class Hubs:
    occurrences: Indices  # N
    ranks: Indices  # 0 for the largest N; of equals, first the series whose own neighbours are nearest

    @classmethod
    def count(cls, graph: NeighborGraph) -> "Hubs":
        occurrences = graph.occurrences()
        return cls(occurrences, np.argsort(np.lexsort((graph.distances.sum(axis=1), -occurrences))))

    def largest(self, members: Indices) -> int:
        return int(members[self.ranks[members].argmin()])

    def draw(self, members: Indices, random: RandomState) -> int:
        """In proportion to N squared; evenly, if no member is anyone's neighbour."""
        weights = self.occurrences[members] ** 2.0
        return int(random.choice(members, p=weights / weights.sum() if weights.any() else None))


def seed_centres(distances: Index, count: int, random: RandomState) -> Indices:
    """Greedy k-means++. Gives fewer than `count` rows if all other series lie at distance 0 from those."""
    seeds = [random.randint(len(distances))]
    squares = _squares_to(distances, np.array(seeds))[:, 0]
    trials = 2 + int(math.log(count))
    while len(seeds) < count and squares.any():
        candidates = random.choice(len(squares), trials, p=squares / squares.sum())
        with_each = np.minimum(squares[:, None], _squares_to(distances, candidates))
        best = with_each.sum(axis=0).argmin()
        seeds.append(candidates[best])
        squares = with_each[:, best]
    return np.array(seeds)


def _squares_to(distances: Index, rows: Indices) -> Floats:
    squares = distances.matrix(None, rows) ** 2
    squares[rows, np.arange(len(rows))] = 0.0  # whatever a precomputed matrix has on its diagonal
    return squares


def best_round(distances: Index, count: int, method: str, random: RandomState) -> tuple[Partition, int]:
    """Return the partition of the round that costs least, and the number of rounds."""
    best, rounds = None, 0
    with progress.task("Clustering", None) as advance:
        for partition in run_rounds(distances, seed_centres(distances, count, random), method, random):
            if best is None or partition.cost < best.cost:
                best = partition
            rounds += 1
            advance(1)
    assert best is not None
    return best.without_empty_clusters(), rounds


def run_rounds(distances: Index, seeds: Indices, method: str, random: RandomState) -> Iterator[Partition]:
    """The partition after each round, up to a fixed point."""
    averager = Averager(as_elastic(distances)) if method == "ghpkm" else None
    hubs, partition = (
        Hubs.count(distances.graph(max(1, min(_K, len(distances) - 1)))),
        _around_members(distances, seeds),
    )
    for number in range(1, MOST_ROUNDS + 1):
        certainty = 1.0 if method == "k-hubs" else min(1.0, number / _RANDOM_ROUNDS)
        rows = _next_centres(partition, hubs, certainty, averager is not None, random)
        previous = partition
        if averager is None:
            partition = _around_members(distances, rows)
        else:
            partition = _around_means(distances, rows, previous, averager)
        yield partition
        if certainty == 1 and np.array_equal(partition.clusters, previous.clusters):
            return


def _next_centres(partition: Partition, hubs: Hubs, certainty: float, by_mean: bool, random: RandomState) -> Indices:
    """A row for each cluster, or -1 for its mean."""
    farthest = iter(np.argsort(-partition.distances, kind="stable"))
    rows = []
    for members in partition.members():
        if not len(members):  # only a mean can lose all its series
            rows.append(next(farthest))
        elif certainty < 1 and random.random_sample() >= certainty:
            rows.append(hubs.draw(members, random))
        else:
            rows.append(-1 if by_mean else hubs.largest(members))
    return np.array(rows, np.intp)


def _around_members(distances: Index, rows: Indices) -> Partition:
    # In the order of their rows, so that a tie goes to the same centre here and at `predict`.
    rows = np.sort(rows)
    near, nearest = distances.nearest(1, among=rows)
    near[rows, 0], nearest[rows, 0] = 0.0, rows
    return Partition(distances.subset(rows), rows, np.searchsorted(rows, nearest[:, 0]), near[:, 0])


def _around_means(distances: Index, rows: Indices, previous: Partition, averager: Averager) -> Partition:
    centres, is_mean = distances.series[np.maximum(rows, 0)], rows < 0
    if is_mean.any():
        groups = np.where(is_mean[previous.clusters], previous.clusters, -1)
        means = averager.means(previous.centres.series, groups)
        centres = concatenate(centres, means)[np.arange(len(rows)) + len(rows) * is_mean]
    index = distances.with_series(centres)
    near, clusters = index.kneighbors(distances.queries(), 1)
    return Partition(index, rows, clusters[:, 0], near[:, 0])
