"""Shrink a labelled time-series training set to a few prototypes, on fast exact DTW."""

__version__ = "1.0.0"
