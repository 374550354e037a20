"""A Dask cluster as a back end: a run of queries per task. What is too small to send runs on this machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.cpu import CpuBackend
from tsinsight.elastic.engine import Index, Skip, new_lists, new_matrix
from tsinsight.elastic.measure import Alignment
from tsinsight.support import progress
from tsinsight.support.cluster import completed, connect
from tsinsight.support.tiles import split

Result = TypeVar("Result")

_INNER_CELLS = 10**10  # of the many searches within a method, smaller ones are done before a connection is made
_TASK_CELLS = 2 * 10**10
_TASK_ENTRIES = 2**23
_LEAST_TASKS = 16


@dataclass(frozen=True)
class DaskBackend:
    address: str
    n_jobs: int | None

    def index(self, series: SeriesSet, alignment: Alignment, *, main_job: bool = False) -> "DaskIndex":
        return DaskIndex(
            CpuBackend(self.n_jobs).index(series, alignment), alignment, self.address, 0 if main_job else _INNER_CELLS
        )


@dataclass(frozen=True)
class DaskIndex:
    local: Index
    alignment: Alignment
    address: str
    least_cells: int

    @property
    def series(self) -> SeriesSet:
        return self.local.series

    def cells(self, queries: SeriesSet) -> int:
        return self.local.cells(queries)

    def retuned(self, alignment: Alignment) -> "DaskIndex":
        return replace(self, local=self.local.retuned(alignment), alignment=alignment)

    def matrix(self, queries: SeriesSet | None = None) -> Floats:
        rows = self.series if queries is None else queries
        if not self._is_large(rows):
            return self.local.matrix(queries)
        out = new_matrix(len(rows), len(self.series))
        for part, result in self._spread(_matrix, rows, len(self.series), lambda part: ()):
            out[part] = result
        return out

    def nearest(self, queries: SeriesSet, k: int, skip: Skip | None = None) -> tuple[Floats, Indices]:
        if not self._is_large(queries):
            return self.local.nearest(queries, k, skip)
        distances, indices = new_lists(len(queries), k)
        skipped = np.full(len(queries), -1, np.intp) if skip is None else skip
        for part, result in self._spread(_nearest, queries, k, lambda part: (k, skipped[part])):
            distances[part], indices[part] = result
        return distances, indices

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        return self.local.to_candidates(queries, candidates)

    def _is_large(self, queries: SeriesSet) -> bool:
        return len(queries) * len(self.series) * self.local.cells(queries) >= self.least_cells

    def _spread(
        self,
        method: Callable[..., Result],
        queries: SeriesSet,
        width: int,
        arguments: Callable[[slice], tuple[object, ...]],
    ) -> Iterator[tuple[slice, Result]]:
        size = _TASK_CELLS // (len(self.series) * self.local.cells(queries))
        parts = split(len(queries), min(size, _TASK_ENTRIES // width, len(queries) // _LEAST_TASKS))
        with connect(self.address) as client, progress.task("Distances on the cluster", len(parts)) as advance:
            # One thread a task: the cluster decides how many run at once.
            index = client.submit(CpuBackend(1).index, self.series, self.alignment, pure=False)
            tasks = {client.submit(method, index, queries[part], *arguments(part), pure=False): part for part in parts}
            for task in completed(client, tasks):
                yield tasks.pop(task), task.result()
                task.release()
                advance(1)


def _matrix(index: Index, queries: SeriesSet) -> Floats:
    return index.matrix(queries)


def _nearest(index: Index, queries: SeriesSet, k: int, skip: Skip) -> tuple[Floats, Indices]:
    return index.nearest(queries, k, skip)
