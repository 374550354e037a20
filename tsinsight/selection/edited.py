import numpy as np

from tsinsight.data.labels import elect
from tsinsight.data.series import Floats, Indices
from tsinsight.distances.base import Distances, look_up
from tsinsight.selection.base import Selector

VOTERS = 3


class EditedNN(Selector):
    """Edited nearest neighbour (Wilson, 1972): drop each series that loses the vote of its 3 nearest.

    It removes noise rather than bulk. See `Selector` for the arguments.
    """

    def select(self, distances: Distances, labels: Indices) -> Indices:
        return edit(distances, labels)


def edit(distances: Distances, labels: Indices) -> Indices:
    winners = elect(look_up(labels, distances.nearest(VOTERS)[1]))
    return np.flatnonzero(winners == labels)


def enemy_distances(distances: Distances, labels: Indices, rows: Indices) -> Floats:
    """For each of `rows`, the distance to the nearest of them with another label, or inf."""
    result = np.empty(len(rows))
    for label in np.unique(labels[rows]):
        own = labels[rows] == label
        result[own] = distances.nearest(1, among=rows[~own], of=rows[own])[0][:, 0]
    return result
