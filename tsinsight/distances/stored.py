"""A `Reference` as a model file holds it: what is measured, and never where."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

from tsinsight import registry
from tsinsight.data.checks import check_series
from tsinsight.data.series import Indices, to_user_layout
from tsinsight.distances.base import Reference
from tsinsight.distances.elastic import ElasticReference
from tsinsight.distances.precomputed import ColumnReference
from tsinsight.support.arguments import check_count

Arrays: TypeAlias = dict[str, NDArray[Any]]
StoredMetric: TypeAlias = str | dict[str, object]


def store_reference(reference: Reference) -> tuple[StoredMetric, Arrays]:
    if reference.series is None:
        return str(reference.metric), {}
    return reference.elastic().describe(), {"prototypes": to_user_layout(reference.series.values)}


def restore_reference(metric: StoredMetric, arrays: Arrays, rows: Indices, features: int, n_jobs: int) -> Reference:
    """Takes what it uses out of `arrays`. Raises KeyError, TypeError or ValueError for what cannot be right."""
    if metric in ("precomputed", "similarity"):
        if rows.min() < 0 or rows.max() >= features:
            raise ValueError("its rows do not fit the rest.")
        return ColumnReference(rows, features, metric == "similarity")
    if not isinstance(metric, dict):
        raise ValueError("its metric is unknown.")
    values, settings = arrays.pop("prototypes"), dict(metric)
    series = check_series(values, "the prototypes", channels=values.shape[2] if values.ndim == 3 else 1)
    if len(series) != len(rows):
        raise ValueError("its codes do not fit the rest.")
    if settings["window"] is not None:
        check_count(settings["window"], "radius", 0)
    # Naming dask here refuses a file that does, so that loading a model never opens a connection.
    given = registry.MEASURES[str(settings.pop("measure"))].build(**settings, n_jobs=n_jobs, dask=None)
    if given.scale is True:
        raise ValueError("its scaling is missing.")
    given.layout().read(series, "the prototypes", channels=series.channels)
    return ElasticReference(series, given.fix(series, features))
