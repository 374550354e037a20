"""Nearest neighbours among one set of series, by whichever kernel pays. All give the same lists."""

import math
import threading
import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.abandoning import search_abandoning
from tsinsight.elastic.block import whole_blocks
from tsinsight.elastic.engine import Skip, new_lists
from tsinsight.elastic.matrices import compute_candidates, compute_matrix
from tsinsight.elastic.plain import keep_nearest
from tsinsight.elastic.pruned import search_pruned
from tsinsight.elastic.screen import MAX_TERMS, Screen, build_screen
from tsinsight.elastic.sweeper import PAIR_OVERHEAD, Sweeper
from tsinsight.simd.compiling import SCREEN_LANES
from tsinsight.support.tiles import TILE_CELLS, cells_per_tile, run_tiles, split

_TILE_ENTRIES = 2**20  # distances that one tile of a plain search may hold
_WORTH_A_RACE = 4 * 10**7  # cells; on fewer, timing two searches costs more than picking the slower one
_RACE_QUERIES = 8
_COLUMNS_OF_OVERHEAD = 12  # screening a block costs about as much as this many more columns of its band
_LEAST_QUERIES = 8
_LEAST_FOR_BOXES = 8192  # series; among fewer, ordering them costs more than it saves
_BESIDE = 46  # series that give a query its first cut-off, beyond twice its neighbours


