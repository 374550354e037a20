"""How an elastic metric's arguments are checked, and bound to a training set."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from tsinsight import registry
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices, SeriesSet
from tsinsight.data.views import View, check_scaling, measure_scaling
from tsinsight.elastic.cpu import CpuBackend
from tsinsight.elastic.dask import DaskBackend
from tsinsight.elastic.engine import Backend
from tsinsight.elastic.measure import Alignment, Measure, Precision
from tsinsight.neighbors.base import Distances, Metric, Rows
from tsinsight.neighbors.elastic import BoundMetric, ElasticDistances, as_series, prepare_queries
from tsinsight.neighbors.metric import ElasticMetric, parameter_names
from tsinsight.neighbors.reduction.distances import with_reduction
from tsinsight.neighbors.reduction.methods import REDUCTIONS
from tsinsight.neighbors.tuning import best_measure
from tsinsight.support.arguments import (
    as_share,
    check_choice,
    check_flag,
    check_number,
    is_auto,
    is_whole,
    resolve_window,
)
from tsinsight.support.tiles import count_threads

_PRECISIONS: dict[str, Precision] = {"float64": np.float64, "float32": np.float32}


@dataclass(frozen=True)
class MetricOnSeries(Metric):
    argument: ElasticMetric

    is_on_series = True

    @property
    def name(self) -> str:
        return type(self.argument).__name__

    @property
    def has_paths(self) -> bool:
        return self._measure_type.has_paths and not self.reduces_hubness

    @property
    def reduces_hubness(self) -> bool:
        return self._reduction() is not None

    @property
    def essence(self) -> object:
        window = is_whole(self.argument.window), as_share(self.argument.window) or self.argument.window
        scale = np.asarray(self.argument.scale).tolist()
        measure = self._measure(learning=True), self._is_tuned()
        return measure, window, self.layout(), scale, self.argument.precision, self.argument.hubness

    def with_settings(self, **settings: object) -> "MetricOnSeries":
        """A copy, so that the user's object stays as it is."""
        return MetricOnSeries(clone(self.argument).set_params(**settings))

    def layout(self) -> View:
        """The view, less its scaling: enough to read series."""
        derivative, channels_first = (
            check_flag(getattr(self.argument, name), name) for name in ("derivative", "channels_first")
        )
        return View(bool(self.argument.normalize), derivative, None, channels_first)

    def check(self, X: object) -> SeriesSet:
        series = self.layout().read(X)
        self._alignment(series.longest, learning=True)
        self._backend()
        self._reduction()
        return series

    def check_queries(self, X: object, training: Rows) -> None:
        prepare_queries(X, as_series(training), self._view(as_series(training)))

    def take(self, rows: Rows, of: Indices, training: Indices) -> SeriesSet:
        return as_series(rows)[of]

    def bind(self, rows: Rows, labels: Labels | None) -> Distances:
        """The measure's parameter is learned first, without a window; then the window; then hubness is reduced."""
        series = as_series(rows)
        bound = self.fix(series, series.longest, learning=labels is not None)
        distances = ElasticDistances(series, bound)
        if labels is not None and self._is_tuned():
            exact = replace(bound.alignment, precision=np.float64)
            measure = best_measure(bound.backend.index(distances.prepared, exact), exact, labels.codes)
            bound = replace(bound, alignment=replace(bound.alignment, measure=measure))
            distances = ElasticDistances(series, bound, distances.prepared)
        if labels is not None and is_auto(self.argument.window):
            distances = distances.with_radius(distances.best_radius(labels.codes))
        return with_reduction(distances)

    def fix(self, series: SeriesSet, longest: int, *, learning: bool = False) -> BoundMetric:
        """With the scaling of `series`, and a window that is a share of `longest`.

        What is "auto" is an error unless `learning`, when it gets a stand-in.
        """
        kind, alignment = registry.measure_name(type(self.argument)), self._alignment(longest, learning)
        return BoundMetric(kind, self._view(series), alignment, self._backend(), self._reduction())

    @property
    def _measure_type(self) -> type[Measure]:
        return self.argument.__tsinsight_measure__()

    def _reduction(self) -> str | None:
        return None if self.argument.hubness is None else check_choice(self.argument.hubness, "hubness", REDUCTIONS)

    def _is_tuned(self) -> bool:
        return is_auto(getattr(self.argument, self._measure_type.tuned, None))

    def _measure(self, learning: bool) -> Measure:
        kind, parameters = self._measure_type, {}
        for name in parameter_names(type(self.argument)):
            value = getattr(self.argument, name)
            if name == kind.tuned and is_auto(value):
                if not learning:
                    raise ValueError(
                        f"The {name} 'auto' is learned from labels, and there are none. Give a number, as in "
                        f"{self.name}({name}=0.1) or --measure {registry.measure_name(type(self.argument))}:0.1, "
                        "or take the metric_ of a fitted classifier."
                    )
                value = 0
            parameters[name] = check_number(value, name, name in kind.signed, "'auto' or " * (name == kind.tuned))
        return kind(**parameters)

    def _alignment(self, longest: int, learning: bool) -> Alignment:
        radius = None if learning and is_auto(self.argument.window) else resolve_window(self.argument.window, longest)
        precision = _PRECISIONS[check_choice(self.argument.precision, "precision", _PRECISIONS)]
        return Alignment(self._measure(learning), radius, precision)

    def _view(self, series: SeriesSet) -> View:
        if not np.isscalar(self.argument.scale):
            return replace(self.layout(), scale=check_scaling(self.argument.scale, series.channels))
        return replace(
            self.layout(), scale=measure_scaling(series) if check_flag(self.argument.scale, "scale") else None
        )

    def _backend(self) -> Backend:
        count_threads(self.argument.n_jobs)
        return (
            CpuBackend(self.argument.n_jobs)
            if self.argument.dask is None
            else DaskBackend(self.argument.dask, self.argument.n_jobs)
        )
