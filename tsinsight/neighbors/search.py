"""A search is exact or approximate. An approximate one ranks candidates from faiss by their exact distances.

A series' sketch is its means over up to 32 equal parts, or under the parts distance its vector. faiss's HNSW (Malkov
and Yashunin) lists 32 candidates by their sketches, or more for a larger k, and the engine measures those. In a search
of a set among itself, each series then tries those that list it and the neighbours of its neighbours, as in NN-descent,
until a round improves under 4% of the lists.
"""

import importlib.util
import logging
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.data.sketches import locality_order
from tsinsight.elastic.engine import new_lists
from tsinsight.neighbors.base import Rows, SeriesIndex, as_series
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice
from tsinsight.support.notes import warn
from tsinsight.support.tiles import count_threads, split

LOG = logging.getLogger("tsinsight.search")  # at the level INFO: the recall, and that an exact search will be long

LEAST_SERIES = 3000  # among fewer, or for a third as many queries, exact search is about as quick
_LINKS, _BUILD_WIDTH = 12, 40  # HNSW's M and efConstruction
_CANDIDATES = 32  # of a query in each round, beyond twice the neighbours that it needs
_LISTED = 8  # the least neighbours that are kept between rounds
_MOST_ROUNDS, _SETTLED = 4, 0.04  # rounds end once they improve fewer than this share of the neighbours
_BATCH_ENTRIES = 2**17
_RECALL_QUERIES, _POOR_RECALL = 300, 0.8
_LONG_SECONDS = 600
_WORTH_TIMING = 10**12  # pairs times values a series; a smaller search is not long, unless its series are
_TIMED_QUERIES, _TIMED_VALUES = 32, 2**23


def check_search(search: object) -> None:
    is_approximate = check_choice(search, "search", ("exact", "approximate")) == "approximate"
    if is_approximate and importlib.util.find_spec("faiss") is None:
        raise ImportError("Approximate search needs faiss: install tsinsight with the extra [large].")


@dataclass
class Searches:
    """An index shares this with its subsets, so that only the first of their large searches reports."""

    method: str = "exact"
    recall: float | None = None
    is_timed: bool = False


