"""Distances by an elastic measure, computed on demand."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np

from tsinsight import registry
from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Floats, Indices, SeriesSet, to_user_layout
from tsinsight.data.twins import first_twins
from tsinsight.data.views import View
from tsinsight.elastic.cpu import CpuBackend
from tsinsight.elastic.engine import Backend, Index
from tsinsight.elastic.measure import Alignment
from tsinsight.neighbors.base import Distances, Reference, Rows
from tsinsight.neighbors.metric import ElasticMetric
from tsinsight.neighbors.windows import best_radius
from tsinsight.support.notes import warn

_WORTH_THINNING = 7 / 8  # a search among all series has savings of its own


@dataclass(frozen=True)
class BoundMetric:
    """A metric with nothing left to learn. A model file holds what is measured, and never the back end."""

    kind: str  # the metric's name in the registry
    view: View
    alignment: Alignment
    backend: Backend
    hubness: str | None = None  # the reduction that `reduction/` lays over what `index` measures

    def index(self, prepared: SeriesSet, *, main_job: bool = False) -> Index:
        return self.backend.index(prepared, self.alignment, main_job=main_job)

    def local(self) -> "BoundMetric":
        return replace(self, backend=CpuBackend(self.backend.n_jobs))

    def with_radius(self, radius: int | None) -> "BoundMetric":
        return replace(self, alignment=replace(self.alignment, radius=radius))

    def settings(self) -> dict[str, object]:
        """The metric's arguments that say what is measured."""
        band = {"window": self.alignment.radius, "precision": self.alignment.precision.__name__}
        view = {**asdict(self.view), "scale": self.view.scale or False}
        return {**asdict(self.alignment.measure), **band, **view, "hubness": self.hubness}

    def describe(self) -> dict[str, object]:
        """As model files and the commands' JSON hold it."""
        return {"measure": self.kind, **self.settings()}


def as_series(rows: Rows) -> SeriesSet:
    assert isinstance(rows, SeriesSet)
    return rows


def _lengths_are_suspect(queries: SeriesSet, known: SeriesSet) -> bool:
    """Far apart, or different where each side has several series of one length."""
    is_even = all(side.shortest == side.longest and len(side) > 3 for side in (queries, known))
    factor = 1 if is_even else 4
    return factor * queries.longest < known.shortest or queries.shortest > factor * known.longest


def prepare_queries(X: object, known: SeriesSet, view: View) -> SeriesSet:
    queries = view.read(X, channels=known.channels)
    if _lengths_are_suspect(queries, known):
        warn(
            f"The series to classify have up to {queries.longest:,} step(s), unlike those of the training set. They "
            "can be compared, but check that each row is one series, with no column extra or missing."
        )
    return view.apply(queries)


class ElasticReference(Reference):
    series: SeriesSet

    def __init__(
        self, series: SeriesSet, bound: BoundMetric, prepared: SeriesSet | None = None, main_job: bool = False
    ) -> None:
        self.series, self.bound, self.radius = series, bound, bound.alignment.radius
        self.index = bound.index(bound.view.apply(series) if prepared is None else prepared, main_job=main_job)

    def for_model(self) -> "ElasticReference":
        return ElasticReference(self.series, self.bound.local(), self.index.series)

    def subset(self, places: Indices) -> "ElasticReference":
        return ElasticReference(self.series[places], self.bound)

    def check(self, X: object) -> SeriesSet:
        return prepare_queries(X, self.series, self.bound.view)

    def matrix(self, queries: Rows) -> Floats:
        return self.index.matrix(as_series(queries))

    def nearest(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        return self.index.nearest(as_series(queries), k, skip)

    @property
    def metric(self) -> ElasticMetric:
        return registry.MEASURES[self.bound.kind].build(**self.bound.settings(), n_jobs=self.bound.backend.n_jobs)

    def as_given(self) -> Floats:
        return self.bound.view.swap_axes(to_user_layout(self.series.values)).copy()

    def elastic(self) -> BoundMetric:
        return self.bound


class ElasticDistances(Distances):
    def __init__(self, series: SeriesSet, bound: BoundMetric, prepared: SeriesSet | None = None) -> None:
        self.series, self.bound, self.radius = series, bound, bound.alignment.radius
        self.prepared = bound.view.apply(series) if prepared is None else prepared

    def __len__(self) -> int:
        return len(self.series)

    def elastic(self) -> "ElasticDistances":
        return self

    def with_radius(self, radius: int | None) -> "ElasticDistances":
        return ElasticDistances(self.series, self.bound.with_radius(radius), self.prepared)

    def among_new(self, series: SeriesSet) -> "ElasticDistances":
        return ElasticDistances(series, self.bound)

    def best_radius(self, labels: Indices) -> int:
        return best_radius(self.bound.index(self.prepared), self.bound.alignment, labels)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        index = self.bound.index(self.queries(among), main_job=among is None)
        return index.matrix(None if of is among else self.queries(of))

    def nearest(self, k: int = 1, among: Indices | None = None, of: Indices | None = None) -> tuple[Floats, Indices]:
        return super().nearest(k, self.without_spare_twins(among, k), of)

    def without_spare_twins(self, among: Indices | None, k: int) -> Indices | None:
        """No bound tells twins apart, so many of them make pruning useless. But only the first k + 1 can be listed."""
        rows = np.arange(len(self)) if among is None else np.unique(among)
        listable = rows[places_in_class(self.twins()[rows]) <= k]
        return listable if len(listable) < _WORTH_THINNING * len(rows) else among

    def twins(self) -> Indices:
        return self._twins

    @cached_property
    def _twins(self) -> Indices:
        return first_twins(self.prepared.values.reshape(len(self), -1))

    def reference(self, among: Indices | None = None) -> ElasticReference:
        prepared = self.queries(among)
        is_unchanged = self.prepared is self.series
        series = prepared if is_unchanged else self.series if among is None else self.series[among]
        return ElasticReference(series, self.bound, prepared, main_job=among is None)

    def queries(self, of: Indices | None = None) -> SeriesSet:
        return self.prepared if of is None else self.prepared[np.asarray(of)]

    def as_array(self) -> Floats:
        view = self.bound.view
        return to_user_layout((view.rescale(self.series) if view.derivative else self.prepared).values)

    def fingerprints(self) -> list[bytes]:
        # Adding 0.0 makes -0.0 and 0.0 the same bytes.
        rows = zip(self.prepared.values, self.prepared.lengths, strict=True)
        return [blake2b((values[:length] + 0.0).tobytes()).digest() for values, length in rows]
