"""The arguments that all elastic metrics share, and how they are bound to a training set."""

from abc import abstractmethod
from dataclasses import dataclass

from sklearn.base import BaseEstimator

from tsinsight import registry
from tsinsight.data.checks import check_series
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices, SeriesSet
from tsinsight.data.views import View
from tsinsight.distances.base import Metric, Rows
from tsinsight.distances.elastic import BoundMetric, ElasticDistances, as_series, prepare_queries
from tsinsight.engine.backends.base import Backend
from tsinsight.engine.backends.cpu import CpuBackend
from tsinsight.engine.backends.dask import DaskBackend
from tsinsight.engine.measure import Alignment, Measure
from tsinsight.support.arguments import as_share, is_auto, is_whole, resolve_window
from tsinsight.support.tiles import count_threads


@dataclass(kw_only=True, eq=False, repr=False)
class ElasticMetric(BaseEstimator, Metric):
    """A subclass adds its measure's parameters as fields. `DTW` describes the shared ones."""

    window: int | float | str | None = None
    normalize: bool = False
    n_jobs: int | None = -1
    dask: str | None = None

    is_on_series = True

    @abstractmethod
    def _measure(self) -> Measure:
        """The measure, from checked parameters."""

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def has_paths(self) -> bool:
        return self._measure().has_paths

    @property
    def essence(self) -> object:
        window = is_whole(self.window), as_share(self.window) or self.window
        return self._measure(), window, bool(self.normalize)

    def check(self, X: object) -> SeriesSet:
        series = check_series(X)
        self.fix(series.longest, learning=True)
        return series

    def check_queries(self, X: object, training: Rows) -> None:
        prepare_queries(X, as_series(training), self._view())

    def take(self, rows: Rows, of: Indices, training: Indices) -> SeriesSet:
        return as_series(rows)[of]

    def bind(self, rows: Rows, labels: Labels | None) -> ElasticDistances:
        series = as_series(rows)
        distances = ElasticDistances(series, self.fix(series.longest, learning=labels is not None))
        if labels is not None and is_auto(self.window):
            return distances.with_radius(distances.best_radius(labels.codes))
        return distances

    def fix(self, longest: int, *, learning: bool = False) -> BoundMetric:
        """The settings for series of up to `longest` steps. While `learning`, a window "auto" is left open."""
        radius = None if learning and is_auto(self.window) else resolve_window(self.window, longest)
        alignment = Alignment(self._measure(), radius)
        return BoundMetric(registry.measure_name(type(self)), self._view(), alignment, self._backend())

    def _view(self) -> View:
        return View(bool(self.normalize))

    def _backend(self) -> Backend:
        count_threads(self.n_jobs)
        return CpuBackend(self.n_jobs) if self.dask is None else DaskBackend(self.dask, self.n_jobs)
