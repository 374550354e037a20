"""How kernels are compiled and cached, and how wide their vectors are on this CPU."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features

_features = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES

# Two registers a vector on x86, four on NEON. With four rows a sweep, that is as many independent
# chains as the register file holds.
VECTOR_BYTES = 128 if "+avx512f" in _features.split(",") else 64
LANES = VECTOR_BYTES // 8
SCREEN_LANES = VECTOR_BYTES // 4

# Numba notices a change only in the file of the cached function, not in those of its callees.
# All shared callees live in this folder, so its digest goes into each cache entry's name.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]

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
