"""The graphs of Skabar's classifier, and a query's centrality in each, in closed form."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, softmax

from tsinsight.classification.state import Prototypes
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Rows
from tsinsight.selection.result import Selection
from tsinsight.support import progress
from tsinsight.support.tiles import split

_CHUNK_ENTRIES = 2**22


class ClassGraphs:
    """A graph per class. For multilabel targets: one of the prototypes with each label, then one of those without."""

    def __init__(self, prototypes: Prototypes, graph: str) -> None:
        self.prototypes = prototypes
        self.takes_similarities = prototypes.reference.similarity
        self._power = 0.5 if graph == "symmetric" else 1.0
        self._members: list[Indices]
        if prototypes.is_multilabel:
            flags = prototypes.classes[prototypes.codes].astype(bool)
            self._members = [np.flatnonzero(column) for column in np.hstack([flags, ~flags]).T]
        else:
            ends = np.bincount(prototypes.codes, minlength=len(prototypes.classes)).cumsum()
            self._members = np.split(np.argsort(prototypes.codes, kind="stable"), ends[:-1])

    def log_norms(self, selection: Selection, sigmas: list[float]) -> Floats:
        """(sigmas, graphs): the log of the mean of degree^power. A graph without weight gets 0."""
        distances, rows = selection.among_prototypes()
        means = np.zeros((len(sigmas), len(self._members)))
        for place, graph in enumerate(self._members):
            members = rows[graph]
            parts = split(len(members), 4 * _CHUNK_ENTRIES // max(1, len(members)))
            for part in parts:
                matrix = distances.matrix(members if len(parts) == 1 else members[part], members)
                means[:, place] += [
                    np.exp(self._power * self._log_sums(matrix, s)).sum() / len(members) for s in sigmas
                ]
        return np.log(np.where(means > 0, means, 1.0))

    def matrices(self, queries: Rows) -> Iterator[tuple[slice, Floats]]:
        """The distances to the prototypes, a run of queries at a time."""
        parts = split(len(queries), _CHUNK_ENTRIES // len(self.prototypes))
        with progress.task("Centrality", len(parts)) as advance:
            for part in parts:
                yield part, self.prototypes.reference.matrix(queries[part])
                advance(1)

    def log_densities(self, matrix: Floats, sigma: float, log_norms: Floats) -> Floats:
        """The query's eigenvector centrality, times the graph's size."""
        log_sums = np.full((len(matrix), len(log_norms)), -np.inf)
        for place, graph in enumerate(self._members):
            if len(graph):
                log_sums[:, place] = self._log_sums(matrix.take(graph, axis=1), sigma)
        return self._power * log_sums - log_norms

    def posterior(self, log_densities: Floats, log_priors: Floats) -> Floats:
        """Where a query has no weight in any graph that a prior allows, the priors alone decide."""
        scores = log_densities + log_priors
        if not self.prototypes.is_multilabel:
            return softmax(np.where(np.isneginf(scores).all(axis=1, keepdims=True), log_priors, scores), axis=1)
        undecided = np.tile(np.logical_and(*np.hsplit(np.isneginf(scores), 2)), 2)
        return expit(np.subtract(*np.hsplit(np.where(undecided, log_priors, scores), 2)))

    def _log_sums(self, matrix: Floats, sigma: float) -> Floats:
        """The log of each row's summed similarities."""
        with np.errstate(divide="ignore", over="ignore"):
            if self.takes_similarities:
                return np.log(-matrix.sum(axis=1) + 0.0)
            # The floor keeps a hopeless query's scores finite.
            exponents = np.maximum(-0.5 * np.square(matrix / sigma, order="C"), -1e300)
        peak = exponents.max(axis=1, keepdims=True)
        exponents -= peak
        return peak[:, 0] + np.log(np.exp(exponents, out=exponents).sum(axis=1))
