"""Labels for the series that have none, from the few that have one."""

from typing import Any

import numpy as np

from tsinsight.classification.base import Classifier
from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.labelling.markers import filled_like, given_labels
from tsinsight.labelling.self_training import self_train
from tsinsight.labelling.success import success
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.estimator import MetricArgument, as_metric, stated_metric
from tsinsight.selection.base import check_selector
from tsinsight.support.arguments import check_choice, is_auto

METHODS = ("success", "self-training")


def spread_labels(
    X: Any,
    y: Any,
    *,
    unlabelled: object = None,
    method: str = "success",
    classifier: Classifier | None = None,
    metric: MetricArgument = None,
) -> Any:
    """A label for every series, inferred from the few that have one. Given labels stay as they are.

    Parameters
    ----------
    X : (n, length[, channels]), a list of series, or an (n, n) precomputed matrix.
    y : (n,), with a label or the marker for each series.
    unlabelled : the marker, such as -1, "?" or "". None, NaN and pandas.NA each stand for all three. -1 is never
        assumed, since it is a class in many datasets.
    method : "success" takes all pairs by rising distance, and by their rows among equals, and joins their groups
        unless both hold a labelled series. "self-training" adopts a classifier's surest predictions, in 20 rounds.
    classifier : for self-training, any of tsinsight's. None is 1-NN, which is surest of what is nearest.
    metric : a metric or "precomputed". None is the classifier's, or else DTW with a 5% window. What is "auto" is
        learned from the given labels.

    Returns
    -------
    (n,) labels: an array of y's dtype or, if y is a pandas Series, a Series with its index.

    References
    ----------
    Marussy and Buza, "SUCCESS: A New Approach for Semi-supervised Classification of Time-Series", ICAISC, 2013.

    Wei and Keogh, "Semi-supervised time series classification", KDD, 2006.

    Examples
    --------
    >>> import tsinsight as ts
    >>> X = [[0], [2], [4], [6.5], [10]]
    >>> ts.spread_labels(X, ["A", "?", "?", "?", "B"], unlabelled="?").tolist()
    ['A', 'A', 'A', 'A', 'B']
    """
    check_choice(method, "method", METHODS)
    measured = _metric_of(classifier, method, metric)
    rows = measured.check(X)
    y = by_id(X, y)
    given, labels = given_labels(y, unlabelled, len(rows))
    if classifier is not None:
        classifier.check_settings(measured, labels)
        check_selector(classifier.selector, measured, labels)
    if len(given) == len(rows):
        return filled_like(y, given, labels, labels.codes)
    measured = _tuned(measured, rows, given, labels)
    if method == "self-training":
        codes = self_train(classifier, measured, rows, measured.fit_index(rows, None), given, labels)
    else:
        sources = success(measured.fit_index(_symmetric(rows), None), given)
        codes = labels.codes[np.searchsorted(given, sources)]
    return filled_like(y, given, labels, codes)


def _metric_of(classifier: Classifier | None, method: str, metric: MetricArgument) -> Metric:
    if classifier is None:
        return as_metric(metric)
    if method != "self-training":
        raise ValueError("SUCCESS uses no classifier. Leave it out, or choose the method 'self-training'.")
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