class SearchedIndex(SeriesIndex):
    """A subclass gives the exact search, and the sketches among which faiss finds candidates."""

    searches: Searches
    n_jobs: int | None
    has_exact_sketches: ClassVar[bool] = False  # their Euclidean distance is the metric itself

    @abstractmethod
    def exact_neighbors(self, queries: SeriesSet, k: int, skip: Indices | None) -> tuple[Floats, Indices]: ...

    @abstractmethod
    def sketch(self, queries: SeriesSet) -> Floats32: ...

    @property
    def recall(self) -> float | None:
        return self.searches.recall

    def kneighbors(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        series = as_series(queries)
        if min(len(self), 3 * len(series)) < LEAST_SERIES or 8 * _count_candidates(k) > len(self):
            return self.exact_neighbors(series, k, skip)
        skip = np.full(len(series), -1, np.intp) if skip is None else skip
        if self.searches.method == "exact":
            self._note_if_long(series, k, skip)
            return self.exact_neighbors(series, k, skip)
        distances, places = self._approximate_neighbors(series, k, skip)
        if self.searches.recall is None:
            self._report_recall(series, skip, distances)
        return distances, places

    def __getstate__(self) -> dict[str, object]:
        # The layout of these depends on the CPU, so they must not travel.
        return {name: value for name, value in vars(self).items() if name not in ("_blocks", "_hnsw")}

    @cached_property
    def _hnsw(self) -> tuple[Any, Indices]:
        """Return faiss's graph, and the row of each of its vectors. Like ones lie together, which suits the cache."""
        import faiss

        sketches = self.sketch(self.prepared)
        order = locality_order(sketches)
        sketches = sketches[order]
        graph = faiss.IndexHNSWFlat(sketches.shape[1], _LINKS)
        graph.hnsw.efConstruction = _BUILD_WIDTH
        with _faiss_threads(self.n_jobs), progress.task("Linking like series", None):
            graph.add(sketches)
        return graph, order

    def _approximate_neighbors(self, queries: SeriesSet, k: int, skip: Indices) -> tuple[Floats, Indices]:
        import faiss

        graph, rows_of_graph = self._hnsw
        is_own = queries is self.prepared
        has_rounds = is_own and not self.has_exact_sketches
        # Without rounds that mend the lists, the sketches must bring more candidates.
        width = _count_candidates(k) * (1 if has_rounds or self.has_exact_sketches else 3)
        count = k + _LISTED if self.has_exact_sketches else width
        lists = distances, places = new_lists(len(queries), max(k, _LISTED) if has_rounds else k)
        order = rows_of_graph if is_own else np.arange(len(queries))
        settings = faiss.SearchParametersHNSW()
        settings.efSearch = width
        for part in _batches(len(order), width, "Nearest neighbours"):
            rows, batch = order[part], queries[order[part]]
            sketches = graph.reconstruct_n(part.start, len(rows)) if is_own else self.sketch(batch)
            with _faiss_threads(self.n_jobs):
                found = graph.search(sketches, count, params=settings)[1]
            self._offer(batch, rows, np.where(found < 0, -1, rows_of_graph[found]), skip, *lists)
        for _ in range(_MOST_ROUNDS if has_rounds else 0):
            before = distances[:, :k].copy()
            self._try_neighbors_of_neighbors(order, width, skip, *lists)
            if (distances[:, :k] < before).mean() < _SETTLED:
                break
        distances, places = distances[:, :k].copy(), places[:, :k].copy()
        if len(short := np.flatnonzero(places[:, -1] < 0)):  # a clump of equal sketches can cut the graph
            distances[short], places[short] = self.exact_neighbors(queries[short], k, skip[short])
        return distances, places

    def _try_neighbors_of_neighbors(
        self, order: Indices, width: int, skip: Indices, distances: Floats, places: Indices
    ) -> None:
        """A series also tries those that list it, and what they list."""
        near, listers = places[:, :_LISTED].copy(), _listers(places[:, :_LISTED], distances[:, :_LISTED])
        for part in _batches(len(order), width, "Neighbours of neighbours"):
            rows = order[part]
            through = np.stack([near[rows], listers[rows]], axis=2).reshape(len(rows), -1)
            onward = np.where(through[:, :, None] < 0, -1, near[through]).reshape(len(rows), -1)
            candidates = np.hstack([places[rows], rows[:, None], listers[rows], onward])
            fresh = _first_new(candidates, places.shape[1] + 1, width)
            self._offer(self.prepared[rows], rows, fresh, skip, distances, places)

    def _offer(
        self, batch: SeriesSet, rows: Indices, candidates: Indices, skip: Indices, distances: Floats, places: Indices
    ) -> None:
        """Merge candidates, none of which is listed yet, into the lists of the queries `rows`. -1 is no candidate."""
        is_vacant = (candidates < 0) | (candidates == skip[rows, None])
        found = np.where(is_vacant, np.inf, self.to_candidates(batch, candidates.clip(0)))
        both, members = np.hstack([distances[rows], found]), np.hstack([places[rows], candidates])
        members[np.isinf(both)] = -1
        best = np.lexsort((members, both))[:, : places.shape[1]]
        distances[rows], places[rows] = np.take_along_axis(both, best, 1), np.take_along_axis(members, best, 1)

    def _report_recall(self, queries: SeriesSet, skip: Indices, distances: Floats) -> None:
        rows = np.sort(np.random.default_rng(0).choice(len(queries), min(len(queries), _RECALL_QUERIES), replace=False))
        true = self.exact_neighbors(queries[rows], distances.shape[1], skip[rows])[0]
        self.searches.recall = recall = float((distances[rows] <= true[:, -1:]).mean())
        message = f"Approximate search found {recall:.1%} of the true neighbours: its recall on {len(rows)} series."
        if recall < _POOR_RECALL:
            warn(f"{message} It suits these series poorly, so consider search='exact' (--search exact).")
        else:
            LOG.info(message)

    def _note_if_long(self, queries: SeriesSet, k: int, skip: Indices) -> None:
        """Time some queries among some series, if anybody listens."""
        size = queries.longest * queries.channels
        is_large = len(queries) * len(self) * size * max(1, size // 128) >= _WORTH_TIMING
        if self.searches.is_timed or not is_large or self.prepared.is_remote or not LOG.isEnabledFor(logging.INFO):
            return
        self.searches.is_timed = True
        among = np.arange(0, len(self), -(-len(self) // max(_TIMED_QUERIES, _TIMED_VALUES // size)))
        rows = np.linspace(0, len(queries) - 1, _TIMED_QUERIES).astype(np.intp)
        index, sample = self.subset(among).for_model(), queries[rows].loaded()
        own = np.where(np.isin(skip[rows], among), np.searchsorted(among, skip[rows]), -1)
        with progress.reported_to(None):
            index.exact_neighbors(
                sample[: _TIMED_QUERIES // 4], k, own[: _TIMED_QUERIES // 4]
            )  # this loads the kernels
            start = time.process_time()
            index.exact_neighbors(sample, k, own)
        seconds = (time.process_time() - start) * len(queries) / len(rows) * len(self) / len(among)
        if (seconds := seconds / count_threads(self.n_jobs)) > _LONG_SECONDS:
            LOG.info(
                "Note: exact search among %s series may take some %s minutes. search='approximate' "
                "(--search approximate) is far quicker, and reports how many neighbours it finds.",
                f"{len(self):,}",
                f"{seconds / 60:,.0f}",
            )


def _count_candidates(k: int) -> int:
    return _CANDIDATES * (1 + 2 * k // _CANDIDATES)


def _batches(count: int, width: int, description: str) -> Iterator[slice]:
    with progress.task(description, count) as advance, progress.reported_to(None):
        for part in split(count, _BATCH_ENTRIES // width):
            yield part
            advance(part.stop - part.start)


def _listers(places: Indices, distances: Floats) -> Indices:
    """Give each series the nearest of those that list it, as many as it lists itself. -1 fills up."""
    listers = np.full(places.shape, -1)
    counts = np.zeros(len(places), np.intp)
    for column in range(places.shape[1]):  # those that rank it first go first
        rows = np.flatnonzero(places[:, column] >= 0)
        rows = rows[np.lexsort((distances[rows, column], places[rows, column]))]
        listed = places[rows, column]
        slots = counts[listed] + np.arange(len(rows)) - np.searchsorted(listed, listed)
        fits = slots < places.shape[1]
        listers[listed[fits], slots[fits]] = rows[fits]
        counts += np.bincount(listed, minlength=len(places))
    return listers


def _first_new(candidates: Indices, known: int, count: int) -> Indices:
    """Return the first `count` of each row that repeat no earlier entry, after the `known` first. -1 fills up."""
    width = candidates.shape[1]
    keys = np.sort(candidates * width + np.arange(width), axis=1)
    members, columns = np.divmod(keys, width)
    is_new = (members >= 0) & (columns >= known)
    is_new[:, 1:] &= members[:, 1:] != members[:, :-1]
    firsts = np.sort(np.where(is_new, columns, width), axis=1)[:, :count]
    return np.where(firsts < width, np.take_along_axis(candidates, firsts % width, 1), -1)


@contextmanager
def _faiss_threads(n_jobs: int | None) -> Iterator[None]:
    import faiss

    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(count_threads(n_jobs))
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
