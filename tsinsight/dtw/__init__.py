"""Exact DTW on SIMD lanes. Nothing here knows labels or estimators."""
