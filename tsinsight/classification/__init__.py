"""Classifiers that run on the full training set or on its prototypes."""
