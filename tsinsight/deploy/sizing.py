"""`fit_for_device` gives the best model whose C header fits so much flash and so many instructions."""

import math
import re
import warnings
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.head import Budget
from tsinsight.classification.parts import PartsClassifier
from tsinsight.deploy.budget import DeviceBudget, Limits
from tsinsight.deploy.export.distances import check_exportable
from tsinsight.deploy.export.header import Export, Header, check_classifier
from tsinsight.selection.base import settings_named, with_setting
from tsinsight.selection.insight import Insight
from tsinsight.support import progress

_Model = TypeVar("_Model", bound=Classifier)
_AMOUNT = r"\s*(\d[\d_]*\.?\d*|\.\d+)\s*"
_UNITS = {"": 1, "k": 1000, "m": 1000**2, "ki": 1024, "mi": 1024**2}
_FULL_ENOUGH = 0.98
_MOST_TRIES = 12


@dataclass(frozen=True)
class SizeSearch:
    max_size: int | None
    max_instructions: int | None
    precision: str
    setting: str  # "keep" or "max_features"
    count: int  # of prototypes or of features
    flash_bytes: int
    instructions: int


def plan_export(model: Classifier, limits: Limits) -> SizeSearch:
    """Make the precision of the limits that of a model that was fitted within them, and say what it takes."""
    model.export_precision_ = limits.precision
    sizes, chosen = Header(model, "model", None).sizes, ("keep", len(model.codes_))
    if isinstance(model, PartsClassifier):
        chosen = "max_features", model.n_part_features_
    asked = limits.max_size, limits.max_instructions, limits.precision
    return SizeSearch(*asked, *chosen, sizes.flash_bytes, sizes.instructions)


def parse_size(text: str) -> int:
    if not (match := re.fullmatch(_AMOUNT + r"(|k|m|ki|mi)b?\s*", text.lower())):
        raise ValueError(f"--max-size must be a size such as 20kB, 32KiB, 1MB or 5000 (bytes); not {text!r}.")
    return int(Fraction(match[1].replace("_", "")) * _UNITS[match[2]])


def parse_instructions(text: str) -> int:
    if not (match := re.fullmatch(_AMOUNT + r"(|k|m)\s*", text.lower())):
        raise ValueError(f"--max-instructions must be a number such as 400k, 2M or 50000; not {text!r}.")
    return int(Fraction(match[1].replace("_", "")) * _UNITS[match[2]])


def fit_for_device(
    model: _Model,
    X: Any,
    y: Any,
    max_size: int | None = None,
    max_instructions: int | None = None,
    precision: str = "float32",
    *,
    groups: ArrayLike | None = None,
) -> _Model:
    """Return a fitted copy of the model whose header, from `export_c` at this precision, keeps within the limits.

    A parts classifier keeps the parts that add most for what they cost. Any other keeps as many prototypes as fit,
    by its selector or else by INSIGHT. To see what the limits lost, score it beside `model.fit(X, y)`.

    Parameters
    ----------
    max_size : int or None
        Bounds `flash_bytes`, on top of which comes the code.
    max_instructions : int or None
        Bounds the instructions of a prediction on a Cortex-M4F.
    precision : "float32" or "int16"
        That of the header. The model remembers it for `export_c`.
    groups : (n,) or None
        Each series' subject or recording, as in `fit`.

    References
    ----------
    The choice is tsinsight's own: backward elimination, by the rise in a ridge's loss over the cost.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> small = ts.fit_for_device(ts.PartsClassifier(), data.X_train, data.y_train, 4000, 100_000, "int16")
    >>> small.score(data.X_test, data.y_test) > 0.95
    True
    """
    limits = Limits(max_size, max_instructions, precision)
    check_classifier(model)
    small: _Model = clone(model)
    training = small.check_training(X, y, groups)
    if isinstance(small, PartsClassifier):
        limit_parts(small, training, limits)
    else:
        small.selector = selector_within(small, training, small.selector or Insight(), limits)
    selection = training.select(small.selector)
    small.learn(training, selection).calibrate(training, selection)
    if isinstance(small, PartsClassifier):
        small.max_features = small.n_part_features_  # the budget holds for this training set alone
    plan_export(small, limits)
    return small


def limit_parts(model: PartsClassifier, training: Training, limits: Limits) -> None:
    """From now on, each fit of the model or a clone to this training set or a fold keeps within the limits."""
    assert not isinstance(model.max_features, Budget)
    model.max_features = DeviceBudget.of(training, limits, model.max_features)


def selector_within(model: Classifier, training: Training, selector: object, limits: Limits) -> object:
    """Return the selector with the largest `keep` at which a model that goes by distance fits.

    Each try is a selection, so they are few. The costs are close to linear, so each aims along the last two.
    """
    check_exportable(type(model), model.get_params(), training.metric)
    if not settings_named(selector, "keep"):
        raise ValueError("Fitting a device needs a selector with a budget (keep), and this one finds its own size.")

    def costs_of(count: int) -> Export:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about models that are thrown away
            selection = training.select(with_setting(selector, "keep", count))
            fitted = clone(model).learn(training, selection).calibrate(training, selection)
            return Header(fitted, "model", limits.precision).sizes

    def load_of(costs: Export) -> float:
        return float(np.max(np.array([costs.flash_bytes, costs.instructions]) / limits.planned))

    floor = max(settings_named(selector, "min_per_class").values(), default=0)
    with progress.task("Fitting the device", None):
        count = best = max(1, int(np.minimum(training.labels.sizes, floor).sum()))
        load = best_load = load_of(least := costs_of(count))
        if load > 1:
            advice = " Try the parts classifier."
            if least.flash_bytes > limits.planned[0] and limits.precision != "int16":
                advice = " Try int16 precision, or the parts classifier."
            raise limits.refusal(f"keep {count}", least.flash_bytes, least.instructions, advice)
        too_large, slope = len(training.rows) + 1, load / count
        for _ in range(_MOST_TRIES):
            if best + 1 >= too_large or best_load >= _FULL_ENOUGH:
                break
            aim = min(max(count + math.floor((1 - load) / slope), best + 1), too_large - 1)
            aim_load = load_of(costs_of(aim))
            slope = max((aim_load - load) / (aim - count), 1e-12)
            count, load = aim, aim_load
            if load <= 1:
                best, best_load = count, load
            else:
                too_large = count
    return with_setting(selector, "keep", best)
