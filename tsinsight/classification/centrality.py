from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.class_graphs import ClassGraphs
from tsinsight.classification.state import Learned, Prototypes, stored
from tsinsight.data.containers import as_floats
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Metric, Rows, places_in
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.selection.result import Selection
from tsinsight.support.arguments import check_choice

_MULTIPLES = (1 / 2, 1 / 4, 1.0, 1 / 8, 2.0, 1 / 16, 1 / 32)  # in order of preference, for ties
_TUNING_SERIES = 2000


@dataclass(frozen=True, eq=False)
class GraphWeights(Learned):
    sigma: float = stored("")
    log_norms: Floats = stored("g")  # per graph, the log of the score's denominator
    log_priors: Floats = stored("g")

    def check(self, prototypes: Prototypes) -> None:
        if len(self.log_norms) != prototypes.classes.shape[-1] * prototypes.classes.ndim or not self.sigma > 0:
            raise ValueError("its graphs do not fit the rest.")


class CentralityClassifier(PrototypeClassifier[GraphWeights]):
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

    __tsinsight_learned__ = GraphWeights
    __tsinsight_takes_similarities__ = True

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
        """The label of each series, (n,); for multilabel targets, (n, labels) of 0 and 1."""
        prototypes = self.__tsinsight_state__.prototypes
        if prototypes.is_multilabel:
            return (self.predict_proba(X) > 0.5).astype(prototypes.classes.dtype)
        return super().predict(X)

    def log_density(self, X: Any) -> Floats:
        """Each class's log density, up to a shared constant and before priors, (n, classes)."""
        queries = self._queries(X)
        return self._log_densities(self._graphs(), queries)[:, : len(self.classes_)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def __tsinsight_labels__(self, y: Any, count: int) -> Labels:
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

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        classes = None if labels is None else labels.outputs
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

    def _learn(self, prototypes: Prototypes, selection: Selection, labels: Labels) -> tuple[Prototypes, GraphWeights]:
        graphs, log_priors = ClassGraphs(prototypes, self.graph), self._weigh_priors(labels)
        discarded = np.flatnonzero(places_in(selection.indices, len(labels.codes)) < 0)
        discarded = discarded[:: -(-len(discarded) // _TUNING_SERIES) or 1]
        if graphs.takes_similarities:
            sigmas = [1.0]
        elif self.sigma != "auto":
            sigmas = [float(self.sigma)]
        else:
            unit = _typical_distance(prototypes, selection)
            sigmas = [unit * multiple for multiple in (_MULTIPLES if len(discarded) else _MULTIPLES[:1])]
        norms = graphs.log_norms(selection, sigmas)
        hits = np.zeros(len(sigmas))
        if len(sigmas) > 1:
            for rows, matrix in graphs.matrices(selection.distances.queries(discarded)):
                for place, sigma in enumerate(sigmas):
                    probabilities = graphs.posterior(graphs.log_densities(matrix, sigma, norms[place]), log_priors)
                    hits[place] += _count_hits(probabilities, prototypes, labels.codes[discarded[rows]])
        return prototypes, GraphWeights(sigmas[hits.argmax()], norms[hits.argmax()], log_priors)

    def _shown(self, learned: GraphWeights) -> dict[str, object]:
        return {"sigma_": learned.sigma}

    def _weigh_priors(self, labels: Labels) -> Floats:
        is_multilabel = labels.classes.ndim == 2
        if self.priors is None:
            priors = np.full(labels.outputs, 0.5)
        elif isinstance(self.priors, str):
            priors = labels.classes[labels.codes].mean(axis=0) if is_multilabel else labels.sizes.astype(float)
        else:
            priors = as_floats(self.priors, "priors")
        if is_multilabel:
            if priors.max() > 1:
                raise ValueError("For multilabel targets, each prior is a probability, at most 1.")
            priors = np.concatenate([priors, 1 - priors])
        with np.errstate(divide="ignore"):
            return np.log(priors)

    def _probabilities(self, queries: Rows) -> Floats:
        graphs = self._graphs()
        return graphs.posterior(self._log_densities(graphs, queries), self._state.learned.log_priors)

    def _decide(self, queries: Rows) -> Indices:
        if (costs := self._state.settings.costs) is None:
            return super()._decide(queries)
        return (self._probabilities(queries) @ as_floats(costs, "costs")).argmin(axis=1)

    def _graphs(self) -> ClassGraphs:
        return ClassGraphs(self._state.prototypes, self._state.settings.graph)

    def _log_densities(self, graphs: ClassGraphs, queries: Rows) -> Floats:
        sigma, log_norms = self._state.learned.sigma, self._state.learned.log_norms
        return np.vstack([graphs.log_densities(matrix, sigma, log_norms) for _, matrix in graphs.matrices(queries)])


def _typical_distance(prototypes: Prototypes, selection: Selection) -> float:
    total = len(selection.distances)
    nearest = prototypes.nearest_to_training(selection, 1, np.arange(0, total, -(-total // _TUNING_SERIES)))[0]
    usable = nearest[(nearest > 0) & (nearest < np.inf)]
    return float(np.median(usable)) if len(usable) else 1.0


def _count_hits(probabilities: Floats, prototypes: Prototypes, codes: Indices) -> int:
    if prototypes.is_multilabel:
        return int(((probabilities > 0.5) == prototypes.classes[codes]).sum())
    return int((probabilities.argmax(axis=1) == codes).sum())
