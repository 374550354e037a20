"""Every distance that is asked for, cut into tiles for threads. The series are laid out already."""

import threading

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.block import flatten, whole_blocks
from tsinsight.elastic.engine import new_matrix
from tsinsight.elastic.plain import fill_candidates, fill_tile
from tsinsight.elastic.sweeper import Sweeper
from tsinsight.support.tiles import cells_per_tile, run_tiles, split

_WIDE_BAND = 96  # columns; a narrower one has too few cells to skip to pay for finding them
_FEW_CELLS = 10**6
_MOST_QUERIES = 256  # in a tile; by then, packing its blocks costs next to nothing


def compute_matrix(sweeper: Sweeper, queries: SeriesSet | None, series: SeriesSet, threads: int) -> Floats:
    """Without queries, the series against themselves, of which one triangle is computed."""
    symmetric = queries is None
    single, packed = series if queries is None else queries, series
    out = new_matrix(len(single), len(packed))
    radius, cells, strides = sweeper.radius(single, packed), sweeper.cells(single, packed), (len(packed), 1)
    # Measures are symmetric to the last bit, so the side that fills the lanes better goes into them.
    if len(packed) * whole_blocks(len(single), series) * 1.05 < len(single) * whole_blocks(len(packed), series):
        single, packed, strides = packed, single, (1, len(packed))
    # Like lengths share a block, so that its lanes have like bands.
    rows = np.argsort(packed.lengths, kind="stable")
    query_rows = rows if symmetric else np.arange(len(single))
    skips_cells = sweeper.measure.shuns_warping and min(2 * radius, single.longest) >= _WIDE_BAND

    def fill(tile: tuple[slice, slice]) -> None:
        down, across = tile
        block = sweeper.block(single, packed)
        fill_tile(
            sweeper.recurrence(single, packed),
            flatten(single),
            single.lengths,
            query_rows[down],
            flatten(packed),
            packed.lengths,
            rows[across],
            radius,
            block,
            np.zeros_like(block.row) if skips_cells else None,
            out.reshape(-1),
            *strides,
            across.start - down.start if symmetric else -1,
        )

    pairs = cells_per_tile(out.size * cells, threads) // cells
    height = max(1, min(len(single), pairs // whole_blocks(1, series), _MOST_QUERIES))
    width = whole_blocks(max(1, pairs // height), series)
    bands = [(down, range(down.start * symmetric, len(packed), width)) for down in split(len(single), height)]
    tiles = ((down, slice(start, start + width)) for down, starts in bands for start in starts)
    count = sum(len(starts) for _, starts in bands)
    run_tiles(fill, tiles, threads, "Distance matrix", count=count, cells=out.size * cells)
    return out


def compute_candidates(
    sweeper: Sweeper, queries: SeriesSet, series: SeriesSet, candidates: Indices, threads: int
) -> Floats:
    out = np.empty(candidates.shape)

    def fill(rows: slice) -> None:
        fill_candidates(
            sweeper.recurrence(queries, series),
            flatten(queries)[rows],
            queries.lengths[rows],
            flatten(series),
            series.lengths,
            np.ascontiguousarray(candidates[rows]),
            sweeper.radius(queries, series),
            sweeper.block(queries, series),
            out[rows],
        )

    cells = whole_blocks(candidates.shape[1], series) * sweeper.cells(queries, series)
    size = cells_per_tile(len(queries) * cells, threads) // cells
    run_tiles(fill, split(len(queries), size), threads, "Distances to candidates", cells=len(queries) * cells)
    return out


class SingleQueries(threading.local):
    """Among few series, setting up costs a query more than its cells do. So each thread keeps its last set-up."""

    def __init__(self, sweeper: Sweeper, series: SeriesSet) -> None:
        self._sweeper, self._series, self._length = sweeper, series, 0
        self._arguments: tuple[object, ...] = ()

    def nearest(self, query: SeriesSet, k: int) -> tuple[Floats, Indices] | None:
        """Return None where the ordinary search is needed, or pays."""
        sweeper, series = self._sweeper, self._series
        if query.longest != self._length:
            self._length, self._arguments = query.longest, ()
            if len(series) * sweeper.cells(query, series) <= _FEW_CELLS:
                self._recurrence, rows = sweeper.recurrence(query, series), np.argsort(series.lengths, kind="stable")
                packing = flatten(series), series.lengths, rows, sweeper.radius(query, series)
                self._arguments = np.zeros(1, np.intp), *packing, sweeper.block(query, series), None
        if not self._arguments or k > len(series):
            return None
        out = np.empty(len(series))
        fill_tile(self._recurrence, query.values.reshape(1, -1), query.lengths, *self._arguments, out, 0, 1, -1)
        rows = out.argmin(0, keepdims=True) if k == 1 else np.argsort(out, kind="stable")[:k]
        return out[rows][None], rows[None]
