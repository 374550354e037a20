"""How a comparison cuts a dataset into folds."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from tsinsight.data.series import Indices, to_user_layout
from tsinsight.evaluation import splits
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.splits import Split, Splitter
from tsinsight.io.labels import LabelArray
from tsinsight.support.arguments import as_share, check_count
from tsinsight.support.notes import warn

CV, SPLIT, RESAMPLE, GROUPS = NAMES = ("cv", "split", "resample", "groups")
GROUPED_CV = "grouped-cv"  # what the table calls "cv" where it kept groups whole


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
        if not splits.is_splitter(self.name) and not (isinstance(self.name, str) and self.name in NAMES):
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
        is_grouped = self.name == CV and splits.can_keep_whole(pool.groups)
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
        splits.note_divided_groups([(fold.train, fold.test) for fold in folds], pool.groups)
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
            return splits.run_splitter(self.name, X, pool.labels.codes, pool.groups, seed)
        if self.name == CV:
            return splits.cross_validation(pool.labels, pool.groups, self.folds, random)
        if self.name == GROUPS:
            return splits.leave_one_group_out(pool.labels, pool.groups)
        if self.name == RESAMPLE and seed > 0:
            return [splits.resample(pool.labels.codes, pool.training, random)]
        return [(np.arange(pool.training), np.arange(pool.training, len(pool)))]

    def _flip(self, codes: Indices, random: RandomState) -> Indices:
        """Give a share of the series another of the training classes, drawn evenly."""
        present, places = np.unique(codes, return_inverse=True)
        if self.label_noise != 0 and len(present) > 1:
            rows = random.permutation(len(codes))[: math.ceil((as_share(self.label_noise) or 0) * len(codes))]
            places[rows] = (places[rows] + random.randint(1, len(present), len(rows))) % len(present)
        return present[places]
