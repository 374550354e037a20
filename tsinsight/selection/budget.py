"""Selectors that keep exactly as many series as they are told to."""

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Metric
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.selection.base import Seed, Selector
from tsinsight.support.arguments import resolve_keep
from tsinsight.support.notes import FewPrototypesWarning, warn


class BudgetSelector(Selector):
    """The base of selectors with a `keep`: a count, or a share ("10%" or 0.1) that is rounded up. See `Selector`.

    Examples
    --------
    >>> import tsinsight as ts
    >>> class Latest(ts.BudgetSelector):
    ...     def select(self, distances, labels):
    ...         return range(len(labels) - self.budget(labels), len(labels))
    >>> Latest("50%").fit([[0], [7], [1], [8], [2], [9]], list("ababab")).sample_indices_
    array([3, 4, 5])
    """

    def __init__(
        self,
        keep: int | float | str = "10%",
        *,
        metric: MetricArgument = None,
        min_per_class: int = 1,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(metric=metric, min_per_class=min_per_class, random_state=random_state)
        self.keep = keep

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        resolve_keep(self.keep, 1)

    def budget(self, labels: Indices) -> int:
        """For `select`: the number of series to keep."""
        asked, least = resolve_keep(self.keep, len(labels)), int(self._floors(labels).sum())
        if asked > len(labels):
            warn(f"keep={self.keep} is more than the {len(labels)} series there are; all are kept.")
        elif asked < least:
            warn(
                f"The budget is raised from {asked} to {least} series, so that each class keeps {self.min_per_class}.",
                FewPrototypesWarning,
            )
        return min(max(asked, least), len(labels))


def share_by_size(budget: int, sizes: Indices, floors: Indices) -> Indices:
    """From the floors up, each next place goes to the class that is furthest below its exact share."""
    quotas, total = floors.copy(), sizes.sum()
    for _ in range(budget - floors.sum()):
        quotas[np.argmax(sizes * budget - quotas * total)] += 1
    return quotas
