from typing import Any

import numpy as np

from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.selection.base import Selector
from tsinsight.support import progress

_ACCEPT_Z, _DROP_Z = 0.9, 0.7


class Ib3(Selector):
    """IB3 (Aha, Kibler and Albert, 1991): in one seeded pass, keep the series that prove to classify well.

    It finds its own size. Its two confidence constants are not confirmed against the paper.
    See `Selector` for the arguments.

    Notes
    -----
    A series is added if its nearest acceptable kept series is of another class. Kept series at least as near record a
    hit or a miss.

    A series is acceptable when the lower Wilson bound of its accuracy exceeds the upper bound of its class's frequency
    (z = 0.9), and is dropped when its upper bound falls below the frequency's lower bound (z = 0.7). The acceptable
    ones are returned.

    References
    ----------
    Aha, Kibler and Albert, "Instance-based learning algorithms", Machine Learning 6(1), 1991.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = ts.Ib3().fit_resample(data.X_train, data.y_train)
    >>> len(data.X_train), len(X)
    (100, 25)
    """

    def select(self, distances: Index, labels: Indices) -> Indices:
        distances = distances.for_ranking()
        random = self._random()
        kept = np.zeros(len(labels), bool)
        hits, trials = np.zeros((2, len(labels)))
        seen = np.zeros(labels.max() + 1)

        def bounds(rows: Indices, z: float) -> tuple[Any, Any]:
            """Those of each series' accuracy, and of its class's frequency so far."""
            return _wilson(hits[rows], trials[rows], z), _wilson(seen[labels[rows]], seen.sum(), z)

        def acceptable(rows: Indices) -> Any:
            (accuracy_low, _), (_, frequency_high) = bounds(rows, _ACCEPT_Z)
            return accuracy_low > frequency_high

        with progress.task("IB3", len(labels)) as advance:
            for row in random.permutation(len(labels)):
                advance(1)
                seen[labels[row]] += 1
                stored = np.flatnonzero(kept)
                if not len(stored):
                    kept[row] = True
                    continue
                gaps = distances.matrix(np.array([row]), stored)[0]
                trusted = np.flatnonzero(acceptable(stored))
                judge = trusted[gaps[trusted].argmin()] if len(trusted) else random.randint(len(stored))
                kept[row] = labels[stored[judge]] != labels[row]
                tested = stored[gaps <= gaps[judge]]
                trials[tested] += 1
                hits[tested] += labels[tested] == labels[row]
                (_, accuracy_high), (frequency_low, _) = bounds(tested, _DROP_Z)
                kept[tested[accuracy_high < frequency_low]] = False
        stored = np.flatnonzero(kept)
        return stored[acceptable(stored)]


def _wilson(successes: Any, trials: Any, z: float) -> tuple[Any, Any]:
    """The Wilson score interval; (0, 1) before any trial."""
    spread = z * np.sqrt(successes * (trials - successes) / np.maximum(trials, 1) + z * z / 4)
    centre, scale = successes + z * z / 2, trials + z * z
    return (centre - spread) / scale, (centre + spread) / scale
