"""The steps of `tsinsight select`. Every check comes before the first distance."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.cli.inputs import accuracy, check_outputs, doubt_foreign_labels, read_query_matrix
from tsinsight.cli.options import parse_amount
from tsinsight.cli.terminal import note
from tsinsight.data.checks import check_series
from tsinsight.distances.elastic import DtwDistances
from tsinsight.distances.metric import settle_window
from tsinsight.experiments.budget_search import BudgetSearch, find_budget
from tsinsight.experiments.clock import Clock
from tsinsight.experiments.plan import settings_named, with_setting
from tsinsight.experiments.store import csv_report, write_text
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.reading import read_series
from tsinsight.io.writing import SERIES_SUFFIXES, check_writable_as, write_series
from tsinsight.models.file import save_model
from tsinsight.registry import CLASSIFIERS, REFINED, build_selector
from tsinsight.reports import canvas
from tsinsight.selection.base import Selection, run_selector
from tsinsight.support import progress

_QUICK_SECONDS = 0.1  # a shorter prediction is timed thrice, and the best counts


def configure_selector(method: str, score: str | None, keep: str | None, refine: bool, floor: int, seed: int) -> Any:
    selector = build_selector(REFINED + method if refine and not method.startswith(REFINED) else method)
    for flag, name, value in (("--score", "criterion", score), ("--keep", "keep", keep and parse_amount(keep))):
        if value is not None:
            if not settings_named(selector, name):
                reason = "it finds its own size" if name == "keep" else "only INSIGHT has scores to choose from"
                raise ValueError(f"{flag} does not apply to the method {method}: {reason}.")
            selector = with_setting(selector, name, value)
    return with_setting(with_setting(selector, "min_per_class", floor), "random_state", seed)


def with_metric(classifiers: dict[str, Any], metric: Any) -> dict[str, PrototypeClassifier]:
    if not classifiers.keys() <= CLASSIFIERS.keys():
        raise ValueError("select works with tsinsight's own classifiers. Others can be measured with compare.")
    return {name: classifier.set_params(metric=metric) for name, classifier in classifiers.items()}


def with_test_split(
    dataset: Dataset, test: Path | None, reading: dict[str, Any], precomputed: bool, evaluate: bool
) -> Dataset:
    if not evaluate:
        return replace(dataset, X_test=None, y_test=None)
    if test is None:
        return dataset
    X, y = read_query_matrix(test, reading, len(dataset.X_train)) if precomputed else read_series(test, **reading)
    if y is None:
        advice = "An .npz file can hold them as y, beside D." if precomputed else "To label it, use predict."
        raise ValueError(f"{test} has no labels, so it cannot measure accuracy. {advice}")
    if not precomputed:
        check_series(X, str(test), channels=np.atleast_3d(dataset.X_train).shape[2])
    doubt_foreign_labels(dataset.y_train, y, test)
    return replace(dataset, X_test=X, y_test=y)


class Reduction:
    selection: Selection
    seconds: float

    def __init__(
        self, dataset: Dataset, selector: Any, classifiers: dict[str, PrototypeClassifier], chosen: str
    ) -> None:
        self.dataset, self.selector, self.classifiers, self.chosen = dataset, selector, classifiers, chosen
        self.metric = classifiers[chosen].metric
        self.search: tuple[Any, BudgetSearch] | None = None
        checked = clone(classifiers[chosen]).set_params(selector=selector)
        self.distances, self.labels = checked._check_fit(dataset.X_train, dataset.y_train)
        if dataset.X_test is not None:
            self.distances.reference().check(dataset.X_test)

    def search_budget(self, max_loss: Any, seed: int) -> None:
        X, y, classifier = self.dataset.X_train, self.dataset.y_train, self.classifiers[self.chosen]
        found = find_budget(X, y, max_loss, selector=self.selector, classifier=classifier, seed=seed)
        self.search = max_loss, found
        self.selector = None if found.keep is None else with_setting(self.selector, "keep", found.keep)

    def select(self) -> None:
        def work() -> Selection:
            self.distances = settle_window(self.metric, self.distances, self.labels)
            return run_selector(self.selector, self.distances, self.labels)

        self.selection, self.seconds = Clock().measure(work)

    def fit(self, name: str, selection: Selection) -> Any:
        return clone(self.classifiers[name])._fit_selection(selection, self.labels)

    def evaluate(self) -> list[dict[str, Any]]:
        X, y, results = self.dataset.X_test, self.dataset.y_test, []
        if y is None:
            return []
        sets = {"full": run_selector(None, self.distances, self.labels), "reduced": self.selection}
        with progress.task("Evaluating", 2 * len(self.classifiers)) as advance, progress.reported_to(None):
            for name in self.classifiers:
                for training_set, selection in sets.items():
                    model = self.fit(name, selection)
                    predicted, seconds = Clock().measure(model.predict, X)
                    if seconds < _QUICK_SECONDS:
                        seconds = min(seconds, *(Clock().measure(model.predict, X)[1] for _ in range(2)))
                    results.append(
                        {
                            "training_set": training_set,
                            "classifier": name,
                            "accuracy": accuracy(predicted, y),
                            "seconds": seconds,
                        }
                    )
                    advance(1)
        return results


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    model: Path | None
    scores: Path | None
    plot: Path | None

    def check(self, dataset: Dataset, test: Path | None, precomputed: bool) -> None:
        if precomputed and (self.out or self.plot):
            raise ValueError("--out and --plot need series. With --precomputed, --scores FILE lists the kept rows.")
        paths = [
            (self.out, SERIES_SUFFIXES),
            (self.model, [".npz"]),
            (self.scores, [".csv"]),
            (self.plot, canvas.SUFFIXES),
        ]
        check_outputs(paths, [*dataset.files, *([test] if test else [])])
        if self.out:
            check_writable_as(self.out, dataset.X_train, dataset.y_train)
        if self.plot:
            canvas.require_matplotlib()

    def write(self, job: Reduction) -> None:
        selection, labels, prototypes = job.selection, job.labels, job.selection.prototypes()
        if self.out and prototypes:
            write_series(self.out, prototypes, labels.classes[selection.codes])
        if self.model:
            save_model(job.fit(job.chosen, selection), self.model)
        if self.scores:
            rows = np.arange(len(labels.codes))
            table = {"row": rows, "label": labels.classes[labels.codes], "score": selection.scores_or_flags()}
            write_text(
                self.scores, csv_report(pd.DataFrame({**table, "kept": np.isin(rows, selection.indices).astype(int)}))
            )
        if self.plot and prototypes and isinstance(job.distances, DtwDistances):
            from tsinsight.reports.series_plots import plot_prototypes

            drawn = prototypes.prepared(job.distances.warping.normalize)
            plot_prototypes(
                self.plot, job.distances.prepared, labels, drawn, selection.codes, selection.moved is not None
            )

    def announce(self, job: Reduction) -> None:
        reduced = "the reduced set" if job.selection.moved is None else "the refined prototypes"
        for path, what in (
            (self.out, reduced),
            (self.model, f"the {job.chosen} model"),
            (self.scores, "the scores"),
            (self.plot, "the plot"),
        ):
            if path:
                note(f"Wrote {what} to {path}.")
