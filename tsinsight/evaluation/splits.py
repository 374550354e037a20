"""Ways to choose the training and the test rows, given each row's class and perhaps its group."""

import copy
import typing
import warnings
from collections.abc import Iterable
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from tsinsight.data.labels import Labels, name_classes
from tsinsight.data.series import Floats, Indices
from tsinsight.support.arguments import is_whole
from tsinsight.support.notes import warn

Split: TypeAlias = tuple[Indices, Indices]  # training rows, test rows


class Splitter(typing.Protocol):
    """As in scikit-learn."""

    def split(self, X: Floats, y: Indices, groups: Indices | None) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


def is_splitter(value: object) -> TypeGuard[Splitter]:
    return hasattr(value, "split") and not isinstance(value, str | bytes | type)


def _by_place(places: Indices) -> list[Split]:
    return [(np.flatnonzero(places != fold), np.flatnonzero(places == fold)) for fold in range(places.max() + 1)]


def can_keep_whole(groups: Indices | None) -> bool:
    return groups is not None and bool(groups.any())


def cross_validation(labels: Labels, groups: Indices | None, folds: int, random: RandomState) -> list[Split]:
    """Stratified folds, which keep groups whole."""
    if groups is not None and can_keep_whole(groups):
        _note_classes_of_one_group(labels, groups)
        return _by_place(_deal_groups(labels, groups, folds, random)[groups])
    if groups is not None:
        warn("All series are of one group, so the folds divide it, and the accuracy may not hold for a new group.")
    return _by_place(_deal_series(labels.codes, folds, random))


def _deal_series(codes: Indices, folds: int, random: RandomState) -> Indices:
    """Each series' fold. They are dealt out class by class, so classes of any size work."""
    if len(codes) < 2:
        raise ValueError("Cross-validation needs at least 2 series.")
    if len(codes) < folds:
        warn(f"There are only {len(codes)} series, so each is a fold of its own.")
        folds = len(codes)
    elif (smallest := np.bincount(codes).min()) < folds:
        warn(f"A class has only {smallest} series, so some of the {folds} folds do not test it.")
    places = np.empty(len(codes), np.intp)
    places[np.lexsort((random.permutation(len(codes)), codes))] = np.arange(len(codes)) % folds
    return places


def _deal_groups(labels: Labels, groups: Indices, folds: int, random: RandomState) -> Indices:
    """Each group's fold. From the largest down, a group joins the fold that has least of its classes."""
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
    """As many training rows of each class as the first `training` rows have. The draws and their order are aeon's."""
    quotas = np.bincount(codes[:training], minlength=codes.max() + 1)
    drawn = [np.split(random.permutation(np.flatnonzero(codes == code)), [quota]) for code, quota in enumerate(quotas)]
    train, test = map(np.concatenate, zip(*drawn, strict=True))
    return train, test


def run_splitter(splitter: Splitter, X: Floats, codes: Indices, groups: Indices | None, shift: int) -> list[Split]:
    """Its `random_state` is moved on by `shift`, as an estimator's is; None counts as 0."""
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
