"""This engine runs the kernels on this machine's threads."""

from functools import cached_property, partial

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import Engine, Skip
from tsinsight.elastic.float32 import Float32Engine
from tsinsight.elastic.matrices import SingleQueries, compute_candidates, compute_matrix
from tsinsight.elastic.measure import Alignment
from tsinsight.elastic.search import Search
from tsinsight.elastic.sweeper import Sweeper
from tsinsight.support.tiles import count_threads


def cpu_engine(series: SeriesSet, alignment: Alignment, n_jobs: int | None) -> Engine:
    """Build the engine for the alignment's precision."""
    if alignment.precision is np.float32:
        return Float32Engine.of(series, alignment, partial(CpuEngine, n_jobs=n_jobs))
    return CpuEngine(series, alignment, n_jobs)


class CpuEngine:
    """This `Engine` works in the precision that its series are held in."""

    def __init__(
        self, series: SeriesSet, alignment: Alignment, n_jobs: int | None = 1, search: Search | None = None
    ) -> None:
        self.series, self.alignment, self.n_jobs = series, alignment, n_jobs
        self.sweeper = Sweeper(alignment.measure, alignment.radius, series.channels)
        self._search = search or Search(alignment.measure.lay_out(series))

    @cached_property
    def _single(self) -> SingleQueries:
        return SingleQueries(self.sweeper, self._search.series)

    def __reduce__(self) -> tuple[object, ...]:
        # The screen's layout depends on the CPU, so it must not travel.
        return CpuEngine, (self.series, self.alignment, self.n_jobs)

    def cells(self, queries: SeriesSet) -> int:
        return self.sweeper.cells(queries, self._search.series)

    def retuned(self, alignment: Alignment) -> "CpuEngine":
        has_same_layout = self._search.series is self.series or alignment.measure == self.alignment.measure
        return CpuEngine(self.series, alignment, self.n_jobs, self._search if has_same_layout else None)

    def matrix(self, queries: SeriesSet | None = None) -> Floats:
        laid = None if queries is None else self._lay_out(queries)
        return compute_matrix(self.sweeper, laid, self._search.series, count_threads(self.n_jobs))

    def nearest(self, queries: SeriesSet, k: int, skip: Skip | None = None) -> tuple[Floats, Indices]:
        if skip is None and len(queries) == 1 and (found := self._single.nearest(self._lay_out(queries), k)):
            return found
        skip = np.full(len(queries), -1, np.intp) if skip is None else skip
        return self._search.nearest(self.sweeper, self._lay_out(queries), k, skip, count_threads(self.n_jobs))

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        laid, threads = self._lay_out(queries), count_threads(self.n_jobs)
        return compute_candidates(self.sweeper, laid, self._search.series, candidates, threads)

    def _lay_out(self, queries: SeriesSet) -> SeriesSet:
        return self._search.series if queries is self.series else self.alignment.measure.lay_out(queries)
