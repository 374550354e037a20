"""Exact k-nearest search under DTW and ADTW that computes few distances in full.

For each query: bound every series from below; screen the survivors in float32, most promising first;
compute exactly the few that the screen cannot tell from the k best. docs/developers/search.md proves that
the result is the matrix's.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tsinsight.data.series import Floats, Indices, Reals, SeriesSet
from tsinsight.elastic.abandoning import split_skip
from tsinsight.elastic.block import Block, flatten, pack
from tsinsight.elastic.bounds import envelope_size, lay_envelope, lay_tails
from tsinsight.elastic.coarse_bounds import Pairs, coarsen_envelope, lower_bound
from tsinsight.elastic.engine import Skip
from tsinsight.elastic.frame import LARGEST, PEAK, Frame, peaks
from tsinsight.elastic.measure import Recurrence
from tsinsight.elastic.plain import distance_in, offer
from tsinsight.elastic.screen import Screen
from tsinsight.elastic.sweep import sweep
from tsinsight.elastic.sweeper import Sweeper
from tsinsight.simd.compiling import SCREEN_LANES, as_variable, inlined, kernel, subroutine
from tsinsight.simd.vectors import (
    add_square,
    empty_vectors,
    lane_count,
    lanes_within,
    load,
    smaller,
    splat,
    splat_at,
    store,
)

_ROUNDING = 2.0**-23  # twice float32's unit roundoff; the spare half pays for the steps outside the screen
_GROUP = 8  # queries that are bounded against a block while it is in the first-level cache
_ROUNDS = 4


class _Screening(NamedTuple):
    """The float32 half of the search."""

    recurrence: Recurrence
    queries: Reals
    block: Block
    relative: float  # the errors that the cut-off allows for
    absolute: float
    upper: Reals  # (group, size) envelopes
    lower: Reals
    upper_pairs: Pairs
    lower_pairs: Pairs
    bounds: Reals  # (group, blocks, lanes); NaN once a series is dealt with
    reaches: Floats  # squares, in the frame, within which each query is known to have its neighbours; or inf
    tails: Reals
    best: Floats  # the k smallest screened squares
    best_rows: Indices
    finalists: Indices
    finalist_squares: Floats


class _Finish(NamedTuple):
    """The exact half. A query has about k finalists, so several queries share the lanes."""

    recurrence: Recurrence
    queries: Reals
    query_lengths: Indices
    series: Reals
    lengths: Indices
    query_block: Block
    block: Block
    no_tails: Reals
    distances: Floats
    indices: Indices


def search_pruned(
    sweeper: Sweeper,
    queries: SeriesSet,
    series: SeriesSet,
    screen: Screen,
    skip: Skip,
    reaches: Floats,
    distances: Floats,
    indices: Indices,
) -> int:
    """Fill the lists of the first queries, and return how many. It stops where the screen does not serve this data.

    No query's k-th nearest lies farther than its entry in `reaches`, which may be inf.
    """
    screened = Frame(screen.centre, screen.scale).apply(queries)
    screener = replace(sweeper, measure=sweeper.measure.in_frame(screen.centre, screen.scale))
    peak = float(peaks(screened).max())
    if peak > LARGEST or not screener.measure.longest_in_float32():
        return 0
    framed = SeriesSet(screen.values.reshape(series.shape), series.lengths)  # type: ignore[arg-type]
    terms, k = (queries.longest + series.longest) * series.channels, distances.shape[1]
    upper, lower = np.zeros((2, _GROUP, envelope_size(queries.longest, series.longest, series.channels)), np.float32)
    upper_pairs, lower_pairs = np.empty((2, _GROUP, screen.levels.shape[1]), np.int32)
    screening = _Screening(
        screener.recurrence(screened, framed),
        flatten(screened),
        screener.block(screened, framed),
        (terms + 8) * _ROUNDING,
        math.sqrt(terms) * (peak + PEAK) * _ROUNDING,
        upper,
        lower,
        upper_pairs,
        lower_pairs,
        empty_vectors(_GROUP, len(screen.members), dtype=np.float32),
        (reaches * screen.scale) ** 2,
        empty_vectors(series.longest, dtype=np.float32),
        np.empty(k),
        np.zeros(k, np.intp),
        np.empty(len(series), np.intp),
        np.empty(len(series)),
    )
    block = sweeper.block(queries, series)
    finish = _Finish(
        sweeper.recurrence(queries, series),
        flatten(queries),
        queries.lengths,
        flatten(series),
        series.lengths,
        sweeper.block(queries, queries)._replace(barrier=block.barrier),  # of one type, so that `pack` compiles once
        block,
        np.zeros_like(block.row),
        distances,
        indices,
    )
    return _search(screen, screening, finish, sweeper.radius(queries, series), *split_skip(skip))


@inlined
def _cutoff(square: float, relative: float, absolute: float) -> float:
    """The largest float32 square, or bound, that a series may show and still be as near as one that shows `square`."""
    root = (math.sqrt(square) * (1 + relative) + 2 * absolute) * (1 + relative)
    return root * root


@subroutine
def _gather(bounds: Reals, members: Indices, limit: float, start: int, chosen: Indices) -> tuple[int, int]:
    """Fill `chosen` with series bounded within `limit`, from block `start` on. Returns how many, and where to go on."""
    count = 0
    for index in range(start, len(bounds)):
        flags = lanes_within(load(bounds, index), splat(bounds, limit))
        while flags:
            lane = trailing_zeros(flags)
            flags &= flags - 1
            bounds[index, lane] = np.nan
            chosen[count] = members[index, lane]
            count += 1
            if count == len(chosen):
                return count, index
    return count, len(bounds)


@subroutine
def _gather_best(bounds: Reals, members: Indices, chosen: Indices) -> int:
    """Each lane's series with the lowest bound: a cheap stand-in for the lowest overall, which it includes."""
    lowest = splat(bounds, np.inf)
    for index in range(len(bounds)):
        lowest = smaller(load(bounds, index), lowest)
    count = served = 0
    for index in range(len(bounds)):
        flags = lanes_within(load(bounds, index), lowest) & ~served
        served |= flags
        while flags:
            lane = trailing_zeros(flags)
            flags &= flags - 1
            bounds[index, lane] = np.nan
            chosen[count] = members[index, lane]
            count += 1
    return count


