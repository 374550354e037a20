"""The audit works on one pool of checked series: the training split, followed by the test split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.checks import check_layout
from tsinsight.data.duplicates import first_duplicates, number_groups
from tsinsight.data.frames import by_id
from tsinsight.data.labels import check_labels
from tsinsight.data.lazy import joined
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.transformer import draw_sample
from tsinsight.io.content import Origins
from tsinsight.io.labels import align_labels
from tsinsight.support.tiles import split

_BATCH_VALUES, _BATCH_ROWS = 2**19, 2000


@dataclass(frozen=True, eq=False)
class Pool:
    series: SeriesSet
    train_size: int
    classes: NDArray[Any]
    codes: Indices  # -1 where a split has no labels
    groups: Indices  # -1 where a split has no groups
    positions: Floats  # of windows, on one line along which recordings lie far apart; NaN for other series

    def __len__(self) -> int:
        return len(self.series)

    def take(self, rows: Indices) -> "Pool":
        """Return the pool of some rows, which must be in rising order."""
        size = int((rows < self.train_size).sum())
        return Pool(self.series[rows], size, self.classes, self.codes[rows], self.groups[rows], self.positions[rows])

    def with_origins(self, train: Origins | None, test: Origins | None) -> "Pool":
        positions, end = self.positions.copy(), 0.0
        for origins, rows in ((train, slice(self.train_size)), (test, slice(self.train_size, None))):
            if origins is not None and origins.starts is not None:
                room = origins.starts.max() + self.series.longest
                positions[rows] = end + origins.recordings * room + origins.starts
                end = positions[rows].max() + self.series.longest
        return replace(self, positions=positions)

    def labels_of(self, rows: Indices) -> NDArray[np.object_]:
        """Look up the labels of some rows. Row -1, and a series without a label, get None."""
        return np.array([*self.classes.tolist(), None], object)[np.where(rows < 0, -1, self.codes[rows])]

    def overlap(self, rows: Indices, others: Indices) -> NDArray[np.bool_]:
        """Flag the pairs of windows that share a step of their recording."""
        return np.abs(self.positions[rows] - self.positions[others]) < self.series.longest

    def batches(self, rows: Indices) -> Iterator[tuple[slice, SeriesSet]]:
        """Yield a few of the series `rows` at a time, with their places in `rows`."""
        size = min(_BATCH_ROWS, max(8, _BATCH_VALUES // (self.series.longest * self.series.channels)))
        for places in split(len(rows), size):
            yield places, self.series[rows[places]]

    @cached_property
    def twins(self) -> Indices:
        """Each series' first exact copy, which may be itself."""
        return first_duplicates(self.series)

    @cached_property
    def is_flat(self) -> NDArray[np.bool_]:
        batches = (batch.values for _, batch in self.batches(np.arange(len(self))))
        return np.concatenate([(np.nanmax(part, axis=1) == np.nanmin(part, axis=1)).all(axis=1) for part in batches])

    @cached_property
    def scaling(self) -> tuple[Floats, Floats]:
        """Each channel's usual level and deviation in a training series. Medians keep outliers from setting them."""
        means, deviations = [], []
        for _, batch in self.batches(draw_sample(self.train_size)):
            offsets = batch.values - batch.values[:, :1]  # exactly 0 if a channel is constant
            means.append(batch.values[:, 0] + np.nanmean(offsets, axis=1))
            deviations.append(np.nanstd(offsets, axis=1))
        usual = [np.median(own[own > 0]) if own.any() else 1.0 for own in np.concatenate(deviations).T]
        return np.median(np.concatenate(means), axis=0), np.array(usual)

    def scaled(self, batch: SeriesSet) -> Floats:
        return (batch.values - self.scaling[0]) / self.scaling[1]


def count_levels(values: Floats) -> Indices:
    """Count the different values in each channel of each series."""
    return 1 + (np.diff(np.sort(values, axis=1), axis=1) > 0).sum(axis=1)


def check_pool(
    X: Any,
    y: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    groups: Any = None,
    groups_test: Any = None,
    channels_first: bool | None = None,
) -> Pool:
    """Check the arguments of `check_data`, and join the splits."""
    if X_test is None and (y_test is not None or groups_test is not None):
        raise ValueError("y_test and groups_test describe the test series, so they need X_test.")
    preprocessor = Preprocessor(channels_first=check_layout(channels_first))
    series = preprocessor.apply(preprocessor.read(X))
    sizes = len(series), 0
    if X_test is not None:
        test = preprocessor.apply(preprocessor.read(X_test, "X_test", channels=series.channels))
        series, sizes = joined(series, test), (len(series), len(test))
    classes, codes = _number_together(
        [_labels(X, y, sizes[0], "y"), _labels(X_test, y_test, sizes[1], "y_test")], sizes
    )
    named = [_groups(X, groups, sizes[0], "groups"), _groups(X_test, groups_test, sizes[1], "groups_test")]
    return Pool(series, sizes[0], classes, codes, _number_together(named, sizes)[1], np.full(len(series), np.nan))


Numbered = tuple[NDArray[Any], Indices]  # names, and each series' place among them


def _labels(X: Any, y: Any, count: int, name: str) -> Numbered | None:
    if y is None:
        return None
    y = by_id(X, y, name)
    if np.ndim(y) and len(y) != count:
        raise ValueError(f"There are {count:,} series but {len(y):,} labels in {name}.")
    labels = check_labels(y, count)
    return labels.classes, labels.codes


def _groups(X: Any, groups: Any, count: int, name: str) -> Numbered | None:
    if groups is None:
        return None
    groups = by_id(X, groups, name)
    numbers = number_groups(groups, count, name)
    return np.asarray(groups).ravel()[np.unique(numbers, return_index=True)[1]], numbers


def _number_together(splits: list[Numbered | None], sizes: tuple[int, int]) -> Numbered:
    """Give the names of both splits one numbering, in which a split without names has -1."""
    train, test = splits
    if train is None or test is None:
        given = train or test
        numbers = [np.full(size, -1) if own is None else own[1] for own, size in zip(splits, sizes, strict=True)]
        return np.empty(0) if given is None else given[0], np.concatenate(numbers)
    # One split may spell as text what the other holds as numbers.
    spelled = np.concatenate(align_labels(np.array(train[0].tolist()), np.array(test[0].tolist())))
    _, firsts, places = np.unique(spelled, return_index=True, return_inverse=True)
    names = np.array([*train[0].tolist(), *test[0].tolist()], object)[firsts]
    return names, np.concatenate([places[train[1]], places[len(train[0]) + test[1]]])
