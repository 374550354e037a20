"""A `SeriesIndex` whose large jobs run on a Dask cluster, a run of queries per task."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.engine.backends.cpu import SeriesIndex, new_lists, new_matrix
from tsinsight.support import progress
from tsinsight.support.cluster import connect
from tsinsight.support.tiles import split

INNER_CELLS = 10**10  # of the many searches within a method, smaller ones are done before a connection is made
_TASK_CELLS = 2 * 10**10
_TASK_ENTRIES = 2**23
_LEAST_TASKS = 16


class RemoteIndex(SeriesIndex):
    def __init__(
        self, series: SeriesSet, radius: int | None, n_jobs: int | None, address: str, least_cells: int
    ) -> None:
        super().__init__(series, radius, n_jobs)
        self.address = address
        self.least_cells = least_cells

    def matrix(self, queries: SeriesSet | None = None) -> Floats:
        rows = self.series if queries is None else queries
        if not self._is_large(rows):
            return super().matrix(queries)
        out = new_matrix(len(rows), len(self.series))
        for part, result in self._spread(SeriesIndex.matrix, rows, len(self.series), lambda part: ()):
            out[part] = result
        return out

    def nearest(self, queries: SeriesSet, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        if not self._is_large(queries):
            return super().nearest(queries, k, skip)
        distances, indices = new_lists(len(queries), k)
        skipped = np.full(len(queries), -1, np.intp) if skip is None else skip
        for part, result in self._spread(SeriesIndex.nearest, queries, k, lambda part: (k, skipped[part])):
            distances[part], indices[part] = result
        return distances, indices

    def _is_large(self, queries: SeriesSet) -> bool:
        return len(queries) * len(self.series) * self.cells(queries) >= self.least_cells

    def _spread(
        self, method: Callable[..., Any], queries: SeriesSet, width: int, arguments: Callable[[slice], tuple[Any, ...]]
    ) -> Iterator[tuple[slice, Any]]:
        size = _TASK_CELLS // (len(self.series) * self.cells(queries))
        parts = split(len(queries), min(size, _TASK_ENTRIES // width, len(queries) // _LEAST_TASKS))
        with connect(self.address) as client, progress.task("DTW on the cluster", len(parts)) as advance:
            from distributed import as_completed

            # One thread a task: the cluster decides how many run at once.
            index = client.submit(SeriesIndex, self.series, self.radius, 1, pure=False)
            tasks = {client.submit(method, index, queries[part], *arguments(part), pure=False): part for part in parts}
            for task in as_completed(list(tasks), loop=client.loop):
                yield tasks.pop(task), task.result()
                task.release()
                advance(1)


def build_index(
    series: SeriesSet, radius: int | None, n_jobs: int | None, dask: str | None, least_cells: int = 0
) -> SeriesIndex:
    return (
        SeriesIndex(series, radius, n_jobs) if dask is None else RemoteIndex(series, radius, n_jobs, dask, least_cells)
    )
