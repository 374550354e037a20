"""These searches serve series that are not in memory, by an engine for a run of them at a time."""

from collections.abc import Callable

import numpy as np

from tsinsight.data import series as sets
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import Engine, new_lists
from tsinsight.support import progress
from tsinsight.support.tiles import split

_BATCHES_A_RUN = 8  # among fewer series, less is pruned


def _runs(series: SeriesSet) -> list[slice]:
    return split(len(series), run_size(series) if series.is_lazy else len(series))


def run_size(series: SeriesSet) -> int:
    return _BATCHES_A_RUN * sets.BATCH_VALUES // (series.longest * series.channels)


def nearest_by_batches(
    build: Callable[[SeriesSet], Engine], series: SeriesSet, queries: SeriesSet, k: int, skip: Indices | None
) -> tuple[Floats, Indices]:
    distances, indices = new_lists(len(queries), k)
    skip = np.full(len(queries), -1, np.intp) if skip is None else skip
    runs, query_runs = _runs(series), _runs(queries)
    with progress.task("Nearest neighbours", len(runs) * len(query_runs)) as advance:
        for run in runs:
            engine = build(series[run])
            for rows in query_runs:
                own = np.where((run.start <= skip[rows]) & (skip[rows] < run.stop), skip[rows] - run.start, -1)
                asked = engine.series if queries is series and rows == run else queries[rows].loaded()
                found, places = engine.nearest(asked, k, own)
                # The earlier runs have the lower rows, so a stable sort settles ties as one search would.
                both = np.hstack([distances[rows], found])
                members = np.hstack([indices[rows], np.where(places < 0, -1, places + run.start)])
                best = np.argsort(both, axis=1, kind="stable")[:, :k]
                distances[rows], indices[rows] = np.take_along_axis(both, best, 1), np.take_along_axis(members, best, 1)
                advance(1)
    return distances, indices


def to_candidates_by_batches(
    build: Callable[[SeriesSet], Engine], series: SeriesSet, queries: SeriesSet, candidates: Indices
) -> Floats:
    out = np.empty(candidates.shape)
    for rows in split(len(queries), run_size(series) // candidates.shape[1]):
        needed, places = np.unique(candidates[rows], return_inverse=True)
        out[rows] = build(series[needed]).to_candidates(queries[rows].loaded(), places.reshape(out[rows].shape))
    return out
