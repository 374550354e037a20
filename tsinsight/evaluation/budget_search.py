"""`find_budget` searches for the smallest budget that loses no more accuracy than the user allows."""

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.evaluation import protocols
from tsinsight.evaluation.pool import TOO_FEW_LABELS, Pool
from tsinsight.evaluation.scores import ACCURACY, BALANCED, check_scoring
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.selection.base import Selection, settings_named, with_setting
from tsinsight.selection.insight import Insight
from tsinsight.support import progress
from tsinsight.support.arguments import as_share, check_count, resolve_keep
from tsinsight.support.notes import FewPrototypesWarning

_PERCENTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75)
_SHOWN_PERCENT = 10  # the curve goes at least this far, to show what a larger budget would buy


@dataclass(frozen=True, eq=False)
class BudgetSearch:
    """`find_budget` returns this."""

    keep: str | None  # such as "5%"; None if no budget qualifies
    full_accuracy: float
    curve: pd.DataFrame  # keep, accuracy and loss of each budget tried; balanced_accuracy too, if the loss is in that
    scoring: str
    full_balanced_accuracy: float
    groups: int | None  # how many the folds kept whole


def find_budget(
    X: Any,
    y: Any,
    max_loss: float | str = "1%",
    *,
    selector: Any = None,
    classifier: Any = None,
    metric: MetricArgument = None,
    folds: int | protocols.Splitter = 5,
    seed: int = 0,
    groups: ArrayLike | None = None,
    scoring: str = "accuracy",
) -> BudgetSearch:
    """The smallest share whose cross-validated accuracy on X is within `max_loss` of the full set's.

    `max_loss` is in points of accuracy: "1%" or 0.01. Shares from 1% to 75% are tried. `selector` is any with
    a `keep`, by default the classifier's own or INSIGHT; `classifier` is one of ours, 1-NN by default.
    As in `compare`, `metric` serves if neither has its own.

    `groups` names each series' subject or recording, and the folds keep those whole, as they do copies.
    `folds` may be a scikit-learn splitter. With `scoring="balanced_accuracy"`, the loss is in the classes' mean recall.

    The result has `keep`, which is None if no share qualifies, `full_accuracy`, `full_balanced_accuracy`, the `curve`
    of the shares tried, `scoring`, and the number of `groups` kept whole.

    Notes
    -----
    It tries 1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50 and 75%, skipping shares too small for every class, with selection
    inside each fold. The first within `max_loss` wins, and the curve goes on to 10% at least.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> search = ts.find_budget(data.X_train, data.y_train, "5%", selector=ts.MarginSelector())
    >>> search.keep
    '15%'
    """
    own = getattr(classifier, "selector", None)
    if selector is not None and own is not None:
        raise ValueError("The classifier has a selector of its own, so leave out selector=.")
    selector = next(given for given in (selector, own, Insight()) if given is not None)
    model = clone(NeighborsClassifier() if classifier is None else classifier, safe=False)
    if not isinstance(model, Classifier):
        raise ValueError("A budget can be searched only with one of tsinsight's classifiers.")
    metrics = [model.metric, *settings_named(selector, "metric").values(), metric]
    model.set_params(selector=selector, metric=next((given for given in metrics if given is not None), None))
    training = model.check_training(X, y, groups)
    pool = Pool(training.rows, training.labels, len(training.rows), training.groups)
    return search_budget(model, training, pool, max_loss, folds, seed, scoring)


