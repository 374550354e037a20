"""How kernels are compiled and cached, and how wide their vectors are on this CPU."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.codegen import get_host_cpu_features
from numba.extending import overload

_features = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES

# Two registers a vector on x86, four on NEON. With four rows a sweep, that is as many independent
# chains as the register file holds.
VECTOR_BYTES = 128 if "+avx512f" in _features.split(",") else 64
LANES = VECTOR_BYTES // 8
SCREEN_LANES = VECTOR_BYTES // 4

# Makes a 0 in a kernel an ordinary integer. As a literal, it would compile each callee that gets it once more.
as_variable: Callable[[int], int] = np.intp  # type: ignore[assignment]

_KERNEL_CODE = re.compile(rb"\nfrom (numba|tsinsight\.simd|tsinsight\.elastic\.cells)\b")  # thrice as quick as ^


def _digest_kernel_sources() -> str:
    """Numba notices a change only in the file of a cached function. This covers the files of its callees too."""
    digest, simd = hashlib.sha256(), Path(__file__).parent
    for path in sorted(simd.parent.rglob("*.py")):
        source = path.read_bytes()
        if path.is_relative_to(simd) or _KERNEL_CODE.search(b"\n" + source):
            digest.update(source)
    return digest.hexdigest()[:8]


_DIGEST = _digest_kernel_sources()

# Kernels allocate nothing, so reference counting, an atomic operation per array and call, is off.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk where a folder is writable."""
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It is cached as part of them."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine for inner loops."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def chosen_by_type(choose: Callable[..., Callable[..., Any]]) -> Any:
    """An inlined subroutine whose body `choose` returns while compiling, given the types of the arguments."""

    def subroutine(*_: object) -> None:
        raise TypeError(f"Only kernels can call {choose.__name__}.")

    overload(subroutine, jit_options={"forceinline": True, **_OPTIONS}, strict=False)(choose)
    return subroutine


def require_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise ValueError(
            "tsinsight's SIMD kernels exist only as machine code. Unset NUMBA_DISABLE_JIT, or set it to 0."
        )
