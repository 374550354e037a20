"""Orders of rows, from which selectors take the first."""

import numpy as np

from tsinsight.data.series import Floats, Indices


def rank(scores: Floats | Indices, random: np.random.RandomState) -> Indices:
    """Rows by falling score. Equal scores are drawn by lot, because files are often sorted by class."""
    return np.lexsort((random.permutation(len(scores)), -scores))


def places_in_class(labels: Indices) -> Indices:
    """For each entry, how many earlier entries have its label."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.intp)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places
