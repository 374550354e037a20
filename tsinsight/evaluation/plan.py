"""What a comparison runs: each selector at each budget, the yardsticks, the classifiers and the measures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.evaluation.measures import Metrics, name_metric, named_metrics
from tsinsight.evaluation.protocols import Protocol
from tsinsight.evaluation.rivals import SERIES_LIBRARIES, library_of
from tsinsight.neighbors.base import Metric
from tsinsight.neighbors.binding import MetricArgument, as_metric
from tsinsight.neighbors.metric import ElasticMetric
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.registry import DEFAULT_CLASSIFIERS, build_classifiers
from tsinsight.selection.base import check_selector, own_metric
from tsinsight.selection.insight import Insight
from tsinsight.selection.stratified import RandomSelector
from tsinsight.support.arguments import as_share, is_whole, resolve_keep
from tsinsight.support.notes import warn

FULL, RANDOM = "full", "random"
WHOLE_SET, OWN_SIZE = "all", "auto"  # the `budget` of the full set, and of a selector that finds its own size


@dataclass(frozen=True)
class Entry:
    name: str
    budget: str
    selector: Any


@dataclass(frozen=True)
class Trial:
    """What one row of each fold measures."""

    entry: Entry
    classifier: str
    measure: str
    metric: Metric


@dataclass(frozen=True)
class Plan:
    entries: list[Entry]
    classifiers: dict[str, Any]
    metrics: dict[str, Metric]
    protocol: Protocol

    @property
    def metric(self) -> Metric:
        """The first that is used. All of them take the data in the same form."""
        return next(self.trials()).metric

    def trials(self) -> Iterator[Trial]:
        for measure, metric in self.metrics.items():
            for entry in self.entries:
                for name, classifier in self.classifiers.items():
                    if (own := _own_metric(entry.selector, classifier)) is None:
                        yield Trial(entry, name, measure, metric)
                    else:
                        own_measure = as_metric(own, allow_similarity=True)
                        yield Trial(entry, name, name_metric(own_measure), own_measure)


def _own_metric(selector: object, classifier: object) -> MetricArgument:
    """A classifier's comes first, as it does outside a comparison; then a selector's."""
    if isinstance(classifier, PrototypeClassifier) and classifier.metric is not None:
        return classifier.metric
    return own_metric(selector)


def settings_named(estimator: Any, name: str) -> dict[str, Any]:
    """The parameters called `name`, of the estimator and of those nested in it."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {path: value for path, value in settings.items() if path.rpartition("__")[2] == name}


def with_setting(estimator: Any, name: str, value: Any) -> Any:
    paths = settings_named(estimator, name)
    return clone(estimator).set_params(**dict.fromkeys(paths, value)) if paths else estimator


def describe_budget(keep: Any) -> str:
    share = as_share(keep)
    return str(keep) if share is None else f"{float(share * 100):.10g}%"


def _named(estimators: Any, what: str) -> dict[str, Any]:
    if not isinstance(estimators, Mapping) or not all(isinstance(name, str) and name for name in estimators):
        raise ValueError(f"{what} must be a dict from names to estimators.")
    return dict(estimators)


def make_plan(selectors: Any, classifiers: Any, keep: Any, metric: Metrics, protocol: Protocol) -> Plan:
    selectors = _named({"insight": Insight()} if selectors is None else selectors, "selectors")
    if classifiers is None:
        classifiers = build_classifiers(DEFAULT_CLASSIFIERS)
    if not _named(classifiers, "classifiers"):
        raise ValueError("A comparison needs at least one classifier.")
    if selectors.pop(FULL, None) is not None:
        raise ValueError(f"The name {FULL!r} stands for the whole training set. Give the selector another.")
    own_metrics = {name: _own_metric(method, method) for name, method in (*selectors.items(), *classifiers.items())}
    if metric is None and any(isinstance(own, str) for own in own_metrics.values()):  # so the data is a matrix
        metric = "similarity" if "similarity" in own_metrics.values() else "precomputed"
    metrics = named_metrics(metric)
    if len(metrics) > 1 and (fixed := [name for name, own in own_metrics.items() if own is not None]):
        raise ValueError(f"{fixed[0]} has a metric of its own, so the measures would not reach it. Leave that out.")
    asked = [] if keep is None else [keep] if np.ndim(keep) == 0 else list(keep)
    budgets = {describe_budget(budget): budget for budget in asked}
    used = dict(budgets)
    entries = [Entry(FULL, WHOLE_SET, None)]
    for name, selector in selectors.items():
        if isinstance(own_metric(selector), ElasticMetric):
            warn(f"{name} has a metric of its own, but the yardsticks use compare's metric=.")
        own = {describe_budget(budget): budget for budget in settings_named(selector, "keep").values()}
        if not own:
            entries.append(Entry(name, OWN_SIZE, selector))
            continue
        used |= budgets or own
        entries += [
            Entry(name, label, with_setting(selector, "keep", size)) for label, size in (budgets or own).items()
        ]
    drawn = {entry.budget for entry in entries if entry.name == RANDOM}
    yardsticks = used or ({} if drawn else {"10%": "10%"})
    entries += [Entry(RANDOM, label, RandomSelector(size)) for label, size in yardsticks.items() if label not in drawn]
    for budget in used.values():
        resolve_keep(budget, 1)
    plan = Plan(entries, dict(classifiers), metrics, protocol)
    _check(plan)
    return plan


def _is_channels_first(metric: Metric) -> bool:
    return isinstance(metric, MetricOnSeries) and metric.layout().channels_first


def _check(plan: Plan) -> None:
    """A wrong setting would fail on every dataset, and should do so before the first."""
    for name, classifier in plan.classifiers.items():
        if isinstance(classifier, type) or not (hasattr(classifier, "fit") and hasattr(classifier, "predict")):
            raise ValueError(f"The classifier {name!r} must be an object with fit and predict.")
        if isinstance(classifier, PrototypeClassifier) and classifier.selector is not None:
            raise ValueError(f"The classifier {name!r} has a selector of its own. List that under selectors.")
        if (library := library_of(classifier)) in SERIES_LIBRARIES and not plan.metric.is_on_series:
            raise ValueError(f"The classifier {name!r} is {library}'s, and needs series, not a precomputed matrix.")
    for trial in plan.trials():
        classifier, metric = plan.classifiers[trial.classifier], trial.metric
        if metric.is_on_series != plan.metric.is_on_series:
            raise ValueError("A dataset is either series or a precomputed matrix, but the metrics ask for both.")
        if _is_channels_first(metric) != _is_channels_first(plan.metric):
            raise ValueError("The metrics disagree on the layout of the series. Give all the same channels_first.")
        takes_similarities = getattr(classifier, "__tsinsight_takes_similarities__", False)
        if name_metric(metric) == "similarity" and not takes_similarities:
            raise ValueError(
                f"The classifier {trial.classifier!r} needs distances. For similarities S, compare on S.max() - S, "
                "with metric='precomputed'."
            )
        metric.check(np.zeros((3, 3)))
        check_selector(trial.entry.selector, metric, None)
        if isinstance(classifier, PrototypeClassifier):
            classifier.__tsinsight_check__(metric, None)


def reseeded(estimator: Any, shift: int) -> Any:
    """A copy whose whole-number seeds are moved on by `shift`, so that each repeat draws anew."""
    seeds = {path: seed + shift for path, seed in settings_named(estimator, "random_state").items() if is_whole(seed)}
    copy = clone(estimator, safe=False)
    return copy.set_params(**seeds) if seeds else copy
