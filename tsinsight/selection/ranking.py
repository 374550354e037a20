"""The order of rows from which selectors take the first."""

import numpy as np

from tsinsight.data.series import Floats, Indices


def rank(scores: Floats | Indices, random: np.random.RandomState) -> Indices:
    """Rows by falling score. Equal scores are drawn by lot, because files are often sorted by class."""
    return np.lexsort((random.permutation(len(scores)), -scores))