@subroutine
def _bound_group(screen: Screen, work: _Screening, first: int, lengths: Indices, radius: int) -> None:
    """Bound the queries from `first` on, which have these lengths, against every series."""
    for slot in range(len(lengths)):
        query, upper, lower = work.queries[first + slot], work.upper[slot], work.lower[slot]
        lay_envelope(query, lengths[slot], screen.shortest, screen.longest, radius, screen.channels, upper, lower)
        coarsen_envelope(upper, lower, screen.values.shape[1], work.upper_pairs[slot], work.lower_pairs[slot])
    unreached = splat(work.tails, np.nan)
    for box in range((len(screen.levels) + SCREEN_LANES - 1) // SCREEN_LANES):
        start = box * SCREEN_LANES
        for slot in range(len(lengths)):
            upper_pairs, lower_pairs, is_near = work.upper_pairs[slot], work.lower_pairs[slot], -1
            reach = work.reaches[first + slot]
            if len(screen.tops) > 0 and reach < np.inf:
                bottoms, tops = screen.bottoms[box], screen.tops[box]
                bound = lower_bound(bottoms, tops, screen.pairs[start], upper_pairs, lower_pairs, work.tails)
                is_near = lanes_within(bound, splat(work.tails, _cutoff(reach, work.relative, work.absolute)))
            for index in range(start, min(start + SCREEN_LANES, len(screen.levels))):
                bound, levels = unreached, screen.levels[index]
                if is_near >> (index - start) & 1:
                    bound = lower_bound(levels, levels, screen.pairs[index], upper_pairs, lower_pairs, work.tails)
                store(work.bounds[slot], index, bound)


@inlined
def _leave_out(bounds: Reals, place: int) -> None:
    bounds[place // SCREEN_LANES, place % SCREEN_LANES] = np.nan


@inlined
def _least_in_lockstep(query: Reals, block: Block, size: int) -> float:
    """The diagonal is one path, so it gives even the first block a cut-off. It borrows the block's row."""
    total = splat(query, 0.0)
    for point in range(size):
        total = add_square(total, splat_at(query, point) - load(block.values, point))
    store(block.row, 0, total)
    lowest = np.inf
    for lane in range(SCREEN_LANES):
        lowest = min(lowest, np.float64(block.row[0, lane]))
    return lowest


@subroutine
def _screen_query(screen: Screen, work: _Screening, query: int, length: int, radius: int) -> tuple[int, float]:
    """Collect in `finalists` the series that may be among the nearest. Returns their count and the last cut-off."""
    slot = query % _GROUP
    bounds, best, block = work.bounds[slot], work.best, work.block
    for place in range(len(best)):
        best[place] = np.inf
    cutoff = _cutoff(work.reaches[query], work.relative, work.absolute)
    finalists, stage, position = 0, 1, as_variable(0)
    count = _gather_best(bounds, screen.members, block.members)
    while count:
        size = pack(screen.values, screen.lengths, count, block)
        lay_tails(block.values, size, screen.channels, work.upper[slot], work.lower[slot], work.tails)
        if cutoff == np.inf and len(best) == 1 and block.extent[0] == block.extent[1] == length:
            cutoff = _cutoff(_least_in_lockstep(work.queries[query], block, size), work.relative, work.absolute)
        if sweep(work.recurrence, work.queries[query], length, block, radius, work.tails, cutoff):
            for lane in range(count):
                square = np.float64(block.row[block.lengths[lane], lane])
                if square <= cutoff:
                    work.finalists[finalists], work.finalist_squares[finalists] = block.members[lane], square
                    finalists += 1
                    offer(best, work.best_rows, square, block.members[lane])
            cutoff = min(cutoff, _cutoff(best[-1], work.relative, work.absolute))
        # Low bounds go first, in rounds: they tighten the cut-off, and like bounds make a block give up together.
        count = 0
        while count < SCREEN_LANES and stage <= _ROUNDS:
            found, position = _gather(bounds, screen.members, cutoff * stage / _ROUNDS, position, block.members[count:])
            count += found
            if position == len(bounds):
                stage, position = stage + 1, 0
    kept = 0
    for place in range(finalists):
        if work.finalist_squares[place] <= cutoff:
            work.finalists[kept] = work.finalists[place]
            kept += 1
    return kept, cutoff


@subroutine
def _finish_pairs(work: _Finish, count: int, radius: int, cutoff: float) -> None:
    """The first `count` lanes of the two blocks name a query and a series each. The queries are of one length."""
    queries, block = work.query_block, work.block
    pack(work.queries, work.query_lengths, count, queries)
    pack(work.series, work.lengths, count, block)
    if sweep(work.recurrence, queries.values, queries.lengths[0], block, radius, work.no_tails, cutoff):
        for lane in range(count):
            # Rooted before they are compared: two squares can share a root, and then they tie.
            query, distance = queries.members[lane], distance_in(work.recurrence, block, lane)
            offer(work.distances[query], work.indices[query], distance, block.members[lane])


@kernel
def _search(screen: Screen, screening: _Screening, finish: _Finish, radius: int, skip: Indices, flags: Skip) -> int:
    lengths, total = finish.query_lengths, len(screen.values)
    query = finished = waiting = as_variable(0)
    widest = 0.0  # of the cut-offs of the pairs that are waiting
    while query < len(lengths):
        if query % _GROUP == 0:
            if 4 * finished > query * total:  # ties or an outlier blind the screen
                break
            _bound_group(screen, screening, query, lengths[query : query + _GROUP], radius)
        bounds = screening.bounds[query % _GROUP]
        for place in range(total, screen.members.size):
            _leave_out(bounds, place)
        if skip[query] >= 0:
            _leave_out(bounds, screen.places[skip[query]])
        for row in range(flags.shape[1]):
            if flags[query, row]:
                _leave_out(bounds, screen.places[row])
        finalists, cutoff = _screen_query(screen, screening, query, lengths[query], radius)
        finished += finalists
        for place in range(finalists):
            is_full = waiting == lane_count(finish.block.row)
            if is_full or (waiting and lengths[finish.query_block.members[0]] != lengths[query]):
                _finish_pairs(finish, waiting, radius, widest)
                waiting, widest = 0, 0.0
            finish.query_block.members[waiting], finish.block.members[waiting] = query, screening.finalists[place]
            waiting, widest = waiting + 1, max(widest, cutoff / screen.scale / screen.scale)
        query += 1
    if waiting:
        _finish_pairs(finish, waiting, radius, widest)
    return query
