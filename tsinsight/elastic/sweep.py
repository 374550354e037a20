"""One query against a block: any measure's cost table, row by row, in the block's precision.

Between two columns, a row carries one vector, `ahead`: the cheaper way into its next cell, diagonally or from the left.
That leaves the cell waiting only for the one above it, and four rows then fit in the registers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.types import Type, none

from tsinsight.data.series import Reals
from tsinsight.elastic.block import Block, lay_band, one_if_none
from tsinsight.elastic.cells import Cell, Steps, cell_with, four_gaps
from tsinsight.elastic.measure import Recurrence
from tsinsight.elastic.recurrence import add_match, begin_table, cheaper, move_costs, way_in
from tsinsight.simd.compiling import as_variable, chosen_by_type, inlined, subroutine
from tsinsight.simd.vectors import Vector, lane_count, lanes_within, least, load, splat, store


class Table(NamedTuple):
    """All that a cell depends on, but for its place and its neighbours."""

    recurrence: Recurrence
    steps: Steps
    barrier: Reals | None
    below: int


@chosen_by_type
def close_cell(table: Type, cell: Type, best: Type) -> Callable[..., Vector]:
    """The cell's total, from its cheapest way in; inf in the lanes whose band leaves it out."""

    def through_gap(table: Table, cell: Cell, best: Vector) -> Vector:
        gap = cell.gap + load(table.barrier, cell.j - cell.i + table.below)  # need not wait for the neighbours
        return add_match(table.recurrence, Cell(cell.steps, cell.i, cell.j, gap), best)

    if table[2] == none:
        return lambda table, cell, best: add_match(table.recurrence, cell, best)
    if hasattr(table[0].instance_class, "add_match"):
        return through_gap
    return lambda table, cell, best: best + load(table.barrier, cell.j - cell.i + table.below)


@inlined
def _total(table: Table, i: int, j: int, gap: Vector | None, ahead: Vector, up: Vector | None) -> Vector:
    cell = cell_with(table.steps, i, j, gap)
    return close_cell(table, cell, cheaper(ahead, way_in(up, move_costs(table.recurrence, cell)[1])))


@inlined
def _ahead(table: Table, i: int, j: int, gap: Vector | None, diagonal: Vector, left: Vector | None) -> Vector:
    costs = move_costs(table.recurrence, cell_with(table.steps, i, j, gap))
    return cheaper(way_in(diagonal, costs[0]), way_in(left, costs[2]))


@inlined
def _advance(table: Table, i: int, j: int, ahead: Vector, up: Vector) -> tuple[Vector, Vector]:
    """The cell's total, and what its row carries on. Past the last column, that is junk that nothing reads."""
    total = _total(table, i, j, None, ahead, up)
    return total, _ahead(table, i, j + 1, None, up, total)


@inlined
def _advance_four(
    table: Table, i: int, j: int, up: Vector, a: Vector, b: Vector, c: Vector, d: Vector
) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    """The rows i to i + 3 at once. Of the two sets of gaps, the compiler drops the one that the measure ignores."""
    gaps, next_gaps = four_gaps(table.steps, i, j), four_gaps(table.steps, i, j + 1)
    first = _total(table, i, j, gaps[0], a, up)
    a = _ahead(table, i, j + 1, next_gaps[0], up, first)
    second = _total(table, i + 1, j, gaps[1], b, first)
    b = _ahead(table, i + 1, j + 1, next_gaps[1], first, second)
    third = _total(table, i + 2, j, gaps[2], c, second)
    c = _ahead(table, i + 2, j + 1, next_gaps[2], second, third)
    fourth = _total(table, i + 3, j, gaps[3], d, third)
    return fourth, a, b, c, _ahead(table, i + 3, j + 1, next_gaps[3], third, fourth)


@inlined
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
    begin_table(recurrence, length, block, below, above)
    store(row, 0, splat(row, 0.0))
    passes = one_if_none(block.passes)
    for number in range(passes):
        if number:  # each pass starts from the last one's total
            for lane in range(lane_count(row)):
                row[0, lane] = row[block.lengths[lane], lane]
        offset = number * (one_if_none(block.stride) // passes)
        steps = Steps(query[offset:], block.values[offset:], block.channels, block.stride)
        if not _fill(Table(recurrence, steps, block.barrier, below), row, length, above, columns, tails, cutoff):
            return False
    return True


@subroutine
def _fill(table: Table, row: Reals, length: int, above: int, columns: int, tails: Reals | None, cutoff: float) -> bool:
    below = table.below
    inf, limit = splat(row, np.inf), splat(row, cutoff)
    i = filled = as_variable(0)
    first = last = i  # the previous row is hopeless outside the columns first <= j < last

    # Four rows at a time, a to d: a quarter of the memory traffic, and four chains to hide the latency.
    while i + 4 <= length and below + above >= 2:
        start, stop = i - below, min(i + above + 1, columns)
        while filled < min(stop + 3, columns):
            filled += 1
            store(row, filled, inf)
        j = max(start, first)
        a = _ahead(table, i, j, None, load(row, j), None)
        store(row, j, inf)
        b = c = d = inf

        # The band slants, so the lower rows enter it later.
        if j == start:
            total, a = _advance(table, i, j, a, load(row, j + 1))
            j += 1
            b = _ahead(table, i + 1, j, None, total, None)
        if j == start + 1:
            total, a = _advance(table, i, j, a, load(row, j + 1))
            total, b = _advance(table, i + 1, j, b, total)
            j += 1
            c = _ahead(table, i + 2, j, None, total, None)
        if j == start + 2:
            total, a = _advance(table, i, j, a, load(row, j + 1))
            total, b = _advance(table, i + 1, j, b, total)
            total, c = _advance(table, i + 2, j, c, total)
            j += 1
            d = _ahead(table, i + 3, j, None, total, None)

        begin, pause = j, stop
        if tails is not None:
            pause = min(stop, max(j, last) + 8)
        while True:
            while j < pause:
                total, a, b, c, d = _advance_four(table, i, j, load(row, j + 1), a, b, c, d)
                store(row, j + 1, total)
                j += 1
            if tails is None or j >= stop:
                break
            if tails is not None and not lanes_within(least(least(a, b), least(c, d)) + load(tails, j - 1), limit):
                break
            pause = min(stop, j + 8)

        # They also leave it later.
        if j == stop and j < columns:
            total, c = _advance(table, i + 2, j, c, _total(table, i + 1, j, None, b, None))
            total, d = _advance(table, i + 3, j, d, total)
            store(row, j + 1, total)
            j += 1
            if j < columns:
                total, d = _advance(table, i + 3, j, d, _total(table, i + 2, j, None, c, None))
                store(row, j + 1, total)
                j += 1
                if j < columns:
                    store(row, j + 1, _total(table, i + 3, j, None, d, None))
                    j += 1
        i += 4

        if tails is not None:
            first, last = begin, j
        if tails is not None and i % 8 == 0:  # more often, its branches cost more than the cells that it saves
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
        a = _ahead(table, i, start, None, load(row, start), None)
        store(row, start, inf)
        for j in range(start, stop):
            total, a = _advance(table, i, j, a, load(row, j + 1))
            store(row, j + 1, total)
        i += 1
    return True
