"""An explicit SIMD vector type for Numba, and the few operations that the kernels need.

A vector is `VECTOR_BYTES` wide, so it has twice as many lanes in float32 as in float64.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from tsinsight.simd.compiling import VECTOR_BYTES, require_compiler

TRANSPOSE_BYTES = 32
_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(name=f"Lanes({dtype} x {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def empty_vectors(*shape: int, dtype: Any = np.float64) -> Any:
    """An array of `shape` vectors, with the lanes as its last axis, aligned to a cache line."""
    require_compiler()
    size = math.prod(shape) * VECTOR_BYTES
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(*shape, -1)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, lanes: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    element = context.get_value_type(array_type.dtype)
    return builder.bitcast(builder.gep(data, [offset], inbounds=True), ir.VectorType(element, lanes).as_pointer())


def _vector_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    lanes = Vector(array_type.dtype).lanes
    offset = index if array_type.ndim == 1 else builder.mul(index, index.type(lanes))
    return _pointer(context, builder, array_type, array, offset, lanes)


@intrinsic
def lane_count(_: Any, like: Any) -> Any:
    """The lanes of a vector in the precision of the array `like`, as a constant."""
    return types.intp(like), lambda context, builder, signature, args: _I64(Vector(like.dtype).lanes)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Row `index` of an array of vectors or, from a flat array, the vector that starts at element `index`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_pointer(context, builder, signature.args[0], *args), align=4)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _vector_pointer(context, builder, signature.args[0], *args[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, Vector(array.dtype)), emit


def _broadcast(builder: Any, scalar: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined), scalar, _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, lanes), [0] * lanes))


@intrinsic
def splat(_: Any, like: Any, scalar: Any) -> Any:
    """`scalar` in every lane, in the precision of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, args[1], signature.return_type.lanes)

    return Vector(like.dtype)(like, like.dtype), emit


