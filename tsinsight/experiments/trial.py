"""One fold of a comparison. The test labels are used only to count what was predicted rightly."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.data.checks import check_series
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.distances.elastic import DtwDistances
from tsinsight.distances.metric import DTW, resolve_metric, settle_window
from tsinsight.experiments.clock import Clock, SharedDistances
from tsinsight.experiments.plan import Plan, reseeded
from tsinsight.experiments.protocols import Fold, Pool
from tsinsight.selection.base import Selection, run_selector

Row = dict[str, Any]
_ONE_FOLD_AT_A_TIME = threading.Lock()


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Warnings as text, so that they can travel from a worker and be said once per dataset."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += [str(warning.message) for warning in caught]


def run_fold_on_worker(pool: Pool, fold: Fold, plan: Plan) -> tuple[list[Row], list[str]]:
    """A fold gets all of its worker's threads, and no neighbour: warnings and the clock belong to the process."""
    from distributed import get_worker

    with _ONE_FOLD_AT_A_TIME:
        return run_fold(pool, fold, plan, get_worker().state.nthreads)


def run_fold(pool: Pool, fold: Fold, plan: Plan, threads: int | None = None) -> tuple[list[Row], list[str]]:
    """The result rows, and any notes."""
    train, clock = pool.series[fold.train], Clock()
    labels = check_labels(fold.y_train, len(train))
    shift = plan.protocol.seed + fold.repeat
    X_test = to_user_layout(pool.series.values[fold.test])
    y_test = pool.labels.classes[pool.labels.codes[fold.test]]

    def select(selector: Any, metric: DTW) -> Selection:
        warping = resolve_metric(metric, train)
        if threads is not None:
            warping = replace(warping, n_jobs=threads, dask=None)
        distances = settle_window(metric, SharedDistances(train, warping, clock), labels)
        return run_selector(reseeded(selector, shift), distances, labels)

    rows = []
    with collected_notes() as notes:
        for entry in plan.entries:
            selections: dict[DTW, tuple[Selection, float]] = {}
            for name, classifier in plan.classifiers.items():
                metric = plan.metric_for(entry.selector, classifier)
                try:
                    if metric not in selections:
                        selections[metric] = clock.measure(select, entry.selector, metric)
                    selection, select_seconds = selections[metric]
                    model = reseeded(classifier, shift)
                    predict, fit_seconds = clock.measure(_fit, model, selection, labels, pool.series)
                    predicted, predict_seconds = clock.measure(predict, X_test)
                except Exception as error:
                    error.add_note(f"(selector {entry.name}, classifier {name})")
                    raise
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
    prototypes, distances = selection.prototypes(), selection.distances
    assert prototypes is not None and isinstance(distances, DtwDistances)

    def as_array(series: SeriesSet) -> Floats:
        # A classifier from elsewhere may need the training and the test arrays equally wide.
        padding = ((0, 0), (0, max(0, pool.longest - series.longest)), (0, 0))
        values = series.prepared(distances.warping.normalize).values
        return to_user_layout(np.pad(values, padding, constant_values=np.nan))

    classifier.fit(as_array(prototypes), labels.classes[selection.codes])
    return lambda X: classifier.predict(as_array(check_series(X, channels=pool.channels)))
