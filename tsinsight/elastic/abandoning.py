"""Exact search for any measure: a table is given up, cell by cell, where it cannot beat the query's k-th nearest."""

import numpy as np

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.elastic.block import Block, flatten, pack
from tsinsight.elastic.bounds import envelope_size, lay_envelope, lay_tails
from tsinsight.elastic.engine import Skip
from tsinsight.elastic.measure import Recurrence
from tsinsight.elastic.plain import distance_in, offer
from tsinsight.elastic.recurrence import to_distance
from tsinsight.elastic.sweep import sweep
from tsinsight.elastic.sweeper import Sweeper
from tsinsight.simd.compiling import kernel
from tsinsight.simd.vectors import empty_vectors, lane_count, load, splat, store


def split_skip(skip: Skip) -> tuple[Indices, Skip]:
    """As kernels take it: a series per query, and flags that may have no columns."""
    if skip.ndim == 1:
        return skip, np.zeros((len(skip), 0), bool)
    return np.full(len(skip), -1, np.intp), np.ascontiguousarray(skip)


def search_abandoning(
    sweeper: Sweeper, queries: SeriesSet, series: SeriesSet, skip: Skip, distances: Floats, indices: Indices
) -> None:
    """Fill the lists, which are vacant."""
    precision, radius = series.values.dtype, sweeper.radius(queries, series)
    longest = max(queries.longest, series.longest)
    # Without a band, an envelope spans the whole query, and bounds next to nothing.
    weight = sweeper.measure.least_weight(longest) if radius < longest else 0.0
    size = envelope_size(queries.longest, series.longest, series.channels) if weight else 0
    upper, lower = np.zeros((2, len(queries), size), precision)
    tails = empty_vectors(series.longest, dtype=precision)
    tails[:] = 0
    # A bound and the cells that it stands for are rounded apart, and two totals can share a root.
    slack = 1 + 4 * (2 * longest * series.channels + 8) * float(np.finfo(precision).eps)
    _search(
        sweeper.recurrence(queries, series),
        flatten(queries),
        queries.lengths,
        *split_skip(skip),
        flatten(series),
        series.lengths,
        np.argsort(series.lengths, kind="stable"),
        radius,
        sweeper.block(queries, series),
        weight,
        upper,
        lower,
        tails,
        slack,
        distances,
        indices,
    )


@kernel
def _search(
    recurrence: Recurrence,
    queries: Reals,
    query_lengths: Indices,
    skip: Indices,
    flags: Skip,
    series: Reals,
    lengths: Indices,
    rows: Indices,
    radius: int,
    block: Block,
    weight: float,
    upper: Reals,
    lower: Reals,
    tails: Reals,
    slack: float,
    distances: Floats,
    indices: Indices,
) -> None:
    lanes, shortest, longest = lane_count(block.row), lengths[rows[0]], lengths[rows[-1]]
    channels = series.shape[1] // longest
    is_rooted = to_distance(recurrence, 4.0) != 4.0
    for query in range(len(queries) if weight else 0):
        lay_envelope(
            queries[query], query_lengths[query], shortest, longest, radius, channels, upper[query], lower[query]
        )
    for start in range(0, len(rows), lanes):
        count = min(lanes, len(rows) - start)
        for lane in range(count):
            block.members[lane] = rows[start + lane]
        size = pack(series, lengths, count, block)
        for query in range(len(queries)):
            wanted = 0
            for lane in range(count):
                member = block.members[lane]
                if member != skip[query] and not (flags.shape[1] and flags[query, member]):
                    wanted |= 1 << lane
            if not wanted:
                continue
            if weight:
                lay_tails(block.values, size, channels, upper[query], lower[query], tails)
                for column in range(size // channels):
                    store(tails, column, load(tails, column) * splat(tails, weight))
            farthest = distances[query, -1]
            cutoff = (farthest * farthest if is_rooted else farthest) * slack
            if sweep(recurrence, queries[query], query_lengths[query], block, radius, tails, cutoff):
                for lane in range(count):
                    if wanted >> lane & 1 and block.row[block.lengths[lane], lane] <= cutoff:
                        distance = distance_in(recurrence, block, lane)
                        offer(distances[query], indices[query], distance, block.members[lane])
