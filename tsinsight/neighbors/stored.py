"""A `Reference` as a model file holds it: what is measured, and never where."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight import registry
from tsinsight.data.checks import check_series
from tsinsight.data.series import Indices, SeriesSet, to_user_layout
from tsinsight.neighbors.base import Reference
from tsinsight.neighbors.elastic import ElasticReference
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.neighbors.precomputed import ColumnReference
from tsinsight.neighbors.reduction.methods import REDUCTIONS
from tsinsight.neighbors.reduction.reference import ReducedReference
from tsinsight.support.arguments import check_count

Arrays: TypeAlias = dict[str, NDArray[Any]]
StoredMetric: TypeAlias = str | dict[str, object]

_HUBNESS = "hubness_"  # before the names of a reduction's arrays


def store_reference(reference: Reference) -> tuple[StoredMetric, Arrays]:
    if reference.series is None:
        return str(reference.metric), {}
    arrays = {"prototypes": to_user_layout(reference.series.values)}
    if isinstance(reference, ReducedReference):
        arrays |= _store_reduction(reference)
    return reference.elastic().describe(), arrays


def _store_reduction(reference: ReducedReference) -> Arrays:
    names = [_HUBNESS + name for name in reference.reduction.statistics]
    arrays = dict(zip(names, reference.statistics.T, strict=True))
    if not reference.reduction.is_local:
        assert reference.training is not None
        training = to_user_layout(reference.training.series.values)
        # No rows stand for the prototypes themselves. A missing array could not be told from damage.
        arrays[_HUBNESS + "series"] = training[:0] if reference.training is reference.inner else training
    return arrays


def restore_reference(metric: StoredMetric, arrays: Arrays, rows: Indices, features: int, n_jobs: int) -> Reference:
    """Takes what it uses out of `arrays`. Raises KeyError, TypeError or ValueError for what cannot be right."""
    if metric in ("precomputed", "similarity"):
        if rows.min() < 0 or rows.max() >= features:
            raise ValueError("its rows do not fit the rest.")
        return ColumnReference(rows, features, metric == "similarity")
    if not isinstance(metric, dict):
        raise ValueError("its metric is unknown.")
    series, settings = _read_series(arrays.pop("prototypes"), "the prototypes"), dict(metric)
    if len(series) != len(rows):
        raise ValueError("its codes do not fit the rest.")
    if settings["window"] is not None:
        check_count(settings["window"], "radius", 0)
    # Naming dask here refuses a file that does, so that loading a model never opens a connection.
    given = registry.MEASURES[str(settings.pop("measure"))].build(**settings, n_jobs=n_jobs, dask=None)
    if given.scale is True:
        raise ValueError("its scaling is missing.")
    measured = MetricOnSeries(given)
    measured.layout().read(series, "the prototypes", channels=series.channels)
    plain = ElasticReference(series, measured.fix(series, features))
    return plain if plain.bound.hubness is None else _restore_reduction(plain.bound.hubness, plain, arrays, rows)


def _read_series(values: NDArray[Any], name: str) -> SeriesSet:
    return check_series(values, name, channels=values.shape[2] if values.ndim == 3 else 1)


def _restore_reduction(hubness: str, plain: ElasticReference, arrays: Arrays, rows: Indices) -> ReducedReference:
    reduction, columns = REDUCTIONS[hubness], []
    for name in reduction.statistics:
        column = arrays.pop(_HUBNESS + name)
        is_declared = column.shape == rows.shape and column.dtype.kind == "f" and np.isfinite(column).all()
        if not (is_declared and (column.min() > 0 if name == reduction.statistics[-1] else column.min() >= 0)):
            raise ValueError(f"its {_HUBNESS}{name} do not fit the rest.")
        columns.append(column.astype(np.float64))
    training = None if reduction.is_local else _restore_training(arrays.pop(_HUBNESS + "series"), plain, rows)
    return ReducedReference(reduction, plain, np.column_stack(columns), training)


def _restore_training(values: NDArray[Any], plain: ElasticReference, rows: Indices) -> ElasticReference:
    name, prototypes = f"its {_HUBNESS}series", to_user_layout(plain.series.values)
    if values.shape == prototypes[:0].shape and np.array_equal(rows, np.arange(len(rows))):
        return plain
    series = plain.bound.view.read(_read_series(values, name), name, channels=plain.series.channels)
    if series.channels != plain.series.channels or rows.max() >= len(series):
        raise ValueError(f"{name} do not fit the rest.")
    return ElasticReference(series, plain.bound)
