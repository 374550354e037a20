"""One query against a block: any measure's cost table, row by row, in the block's precision."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.types import Type, none

from tsinsight.data.series import Reals
from tsinsight.engine.block import Block, lay_band
from tsinsight.engine.compiling import chosen_by_type, inlined, subroutine
from tsinsight.engine.measure import Recurrence
from tsinsight.engine.recurrence import Cell, add_match, cheaper, move_costs, way_in
from tsinsight.engine.vectors import Vector, add_channels, lanes_within, load, smaller, splat, splat_at, store


class Table(NamedTuple):
    """All that a cell depends on, but for its place and its neighbours."""

    recurrence: Recurrence
    query: Reals
    values: Reals
    channels: int | None
    barrier: Reals | None
    below: int


@chosen_by_type
def _gap(query: Type, i: Type, values: Type, j: Type, channels: Type, known: Type) -> Callable[..., Vector]:
    if known != none:
        return lambda query, i, values, j, channels, known: known
    if channels == none:
        return lambda query, i, values, j, channels, known: splat_at(query, i) - load(values, j)
    return lambda query, i, values, j, channels, known: add_channels(
        (splat(values, 0.0),), query, i, values, j, channels
    )[0]


@chosen_by_type
def _four_gaps(query: Type, i: Type, values: Type, j: Type, channels: Type) -> Callable[..., tuple[Vector | None, ...]]:
    """Those of the rows i to i + 3, so that each channel is loaded once. A lone channel's wait until needed."""
    if channels == none:
        return lambda query, i, values, j, channels: (None, None, None, None)

    def add_up(query: Reals, i: int, values: Reals, j: int, channels: int) -> tuple[Vector, ...]:
        zero = splat(values, 0.0)
        return add_channels((zero, zero, zero, zero), query, i, values, j, channels)

    return add_up


@inlined
def _within_band(total: Vector, barrier: Reals | None, diagonal: int) -> Vector:
    if barrier is None:
        return total
    return total + load(barrier, diagonal)


@inlined
def enter(
    table: Table, i: int, j: int, gap: Vector | None, diagonal: Vector, up: Vector | None, left: Vector | None
) -> tuple[Vector, Vector, Vector | None, Vector]:
    """The cell's total; then the cost of coming diagonally, that of coming from above, and the least of any way."""
    cell = Cell(_gap(table.query, i, table.values, j, table.channels, gap), table.channels)
    costs = move_costs(table.recurrence, cell)
    from_diagonal, from_up = way_in(diagonal, costs[0]), way_in(up, costs[1])
    # The cell above is the last to be known, so it comes last.
    best = cheaper(cheaper(from_diagonal, way_in(left, costs[2])), from_up)
    total = _within_band(add_match(table.recurrence, cell, best), table.barrier, j - i + table.below)
    return total, from_diagonal, from_up, best


@inlined
def _cell(table: Table, i: int, j: int, diagonal: Vector, up: Vector | None, left: Vector | None) -> Vector:
    return enter(table, i, j, None, diagonal, up, left)[0]


@inlined
def _four_cells(
    table: Table, i: int, j: int, diagonal: Vector, up: Vector, a: Vector, b: Vector, c: Vector, d: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Column j of the rows i to i + 3, from their previous column, a to d, and the two cells above them."""
    gaps = _four_gaps(table.query, i, table.values, j, table.channels)
    a1 = enter(table, i, j, gaps[0], diagonal, up, a)[0]
    b1 = enter(table, i + 1, j, gaps[1], a, a1, b)[0]
    c1 = enter(table, i + 2, j, gaps[2], b, b1, c)[0]
    return a1, b1, c1, enter(table, i + 3, j, gaps[3], c, c1, d)[0]


@subroutine
def sweep(
    recurrence: Recurrence, query: Reals, length: int, block: Block, radius: int, tails: Reals | None, cutoff: float
) -> bool:
    """Leave the last cell of each lane's table in `block.row[its length]`.

    With `tails`, where `tails[j]` bounds from below what the columns after j add to any path, cells that
    cannot end within `cutoff` in any lane are skipped. A result past `cutoff` then means only "too far",
    and False is returned as soon as that holds for every lane.
    """
    row = block.row
    below, above, columns = lay_band(length, block, radius)
    table = Table(recurrence, query, block.values, block.channels, block.barrier, below)
    inf, limit = splat(row, np.inf), splat(row, cutoff)
    store(row, 0, splat(row, 0.0))
    first = last = filled = 0  # the previous row is hopeless outside the columns first <= j < last
    i = 0

    # Four rows at a time, a to d: a quarter of the memory traffic, and four chains to hide the latency.
    while i + 4 <= length and below + above >= 2:
        start, stop = i - below, min(i + above + 1, columns)
        while filled < min(stop + 3, columns):
            filled += 1
            store(row, filled, inf)
        j = max(start, first)
        diagonal = load(row, j)
        store(row, j, inf)
        a = b = c = d = inf

        # The band slants, so the lower rows enter it later.
        if j == start:
            up = load(row, j + 1)
            a = _cell(table, i, j, diagonal, up, None)
            diagonal, j = up, j + 1
        if j == start + 1:
            up = load(row, j + 1)
            a1 = _cell(table, i, j, diagonal, up, a)
            b = _cell(table, i + 1, j, a, a1, None)
            a, diagonal, j = a1, up, j + 1
        if j == start + 2:
            up = load(row, j + 1)
            a1 = _cell(table, i, j, diagonal, up, a)
            b1 = _cell(table, i + 1, j, a, a1, b)
            c = _cell(table, i + 2, j, b, b1, None)
            a, b, diagonal, j = a1, b1, up, j + 1

        begin, pause = j, stop
        if tails is not None:
            pause = min(stop, max(j, last) + 8)
        while True:
            while j < pause:
                up = load(row, j + 1)
                a, b, c, d = _four_cells(table, i, j, diagonal, up, a, b, c, d)
                store(row, j + 1, d)
                diagonal, j = up, j + 1
            if tails is None or j >= stop:
                break
            if tails is not None and not lanes_within(
                smaller(smaller(a, b), smaller(c, d)) + load(tails, j - 1), limit
            ):
                break
            pause = min(stop, j + 8)

        # They also leave it later.
        if j == stop and j < columns:
            b1 = _cell(table, i + 1, j, a, None, b)
            c1 = _cell(table, i + 2, j, b, b1, c)
            d = _cell(table, i + 3, j, c, c1, d)
            store(row, j + 1, d)
            j += 1
            if j < columns:
                c = _cell(table, i + 2, j, b1, None, c1)
                d = _cell(table, i + 3, j, c1, c, d)
                store(row, j + 1, d)
                j += 1
                if j < columns:
                    store(row, j + 1, _cell(table, i + 3, j, c, None, d))
                    j += 1
        i += 4

        if tails is not None:
            first, last = begin, j
            while first < last and not lanes_within(load(row, first + 1) + load(tails, first), limit):
                first += 1
            if first == last:
                return False
            while not lanes_within(load(row, last) + load(tails, last - 1), limit):
                last -= 1

    while i < length:
        start, stop = max(i - below, first), min(i + above + 1, columns)
        while filled < stop:
            filled += 1
            store(row, filled, inf)
        diagonal, left = load(row, start), inf
        store(row, start, inf)
        for j in range(start, stop):
            up = load(row, j + 1)
            left = _cell(table, i, j, diagonal, up, left)
            store(row, j + 1, left)
            diagonal = up
        i += 1
    return True
