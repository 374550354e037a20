"""Exact k-nearest search that computes few distances in full.

For each query: bound every series from below; screen the survivors in float32, most promising first;
compute in float64 the few that the screen cannot tell from the k best. docs/search.md proves that
the result is the matrix's.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.engine.abandoning import split_skip
from tsinsight.engine.backends.base import Skip
from tsinsight.engine.block import Block, flatten, pack, whole_blocks
from tsinsight.engine.bounds import envelope_size, lay_envelope, lay_tails, lower_bound
from tsinsight.engine.compiling import SCREEN_LANES, inlined, kernel, subroutine
from tsinsight.engine.frame import LARGEST, PEAK, Frame, peaks
from tsinsight.engine.measure import Recurrence
from tsinsight.engine.plain import distance_in, offer
from tsinsight.engine.screen import Screen
from tsinsight.engine.sweep import sweep
from tsinsight.engine.sweeper import Sweeper
from tsinsight.engine.vectors import empty_vectors, lane_count, lanes_within, load, splat, store

_ROUNDING = 2.0**-23  # twice float32's unit roundoff; the spare half pays for the float64 steps
_GROUP = 8  # queries that are bounded against a block while it is in the first-level cache
_ROUNDS = 4


class _Scratch(NamedTuple):
    upper: Any  # (group, size) envelopes
    lower: Any
    bounds: Any  # (group, blocks, lanes); NaN once a series is dealt with
    tails: Any
    no_tails: Any
    best: Any  # the k smallest screened squares
    best_rows: Any
    finalists: Any
    finalist_squares: Any


def search_pruned(
    sweeper: Sweeper,
    queries: SeriesSet,
    series: SeriesSet,
    screen: Screen,
    skip: Skip,
    distances: Floats,
    indices: Indices,
) -> int:
    """Fill the lists of the first queries, and return how many. It stops where the screen does not serve this data."""
    screened = Frame(screen.centre, screen.scale).apply(queries)
    screener = replace(sweeper, measure=sweeper.measure.in_frame(screen.centre, screen.scale))
    peak = float(peaks(screened).max())
    if peak > LARGEST or not screener.measure.longest_in_float32():
        return 0
    framed = SeriesSet(screen.values.reshape(series.shape), series.lengths)  # type: ignore[arg-type]
    terms = (queries.longest + series.longest) * series.channels
    relative = (terms + 8) * _ROUNDING
    absolute = math.sqrt(terms) * (peak + PEAK) * _ROUNDING
    k = distances.shape[1]
    upper, lower = np.zeros((2, _GROUP, envelope_size(queries.longest, series.longest, series.channels)), np.float32)
    scratch = _Scratch(
        upper,
        lower,
        empty_vectors(_GROUP, len(screen.members), dtype=np.float32),
        empty_vectors(series.longest, dtype=np.float32),
        np.zeros((series.longest, whole_blocks(1, series)), series.values.dtype),
        np.empty(k),
        np.zeros(k, np.intp),
        np.empty(len(series), np.intp),
        np.empty(len(series)),
    )
    return _search(
        sweeper.recurrence(queries, series),
        screener.recurrence(screened, framed),
        flatten(queries),
        flatten(screened),
        queries.lengths,
        *split_skip(skip),
        flatten(series),
        screen,
        sweeper.radius(queries, series),
        relative,
        absolute,
        scratch,
        screener.block(screened, framed),
        sweeper.block(queries, series),
        distances,
        indices,
    )


@inlined
def _cutoff(square: float, relative: float, absolute: float) -> float:
    """The largest float32 square, or bound, that a series may show and still be as near as one that shows `square`."""
    root = (math.sqrt(square) * (1 + relative) + 2 * absolute) * (1 + relative)
    return root * root


@subroutine
def _gather(bounds: Any, members: Any, limit: float, start: int, chosen: Any) -> tuple[int, int]:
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
def _gather_best(bounds: Any, members: Any, chosen: Any) -> int:
    """Each lane's series with the lowest bound: a cheap stand-in for the lowest overall, which it includes."""
    count = 0
    for lane in range(SCREEN_LANES):
        lowest, place = np.inf, -1
        for index in range(len(bounds)):
            if bounds[index, lane] < lowest:
                lowest, place = bounds[index, lane], index
        if place >= 0:
            bounds[place, lane] = np.nan
            chosen[count] = members[place, lane]
            count += 1
    return count


