"""A fitted model runs on a continuous recording."""
