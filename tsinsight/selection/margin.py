import numpy as np

from tsinsight.data.series import Indices
from tsinsight.distances.base import Distances
from tsinsight.distances.precomputed import MatrixDistances
from tsinsight.selection.medoids import class_medoids
from tsinsight.selection.quotas import QuotaSelector
from tsinsight.selection.search import shortlist
from tsinsight.selection.search.swaps import improve


class MarginSelector(QuotaSelector):
    """Keep the series under which each training series is much nearer to its own class than to any other.

    From the per-class medoids, it swaps prototypes while a smooth leave-one-out accuracy rises. Past about
    11,000 series it chooses from a shortlist of hubs, and holds no matrix.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.
    """

    def select(self, distances: Distances, labels: Indices) -> Indices:
        quotas, random = self._quotas(labels), self._random()
        if shortlist.fits_whole(len(labels)):
            matrix = distances.matrix()
            start = class_medoids(MatrixDistances(matrix), labels, quotas, random)
            around = shortlist.from_matrix(matrix, np.inf)
        else:
            rows = np.arange(len(labels))
            start = class_medoids(distances, labels, quotas, random)
            hubs = shortlist.choose_candidates(distances, rows, labels, len(start), random)
            around = shortlist.from_shortlist(distances, rows, labels, np.union1d(hubs, start))
        return improve(around, labels, start, self._reserved(labels, quotas.sum()), random, margin=True)
