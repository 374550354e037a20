"""Estimators and functions take a `metric=` argument, which may be left out or be a word."""

from typing import Self, TypeAlias

from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags

from tsinsight.neighbors.base import Metric
from tsinsight.neighbors.measures.dtw import DTW
from tsinsight.neighbors.precomputed import Precomputed
from tsinsight.support.arguments import DEFAULT_WINDOW

MetricArgument: TypeAlias = Metric | str | None


def as_metric(metric: MetricArgument, *, allow_similarity: bool = False) -> Metric:
    if metric is None:
        return DTW(DEFAULT_WINDOW)
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str) and (metric == "precomputed" or (metric == "similarity" and allow_similarity)):
        return Precomputed(similarity=metric == "similarity")
    choices = "'precomputed' or 'similarity'" if allow_similarity else "or 'precomputed'"
    raise ValueError(f"metric must be an object such as tsinsight.DTW('5%'), {choices}; not {metric!r}.")


class MetricEstimator(BaseEstimator):
    """This estimator has a `metric`, where None stands for its selector's, or else for DTW with a 5% window."""

    metric: MetricArgument = None

    def set_params(self, **params: object) -> Self:
        nested = {name: params.pop(name) for name in list(params) if name.startswith("metric__")}
        super().set_params(**params)
        if nested and self.metric is None:
            self.metric = clone(stated_metric(self) or DTW(DEFAULT_WINDOW), safe=False)
        super().set_params(**nested)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = isinstance(stated_metric(self), str)
        tags.input_tags.three_d_array = not isinstance(stated_metric(self), str)
        return tags


def stated_metric(estimator: object) -> MetricArgument:
    """Return the metric that one of our estimators was given, or else that the selector inside it was."""
    if not isinstance(estimator, MetricEstimator):
        return None
    return stated_metric(getattr(estimator, "selector", None)) if estimator.metric is None else estimator.metric
