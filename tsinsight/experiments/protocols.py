"""How a dataset is cut into training and test series."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsinsight.data.checks import check_series
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Indices, SeriesSet, concatenate
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import align_labels
from tsinsight.support.arguments import as_share, check_choice, check_count
from tsinsight.support.notes import warn


@dataclass(frozen=True, eq=False)
class Pool:
    """A dataset's training series, followed by its test series."""

    series: SeriesSet
    labels: Labels
    training: int

    @classmethod
    def of(cls, dataset: Dataset) -> "Pool":
        series = check_series(dataset.X_train, "X_train")
        labels = check_labels(dataset.y_train, len(series))
        if dataset.X_test is None:
            return cls(series, labels, len(series))
        test = check_series(dataset.X_test, "X_test", channels=series.channels)
        test_labels = check_labels(dataset.y_test, len(test))
        y = np.concatenate(align_labels(labels.classes[labels.codes], test_labels.classes[test_labels.codes]))
        return cls(concatenate(series, test), check_labels(y, len(y)), len(series))


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    number: int  # runs on through the repeats
    train: Indices
    test: Indices
    y_train: Any  # with noise, if any was asked for


def deal_folds(codes: Indices, folds: int, random: Any) -> list[tuple[Indices, Indices]]:
    """Stratified (train, test) rows. The series are dealt out class by class, so classes of any size work."""
    if len(codes) < 2:
        raise ValueError("Cross-validation needs at least 2 series.")
    if len(codes) < folds:
        warn(f"There are only {len(codes)} series, so each is a fold of its own.")
        folds = len(codes)
    elif (smallest := np.bincount(codes).min()) < folds:
        warn(f"A class has only {smallest} series, so some of the {folds} folds do not test it.")
    places = np.empty(len(codes), np.intp)
    places[np.lexsort((random.permutation(len(codes)), codes))] = np.arange(len(codes)) % folds
    return [(np.flatnonzero(places != fold), np.flatnonzero(places == fold)) for fold in range(folds)]


@dataclass(frozen=True)
class Protocol:
    name: str
    folds: int
    repeats: int
    seed: int
    label_noise: float | str

    def __post_init__(self) -> None:
        check_choice(self.name, "protocol", ("cv", "split"))
        check_count(self.folds, "folds", 2)
        check_count(self.repeats, "repeats")
        check_count(self.seed, "seed", 0)
        if self.label_noise != 0 and as_share(self.label_noise) is None:
            raise ValueError(f"label_noise must be a share, such as '20%' or 0.2; not {self.label_noise!r}.")

    def cut(self, pool: Pool) -> list[Fold]:
        total = len(pool.series)
        if self.name == "split" and pool.training == total:
            raise ValueError("The protocol 'split' needs a test split, and this dataset has none.")
        folds: list[Fold] = []
        for repeat in range(self.repeats):
            random = np.random.RandomState(self.seed + repeat)
            own_split = [(np.arange(pool.training), np.arange(pool.training, total))]
            for train, test in own_split if self.name == "split" else deal_folds(pool.labels.codes, self.folds, random):
                y_train = pool.labels.classes[self._flip(pool.labels.codes[train], random)]
                folds.append(Fold(repeat, len(folds), train, test, y_train))
        return folds

    def _flip(self, codes: Indices, random: Any) -> Indices:
        """Give a share of the series another of the training classes, drawn evenly."""
        present, places = np.unique(codes, return_inverse=True)
        if self.label_noise != 0 and len(present) > 1:
            rows = random.permutation(len(codes))[: math.ceil((as_share(self.label_noise) or 0) * len(codes))]
            places[rows] = (places[rows] + random.randint(1, len(present), len(rows))) % len(present)
        return present[places]
