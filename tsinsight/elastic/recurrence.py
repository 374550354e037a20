"""The recurrence that all measures share, and the hooks through which each makes it its own.

    D(i, j) = add_match(min(D(i-1, j-1) + diagonal, D(i-1, j) + up, D(i, j-1) + left))

A measure's `Recurrence` replaces a hook by having a method of that name. The choice is made while compiling.
Swapping the two series must not change a bit, because either may be the one in the lanes.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from numba import types

from tsinsight.elastic.block import Block
from tsinsight.elastic.cells import Cell
from tsinsight.elastic.measure import Recurrence
from tsinsight.simd.compiling import chosen_by_type
from tsinsight.simd.vectors import Vector, least

Cost: TypeAlias = Vector | None  # None is free, and takes no instruction


def _hook(default: Callable[..., object]) -> Any:
    def choose(*arguments: types.Type) -> Callable[..., object]:
        return getattr(arguments[0].instance_class, default.__name__, default)

    return chosen_by_type(choose)


@_hook
def move_costs(recurrence: Recurrence, cell: Cell) -> tuple[Cost, Cost, Cost]:
    """What it costs to enter the cell diagonally, from above and from the left."""
    return None, None, None


@_hook
def add_match(recurrence: Recurrence, cell: Cell, best: Vector) -> Vector:
    """`best`, the cheapest way in, plus what the cell costs however it is entered. An infinite gap costs inf."""
    return best


@_hook
def begin_table(recurrence: Recurrence, length: int, block: Block, below: int, above: int) -> None:
    """Prepare for a query of this length, and the band -below <= j - i <= above."""


@_hook
def gap_weight(recurrence: Recurrence, i: int, j: int, lane: int) -> float:
    """For a measure with paths, the factor by which `add_match` takes one lane's squared gap."""
    return 1.0


@_hook
def to_distance(recurrence: Recurrence, total: float) -> float:
    """The distance, from the last cell of the table."""
    return math.sqrt(total)


@chosen_by_type
def way_in(neighbor: types.Type, cost: types.Type) -> Callable[..., Vector | None]:
    """A neighbouring cell's total plus the move from it. A neighbour outside the band is None, and stays None."""
    if types.none in (neighbor, cost):
        return lambda neighbor, cost: neighbor
    return lambda neighbor, cost: neighbor + cost


@chosen_by_type
def cheaper(way: types.Type, other: types.Type) -> Callable[..., Vector]:
    if other == types.none:
        return lambda way, other: way
    return lambda way, other: least(way, other)
