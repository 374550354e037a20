"""`tsinsight select` makes one selection from a dataset, and measures it beside the full set and a random subset."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from sklearn.base import clone

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.series import SeriesSet
from tsinsight.deploy.model_file import model_bytes
from tsinsight.elastic.batched import run_size
from tsinsight.evaluation.budget_search import BudgetSearch, learn_from, search_budget
from tsinsight.evaluation.clock import Clock
from tsinsight.evaluation.plan import FULL, RANDOM
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.scores import Predictions
from tsinsight.evaluation.training_run import check_dataset
from tsinsight.evaluation.validation import FOLDS, TEST, Validation
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import LabelArray
from tsinsight.neighbors.base import Rows
from tsinsight.selection.base import Selection, settings_named, with_setting
from tsinsight.selection.stratified import RandomSelector
from tsinsight.support import progress
from tsinsight.support.arguments import resolve_keep
from tsinsight.support.limits import require_memory
from tsinsight.support.notes import TsinsightWarning

if TYPE_CHECKING:
    from tsinsight.deploy.budget import Limits
    from tsinsight.deploy.sizing import SizeSearch

REDUCED, MODEL = "reduced", "model"
_QUICK_SECONDS = 0.1  # a shorter prediction is timed twice, since the first pays for what a model builds once


@dataclass(frozen=True)
class HoldoutResult:
    training_set: str  # "full", "reduced", "random", or "model" for a saved one that knows more than the written set
    classifier: str
    predictions: Predictions
    seconds: float
    model_bytes: int  # over folds, the mean


class _Trial(NamedTuple):
    predicted: LabelArray
    seconds: float
    model_bytes: int


class SelectionRun:
    """The constructor runs every check, and computes no distance. The classifiers share the `chosen` one's metric.

    With `alone`, the figures of a subset are from classifiers that have seen nothing else.
    """

    selection: Selection
    seconds: float

    def __init__(
        self,
        dataset: Dataset,
        selector: object,
        classifiers: dict[str, Classifier],
        chosen: str,
        alone: bool,
        seed: int,
    ) -> None:
        self.dataset, self.selector, self.classifiers, self.chosen = dataset, selector, classifiers, chosen
        self.alone, self.seed = alone, seed
        self.search: tuple[float | str, BudgetSearch] | None = None
        self.size_search: SizeSearch | None = None
        self.model: Classifier | None = None  # once it is fitted for saving
        self.training = check_dataset(self._with_selector(), dataset)

    def _with_selector(self) -> Classifier:
        return clone(self.classifiers[self.chosen]).set_params(selector=self.selector)

    def trains_on_many(self, validation: Validation) -> bool:
        """Tell whether a model of the evaluation would hold more of a memory map than a few batches."""
        rows, most = self.training.rows, max(len(train) for train, _ in validation.splits)
        return isinstance(rows, SeriesSet) and rows.is_lazy and most > run_size(rows)

    def require_room_for_kept(self) -> None:
        """Refuse before the selection what could not be written after it."""
        rows = self.training.rows
        for keep in settings_named(self.selector, "keep").values():
            if isinstance(rows, SeriesSet) and rows.is_lazy and keep is not None:
                kept = min(resolve_keep(keep, len(rows)), len(rows))
                advice = "Lower --keep, or list the kept rows with --scores FILE."
                require_memory(8 * kept * rows.longest * rows.channels, f"Holding the {kept:,} kept series", advice)

    def search_budget(self, max_loss: float | str, scoring: str) -> None:
        pool = Pool.of(replace(self.dataset, X_test=None, y_test=None), self.training.metric)
        found = search_budget(
            self._with_selector(), self.training, pool, max_loss, FOLDS, self.seed, scoring, self.alone
        )
        self.search = max_loss, found
        self.selector = None if found.keep is None else with_setting(self.selector, "keep", found.keep)

    def select(self) -> None:
        self.selection, self.seconds = Clock().measure(self.training.select, self.selector)

    def select_within(self, limits: "Limits") -> None:
        """Select so that the exported model fits. For parts, it is they that are limited, and not the prototypes."""
        from tsinsight.deploy.sizing import limit_parts, plan_export, selector_within  # the export is slow to import

        model = self.classifiers[self.chosen]
        if isinstance(model, PartsClassifier):
            limit_parts(model, self.training, limits)
        else:
            self.selector = selector_within(model, self.training, self.selector, limits)
        self.select()
        self.size_search = plan_export(self.fit_model(), limits)

    def fit_model(self) -> Classifier:
        if self.model is None:
            model = clone(self.classifiers[self.chosen]).learn(self.training, self.selection)
            self.model = model.calibrate(self.training, self.selection)
        return self.model

    def evaluate(self, validation: Validation) -> list[HoldoutResult]:
        """Without a test split, each fold makes a selection of its own."""
        trials = defaultdict(list)
        with progress.task("Evaluating", len(validation.splits)) as advance, progress.reported_to(None):
            for split in validation.splits:
                with warnings.catch_warnings():
                    training, selection = self.training, self.selection
                    if validation.kind != TEST:
                        warnings.simplefilter("ignore", TsinsightWarning)  # they are about models that are thrown away
                        training = training.fold(split[0])
                        selection = training.select(self.selector)
                    queries = validation.queries(training.metric, split)
                    for key, trial in self._try_all(training, selection, queries, validation.kind == TEST).items():
                        trials[key].append(trial)
                advance(1)
        return [
            HoldoutResult(
                training_set,
                name,
                validation.score([trial.predicted for trial in own]),
                sum(trial.seconds for trial in own),
                sum(trial.model_bytes for trial in own) // len(own),
            )
            for (name, training_set), own in trials.items()
        ]

    def _try_all(
        self, training: Training, selection: Selection, queries: Rows, is_final: bool
    ) -> dict[tuple[str, str], _Trial]:
        yardstick = RandomSelector(len(selection.rows), random_state=self.seed)
        for name in ("min_per_class", "class_weight"):  # it gets the same help
            for value in settings_named(self.selector, name).values():
                yardstick.set_params(**{name: value})
        with warnings.catch_warnings(action="ignore", category=TsinsightWarning):
            subsets = {FULL: training.select(None), REDUCED: selection, RANDOM: training.select(yardstick)}
        trials = {}
        for name, classifier in self.classifiers.items():
            saved = self.model if name == self.chosen else None
            for training_set in [*subsets, MODEL] if saved and self.alone else subsets:
                alone = self.alone and training_set != MODEL
                with warnings.catch_warnings():
                    if training_set == RANDOM:
                        warnings.simplefilter("ignore", TsinsightWarning)
                    if saved and is_final and not alone and training_set in (REDUCED, MODEL):
                        model = saved
                    else:
                        model = learn_from(clone(classifier), training, subsets.get(training_set, selection), alone)
                predicted, seconds = Clock().measure(model.predict, queries)
                if is_final and seconds < _QUICK_SECONDS:
                    seconds = min(seconds, Clock().measure(model.predict, queries)[1])
                trials[name, training_set] = _Trial(predicted, seconds, model_bytes(model))
        return trials
