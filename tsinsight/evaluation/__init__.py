"""Comparisons of methods over datasets, and their reports."""
