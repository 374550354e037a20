"""Datasets by name: on this machine, and in the archive."""
