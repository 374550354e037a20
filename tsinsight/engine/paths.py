"""Warping paths from prototypes to series, summed into what refinement needs of them."""

from typing import Any

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.engine.backends.cpu import SeriesIndex
from tsinsight.engine.compiling import LANES, kernel, subroutine
from tsinsight.engine.sweep import Block, best_of, cell, channels_or_none, flatten, lay_band, new_block, new_mask, pack
from tsinsight.engine.vectors import lanes_within, load, splat, store
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import cells_per_tile, count_threads, run_tiles, split

_PATH_COST = 3  # a cell that is stored and traced back, in plain cells


def sum_along_paths(
    prototypes: SeriesSet, index: SeriesIndex, owners: Indices, rows: Indices, weights: Floats
) -> Floats:
    """Align each series `rows[p]` of `index` to the prototype `owners[p]`.

    Returns, for each point of each prototype, the sum of `weights[p]` x (aligned point - that point).
    """
    series, threads = index.series, count_threads(index.n_jobs)
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(len(prototypes) + 1))
    rows, weights = rows[order], weights[order]
    radius = index.steps(prototypes)
    spread = max(series.longest, prototypes.longest) - min(series.shortest, prototypes.shortest)
    table_size = prototypes.longest * (min(2 * (radius + spread), series.longest + prototypes.longest) + 1)
    require_memory(threads * table_size * 4, "Refining series this long", "Use a narrower window.")
    sums = np.zeros(prototypes.values.shape)

    def work(part: slice) -> None:
        _sum_tile(
            flatten(prototypes)[part],
            prototypes.lengths[part],
            starts[part.start : part.stop + 1],
            rows,
            weights,
            flatten(series),
            series.lengths,
            radius,
            channels_or_none(series),
            new_block(series),
            new_mask(prototypes, series),
            np.empty(table_size, np.uint32),
            sums.reshape(len(sums), -1)[part],
        )

    cells = _PATH_COST * index.cells(prototypes) * (len(rows) // len(prototypes) + LANES)
    size = cells_per_tile(cells * len(prototypes), threads) // cells
    run_tiles(work, split(len(prototypes), size), threads, "Warping paths")
    return sums


@subroutine
def _record_moves(
    query: Any, length: int, block: Block, radius: int, channels: Any, mask: Any, moves: Any
) -> tuple[int, int]:
    """Note where each cell's best path came from: a bit per lane for the diagonal, and above those, for up.

    Returns `origin` and `stride`: the cell (i, j) is `moves[origin + i * stride + j]`.
    """
    below, above, columns = lay_band(length, block.lengths, radius, mask)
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
            best = best_of(diagonal, up, left)
            moves[np.uintp(origin + i * stride + j)] = lanes_within(diagonal, best) | lanes_within(up, best) << LANES
            left, diagonal = cell(query, i, block.values, j, below, channels, mask, best), up
            store(row, j + 1, left)
    return origin, stride


@kernel
def _sum_tile(
    prototypes: Any,
    prototype_lengths: Any,
    starts: Any,
    rows: Any,
    weights: Any,
    series: Any,
    lengths: Any,
    radius: int,
    channels: Any,
    block: Block,
    mask: Any,
    moves: Any,
    sums: Any,
) -> None:
    width = 1 if channels is None else channels
    for owner in range(len(prototypes)):
        prototype = prototypes[owner]
        for start in range(starts[owner], starts[owner + 1], LANES):
            count = min(LANES, starts[owner + 1] - start)
            for lane in range(count):
                block.members[lane] = rows[start + lane]
            pack(series, lengths, count, block, channels)
            origin, stride = _record_moves(prototype, prototype_lengths[owner], block, radius, channels, mask, moves)
            for lane in range(count):
                weight = weights[start + lane]
                i, j = prototype_lengths[owner] - 1, block.lengths[lane] - 1
                while i >= 0 and j >= 0:
                    for channel in range(width):
                        point = i * width + channel
                        sums[owner, point] += weight * (block.values[j * width + channel, lane] - prototype[point])
                    move = moves[origin + i * stride + j] >> lane
                    diagonal, up = move & 1, move >> LANES & 1
                    i, j = i - (diagonal | up), j - (diagonal | 1 - up)
