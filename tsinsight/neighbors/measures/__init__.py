"""A file per measure: its part of the recurrence, what it supports, and its public metric."""
