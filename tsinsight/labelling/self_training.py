"""Self-training: a classifier is fitted, its surest predictions become labels, and so on."""

import warnings

import numpy as np
from sklearn.base import clone

from tsinsight.classification.base import Classifier, Training
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, Metric, Rows
from tsinsight.support import progress
from tsinsight.support.notes import TsinsightWarning

ROUNDS = 20


def self_train(
    classifier: Classifier | None,
    metric: Metric,
    rows: Rows,
    distances: Index,
    given: Indices,
    labels: Labels,
) -> Indices:
    """Return each series' place in `labels.classes`, where `labels` are those of the rows `given`. None is 1-NN.

    Each round adopts an equal part of the series: the most probable ones and, among equals, those nearest to a label.
    """
    codes = np.full(len(rows), -1, np.intp)
    codes[given] = labels.codes
    gaps, nearest = np.full(len(rows), np.inf), np.full(len(rows), given[0])
    adopted = given
    with progress.task("Spreading labels", len(rows) - len(given)) as advance:
        for rounds_left in range(min(ROUNDS, len(rows) - len(given)), 0, -1):
            known, rest = np.flatnonzero(codes >= 0), np.flatnonzero(codes < 0)
            # Only the series of the last round can have come nearer.
            near, found = (column[:, 0] for column in distances.nearest(1, adopted, rest))
            is_nearer = (near < gaps[rest]) | ((near == gaps[rest]) & (found >= 0) & (found < nearest[rest]))
            gaps[rest[is_nearer]], nearest[rest[is_nearer]] = near[is_nearer], found[is_nearer]
            count = -(-len(rest) // rounds_left)
            if classifier is None:
                adopted = rest[np.argsort(gaps[rest], kind="stable")[:count]]
                codes[adopted] = codes[nearest[adopted]]
            else:
                training = Training(metric, metric.take(rows, known, known), Labels(labels.classes, codes[known]))
                model = _fitted(classifier, training, is_first=len(known) == len(given))
                sureness = model.predict_proba(metric.take(rows, rest, known)).max(axis=1)
                adopted = rest[np.lexsort((gaps[rest], -sureness))[:count]]
                codes[adopted] = np.searchsorted(labels.classes, model.predict(metric.take(rows, adopted, known)))
            advance(count)
    return codes


def _fitted(classifier: Classifier, training: Training, is_first: bool) -> Classifier:
    """Only the fit on the user's own labels may warn, or each round would say the same."""
    model = clone(classifier)
    with warnings.catch_warnings():
        if not is_first:
            warnings.simplefilter("ignore", TsinsightWarning)
        return model.learn(training, training.select(model.selector))
