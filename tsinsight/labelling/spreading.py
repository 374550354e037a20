"""Labels for the series that have none, from the few that have one."""

from typing import Any

import numpy as np

from tsinsight.classification.base import Classifier
from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.labelling.markers import filled_like, given_labels
from tsinsight.labelling.propagation import class_probabilities
from tsinsight.labelling.self_training import self_train
from tsinsight.labelling.success import success
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.estimator import MetricArgument, as_metric, stated_metric
from tsinsight.neighbors.parts_distance import PartsDistance
from tsinsight.selection.base import check_selector
from tsinsight.support.arguments import check_choice, check_flag, is_auto
from tsinsight.support.notes import warn

METHODS = ("auto", "propagation", "success", "self-training")


def spread_labels(
    X: Any,
    y: Any,
    *,
    unlabelled: object = None,
    method: str = "auto",
    classifier: Classifier | None = None,
    metric: MetricArgument = None,
    return_confidence: bool = False,
) -> Any:
    """Infer a label for every series from the few that have one. Given labels stay as they are.

    Parameters
    ----------
    X : (n, length[, channels]), a list of series, or an (n, n) precomputed matrix.
    y : (n,), with a label or the marker for each series.
    unlabelled : the marker, such as -1, "?" or "". None, NaN and pandas.NA each stand for all three. -1 is never
        assumed, since it is a class in many datasets.
    method : "propagation" lets the labels flow along the neighbour graph, and averages that with a parts classifier
        of the given labels. "success" takes all pairs by rising distance, and joins their groups unless both hold a
        labelled series. "self-training" adopts a classifier's surest predictions, in 20 rounds. "auto" is self-training
        if there is a classifier, propagation under `PartsDistance`, and SUCCESS under any other metric.
    classifier : for self-training, any of tsinsight's. None is 1-NN, which is surest of what is nearest.
    metric : a metric or "precomputed". None is the classifier's if there is one, and else `PartsDistance()`. What is
        "auto" is learned from the given labels.
    return_confidence : also return how probable each label is.

    Returns
    -------
    labels : (n,), an array of y's dtype or, if y is a pandas Series, a Series with its index.
    confidence : (n,) floats, if asked for: the probability that propagation gives each label, whichever method inferred
        it. A given label has 1.

    Notes
    -----
    - "propagation" takes the most probable class by the mean of two models. One is label spreading with alpha = 0.8, on
      the graph of 10 nearest neighbours, in which the r-th weighs 1 / r. The other is a `PartsClassifier` of the given
      labels, which a precomputed matrix does without. An exact copy of a labelled series gets its label.
    - "success" is exact, and equals 1-NN self-training a series at a time. Equal distances go by the pair's lower row,
      then its higher.
    - "self-training" adopts an equal part of the series in each round: the most probable ones and, among equals, those
      nearest to a label.

    If the marker is not in y but something like one is, that is an error.

    References
    ----------
    Zhou, Bousquet, Lal, Weston and Schölkopf, "Learning with local and global consistency", NIPS, 2003.

    Marussy and Buza, "SUCCESS: A New Approach for Semi-supervised Classification of Time-Series", ICAISC, 2013.

    Wei and Keogh, "Semi-supervised time series classification", KDD, 2006.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> rows = ts.suggest_labels(data.X_train, 8)
    >>> known = [label if row in rows else None for row, label in enumerate(data.y_train)]
    >>> labels, confidence = ts.spread_labels(data.X_train, known, return_confidence=True)
    >>> bool((labels == data.y_train).mean() > 0.9), confidence.shape
    (True, (100,))
    """
    check_flag(return_confidence, "return_confidence")
    method, measured = method_and_metric(method, classifier, metric)
    rows = measured.check(X)
    y = by_id(X, y)
    given, labels = given_labels(y, unlabelled, len(rows))
    if classifier is not None:
        classifier.check_settings(measured, labels)
        check_selector(classifier.selector, measured, labels)
    if len(given) == len(rows):
        warn(f"unlabelled is {unlabelled!r}, which is not in y. Every series has a label, so nothing is spread.")
        filled = filled_like(y, given, labels, labels.codes)
        return (filled, np.ones(len(rows))) if return_confidence else filled
    measured = _tuned(measured, rows, given, labels)
    distances = measured.fit_index(_symmetric(rows) if method == "success" else rows, None)
    if method == "propagation" or return_confidence:
        probabilities = class_probabilities(measured, distances, given, labels)
    if method == "propagation":
        codes = probabilities.argmax(axis=1)
    elif method == "success":
        codes = labels.codes[np.searchsorted(given, success(distances, given))]
    else:
        codes = self_train(classifier, measured, rows, distances, given, labels)
    filled = filled_like(y, given, labels, codes)
    return (filled, probabilities[np.arange(len(codes)), codes]) if return_confidence else filled


def method_and_metric(method: str, classifier: Classifier | None, metric: MetricArgument) -> tuple[str, Metric]:
    """Check the three against each other, and settle what is left to the defaults."""
    check_choice(method, "method", METHODS)
    if classifier is not None:
        if method not in ("auto", "self-training"):
            raise ValueError(f"The method {method!r} uses no classifier. Leave it out, or choose 'self-training'.")
        return "self-training", _metric_of(classifier, metric)
    measured = PartsDistance() if metric is None else as_metric(metric)
    if method == "auto":
        method = "propagation" if isinstance(measured, PartsDistance) else "success"
    return method, measured


def _metric_of(classifier: Classifier, metric: MetricArgument) -> Metric:
    if not isinstance(classifier, Classifier):
        raise ValueError(f"classifier must be one of tsinsight's, such as HubnessClassifier(); not {classifier!r}.")
    stated = [
        as_metric(each, allow_similarity=classifier.takes_similarities)
        for each in (metric, stated_metric(classifier))
        if each is not None
    ]
    if len(stated) == 2 and not stated[0].measures_like(stated[1]):
        raise ValueError("metric and the classifier's metric differ. Give only one of them.")
    return stated[0] if stated else as_metric(None)


def _tuned(metric: Metric, rows: Rows, given: Indices, labels: Labels) -> Metric:
    """Learn what is "auto" once, from the given labels alone."""
    names = [name for name, value in metric.get_params().items() if is_auto(value)]
    if not names:
        return metric
    learned = metric.fit_index(metric.take(rows, given, given), labels).metric
    return metric.with_settings(**{name: getattr(learned, name) for name in names})


def _symmetric(rows: Rows) -> Rows:
    """Where a precomputed matrix holds two distances for a pair, the pair's turn comes at the lower."""
    if isinstance(rows, np.ndarray) and not np.array_equal(rows, rows.T):
        return np.minimum(rows, rows.T)
    return rows