@subroutine
def _screen_query(
    recurrence: Recurrence,
    query: Any,
    length: int,
    slot: int,
    screen: Screen,
    radius: int,
    relative: float,
    absolute: float,
    scratch: _Scratch,
    block: Block,
) -> tuple[int, float]:
    """Collect in `scratch` the series that may be among the nearest. Returns their count and the last cut-off."""
    bounds, best = scratch.bounds[slot], scratch.best
    for place in range(len(best)):
        best[place] = np.inf
    cutoff, finalists, stage, position = np.inf, 0, 1, 0
    count = _gather_best(bounds, screen.members, block.members)
    while count:
        size = pack(screen.values, screen.lengths, count, block)
        lay_tails(block.values, size, screen.channels, scratch.upper[slot], scratch.lower[slot], scratch.tails)
        if sweep(recurrence, query, length, block, radius, scratch.tails, cutoff):
            for lane in range(count):
                square = np.float64(block.row[block.lengths[lane], lane])
                if square <= cutoff:
                    scratch.finalists[finalists], scratch.finalist_squares[finalists] = block.members[lane], square
                    finalists += 1
                    offer(best, scratch.best_rows, square, 0)
            cutoff = _cutoff(best[-1], relative, absolute)
        # Low bounds go first, in rounds: they tighten the cut-off, and like bounds make a block give up together.
        count = 0
        while count < SCREEN_LANES and stage <= _ROUNDS:
            found, position = _gather(bounds, screen.members, cutoff * stage / _ROUNDS, position, block.members[count:])
            count += found
            if position == len(bounds):
                stage, position = stage + 1, 0
    kept = 0
    for place in range(finalists):
        if scratch.finalist_squares[place] <= cutoff:
            scratch.finalists[kept] = scratch.finalists[place]
            kept += 1
    return kept, cutoff


@kernel
def _search(
    recurrence: Recurrence,
    screen_recurrence: Recurrence,
    queries: Any,
    screened_queries: Any,
    query_lengths: Any,
    skip: Indices,
    flags: Skip,
    series: Any,
    screen: Screen,
    radius: int,
    relative: float,
    absolute: float,
    scratch: _Scratch,
    screen_block: Block,
    block: Block,
    distances: Any,
    indices: Any,
) -> int:
    finished = 0
    for first in range(0, len(queries), _GROUP):
        if 4 * finished > first * len(series):  # ties or an outlier blind the screen
            return first
        group = min(_GROUP, len(queries) - first)
        for slot in range(group):
            query = first + slot
            lay_envelope(
                screened_queries[query],
                query_lengths[query],
                screen.shortest,
                screen.longest,
                radius,
                screen.channels,
                scratch.upper[slot],
                scratch.lower[slot],
            )
        for index in range(len(screen.blocks)):
            for slot in range(group):
                bound = lower_bound(screen.blocks[index], scratch.upper[slot], scratch.lower[slot])
                store(scratch.bounds[slot], index, bound)
        for slot in range(group):
            query = first + slot
            for place in range(len(series), screen.members.size):
                scratch.bounds[slot, place // SCREEN_LANES, place % SCREEN_LANES] = np.nan
            if skip[query] >= 0:
                place = screen.places[skip[query]]
                scratch.bounds[slot, place // SCREEN_LANES, place % SCREEN_LANES] = np.nan
            for row in range(flags.shape[1]):
                if flags[query, row]:
                    place = screen.places[row]
                    scratch.bounds[slot, place // SCREEN_LANES, place % SCREEN_LANES] = np.nan
            length = query_lengths[query]
            finalists, cutoff = _screen_query(
                screen_recurrence,
                screened_queries[query],
                length,
                slot,
                screen,
                radius,
                relative,
                absolute,
                scratch,
                screen_block,
            )
            finished += finalists
            cutoff = cutoff / screen.scale / screen.scale
            for start in range(0, finalists, lane_count(block.row)):
                count = min(lane_count(block.row), finalists - start)
                for lane in range(count):
                    block.members[lane] = scratch.finalists[start + lane]
                pack(series, screen.lengths, count, block)
                if sweep(recurrence, queries[query], length, block, radius, scratch.no_tails, cutoff):
                    for lane in range(count):
                        # Rooted before they are compared: two squares can share a root, and then they tie.
                        distance = distance_in(recurrence, block, lane)
                        offer(distances[query], indices[query], distance, block.members[lane])
    return len(queries)
