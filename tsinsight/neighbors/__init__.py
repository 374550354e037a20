"""The one layer that knows DTW from a precomputed matrix. Selectors and classifiers ask it and nothing else."""
