from typing import Any

import numpy as np

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.data.labels import Labels, count_votes
from tsinsight.data.series import Floats, Indices
from tsinsight.distances.metric import DTW
from tsinsight.selection.base import Selection
from tsinsight.support.arguments import check_count
from tsinsight.support.notes import warn


class NeighborsClassifier(PrototypeClassifier):
    """The vote of the k nearest prototypes. Of tied classes, the nearest neighbour's wins.

    Parameters
    ----------
    k : int
        With fewer prototypes than k, all of them vote.
    selector : selector or None
        Chooses the prototypes at `fit`, under this classifier's metric. None keeps every series.
    metric : DTW, "precomputed" or None
        None is DTW with a 5% window. With "precomputed", `predict` takes (queries, all training series).

    Attributes
    ----------
    classes_, prototypes_, prototype_labels_
    sample_indices_ : the prototypes' rows in the training set; after refinement, the rows that they began as
    radius_ : the DTW radius in steps, fixed at `fit`
    """

    def __init__(self, k: int = 1, *, selector: Any = None, metric: DTW | str | None = None) -> None:
        self.k = k
        self.selector = selector
        self.metric = metric

    def predict(self, X: Any) -> Any:
        """The label of each series, (n,)."""
        winners = self._vote(X)[1]
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes, (n, classes)."""
        votes = self._vote(X)[0]
        return votes / votes.sum(axis=1, keepdims=True)

    def _check_settings(self, classes: int | None) -> None:
        check_count(self.k, "k")

    def _learn(self, selection: Selection, labels: Labels) -> None:
        kept = np.bincount(self._codes, minlength=len(self.classes_))
        # A class can win only if the voters can be drawn so that no other class has more of them.
        sizes = np.unique(kept[kept > 0])
        too_few = sizes[np.minimum.outer(sizes, kept).sum(axis=1) < min(self.k, len(self._codes))]
        if len(outvoted := self.classes_[np.isin(kept, too_few)]):
            warn(
                f"Class {', '.join(map(str, outvoted))} has too few prototypes ever to win a vote of k = {self.k}. "
                "Lower k, or keep more series."
            )
        else:
            self._doubt_k(self.k)

    def _vote(self, X: Any) -> tuple[Indices, Indices]:
        places = self._nearest(X, self.k)[1]
        return count_votes(self._codes[places], len(self.classes_))
