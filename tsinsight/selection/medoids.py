from typing import Any

import numpy as np

from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.selection import shortlist
from tsinsight.selection.budget import BudgetSelector
from tsinsight.selection.swaps import improve


class MedoidSelector(BudgetSelector):
    """Per-class k-medoids: within each class, minimise the summed distance to the nearest kept series.

    `keep` is a count, or a share ("10%" or 0.1) that is rounded up, and is shared among the classes by size.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.

    References
    ----------
    Schubert and Rousseeuw, "Fast and eager k-medoids clustering: O(k) runtime improvement of the PAM, CLARA, and
    CLARANS algorithms", Information Systems 101, 2021, doi:10.1016/j.is.2021.101804.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.MedoidSelector(2).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb")).sample_indices_
    array([1, 4])
    """

    def select(self, distances: Index, labels: Indices) -> Indices:
        return class_medoids(distances, labels, self._quotas(labels), self._random())


def class_medoids(distances: Index, labels: Indices, quotas: Indices, random: Any) -> Indices:
    classes = [(np.flatnonzero(labels == label), quota) for label, quota in enumerate(quotas) if quota]
    return np.concatenate([rows[_medoids(distances, rows, int(quota), random)] for rows, quota in classes])


def _medoids(distances: Index, rows: Indices, count: int, random: Any) -> Indices:
    if count == len(rows):
        return np.arange(count)
    one_class = np.zeros(len(rows), np.intp)
    if shortlist.fits_whole(len(rows)):
        around = shortlist.from_matrix(distances.matrix(rows, rows), np.inf)
    else:
        candidates = shortlist.choose_candidates(distances, rows, one_class, count, random)
        around = shortlist.from_shortlist(distances, rows, one_class, candidates)
    # Emptying the only slot must have a finite price, or swaps could not be compared.
    np.minimum(around.reach, around.of_series.distances.max(), out=around.reach)
    start = random.choice(around.candidates, count, replace=False)
    return improve(around, one_class, start, np.zeros(1, np.intp), random, margin=False)
