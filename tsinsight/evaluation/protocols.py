"""A dataset is pooled into one list of rows, and a protocol cuts that into folds."""

import copy
import math
import typing
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedKFold

from tsinsight.data.duplicates import number_groups
from tsinsight.data.labels import Labels, check_labels, name_classes
from tsinsight.data.series import Floats, Indices, SeriesSet, concatenate, to_user_layout
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import LabelArray, align_labels
from tsinsight.neighbors.base import Metric, Rows, SeriesMetric
from tsinsight.neighbors.precomputed import check_matrix
from tsinsight.support.arguments import as_share, check_count, is_whole
from tsinsight.support.notes import warn

CV, SPLIT, RESAMPLE, GROUPS = NAMES = ("cv", "split", "resample", "groups")
GROUPED_CV = "grouped-cv"  # what the table calls "cv" where it kept groups whole
Split: TypeAlias = tuple[Indices, Indices]  # training rows, test rows


@dataclass(frozen=True, eq=False)
class Pool:
    """A pool holds the training rows, then the test rows. Those of a matrix hold distances to the training series."""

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
        """Tell whether a test row can be trained on. A matrix lacks the distances to it."""
        return isinstance(self.rows, SeriesSet) or self.training == len(self)

    def training_split(self) -> "Pool":
        rows = np.arange(self.training)
        groups = None if self.groups is None else number_groups(self.groups[rows], self.training)
        return replace(self, rows=self.rows[: self.training], labels=self.labels.take(rows), groups=groups)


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
    return concatenate(series, preprocessor.read(dataset.X_test, "X_test", channels=series.channels)), len(series)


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


class Splitter(typing.Protocol):
    """scikit-learn's splitters have this form."""

    def split(self, X: Floats, y: Indices, groups: Indices | None) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


def is_splitter(value: object) -> TypeGuard[Splitter]:
    return hasattr(value, "split") and not isinstance(value, str | bytes | type)


@dataclass(frozen=True, eq=False)
class Fold:
    protocol: str
    repeat: int
    number: int  # runs on through the repeats
    train: Indices
    test: Indices
    y_train: LabelArray  # with noise, if any was asked for


@dataclass(frozen=True)
class Protocol:
    name: str | Splitter
    folds: int
    repeats: int
    seed: int
    label_noise: float | str

    def __post_init__(self) -> None:
        if not is_splitter(self.name) and not (isinstance(self.name, str) and self.name in NAMES):
            raise ValueError(
                f"protocol must be one of {', '.join(NAMES)}, or in Python a scikit-learn splitter such as "
                f"KFold(5); not {self.name!r}."
            )
        check_count(self.folds, "folds", 2)
        check_count(self.repeats, "repeats")
        check_count(self.seed, "seed", 0)
        if self.label_noise != 0 and as_share(self.label_noise) is None:
            raise ValueError(f"label_noise must be a share, such as '20%' or 0.2; not {self.label_noise!r}.")

    def note_fixed_split(self) -> None:
        if self.name == SPLIT and self.repeats > 1:
            warn(
                f"The split is fixed, so the {self.repeats} repeats differ only in their seeds. "
                "The protocol 'resample' draws a new split for each."
            )

    def cut(self, pool: Pool) -> list[Fold]:
        pool = self._usable(pool)
        is_grouped = self.name == CV and can_keep_whole(pool.groups)
        name = GROUPED_CV if is_grouped else self.name if isinstance(self.name, str) else type(self.name).__name__
        folds: list[Fold] = []
        for repeat in range(self.repeats):
            random = RandomState(self.seed + repeat)
            # A selector has this seed too. Unless folds were dealt from it first, it would draw the flipped rows.
            flips = random if self.name == CV else RandomState([self.seed + repeat, 1])
            for train, test in self._splits(pool, self.seed + repeat, random):
                y_train = pool.labels.classes[self._flip(pool.labels.codes[train], flips)]
                folds.append(Fold(name, repeat, len(folds), train, test, y_train))
        per_repeat = sum(fold.repeat == 0 for fold in folds)
        if is_grouped and pool.groups is not None:
            warn(f"The {per_repeat} folds keep the {pool.groups.max() + 1:,} groups whole.")
        note_divided_groups([(fold.train, fold.test) for fold in folds], pool.groups)
        distinct = {(fold.train.tobytes(), fold.test.tobytes()) for fold in folds}
        if self.name != SPLIT and self.repeats > 1 and len(distinct) <= per_repeat:
            warn(f"The folds are fixed, so the {self.repeats} repeats differ only in their seeds.")
        return folds

    def _usable(self, pool: Pool) -> Pool:
        if self.name in (SPLIT, RESAMPLE) and pool.training == len(pool):
            raise ValueError(f"The protocol {self.name!r} needs a test split, and this dataset has none.")
        if self.name == SPLIT or pool.can_be_mixed:
            return pool
        if self.name == RESAMPLE:
            raise ValueError("Resampling needs the distances among the test series, which a precomputed matrix lacks.")
        warn("The folds use the training matrix alone, since the distances among the test series are not given.")
        return pool.training_split()

    def _splits(self, pool: Pool, seed: int, random: RandomState) -> list[Split]:
        if not isinstance(self.name, str):
            X = to_user_layout(pool.values) if pool.values.ndim == 3 else pool.values
            return run_splitter(self.name, X, pool.labels.codes, pool.groups, seed)
        if self.name == CV:
            return cross_validation(pool.labels, pool.groups, self.folds, random)
        if self.name == GROUPS:
            return leave_one_group_out(pool.labels, pool.groups)
        if self.name == RESAMPLE and seed > 0:
            return [resample(pool.labels.codes, pool.training, random)]
        return [(np.arange(pool.training), np.arange(pool.training, len(pool)))]

    def _flip(self, codes: Indices, random: RandomState) -> Indices:
        """Give a share of the series another of the training classes, drawn evenly."""
        present, places = np.unique(codes, return_inverse=True)
        if self.label_noise != 0 and len(present) > 1:
            rows = random.permutation(len(codes))[: math.ceil((as_share(self.label_noise) or 0) * len(codes))]
            places[rows] = (places[rows] + random.randint(1, len(present), len(rows))) % len(present)
        return present[places]


