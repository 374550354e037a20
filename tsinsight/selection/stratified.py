from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.selection.budget import BudgetSelector


class RandomSelector(BudgetSelector):
    """A stratified draw without replacement: the yardstick that every method has to beat.

    It needs no labels: without y, all series are one class.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.

    Examples
    --------
    >>> import tsinsight as ts
    >>> X, y = [[value] for value in range(12)], ["common"] * 9 + ["rare"] * 3
    >>> ts.RandomSelector(4).fit_resample(X, y)[1]
    ['common', 'common', 'common', 'rare']
    >>> ts.RandomSelector(4, class_weight="balanced").fit_resample(X, y)[1]
    ['common', 'common', 'rare', 'rare']
    """

    needs_labels = False
    reads_batches = True

    def select(self, distances: Index, labels: Indices) -> Indices:
        order = self._random().permutation(len(labels))
        return order[places_in_class(labels[order]) < self._quotas(labels)[labels[order]]]
