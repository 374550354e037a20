"""Refinement, averaging and explanations get their warping paths here."""

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.elastic.block import Block, flatten, lay_band, one_if_none, pack
from tsinsight.elastic.cells import Steps, cell_at
from tsinsight.elastic.cpu import CpuEngine
from tsinsight.elastic.measure import Alignment, Recurrence
from tsinsight.elastic.recurrence import begin_table, gap_weight, move_costs, way_in
from tsinsight.elastic.sweep import Table, close_cell
from tsinsight.elastic.sweeper import Sweeper
from tsinsight.simd.compiling import LANES, as_variable, inlined, kernel, subroutine
from tsinsight.simd.vectors import lane_count, lanes_within, least, load, splat, store
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import cells_per_tile, count_threads, run_tiles, split

_MOVES = np.min_scalar_type(4**LANES - 1)  # two bits a lane
_PATH_COST = 3  # a cell that is stored and traced back, in plain cells


class WarpingPaths:
    """This aligns a set of preprocessed series to prototypes, in float64 on this machine. It is all that methods
    which move or average series need of an elastic measure.
    """

    def __init__(self, series: SeriesSet, alignment: Alignment, n_jobs: int | None) -> None:
        """Raise at once if the tables of prototypes as long as the series would not fit in memory."""
        self._series, self._alignment, self._n_jobs = series, alignment, n_jobs
        self._sweeper = Sweeper(alignment.measure, alignment.radius, series.channels)
        self.diagonal_weight = alignment.measure.least_weight(series.longest)
        _table_size(self._sweeper, series, series, count_threads(n_jobs))

    def distances(self, prototypes: SeriesSet, candidates: Indices) -> Floats:
        """Measure from each series to the prototypes in its row of `candidates`."""
        return CpuEngine(prototypes, self._alignment, self._n_jobs).to_candidates(self._series, candidates)

    def mean_gaps(self, prototypes: SeriesSet, owners: Indices, rows: Indices) -> Floats:
        """Give each point of each prototype its way to the mean of the points aligned to it; 0 if there are none."""
        sums, masses = self._trace(prototypes, owners, rows, np.ones(len(rows)))
        return sums / np.where(masses > 0, masses, 1.0)[:, :, None]

    def summed_gaps(self, prototypes: SeriesSet, owners: Indices, rows: Indices, weights: Floats) -> Floats:
        """Align each series `rows[p]` to the prototype `owners[p]`.

        Each point of each prototype gets the sum of `weights[p]` x (aligned point - that point), which is minus half
        the gradient of the weighted, squared distances.
        """
        return self._trace(prototypes, owners, rows, weights)[0]

    def _trace(self, prototypes: SeriesSet, owners: Indices, rows: Indices, weights: Floats) -> tuple[Floats, Floats]:
        """Return the sums, and for each point the total weight in its sum."""
        series, sweeper, threads = self._series, self._sweeper, count_threads(self._n_jobs)
        order = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[order], np.arange(len(prototypes) + 1))
        rows, weights = rows[order], weights[order]
        radius, table_size = sweeper.radius(prototypes, series), _table_size(sweeper, prototypes, series, threads)
        sums, masses = np.zeros(prototypes.shape), np.zeros(prototypes.shape[:2])

        def work(part: slice) -> None:
            _sum_tile(
                sweeper.recurrence(prototypes, series),
                flatten(prototypes)[part],
                prototypes.lengths[part],
                starts[part.start : part.stop + 1],
                rows,
                weights,
                flatten(series),
                series.lengths,
                radius,
                sweeper.block(prototypes, series),
                np.empty(table_size, _MOVES),
                sums.reshape(len(sums), -1)[part],
                masses[part],
            )

        cells = _PATH_COST * sweeper.cells(prototypes, series) * (len(rows) // len(prototypes) + LANES)
        size = cells_per_tile(cells * len(prototypes), threads) // cells
        run_tiles(work, split(len(prototypes), size), threads, "Warping paths", cells=cells * len(prototypes))
        return sums, masses


def pair_paths(alignment: Alignment, x: SeriesSet, y: SeriesSet) -> list[Indices]:
    """Trace each channel's path between two single series: (cells, 2), a step of x and one of y.

    Most measures have one path for all channels.
    """
    measure, channels = alignment.measure, x.channels
    if measure.aligns_channels_apart and channels > 1:
        apart = ([SeriesSet(one.values[:, :, [c]].copy(), one.lengths) for one in (x, y)] for c in range(channels))
        return [pair_paths(alignment, *pair)[0] for pair in apart]
    sweeper, x, y = Sweeper(measure, alignment.radius, channels), measure.lay_out(x), measure.lay_out(y)
    moves, pairs = np.empty(_table_size(sweeper, x, y, 1), _MOVES), np.empty((x.longest + y.longest, 2), np.intp)
    recurrence, radius, block = sweeper.recurrence(x, y), sweeper.radius(x, y), sweeper.block(x, y)
    count = _trace_pair(recurrence, flatten(x)[0], x.longest, flatten(y), y.lengths, radius, block, moves, pairs)
    before, after = measure.added_steps
    return [np.maximum(pairs[after : count - before][::-1] - before, 0)] * channels


def _table_size(sweeper: Sweeper, prototypes: SeriesSet, series: SeriesSet, threads: int) -> int:
    """Count the cells that one thread records, and raise if the threads' tables do not fit in memory."""
    spread = max(series.longest, prototypes.longest) - min(series.shortest, prototypes.shortest)
    width = min(2 * (sweeper.radius(prototypes, series) + spread), series.longest + prototypes.longest) + 1
    size = threads * prototypes.longest * width * _MOVES.itemsize
    require_memory(size, "Tracing the warping paths of series this long", "Use a narrower window.")
    return prototypes.longest * width


@inlined
def _step_back(move: int, lanes: int, i: int, j: int) -> tuple[int, int]:
    diagonal, up = move & 1, move >> lanes & 1
    return i - (diagonal | up), j - (diagonal | 1 - up)


@subroutine
def _record_moves(
    recurrence: Recurrence, query: Reals, length: int, block: Block, radius: int, moves: NDArray[np.unsignedinteger]
) -> tuple[int, int]:
    """Note where each cell's best path came from: a bit per lane for the diagonal, and above those, for up.

    Returns `origin` and `stride`: the cell (i, j) is `moves[origin + i * stride + j]`.
    """
    below, above, columns = lay_band(length, block, radius)
    begin_table(recurrence, length, block, below, above)
    steps = Steps(query, block.values, block.channels, block.stride)
    table = Table(recurrence, steps, block.barrier, below)
    origin, stride = below, below + above
    row = block.row
    inf = splat(row, np.inf)
    for j in range(columns):
        store(row, j + 1, inf)
    store(row, 0, splat(row, 0.0))
    for i in range(length):
        start = max(0, i - below)
        diagonal, left = load(row, start), inf
        store(row, start, inf)
        for j in range(start, min(columns, i + above + 1)):
            up = load(row, j + 1)
            cell = cell_at(steps, i, j)
            costs = move_costs(recurrence, cell)
            from_diagonal, from_up = way_in(diagonal, costs[0]), way_in(up, costs[1])
            best = least(least(from_diagonal, from_up), way_in(left, costs[2]))
            left = close_cell(table, cell, best)
            flags = lanes_within(from_diagonal, best) | lanes_within(from_up, best) << lane_count(row)
            moves[np.uintp(origin + i * stride + j)] = flags
            store(row, j + 1, left)
            diagonal = up
    return origin, stride


@kernel
def _sum_tile(
    recurrence: Recurrence,
    prototypes: Floats,
    prototype_lengths: Indices,
    starts: Indices,
    rows: Indices,
    weights: Floats,
    series: Floats,
    lengths: Indices,
    radius: int,
    block: Block,
    moves: NDArray[np.unsignedinteger],
    sums: Floats,
    masses: Floats,
) -> None:
    width, lanes = one_if_none(block.channels), lane_count(block.row)
    for owner in range(len(prototypes)):
        prototype = prototypes[owner]
        for start in range(starts[owner], starts[owner + 1], lanes):
            count = min(lanes, starts[owner + 1] - start)
            for lane in range(count):
                block.members[lane] = rows[start + lane]
            pack(series, lengths, count, block)
            origin, stride = _record_moves(recurrence, prototype, prototype_lengths[owner], block, radius, moves)
            for lane in range(count):
                i, j = prototype_lengths[owner] - 1, block.lengths[lane] - 1
                while i >= 0 and j >= 0:
                    weight = weights[start + lane] * gap_weight(recurrence, i, j, lane)
                    masses[owner, i] += weight
                    for channel in range(width):
                        point = i * width + channel
                        sums[owner, point] += weight * (block.values[j * width + channel, lane] - prototype[point])
                    i, j = _step_back(np.intp(moves[origin + i * stride + j]) >> lane, lanes, i, j)


@kernel
def _trace_pair(
    recurrence: Recurrence,
    x: Floats,
    length: int,
    series: Floats,
    lengths: Indices,
    radius: int,
    block: Block,
    moves: NDArray[np.unsignedinteger],
    pairs: Indices,
) -> int:
    """Write the path from x to the first of `series` into `pairs`, from its end, and return its number of cells."""
    pack(series, lengths, as_variable(1), block)
    origin, stride = _record_moves(recurrence, x, length, block, radius, moves)
    i, j, count = length - 1, lengths[0] - 1, 0
    while i >= 0 and j >= 0:
        pairs[count, 0], pairs[count, 1] = i, j
        i, j = _step_back(np.intp(moves[origin + i * stride + j]), lane_count(block.row), i, j)
        count += 1
    return count
