import numpy as np
from numpy.random import RandomState

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, Metric
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.neighbors.precomputed import MatrixIndex
from tsinsight.selection import shortlist
from tsinsight.selection.base import Seed
from tsinsight.selection.budget import BudgetSelector
from tsinsight.selection.outliers import find_outliers, neighbors_needed
from tsinsight.selection.swaps import improve
from tsinsight.support.arguments import check_flag


class SwapSelector(BudgetSelector):
    """Medoids and margin selection both search by swaps, from the medoids of each class."""

    def __init__(
        self,
        keep: int | float | str = "10%",
        *,
        metric: MetricArgument = None,
        min_per_class: int = 1,
        random_state: Seed = 0,
        class_weight: str | None = None,
        skip_outliers: bool = True,
    ) -> None:
        super().__init__(
            keep, metric=metric, min_per_class=min_per_class, random_state=random_state, class_weight=class_weight
        )
        self.skip_outliers = skip_outliers

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        check_flag(self.skip_outliers, "skip_outliers")

    def _class_medoids(
        self, distances: Index, labels: Indices, quotas: Indices, random: RandomState
    ) -> tuple[Indices, Indices]:
        """Return the medoids of all classes, and the outliers, which are never among them."""
        medoids, outliers = [], []
        for label in np.flatnonzero(quotas):
            rows = np.flatnonzero(labels == label)
            kept, skipped = _medoids(distances, rows, int(quotas[label]), self.skip_outliers, random)
            medoids.append(rows[kept])
            outliers.append(rows[skipped])
        return np.concatenate(medoids), np.concatenate(outliers)


class MedoidSelector(SwapSelector):
    """Per-class k-medoids: within each class, minimise the summed distance to the nearest kept series.

    It needs no labels: without y, all series are one class.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up, and is shared among the classes by size.
    `class_weight="balanced"` gives each class an equal part of it. With `skip_outliers`, no series is kept that lies
    far from the rest of its class, alone or in a small clump. See `Selector` for the rest.

    Notes
    -----
    Outliers are passed over unless the budget needs them. Let k be three times the number of series that a prototype
    stands for, within 5 to 32 and under half the class. A series is an outlier if both hold:

    - Its k-th neighbour in the class is farther than the median of those distances, by three robust deviations (1.48
      MAD).
    - With one walker on each series, and five steps to a random one of the k neighbours, fewer than 0.2 walkers end on
      it.

    So a far clump that is well below k series counts too, and a larger one is a part of its class. At most the farthest
    tenth of a class are outliers, or five series if that is more.

    References
    ----------
    Schubert and Rousseeuw, "Fast and eager k-medoids clustering: O(k) runtime improvement of the PAM, CLARA, and
    CLARANS algorithms", Information Systems 101, 2021, doi:10.1016/j.is.2021.101804.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.MedoidSelector(2).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).sample_indices_
    array([1, 4])
    >>> ts.MedoidSelector(2).fit([[0], [1], [2], [7], [8], [9]]).sample_indices_
    array([1, 4])
    """

    needs_labels = False

    def select(self, distances: Index, labels: Indices) -> Indices:
        return self._class_medoids(distances, labels, self._quotas(labels), self._random())[0]


def _medoids(
    distances: Index, rows: Indices, count: int, skip_outliers: bool, random: RandomState
) -> tuple[Indices, Indices]:
    """Return the places in `rows` of their `count` medoids, and of their outliers."""
    outliers, one_class = np.empty(0, np.intp), np.zeros(len(rows), np.intp)
    if count == len(rows):
        return np.arange(count), outliers
    k = neighbors_needed(len(rows), count)
    if shortlist.fits_whole(len(rows)):
        matrix = distances.matrix(rows, rows)
        if skip_outliers:
            outliers = find_outliers(MatrixIndex.of(matrix).graph(k), count)
        around = shortlist.from_matrix(matrix, np.inf, outliers)
    else:
        graph = shortlist.graph_among(distances, rows, k)
        if skip_outliers:
            outliers = find_outliers(graph, count)
        candidates = shortlist.choose_candidates(graph, one_class, count, outliers, random)
        around = shortlist.from_shortlist(distances, rows, one_class, candidates)
    # Emptying the only slot must have a finite price, or swaps could not be compared.
    np.minimum(around.reach, around.of_series.distances.max(), out=around.reach)
    start = random.choice(around.candidates, count, replace=False)
    return improve(around, one_class, start, np.zeros(1, np.intp), random, margin=False), outliers
