import numpy as np

from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.selection.base import Selector
from tsinsight.support import progress


class CondensedNN(Selector):
    """Condensed nearest neighbour (Hart, 1968): add series until all training series are classified rightly.

    It finds its own size, and sweeps in a seeded order. See `Selector` for the arguments.

    Notes
    -----
    It starts with one series per class, adds each series that the kept ones get wrong, and stops when a sweep adds
    none.

    References
    ----------
    Hart, "The condensed nearest neighbor rule", IEEE Transactions on Information Theory 14(3), 1968.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = ts.CondensedNN().fit_resample(data.X_train, data.y_train)
    >>> len(data.X_train), len(X)
    (100, 13)
    """

    def select(self, distances: Index, labels: Indices) -> Indices:
        distances = distances.for_ranking()
        order = self._random().permutation(len(labels))
        kept = np.zeros(len(labels), bool)
        gap, nearest = np.full(len(labels), np.inf), np.zeros(len(labels), np.intp)

        def add(row: int) -> None:
            column = distances.matrix(among=np.array([row]))[:, 0]
            closer = (column < gap) | ((column == gap) & (row < nearest))
            gap[closer], nearest[closer], kept[row] = column[closer], row, True
            advance(1)

        with progress.task("Condensing", None) as advance:
            for row in order[places_in_class(labels[order]) == 0]:
                add(row)
            while (~kept & (labels[nearest] != labels)).any():
                for row in order:
                    if not kept[row] and labels[nearest[row]] != labels[row]:
                        add(row)
        return np.flatnonzero(kept)
