"""The metrics of a comparison, each under the name that its `measure` column shows."""

import inspect
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sklearn.base import BaseEstimator

from tsinsight.distances.base import Metric
from tsinsight.distances.binding import MetricArgument, as_metric

Metrics: TypeAlias = MetricArgument | Sequence[MetricArgument] | Mapping[str, MetricArgument]
WHERE_IT_RUNS = ("n_jobs", "dask")  # parameters that change no distance


def name_metric(metric: Metric) -> str:
    """Its class, and the parameters that differ from their defaults: MSM(cost=0.5, window=5%)."""
    if not isinstance(metric, BaseEstimator):
        return "similarity" if getattr(metric, "similarity", False) else "precomputed"
    values = metric.get_params(deep=False)
    changed = [
        f"{name}={values[name]}"
        for name, parameter in inspect.signature(type(metric)).parameters.items()
        if name in values and name not in WHERE_IT_RUNS and str(values[name]) != str(parameter.default)
    ]
    return f"{type(metric).__name__}({', '.join(changed)})" if changed else type(metric).__name__


def named_metrics(metrics: Metrics) -> dict[str, Metric]:
    if isinstance(metrics, Mapping):
        if not all(isinstance(name, str) and name for name in metrics):
            raise ValueError("A dict of metrics must have names as its keys.")
        named = {name: as_metric(metric, allow_similarity=True) for name, metric in metrics.items()}
    else:
        named = {}
        for given in metrics if isinstance(metrics, Sequence) and not isinstance(metrics, str) else [metrics]:
            metric = as_metric(given, allow_similarity=True)
            if (name := name_metric(metric)) in named:
                raise ValueError(f"The metric {name} is listed twice. To tell two apart, give a dict with names.")
            named[name] = metric
    if not named:
        raise ValueError("A comparison needs at least one metric.")
    return named
