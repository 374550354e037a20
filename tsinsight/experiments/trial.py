"""One fold of a comparison. The test labels are used only to count what was predicted rightly."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.distances.metric import DTW, resolve_metric, settle_window
from tsinsight.experiments.clock import Clock, SharedDistances
from tsinsight.experiments.plan import Plan, reseeded
from tsinsight.experiments.protocols import Fold, Pool
from tsinsight.labels import Labels, check_labels
from tsinsight.selection.base import Selection, run_selector
from tsinsight.series import Floats, SeriesSet, to_user_layout

Row = dict[str, Any]


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Warnings as text, so that they can travel from a worker and be said once per dataset."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += [str(warning.message) for warning in caught]


def run_fold(pool: Pool, fold: Fold, plan: Plan, on_cluster: bool) -> tuple[list[Row], list[str]]:
    """The result rows, and any notes."""
    train, clock = pool.series[fold.train], Clock()
    labels = check_labels(fold.y_train, len(train))
    shift = plan.protocol.seed + fold.repeat
    X_test = to_user_layout(pool.series.values[fold.test])
    y_test = pool.labels.classes[pool.labels.codes[fold.test]]

    def select(selector: Any, metric: DTW) -> Selection:
        warping = resolve_metric(metric, train)
        if on_cluster:  # the cluster decides how many folds run at once
            warping = replace(warping, n_jobs=1, dask=None)
        distances = settle_window(metric, SharedDistances(train, warping, clock), labels)
        return run_selector(reseeded(selector, shift), distances, labels)

    rows = []
    with collected_notes() as notes:
        for entry in plan.entries:
            selections: dict[DTW, tuple[Selection, float]] = {}
            for name, classifier in plan.classifiers.items():
                metric = plan.metric_for(entry.selector, classifier)
                if metric not in selections:
                    selections[metric] = clock.measure(select, entry.selector, metric)
                selection, select_seconds = selections[metric]
                predict, fit_seconds = clock.measure(_fit, reseeded(classifier, shift), selection, labels, pool.series)
                predicted, predict_seconds = clock.measure(predict, X_test)
                rows.append(
                    {
                        "repeat": fold.repeat,
                        "fold": fold.number,
                        "selector": entry.name,
                        "budget": entry.budget,
                        "classifier": name,
                        "total": len(train),
                        "kept": len(selection.indices),
                        "radius": selection.distances.radius,
                        "accuracy": float(np.mean(np.asarray(predicted).reshape(len(y_test)) == y_test)),
                        "select_seconds": select_seconds,
                        "fit_seconds": fit_seconds,
                        "predict_seconds": predict_seconds,
                    }
                )
    return rows, notes


def _fit(classifier: Any, selection: Selection, labels: Labels, pool: SeriesSet) -> Callable[[Floats], Any]:
    """Fit on the prototypes, and return `predict`."""
    if isinstance(classifier, PrototypeClassifier):
        classifier._check_settings(len(labels.classes))
        return classifier._fit_selection(selection, labels).predict
    prototypes = selection.prototypes()
    assert prototypes is not None
    # A classifier from elsewhere may need the training and the test arrays equally wide.
    padding = ((0, 0), (0, max(0, pool.longest - prototypes.longest)), (0, 0))
    classifier.fit(
        to_user_layout(np.pad(prototypes.values, padding, constant_values=np.nan)), labels.classes[selection.codes]
    )
    return lambda X: classifier.predict(X.copy())
