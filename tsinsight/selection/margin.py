import numpy as np

from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.neighbors.precomputed import MatrixIndex
from tsinsight.selection import shortlist
from tsinsight.selection.medoids import SwapSelector
from tsinsight.selection.swaps import improve


class MarginSelector(SwapSelector):
    """Keep the series under which each training series is much nearer to its own class than to any other.

    From the per-class medoids, it swaps prototypes while a smooth leave-one-out accuracy rises. Past about
    11,000 series it chooses from a shortlist of hubs, and holds no matrix.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. With `skip_outliers`, no series is kept that lies
    far from the rest of its class, alone or in a small clump. See `Selector` for the rest.

    Notes
    -----
    Let a and b be a training series' distances to the nearest kept series of its own class and of another, leaving
    itself out. Its margin is m = (b - a) / (a + b), and the objective is the sum of z / (1 + |z|), with z = 10 m.
    Prototypes may move from one class to another. A pass of swaps takes O(n^2).

    The whole matrix is used while it takes at most 1 GB. Past that, the candidates are each class's best hubs, six per
    prototype, and each series lists only its 96 nearest friends and enemies among them. Memory then grows in proportion
    to n. `MedoidSelector` does the same for a class of that size, and defines the outliers.

    References
    ----------
    The method is tsinsight's own. It prices its swaps as FasterPAM does:

    Schubert and Rousseeuw, "Fast and eager k-medoids clustering: O(k) runtime improvement of the PAM, CLARA, and
    CLARANS algorithms", Information Systems 101, 2021, doi:10.1016/j.is.2021.101804.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> model = ts.NeighborsClassifier(selector=ts.MarginSelector(8)).fit(data.X_train, data.y_train)
    >>> len(model.prototypes_), model.score(data.X_test, data.y_test) > 0.9
    (8, True)
    """

    def select(self, distances: Index, labels: Indices) -> Indices:
        quotas, random = self._quotas(labels), self._random()
        if shortlist.fits_whole(len(labels)):
            matrix = distances.matrix()
            start, outliers = self._class_medoids(MatrixIndex.of(matrix), labels, quotas, random)
            around = shortlist.from_matrix(matrix, np.inf, outliers)
        else:
            rows = np.arange(len(labels))
            start, outliers = self._class_medoids(distances, labels, quotas, random)
            graph = distances.graph(shortlist.HUB_K)
            hubs = shortlist.choose_candidates(graph, labels, len(start), outliers, random)
            around = shortlist.from_shortlist(distances, rows, labels, np.union1d(hubs, start))
        return improve(around, labels, start, self._reserved(labels, quotas.sum()), random, margin=True)
