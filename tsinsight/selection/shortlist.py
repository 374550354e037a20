"""A swap search works from all distances or, past a memory limit, from those to a shortlist."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tsinsight.data.labels import places_in_class
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Index, look_up, places_in
from tsinsight.neighbors.graph import NeighborGraph
from tsinsight.selection.base import rank
from tsinsight.selection.budget import share_by_size

MATRIX_BYTES = 10**9  # the whole matrix is used up to about 11,000 series
_DEPTH = 96  # the friends, and the enemies, that each series lists
_CANDIDATES_PER_PROTOTYPE = 6  # so a list is expected to hold 16 prototypes
HUB_K = 5


class Lists(NamedTuple):
    """These are sparse rows. When `complete`, each lists every series, and `rows` is held only once."""

    starts: Any
    rows: Any
    distances: Any
    complete: bool


class Neighborhood(NamedTuple):
    candidates: Any
    of_series: Lists  # per series, candidates and the distances to them
    of_candidates: Lists  # the same entries, per candidate
    reach: Any  # (n, friend or enemy): the distance that stands in where a list holds no prototype


def fits_whole(count: int) -> bool:
    return 8 * count * count <= MATRIX_BYTES


def from_matrix(matrix: Floats, reach: float, barred: Indices) -> Neighborhood:
    """All rows are candidates, but those that are `barred`."""
    count = len(matrix)

    def lists(values: Floats) -> Lists:
        flat = np.require(values, requirements=["C", "W"]).reshape(-1)
        return Lists(np.arange(count + 1) * count, np.arange(count, dtype=np.int32), flat, True)

    of_series = lists(matrix)
    of_candidates = of_series if np.array_equal(matrix, matrix.T) else lists(matrix.T)
    return Neighborhood(np.delete(np.arange(count), barred), of_series, of_candidates, np.full((count, 2), reach))


def graph_among(distances: Index, rows: Indices, k: int) -> NeighborGraph:
    """Return the graph of some series, numbered by their places in `rows`."""
    near, neighbors = distances.nearest(k, among=rows, of=rows)
    return NeighborGraph(near, look_up(places_in(rows, len(distances)), neighbors))


def choose_candidates(graph: NeighborGraph, labels: Indices, budget: int, barred: Indices, random: Any) -> Indices:
    """Return each class's best hubs that are not `barred`, best first."""
    sizes = np.bincount(labels)
    count = min(len(labels), max(_DEPTH, _CANDIDATES_PER_PROTOTYPE * budget))
    order = rank(graph.first(HUB_K).good_and_bad(labels)[0], random)
    order = order[~np.isin(order, barred)]
    return order[places_in_class(labels[order]) < share_by_size(count, sizes, np.zeros_like(sizes))[labels[order]]]


def from_shortlist(distances: Index, rows: Indices, labels: Indices, candidates: Indices) -> Neighborhood:
    """Each of `rows` lists its nearest friends and enemies among `candidates`. All else is numbered within `rows`."""
    candidates = np.sort(candidates)
    near, found = np.full((len(rows), 2, _DEPTH), np.inf), np.full((len(rows), 2, _DEPTH), -1, np.int32)
    for label in np.unique(labels):
        members, friendly = np.flatnonzero(labels == label), labels[candidates] == label
        for side, among in enumerate((candidates[friendly], candidates[~friendly])):
            if len(among):
                queries = distances.queries(rows[members])
                near[members, side], places = distances.subset(rows[among]).kneighbors(queries, _DEPTH)
                found[members, side] = look_up(among, places)
    listed = found >= 0
    starts = np.concatenate([[0], np.cumsum(listed.sum(axis=(1, 2)))])
    of_series = csr_array((near[listed], found[listed], starts), shape=(len(rows), len(rows)))

    def lists(sparse: Any) -> Lists:
        return Lists(sparse.indptr.astype(np.intp), sparse.indices.astype(np.int32, copy=False), sparse.data, False)

    return Neighborhood(candidates, lists(of_series), lists(of_series.tocsc()), near[:, :, -1].copy())
