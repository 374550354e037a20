"""One fold of a comparison. The test labels are used only to count what was predicted rightly."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.training import Training
from tsinsight.data.checks import check_series
from tsinsight.data.labels import check_labels
from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.distances.base import Metric
from tsinsight.experiments.clock import Clock
from tsinsight.experiments.plan import Plan, reseeded
from tsinsight.experiments.protocols import Fold, Pool
from tsinsight.experiments.sharing import SharedTraining
from tsinsight.selection.base import check_selector
from tsinsight.selection.result import Selection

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

    @cache
    def training_under(metric: Metric) -> Training:
        if threads is not None:
            metric = clone(metric).set_params(n_jobs=threads, dask=None)
        return SharedTraining(metric, train, labels, clock=clock)

    rows = []
    with collected_notes() as notes:
        for entry in plan.entries:
            selections: dict[Metric, tuple[Selection, float]] = {}
            for name, classifier in plan.classifiers.items():
                metric = plan.metric_for(entry.selector, classifier)
                try:
                    if metric not in selections:
                        check_selector(entry.selector, metric, labels)
                        selections[metric] = clock.measure(
                            training_under(metric).select, reseeded(entry.selector, shift)
                        )
                    selection, select_seconds = selections[metric]
                    model = reseeded(classifier, shift)
                    predict, fit_seconds = clock.measure(_fit, model, training_under(metric), selection, pool.series)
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


def _fit(classifier: Any, training: Training, selection: Selection, pool: SeriesSet) -> Callable[[Floats], Any]:
    """Fit on the prototypes, and return `predict`."""
    if isinstance(classifier, PrototypeClassifier):
        return training.learn(classifier, selection).predict
    view = selection.distances.elastic().bound.view

    def as_array(series: SeriesSet) -> Floats:
        # A classifier from elsewhere may need the training and the test arrays equally wide.
        padding = ((0, 0), (0, max(0, pool.longest - series.longest)), (0, 0))
        values = view.apply(series).values
        return to_user_layout(np.pad(values, padding, constant_values=np.nan))

    classifier.fit(as_array(selection.prototypes()), training.labels.classes[selection.codes])
    return lambda X: classifier.predict(as_array(check_series(X, channels=pool.channels)))
