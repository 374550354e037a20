"""Some selectors keep exactly as many series as they are told to."""

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, Metric
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.selection.base import Seed, Selection, Selector
from tsinsight.support.arguments import resolve_keep
from tsinsight.support.notes import FewPrototypesWarning, warn


class BudgetSelector(Selector):
    """Selectors with a `keep` derive from this. It is a count, or a share ("10%" or 0.1) that is rounded up.

    `class_weight="balanced"` asks for an equal part of it for each class. See `Selector` for the rest.

    Examples
    --------
    >>> import tsinsight as ts
    >>> class Latest(ts.BudgetSelector):
    ...     def select(self, distances, labels):
    ...         return range(len(labels) - self.budget(labels), len(labels))
    >>> Latest("50%").fit([[0], [7], [1], [8], [2], [9]], list("ababab")).sample_indices_
    array([3, 4, 5])
    """

    class_weight: str | None = None

    def __init__(
        self,
        keep: int | float | str = "10%",
        *,
        metric: MetricArgument = None,
        min_per_class: int = 1,
        random_state: Seed = 0,
        class_weight: str | None = None,
    ) -> None:
        super().__init__(metric=metric, min_per_class=min_per_class, random_state=random_state)
        self.keep = keep
        self.class_weight = class_weight

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        resolve_keep(self.keep, 1)
        if self.class_weight is not None and not (
            isinstance(self.class_weight, str) and self.class_weight == "balanced"
        ):
            raise ValueError(f"A selector's class_weight must be 'balanced' or None, not {self.class_weight!r}.")

    def _run(self, index: Index, labels: Labels) -> Selection:
        selection = super()._run(index, labels)
        if self.class_weight is not None:  # a user's `select` may know nothing of it
            kept = np.bincount(selection.codes, minlength=len(labels.classes))
            if (kept < share_equally(len(selection.rows), labels.sizes) - 1).any():
                warn(f"{type(self).__name__} does not share its budget equally, whatever its class_weight says.")
        return selection

    def budget(self, labels: Indices) -> int:
        """Return the number of series that `select` is to keep."""
        asked, least = resolve_keep(self.keep, len(labels)), int(self._floors(labels).sum())
        if asked > len(labels):
            warn(f"keep={self.keep} is more than the {len(labels)} series there are; all are kept.")
        elif asked < least:
            warn(
                f"The budget is raised from {asked} to {least} series, so that each class keeps {self.min_per_class}.",
                FewPrototypesWarning,
            )
        return min(max(asked, least), len(labels))

    def _reserved(self, labels: Indices, budget: int) -> Indices:
        """Count the places of each class that no other may take. Balanced, they fill the budget."""
        return self._floors(labels) if self.class_weight is None else share_equally(budget, np.bincount(labels))

    def _quotas(self, labels: Indices) -> Indices:
        """Share the budget among the classes."""
        budget = self.budget(labels)
        return share_by_size(budget, np.bincount(labels), self._reserved(labels, budget))


def share_by_size(budget: int, sizes: Indices, floors: Indices) -> Indices:
    """From the floors up, each next place goes to the class that is furthest below its exact share."""
    quotas, total = floors.copy(), sizes.sum()
    for _ in range(budget - floors.sum()):
        quotas[np.argmax(sizes * budget - quotas * total)] += 1
    return quotas


def share_equally(budget: int, sizes: Indices) -> Indices:
    """What a small class cannot use, and what does not divide evenly, goes to the larger ones."""
    quotas = np.zeros(len(sizes), np.intp)
    for served, code in enumerate(np.argsort(sizes, kind="stable")):
        quotas[code] = min(sizes[code], budget // (len(sizes) - served))
        budget -= quotas[code]
    return quotas
