"""Hubness reduction: each distance is rescaled by statistics of both series' distances to the training set."""
