"""Series in a memory map or a Dask array stay there, in their own dtype, and are read a batch at a time.

A `LazySeries` has its preprocessing still to do. A slice of up to 2^20 values is an ordinary `SeriesSet`. Code that
serves any size slices, or hands a function of a batch to `gather` or `reduce`, which run it on the workers for a Dask
array. Reading `values` loads all, or refuses. An exact search takes a run of the series at a time, and merges the
lists.
"""

import copy
import mmap
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.data import series as sets
from tsinsight.data.series import Floats, Indices, SeriesSet, Total
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import split

_Change = Callable[[SeriesSet], SeriesSet]


def is_dask_array(X: object) -> bool:
    return hasattr(X, "__dask_graph__") and hasattr(X, "to_delayed") and hasattr(X, "chunks")


def is_mapped(X: object) -> bool:
    """A view of a memory map is one too, whatever its class."""
    while isinstance(X, np.ndarray):
        X = X.base
    return isinstance(X, mmap.mmap)


def stays_in_place(X: Any) -> bool:
    """Tell whether X is an array of series that is read by the batch. A map of one batch is simply read."""
    if not (is_dask_array(X) or (is_mapped(X) and X.size > sets.BATCH_VALUES and not np.ma.isMaskedArray(X))):
        return False
    return X.ndim in (2, 3) and X.dtype.kind in "biuf" and 0 not in X.shape


class LazySeries(SeriesSet):
    """This is some `rows` of a `source`, (n, length, channels), to which `changes` are made as they are read.

    A slice of up to a batch is an ordinary `SeriesSet`. Reading `values` loads all, or refuses with their size.
    """

    source: Any
    source_lengths: Indices
    rows: Indices
    changes: tuple[_Change, ...]

    def __init__(
        self,
        source: Any,
        source_lengths: Indices,
        rows: Indices | None = None,
        changes: tuple[_Change, ...] = (),
        lengths: Indices | None = None,
    ) -> None:
        rows = np.arange(len(source_lengths)) if rows is None else rows
        lengths = source_lengths if lengths is None else lengths
        vars(self).update(source=source, source_lengths=source_lengths, rows=rows, changes=changes, lengths=lengths)

    @classmethod
    def unchecked(cls, X: Any) -> "LazySeries":
        """Every series has the full length of X, padding and all."""
        if is_dask_array(X) and np.isnan(X.shape).any():
            X = X.copy().compute_chunk_sizes()
        source = X[:, :, None] if X.ndim == 2 else X
        source = source.rechunk({1: -1, 2: -1}) if is_dask_array(X) else np.asarray(source)
        return cls(source, np.full(len(source), source.shape[1], np.intp))

    def __repr__(self) -> str:
        return f"LazySeries(shape={self.shape})"

    def __reduce__(self) -> tuple[object, ...]:
        return SeriesSet, (self.values, self.lengths)  # a file or a cluster does not travel

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return len(self.lengths), int(self.lengths.max()), self.source.shape[2]

    @cached_property
    def values(self) -> Floats:  # type: ignore[override]
        what = f"This method holds all {len(self):,} series in memory, which"
        advice = "The parts classifier, INSIGHT, random selection, k-means and the audit read them by the batch."
        require_memory(8 * int(np.prod(self.shape)), what, advice)
        if self.is_remote:
            return self._read().values
        values = np.full(self.shape, np.nan)
        for rows in self.batches():
            batch = self.view(rows)._read()  # noqa: SLF001
            values[rows, : batch.longest] = batch.values
        return values

    @property
    def is_lazy(self) -> bool:
        return "values" not in vars(self)

    @property
    def is_remote(self) -> bool:
        return self.is_lazy and is_dask_array(self.source)

    def __getitem__(self, rows: Indices | slice) -> SeriesSet:
        if not self.is_lazy:
            return self.loaded()[rows]
        view = self.view(rows)
        return view._read() if len(view) == 1 or np.prod(view.shape) <= sets.BATCH_VALUES else view  # noqa: SLF001

    def view(self, rows: Indices | slice) -> "LazySeries":
        return LazySeries(self.source, self.source_lengths, self.rows[rows], self.changes, self.lengths[rows])

    def loaded(self) -> SeriesSet:
        return SeriesSet(self.values, self.lengths)

    def mapped(self, change: _Change) -> SeriesSet:
        probe = SeriesSet(np.zeros((1, self.shortest, self.channels)), np.array([self.shortest]))
        lengths = self.lengths + (change(probe).longest - probe.longest)
        return LazySeries(self.source, self.source_lengths, self.rows, (*self.changes, change), lengths)

    def gather(
        self, work: Callable[..., NDArray[Any]], *columns: NDArray[Any], size: int | None = None
    ) -> NDArray[Any]:
        if not self.is_remote:
            return super().gather(work, *columns, size=size)
        import dask

        found = dask.compute(*self.tasks(work, *columns, size=size))
        return np.concatenate(found)[np.argsort(self._by_chunk)]

    def tasks(self, work: Callable[..., NDArray[Any]], *columns: NDArray[Any], size: int | None = None) -> list[Any]:
        """Return Dask's tasks for `gather`, one a chunk."""
        from dask import delayed

        shared = delayed(_Batchwise(work, size), traverse=False)
        return [delayed(_Batchwise.gather)(shared, *chunk) for chunk in self._chunks(columns)]

    def reduce(self, add: Callable[..., Total], *columns: NDArray[Any], size: int, description: str) -> Total:
        if not self.is_remote:
            return super().reduce(add, *columns, size=size, description=description)
        from dask import delayed

        # A total may be far larger than a chunk. So each thread of the cluster carries one on, from chunk to chunk.
        shared = delayed(_Batchwise(add, size), traverse=False)
        totals: list[Any] = [None] * _count_dask_threads()
        for number, chunk in enumerate(self._chunks(columns)):
            chain = number % len(totals)
            totals[chain] = delayed(_Batchwise.reduce)(shared, totals[chain], *chunk)
        return reduce(delayed(operator.add), [total for total in totals if total is not None]).compute()

    @cached_property
    def _by_chunk(self) -> Indices:
        return np.argsort(self.rows, kind="stable")

    def _chunks(self, columns: tuple[NDArray[Any], ...]) -> Iterator[tuple[Any, ...]]:
        """For each chunk of a Dask array that holds some of the series, yield those and their entries."""
        from dask import delayed

        starts, changes = np.cumsum([0, *self.source.chunks[0]]), delayed(self.changes, traverse=False)
        ends = np.searchsorted(self.rows[self._by_chunk], starts)
        for number, block in enumerate(self.source.to_delayed().ravel()):
            if len(places := self._by_chunk[ends[number] : ends[number + 1]]):
                start, stop = starts[number : number + 2]
                lengths, rows = self.source_lengths[start:stop], self.rows[places] - start
                series = _Chunk(lengths, rows, self.lengths[places])
                yield block, delayed(series, traverse=False), changes, *(column[places] for column in columns)

    def _read(self) -> SeriesSet:
        lengths = self.source_lengths[self.rows]
        if is_dask_array(self.source):
            import dask

            taken = [dask.delayed(_Chunk.take)(chunk, block, lengths.max()) for block, chunk, _ in self._chunks(())]
            raw = np.concatenate(dask.compute(*taken))[np.argsort(self._by_chunk)]
        else:
            is_array = isinstance(self.source, np.ndarray)
            raw = self.source[self.rows, : lengths.max()] if is_array else self.source[self.rows]
        series = SeriesSet(np.ascontiguousarray(raw[:, : lengths.max()], np.float64), lengths)
        for change in self.changes:
            series = change(series)
        return series