def _by_place(places: Indices) -> list[Split]:
    return [(np.flatnonzero(places != fold), np.flatnonzero(places == fold)) for fold in range(places.max() + 1)]


def can_keep_whole(groups: Indices | None) -> bool:
    return groups is not None and bool(groups.any())


def cross_validation(labels: Labels, groups: Indices | None, folds: int, random: RandomState) -> list[Split]:
    """Cut stratified folds, which keep groups whole."""
    if groups is not None and can_keep_whole(groups):
        _note_classes_of_one_group(labels, groups)
        return _by_place(_deal_groups(labels, groups, folds, random)[groups])
    if groups is not None:
        warn("All series are of one group, so the folds divide it, and the accuracy may not hold for a new group.")
    return _stratified(labels.codes, folds, random)


def _stratified(codes: Indices, folds: int, random: RandomState) -> list[Split]:
    if len(codes) < 2:
        raise ValueError("Cross-validation needs at least 2 series.")
    sizes = np.bincount(codes)
    if len(codes) < folds:
        warn(f"There are only {len(codes)} series, so each is a fold of its own.")
    elif sizes.min() < folds:
        warn(f"A class has only {sizes.min()} series, so some of the {folds} folds do not test it.")
    if sizes.max() < folds:  # scikit-learn refuses this, so the series take turns, class by class
        return _by_place(np.lexsort((random.permutation(len(codes)), codes)).argsort() % folds)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes, as above
        return list(StratifiedKFold(folds, shuffle=True, random_state=random).split(codes, codes))


def _deal_groups(labels: Labels, groups: Indices, folds: int, random: RandomState) -> Indices:
    """Return each group's fold. From the largest down, a group joins the fold that has least of its classes.

    StratifiedGroupKFold shuffles only groups of equal spread, so it would give every repeat the same folds.
    """
    sizes = np.bincount(groups)
    if len(sizes) <= folds:
        return np.arange(len(sizes))
    members = np.split(labels.codes[np.argsort(groups, kind="stable")], sizes.cumsum()[:-1])
    # Sizes within a factor of two count as equal, so that each seed gives other folds.
    order = np.lexsort((random.permutation(len(sizes)), -np.frexp(sizes)[1]))
    class_sizes, places = labels.sizes, np.empty(len(sizes), np.intp)
    shares, filled = np.zeros((folds, len(class_sizes))), np.zeros(folds, np.intp)
    for turn, group in enumerate(order):
        classes, counts = np.unique(members[group], return_counts=True)
        brought = counts / class_sizes[classes]
        fold = turn if turn < folds else np.lexsort((filled, shares[:, classes] @ brought))[0]
        shares[fold, classes] += brought
        filled[fold] += sizes[group]
        places[group] = fold
    return places


def leave_one_group_out(labels: Labels, groups: Indices | None) -> list[Split]:
    if groups is None:
        raise ValueError(
            "The protocol 'groups' needs groups, and this dataset has none. Name their column with --group-column, "
            "or give the Dataset its groups_train."
        )
    if not can_keep_whole(groups):
        raise ValueError("The protocol 'groups' needs at least 2 groups, and all series are of one.")
    _note_classes_of_one_group(labels, groups)
    return _by_place(groups)


def _note_classes_of_one_group(labels: Labels, groups: Indices) -> None:
    classes_of_pairs = np.unique(np.column_stack([labels.codes, groups]), axis=0)[:, 0]
    if len(alone := labels.classes[np.bincount(classes_of_pairs) == 1]):
        warn(f"Class {name_classes(alone)} lies in one group only, so the fold that tests it has none to learn from.")


def resample(codes: Indices, training: int, random: RandomState) -> Split:
    """Draw as many training rows of each class as the first `training` rows have. The draws and order are aeon's."""
    quotas = np.bincount(codes[:training], minlength=codes.max() + 1)
    drawn = [np.split(random.permutation(np.flatnonzero(codes == code)), [quota]) for code, quota in enumerate(quotas)]
    train, test = map(np.concatenate, zip(*drawn, strict=True))
    return train, test


def run_splitter(splitter: Splitter, X: Floats, codes: Indices, groups: Indices | None, shift: int) -> list[Split]:
    """Run a splitter with its `random_state` moved on by `shift`, as an estimator's is; None counts as 0."""
    splitter = copy.deepcopy(splitter)
    if (seed := getattr(splitter, "random_state", False)) is None or is_whole(seed):
        vars(splitter)["random_state"] = (seed or 0) + shift
    rows = np.arange(len(codes))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")  # `note_divided_groups` says what follows
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splitter.split(X, codes, groups)]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError(f"{type(splitter).__name__} gives no folds, or one without training or test series.")
    return splits


def divides_groups(splits: list[Split], groups: Indices) -> bool:
    return any(np.isin(groups[test], groups[train]).any() for train, test in splits)


def note_divided_groups(splits: list[Split], groups: Indices | None) -> None:
    if groups is not None and can_keep_whole(groups) and divides_groups(splits, groups):
        warn(
            "Some groups have series on both sides of a split, so the accuracy may not hold for new groups. "
            "The protocols 'cv' and 'groups' keep them whole."
        )
