"""`tsinsight train` fits a parts model, and estimates its accuracy from features that are computed once."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.head import fit_head, sample_rows
from tsinsight.classification.parts import PartsClassifier, class_weights, groups_to_leave_out
from tsinsight.data.duplicates import number_groups
from tsinsight.data.series import Indices
from tsinsight.deploy.sizing import SizeSearch, largest_that_fits
from tsinsight.evaluation.scores import Predictions
from tsinsight.evaluation.validation import TEST, Validation
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import LabelArray
from tsinsight.neighbors.base import as_series
from tsinsight.selection.base import Selection
from tsinsight.support import progress

_MOST_FEATURES = 10_000  # more than the parts classifier ever draws


def check_dataset(model: Classifier, dataset: Dataset) -> Training:
    """Return the training split, with all that the reader knows of it. No distance is computed."""
    training, groups = model.check_training(dataset.X_train, dataset.y_train), dataset.groups_train
    if dataset.X_test is not None:
        training.metric.check_queries(dataset.X_test, training.rows)
    return replace(
        training,
        channel_names=tuple(dataset.channel_names or ()),
        sample_rate=dataset.sample_rate,
        groups=None if groups is None else number_groups(groups, len(training.rows)),
    )


def most_features_within(
    model: PartsClassifier, training: Training, selection: Selection, max_size: int, precision: str
) -> SizeSearch:
    def fitted(count: int) -> PartsClassifier:
        return clone(model).set_params(max_features=count).learn(training, selection).calibrate(training, selection)

    return largest_that_fits(fitted, "max_features", range(1, _MOST_FEATURES + 1), max_size, precision)


def count_folds(series: int) -> int:
    """A head's time grows faster than its number of series, so larger sets afford fewer folds. They also need fewer."""
    return 10 if series <= 150 else 5


def estimate(model: PartsClassifier, training: Training, validation: Validation) -> Predictions:
    """Score the fitted `model` on the test split, or else models like it on the folds."""
    if validation.kind == TEST:
        return validation.score([model.predict(validation.queries(training.metric, validation.splits[0]))])
    return validation.score(_predict_folds(model, training, validation.splits))


def accuracy_with_leaked(model: PartsClassifier, validation: Validation, predictions: Predictions) -> float:
    """Return the accuracy on the whole test split, as papers report it. `predictions` are those of its new series."""
    pool, leaked = validation.pool, validation.leaked
    known = Predictions.of(model.predict(pool.rows[leaked]), pool.labels.classes[pool.labels.codes[leaked]])
    counts = [validation.sampled_from or len(validation.tested), len(leaked)]
    return float(np.average([predictions.accuracy, known.accuracy], weights=counts))


def _predict_folds(
    model: PartsClassifier, training: Training, splits: list[tuple[Indices, Indices]]
) -> list[LabelArray]:
    """The parts and their features need no labels, so the folds share them. `fit_head` does all that labels decide."""
    used = np.unique(np.concatenate([rows for split in splits for rows in split]))
    training = training.fold(used)
    series, duplicates = as_series(training.index.queries()), training.index.duplicates()
    _, transformer, features = model.cut_parts(training, training.select(None), np.arange(len(used)))
    predicted = []
    with progress.task("Cross-validating", len(splits)) as advance, progress.reported_to(None):
        for split in splits:
            train, test = (np.searchsorted(used, rows) for rows in split)
            train = train[sample_rows(training.labels.take(train))]
            labels, weights = training.labels.take(train), np.ones(len(train))
            _, firsts, places = np.unique(duplicates[train], return_index=True, return_inverse=True)
            groups = groups_to_leave_out(firsts[places], None if training.groups is None else training.groups[train])
            head = fit_head(transformer, features[train], series[train], labels, weights, groups, model.max_features)
            priors = class_weights(model.class_weight, labels.classes, labels.sizes)
            logits = head.logits(series[test], transformer.n_jobs) + np.log(priors)
            predicted.append(labels.classes[logits.argmax(axis=1)])
            advance(1)
    return predicted
