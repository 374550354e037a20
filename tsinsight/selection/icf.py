import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, Metric
from tsinsight.selection.base import Selector
from tsinsight.selection.edited import edit, enemy_distances
from tsinsight.support.limits import require_memory


class Icf(Selector):
    """Iterative case filtering (Brighton and Mellish, 2002): after `EditedNN`, drop the series deep inside a class.

    It finds its own size, and holds each class's distance matrix. See `Selector` for the arguments.

    Notes
    -----
    A series' local set is those nearer to it than its nearest of another class. All series whose local set is larger
    than the number of local sets that hold them are dropped, until none is left to drop.

    References
    ----------
    Brighton and Mellish, "Advances in instance selection for instance-based learning algorithms", Data Mining and
    Knowledge Discovery 6(2), 2002.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = ts.Icf().fit_resample(data.X_train, data.y_train)
    >>> len(data.X_train), len(X)
    (100, 84)
    """

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        if labels is not None:
            pairs = labels.sizes.astype(float) ** 2
            # Beside the distances, three masks of one class at a time.
            size = int(8 * pairs.sum() + 3 * pairs.max())
            require_memory(size, "ICF's distance matrix of each class", "INSIGHT, ENN and margin selection hold none.")

    def select(self, distances: Index, labels: Indices) -> Indices:
        distances = distances.for_ranking()
        rows = edit(distances, labels)
        # A local set ends at the nearest enemy, so it never leaves its class.
        classes = [rows[labels[rows] == label] for label in np.unique(labels[rows])]
        matrices = [distances.matrix(members, members) for members in classes]
        kept = np.isin(np.arange(len(labels)), rows)
        while True:
            reach = np.zeros(len(labels))
            reach[rows] = enemy_distances(distances, labels, rows)
            for members, matrix in zip(classes, matrices, strict=True):
                local = (matrix < reach[members, None]) & kept[members] & kept[members, None]
                np.fill_diagonal(local, False)
                kept[members[local.sum(axis=1) > local.sum(axis=0)]] = False
            if kept.sum() == len(rows):
                return rows
            rows = np.flatnonzero(kept)
