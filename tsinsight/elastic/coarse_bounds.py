"""LB_Keogh on 16-bit integers, two steps to a lane, which bounds a whole set three times as fast as float32 does.

Values are rounded to the nearest level and envelopes outwards by more, so the bound can only fall.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from tsinsight.data.series import Reals
from tsinsight.elastic.frame import PEAK
from tsinsight.simd.compiling import inlined, subroutine
from tsinsight.simd.vectors import Vector, load, splat, splat_at

Pairs: TypeAlias = NDArray[np.int32]  # the levels of two points in each entry

_LEVELS_PER_UNIT = 31.0  # a frame spans PEAK units
_TOP = 2**15 - 1  # two squares of it still fit in an int32


@inlined
def to_level(value: float, shift: float) -> np.int32:
    """Of a value in a frame; `shift` is added before rounding down. NaN, which is padding, becomes 0."""
    level = (value + np.float32(PEAK / 2)) * np.float32(_LEVELS_PER_UNIT) + np.float32(shift)
    return np.int32(min(level, np.float32(_TOP)) if level > 0 else np.float32(0))


@subroutine
def coarsen_envelope(upper: Reals, lower: Reals, size: int, upper_pairs: Pairs, lower_pairs: Pairs) -> None:
    for pair in range(size // 2):
        upper_pairs[pair] = to_level(upper[2 * pair], 2.0) | to_level(upper[2 * pair + 1], 2.0) << 16
        lower_pairs[pair] = to_level(lower[2 * pair], -1.0) | to_level(lower[2 * pair + 1], -1.0) << 16
    if size % 2:  # the missing point is at level 0, in the series and here
        upper_pairs[size // 2], lower_pairs[size // 2] = to_level(upper[size - 1], 2.0), to_level(lower[size - 1], -1.0)


@intrinsic
def _squared_excess(_: Any, values: Any, tops: Any, upper: Any, lower: Any) -> Any:
    """Per lane, in float32: the squares of how far its two ranges, `values` to `tops`, lie outside the envelope."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, wide = values.lanes, ir.IntType(32)
        halves = ir.VectorType(ir.IntType(16), 2 * lanes)
        kind = ir.FunctionType(halves, [halves, halves])
        surplus = cgutils.get_or_insert_function(builder.module, kind, f"llvm.usub.sat.v{2 * lanes}i16")
        value, top, high, low = (builder.bitcast(vector, halves) for vector in args)
        excess = builder.or_(builder.call(surplus, [value, high]), builder.call(surplus, [low, top]))
        # LLVM makes one instruction of the next four lines: x86's pmaddwd.
        excess = builder.sext(excess, ir.VectorType(wide, 2 * lanes))
        squares = builder.mul(excess, excess)
        picks = (ir.Constant(ir.VectorType(wide, lanes), list(range(first, 2 * lanes, 2))) for first in (0, 1))
        sums = builder.add(*(builder.shuffle_vector(squares, squares, pick) for pick in picks))
        return builder.sitofp(sums, ir.VectorType(ir.FloatType(), lanes))

    return Vector(types.float32)(values, values, values, values), emit


@inlined
def _excess_of_row(levels: Pairs, tops: Pairs, row: int, upper: Pairs, lower: Pairs) -> Vector:
    return _squared_excess(load(levels, row), load(tops, row), splat_at(upper, row), splat_at(lower, row))


@inlined
def lower_bound(levels: Pairs, tops: Pairs, pairs: int, upper: Pairs, lower: Pairs, like: Reals) -> Vector:
    """From the first `pairs` rows of a block, in squared units of the frame. `like` is any array of float32.

    It bounds all series that lie between `levels` and `tops`. For single series, the two are one array.
    """
    even = odd = splat(like, 0.0)
    for row in range(0, pairs - 1, 2):
        even = even + _excess_of_row(levels, tops, row, upper, lower)
        odd = odd + _excess_of_row(levels, tops, row + 1, upper, lower)
    if pairs % 2:
        even = even + _excess_of_row(levels, tops, pairs - 1, upper, lower)
    return (even + odd) * splat(like, _LEVELS_PER_UNIT**-2)