@dataclass(frozen=True)
class _Chunk:
    """These are the series that one chunk of a Dask array holds."""

    source_lengths: Indices
    rows: Indices
    lengths: Indices

    def take(self, block: NDArray[Any], longest: int) -> NDArray[Any]:
        return block[self.rows, :longest]

    def series(self, block: NDArray[Any], changes: tuple[_Change, ...]) -> LazySeries:
        return LazySeries(block, self.source_lengths, self.rows, changes, self.lengths)


@dataclass(frozen=True)
class _Batchwise:
    """A worker runs this on a chunk."""

    work: Callable[..., Any]
    size: int | None

    def gather(self, block: NDArray[Any], chunk: _Chunk, changes: tuple[_Change, ...], *entries: Any) -> NDArray[Any]:
        return chunk.series(block, changes).gather(self.work, *entries, size=self.size)

    def reduce(
        self, total: Any, block: NDArray[Any], chunk: _Chunk, changes: tuple[_Change, ...], *entries: Any
    ) -> Any:
        series, total = chunk.series(block, changes), copy.deepcopy(total)  # a task may run twice
        for rows in split(len(series), self.size or 1):
            total = self.work(total, series[rows].loaded(), *(column[rows] for column in entries))
        return total


def _count_dask_threads() -> int:
    """Without a cluster there is one chain, whose BLAS calls use the cores."""
    from dask.base import get_scheduler

    client = getattr(get_scheduler(), "__self__", None)
    return max(1, sum(client.nthreads().values())) if client else 1


def to_dask_array(series: SeriesSet, work: Callable[[SeriesSet], NDArray[Any]], width: int, dtype: Any) -> Any:
    """Return what `gather` would, as a Dask array that is not yet computed. `series` are a whole Dask array's."""
    import dask.array as da

    assert isinstance(series, LazySeries)
    counts = [count for count in series.source.chunks[0] if count]
    chunks = zip(series.tasks(work), counts, strict=True)
    return da.concatenate([da.from_delayed(task, (count, width), dtype) for task, count in chunks])


@dataclass(frozen=True)
class _Stacked:
    """This reads like an array of two sets' values, one after the other."""

    first: SeriesSet
    second: SeriesSet

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.first) + len(self.second), max(self.first.longest, self.second.longest), self.first.channels

    def __getitem__(self, rows: Indices) -> Floats:
        values, count = np.full((len(rows), *self.shape[1:]), np.nan), len(self.first)
        for series, start, is_own in ((self.first, 0, rows < count), (self.second, count, rows >= count)):
            if is_own.any():
                own = series[rows[is_own] - start]
                values[is_own, : own.longest] = own.values
        return values


def joined(first: SeriesSet, second: SeriesSet) -> SeriesSet:
    """Concatenate two sets, without loading one that is lazy."""
    if first.is_lazy or second.is_lazy:
        return LazySeries(_Stacked(first, second), np.concatenate([first.lengths, second.lengths]))
    return sets.concatenate(first, second)
