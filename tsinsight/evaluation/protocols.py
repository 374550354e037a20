"""A protocol cuts a pool into folds. In those that we cut ourselves, nothing lies on both sides."""

import copy
import math
import typing
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from tsinsight.data.labels import Labels, name_classes, places_in_class
from tsinsight.data.series import Floats, Indices, to_user_layout
from tsinsight.evaluation.pool import TOO_FEW_LABELS, Pool, Windows
from tsinsight.io.labels import LabelArray
from tsinsight.support.arguments import as_share, check_count, is_whole
from tsinsight.support.notes import warn

CV, SPLIT, RESAMPLE, GROUPS = NAMES = ("cv", "split", "resample", "groups")
GROUPED_CV = "grouped-cv"  # what the table calls "cv" where it kept groups whole
Split: TypeAlias = tuple[Indices, Indices]  # training rows, test rows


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
    leaked: float  # the share of the test rows that copy a training row, or share a step with one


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
                leaked = float(pool.leaks(test, train).mean())
                folds.append(Fold(name, repeat, len(folds), train, test, y_train, leaked))
        if self.name != SPLIT and pool.has_too_few_labels([(fold.train, fold.test) for fold in folds]):
            raise ValueError(f"{TOO_FEW_LABELS}.")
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
        if self.name == RESAMPLE and can_keep_whole(pool.groups):
            raise ValueError(
                "The protocol 'resample' draws single series, and would divide this dataset's groups. "
                "The protocol 'cv' keeps them whole, with any number of repeats."
            )
        if self.name == SPLIT or pool.can_be_mixed:
            return pool
        if self.name == RESAMPLE:
            raise ValueError("Resampling needs the distances among the test series, which a precomputed matrix lacks.")
        warn("The folds use the training matrix alone, since the distances among the test series are not given.")
        return pool.training_split()

    def _splits(self, pool: Pool, seed: int, random: RandomState) -> list[Split]:
        if not isinstance(self.name, str):
            return run_splitter(self.name, pool, seed)
        if self.name == CV:
            return cross_validation(pool, self.folds, random)
        if self.name == GROUPS:
            return leave_one_group_out(pool)
        train, test = np.arange(pool.training), np.arange(pool.training, len(pool))
        if pool.leaks(test, train).all():
            raise ValueError("Every test series is a training series, so the split tests nothing. Use protocol 'cv'.")
        if self.name == RESAMPLE and seed > 0:
            return _of_given_labels(pool, [resample(pool.labels.codes, pool.training, random)])
        if not len(test := pool.given(test)):
            raise ValueError("Every label of the test split was inferred, so none can be scored. Use protocol 'cv'.")
        return [(train, test)]

    def _flip(self, codes: Indices, random: RandomState) -> Indices:
        """Give a share of the series another of the training classes, drawn evenly."""
        present, places = np.unique(codes, return_inverse=True)
        if self.label_noise != 0 and len(present) > 1:
            rows = random.permutation(len(codes))[: math.ceil((as_share(self.label_noise) or 0) * len(codes))]
            places[rows] = (places[rows] + random.randint(1, len(present), len(rows))) % len(present)
        return present[places]


def can_keep_whole(groups: Indices | None) -> bool:
    return groups is not None and bool(groups.any())


def cross_validation(pool: Pool, folds: int, random: RandomState) -> list[Split]:
    """Cut stratified folds, which keep groups and copies whole."""
    rows = _rows_to_test(pool)
    labels, groups = pool.labels.take(rows), None if pool.groups is None else _renumbered(pool.groups[rows])
    if not can_keep_whole(groups):
        if groups is not None:
            warn("All series are of one group, so the accuracy is for more of that group, and not for a new one.")
        groups = None if pool.windows is None else _stretches(labels, pool.windows, rows, folds)
    if groups is not None and can_keep_whole(groups):
        _note_classes_of_one_group(labels, groups)
        return _purged(pool, rows, _deal_groups(labels, groups, folds, random)[groups])
    _, firsts, distinct = np.unique(pool.copies[rows], return_index=True, return_inverse=True)
    return _purged(pool, rows, _stratified(labels.codes[firsts], folds, random)[distinct])


def _renumbered(numbers: Indices) -> Indices:
    return np.unique(numbers, return_inverse=True)[1]


def _rows_to_test(pool: Pool) -> Indices:
    """Pass over inferred labels, and a class that is one series many times, as an idle one is: it has nothing new."""
    rows = pool.given(np.arange(len(pool)))
    codes = pool.labels.codes[rows]
    is_repeated = (_groups_per_class(codes, pool.copies[rows]) == 1) & (np.bincount(codes) > 1)
    if is_repeated[codes].all():
        raise ValueError("Cross-validation needs a class with at least 2 different series, whose labels were given.")
    if len(repeated := pool.labels.classes[np.flatnonzero(is_repeated)]):
        warn(f"Class {name_classes(repeated)} repeats one series, and is not tested.")
    return rows[~is_repeated[codes]]