def search_budget(
    model: Classifier,
    training: Training,
    pool: Pool,
    max_loss: float | str,
    folds: int | protocols.Splitter,
    seed: int,
    scoring: str,
    alone: bool = False,
) -> BudgetSearch:
    """Search the budget of the model's selector. `pool` holds the rows of `training`; for `alone`, see `learn_from`."""
    scoring, selector = check_scoring(scoring), model.selector
    allowed = Fraction(0) if max_loss == 0 else as_share(max_loss)
    if allowed is None or allowed == 1:
        raise ValueError(f"max_loss must be a share below 100%, such as '1%' or 0.01 for one point; not {max_loss!r}.")
    if not settings_named(selector, "keep"):
        raise ValueError("A budget can be searched only for a selector that takes one (keep).")
    labels, cuts = training.labels, _cut(pool, folds, seed)
    if pool.has_too_few_labels(cuts):
        raise ValueError(f"{TOO_FEW_LABELS}, or say how many series to keep.")
    fold_trainings = [training.fold(train) for train, _ in cuts]
    y = labels.classes[labels.codes]
    tested = labels.codes[np.concatenate([test for _, test in cuts])]

    def score(selector: object) -> dict[str, Fraction]:
        right = []
        for fold, (train, test) in zip(fold_trainings, cuts, strict=True):
            queries = training.metric.take(training.rows, test, train)
            predicted = learn_from(model, fold, fold.select(selector), alone).predict(queries)
            right.append((predicted == y[test]).reshape(len(test), -1).all(axis=1))
        return _exact_scores(tested, tested[np.concatenate(right)])

    # A share that is less than a series per class would be raised, and so is not what it claims to be.
    least = int(np.minimum(labels.sizes, max(settings_named(selector, "min_per_class").values(), default=0)).sum())
    percents = [percent for percent in _PERCENTS if resolve_keep(f"{percent}%", len(y)) >= least]
    keep, curve = None, []
    with warnings.catch_warnings(), progress.task("Trying budgets", len(percents)) as advance:
        warnings.simplefilter("ignore", FewPrototypesWarning)
        full = score(None)
        for percent in percents:
            scores = score(with_setting(selector, "keep", f"{percent}%"))
            loss = full[scoring] - scores[scoring]
            curve.append((f"{percent}%", float(scores[ACCURACY]), float(loss), float(scores[BALANCED])))
            advance(1)
            if keep is None and loss <= allowed:
                keep = f"{percent}%"
            if keep is not None and percent >= _SHOWN_PERCENT:
                break
    table = pd.DataFrame(curve, columns=["keep", ACCURACY, "loss", BALANCED])
    is_grouped = pool.groups is not None and not protocols.divides_groups(cuts, pool.groups)
    return BudgetSearch(
        keep,
        float(full[ACCURACY]),
        table if scoring == BALANCED else table.drop(columns=BALANCED),
        scoring,
        float(full[BALANCED]),
        len(np.unique(np.asarray(pool.groups))) if is_grouped else None,
    )


def learn_from(model: Classifier, training: Training, selection: Selection, alone: bool) -> Classifier:
    """Fit a model that is only scored, and so leaves the series of a memory map in place.

    Many classifiers learn from the dropped series too. `alone` withholds those, as a written file does.
    """
    if alone and (selection.moved is not None or len(selection.rows) != len(training.rows)):
        metric, labels = selection.index.metric, training.labels
        assert not isinstance(metric, str)
        present, codes = np.unique(selection.codes, return_inverse=True)
        training = Training(metric, selection.prototypes(), Labels(labels.classes[present], codes))
        selection = training.select(None)
    return model.learn(training, replace(selection, index=selection.index.in_place()))


def _cut(pool: Pool, folds: int | protocols.Splitter, seed: int) -> list[protocols.Split]:
    if not protocols.is_splitter(folds):
        return protocols.cross_validation(pool, check_count(folds, "folds", 2), np.random.RandomState(seed))
    cuts = protocols.run_splitter(folds, pool, seed)
    protocols.note_divided_groups(cuts, pool.groups)
    # Unlike the table of a comparison, a budget has no column that could show a leak.
    purged = [(train[~pool.leaks(train, test)], test) for train, test in cuts]
    if not all(len(train) for train, _ in purged):
        raise ValueError(f"A fold of {type(folds).__name__} trains only on copies of its test series. Give folds=5.")
    return purged


def _exact_scores(tested: Indices, right: Indices) -> dict[str, Fraction]:
    """Score as fractions, since a loss may equal its limit. The arguments are the classes of series, one each."""
    totals = np.bincount(tested).tolist()
    hits = np.bincount(right, minlength=len(totals)).tolist()
    recalls = [Fraction(hit, total) for hit, total in zip(hits, totals, strict=True) if total]
    return {ACCURACY: Fraction(len(right), len(tested)), BALANCED: sum(recalls, Fraction(0)) / len(recalls)}
