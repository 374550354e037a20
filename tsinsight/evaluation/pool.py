"""A dataset as the protocols see it: one list of rows, from which each fold takes its own."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, Indices, SeriesSet, concatenate
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import align_labels
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.neighbors.precomputed import check_matrix
from tsinsight.support.notes import warn


@dataclass(frozen=True, eq=False)
class Pool:
    """The training rows, followed by the test rows. Those of a matrix hold distances to the training series."""

    rows: Rows
    labels: Labels
    training: int
    groups: Indices | None = None  # numbered from 0

    @classmethod
    def of(cls, dataset: Dataset, metric: Metric, is_from_file: bool = False) -> "Pool":
        """A user's arrays are in the metric's layout, but what is read from a file is in ours."""
        rows, training = _read(dataset, metric, is_from_file)
        labels = check_labels(dataset.y_train, training)
        if dataset.X_test is not None:
            test = check_labels(dataset.y_test, len(rows) - training)
            y = np.concatenate(align_labels(labels.classes[labels.codes], test.classes[test.codes]))
            labels = check_labels(y, len(y))
        return cls(rows, labels, training, _pooled_groups(dataset, training, len(rows) - training))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def values(self) -> Floats:
        return self.rows.values if isinstance(self.rows, SeriesSet) else self.rows

    @property
    def can_be_mixed(self) -> bool:
        """Whether a test row can be trained on. A matrix lacks the distances to it."""
        return isinstance(self.rows, SeriesSet) or self.training == len(self)

    def training_split(self) -> "Pool":
        rows = np.arange(self.training)
        groups = None if self.groups is None else number_groups(self.groups[rows], self.training)
        return replace(self, rows=self.rows[: self.training], labels=self.labels.take(rows), groups=groups)


def _read(dataset: Dataset, metric: Metric, is_from_file: bool) -> tuple[Rows, int]:
    """The pooled rows, and how many of them are for training."""
    if not isinstance(metric, MetricOnSeries):
        matrix = np.asarray(metric.check(dataset.X_train))
        tested = [] if dataset.X_test is None else [check_matrix(dataset.X_test, len(matrix))]
        return np.vstack([matrix, *tested]) if tested else matrix, len(matrix)
    view = replace(metric.layout(), channels_first=False) if is_from_file else metric.layout()
    series = view.read(dataset.X_train, "X_train")
    if dataset.X_test is None:
        return series, len(series)
    return concatenate(series, view.read(dataset.X_test, "X_test", channels=series.channels)), len(series)


def number_groups(groups: ArrayLike, count: int, name: str = "groups") -> Indices:
    """Each series' group as a number from 0, in the order of the sorted names."""
    from pandas import factorize

    given = np.array(groups, dtype=object) if isinstance(groups, list | tuple) else np.asarray(groups)
    if given.shape not in ((count,), (count, 1)):
        raise ValueError(f"{name} must name a group for each of the {count:,} series, but has shape {given.shape}.")
    numbers = factorize(given.ravel(), sort=True)[0]
    if numbers.min() < 0:
        raise ValueError(f"In {name}, the group of series {numbers.argmin()} is missing (NaN or None).")
    return numbers


def _pooled_groups(dataset: Dataset, training: int, test: int) -> Indices | None:
    first, second = dataset.groups_train, dataset.groups_test
    if first is None:
        if test and second is not None:
            raise ValueError("The dataset has groups_test, but no groups_train. Give both.")
        return None
    numbers = number_groups(first, training, "groups_train")
    if not test:
        return numbers
    if second is None:
        warn("The dataset has no groups_test, so its test split counts as one more group.")
        return np.concatenate([numbers, np.full(test, numbers.max() + 1)])
    number_groups(second, test, "groups_test")
    return number_groups(np.concatenate(align_labels(np.ravel(first), np.ravel(second))), training + test)
