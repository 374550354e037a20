"""Exact k-nearest search that computes few distances in full.

For each query: bound every series from below; screen the survivors in float32, most promising first;
compute in float64 the few that the screen cannot tell from the k best. docs/search.md proves that
the result is the matrix's.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.engine.block import Block, flatten, new_block, pack
from tsinsight.engine.bounds import envelope_size, lay_envelope, lay_tails, lower_bound
from tsinsight.engine.compiling import LANES, SCREEN_LANES, inlined, kernel, subroutine
from tsinsight.engine.measure import Measure, Recurrence
from tsinsight.engine.plain import distance_in, offer
from tsinsight.engine.sweep import sweep
from tsinsight.engine.vectors import empty_vectors, lanes_within, load, splat, store

_ROUNDING = 2.0**-23  # twice float32's unit roundoff; the spare half pays for the float64 steps
_PEAK_EXPONENT = 10  # series are scaled to peak near 2^10, far from both ends of float32's range
_QUERY_PEAK = 2.0**40  # beyond it a query's squares could overflow
_LEAST_RANGE = 1e-120  # below it float64's own squares start to vanish, and tie where the screen's do not
MAX_TERMS = 2**17  # summands of a path, beyond which float32's error bound is too loose to pay
_GROUP = 8  # queries that are bounded against a block while it is in the first-level cache
_ROUNDS = 4


class Screen(NamedTuple):
    """A float32 copy of the series searched, centred and scaled."""

    values: Any  # (n, length * channels)
    blocks: Any  # the same, packed into lanes in the order of `members`
    members: Any  # (blocks, lanes) row numbers, by rising length; -1 for a spare lane
    lengths: Any
    shortest: int
    longest: int
    channels: int
    centre: float
    scale: float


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


def build_screen(series: SeriesSet) -> Screen | None:
    """None when the values are all but equal, which leaves nothing to screen."""
    flat = flatten(series)
    low, high = float(np.fmin.reduce(flat, axis=None)), float(np.fmax.reduce(flat, axis=None))
    if high - low < _LEAST_RANGE:
        return None
    centre, scale = (low + high) / 2, math.ldexp(1.0, _PEAK_EXPONENT - math.frexp(high - low)[1])
    values = np.empty(flat.shape, np.float32)
    members = np.full((-(-len(series) // SCREEN_LANES), SCREEN_LANES), -1, np.intp)
    members.ravel()[: len(series)] = np.argsort(series.lengths, kind="stable")
    blocks = empty_vectors(len(members), flat.shape[1], dtype=np.float32)
    step = max(1, 2**16 // flat.shape[1])
    for start in range(0, len(flat), step):
        values[start : start + step] = (flat[start : start + step] - centre) * scale
    for start in range(0, len(members), step):
        blocks[start : start + step] = values[members[start : start + step]].transpose(0, 2, 1)
    return Screen(
        values, blocks, members, series.lengths, series.shortest, series.longest, series.channels, centre, scale
    )


def search_pruned(
    measure: Measure,
    queries: SeriesSet,
    series: SeriesSet,
    screen: Screen,
    radius: int,
    skip: Indices,
    distances: Floats,
    indices: Indices,
) -> int:
    """Fill the lists of the first queries, and return how many. It stops where the screen does not serve this data."""
    scaled = (flatten(queries) - screen.centre) * screen.scale
    peak = float(np.fmax.reduce(np.abs(scaled), axis=None))
    if peak > _QUERY_PEAK:
        return 0
    terms = (queries.longest + series.longest) * series.channels
    relative = (terms + 8) * _ROUNDING
    absolute = math.sqrt(terms) * (peak + 2.0**_PEAK_EXPONENT) * _ROUNDING
    k = distances.shape[1]
    upper, lower = np.zeros((2, _GROUP, envelope_size(queries.longest, series.longest, series.channels)), np.float32)
    scratch = _Scratch(
        upper,
        lower,
        empty_vectors(_GROUP, len(screen.members), dtype=np.float32),
        empty_vectors(series.longest, dtype=np.float32),
        np.zeros((series.longest, LANES)),
        np.empty(k),
        np.zeros(k, np.intp),
        np.empty(len(series), np.intp),
        np.empty(len(series)),
    )
    return _search(
        measure.recurrence(np.float64),
        measure.scaled(screen.scale).recurrence(np.float32),
        flatten(queries),
        scaled.astype(np.float32),
        queries.lengths,
        skip,
        flatten(series),
        screen,
        radius,
        relative,
        absolute,
        scratch,
        new_block(queries, series, radius, np.float32),
        new_block(queries, series, radius),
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
    skip: Any,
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
                scratch.bounds[slot, skip[query] // SCREEN_LANES, skip[query] % SCREEN_LANES] = np.nan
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
            for start in range(0, finalists, LANES):
                count = min(LANES, finalists - start)
                for lane in range(count):
                    block.members[lane] = scratch.finalists[start + lane]
                pack(series, screen.lengths, count, block)
                if sweep(recurrence, queries[query], length, block, radius, scratch.no_tails, cutoff):
                    for lane in range(count):
                        # Rooted before they are compared: two squares can share a root, and then they tie.
                        distance = distance_in(recurrence, block, lane)
                        offer(distances[query], indices[query], distance, block.members[lane])
    return len(queries)
