import numpy as np

from tsinsight.data.labels import elect
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Index, look_up
from tsinsight.selection.base import Selector

VOTERS = 3


class EditedNN(Selector):
    """Edited nearest neighbour (Wilson, 1972): drop each series that loses the vote of its 3 nearest.

    It removes noise rather than bulk. See `Selector` for the arguments.

    References
    ----------
    Wilson, "Asymptotic properties of nearest neighbor rules using edited data", IEEE Transactions on Systems, Man, and
    Cybernetics 2(3), 1972, doi:10.1109/TSMC.1972.4309137.

    Examples
    --------
    >>> import tsinsight as ts
    >>> X, y = [[0], [1], [2], [3], [4], [10], [11], [12]], list("aabaabbb")
    >>> ts.EditedNN().fit(X, y).sample_indices_  # without the "b" among the "a"
    array([0, 1, 3, 4, 5, 6, 7])
    """

    def select(self, distances: Index, labels: Indices) -> Indices:
        return edit(distances, labels)


def edit(distances: Index, labels: Indices) -> Indices:
    winners = elect(look_up(labels, distances.nearest(VOTERS)[1]))
    return np.flatnonzero(winners == labels)


def enemy_distances(distances: Index, labels: Indices, rows: Indices) -> Floats:
    """Give each of `rows` its distance to the nearest of them with another label, or inf."""
    result = np.empty(len(rows))
    for label in np.unique(labels[rows]):
        own = labels[rows] == label
        result[own] = distances.nearest(1, among=rows[~own], of=rows[own])[0][:, 0]
    return result
