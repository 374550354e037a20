"""Kernels that compute every distance they are asked for, and pick the nearest from a matrix."""

import math
from typing import Any

from tsinsight.engine.compiling import LANES, inlined, kernel
from tsinsight.engine.sweep import Block, pack, sweep


@kernel
def fill_tile(
    queries: Any,
    query_lengths: Any,
    query_rows: Any,
    series: Any,
    lengths: Any,
    rows: Any,
    radius: int,
    channels: Any,
    block: Block,
    mask: Any,
    out: Any,
    query_stride: int,
    row_stride: int,
    diagonal: int,
) -> None:
    """Set the flat `out[query * query_stride + row * row_stride]` for each of `query_rows` and `rows`.

    For a set against itself, `diagonal` is the place in `query_rows` of `rows[0]`: only one triangle is
    computed, and then mirrored. Otherwise it is -1.
    """
    for start in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - start)
        for lane in range(count):
            block.members[lane] = rows[start + lane]
        pack(series, lengths, count, block, channels)
        for place in range(len(query_rows) if diagonal < 0 else min(len(query_rows), diagonal + start + count)):
            query = query_rows[place]
            sweep(queries[query], query_lengths[query], block, radius, channels, mask, None, 0.0)
            for lane in range(count):
                distance = math.sqrt(block.row[block.lengths[lane], lane])
                out[query * query_stride + block.members[lane] * row_stride] = distance
                if diagonal >= 0:
                    out[query * row_stride + block.members[lane] * query_stride] = distance


@kernel
def fill_candidates(
    queries: Any,
    query_lengths: Any,
    series: Any,
    lengths: Any,
    candidates: Any,
    radius: int,
    channels: Any,
    block: Block,
    mask: Any,
    out: Any,
) -> None:
    """Set `out[q, c]` to the distance from query q to the series `candidates[q, c]`."""
    for query in range(len(queries)):
        for start in range(0, candidates.shape[1], LANES):
            count = min(LANES, candidates.shape[1] - start)
            for lane in range(count):
                block.members[lane] = candidates[query, start + lane]
            pack(series, lengths, count, block, channels)
            sweep(queries[query], query_lengths[query], block, radius, channels, mask, None, 0.0)
            for lane in range(count):
                out[query, start + lane] = math.sqrt(block.row[block.lengths[lane], lane])


@inlined
def offer(distances: Any, indices: Any, distance: float, index: int) -> None:
    """Insert a neighbour into a list that is sorted by distance, then index, if it belongs there."""
    place = len(distances)
    while place and (
        distance < distances[place - 1] or (distance == distances[place - 1] and index < indices[place - 1])
    ):
        place -= 1
        if place + 1 < len(distances):
            distances[place + 1], indices[place + 1] = distances[place], indices[place]
    if place < len(distances):
        distances[place], indices[place] = distance, index


@kernel
def keep_nearest(matrix: Any, members: Any, skip: Any, distances: Any, indices: Any) -> None:
    """Offer to each row's list the series `members[column]` of every column, except the series `skip[row]`."""
    last = distances.shape[1] - 1
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            if matrix[row, column] <= distances[row, last] and members[column] != skip[row]:
                offer(distances[row], indices[row], matrix[row, column], members[column])
