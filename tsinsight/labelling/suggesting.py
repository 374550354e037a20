"""The series to label first are the medoids of the set or, once some have a label, of those that are in doubt."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.utils import check_random_state

from tsinsight.data.frames import by_id
from tsinsight.data.series import Floats, Indices
from tsinsight.labelling.markers import given_labels, has_labels
from tsinsight.labelling.propagation import class_probabilities
from tsinsight.neighbors.base import Index
from tsinsight.neighbors.estimator import MetricArgument, as_metric
from tsinsight.neighbors.parts_distance import PartsDistance, VectorIndex
from tsinsight.selection import shortlist
from tsinsight.selection.base import Seed
from tsinsight.selection.swaps import improve
from tsinsight.support.arguments import as_share, is_whole, resolve_keep
from tsinsight.support.notes import warn

_MOST_FOR_A_MATRIX = 3000  # series; their matrix takes 72 MB
_CANDIDATES_PER_SUGGESTION, _FEWEST_CANDIDATES = 8, 256
_LABELS_SEEN = 8  # a series' nearest labelled ones, among which it finds the nearest after scaling
_SPARSE_QUANTILE, _LEAST_OF_SPARSE = 0.98, 0.25


def suggest_labels(
    X: Any,
    count: int | float | str,
    *,
    y: Any = None,
    unlabelled: object = None,
    labelled: ArrayLike | None = None,
    metric: MetricArgument = None,
    random_state: Seed = 0,
) -> Indices:
    """Return the rows of X that are best labelled next, the most useful first.

    They are k-medoids: the summed distance from each series to the nearest one with a label is as low as swaps can
    make it. Distances are scaled by how dense the set is at their ends, so that quiet classes count as much as lively
    ones. Past 3,000 series the rows are chosen from a random sample, so that no n x n matrix is held.

    Parameters
    ----------
    X : (n, length[, channels]), a list of series, or an (n, n) precomputed matrix.
    count : how many rows: a count, or a share of all series ("5%" or 0.05) that is rounded up.
    y : (n,), the labels so far, with a marker for each series that has none. The new rows then go where the model of
        `spread_labels` is unsure.
    unlabelled : that marker, as in `spread_labels`.
    labelled : rows that are not to be suggested, as row numbers or a boolean mask, besides those with a label in y.
        The new rows go where these leave gaps.
    metric : a metric with nothing at "auto", or "precomputed". None is `PartsDistance()`.
    random_state : seeds the sample and the order of the swaps.

    Notes
    -----
    The medoids are found by greedy choice and then swaps. Each distance is first divided by the root of its two series'
    mean distances to their neighbours, as in NICDM. A floor on those means keeps an idle sensor's noise from taking the
    suggestions; under the parts, idle series weigh less. The sample has eight series for each suggestion, and at least
    256.

    The rows are ordered so that each lowers the summed distance the most, given those before it. Exact copies of a
    series come last. Rows that have a label in `y`, or are listed in `labelled`, count as medoids that cannot move, so
    a second round fills the gaps of the first.

    Once `y` holds two classes, the suggestions go where propagation is unsure. The series are ranked by how close their
    two most probable classes are, and each one's distance is weighted by the square of its rank.

    References
    ----------
    Schubert and Rousseeuw, "Fast and eager k-medoids clustering: O(k) runtime improvement of the PAM, CLARA, and
    CLARANS algorithms", Information Systems 101, 2021, doi:10.1016/j.is.2021.101804.

    Schnitzer, Flexer, Schedl and Widmer, "Local and Global Scaling Reduce Hubs in Space", JMLR 13, 2012.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> rows = ts.suggest_labels(data.X_train, 8)
    >>> len(set(data.y_train[rows]))
    4
    >>> known = [label if row in rows else None for row, label in enumerate(data.y_train)]
    >>> len(ts.suggest_labels(data.X_train, 4, y=known))
    4
    """
    check_suggestions(count, "count")
    random, measured = check_random_state(random_state), PartsDistance() if metric is None else as_metric(metric)
    rows = measured.check(X)
    is_labelled, labels = _as_mask(labelled, len(rows)), None
    if y is not None and has_labels(y, unlabelled, len(rows)):
        given, labels = given_labels(by_id(X, y), unlabelled, len(rows))
        is_labelled[given] = True
    wanted, left = resolve_keep(count, len(rows)), np.flatnonzero(~is_labelled)
    if wanted > len(left):
        warn(f"{wanted:,} suggestions are asked for, but only {len(left):,} series have no label.")
    if not len(left):
        return left
    distances = measured.fit_index(rows, None)
    duplicates = distances.duplicates()
    # A label for a copy of a series tells nothing new, so copies come last.
    distinct = left[(duplicates[left] == left) & ~np.isin(left, duplicates[is_labelled])]
    weights = distances.weights() if isinstance(distances, VectorIndex) else np.ones(len(rows))
    if labels is not None and len(labels.classes) > 1:
        weights *= _doubts(class_probabilities(measured, distances, given, labels))
    medoids = _medoids(distances, distinct, np.flatnonzero(is_labelled), weights, min(wanted, len(distinct)), random)
    return np.concatenate([medoids, np.setdiff1d(left, medoids)])[:wanted]


def check_suggestions(count: Any, name: str) -> None:
    if not (count > 0 if is_whole(count) else as_share(count)):
        raise ValueError(f"{name} must be a number of series (20) or a share of them ('5%' or 0.05); not {count!r}.")


def _as_mask(labelled: ArrayLike | None, total: int) -> Any:
    given = np.asarray([] if labelled is None else labelled)
    if given.dtype == bool and given.shape == (total,):
        return given.copy()
    are_rows = given.ndim == 1 and given.dtype.kind in "iu" and ((given >= 0) & (given < total)).all()
    if given.size and not are_rows:
        raise ValueError(
            f"labelled must hold row numbers from 0 to {total - 1}, or be a boolean mask of {total} entries, "
            "such as y != '?'."
        )
    if len(given) == total > len(np.unique(given)):
        raise ValueError("labelled takes row numbers or a boolean mask, such as y != '?', but these look like labels.")
    return np.isin(np.arange(total), given)


def _doubts(probabilities: Floats) -> Floats:
    """Rank the series by how close their two likeliest classes are, and square the ranks, which end at 1."""
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    return (rankdata(second - first) / len(first)) ** 2


def _medoids(
    distances: Index, candidates: Indices, labelled: Indices, weights: Floats, count: int, random: Any
) -> Indices:
    """Each series' distance to its nearest medoid counts as much as its weight says."""
    if not count:
        return candidates
    one_class = np.zeros(len(distances), np.intp)
    if len(distances) <= _MOST_FOR_A_MATRIX:
        matrix = distances.matrix()
        scales = _scales(matrix, len(distances) // (count + len(labelled)))
        barred = np.delete(np.arange(len(distances)), candidates)
        around = shortlist.from_matrix(matrix / np.outer(scales / weights, scales), np.inf, barred)
    else:
        sample = random.permutation(candidates)[: max(_FEWEST_CANDIDATES, _CANDIDATES_PER_SUGGESTION * count)]
        around = shortlist.from_shortlist(distances, np.arange(len(distances)), one_class, sample)
        scales = _scales(around.of_series.distances.reshape(len(distances), -1), len(sample) // (count + len(labelled)))
        sides = (around.of_series, scales / weights, scales), (around.of_candidates, scales, scales / weights)
        for lists, own, other in sides:
            np.divide(lists.distances, np.repeat(own, np.diff(lists.starts)) * other[lists.rows], lists.distances)
    # The reach is what a series costs while no medoid is nearer.
    around.reach[:] = around.of_series.distances.reshape(len(distances), -1).max(axis=1, keepdims=True)
    if len(labelled):
        near, places = distances.subset(labelled).kneighbors(distances.queries(), min(_LABELS_SEEN, len(labelled)))
        to_labelled = (near / scales[labelled[places]]).min(axis=1) / (scales / weights)
        np.minimum(around.reach, to_labelled[:, None], out=around.reach)
    start = _greedily(around, around.candidates, count)
    medoids = improve(around, one_class, start, np.zeros(1, np.intp), random, margin=False)
    return _greedily(around, medoids, count)


def _scales(near: Floats, share: int) -> Floats:
    """The root of each series' mean distance to about the `share` of others that one label stands for, as in NICDM.

    Without them, lively classes get nearly all the suggestions, and quiet ones are lumped together.
    """
    count = min(share + 2, near.shape[1])
    means = np.partition(near, count - 1, axis=1)[:, :count].mean(axis=1)
    # Without a floor, the slight noise of an idle sensor would be blown up until it took most of the suggestions.
    floor = _LEAST_OF_SPARSE * np.quantile(means[means > 0], _SPARSE_QUANTILE) if means.any() else 1.0
    return np.sqrt(np.maximum(means, floor))


def _greedily(around: shortlist.Neighborhood, candidates: Indices, count: int) -> Indices:
    """`count` candidates, of which each lowers the summed distance the most, given those before it."""
    lists, costs = around.of_candidates, around.reach[:, 0].copy()

    def served_by(candidate: int) -> tuple[Any, Any]:
        span = slice(lists.starts[candidate], lists.starts[candidate + 1])
        return lists.rows if lists.complete else lists.rows[span], lists.distances[span]

    def change_by(candidate: int) -> float:
        rows, near = served_by(candidate)
        return float(np.minimum(near - costs[rows], 0).sum())

    # A candidate's gain only shrinks, so one that still leads after it is priced anew is the best.
    queue = sorted((change_by(candidate), candidate) for candidate in candidates.tolist())
    chosen: list[int] = []
    while len(chosen) < count:
        candidate = heapq.heappop(queue)[1]
        entry = change_by(candidate), candidate
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
            continue
        chosen.append(candidate)
        rows, near = served_by(candidate)
        costs[rows] = np.minimum(costs[rows], near)
    return np.array(chosen, np.intp)
