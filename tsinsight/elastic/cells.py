"""One cell of a cost table: step i of the query against step j of each lane. Measures build their costs from these."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.types import Type, none

from tsinsight.data.series import Reals
from tsinsight.elastic.block import one_if_none
from tsinsight.simd.compiling import chosen_by_type, inlined
from tsinsight.simd.vectors import (
    Vector,
    absolute,
    add_channels,
    add_product,
    add_square,
    load,
    splat,
    splat_at,
    square_root,
)


class Steps(NamedTuple):
    """The query and the lanes. A step is `stride` numbers: its channels, then any extras that the measure laid out."""

    query: Reals  # flat; or like `values`, with a query of the same length in each lane
    values: Reals
    channels: int | None  # None for one
    stride: int | None


class Cell(NamedTuple):
    steps: Steps
    i: int
    j: int
    gap: Vector  # the difference of the two steps or, with several channels, the sum of its squares


@chosen_by_type
def _point(query: Type, place: Type) -> Callable[..., Vector]:
    if query.ndim == 1:
        return lambda query, place: splat_at(query, place)
    return lambda query, place: load(query, place)


@chosen_by_type
def _gap(steps: Type, i: Type, j: Type, offset: Type, channels: Type) -> Callable[..., Vector]:
    def subtract(steps: Steps, i: int, j: int, offset: int, channels: None) -> Vector:
        stride = one_if_none(steps.stride)
        return _point(steps.query, i * stride + offset) - load(steps.values, j * stride + offset)

    def add_up(steps: Steps, i: int, j: int, offset: int, channels: int) -> Vector:
        query, values, stride = steps.query, steps.values, one_if_none(steps.stride)
        zero = splat(values, 0.0)
        return add_channels((zero,), query, i * stride + offset, values, j * stride + offset, channels, stride)[0]

    return subtract if channels == none else add_up


@inlined
def cell_at(steps: Steps, i: int, j: int) -> Cell:
    return Cell(steps, i, j, _gap(steps, i, j, 0, steps.channels))


@chosen_by_type
def four_gaps(steps: Type, i: Type, j: Type) -> Callable[..., tuple[Vector | None, ...]]:
    """Those of the rows i to i + 3, so that each channel is loaded once. A lone channel's wait until needed."""

    def add_up(steps: Steps, i: int, j: int) -> tuple[Vector, ...]:
        query, values, stride = steps.query, steps.values, one_if_none(steps.stride)
        zero = splat(values, 0.0)
        return add_channels((zero, zero, zero, zero), query, i * stride, values, j * stride, steps.channels, stride)

    return (lambda steps, i, j: (None, None, None, None)) if steps[2] == none else add_up


@chosen_by_type
def cell_with(steps: Type, i: Type, j: Type, gap: Type) -> Callable[..., Cell]:
    """As `cell_at`, but with the gap if that is known."""
    if gap == none:
        return lambda steps, i, j, gap: cell_at(steps, i, j)
    return lambda steps, i, j, gap: Cell(steps, i, j, gap)


@inlined
def in_lanes(cell: Cell, number: float | np.floating) -> Vector:
    return splat(cell.steps.values, number)


@inlined
def add_squared_gap(total: Vector, cell: Cell) -> Vector:
    """`total` plus the squared distance between the cell's two steps."""
    return add_square(total, cell.gap) if cell.steps.channels is None else total + cell.gap


@inlined
def add_weighted_squared_gap(total: Vector, cell: Cell, weight: Vector) -> Vector:
    return add_product(total, cell.gap * weight if cell.steps.channels is None else weight, cell.gap)


@inlined
def absolute_gap(cell: Cell) -> Vector:
    """The Euclidean distance between the cell's two steps."""
    return absolute(cell.gap) if cell.steps.channels is None else square_root(cell.gap)


@inlined
def _extra_at(steps: Steps, step: int, place: int) -> int:
    return step * one_if_none(steps.stride) + one_if_none(steps.channels) + place


@inlined
def query_extra(cell: Cell, place: int) -> Vector:
    return _point(cell.steps.query, _extra_at(cell.steps, cell.i, place))


@inlined
def lane_extra(cell: Cell, place: int) -> Vector:
    return load(cell.steps.values, _extra_at(cell.steps, cell.j, place))


@inlined
def cell_of_extras(cell: Cell, place: int) -> Cell:
    """The same cell, with the extras from `place` on taken as its channels."""
    steps = cell.steps
    return Cell(steps, cell.i, cell.j, _gap(steps, cell.i, cell.j, _extra_at(steps, 0, place), steps.channels))