@intrinsic
def splat_at(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` in every lane, without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return _broadcast(
            builder, builder.load(builder.gep(data, [args[1]], inbounds=True)), signature.return_type.lanes
        )

    return Vector(array.dtype)(array, types.intp), emit


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    def operation(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, args: instruction(builder, *args)

    return intrinsic(operation)


_add = _lanewise(lambda builder, a, b: builder.fadd(a, b))
_subtract = _lanewise(lambda builder, a, b: builder.fsub(a, b))
# Both give their second argument when either is NaN. The bounds rely on that to ignore padding.
smaller = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
larger = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * len(vectors)), name)
    return builder.call(function, vectors)


def _least(builder: Any, a: Any, b: Any) -> Any:
    """Costs are never negative, so they order as their bits do. CPUs have more and quicker units for those."""
    if a.type.element != ir.FloatType():  # AVX2 has no minimum of 64-bit integers
        return builder.select(builder.fcmp_ordered("<", a, b), a, b)
    bits = ir.VectorType(_I32, a.type.count)
    first, second = builder.bitcast(a, bits), builder.bitcast(b, bits)
    return builder.bitcast(builder.select(builder.icmp_unsigned("<", first, second), first, second), a.type)


least = _lanewise(_least)


def _unary(name: str) -> Any:
    def operation(_: Any, a: Any) -> Any:
        return a(a), lambda context, builder, signature, args: _call(builder, name, *args)

    return intrinsic(operation)


absolute, square_root = _unary("fabs"), _unary("sqrt")


@intrinsic
def add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    return a(a, a, a), lambda context, builder, signature, args: _call(builder, "fmuladd", *args[1:], args[0])


@overload(operator.mul, jit_options={"forceinline": True})
def _vector_multiply(a: Any, b: Any) -> Any:
    def multiply(a: Any, b: Any) -> Any:
        return _multiply(a, b)

    return multiply if isinstance(a, Vector) else None


@overload(operator.add, jit_options={"forceinline": True})
def _vector_add(a: Any, b: Any) -> Any:
    def add(a: Any, b: Any) -> Any:
        return _add(a, b)

    return add if isinstance(a, Vector) else None


@overload(operator.sub, jit_options={"forceinline": True})
def _vector_subtract(a: Any, b: Any) -> Any:
    def subtract(a: Any, b: Any) -> Any:
        return _subtract(a, b)

    return subtract if isinstance(a, Vector) else None


def _add_square(builder: Any, total: Any, gap: Any) -> Any:
    """Every kernel sums through this, so all fuse the two steps or none does, and ties agree."""
    return _call(builder, "fmuladd", gap, gap, total)


add_square = _lanewise(_add_square)  # total + gap^2


@intrinsic
def add_channels(_: Any, totals: Any, query: Any, point: Any, block: Any, row: Any, channels: Any, stride: Any) -> Any:
    """To each `totals[t]`, add the squared gaps between `query[point + t * stride :]` and `block[row:]`.

    The query is flat, or has one of its own in each lane.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        totals, query, point, block, row, channels, stride = args
        points = context.make_array(signature.args[1])(context, builder, query).data
        sums = [cgutils.alloca_once_value(builder, total) for total in cgutils.unpack_tuple(builder, totals)]
        starts = [builder.add(point, builder.mul(_I64(step), stride)) for step in range(len(sums))]
        with cgutils.for_range(builder, channels) as loop:
            pointer = _vector_pointer(context, builder, signature.args[3], block, builder.add(row, loop.index))
            value = builder.load(pointer, align=4)
            for start, total in zip(starts, sums, strict=True):
                place = builder.add(start, loop.index)
                if signature.args[1].ndim == 1:
                    own = _broadcast(builder, builder.load(builder.gep(points, [place])), value.type.count)
                else:
                    own = builder.load(_vector_pointer(context, builder, signature.args[1], query, place), align=4)
                builder.store(_add_square(builder, builder.load(total), builder.fsub(own, value)), total)
            body = builder.block
        # Unrolled, this loop no longer keeps its sums in registers, and takes half as long again.
        hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
        tag = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
        tag.operands = (tag, hint)
        body.terminator.set_metadata("llvm.loop", tag)
        return context.make_tuple(builder, signature.return_type, [builder.load(total) for total in sums])

    return totals(totals, query, types.intp, block, types.intp, types.intp, types.intp), emit


@intrinsic
def lanes_within(_: Any, vector: Any, limit: Any) -> Any:
    """A bit for each lane that is at most `limit`. NaN is not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.fcmp_ordered("<=", *args)
        return builder.zext(builder.bitcast(flags, ir.IntType(signature.args[0].lanes)), _I64)

    return types.int64(vector, vector), emit


@intrinsic
def transpose_square(_: Any, series: Any, rows: Any, lane: Any, point: Any, block: Any) -> Any:
    """block[point + p, lane + l] = series[rows[lane + l], point + p], over a square `TRANSPOSE_BYTES` wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        series_type, rows_type, *_, block_type = signature.args
        series, rows, lane, point, block = args
        side, lanes = TRANSPOSE_BYTES * 8 // series_type.dtype.bitwidth, Vector(series_type.dtype).lanes
        stride = builder.extract_value(context.make_array(series_type)(context, builder, series).shape, 1)
        row_numbers = context.make_array(rows_type)(context, builder, rows).data
        lines = []
        for line in range(side):
            row = builder.load(builder.gep(row_numbers, [builder.add(lane, _I64(line))]))
            offset = builder.add(builder.mul(row, stride), point)
            lines.append(builder.load(_pointer(context, builder, series_type, series, offset, side), align=4))
        step = side // 2
        while step:
            low = ir.Constant(ir.VectorType(_I32, side), [side + i - step if i & step else i for i in range(side)])
            high = ir.Constant(ir.VectorType(_I32, side), [side + i if i & step else i + step for i in range(side)])
            for line in (line for line in range(side) if not line & step):
                pair = lines[line], lines[line + step]
                lines[line], lines[line + step] = (
                    builder.shuffle_vector(*pair, low),
                    builder.shuffle_vector(*pair, high),
                )
            step //= 2
        for line, value in enumerate(lines):
            offset = builder.add(builder.mul(builder.add(point, _I64(line)), _I64(lanes)), lane)
            builder.store(value, _pointer(context, builder, block_type, block, offset, side), align=4)
        return context.get_dummy_value()

    return types.void(series, rows, types.intp, types.intp, block), emit
