"""An elastic metric, such as DTW, aligns series. Its index computes distances on demand, on an engine."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from tsinsight import registry
from tsinsight.data.labels import Labels
from tsinsight.data.preprocessing import Preprocessor, check_scaling, measure_scaling
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.data.sketches import sketcher
from tsinsight.elastic.batched import nearest_by_batches, to_candidates_by_batches
from tsinsight.elastic.cpu import cpu_engine
from tsinsight.elastic.dask import DaskEngine
from tsinsight.elastic.engine import Engine
from tsinsight.elastic.measure import Alignment, Measure, Precision
from tsinsight.neighbors.base import Ability, Index, Rows, SeriesMetric, as_series
from tsinsight.neighbors.reduction import check_reduction, with_reduction, without_reduction
from tsinsight.neighbors.search import SearchedIndex, Searches, check_search
from tsinsight.neighbors.tuning import best_measure, best_radius
from tsinsight.support.arguments import check_choice, check_flag, check_number, is_auto, resolve_window
from tsinsight.support.tiles import count_threads

_PRECISIONS: dict[str, Precision] = {"float64": np.float64, "float32": np.float32}


@dataclass(kw_only=True, eq=False, repr=False)
class ElasticMetric(SeriesMetric):
    """A subclass names its `Measure`, and has that one's parameters as fields. `DTW` describes the shared ones."""

    window: int | float | str | None = None
    normalize: bool = False
    n_jobs: int | None = -1
    dask: str | None = None
    derivative: bool = False
    scale: bool | ArrayLike = False
    channels_first: bool | None = None
    precision: str = "float64"
    hubness: str | None = None
    search: str = "exact"

    measure_type: ClassVar[type[Measure]]

    @property
    def abilities(self) -> set[Ability]:
        if self.hubness is not None:  # its statistics hold for one window and one training set
            return {Ability.SERIES}
        return set(Ability) if self.measure_type.has_paths else set(Ability) - {Ability.PATHS}

    def preprocessor(self, training: SeriesSet | None = None) -> Preprocessor:
        unscaled = replace(super().preprocessor(), derivative=check_flag(self.derivative, "derivative"))
        if training is None:
            return unscaled
        if not np.isscalar(self.scale):
            return replace(unscaled, scale=check_scaling(self.scale, training.channels))
        return replace(unscaled, scale=measure_scaling(training)) if check_flag(self.scale, "scale") else unscaled

    def check(self, X: object) -> SeriesSet:
        series = self.preprocessor().read(X)
        self.alignment(series.longest, is_learning=True)
        count_threads(self.n_jobs)
        check_reduction(self.hubness)
        check_search(self.search)
        return series

    def fit_index(self, rows: Rows, labels: Labels | None) -> Index:
        """The measure's parameter is learned first, then the window; then hubness is reduced."""
        series = as_series(rows)
        preprocessor, alignment = self.preprocessor(series), self.alignment(series.longest, labels is not None)
        prepared, searches = preprocessor.apply(series), Searches(self.search)
        index = ElasticIndex(series, prepared, preprocessor, alignment, self.with_settings(), searches=searches)
        if labels is not None and is_auto(getattr(self, self.measure_type.tuned, None)):
            index = index.with_best_parameter(labels.codes)
        if labels is not None and is_auto(self.window):
            index = index.with_radius(index.best_radius(labels.codes))
        return with_reduction(index, self.hubness)

    def alignment(self, longest: int, is_learning: bool = False) -> Alignment:
        """Check and fix the settings. What is "auto" gets a stand-in if `is_learning`, and is an error otherwise."""
        radius = None if is_learning and is_auto(self.window) else resolve_window(self.window, longest)
        precision = _PRECISIONS[check_choice(self.precision, "precision", _PRECISIONS)]
        measure, parameters = self.measure_type, {}
        for name in parameter_names(type(self)):
            value = getattr(self, name)
            if name == measure.tuned and is_auto(value):
                if not is_learning:
                    raise ValueError(
                        f"The {name} 'auto' is learned from labels, and there are none. Give a number, as in "
                        f"{type(self).__name__}({name}=0.1) or --measure {registry.measure_name(type(self))}:0.1, "
                        "or take the metric_ of a fitted classifier."
                    )
                value = 0
            other = "'auto' or " if name == measure.tuned else ""
            parameters[name] = check_number(value, name, name in measure.signed, other)
        return Alignment(measure(**parameters), radius, precision)


def parameter_names(metric: type[ElasticMetric]) -> list[str]:
    """List the parameters that are the measure's own."""
    return [own.name for own in fields(metric.measure_type)]


