"""Exact elastic distances on SIMD lanes. Nothing here knows labels or estimators."""
