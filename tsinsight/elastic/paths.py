"""Warping paths from prototypes to series, summed into what refinement and averaging need of them."""

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.elastic.block import Block, flatten, lay_band, one_if_none, pack
from tsinsight.elastic.cells import Steps, cell_at
from tsinsight.elastic.cpu import CpuIndex
from tsinsight.elastic.measure import Recurrence
from tsinsight.elastic.recurrence import begin_table, gap_weight, move_costs, way_in
from tsinsight.elastic.sweep import Table, close_cell
from tsinsight.simd.compiling import LANES, kernel, subroutine
from tsinsight.simd.vectors import lane_count, lanes_within, least, load, splat, store
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import cells_per_tile, count_threads, run_tiles, split

_MOVES = np.min_scalar_type(4**LANES - 1)  # two bits a lane
_PATH_COST = 3  # a cell that is stored and traced back, in plain cells


def room_for_paths(prototypes: SeriesSet, index: CpuIndex) -> int:
    """The cells that one thread records. Raises if the threads' tables do not fit in memory."""
    series = index.series
    spread = max(series.longest, prototypes.longest) - min(series.shortest, prototypes.shortest)
    width = min(2 * (index.sweeper.radius(prototypes, series) + spread), series.longest + prototypes.longest) + 1
    size = count_threads(index.n_jobs) * prototypes.longest * width * _MOVES.itemsize
    require_memory(size, "Tracing the warping paths of series this long", "Use a narrower window.")
    return prototypes.longest * width


def sum_along_paths(prototypes: SeriesSet, index: CpuIndex, owners: Indices, rows: Indices, weights: Floats) -> Floats:
    """Align each series `rows[p]` of `index` to the prototype `owners[p]`.

    Returns, for each point of each prototype, the sum of `weights[p]` x (aligned point - that point):
    minus half the gradient of the weighted, squared distances.
    """
    return _trace(prototypes, index, owners, rows, weights)[0]


def mean_along_paths(prototypes: SeriesSet, index: CpuIndex, owners: Indices, rows: Indices) -> Floats:
    """For each point of each prototype, the way to the mean of the points aligned to it; 0 if there are none."""
    sums, masses = _trace(prototypes, index, owners, rows, np.ones(len(rows)))
    return sums / np.where(masses > 0, masses, 1.0)[:, :, None]


def _trace(
    prototypes: SeriesSet, index: CpuIndex, owners: Indices, rows: Indices, weights: Floats
) -> tuple[Floats, Floats]:
    """The sums, and for each point the total weight in its sum."""
    series, threads = index.series, count_threads(index.n_jobs)
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(len(prototypes) + 1))
    rows, weights = rows[order], weights[order]
    radius = index.sweeper.radius(prototypes, series)
    table_size = room_for_paths(prototypes, index)
    sums, masses = np.zeros(prototypes.shape), np.zeros(prototypes.shape[:2])

    def work(part: slice) -> None:
        _sum_tile(
            index.sweeper.recurrence(prototypes, series),
            flatten(prototypes)[part],
            prototypes.lengths[part],
            starts[part.start : part.stop + 1],
            rows,
            weights,
            flatten(series),
            series.lengths,
            radius,
            index.sweeper.block(prototypes, series),
            np.empty(table_size, _MOVES),
            sums.reshape(len(sums), -1)[part],
            masses[part],
        )

    cells = _PATH_COST * index.cells(prototypes) * (len(rows) // len(prototypes) + LANES)
    size = cells_per_tile(cells * len(prototypes), threads) // cells
    run_tiles(work, split(len(prototypes), size), threads, "Warping paths", cells=cells * len(prototypes))
    return sums, masses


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
                    move = moves[origin + i * stride + j] >> lane
                    diagonal, up = move & 1, move >> lanes & 1
                    i, j = i - (diagonal | up), j - (diagonal | 1 - up)
