"""`tsinsight select` makes one selection from a dataset, and measures what it costs and saves on the test split."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from tsinsight.classification.base import Classifier
from tsinsight.classification.parts import PartsClassifier
from tsinsight.deploy.export.distances import check_exportable
from tsinsight.deploy.model_file import model_bytes
from tsinsight.deploy.sizing import SizeSearch, largest_that_fits
from tsinsight.evaluation.budget_search import BudgetSearch, find_budget
from tsinsight.evaluation.clock import Clock
from tsinsight.evaluation.plan import settings_named, with_setting
from tsinsight.evaluation.scores import Predictions
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.selection.base import Selection
from tsinsight.support import progress

_QUICK_SECONDS = 0.1  # a shorter prediction is timed thrice, and the best counts
_MOST_FEATURES = 10_000  # more than the parts classifier ever draws


@dataclass(frozen=True)
class HoldoutResult:
    training_set: str  # "full" or "reduced"
    classifier: str
    predictions: Predictions
    seconds: float
    model_bytes: int


class SelectionRun:
    """The constructor runs every check, and computes no distance. The classifiers share the `chosen` one's metric."""

    selection: Selection
    seconds: float

    def __init__(self, dataset: Dataset, selector: object, classifiers: dict[str, Classifier], chosen: str) -> None:
        self.dataset, self.selector, self.classifiers, self.chosen = dataset, selector, classifiers, chosen
        self.search: tuple[float | str, BudgetSearch] | None = None
        self.size_search: SizeSearch | None = None
        model = clone(classifiers[chosen]).set_params(selector=selector)
        self.training = replace(
            model.check_training(dataset.X_train, dataset.y_train),
            channel_names=tuple(dataset.channel_names or ()),
            sample_rate=dataset.sample_rate,
        )
        if dataset.X_test is not None:
            self.training.metric.check_queries(dataset.X_test, self.training.rows)
        self._models: dict[tuple[str, Selection], Classifier] = {}

    def search_budget(self, max_loss: float | str, seed: int, scoring: str) -> None:
        X, y, classifier = self.dataset.X_train, self.dataset.y_train, self.classifiers[self.chosen]
        groups = self.dataset.groups_train
        found = find_budget(
            X, y, max_loss, selector=self.selector, classifier=classifier, seed=seed, groups=groups, scoring=scoring
        )
        self.search = max_loss, found
        self.selector = None if found.keep is None else with_setting(self.selector, "keep", found.keep)

    def select(self) -> None:
        self.selection, self.seconds = Clock().measure(self.training.select, self.selector)

    def select_within(self, max_size: int, precision: str) -> None:
        """Select at the largest budget whose exported model fits. For parts, the budget counts features."""
        training, model = self.training, self.classifiers[self.chosen]
        if not isinstance(model, PartsClassifier):
            check_exportable(type(model), model.get_params(), training.metric)

        def fitted(unfitted: Classifier, selection: Selection) -> Classifier:
            return unfitted.learn(training, selection).calibrate(training, selection)

        def with_features(count: int) -> Classifier:
            return fitted(clone(model).set_params(max_features=count), self.selection)

        def with_budget(count: int) -> Classifier:
            return fitted(clone(model), training.select(with_setting(self.selector, "keep", count)))

        if isinstance(model, PartsClassifier):
            self.select()
            counts = range(1, _MOST_FEATURES + 1)
            self.size_search = largest_that_fits(with_features, "max_features", counts, max_size, precision)
            model.set_params(max_features=self.size_search.count)
            return
        if not settings_named(self.selector, "keep"):
            raise ValueError("--max-size needs a method with a budget (--keep), and this one finds its own size.")
        floor = max(settings_named(self.selector, "min_per_class").values(), default=0)
        counts = range(max(1, int(np.minimum(training.labels.sizes, floor).sum())), len(training.rows) + 1)
        self.size_search = largest_that_fits(with_budget, "keep", counts, max_size, precision)
        self.selector = with_setting(self.selector, "keep", self.size_search.count)
        self.select()

    def fit(self, name: str, selection: Selection) -> Classifier:
        if (name, selection) not in self._models:
            self._models[name, selection] = clone(self.classifiers[name]).learn(self.training, selection)
        return self._models[name, selection]

    def size(self, results: list[HoldoutResult]) -> int | None:
        """Return the bytes of the chosen model, or None if it was never fitted: that may take long."""
        if (model := self._models.get((self.chosen, self.selection))) is not None:
            return model_bytes(model)
        sizes = {(result.classifier, result.training_set): result.model_bytes for result in results}
        return sizes.get((self.chosen, "reduced"))

    def evaluate(self) -> list[HoldoutResult]:
        X, y, results = self.dataset.X_test, self.dataset.y_test, []
        if y is None:
            return []
        sets = {"full": self.training.select(None), "reduced": self.selection}
        with progress.task("Evaluating", 2 * len(self.classifiers)) as advance, progress.reported_to(None):
            for name in self.classifiers:
                for training_set, selection in sets.items():
                    model = self.fit(name, selection)
                    predicted, seconds = Clock().measure(model.predict, X)
                    if seconds < _QUICK_SECONDS:
                        seconds = min(seconds, *(Clock().measure(model.predict, X)[1] for _ in range(2)))
                    results.append(
                        HoldoutResult(training_set, name, Predictions.of(predicted, y), seconds, model_bytes(model))
                    )
                    self._models.pop((name, selection))
                    advance(1)
        return results
