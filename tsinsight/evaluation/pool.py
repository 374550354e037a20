"""A dataset is pooled into one list of rows, with all that ties rows to each other: groups, copies and shared steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.duplicates import first_duplicates, number_groups
from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.lazy import joined
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import align_labels
from tsinsight.neighbors.base import Metric, Rows, SeriesMetric
from tsinsight.neighbors.precomputed import check_matrix

Flags: TypeAlias = NDArray[np.bool_]
TOO_FEW_LABELS = (
    "Too few labels were given, not inferred, to estimate the accuracy. "
    "Label several series of each class, from all over the data"
)
_MOST_ALONE = 0.25  # of the given labels; each of them counts as a mistake, whatever the model


@dataclass(frozen=True, eq=False)
class Windows:
    """These say where the rows were cut. A row that is a whole series is a recording of its own."""

    recordings: Indices
    starts: Indices
    length: int

    @cached_property
    def positions(self) -> Indices:
        """Lay the recordings end to end, so far apart that no window reaches the next."""
        return self.recordings * (self.starts.max() + self.length) + self.starts

    def overlap(self, rows: Indices, others: Indices) -> Flags:
        """Flag the `rows` that share a step with any of the `others`."""
        own, theirs = self.positions[rows], np.sort(self.positions[others])
        return np.searchsorted(theirs, own - self.length, "right") < np.searchsorted(theirs, own + self.length)


@dataclass(frozen=True, eq=False)
class Pool:
    """A pool holds the training rows, then the test rows. Those of a matrix hold distances to the training series."""

    rows: Rows
    labels: Labels
    training: int
    groups: Indices | None = None  # numbered from 0
    windows: Windows | None = None
    is_inferred: Flags | None = None  # the labels that `tsinsight label` spread from the others

    @classmethod
    def of(cls, dataset: Dataset, metric: Metric, is_from_file: bool = False) -> "Pool":
        """A user's arrays are in the metric's layout, but what is read from a file is in ours."""
        rows, training = _read(dataset, metric, is_from_file)
        labels, tests = check_labels(by_id(dataset.X_train, dataset.y_train), training), len(rows) - training
        if tests:
            test = check_labels(by_id(dataset.X_test, dataset.y_test), tests)
            y = np.concatenate(align_labels(labels.classes[labels.codes], test.classes[test.codes]))
            labels = check_labels(y, len(y))
        groups = _pooled_groups(dataset, training, tests)
        windows = _pooled_windows(dataset, training, tests, rows.shape[1])
        return cls(rows, labels, training, groups, windows, _pooled_inferred(dataset, training, tests))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def values(self) -> Floats:
        return self.rows.values if isinstance(self.rows, SeriesSet) else self.rows

    @property
    def can_be_mixed(self) -> bool:
        """Tell whether a test row can be trained on. A matrix lacks the distances to it."""
        return isinstance(self.rows, SeriesSet) or self.training == len(self)

    @cached_property
    def copies(self) -> Indices:
        """Give each row the first that equals it."""
        return first_duplicates(self.rows)

    def given(self, rows: Indices) -> Indices:
        """Keep the rows whose label was given."""
        return rows if self.is_inferred is None else rows[~self.is_inferred[rows]]

    def has_too_few_labels(self, splits: list[tuple[Indices, Indices]]) -> bool:
        """Tell whether many given labels have no classmate to learn from, though a model will have inferred ones."""
        if self.is_inferred is None or not self.is_inferred.any():
            return False
        codes = self.labels.codes
        is_alone = np.concatenate([~np.isin(codes[test], codes[train]) for train, test in splits])
        return bool(is_alone.mean() > _MOST_ALONE)

    def leaks(self, rows: Indices, others: Indices) -> Flags:
        """Flag the `rows` that are a copy of one of the `others`, or share a step with one."""
        is_copy = np.isin(self.copies[rows], self.copies[others])
        return is_copy if self.windows is None else is_copy | self.windows.overlap(rows, others)

    def training_split(self) -> "Pool":
        rows, windows = np.arange(self.training), self.windows
        return Pool(
            self.rows[: self.training],
            self.labels.take(rows),
            self.training,
            None if self.groups is None else number_groups(self.groups[rows], self.training),
            windows and Windows(windows.recordings[rows], windows.starts[rows], windows.length),
            None if self.is_inferred is None else self.is_inferred[rows],
        )


def _read(dataset: Dataset, metric: Metric, is_from_file: bool) -> tuple[Rows, int]:
    """Return the pooled rows, and how many of them are for training."""
    if not isinstance(metric, SeriesMetric):
        matrix = np.asarray(metric.check(dataset.X_train))
        tested = [] if dataset.X_test is None else [check_matrix(dataset.X_test, len(matrix))]
        return np.vstack([matrix, *tested]) if tested else matrix, len(matrix)
    preprocessor = replace(metric.preprocessor(), channels_first=False) if is_from_file else metric.preprocessor()
    series = preprocessor.read(dataset.X_train, "X_train")
    if dataset.X_test is None:
        return series, len(series)
    return joined(series, preprocessor.read(dataset.X_test, "X_test", channels=series.channels)), len(series)


def _pooled_groups(dataset: Dataset, training: int, test: int) -> Indices | None:
    first = by_id(dataset.X_train, dataset.groups_train, "groups_train")
    second = by_id(dataset.X_test, dataset.groups_test, "groups_test")
    if first is None:
        if test and second is not None:
            raise ValueError("The dataset has groups_test, but no groups_train. Give both.")
        return None
    numbers = number_groups(first, training, "groups_train")
    if not test:
        return numbers
    if second is None:
        # The test split then counts as one more group.
        return np.concatenate([numbers, np.full(test, numbers.max() + 1)])
    number_groups(second, test, "groups_test")
    return number_groups(np.concatenate(align_labels(np.ravel(first), np.ravel(second))), training + test)


def _pooled_inferred(dataset: Dataset, training: int, test: int) -> Flags:
    parts = []
    for split, flags, count in (
        ("train", dataset.is_inferred_train, training),
        ("test", dataset.is_inferred_test, test),
    ):
        parts.append(np.zeros(count, bool) if flags is None or not count else np.asarray(flags, bool))
        if parts[-1].shape != (count,):
            raise ValueError(f"is_inferred_{split} must hold a flag for each of the {count:,} series.")
    return np.concatenate(parts)


def _pooled_windows(dataset: Dataset, training: int, test: int, length: int) -> Windows | None:
    recordings, starts, is_cut = np.arange(training + test), np.zeros(training + test, np.intp), False
    for origins, first, count in ((dataset.origins_train, 0, training), (dataset.origins_test, training, test)):
        if origins is not None and origins.starts is not None and len(origins.starts) == count:
            recordings[first : first + count] = first + np.unique(origins.recordings, return_inverse=True)[1]
            starts[first : first + count], is_cut = origins.starts, True
    return Windows(recordings, starts, length) if is_cut else None
