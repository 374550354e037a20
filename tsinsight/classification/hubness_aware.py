from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices
from tsinsight.distances.metric import DTW
from tsinsight.hubs.counts import count_by_class
from tsinsight.selection.base import Selection
from tsinsight.support.arguments import check_choice, check_count

_FUZZY_SMOOTHING = 0.001


class HubnessClassifier(PrototypeClassifier):
    """k-NN in which a prototype's vote depends on whose neighbour it was in training.

    Parameters
    ----------
    voting : "hw-knn", "hfnn", "nhbnn" or "hiknn"
    k : int
        The prototypes that vote.
    count_k : int or None
        The k at which occurrences are counted; None is `k`.
    weighted : bool or None
        Weigh votes by 1/d^2; neighbours at distance 0 then vote alone. None does so for "hiknn" only.
    include_self : bool
        For "hfnn" and "hiknn", count each prototype as its own neighbour too.
    counts : "training" or "prototypes"
        Who is counted after selection: every training series, which is unbiased, or only the prototypes.
    selector, metric
        As in `NeighborsClassifier`, whose attributes it also has.
    """

    _learned: ClassVar[dict[str, str]] = {"_votes": "pc", "_class_sizes": "c"}

    def __init__(
        self,
        voting: str = "hiknn",
        k: int = 5,
        *,
        count_k: int | None = None,
        weighted: bool | None = None,
        include_self: bool = True,
        counts: str = "training",
        selector: Any = None,
        metric: DTW | str | None = None,
    ) -> None:
        self.voting = voting
        self.k = k
        self.count_k = count_k
        self.weighted = weighted
        self.include_self = include_self
        self.counts = counts
        self.selector = selector
        self.metric = metric

    def predict(self, X: Any) -> Any:
        """The most probable label of each series, (n,)."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """The class scores, scaled to sum to 1, (n, classes)."""
        distances, places = self._nearest(X, self.k)
        weighted = self.voting == "hiknn" if self.weighted is None else self.weighted
        weights = _inverse_squares(distances) if weighted else np.ones_like(distances)
        scores = sum(weights[:, [rank]] * self._votes[places[:, rank]] for rank in range(places.shape[1]))
        if self.voting == "nhbnn":
            with np.errstate(divide="ignore"):
                return softmax(scores + np.log(self._class_sizes), axis=1)
        return scores / np.sum(scores, axis=1, keepdims=True)

    def _check_settings(self, classes: int | None) -> None:
        check_choice(self.voting, "voting", ("hw-knn", "hfnn", "nhbnn", "hiknn"))
        check_choice(self.counts, "counts", ("training", "prototypes"))
        check_count(self.k, "k")
        if self.count_k is not None:
            check_count(self.count_k, "count_k")
        if self.weighted and self.voting == "nhbnn":
            raise ValueError("NHBNN multiplies probabilities, so it has no distance-weighted form.")

    def _learn(self, selection: Selection, labels: Labels) -> None:
        self._doubt_k(self.k)
        total, classes = len(self._codes), len(labels.classes)
        k = min(self.k if self.count_k is None else self.count_k, total)
        if self.counts == "training":
            voters, neighbors = labels.codes, self._nearest_to_training(selection, k)[1]
        else:
            distances, rows = selection.among_prototypes()
            voters, neighbors = self._codes, self._reference.nearest(distances.queries(rows), k, np.arange(total))[1]
        self._class_sizes = np.bincount(voters, minlength=classes).astype(np.float64)
        self._votes = self._cast_votes(count_by_class(neighbors, voters, total, classes), len(voters))

    def _cast_votes(self, counts: Indices, voters: int) -> Floats:
        """What each prototype adds to each class's score when it is a neighbour."""
        classes = counts.shape[1]
        own = self._codes[:, None] == np.arange(classes)
        if self.voting == "hw-knn":
            bad = (counts * ~own).sum(axis=1, keepdims=True)
            return own * np.exp(-(bad - bad.mean()) / (bad.std() or 1.0))
        if self.voting == "nhbnn":
            return np.log((counts + 1) / (self._class_sizes + classes))
        counts = counts + own * bool(self.include_self)
        occurrences = counts.sum(axis=1, keepdims=True)
        if self.voting == "hfnn":
            return (counts + _FUZZY_SMOOTHING) / (occurrences + _FUZZY_SMOOTHING * classes)
        # Never being a neighbour is taken as being one once: as surprising as it gets, so the label alone votes.
        occurrences = np.maximum(occurrences, 1)
        most = np.log2(max(voters, 2))
        information = most - np.log2(occurrences)
        span = most - information.min()
        alpha = (information - information.min()) / span if span else 1.0
        # A prototype that is everyone's neighbour carries no information, but must decide when it votes alone.
        beta = np.maximum(information / most, 1e-12)
        return beta * (alpha * own + (1 - alpha) * counts / occurrences)


def _inverse_squares(distances: Floats) -> Floats:
    """1/d^2, relative to the nearest's, which cannot overflow and lets neighbours at 0 vote alone."""
    return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0) ** 2
