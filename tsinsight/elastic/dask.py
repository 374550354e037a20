"""This engine sends runs of queries to a Dask cluster. What is too small to send runs on this machine.

So do warping paths. A symmetric matrix computes both triangles, and the bits are those of the local engine.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.cpu import cpu_engine
from tsinsight.elastic.engine import Engine, Skip, new_lists, new_matrix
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
class DaskEngine:
    local: Engine
    alignment: Alignment
    address: str
    is_main_job: bool  # the work that the user asked for, as against one of the many searches within a method

    @property
    def series(self) -> SeriesSet:
        return self.local.series

    def cells(self, queries: SeriesSet) -> int:
        return self.local.cells(queries)

    def retuned(self, alignment: Alignment) -> "DaskEngine":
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
        return self.is_main_job or len(queries) * len(self.series) * self.local.cells(queries) >= _INNER_CELLS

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
            engine = client.submit(cpu_engine, self.series, self.alignment, 1, pure=False)
            tasks = {client.submit(method, engine, queries[part], *arguments(part), pure=False): part for part in parts}
            for task in completed(client, tasks):
                yield tasks.pop(task), task.result()
                task.release()
                advance(1)


def _matrix(engine: Engine, queries: SeriesSet) -> Floats:
    return engine.matrix(queries)


def _nearest(engine: Engine, queries: SeriesSet, k: int, skip: Skip) -> tuple[Floats, Indices]:
    return engine.nearest(queries, k, skip)
