"""`train` and `select` estimate accuracy on the test split if there is one, or else by cross-validation."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import RandomState

from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Indices
from tsinsight.evaluation import protocols
from tsinsight.evaluation.pool import TOO_FEW_LABELS, Pool
from tsinsight.evaluation.scores import Predictions
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import LabelArray
from tsinsight.neighbors.base import Metric, Rows

TEST = "test"
NO_ESTIMATE = f"{TOO_FEW_LABELS}, or give --test FILE."
FOLDS = 5
SAMPLE_SIZE = 2500  # of a larger set, so many series are cross-validated
_MOST_TRAINED = 100_000  # of a larger set, so many series train the model that is scored
_MOST_TESTED = 25_000  # of a larger test split, so many series settle the accuracy to within half a point


@dataclass(frozen=True, eq=False)
class Validation:
    """This says which rows of the pool each model learns from, and which it is scored on."""

    pool: Pool
    kind: str  # "test", "cv" or "grouped-cv"
    splits: list[protocols.Split]
    leaked: Indices  # the test series that are training series too, and so are not scored
    sampled_from: int | None = None

    @property
    def tested(self) -> Indices:
        return np.concatenate([test for _, test in self.splits])

    @property
    def has_too_few_labels(self) -> bool:
        return self.kind != TEST and self.pool.has_too_few_labels(self.splits)

    def queries(self, metric: Metric, split: protocols.Split) -> Rows:
        return metric.take(self.pool.rows, split[1], split[0])

    def score(self, predicted: list[LabelArray]) -> Predictions:
        """Score the labels that were predicted for each split."""
        labels = self.pool.labels
        return Predictions.of(np.concatenate(predicted), labels.classes[labels.codes[self.tested]])

    def describe(self) -> dict[str, Any]:
        """Return the keys that the JSON of both commands has."""
        pool, is_test = self.pool, self.kind == TEST
        scorable = np.arange(pool.training, len(pool)) if is_test else np.arange(len(pool))
        groups = pool.groups if self.kind == protocols.GROUPED_CV else None
        return {
            "estimate": self.kind,
            "tested": len(self.tested),
            "folds": None if is_test else len(self.splits),
            "groups": None if groups is None else int(groups.max()) + 1,
            "sampled_from": self.sampled_from,
            "leaked": len(self.leaked),
            "inferred": len(scorable) - len(pool.given(scorable)),
        }


def plan_validation(
    dataset: Dataset, metric: Metric, seed: int, folds: int = FOLDS, scales: bool = False
) -> Validation:
    """A test split that holds nothing new gives way to cross-validation.

    If the method `scales`, one fold of a large set trains on far more rows, which costs it up to one more fit.
    """
    pool, random = Pool.of(dataset, metric), RandomState(seed)
    train, test = np.arange(pool.training), pool.given(np.arange(pool.training, len(pool)))
    leaks = pool.leaks(test, train)
    if len(new := test[~leaks]):
        protocols.note_divided_groups([(train, new)], pool.groups)
        sample = _sample(pool, new, _MOST_TESTED, random)
        return Validation(pool, TEST, [(train, sample)], test[leaks], len(new) if len(sample) < len(new) else None)
    pool = pool.training_split()
    with warnings.catch_warnings():
        # The predictions of all folds are scored together, and the report counts the inferred labels.
        warnings.filterwarnings("ignore", "A class has only|There are only|The folds leave out")
        splits = protocols.cross_validation(pool, folds, random)
    kind = protocols.GROUPED_CV if protocols.can_keep_whole(pool.groups) else protocols.CV
    validation = Validation(pool, kind, splits, test)
    if len(given := pool.given(train)) <= SAMPLE_SIZE:
        return validation
    # One fold could not speak for all groups, and more rows of the same groups add little.
    if scales and kind == protocols.CV and pool.windows is None and len(given) > 2 * SAMPLE_SIZE:
        train, test = splits[0]
        split = _sample(pool, train, _MOST_TRAINED, random), _sample(pool, test, SAMPLE_SIZE, random)
        return replace(validation, splits=[split], sampled_from=len(given))
    sample = _sample(pool, given, SAMPLE_SIZE, random)
    splits = [(np.intersect1d(train, sample), np.intersect1d(test, sample)) for train, test in splits]
    return replace(validation, splits=[split for split in splits if all(map(len, split))], sampled_from=len(given))


def _sample(pool: Pool, rows: Indices, size: int, random: RandomState) -> Indices:
    """Draw about `size` rows, in which each class has its share, and two if it can: one to learn from, one to test."""
    if len(rows) <= size:
        return rows
    rows = random.permutation(rows)
    codes = pool.labels.codes[rows]
    quotas = np.maximum(np.bincount(codes) * size // len(rows), 2)
    return np.sort(rows[places_in_class(codes) < quotas[codes]])
