"""`tsinsight train` fits a parts model, and estimates its accuracy from features that are computed once."""

from dataclasses import replace

import numpy as np

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.head import Budget, fit_head, sample_rows
from tsinsight.classification.parts import PartsClassifier, class_weights, groups_to_leave_out
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats32, Indices, SeriesSet
from tsinsight.evaluation.scores import Predictions
from tsinsight.evaluation.validation import TEST, plan_validation
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import LabelArray
from tsinsight.neighbors.base import as_series
from tsinsight.support import progress

_FEW_GROUPS = 7


def check_dataset(model: Classifier, dataset: Dataset) -> Training:
    """Return the training split, with all that the reader knows of it. No distance is computed."""
    training = model.check_training(dataset.X_train, dataset.y_train, dataset.groups_train)
    if dataset.X_test is not None:
        training.metric.check_queries(dataset.X_test, training.rows)
    return replace(training, channel_names=tuple(dataset.channel_names or ()), sample_rate=dataset.sample_rate)


def count_folds(labels: Labels, groups: Indices | None) -> int:
    """Afford as many folds as take about two fits' time. A head's share of that is largest on sets of middle size.

    With more folds than a class has series, each would leave just the tested classes short, and score far too low.
    A few groups get a fold each. If two that are alike, such as the only quiet speakers, happened to share one, the
    estimate would fall by many points.
    """
    count = len(labels.codes)
    affordable = 7 if count <= 120 else 4 if 250 < count <= 5000 else 5
    if groups is not None and (group_count := int(groups.max()) + 1) <= _FEW_GROUPS:
        affordable = max(affordable, group_count)
    return max(2, min(affordable, int(np.median(labels.sizes))))


class TrainingRun:
    """The constructor runs every check. `fit` then fits the `model` in place, and `estimate` scores it or its like."""

    def __init__(self, model: PartsClassifier, dataset: Dataset, seed: int) -> None:
        self.model, self.training = model, check_dataset(model, dataset)
        labels = self.training.labels
        if len(labels.classes) < 2:
            raise ValueError(
                f"Every series has the label {labels.classes[0]}, and a model needs two classes. "
                "If the wrong column was read as labels, use label_column=NAME."
            )
        folds = count_folds(labels, self.training.groups)
        self.validation = plan_validation(dataset, self.training.metric, seed, folds, scales=True)

    def fit(self) -> None:
        everyone = self.training.select(None)
        donors, self._transformer, self._features = self.model.cut_parts(self.training, everyone)
        self.model.learn_head(self.training, donors, self._transformer, self._features.copy())
        self.model.calibrate(self.training, everyone)

    def estimate(self, is_limited: bool = True) -> Predictions:
        """Unless `is_limited`, score the model that there would be without `max_features`."""
        validation, budget = self.validation, self.model.max_features if is_limited else None
        series, predicted = as_series(self.training.index.queries()), []
        if validation.kind == TEST:
            tested = validation.pool.rows[validation.tested]
            if is_limited:
                return validation.score([self.model.predict(tested)])
            everyone, queries = np.arange(len(series)), self.model.prepare(tested)
            return validation.score([self._predict(series, self._features.copy(), everyone, queries, None)])
        splits = validation.splits
        samples = [train[sample_rows(self.training.labels.take(train))] for train, _ in splits]
        if validation.sampled_from and len(splits) > 1:
            # These folds are samples anyway, and a few rows beyond the head's own would nearly double their cost.
            splits = [(sample, test) for sample, (_, test) in zip(samples, splits, strict=True)]
        rows, features = np.arange(len(series)), self._features
        if len(features) < len(series):  # the fit kept those of its own sample alone
            rows = np.unique(np.concatenate(samples))
            features = self._transformer.describe(series[rows])
        with progress.task("Cross-validating", len(samples)) as advance, progress.reported_to(None):
            for (train, test), sample in zip(splits, samples, strict=True):
                predicted.append(
                    self._predict(series, features[np.searchsorted(rows, sample)], train, series[test], budget)
                )
                advance(1)
        return validation.score(predicted)

    def accuracy_with_leaked(self, predictions: Predictions) -> float | None:
        """Return the accuracy on the whole test split, as papers report it, if that is not the one of `predictions`."""
        validation, labels, leaked = self.validation, self.validation.pool.labels, self.validation.leaked
        if validation.kind != TEST or not len(leaked):
            return None
        known = Predictions.of(self.model.predict(validation.pool.rows[leaked]), labels.classes[labels.codes[leaked]])
        counts = [validation.sampled_from or len(validation.tested), len(leaked)]
        return float(np.average([predictions.accuracy, known.accuracy], weights=counts))

    def _predict(
        self, series: SeriesSet, features: Floats32, train: Indices, queries: SeriesSet, budget: int | Budget | None
    ) -> LabelArray:
        """The parts and their features need no labels, so the folds share them. `fit_head` does what labels decide."""
        training, model, transformer = self.training, self.model, self._transformer
        labels, weights = training.labels.take(train), np.ones(len(train))
        _, firsts, places = np.unique(training.index.duplicates()[train], return_index=True, return_inverse=True)
        groups = groups_to_leave_out(firsts[places], None if training.groups is None else training.groups[train])
        head = fit_head(transformer, features, series[train], labels, weights, groups, budget)
        priors = class_weights(model.class_weight, labels.classes, labels.sizes)
        return labels.classes[(head.logits(queries, transformer.n_jobs) + np.log(priors)).argmax(axis=1)]
