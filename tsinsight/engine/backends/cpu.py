"""This machine as a back end: it picks the kernel, and cuts the work into tiles for its threads."""

import math
import threading
import timeit
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.engine.backends.base import new_lists, new_matrix
from tsinsight.engine.block import flatten, new_block
from tsinsight.engine.compiling import LANES, SCREEN_LANES
from tsinsight.engine.measure import Alignment
from tsinsight.engine.plain import fill_candidates, fill_tile, keep_nearest
from tsinsight.engine.pruned import MAX_TERMS, Screen, build_screen, search_pruned
from tsinsight.support.tiles import TILE_CELLS, cells_per_tile, count_threads, run_tiles, split

_TILE_ENTRIES = 2**20  # distances that one tile of a plain search may hold
_PAIR_OVERHEAD = 64  # what a pair costs beside its cells, in cells
_WORTH_A_RACE = 1000  # series; among fewer, timing two searches costs more than picking the slower one


@dataclass(frozen=True)
class CpuBackend:
    n_jobs: int | None = 1

    def index(self, series: SeriesSet, alignment: Alignment, *, main_job: bool = False) -> "CpuIndex":
        return CpuIndex(series, alignment, self.n_jobs)


def _whole_blocks(count: int) -> int:
    return -(-count // LANES) * LANES


class _Screens:
    """What pruning needs of a set of series. It is built on first use, and serves every radius."""

    def __init__(self, series: SeriesSet) -> None:
        self._series = series

    @property
    def is_built(self) -> bool:
        return "screen" in vars(self)

    @cached_property
    def screen(self) -> Screen | None:
        return build_screen(self._series)

    @cached_property
    def places(self) -> Indices:
        """Where each series stands once they are sorted by length, as in the screen."""
        return np.argsort(np.argsort(self._series.lengths, kind="stable"))


class CpuIndex:
    """An `Index` on this machine's threads."""

    def __init__(
        self, series: SeriesSet, alignment: Alignment, n_jobs: int | None = 1, screens: _Screens | None = None
    ) -> None:
        self.series = series
        self.alignment = alignment
        self.n_jobs = n_jobs
        self._screens = screens or _Screens(series)

    def __reduce__(self) -> tuple[object, ...]:
        # The screen's layout depends on the CPU, so it must not travel.
        return CpuIndex, (self.series, self.alignment, self.n_jobs)

    def retuned(self, alignment: Alignment) -> "CpuIndex":
        return CpuIndex(self.series, alignment, self.n_jobs, self._screens)

    def steps(self, queries: SeriesSet) -> int:
        """The radius as the kernels take it."""
        widest = max(queries.longest, self.series.longest)
        return widest if self.alignment.radius is None else min(self.alignment.radius, widest)

    def cells(self, queries: SeriesSet) -> int:
        """About how much work one pair is, at most."""
        series = self.series
        spread = max(queries.longest, series.longest) - min(queries.shortest, series.shortest)
        width = min(series.longest, 2 * self.steps(queries) + 1 + spread)
        return queries.longest * width * series.channels + _PAIR_OVERHEAD

    def matrix(self, queries: SeriesSet | None = None) -> Floats:
        return self._matrix(queries, count_threads(self.n_jobs))

    def _matrix(self, queries: SeriesSet | None, threads: int) -> Floats:
        symmetric = queries is None
        single, packed = self.series if queries is None else queries, self.series
        out = new_matrix(len(single), len(packed))
        radius, cells, strides = self.steps(single), self.cells(single), (len(packed), 1)
        # Measures are symmetric to the last bit, so the side that fills the lanes better goes into them.
        if len(packed) * _whole_blocks(len(single)) * 1.05 < len(single) * _whole_blocks(len(packed)):
            single, packed, strides = packed, single, (1, len(packed))
        # Like lengths share a block, so that its lanes have like bands.
        rows = np.argsort(packed.lengths, kind="stable")
        query_rows = rows if symmetric else np.arange(len(single))

        def fill(tile: tuple[slice, slice]) -> None:
            down, across = tile
            fill_tile(
                self.alignment.measure.recurrence(np.float64),
                flatten(single),
                single.lengths,
                query_rows[down],
                flatten(packed),
                packed.lengths,
                rows[across],
                radius,
                new_block(single, packed, radius),
                out.reshape(-1),
                *strides,
                across.start - down.start if symmetric else -1,
            )

        pairs = cells_per_tile(out.size * cells, threads) // cells
        height = max(1, min(len(single), pairs // LANES, 256))
        width = _whole_blocks(max(1, pairs // height))
        bands = [(down, range(down.start * symmetric, len(packed), width)) for down in split(len(single), height)]
        tiles = ((down, slice(start, start + width)) for down, starts in bands for start in starts)
        count = sum(len(starts) for _, starts in bands)
        run_tiles(fill, tiles, threads, "Distance matrix", count=count, cells=out.size * cells)
        return out

    def nearest(self, queries: SeriesSet, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        skip = np.full(len(queries), -1, np.intp) if skip is None else skip
        threads = count_threads(self.n_jobs)
        if queries is self.series and self._triangle_pays(k, skip):
            return self._nearest_by_triangle(k, skip, threads)
        return self._nearest_by_rows(queries, k, skip, threads)

    def _nearest_by_rows(self, queries: SeriesSet, k: int, skip: Indices, threads: int) -> tuple[Floats, Indices]:
        distances, indices = new_lists(len(queries), k)
        count = len(self.series)
        screen = self._screens.screen if self._pruning_may_pay(queries, k) else None

        def search(rows: slice) -> None:
            nonlocal screen
            if (current := screen) is not None:
                places = np.where(skip[rows] < 0, -1, self._screens.places[skip[rows]])
                part = queries[rows]
                done = search_pruned(
                    self.alignment.measure,
                    part,
                    self.series,
                    current,
                    self.steps(queries),
                    places,
                    distances[rows],
                    indices[rows],
                )
                if done < len(part):
                    screen = None
                rows = slice(rows.start + done, rows.stop)
            for piece in split(rows.stop - rows.start, _TILE_ENTRIES // count):
                matrix = self._matrix(queries[rows][piece], 1)
                keep_nearest(matrix, np.arange(count), skip[rows][piece], distances[rows][piece], indices[rows][piece])

        cells = count * self.cells(queries)
        most = TILE_CELLS if screen is None else 8 * TILE_CELLS
        size = cells_per_tile(len(queries) * cells, threads, most) // cells
        size = min(size if size < LANES else _whole_blocks(size), 2**20 // queries.values[0].size)
        run_tiles(search, split(len(queries), size), threads, "Nearest neighbours", cells=len(queries) * cells)
        return distances, indices

    def _nearest_by_triangle(self, k: int, skip: Indices, threads: int) -> tuple[Floats, Indices]:
        """The series against themselves, without pruning: each pair is computed once and offered to both lists."""
        series, cells = self.series, self.cells(self.series)
        order = np.argsort(series.lengths, kind="stable")
        distances, indices = new_lists(len(series), k)
        pairs = min(_TILE_ENTRIES // 4, cells_per_tile(len(series) ** 2 * cells // 2, threads) // cells)
        bands = split(len(series), _whole_blocks(max(1, math.isqrt(pairs))))
        locks = [threading.Lock() for _ in bands]

        def merge(matrix: Floats, down: int, across: int) -> None:
            rows = bands[down]
            with locks[down]:
                keep_nearest(matrix, order[bands[across]], skip[order[rows]], distances[rows], indices[rows])

        def search(tile: tuple[int, int]) -> None:
            down, across = tile
            queries = None if down == across else series[order[bands[down]]]
            matrix = CpuIndex(series[order[bands[across]]], self.alignment).matrix(queries)
            merge(matrix, down, across)
            if down != across:
                merge(np.ascontiguousarray(matrix.T), across, down)

        # Along the diagonals, so that tiles which run together seldom wait for the same lock.
        tiles = ((down, down + gap) for gap in range(len(bands)) for down in range(len(bands) - gap))
        count = len(bands) * (len(bands) + 1) // 2
        run_tiles(search, tiles, threads, "Nearest neighbours", count=count, cells=len(series) ** 2 * cells // 2)
        return distances[self._screens.places], indices[self._screens.places]

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        out = np.empty(candidates.shape)
        series, threads = self.series, count_threads(self.n_jobs)

        def fill(rows: slice) -> None:
            fill_candidates(
                self.alignment.measure.recurrence(np.float64),
                flatten(queries)[rows],
                queries.lengths[rows],
                flatten(series),
                series.lengths,
                np.ascontiguousarray(candidates[rows]),
                self.steps(queries),
                new_block(queries, series, self.steps(queries)),
                out[rows],
            )

        cells = _whole_blocks(candidates.shape[1]) * self.cells(queries)
        size = cells_per_tile(len(queries) * cells, threads) // cells
        run_tiles(fill, split(len(queries), size), threads, "Distances to candidates", cells=len(queries) * cells)
        return out

    def _pruning_may_pay(self, queries: SeriesSet, k: int) -> bool:
        series = self.series
        return (
            self.alignment.measure.never_below_dtw
            and len(series) >= 3 * SCREEN_LANES + 6 * k
            and self.cells(queries) >= 4 * _PAIR_OVERHEAD
            and (queries.longest + series.longest) * series.channels <= MAX_TERMS
            and (len(queries) >= 8 or self._screens.is_built)  # building the screen costs a few plain queries
        )

    def _triangle_pays(self, k: int, skip: Indices) -> bool:
        """Whether pruning saves less than half the work. That depends on data and CPU, so a sample is timed."""
        series = self.series
        if not self._pruning_may_pay(series, k) or self._screens.screen is None:
            return True
        if len(series) < _WORTH_A_RACE:
            return False
        side = int(np.clip(_whole_blocks(math.isqrt(TILE_CELLS // 32 // self.cells(series))), 16, 64))
        rows, few = (np.linspace(0, len(series) - 1, count).astype(np.intp) for count in (side, 8))
        sample = CpuIndex(series[rows], self.alignment)
        # The first of the two runs may load or compile a kernel.
        pruned = min(timeit.repeat(lambda: self._nearest_by_rows(series[few], k, skip[few], 1), number=1, repeat=2))
        plain = min(timeit.repeat(lambda: sample.matrix(sample.series), number=1, repeat=2))
        return pruned / (len(few) * len(series)) > plain / (2 * side**2)
