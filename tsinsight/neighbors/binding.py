"""The `metric=` argument of estimators and functions."""

from typing import Self, TypeAlias

from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags

from tsinsight.neighbors.base import Metric
from tsinsight.neighbors.measures.dtw import DTW
from tsinsight.neighbors.metric import ElasticMetric
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.neighbors.precomputed import Precomputed
from tsinsight.support.arguments import DEFAULT_WINDOW

MetricArgument: TypeAlias = ElasticMetric | str | None


def as_metric(metric: MetricArgument | Metric, *, allow_similarity: bool = False) -> Metric:
    if metric is None or isinstance(metric, ElasticMetric):
        return MetricOnSeries(metric or DTW(DEFAULT_WINDOW))
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str) and (metric == "precomputed" or (metric == "similarity" and allow_similarity)):
        return Precomputed(similarity=metric == "similarity")
    choices = "'precomputed' or 'similarity'" if allow_similarity else "or 'precomputed'"
    raise ValueError(f"metric must be an object such as tsinsight.DTW('5%'), {choices}; not {metric!r}.")


class MetricEstimator(BaseEstimator):
    """An estimator with a `metric`, where None stands for the one that it would use anyway."""

    metric: MetricArgument = None

    def set_params(self, **params: object) -> Self:
        nested = {name: params.pop(name) for name in list(params) if name.startswith("metric__")}
        super().set_params(**params)
        if nested and self.metric is None:
            self.metric = clone(self._implied_metric() or DTW(DEFAULT_WINDOW), safe=False)
        super().set_params(**nested)
        return self

    def _implied_metric(self) -> MetricArgument:
        """The metric in force while `metric` is None."""
        return None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = isinstance(self.metric, str)
        tags.input_tags.three_d_array = not isinstance(self.metric, str)
        return tags
