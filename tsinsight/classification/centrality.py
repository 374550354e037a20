from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.utils import Tags

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.typicality import Nonconformity
from tsinsight.data.containers import as_floats
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Index, Metric, Rows, places_in
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.neighbors.precomputed import MatrixIndex
from tsinsight.neighbors.reduction import without_reduction
from tsinsight.selection.base import Selection
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice
from tsinsight.support.tiles import split

_MULTIPLES = (1 / 2, 1 / 4, 1.0, 1 / 8, 2.0, 1 / 16, 1 / 32)  # in order of preference, for ties
_TUNING_SERIES = 2000
_CHUNK_ENTRIES = 2**22
_WEIGHTIEST = 2048  # prototypes; those that lie farther from a series add little to its centrality


class CentralityClassifier(Classifier):
    """Skabar's graph-centrality classifier: a series belongs where it would be most central in the class's graph.

    Parameters
    ----------
    sigma : "auto" or float
        A distance d becomes the similarity exp(-d^2 / (2 sigma^2)). "auto" takes a multiple of the median
        distance to the nearest prototype, tuned on the series that the selector discarded, or else a half.
    priors : None, "frequency" or (classes,) array
        None is equal priors; an array is in the order of `classes_`. For multilabel targets, each label's
        probability of being present.
    costs : None or (classes, classes) array
        `costs[true, predicted]`, in the order of `classes_`. `predict` minimises the expected cost.
    graph : "symmetric" or "pagerank"
        A class's score grows with the root of the series' summed similarity to it, or with that sum itself.
    selector
        As in `NeighborsClassifier`, whose attributes it also has, beside `sigma_`.
    metric : a metric such as `DTW` or `MSM`, "precomputed", "similarity" or None
        With "similarity", X holds non-negative similarities, and sigma plays no part.

    y may be an (n, labels) array of 0 and 1. A series then joins the graph of each of its labels, and each
    label's graph competes with that of the series without the label.

    Notes
    -----
    Let g_i be the summed similarity of prototype i within its class, itself included, and t the query's summed
    similarity to the class. The dominant eigenvector is known in closed form, so the score is computed directly, in
    logs: prior * sqrt(t) / mean(sqrt(g)) for "symmetric", and prior * t / mean(g) for "pagerank". `log_density` gives
    it before the prior. Priors are equal by default, because the paper's results reproduce only so.

    With `sigma="auto"`, the multiple lies between 1/32 and 2, and is tuned on up to 2,000 discarded series.

    References
    ----------
    Skabar's paper on classification by graph centrality. Here the centralities are computed in closed form.

    Examples
    --------
    >>> import tsinsight as ts
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> model = ts.CentralityClassifier(sigma=2).fit(X, y)
    >>> model.predict([[3], [6]]).tolist()
    ['a', 'b']
    >>> model.predict_proba([[3], [4.5]]).round(2)
    array([[0.76, 0.24],
           [0.5 , 0.5 ]])
    """

    takes_similarities = True
    stored: ClassVar[dict[str, str]] = {"sigma": "", "log_norms": "g", "log_priors": "g"}

    def __init__(
        self,
        sigma: float | str = "auto",
        *,
        priors: ArrayLike | None = None,
        costs: ArrayLike | None = None,
        graph: str = "symmetric",
        selector: object = None,
        metric: MetricArgument = None,
    ) -> None:
        self.sigma = sigma
        self.priors = priors
        self.costs = costs
        self.graph = graph
        self.selector = selector
        self.metric = metric

    def predict(self, X: Any) -> Any:
        """Return the label of each series, (n,); for multilabel targets, (n, labels) of 0 and 1."""
        if is_multilabel(self.require_fitted()):
            return (self.predict_proba(X) > 0.5).astype(self.targets_.dtype)
        return super().predict(X)

    def log_density(self, X: Any) -> Floats:
        """Return each class's log density, up to a shared constant and before priors, (n, classes)."""
        queries = self.prepare(X)
        return self._log_densities(self._graphs(), queries)[:, : len(self.classes_)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read_labels(self, y: Any, count: int) -> Labels:
        flags = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
        if flags.ndim != 2 or flags.shape[1] < 2:
            return check_labels(y, count)
        if len(flags) != count or not np.isin(flags, (0, 1)).all():
            raise ValueError(f"Multilabel targets must be 0 or 1, with a row for each of the {count} series.")
        if self.costs is not None:
            raise ValueError("costs apply to single labels. For multilabel targets, set priors.")
        # To a selector, each combination of labels is a class.
        combinations, codes = np.unique(
            flags.astype(int) if flags.dtype == object else flags, axis=0, return_inverse=True
        )
        return Labels(combinations, codes.reshape(-1))

    def check_settings(self, metric: Metric, labels: Labels | None) -> None:
        classes = None if labels is None else labels.classes.shape[-1]
        check_choice(self.graph, "graph", ("symmetric", "pagerank"))
        if self.sigma != "auto" and not (isinstance(self.sigma, Real) and 0 < self.sigma < np.inf):
            raise ValueError(f"sigma must be 'auto' or a positive number, not {self.sigma!r}.")
        for name, values in (("priors", self.priors), ("costs", self.costs)):
            if isinstance(values, Mapping) or not all(
                axis.is_monotonic_increasing for axis in getattr(values, "axes", ())
            ):
                raise ValueError(f"{name} are read by position, so give an array in the order of the sorted classes.")
        if isinstance(self.priors, str):
            check_choice(self.priors, "priors", ("frequency",))
        elif self.priors is not None and classes is not None:
            priors = as_floats(self.priors, "priors")
            if priors.shape != (classes,) or not (priors.min() >= 0 and 0 < priors.max() < np.inf):
                raise ValueError(f"priors must be {classes} non-negative numbers, one per class, not all 0.")
        if self.costs is not None and classes is not None:
            costs = as_floats(self.costs, "costs")
            if costs.shape != (classes, classes) or not np.isfinite(costs).all():
                raise ValueError(f"costs must be a {classes} x {classes} array of finite numbers, [true, predicted].")

    def learn(self, training: Training, selection: Selection) -> Self:
        """`log_norms_` and `log_priors_` hold, per graph, the logs of the score's denominator and of the prior."""
        if isinstance(selection.index, MatrixIndex):
            selection = replace(selection, index=selection.index.negated())
        self._keep(training, selection)
        graphs, labels = self._graphs(), training.labels
        self.log_priors_ = self._weigh_priors(labels)
        discarded = np.flatnonzero(places_in(selection.rows, len(labels.codes)) < 0)
        discarded = discarded[:: -(-len(discarded) // _TUNING_SERIES) or 1]
        if graphs.takes_similarities:
            sigmas = [1.0]
        elif self.sigma != "auto":
            sigmas = [float(self.sigma)]
        else:
            unit = self._typical_distance(selection)
            sigmas = [unit * multiple for multiple in (_MULTIPLES if len(discarded) else _MULTIPLES[:1])]
        norms = graphs.log_norms(selection.prototype_index(), sigmas)
        hits = np.zeros(len(sigmas))
        if len(sigmas) > 1:
            for rows, matrix in graphs.matrices(selection.index.queries(discarded)):
                for place, sigma in enumerate(sigmas):
                    probabilities = graphs.posterior(
                        graphs.log_densities(matrix, sigma, norms[place]), self.log_priors_
                    )
                    hits[place] += self._count_hits(probabilities, labels.codes[discarded[rows]])
        self.sigma_, self.log_norms_ = sigmas[hits.argmax()], norms[hits.argmax()]
        if not is_multilabel(self):
            self._note_missed_classes(self._outvoted_classes(selection, labels))
        return self

    def set_labels(self, rows: Indices, codes: Indices, targets: NDArray[Any]) -> None:
        super().set_labels(rows, codes, targets)
        if is_multilabel(self):
            self.classes_ = np.arange(targets.shape[1])

    def check_loaded(self) -> None:
        is_finite = np.isfinite(self.log_norms_).all() and np.isfinite(self.log_priors_).any()
        if len(self.log_norms_) != len(self.classes_) * self.targets_.ndim or not (self.sigma_ > 0 and is_finite):
            raise ValueError("its graphs do not fit the rest.")

    def nonconformity(self, queries: SeriesSet, wanted: NDArray[np.bool_] | None = None) -> Nonconformity:
        """For multilabel targets, the class is the nearest prototype's combination of labels."""
        if not is_multilabel(self):
            return super().nonconformity(queries)
        distances, places = without_reduction(self.index_).kneighbors(queries, 1)
        return Nonconformity(self.codes_[places[:, 0]], distances[:, 0])

    def _weigh_priors(self, labels: Labels) -> Floats:
        if self.priors is None:
            priors = np.full(labels.classes.shape[-1], 0.5)
        elif isinstance(self.priors, str):
            priors = labels.classes[labels.codes].mean(axis=0) if is_multilabel(self) else labels.sizes.astype(float)
        else:
            priors = as_floats(self.priors, "priors")
        if is_multilabel(self):
            if priors.max() > 1:
                raise ValueError("For multilabel targets, each prior is a probability, at most 1.")
            priors = np.concatenate([priors, 1 - priors])
        with np.errstate(divide="ignore"):
            return np.log(priors)

    def _probabilities(self, queries: Rows) -> Floats:
        graphs = self._graphs()
        return graphs.posterior(self._log_densities(graphs, queries), self.log_priors_)

    def _decide(self, queries: Rows) -> Indices:
        if (costs := self.settings_["costs"]) is None:
            return super()._decide(queries)
        return (self._probabilities(queries) @ as_floats(costs, "costs")).argmin(axis=1)

    def _count_voters(self) -> int:
        return min(_WEIGHTIEST, len(self.codes_))

    def _decide_among(self, distances: Floats, places: Indices) -> Indices:
        if is_multilabel(self):
            return self.codes_[places[:, 0]]
        graphs, decided = self._graphs(), []
        for part in split(len(places), _CHUNK_ENTRIES // len(self.codes_)):
            matrix = np.full((len(places[part]), len(self.codes_) + 1), np.inf)  # the last column takes the vacant
            np.put_along_axis(matrix, places[part], distances[part], axis=1)
            decided.append(
                (graphs.log_densities(matrix, self.sigma_, self.log_norms_) + self.log_priors_).argmax(axis=1)
            )
        return np.concatenate(decided)

    def _graphs(self) -> "_ClassGraphs":
        return _ClassGraphs(self.index_, Labels(self.targets_, self.codes_), self.settings_["graph"])

    def _log_densities(self, graphs: "_ClassGraphs", queries: Rows) -> Floats:
        matrices = graphs.matrices(queries)
        return np.vstack([graphs.log_densities(matrix, self.sigma_, self.log_norms_) for _, matrix in matrices])

    def _typical_distance(self, selection: Selection) -> float:
        total = len(selection.index)
        nearest = self._nearest_to_training(selection, 1, np.arange(0, total, -(-total // _TUNING_SERIES)))[0]
        usable = nearest[(nearest > 0) & (nearest < np.inf)]
        return float(np.median(usable)) if len(usable) else 1.0

    def _count_hits(self, probabilities: Floats, codes: Indices) -> int:
        if is_multilabel(self):
            return int(((probabilities > 0.5) == self.targets_[codes]).sum())
        return int((probabilities.argmax(axis=1) == codes).sum())


def is_multilabel(model: Classifier) -> bool:
    """Each of a multilabel model's `targets_` is a row of flags: a combination of labels."""
    return model.targets_.ndim == 2


class _ClassGraphs:
    """Each class has a graph. Each multilabel target has two: of the prototypes with that label, and without."""

    def __init__(self, index: Index, prototypes: Labels, graph: str) -> None:
        self._index, self._is_multilabel = index, prototypes.classes.ndim == 2
        self.takes_similarities = isinstance(index, MatrixIndex) and index.is_negated
        self._power = 0.5 if graph == "symmetric" else 1.0
        self._members: list[Indices]
        if self._is_multilabel:
            flags = prototypes.classes[prototypes.codes].astype(bool)
            self._members = [np.flatnonzero(column) for column in np.hstack([flags, ~flags]).T]
        else:
            ends = np.bincount(prototypes.codes, minlength=len(prototypes.classes)).cumsum()
            self._members = np.split(np.argsort(prototypes.codes, kind="stable"), ends[:-1])

    def log_norms(self, prototypes: Index, sigmas: list[float]) -> Floats:
        """Return, per sigma and graph, the log of the mean of degree^power. A graph without weight gets 0."""
        means = np.zeros((len(sigmas), len(self._members)))
        for place, members in enumerate(self._members):
            parts = split(len(members), 4 * _CHUNK_ENTRIES // max(1, len(members)))
            for part in parts:
                matrix = prototypes.matrix(members if len(parts) == 1 else members[part], members)
                means[:, place] += [
                    np.exp(self._power * self._log_sums(matrix, s)).sum() / len(members) for s in sigmas
                ]
        return np.log(np.where(means > 0, means, 1.0))

    def matrices(self, queries: Rows) -> Iterator[tuple[slice, Floats]]:
        """Yield the distances to the prototypes, a run of queries at a time."""
        parts = split(len(queries), _CHUNK_ENTRIES // len(self._index))
        with progress.task("Centrality", len(parts)) as advance:
            for part in parts:
                yield part, self._index.pairwise(queries[part])
                advance(1)

    def log_densities(self, matrix: Floats, sigma: float, log_norms: Floats) -> Floats:
        """A density is the query's eigenvector centrality, in closed form, times the graph's size."""
        log_sums = np.full((len(matrix), len(log_norms)), -np.inf)
        for place, graph in enumerate(self._members):
            if len(graph):
                log_sums[:, place] = self._log_sums(matrix.take(graph, axis=1), sigma)
        return self._power * log_sums - log_norms

    def posterior(self, log_densities: Floats, log_priors: Floats) -> Floats:
        """Where a query has no weight in any graph that a prior allows, the priors alone decide."""
        scores = log_densities + log_priors
        if not self._is_multilabel:
            return softmax(np.where(np.isneginf(scores).all(axis=1, keepdims=True), log_priors, scores), axis=1)
        undecided = np.tile(np.logical_and(*np.hsplit(np.isneginf(scores), 2)), 2)
        return expit(np.subtract(*np.hsplit(np.where(undecided, log_priors, scores), 2)))

    def _log_sums(self, matrix: Floats, sigma: float) -> Floats:
        """Return the log of each row's summed similarities."""
        with np.errstate(divide="ignore", over="ignore"):
            if self.takes_similarities:
                return np.log(-matrix.sum(axis=1) + 0.0)
            # The floor keeps a hopeless query's scores finite.
            exponents = np.maximum(-0.5 * np.square(matrix / sigma, order="C"), -1e300)
        peak = exponents.max(axis=1, keepdims=True)
        exponents -= peak
        return peak[:, 0] + np.log(np.exp(exponents, out=exponents).sum(axis=1))
