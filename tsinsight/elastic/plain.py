"""Kernels that compute every distance they are asked for, and pick the nearest from a matrix."""

import numpy as np

from tsinsight.data.series import Floats, Indices, Reals
from tsinsight.elastic.block import Block, pack
from tsinsight.elastic.measure import Recurrence
from tsinsight.elastic.recurrence import to_distance
from tsinsight.elastic.sweep import sweep
from tsinsight.simd.compiling import as_variable, inlined, kernel
from tsinsight.simd.vectors import lane_count


@inlined
def distance_in(recurrence: Recurrence, block: Block, lane: int) -> float:
    """A lane's distance, after a sweep."""
    return to_distance(recurrence, np.float64(block.row[block.lengths[lane], lane]))


@inlined
def _sweep_whole(
    recurrence: Recurrence, query: Reals, length: int, block: Block, radius: int, zeros: Reals | None
) -> None:
    """With `zeros` for tails, cells that cost more than each lane's whole path in the narrowest band are skipped."""
    cutoff = np.inf
    if zeros is not None:
        sweep(recurrence, query, length, block, as_variable(0), zeros, cutoff)
        cutoff = 0.0
        for lane in range(lane_count(zeros)):
            cutoff = max(cutoff, np.float64(block.row[block.lengths[lane], lane]))
    sweep(recurrence, query, length, block, radius, zeros, cutoff)


@kernel
def fill_tile(
    recurrence: Recurrence,
    queries: Reals,
    query_lengths: Indices,
    query_rows: Indices,
    series: Reals,
    lengths: Indices,
    rows: Indices,
    radius: int,
    block: Block,
    zeros: Reals | None,
    out: Floats,
    query_stride: int,
    row_stride: int,
    diagonal: int,
) -> None:
    """Set the flat `out[query * query_stride + row * row_stride]` for each of `query_rows` and `rows`.

    For a set against itself, `diagonal` is the place in `query_rows` of `rows[0]`: only one triangle is
    computed, and then mirrored. Otherwise it is -1.
    """
    lanes = lane_count(block.row)
    for start in range(0, len(rows), lanes):
        count = min(lanes, len(rows) - start)
        for lane in range(count):
            block.members[lane] = rows[start + lane]
        pack(series, lengths, count, block)
        for place in range(len(query_rows) if diagonal < 0 else min(len(query_rows), diagonal + start + count)):
            query = query_rows[place]
            _sweep_whole(recurrence, queries[query], query_lengths[query], block, radius, zeros)
            for lane in range(count):
                distance = distance_in(recurrence, block, lane)
                out[query * query_stride + block.members[lane] * row_stride] = distance
                if diagonal >= 0:
                    out[query * row_stride + block.members[lane] * query_stride] = distance


@kernel
def fill_candidates(
    recurrence: Recurrence,
    queries: Reals,
    query_lengths: Indices,
    series: Reals,
    lengths: Indices,
    candidates: Indices,
    radius: int,
    block: Block,
    out: Floats,
) -> None:
    """Set `out[q, c]` to the distance from query q to the series `candidates[q, c]`."""
    lanes = lane_count(block.row)
    for query in range(len(queries)):
        for start in range(0, candidates.shape[1], lanes):
            count = min(lanes, candidates.shape[1] - start)
            for lane in range(count):
                block.members[lane] = candidates[query, start + lane]
            pack(series, lengths, count, block)
            sweep(recurrence, queries[query], query_lengths[query], block, radius, None, 0.0)
            for lane in range(count):
                out[query, start + lane] = distance_in(recurrence, block, lane)


@inlined
def offer(distances: Floats, indices: Indices, distance: float, index: int) -> None:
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
def keep_nearest(matrix: Floats, members: Indices, skip: Indices, distances: Floats, indices: Indices) -> None:
    """Offer to each row's list the series `members[column]` of every column, except the series `skip[row]`."""
    last = distances.shape[1] - 1
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            if matrix[row, column] <= distances[row, last] and members[column] != skip[row]:
                offer(distances[row], indices[row], matrix[row, column], members[column])
