from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, softmax

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.data.containers import as_floats
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, Indices
from tsinsight.distances.base import places_in
from tsinsight.distances.metric import DTW
from tsinsight.distances.precomputed import ReversedSimilarities
from tsinsight.selection.base import Selection
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice
from tsinsight.support.tiles import split

_MULTIPLES = (1 / 2, 1 / 4, 1.0, 1 / 8, 2.0, 1 / 16, 1 / 32)  # in order of preference, for ties
_TUNING_SERIES = 2000
_CHUNK_ENTRIES = 2**22


class CentralityClassifier(PrototypeClassifier):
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
    selector
        As in `NeighborsClassifier`, whose attributes it also has, beside `sigma_`.
    metric : DTW, "precomputed", "similarity" or None
        With "similarity", X holds non-negative similarities, and sigma plays no part.

    y may be an (n, labels) array of 0 and 1. A series then joins the graph of each of its labels, and each
    label's graph competes with that of the series without the label.
    """

    _takes_similarities = True
    _learned: ClassVar[dict[str, str]] = {"sigma_": "", "_log_norms": "g", "_log_priors": "g"}

    def __init__(
        self,
        sigma: float | str = "auto",
        *,
        priors: Any = None,
        costs: Any = None,
        graph: str = "symmetric",
        selector: Any = None,
        metric: DTW | str | None = None,
    ) -> None:
        self.sigma = sigma
        self.priors = priors
        self.costs = costs
        self.graph = graph
        self.selector = selector
        self.metric = metric

    def predict(self, X: Any) -> Any:
        """The label of each series, (n,); for multilabel targets, (n, labels) of 0 and 1."""
        probabilities = self.predict_proba(X)
        if self._is_multilabel():
            return (probabilities > 0.5).astype(self._class_table.dtype)
        if self.costs is None:
            return self.classes_[probabilities.argmax(axis=1)]
        return self.classes_[(probabilities @ as_floats(self.costs, "costs")).argmin(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """Posterior probabilities, (n, classes); for multilabel targets, that of each label being present."""
        return self._posterior(self._log_densities(X))

    def log_density(self, X: Any) -> Floats:
        """Each class's log density, up to a shared constant and before priors, (n, classes)."""
        return self._log_densities(X)[:, : len(self.classes_)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _check_labels(self, y: Any, count: int) -> Labels:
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

    def _check_settings(self, classes: int | None) -> None:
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

    def _fit_selection(self, selection: Selection, labels: Labels) -> Self:
        if isinstance(selection.distances, ReversedSimilarities):
            selection = replace(selection, distances=selection.distances.negated())
        return super()._fit_selection(selection, labels)

    def _learn(self, selection: Selection, labels: Labels) -> None:
        self._log_priors = self._weigh_priors(labels)
        discarded = np.flatnonzero(places_in(selection.indices, len(labels.codes)) < 0)
        discarded = discarded[:: -(-len(discarded) // _TUNING_SERIES) or 1]
        if self.metric == "similarity":
            sigmas = [1.0]
        elif self.sigma != "auto":
            sigmas = [float(self.sigma)]
        else:
            unit = self._typical_distance(selection)
            sigmas = [unit * multiple for multiple in (_MULTIPLES if len(discarded) else _MULTIPLES[:1])]
        norms = self._measure_graphs(selection, sigmas)
        hits = np.zeros(len(sigmas))
        if len(sigmas) > 1:
            for rows, matrix in self._in_chunks(selection.distances.queries(discarded)):
                truth = labels.codes[discarded[rows]]
                for place, sigma in enumerate(sigmas):
                    hits[place] += self._count_hits(self._posterior(self._density(matrix, sigma, norms[place])), truth)
        self.sigma_, self._log_norms = sigmas[hits.argmax()], norms[hits.argmax()]

    def _is_multilabel(self) -> bool:
        return self._class_table.ndim == 2

    def _graphs(self) -> list[Indices]:
        """The prototypes in each class's graph. For multilabel targets: with each label, then without each."""
        if self._is_multilabel():
            flags = self.prototype_labels_.astype(bool)
            return [np.flatnonzero(column) for column in np.hstack([flags, ~flags]).T]
        return [np.flatnonzero(self._codes == code) for code in range(len(self.classes_))]

    def _weigh_priors(self, labels: Labels) -> Floats:
        if self.priors is None:
            priors = np.full(len(self.classes_), 0.5)
        elif isinstance(self.priors, str):
            priors = labels.classes[labels.codes].mean(axis=0) if self._is_multilabel() else labels.sizes.astype(float)
        else:
            priors = as_floats(self.priors, "priors")
        if self._is_multilabel():
            if priors.max() > 1:
                raise ValueError("For multilabel targets, each prior is a probability, at most 1.")
            priors = np.concatenate([priors, 1 - priors])
        with np.errstate(divide="ignore"):
            return np.log(priors)

    def _typical_distance(self, selection: Selection) -> float:
        total = len(selection.distances)
        nearest = self._nearest_to_training(selection, 1, np.arange(0, total, -(-total // _TUNING_SERIES)))[0]
        usable = nearest[(nearest > 0) & (nearest < np.inf)]
        return float(np.median(usable)) if len(usable) else 1.0

    def _log_sums(self, matrix: Floats, sigma: float) -> Floats:
        """The log of each row's summed similarities."""
        with np.errstate(divide="ignore", over="ignore"):
            if self.metric == "similarity":
                return np.log(-matrix.sum(axis=1) + 0.0)
            # The floor keeps a hopeless query's scores finite.
            exponents = np.maximum(-0.5 * np.square(matrix / sigma, order="C"), -1e300)
        peak = exponents.max(axis=1, keepdims=True)
        exponents -= peak
        return peak[:, 0] + np.log(np.exp(exponents, out=exponents).sum(axis=1))

    def _power(self) -> float:
        return 0.5 if self.graph == "symmetric" else 1.0

    def _measure_graphs(self, selection: Selection, sigmas: list[float]) -> Floats:
        """(sigmas, graphs): the log of the mean of degree^power. A graph without weight gets 0."""
        distances, rows = selection.among_prototypes()
        graphs = self._graphs()
        means = np.zeros((len(sigmas), len(graphs)))
        for place, graph in enumerate(graphs):
            members = rows[graph]
            parts = split(len(members), 4 * _CHUNK_ENTRIES // max(1, len(members)))
            for part in parts:
                matrix = distances.matrix(members if len(parts) == 1 else members[part], members)
                means[:, place] += [
                    np.exp(self._power() * self._log_sums(matrix, s)).sum() / len(members) for s in sigmas
                ]
        return np.log(np.where(means > 0, means, 1.0))

    def _density(self, matrix: Floats, sigma: float, log_norms: Floats) -> Floats:
        """The closed form of the query's eigenvector centrality, times the graph's size."""
        log_sums = np.full((len(matrix), len(log_norms)), -np.inf)
        for place, graph in enumerate(self._graphs()):
            if len(graph):
                log_sums[:, place] = self._log_sums(matrix.take(graph, axis=1), sigma)
        return self._power() * log_sums - log_norms

    def _in_chunks(self, queries: Any) -> Iterator[tuple[slice, Floats]]:
        parts = split(len(queries), _CHUNK_ENTRIES // len(self._codes))
        with progress.task("Centrality", len(parts)) as advance:
            for part in parts:
                yield part, self._reference.matrix(queries[part])
                advance(1)

    def _log_densities(self, X: Any) -> Floats:
        chunks = self._in_chunks(self._queries(X))
        return np.vstack([self._density(matrix, self.sigma_, self._log_norms) for _, matrix in chunks])

    def _posterior(self, log_densities: Floats) -> Floats:
        """Where a query has no weight in any graph that a prior allows, the priors alone decide."""
        scores = log_densities + self._log_priors
        if not self._is_multilabel():
            return softmax(np.where(np.isneginf(scores).all(axis=1, keepdims=True), self._log_priors, scores), axis=1)
        undecided = np.tile(np.logical_and(*np.hsplit(np.isneginf(scores), 2)), 2)
        return expit(np.subtract(*np.hsplit(np.where(undecided, self._log_priors, scores), 2)))

    def _count_hits(self, probabilities: Floats, codes: Indices) -> int:
        if self._is_multilabel():
            return int(((probabilities > 0.5) == self._class_table[codes]).sum())
        return int((probabilities.argmax(axis=1) == codes).sum())
