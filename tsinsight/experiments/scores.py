"""How well predictions agree with the true labels."""

from typing import Any

from tsinsight.io.labels import align_labels


def accuracy(predicted: Any, y: Any) -> float:
    """A file may hold as numbers the labels that a model has as text."""
    ours, theirs = align_labels(predicted, y)
    return float((ours == theirs).mean())
