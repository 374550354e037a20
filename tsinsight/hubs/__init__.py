"""Hubness: how often each series is among the nearest neighbours of the others."""
