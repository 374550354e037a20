"""Hubness-aware k-NN learns each prototype's vote from the series that list it as a neighbour."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from tsinsight.classification.base import Classifier, Training, check_k, voters_for
from tsinsight.classification.boosting import VotingGraph, boost_votes
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.selection.base import Selection
from tsinsight.support.arguments import check_choice, check_count, is_auto
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import split

_FUZZY_SMOOTHING = 0.001
_MOST_HELD = 2**20  # votes; more are cast as they are needed


class HubnessClassifier(Classifier):
    """k-NN in which a prototype's vote depends on whose neighbour it was in training.

    Parameters
    ----------
    voting : "hw-knn", "hfnn", "nhbnn" or "hiknn"
    k : int or "auto"
        The prototypes that vote. "auto" is 5, or the smallest class's number of prototypes if that is less.
        It also lets the prototypes of a class that would never be predicted give their largest vote to that class.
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

    Notes
    -----
    Sums and products run over the query's k nearest prototypes x. N counts the series that have x among their nearest,
    N_c those of class c, and BN those of other classes than x's. There are C classes of sizes n_c. With
    `include_self=True`, N' and N'_c also count x itself. The score of class c is:

    - "hw-knn": the sum, over the x of class c, of exp(-(BN - mean BN) / sd BN).
    - "hfnn": the sum of (N'_c + 0.001) / (N' + 0.001 C).
    - "nhbnn": n_c / n times the product of (N'_c + 1) / (n_c + C).
    - "hiknn": the sum of b (a [x is of class c] + (1 - a) N'_c / N'), where I = log2(n / N'), a = (I - min I) / (log2 n
      - min I) and b = I / log2 n.

    A k that you give leaves the votes as published, and `fit` warns of any class that is never predicted. Boosting is
    defined in `tsinsight.classification.boosting`.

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

    votes_: Any  # (prototypes, classes): an array, or `_CountedVotes`
    votes_by_neighbors = True
    stored: ClassVar[dict[str, str]] = {"votes": "pc", "class_sizes": "c"}

    def __init__(
        self,
        voting: str = "hiknn",
        k: int | str = "auto",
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

    def check_settings(self, metric: Metric, labels: Labels | None) -> None:
        check_choice(self.voting, "voting", ("hw-knn", "hfnn", "nhbnn", "hiknn"))
        check_choice(self.counts, "counts", ("training", "prototypes"))
        check_k(self.k)
        if self.count_k is not None:
            check_count(self.count_k, "count_k")
        if self.weighted and self.voting == "nhbnn":
            raise ValueError("NHBNN multiplies probabilities, so it has no distance-weighted form.")
        if check_count(self.boost, "boost", 0) and self.voting != "hfnn":
            raise ValueError(f"boost learns the votes of HFNN, so it needs voting='hfnn', not {self.voting!r}.")

    def learn(self, training: Training, selection: Selection) -> Self:
        """`votes_` holds what each prototype adds to each class's score when it is a neighbour."""
        total, classes = len(selection.rows), len(training.labels.classes)
        if self.boost:
            require_memory(40 * total * classes, "A vote for each prototype and class", "Keep fewer series.")
        self._keep(training, selection)
        count_k = self.k_ if self.count_k is None else self.count_k
        searched = min(max(self.k_, count_k) if self.boost else count_k, total)
        if self.counts == "training":
            voters, own_rows = training.labels.codes, selection.rows
            neighbors = self._nearest_to_training(selection, searched)[1]
        else:
            voters, own_rows = self.codes_, np.arange(total)
            neighbors = self.index_.kneighbors(selection.prototype_index().queries(), searched, own_rows)[1]
        self.class_sizes_ = np.bincount(voters, minlength=classes).astype(np.float64)
        if self.boost:
            own = own_rows if self.include_self else None
            graph = VotingGraph(voters, neighbors[:, : self.k_], neighbors[:, :count_k], self.codes_, own)
            self.votes_ = boost_votes(graph, classes, self.boost)
        else:
            pairs = neighbors[neighbors >= 0], voters[np.nonzero(neighbors >= 0)[0]]
            counts = sparse.csr_array((np.ones(len(pairs[0]), np.intp), pairs), (total, classes))
            votes = _CountedVotes(self.voting, counts, self.codes_, self.class_sizes_, bool(self.include_self))
            self.votes_ = votes if total * classes > _MOST_HELD else np.asarray(votes)
        missed = self._outvoted_classes(selection, training.labels)
        if len(missed) and is_auto(self.k):
            self._vote_for_own_class(np.flatnonzero(np.isin(self.codes_, missed)))
            missed = self._outvoted_classes(selection, training.labels)
        self._note_missed_classes(missed, self.k_)
        return self

    def set_labels(self, rows: Indices, codes: Indices, targets: NDArray[Any]) -> None:
        super().set_labels(rows, codes, targets)
        self.k_ = voters_for(self.settings_["k"], codes)

    def check_loaded(self) -> None:
        if not (np.isfinite(self.votes_).all() and self.class_sizes_.min() >= 0 and self.class_sizes_.any()):
            raise ValueError("its votes do not fit the rest.")

    def _probabilities(self, queries: Rows) -> Floats:
        return self._weigh_votes(*self.index_.kneighbors(queries, self.k_))

    def _count_voters(self) -> int:
        return self.k_

    def _decide_among(self, distances: Floats, places: Indices) -> Indices:
        return self._weigh_votes(distances, places).argmax(axis=1)

    def _weigh_votes(self, distances: Floats, places: Indices) -> Floats:
        weights = _inverse_squares(distances) if weighs_by_distance(self.settings_) else np.ones_like(distances)
        weights[places < 0] = 0
        scores = sum(weights[:, [rank]] * self.votes_[places[:, rank]] for rank in range(self.k_))
        if self.settings_["voting"] == "nhbnn":
            with np.errstate(divide="ignore"):
                return softmax(scores + np.log(self.class_sizes_), axis=1)
        return scores / np.sum(scores, axis=1, keepdims=True)

    def _vote_for_own_class(self, rows: Indices) -> None:
        """A class's few prototypes may serve other classes more, and so vote for those. Swap those two votes."""
        if isinstance(self.votes_, _CountedVotes):
            self.votes_.is_loyal[rows] = True
        else:
            _make_loyal(self.votes_, rows, self.codes_[rows])


def _make_loyal(votes: Floats, rows: Indices, codes: Indices) -> None:
    own, favourite = (rows, codes), (rows, votes[rows].argmax(axis=1))
    votes[own], votes[favourite] = votes[favourite], votes[own]


class _CountedVotes:
    """This reads like the (prototypes, classes) votes, and casts those rows that are asked for from sparse counts."""

    def __init__(self, voting: str, counts: sparse.csr_array, codes: Indices, sizes: Floats, counts_self: bool) -> None:
        self.voting, self.counts, self.codes, self.sizes, self.counts_self = voting, counts, codes, sizes, counts_self
        self.is_loyal = np.zeros(len(codes), bool)
        listed = counts.sum(axis=1)[:, None]
        self.occurrences = listed + counts_self
        if voting == "hw-knn":
            bad = listed - counts[np.arange(len(codes)), codes][:, None]
            self.weights = np.exp(-(bad - bad.mean()) / (bad.std() or 1.0))
        elif voting == "hiknn":
            # Never being a neighbour is taken as being one once: as surprising as it gets, so the label alone votes.
            self.occurrences = np.maximum(self.occurrences, 1)
            most = np.log2(max(sizes.sum(), 2))
            information = most - np.log2(self.occurrences)
            span = most - information.min()
            self.alpha = (information - information.min()) / span if span else np.ones_like(information)
            # A prototype that is everyone's neighbour carries no information, but must decide when it votes alone.
            self.weights = np.maximum(information / most, 1e-12)

    def __getitem__(self, rows: Indices) -> Floats:
        votes, loyal = self._cast(rows), np.flatnonzero(self.is_loyal[rows])
        _make_loyal(votes, loyal, self.codes[rows[loyal]])
        return votes

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        total, classes = self.counts.shape
        require_memory(8 * total * classes, "A vote for each prototype and class", "Keep fewer series.")
        votes = np.empty((total, classes))
        for rows in split(total, _MOST_HELD // classes):
            votes[rows] = self[np.arange(rows.start, rows.stop)]
        return votes

    def _cast(self, rows: Indices) -> Floats:
        classes = len(self.sizes)
        own = self.codes[rows, None] == np.arange(classes)
        if self.voting == "hw-knn":
            return own * self.weights[rows]
        counts = self.counts[rows].toarray() + own * self.counts_self
        if self.voting == "nhbnn":
            return np.log((counts + 1) / (self.sizes + classes))
        if self.voting == "hfnn":
            return (counts + _FUZZY_SMOOTHING) / (self.occurrences[rows] + _FUZZY_SMOOTHING * classes)
        alpha = self.alpha[rows]
        return self.weights[rows] * (alpha * own + (1 - alpha) * counts / self.occurrences[rows])


def weighs_by_distance(settings: dict[str, Any]) -> bool:
    return settings["voting"] == "hiknn" if settings["weighted"] is None else settings["weighted"]


def _inverse_squares(distances: Floats) -> Floats:
    """Return 1/d^2 relative to the nearest's, which cannot overflow and lets neighbours at 0 vote alone."""
    return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0) ** 2