@dataclass(eq=False)
class ElasticIndex(SearchedIndex):
    series: SeriesSet
    prepared: SeriesSet
    preprocessor: Preprocessor
    alignment: Alignment
    given: ElasticMetric  # a copy, which says where the work runs
    is_whole: bool = True  # work on the whole training set goes to the cluster, however small it is
    searches: Searches = field(default_factory=Searches)
    is_in_place: bool = False

    def __post_init__(self) -> None:
        self.radius, self.n_jobs = self.alignment.radius, self.given.n_jobs

    @property
    def metric(self) -> ElasticMetric:
        learned = {"window": self.radius, "scale": self.preprocessor.scale or False, **asdict(self.alignment.measure)}
        return self.given.with_settings(**learned, hubness=None, dask=None)

    def pairwise(self, queries: Rows) -> Floats:
        return self._engine.matrix(None if queries is self.prepared else as_series(queries).loaded())

    def kneighbors(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        if self.prepared.is_remote:  # a search reads the series many times, and Dask would compute them each time
            self.load()
        return super().kneighbors(queries, k, skip)

    def exact_neighbors(self, queries: SeriesSet, k: int, skip: Indices | None) -> tuple[Floats, Indices]:
        if self.prepared.is_lazy and self.alignment.precision is np.float64:  # float32's frame is the whole set's
            build = partial(self._build_engine, alignment=self.alignment, is_main_job=self.is_whole)
            return nearest_by_batches(build, self.prepared, queries, k, skip)
        if queries.is_lazy and queries is not self.prepared:
            return nearest_by_batches(lambda _: self._engine, self.prepared, queries, k, skip)
        return self._engine.nearest(self._loaded(queries), k, skip)

    def sketch(self, queries: SeriesSet) -> Floats32:
        return queries.gather(self._sketcher)

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        if self.prepared.is_lazy and self.alignment.precision is np.float64:
            build = partial(self._build_engine, alignment=self.alignment)
            return to_candidates_by_batches(build, self.prepared, queries, candidates)
        return self._engine.to_candidates(self._loaded(queries), candidates)

    def subset(self, rows: Indices) -> Self:
        prepared = self.prepared[rows]
        return self.with_series(prepared if self.prepared is self.series else self.series[rows], prepared)

    def with_series(self, series: SeriesSet, prepared: SeriesSet | None = None) -> Self:
        prepared = self.preprocessor.apply(series) if prepared is None else prepared
        return replace(self, series=series, prepared=prepared, is_whole=False)

    def load(self) -> None:
        self.prepared.loaded()

    def in_place(self) -> Self:
        return replace(self, is_in_place=True) if self.series.is_lazy else self

    def for_model(self) -> Self:
        """A model predicts by exact search, so that no label depends on the other series in the batch."""
        exact = replace(self, given=self.metric.with_settings(search="exact"), searches=Searches(is_timed=True))
        if self.is_in_place:
            return exact
        series = self.series.loaded()
        return replace(
            exact, series=series, prepared=series if self.prepared is self.series else self.prepared.loaded()
        )

    def with_radius(self, radius: int | None) -> Self:
        return replace(self, alignment=replace(self.alignment, radius=radius))

    def with_best_parameter(self, labels: Indices) -> Self:
        exact = replace(self.alignment, precision=np.float64)
        measure = best_measure(self._build_engine(self.prepared, exact), exact, labels)
        return replace(self, alignment=replace(self.alignment, measure=measure))

    def best_radius(self, labels: Indices) -> int:
        """Return the smallest radius with the best leave-one-out accuracy, whatever this index's own is."""
        return self._shared(
            ("window", labels.tobytes()),
            lambda: best_radius(self._build_engine(self.prepared, self.alignment), self.alignment, labels),
        )

    def _matrix(self, of: Indices | None, among: Indices | None) -> Floats:
        # Some selectors ask for thousands of small matrices, so the series as they were given are not copied.
        engine = self._engine if among is None else self._build_engine(self.queries(among), self.alignment)
        return engine.matrix(None if of is among else self.queries(of).loaded())

    def _loaded(self, queries: SeriesSet) -> SeriesSet:
        """An engine saves work on queries that it knows to be its own series."""
        return self._engine.series if queries is self.prepared else queries.loaded()

    @cached_property
    def _sketcher(self) -> Callable[[SeriesSet], Floats32]:
        return sketcher(self.prepared)

    @cached_property
    def _engine(self) -> Engine:
        return self._build_engine(self.prepared, self.alignment, self.is_whole)

    def _build_engine(self, prepared: SeriesSet, alignment: Alignment, is_main_job: bool = False) -> Engine:
        local = cpu_engine(prepared.loaded(), alignment, self.n_jobs)
        return local if self.given.dask is None else DaskEngine(local, alignment, self.given.dask, is_main_job)


def as_elastic(index: Index) -> ElasticIndex:
    """Return the index that aligns, for the few methods that have required a window or paths of their metric."""
    plain = without_reduction(index)
    assert isinstance(plain, ElasticIndex)
    return plain
