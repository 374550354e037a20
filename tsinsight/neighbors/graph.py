"""How often each series is among the nearest neighbours of its friends and of its enemies."""

import numpy as np

from tsinsight.data.series import Indices

# INSIGHT's scores, from GN and BN.
CRITERIA = {
    "good": lambda good, bad: good,
    "relative": lambda good, bad: good / (good + bad + 1),
    "xi": lambda good, bad: good - 2 * bad,
}


def count_by_class(neighbors: Indices, voter_codes: Indices, total: int, classes: int) -> Indices:
    """(total, classes): how many voters of each class list each series. A -1 in the lists is vacant."""
    keys = (neighbors * classes + voter_codes[:, None])[neighbors >= 0]
    return np.bincount(keys, minlength=total * classes).reshape(total, classes)


def count_good_and_bad(neighbors: Indices, codes: Indices) -> tuple[Indices, Indices]:
    """GN and BN, from each series' neighbours within the same set."""
    listed, agree = neighbors >= 0, codes[neighbors] == codes[:, None]
    good, bad = (np.bincount(neighbors[listed & kind], minlength=len(codes)) for kind in (agree, ~agree))
    return good, bad
