"""Operations on vectors that the features need and the distances do not. All are correctly rounded, lane by lane."""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba.core import cgutils
from numba.core.typing import Signature
from numba.extending import intrinsic

from tsinsight.simd.vectors import Vector

Emitter = Callable[[object, ir.IRBuilder, Signature, Sequence[ir.Value]], ir.Value]


def _llvm_function(name: str, *assumptions: str) -> Emitter:
    def emit(context: object, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]) -> ir.Value:
        vector = args[0].type
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * len(args)), full_name
        )
        return builder.call(function, args, fastmath=assumptions)

    return emit


@intrinsic
def over(_: object, a: Vector, b: Vector) -> tuple[Signature, Emitter]:
    return a(a, a), lambda context, builder, signature, args: builder.fdiv(*args)


# Unlike `smaller` and `larger`, these know no NaN. LLVM would turn storing one of those in place into a masked store,
# which makes sorting five times as slow on AMD.
@intrinsic
def least(_: object, a: Vector, b: Vector) -> tuple[Signature, Emitter]:
    return a(a, a), _llvm_function("minnum", "nnan", "nsz")


@intrinsic
def greatest(_: object, a: Vector, b: Vector) -> tuple[Signature, Emitter]:
    return a(a, a), _llvm_function("maxnum", "nnan", "nsz")
