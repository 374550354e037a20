"""Numba compiles the kernels on these vector types."""
