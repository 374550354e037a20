"""The smallest budget that loses no more accuracy than the user allows."""

import warnings
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.classification.training import Training
from tsinsight.distances.binding import MetricArgument
from tsinsight.experiments.plan import settings_named, with_setting
from tsinsight.experiments.protocols import deal_folds
from tsinsight.selection.insight import Insight
from tsinsight.support import progress
from tsinsight.support.arguments import as_share, check_count, resolve_keep
from tsinsight.support.notes import FewPrototypesWarning

_PERCENTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75)
_SHOWN_PERCENT = 10  # the curve goes at least this far, to show what a larger budget would buy


@dataclass(frozen=True, eq=False)
class BudgetSearch:
    """What `find_budget` found."""

    keep: str | None  # such as "5%"; None if no budget qualifies
    full_accuracy: float
    curve: pd.DataFrame  # keep, accuracy and loss of each budget tried


def find_budget(
    X: Any,
    y: Any,
    max_loss: float | str = "1%",
    *,
    selector: Any = None,
    classifier: Any = None,
    metric: MetricArgument = None,
    folds: int = 5,
    seed: int = 0,
) -> BudgetSearch:
    """The smallest share whose cross-validated accuracy on X is within `max_loss` of the full set's.

    `max_loss` is in points of accuracy: "1%" or 0.01. Shares from 1% to 75% are tried. `selector` is any with
    a `keep`, by default the classifier's own or INSIGHT; `classifier` is one of ours, 1-NN by default.
    As in `compare`, `metric` serves if neither has its own.
    """
    allowed = Fraction(0) if max_loss == 0 else as_share(max_loss)
    if allowed is None or allowed == 1:
        raise ValueError(f"max_loss must be a share below 100%, such as '1%' or 0.01 for one point; not {max_loss!r}.")
    own = getattr(classifier, "selector", None)
    if selector is not None and own is not None:
        raise ValueError("The classifier has a selector of its own, so leave out selector=.")
    selector = next(given for given in (selector, own, Insight()) if given is not None)
    if not settings_named(selector, "keep"):
        raise ValueError("A budget can be searched only for a selector that takes one (keep).")
    model = clone(NeighborsClassifier() if classifier is None else classifier, safe=False)
    if not isinstance(model, PrototypeClassifier):
        raise ValueError("A budget can be searched only with one of tsinsight's classifiers.")
    metrics = [model.metric, *settings_named(selector, "metric").values(), metric]
    model.set_params(selector=selector, metric=next((given for given in metrics if given is not None), None))
    training = Training.check(model, X, y)
    labels = training.labels
    splits = deal_folds(labels.codes, check_count(folds, "folds", 2), np.random.RandomState(seed))
    fold_trainings = [training.fold(train) for train, _ in splits]
    y = labels.classes[labels.codes]

    def count_right(selector: object) -> int:
        right = 0
        for fold, (train, test) in zip(fold_trainings, splits, strict=True):
            predicted = fold.learn(model, fold.select(selector)).predict(
                training.metric.take(training.rows, test, train)
            )
            right += int((predicted == y[test]).reshape(len(test), -1).all(axis=1).sum())
        return right

    # A share that is less than a series per class would be raised, and so is not what it claims to be.
    least = int(np.minimum(labels.sizes, max(settings_named(selector, "min_per_class").values(), default=0)).sum())
    percents = [percent for percent in _PERCENTS if resolve_keep(f"{percent}%", len(y)) >= least]
    keep, curve = None, []
    with warnings.catch_warnings(), progress.task("Trying budgets", len(percents)) as advance:
        warnings.simplefilter("ignore", FewPrototypesWarning)
        full = count_right(None)
        for percent in percents:
            right = count_right(with_setting(selector, "keep", f"{percent}%"))
            curve.append((f"{percent}%", right / len(y), (full - right) / len(y)))
            advance(1)
            if keep is None and full - right <= allowed * len(y):
                keep = f"{percent}%"
            if keep is not None and percent >= _SHOWN_PERCENT:
                break
    return BudgetSearch(keep, full / len(y), pd.DataFrame(curve, columns=["keep", "accuracy", "loss"]))
