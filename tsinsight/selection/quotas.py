"""Selectors with a budget that can be shared equally among the classes."""

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Metric
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.selection.base import Seed
from tsinsight.selection.budget import BudgetSelector, share_by_size


class QuotaSelector(BudgetSelector):
    """With `class_weight="balanced"`, each class gets an equal part of the budget, or all its series if fewer."""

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
        super().__init__(keep, metric=metric, min_per_class=min_per_class, random_state=random_state)
        self.class_weight = class_weight

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        if self.class_weight is not None and not (
            isinstance(self.class_weight, str) and self.class_weight == "balanced"
        ):
            raise ValueError(f"A selector's class_weight must be 'balanced' or None, not {self.class_weight!r}.")

    def _reserved(self, labels: Indices, budget: int) -> Indices:
        """The places of each class that no other may take. Balanced, they fill the budget."""
        return self._floors(labels) if self.class_weight is None else share_equally(budget, np.bincount(labels))

    def _quotas(self, labels: Indices) -> Indices:
        """The budget, shared among the classes."""
        budget = self.budget(labels)
        return share_by_size(budget, np.bincount(labels), self._reserved(labels, budget))


def share_equally(budget: int, sizes: Indices) -> Indices:
    """What a small class cannot use, and what does not divide evenly, goes to the larger ones."""
    quotas = np.zeros(len(sizes), np.intp)
    for served, code in enumerate(np.argsort(sizes, kind="stable")):
        quotas[code] = min(sizes[code], budget // (len(sizes) - served))
        budget -= quotas[code]
    return quotas
