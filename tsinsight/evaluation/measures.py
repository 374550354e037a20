"""The metrics of a comparison, each under the name that its `measure` column shows."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from tsinsight.neighbors.base import Metric
from tsinsight.neighbors.binding import MetricArgument, as_metric
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.neighbors.precomputed import Precomputed

Metrics: TypeAlias = MetricArgument | Sequence[MetricArgument] | Mapping[str, MetricArgument]
WHERE_IT_RUNS = ("n_jobs", "dask")  # parameters that change no distance


def _changed_parameters(metric: Metric) -> list[str]:
    if not isinstance(metric, MetricOnSeries):
        return []
    values = metric.argument.get_params(deep=False)
    return [
        " ".join(f"{name}={values[name]}".split())
        for name, parameter in inspect.signature(type(metric.argument)).parameters.items()
        if name in values and name not in WHERE_IT_RUNS and str(values[name]) != str(parameter.default)
    ]


def name_metric(metric: Metric, untold: Collection[str] = ()) -> str:
    """Its class, and the parameters that differ from their defaults: MSM(cost=0.5, window=5%)."""
    if isinstance(metric, Precomputed):
        return "similarity" if metric.similarity else "precomputed"
    told = [parameter for parameter in _changed_parameters(metric) if parameter not in untold]
    return f"{metric.name}({', '.join(told)})" if told else metric.name


def named_metrics(metrics: Metrics) -> dict[str, Metric]:
    """The names of a list's metrics leave out the parameters that all of them share."""
    if isinstance(metrics, str) or not isinstance(metrics, Sequence | Mapping):
        metric = as_metric(metrics, allow_similarity=True)
        return {name_metric(metric): metric}
    if not metrics:
        raise ValueError("A comparison needs at least one metric.")
    if isinstance(metrics, Mapping):
        if not all(isinstance(name, str) and name for name in metrics):
            raise ValueError("A dict of metrics must have names as its keys.")
        return {name: as_metric(metric, allow_similarity=True) for name, metric in metrics.items()}
    listed = [as_metric(metric, allow_similarity=True) for metric in metrics]
    shared = set.intersection(*(set(_changed_parameters(metric)) for metric in listed)) if len(listed) > 1 else set()
    named = {}
    for metric in listed:
        if (name := name_metric(metric, shared)) in named:
            raise ValueError(f"The metric {name_metric(metric)} is listed twice.")
        named[name] = metric
    return named
