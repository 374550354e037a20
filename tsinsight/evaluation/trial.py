"""One fold of a comparison. The test labels are used only to count what was predicted rightly."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from numpy.typing import ArrayLike

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.training import Training
from tsinsight.data.labels import check_labels
from tsinsight.deploy.size import model_bytes
from tsinsight.evaluation.clock import Clock
from tsinsight.evaluation.plan import Entry, Plan, reseeded
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.protocols import Fold
from tsinsight.evaluation.results import Row
from tsinsight.evaluation.rivals import fit_rival, pickled_bytes
from tsinsight.evaluation.scores import Outcome
from tsinsight.evaluation.sharing import SharedTraining
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.selection.base import check_selector
from tsinsight.selection.result import Selection
from tsinsight.support.notes import warn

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
    rows, clock = [], Clock()
    with collected_notes() as notes:
        for measure, metric in plan.metrics.items():
            rows += _run_trials(pool, fold, replace(plan, metrics={measure: metric}), threads, clock)
            clock.forget()
    return rows, notes


def _run_trials(pool: Pool, fold: Fold, plan: Plan, threads: int | None, clock: Clock) -> list[Row]:
    train, test = (plan.metric.take(pool.rows, rows, fold.train) for rows in (fold.train, fold.test))
    labels = check_labels(fold.y_train, len(train))
    shift = plan.protocol.seed + fold.repeat
    y_test = pool.labels.classes[pool.labels.codes[fold.test]]

    @cache
    def training_under(metric: Metric) -> Training:
        if threads is not None and isinstance(metric, MetricOnSeries):
            metric = metric.with_settings(n_jobs=threads, dask=None)
        return SharedTraining(metric, train, labels, clock=clock)

    def select(entry: Entry, metric: Metric) -> Selection:
        check_selector(entry.selector, metric, labels)
        return training_under(metric).select(reseeded(entry.selector, shift))

    def fit(model: Any, metric: Metric, selection: Selection) -> Callable[[Rows], ArrayLike]:
        if isinstance(model, PrototypeClassifier):
            return training_under(metric).learn(model, selection).predict
        return fit_rival(model, selection, labels.classes, pool.rows)

    rows, selections = [], {}
    for trial in plan.trials():
        entry, model = trial.entry, reseeded(plan.classifiers[trial.classifier], shift)
        try:
            if (key := (entry.name, entry.budget, trial.metric)) not in selections:
                selections[key] = clock.measure(select, entry, trial.metric)
            selection, select_seconds = selections[key]
            with collected_notes() as notes:
                predict, fit_seconds = clock.measure(fit, model, trial.metric, selection)
                predicted, predict_seconds = clock.measure(predict, test)
            outcome = Outcome.of(predicted, y_test)
        except Exception as error:
            error.add_note(f"(selector {entry.name}, classifier {trial.classifier}, measure {trial.measure})")
            raise
        for note in notes:
            warn(f"{note} (classifier {trial.classifier})")
        size = model_bytes(model) if isinstance(model, PrototypeClassifier) else pickled_bytes(model)
        rows.append(
            {
                "repeat": fold.repeat,
                "fold": fold.number,
                "selector": entry.name,
                "budget": entry.budget,
                "classifier": trial.classifier,
                "total": len(train),
                "kept": len(selection.indices),
                "radius": selection.distances.radius,
                "accuracy": outcome.accuracy,
                "select_seconds": select_seconds,
                "fit_seconds": fit_seconds,
                "predict_seconds": predict_seconds,
                "balanced_accuracy": outcome.balanced_accuracy,
                "model_bytes": size,
                "measure": trial.measure,
                "protocol": fold.protocol,
            }
        )
    return rows