def _stretches(labels: Labels, windows: Windows, rows: Indices, folds: int) -> Indices:
    """Group windows by their recording, or if some class has only one, into runs of each class."""
    recordings = _renumbered(windows.recordings[rows])
    if _groups_per_class(labels.codes, recordings).min() > 1:
        return recordings
    places, in_time = np.empty(len(rows), np.intp), np.argsort(windows.positions[rows])
    places[in_time] = places_in_class(labels.codes[in_time])
    return _renumbered(places * folds // labels.sizes[labels.codes])


def _purged(pool: Pool, rows: Indices, places: Indices) -> list[Split]:
    """Test the `rows` of each place in turn, and train on what neither copies them nor shares a step with them.

    To join the groups that share a copy instead, one idle signal could make them all one.
    """
    splits = []
    for place in np.unique(places):
        test = rows[places == place]
        others = np.setdiff1d(np.arange(len(pool)), test)
        splits.append((others[~pool.leaks(others, test)], test))
    return _of_given_labels(pool, splits)


def _of_given_labels(pool: Pool, splits: list[Split]) -> list[Split]:
    """An inferred label is no truth to score. Nor may a fold learn from it, as it may stem from a label under test."""
    if pool.is_inferred is not None and pool.is_inferred.any():
        warn(f"The folds leave out the {pool.is_inferred.sum():,} series whose labels were inferred.")
        splits = [(pool.given(train), pool.given(test)) for train, test in splits]
    if not (usable := [(train, test) for train, test in splits if len(train) and len(test)]):
        raise ValueError("No fold can be tested on series that are new to it: they are too few, or all alike.")
    return usable


def _stratified(codes: Indices, folds: int, random: RandomState) -> Indices:
    """Return each series' fold."""
    from sklearn.model_selection import StratifiedKFold  # slow to import

    if len(codes) < 2:
        raise ValueError("Cross-validation needs at least 2 series.")
    sizes = np.bincount(codes)
    if len(codes) < folds:
        warn(f"There are only {len(codes)} series, so each is a fold of its own.")
    elif sizes.min() < folds:
        warn(f"A class has only {sizes.min()} series, so some of the {folds} folds do not test it.")
    if sizes.max() < folds:  # scikit-learn refuses this, so the series take turns, class by class
        return np.lexsort((random.permutation(len(codes)), codes)).argsort() % folds
    places = np.empty(len(codes), np.intp)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes, as above
        for fold, (_, test) in enumerate(StratifiedKFold(folds, shuffle=True, random_state=random).split(codes, codes)):
            places[test] = fold
    return places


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


def leave_one_group_out(pool: Pool) -> list[Split]:
    if pool.groups is None:
        raise ValueError(
            "The protocol 'groups' needs groups, and this dataset has none. Name their column with --group-column, "
            "or give the Dataset its groups_train."
        )
    if not can_keep_whole(pool.groups):
        raise ValueError("The protocol 'groups' needs at least 2 groups, and all series are of one.")
    rows = _rows_to_test(pool)
    _note_classes_of_one_group(pool.labels.take(rows), pool.groups[rows])
    return _purged(pool, rows, pool.groups[rows])


def _groups_per_class(codes: Indices, groups: Indices) -> Indices:
    return np.bincount(np.unique(np.column_stack([codes, groups]), axis=0)[:, 0])


def _note_classes_of_one_group(labels: Labels, groups: Indices) -> None:
    if len(alone := labels.classes[_groups_per_class(labels.codes, groups) == 1]):
        warn(f"Class {name_classes(alone)} lies in one group only, so the fold that tests it has none to learn from.")


def resample(codes: Indices, training: int, random: RandomState) -> Split:
    """Draw as many training rows of each class as the first `training` rows have. The draws and order are aeon's."""
    quotas = np.bincount(codes[:training], minlength=codes.max() + 1)
    drawn = [np.split(random.permutation(np.flatnonzero(codes == code)), [quota]) for code, quota in enumerate(quotas)]
    train, test = map(np.concatenate, zip(*drawn, strict=True))
    return train, test


def run_splitter(splitter: Splitter, pool: Pool, shift: int) -> list[Split]:
    """Run a splitter with its `random_state` moved on by `shift`, as an estimator's is; None counts as 0."""
    splitter = copy.deepcopy(splitter)
    if (seed := getattr(splitter, "random_state", False)) is None or is_whole(seed):
        vars(splitter)["random_state"] = (seed or 0) + shift
    X = to_user_layout(pool.values) if pool.values.ndim == 3 else pool.values
    rows, codes, groups = np.arange(len(pool)), pool.labels.codes, pool.groups
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")  # `note_divided_groups` says what follows
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splitter.split(X, codes, groups)]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError(f"{type(splitter).__name__} gives no folds, or one without training or test series.")
    return _of_given_labels(pool, splits)


def divides_groups(splits: list[Split], groups: Indices) -> bool:
    return any(np.isin(groups[test], groups[train]).any() for train, test in splits)


def note_divided_groups(splits: list[Split], groups: Indices | None) -> None:
    if groups is not None and can_keep_whole(groups) and divides_groups(splits, groups):
        warn(
            "Some groups have series on both sides of a split, so the accuracy may not hold for new groups. "
            "The protocols 'cv' and 'groups' keep them whole."
        )
