"""k-NN whose votes are learned from who lists each prototype as a neighbour."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.boosting import NeighborGraph, boost_votes
from tsinsight.classification.state import Learned, Prototypes, stored
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.neighbors.graph import count_by_class
from tsinsight.selection.result import Selection
from tsinsight.support.arguments import check_choice, check_count
from tsinsight.support.limits import require_memory

_FUZZY_SMOOTHING = 0.001


@dataclass(frozen=True, eq=False)
class Votes(Learned):
    votes: Floats = stored("pc")  # what a prototype adds to each class's score when it is a neighbour
    class_sizes: Floats = stored("c")


class HubnessClassifier(PrototypeClassifier[Votes]):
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
        Count each prototype as its own neighbour too. "hw-knn" counts only other classes, so it is unaffected.
    counts : "training" or "prototypes"
        Who is counted after selection: every training series, which is unbiased, or only the prototypes.
    boost : int
        Rounds of AdaBoost.M2 that learn the votes of "hfnn"; 0 is none. Prediction costs the same.
    selector, metric
        As in `NeighborsClassifier`, whose attributes it also has.

    References
    ----------
    Tomašev, Buza, Marussy and Kis, "Hubness-aware classification, instance selection and feature construction:
    survey and extensions to time-series", in Feature Selection for Data and Pattern Recognition, Springer, 2015.

    Tomašev and Mladenić, "Boosting for vote learning in high-dimensional kNN classification", ICDM Workshops, 2014.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> model = ts.HubnessClassifier("hfnn", boost=100).fit(data.X_train, data.y_train)
    >>> model.score(data.X_test, data.y_test) > 0.9
    True
    """

    __tsinsight_learned__ = Votes

    def __init__(
        self,
        voting: str = "hiknn",
        k: int = 5,
        *,
        count_k: int | None = None,
        weighted: bool | None = None,
        include_self: bool = True,
        counts: str = "training",
        boost: int = 0,
        selector: object = None,
        metric: MetricArgument = None,
    ) -> None:
        self.voting = voting
        self.k = k
        self.count_k = count_k
        self.weighted = weighted
        self.include_self = include_self
        self.counts = counts
        self.boost = boost
        self.selector = selector
        self.metric = metric

    def _probabilities(self, queries: Rows) -> Floats:
        settings, learned = self._state.settings, self._state.learned
        distances, places = self._state.prototypes.nearest(queries, settings.k)
        weights = _inverse_squares(distances) if weighs_by_distance(settings) else np.ones_like(distances)
        scores = sum(weights[:, [rank]] * learned.votes[places[:, rank]] for rank in range(places.shape[1]))
        if settings.voting == "nhbnn":
            with np.errstate(divide="ignore"):
                return softmax(scores + np.log(learned.class_sizes), axis=1)
        return scores / np.sum(scores, axis=1, keepdims=True)

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        check_choice(self.voting, "voting", ("hw-knn", "hfnn", "nhbnn", "hiknn"))
        check_choice(self.counts, "counts", ("training", "prototypes"))
        check_count(self.k, "k")
        if self.count_k is not None:
            check_count(self.count_k, "count_k")
        if self.weighted and self.voting == "nhbnn":
            raise ValueError("NHBNN multiplies probabilities, so it has no distance-weighted form.")
        if check_count(self.boost, "boost", 0) and self.voting != "hfnn":
            raise ValueError(f"boost learns the votes of HFNN, so it needs voting='hfnn', not {self.voting!r}.")

    def _learn(self, prototypes: Prototypes, selection: Selection, labels: Labels) -> tuple[Prototypes, Votes]:
        total, classes = len(prototypes), len(labels.classes)
        require_memory(40 * total * classes, "A vote for each prototype and class", "Keep fewer series.")
        count_k = self.k if self.count_k is None else self.count_k
        searched = min(max(self.k, count_k) if self.boost else count_k, total)
        if self.counts == "training":
            voters, own_rows = labels.codes, prototypes.rows
            neighbors = prototypes.nearest_to_training(selection, searched)[1]
        else:
            distances, rows = selection.among_prototypes()
            voters, own_rows = prototypes.codes, np.arange(total)
            neighbors = prototypes.reference.nearest(distances.queries(rows), searched, own_rows)[1]
        class_sizes = np.bincount(voters, minlength=classes).astype(np.float64)
        if self.boost:
            own = own_rows if self.include_self else None
            graph = NeighborGraph(voters, neighbors[:, : self.k], neighbors[:, :count_k], prototypes.codes, own)
            return prototypes, Votes(boost_votes(graph, classes, self.boost), class_sizes)
        counts = count_by_class(neighbors, voters, total, classes)
        return prototypes, Votes(self._cast_votes(counts, prototypes.codes, class_sizes), class_sizes)

    def _cast_votes(self, counts: Indices, codes: Indices, class_sizes: Floats) -> Floats:
        classes = len(class_sizes)
        own = codes[:, None] == np.arange(classes)
        if self.voting == "hw-knn":
            bad = (counts * ~own).sum(axis=1, keepdims=True)
            return own * np.exp(-(bad - bad.mean()) / (bad.std() or 1.0))
        counts = counts + own * bool(self.include_self)
        if self.voting == "nhbnn":
            return np.log((counts + 1) / (class_sizes + classes))
        occurrences = counts.sum(axis=1, keepdims=True)
        if self.voting == "hfnn":
            return (counts + _FUZZY_SMOOTHING) / (occurrences + _FUZZY_SMOOTHING * classes)
        # Never being a neighbour is taken as being one once: as surprising as it gets, so the label alone votes.
        occurrences = np.maximum(occurrences, 1)
        most = np.log2(max(class_sizes.sum(), 2))
        information = most - np.log2(occurrences)
        span = most - information.min()
        alpha = (information - information.min()) / span if span else 1.0
        # A prototype that is everyone's neighbour carries no information, but must decide when it votes alone.
        beta = np.maximum(information / most, 1e-12)
        return beta * (alpha * own + (1 - alpha) * counts / occurrences)


def weighs_by_distance(settings: HubnessClassifier) -> bool:
    return settings.voting == "hiknn" if settings.weighted is None else settings.weighted


def _inverse_squares(distances: Floats) -> Floats:
    """1/d^2, relative to the nearest's, which cannot overflow and lets neighbours at 0 vote alone."""
    return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0) ** 2
