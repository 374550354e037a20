from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Indices
from tsinsight.distances.base import Distances
from tsinsight.selection.quotas import QuotaSelector


class RandomSelector(QuotaSelector):
    """A stratified draw without replacement: the yardstick that every method has to beat.

    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.
    """

    def select(self, distances: Distances, labels: Indices) -> Indices:
        order = self._random().permutation(len(labels))
        return order[places_in_class(labels[order]) < self._quotas(labels)[labels[order]]]