class Search:
    """`series` is laid out already. What is built for pruning serves every radius and penalty."""

    def __init__(self, series: SeriesSet) -> None:
        self.series = series

    @cached_property
    def screen(self) -> Screen | None:
        return build_screen(self.series)

    def nearest(self, sweeper: Sweeper, queries: SeriesSet, k: int, skip: Skip, threads: int) -> tuple[Floats, Indices]:
        if queries is self.series and skip.ndim == 1 and self._triangle_pays(sweeper, k, skip):
            return self._by_triangle(sweeper, k, skip, threads)
        if queries is self.series and skip.ndim == 1 and (start := self._start(sweeper, queries, k, skip, threads)):
            # Like queries follow each other, and so find the blocks that they need in the cache.
            order, reaches = start
            distances, indices = self._by_rows(sweeper, queries, k, skip[order], threads, reaches[order], order)
            places = np.argsort(order)
            return distances[places], indices[places]
        return self._by_rows(sweeper, queries, k, skip, threads)

    def _start(
        self, sweeper: Sweeper, series: SeriesSet, k: int, skip: Skip, threads: int
    ) -> tuple[Indices, Floats] | None:
        """Order the series as the screen does. Those beside one there tell how far its k-th nearest can lie."""
        count, width = len(series), whole_blocks(_BESIDE + 2 * k, series)
        if count < max(_LEAST_FOR_BOXES, 32 * width) or not self._screening_may_pay(sweeper, series, k):
            return None
        if self.screen is not None and not len(self.screen.tops):
            self.screen = build_screen(series, has_boxes=True)
        if (screen := self.screen) is None:
            return None
        order, reaches = screen.members.ravel()[:count], np.empty(count)
        for part in split(count, _TILE_ENTRIES // max(width, series.values[0].size)):
            rows = order[part]
            beside = order[
                (np.arange(part.start, part.stop) - width // 2).clip(0, count - width)[:, None] + np.arange(width)
            ]
            found = compute_candidates(sweeper, series[rows], series, beside, threads)
            found[beside == skip[rows, None]] = np.inf
            reaches[rows] = np.partition(found, k - 1, axis=1)[:, k - 1]
        return order, reaches

    def _by_rows(
        self,
        sweeper: Sweeper,
        queries: SeriesSet,
        k: int,
        skip: Skip,
        threads: int,
        reaches: Floats | None = None,
        order: Indices | None = None,
    ) -> tuple[Floats, Indices]:
        """With an `order`, the queries are taken in that, and all else has it already."""
        series, (distances, indices) = self.series, new_lists(len(queries), k)
        reaches = np.full(len(queries), np.inf) if reaches is None else reaches
        screen = self.screen if self._screening_may_pay(sweeper, queries, k) else None
        abandons = not sweeper.measure.is_dtw_with_penalties and self._abandoning_may_pay(sweeper, queries, k)

        def search(rows: slice) -> None:
            nonlocal screen
            asked, done = queries[rows if order is None else order[rows]], 0
            if abandons:
                search_abandoning(sweeper, asked, series, skip[rows], distances[rows], indices[rows])
                return
            if (current := screen) is not None:
                done = search_pruned(
                    sweeper, asked, series, current, skip[rows], reaches[rows], distances[rows], indices[rows]
                )
                if rows.start + done < rows.stop:
                    screen = None
                rows = slice(rows.start + done, rows.stop)
            for part in split(rows.stop - rows.start, _TILE_ENTRIES // len(series)):
                matrix = compute_matrix(sweeper, asked[done + part.start : done + part.stop], series, 1)
                left_out = skip[rows][part]
                if left_out.ndim == 2:
                    matrix[left_out], left_out = np.inf, np.full(len(matrix), -1)
                keep_nearest(matrix, np.arange(len(series)), left_out, distances[rows][part], indices[rows][part])

        cells = len(series) * sweeper.cells(queries, series)
        most = 8 * TILE_CELLS if screen is not None else 2 * TILE_CELLS if abandons else TILE_CELLS
        most *= 1 if order is None else 8
        size = cells_per_tile(len(queries) * cells, threads, most) // cells
        size = size if size < whole_blocks(1, series) else whole_blocks(size, series)
        tiles = split(len(queries), min(size, 2**20 // queries.values[0].size))
        run_tiles(search, tiles, threads, "Nearest neighbours", cells=len(queries) * cells * TILE_CELLS / most)
        return distances, indices

    def _by_triangle(self, sweeper: Sweeper, k: int, skip: Skip, threads: int) -> tuple[Floats, Indices]:
        """The series against themselves, without pruning: each pair is computed once and offered to both lists."""
        series = self.series
        cells, order = sweeper.cells(series, series), np.argsort(series.lengths, kind="stable")
        total = len(series) ** 2 * cells // 2
        distances, indices = new_lists(len(series), k)
        pairs = min(_TILE_ENTRIES // 4, cells_per_tile(total, threads) // cells)
        bands = split(len(series), whole_blocks(max(1, math.isqrt(pairs)), series))
        locks = [threading.Lock() for _ in bands]

        def merge(matrix: Floats, down: int, across: int) -> None:
            rows = bands[down]
            with locks[down]:
                keep_nearest(matrix, order[bands[across]], skip[order[rows]], distances[rows], indices[rows])

        def search(tile: tuple[int, int]) -> None:
            down, across = tile
            queries = None if down == across else series[order[bands[down]]]
            matrix = compute_matrix(sweeper, queries, series[order[bands[across]]], 1)
            merge(matrix, down, across)
            if down != across:
                merge(np.ascontiguousarray(matrix.T), across, down)

        # Along the diagonals, so that tiles which run together seldom wait for the same lock.
        tiles = ((down, down + gap) for gap in range(len(bands)) for down in range(len(bands) - gap))
        run_tiles(search, tiles, threads, "Nearest neighbours", count=math.comb(len(bands) + 1, 2), cells=total)
        places = np.argsort(order)
        return distances[places], indices[places]

    def _screening_may_pay(self, sweeper: Sweeper, queries: SeriesSet, k: int) -> bool:
        series = self.series
        # Building the screen costs a few plain queries.
        is_worth_building = len(queries) >= _LEAST_QUERIES or "screen" in vars(self)
        if not (is_worth_building and sweeper.measure.is_dtw_with_penalties):
            return False
        cells = sweeper.cells(queries, series)
        # Among few series, the screen must win by its lanes alone, after packing, bounding and k exact distances.
        overhead = 1.15 + _COLUMNS_OF_OVERHEAD * queries.longest * series.channels / cells
        wins_by_lanes = math.ceil(len(series) / SCREEN_LANES) * overhead * whole_blocks(1, series) + k <= len(series)
        return (
            (wins_by_lanes or len(series) >= 3 * SCREEN_LANES + 6 * k)
            and cells >= 4 * PAIR_OVERHEAD
            and (queries.longest + series.longest) * series.channels <= MAX_TERMS
        )

    def _abandoning_may_pay(self, sweeper: Sweeper, queries: SeriesSet, k: int) -> bool:
        is_large = sweeper.cells(queries, self.series) >= 4 * PAIR_OVERHEAD
        return is_large and len(self.series) >= 2 * whole_blocks(k, self.series)

    def _triangle_pays(self, sweeper: Sweeper, k: int, skip: Skip) -> bool:
        """Whether pruning saves less than half the work. That depends on data and CPU, so a sample is timed."""
        series = self.series
        cells = sweeper.cells(series, series)
        if len(series) ** 2 * cells // 2 < _WORTH_A_RACE or len(series) < 10 * _RACE_QUERIES:
            return True
        if sweeper.measure.is_dtw_with_penalties:
            can_prune = self._screening_may_pay(sweeper, series, k) and self.screen is not None
        else:
            can_prune = self._abandoning_may_pay(sweeper, series, k)
        if not can_prune:
            return True
        rows = np.linspace(0, len(series) - 1, _RACE_QUERIES + 1).astype(np.intp)
        columns = series[: whole_blocks(min(len(series) // 2, max(1, _WORTH_A_RACE // 100 // cells)), series)]
        pruned = _seconds_beyond_one(lambda some: self._by_rows(sweeper, series[some], k, skip[some], 1), rows)
        plain = _seconds_beyond_one(lambda some: compute_matrix(sweeper, series[some], columns, 1), rows)
        return pruned / len(series) > plain / (2 * len(columns))


def _seconds_beyond_one(work: Callable[[Indices], object], rows: Indices) -> float:
    """The time for all rows less that for one, which leaves out what a call costs."""
    seconds = []
    for some in (rows[:1], rows[:1], rows):  # the first run may load or compile a kernel
        start = time.perf_counter()
        work(some)
        seconds.append(time.perf_counter() - start)
    return seconds[2] - seconds[1]
