"""One fold of a comparison runs here. The test labels are used only to count what was predicted rightly."""

import pickle
import threading
import typing
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tsinsight.classification.base import Classifier, Training
from tsinsight.data.labels import check_labels
from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.deploy.model_file import model_bytes
from tsinsight.evaluation.clock import Clock
from tsinsight.evaluation.plan import CHANNELS_FIRST, Entry, Plan, layout_of, reseeded
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.protocols import Fold
from tsinsight.evaluation.results import Row
from tsinsight.evaluation.scores import Predictions
from tsinsight.io.labels import LabelArray
from tsinsight.neighbors.base import Index, Metric, Rows, SeriesMetric, as_series
from tsinsight.selection.base import Selection, check_selector
from tsinsight.support.notes import warn

_ONE_FOLD_AT_A_TIME = threading.Lock()
Collection: TypeAlias = Floats | list[Floats] | list[pd.DataFrame]


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Collect warnings as text, so that they can travel from a worker and be said once per dataset."""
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
    """Run every trial on one fold, and return the result rows and any notes."""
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
        if threads is not None and isinstance(metric, SeriesMetric):
            metric = metric.with_settings(n_jobs=threads, dask=None)
        groups = None if pool.groups is None else pool.groups[fold.train]
        return SharedTraining(metric, train, labels, groups=groups, clock=clock)

    def select(entry: Entry, metric: Metric) -> Selection:
        check_selector(entry.selector, metric, labels)
        return training_under(metric).select(reseeded(entry.selector, shift))

    def fit(model: Any, metric: Metric, selection: Selection) -> Callable[[Rows], ArrayLike]:
        if isinstance(model, Classifier):
            return model.learn(training_under(metric), selection).predict
        return fit_external(model, selection, labels.classes, pool.rows, layout_of(model) or plan.layout)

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
            predictions = Predictions.of(predicted, y_test)
        except Exception as error:
            error.add_note(f"(selector {entry.name}, classifier {trial.classifier}, measure {trial.measure})")
            raise
        for note in notes:
            warn(f"{note} (classifier {trial.classifier})")
        size = model_bytes(model) if isinstance(model, Classifier) else pickled_bytes(model)
        rows.append(
            {
                "repeat": fold.repeat,
                "fold": fold.number,
                "selector": entry.name,
                "budget": entry.budget,
                "classifier": trial.classifier,
                "total": len(train),
                "kept": len(selection.rows),
                "radius": selection.index.radius,
                "accuracy": predictions.accuracy,
                "select_seconds": select_seconds,
                "fit_seconds": fit_seconds,
                "predict_seconds": predict_seconds,
                "balanced_accuracy": predictions.balanced_accuracy,
                "model_bytes": size,
                "measure": trial.measure,
                "protocol": fold.protocol,
                "leaked": fold.leaked,
            }
        )
    return rows


@dataclass(frozen=True, eq=False)
class SharedTraining(Training):
    """The methods of a fold share the index, its matrix, its graph and its best window, and each is charged."""

    clock: Clock = field(default_factory=Clock)

    @property
    def index(self) -> Index:
        index = self.clock.shared(self, self.metric.fit_index, self.rows, self.labels)
        index.memo = self.clock.shared
        return index


class ExternalClassifier(typing.Protocol):
    """Any classifier of another library has these."""

    def fit(self, X: Collection, y: LabelArray) -> object: ...

    def predict(self, X: Collection) -> ArrayLike: ...


def lay_out(series: SeriesSet, layout: str | None, pool: SeriesSet) -> Collection:
    """The whole `pool` settles the form, so that the training and the test series get the same."""
    if layout in ("aeon", "sktime"):
        if pool.shortest == pool.longest:
            return np.array(series.values.transpose(0, 2, 1), order="C")
        unpadded = [values[:length] for values, length in zip(series.values, series.lengths, strict=True)]
        return [pd.DataFrame(values) if layout == "sktime" else values.T.copy() for values in unpadded]
    padding = ((0, 0), (0, max(0, pool.longest - series.longest)), (0, 0))
    padded = np.pad(series.values, padding, constant_values=np.nan)
    if layout == "sklearn":
        return padded.reshape(len(padded), -1)
    if layout == "pyts.multivariate" or (layout in ("pyts", CHANNELS_FIRST) and series.channels > 1):
        return np.array(padded.transpose(0, 2, 1), order="C")
    return padded if layout == "tslearn" else to_user_layout(padded)


def fit_external(
    model: ExternalClassifier, selection: Selection, classes: LabelArray, pool: Rows, layout: str | None
) -> Callable[[Rows], ArrayLike]:
    """Fit another library's classifier, and return its `predict`. Of a matrix, it sees the prototypes' columns."""
    y = classes[selection.codes]
    if not isinstance(pool, SeriesSet):
        kept = selection.rows
        model.fit(selection.index.matrix(kept, kept), y)
        return lambda queries: model.predict(np.asarray(queries)[:, kept])
    preprocessor = selection.index.preprocessor
    as_expected = partial(lay_out, layout=layout, pool=pool)
    model.fit(as_expected(preprocessor.rescale(selection.prototypes())), y)
    return lambda queries: model.predict(as_expected(preprocessor.rescale(as_series(queries))))


def pickled_bytes(model: ExternalClassifier) -> int | None:
    try:
        return len(pickle.dumps(model, pickle.HIGHEST_PROTOCOL))
    except Exception:  # pickling fails in as many ways as there are objects
        return None
