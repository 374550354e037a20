"""k-means works on the vectors of the parts distance, after it has brought their leading components closer in size.

It is scikit-learn's, with ten starts, on five more of the leading components than there are clusters. Each is divided
by its deviation to the power 0.75, so that the first does not decide alone, and the vector is brought back to length 1.
With fewer than four series a component, the power falls in proportion.

The parts tell even an idle sensor's noise apart. So series whose deviation is under 5% of the set's 98th percentile
weigh, all together, at most a quarter as much as the others.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from tsinsight.clustering.rounds import Partition
from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.neighbors.euclidean import euclidean_neighbors, pack_vectors
from tsinsight.neighbors.parts_distance import VectorIndex

_SPARE_COMPONENTS = 5  # beyond the number of clusters
_WHITENING = 0.75  # the power of its deviation that a component is divided by; else the first decides nearly alone
_SERIES_PER_COMPONENT = 4  # fewer series are whitened less, or they would all lie equally far apart
_LEAST_DEVIATION = 1e-6  # the vectors are float32 of length 1, so less is rounding
_STARTS = 10


@dataclass(frozen=True, eq=False)
class Means:
    scales: Floats32  # of the leading components
    points: Floats32  # (clusters, those components)

    def nearest(self, vectors: Floats32) -> tuple[Floats, Indices]:
        """Return each vector's distance to its nearest mean, and that mean's place."""
        queries, nobody = _whitened(vectors, self.scales), np.full(len(vectors), -1, np.intp)
        distances, places = euclidean_neighbors(queries, pack_vectors(self.points), len(self.points), 1, nobody, 1)
        return distances[:, 0], places[:, 0]


def _whitened(vectors: Floats32, scales: Floats32) -> Floats32:
    points = vectors[:, : len(scales)] * scales
    norms = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(norms > 0, norms, 1)


def k_means(index: VectorIndex, count: int, random: RandomState) -> tuple[Partition, Means, int]:
    """Return the partition, whose centres are the members nearest to the means; the means; and the rounds run."""
    leading, weights = index.vectors[:, : count + _SPARE_COMPONENTS].astype(np.float64), index.weights()
    centred = leading - np.average(leading, axis=0, weights=weights)
    deviations = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    power = _WHITENING * min(1.0, len(index) / (_SERIES_PER_COMPONENT * leading.shape[1]))
    scales = (np.where(deviations > _LEAST_DEVIATION, deviations, np.inf) ** -power).astype(np.float32)
    points = _whitened(index.vectors, scales)
    count = min(count, len(np.unique(points, axis=0)))
    with threadpool_limits(1):  # on several threads, the sums depend on which finishes first
        fitted = KMeans(count, n_init=_STARTS, random_state=random).fit(
            points.astype(np.float64), sample_weight=weights
        )
    means = Means(scales, fitted.cluster_centers_.astype(np.float32))
    distances, places = means.nearest(index.vectors)
    used, clusters = np.unique(places, return_inverse=True)
    by_distance = np.argsort(distances, kind="stable")
    rows = by_distance[np.unique(clusters[by_distance], return_index=True)[1]]
    return Partition(index.subset(rows), rows, clusters, distances), Means(scales, means.points[used]), fitted.n_iter_
