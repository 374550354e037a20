"""The raw score of the classifiers that align: the distance to the nearest prototype of a given class.

It is the distance before any hubness reduction, whose very aim is to make a remote series look like any other.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from tsinsight.classification.state import Prototypes
from tsinsight.classification.typicality import (
    Deferred,
    Outline,
    Typicality,
    roughness_of,
    rows_to_score,
    scores_to_keep,
)
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.neighbors.base import Rows, places_in
from tsinsight.neighbors.elastic import as_series
from tsinsight.selection.result import Selection

Judge: TypeAlias = Callable[[Rows, Typicality], tuple[Indices, Floats]]  # a model's classes and raw scores


class _Sample(NamedTuple):
    queries: SeriesSet
    codes: Indices
    skip: Indices  # the prototype that each became, or -1


def distances_to_class(prototypes: Prototypes, queries: Rows, codes: Indices, skip: Indices | None = None) -> Floats:
    """From each query to the nearest prototype of its class in `codes`, but for the one at `skip`; inf if none."""
    reference = prototypes.reference.unreduced()
    nearest, places = reference.nearest(queries, 1, skip)
    distances, is_elsewhere = nearest[:, 0], prototypes.codes[places[:, 0]] != codes
    for code in np.unique(codes[is_elsewhere]):
        rows, members = np.flatnonzero(is_elsewhere & (codes == code)), np.flatnonzero(prototypes.codes == code)
        distances[rows] = np.inf
        if len(members):
            left_out = None if skip is None else np.append(places_in(members, len(prototypes)), -1)[skip[rows]]
            distances[rows] = reference.subset(members).nearest(queries[rows], 1, left_out)[0][:, 0]
    return distances


def left_out_distances(prototypes: Prototypes, places: Indices) -> Floats:
    """From some prototypes to the nearest other one of their class."""
    return distances_to_class(prototypes, _as_queries(prototypes, places), prototypes.codes[places], places)


def defer_on_training(prototypes: Prototypes, selection: Selection, labels: Labels, judge: Judge) -> Deferred:
    if selection.moved is None and np.array_equal(prototypes.rows, np.arange(len(labels.codes))):
        return defer_on_prototypes(prototypes)
    rows, training = rows_to_score(labels), selection.distances.elastic()
    outline, skip = Outline.of(training.series, labels, rows), places_in(prototypes.rows, len(training))[rows]
    allowances = np.ones(len(labels.classes)) if selection.moved is None else _allowance_for_fitting(prototypes, labels)
    sample = _Sample(as_series(selection.distances.queries(rows)), labels.codes[rows], skip)
    return Deferred(outline.sizes, partial(_score, prototypes, sample, outline, allowances, judge))


def _allowance_for_fitting(prototypes: Prototypes, labels: Labels) -> Floats:
    """Per class, how much farther new series lie from prototypes that were moved towards the training series.

    The mean of m series is nearer to those than to a new one: the squares are as m - 1 to m + 1.
    """
    kept = np.bincount(prototypes.codes, minlength=len(labels.classes))
    served = np.maximum(2, labels.sizes / np.maximum(kept, 1))
    return np.sqrt((served + 1) / (served - 1))


def defer_on_prototypes(prototypes: Prototypes) -> Deferred:
    """For a model that kept every series."""
    labels = Labels(prototypes.classes, prototypes.codes)
    return Deferred(labels.sizes, partial(_score_prototypes, prototypes, labels), holds_series=False)


def _as_queries(prototypes: Prototypes, places: Indices) -> SeriesSet:
    assert prototypes.reference.series is not None
    return prototypes.reference.elastic().view.apply(prototypes.reference.series[places])


def _score_prototypes(prototypes: Prototypes, labels: Labels) -> Typicality:
    assert prototypes.reference.series is not None
    places = rows_to_score(labels)
    outline = Outline.of(prototypes.reference.series, labels, places)
    sample = _Sample(_as_queries(prototypes, places), labels.codes[places], places)
    return _score(prototypes, sample, outline, np.ones(len(labels.classes)), None)


def _score(
    prototypes: Prototypes, sample: _Sample, outline: Outline, allowances: Floats, judge: Judge | None
) -> Typicality:
    queries, codes, skip = sample
    reference = prototypes.reference.unreduced()
    if prototypes.rows.min() < 0:  # a selector from elsewhere does not tell which series it kept, but copies show
        nearest, places = reference.nearest(queries, 1)
        rounding = 1e-9 * np.nanmax(np.abs(queries.values), axis=(1, 2))
        skip = np.where(nearest[:, 0] <= rounding, places[:, 0], skip)
    raw = allowances[codes] * distances_to_class(prototypes, queries, codes, skip)
    if not np.isfinite(raw).any():
        # No series has a classmate to be compared with. Half the way to another class stands in.
        raw = reference.nearest(queries, 1, skip)[0][:, 0] / 2
    is_known = np.isfinite(raw)
    typicality = Typicality.of(raw[is_known], codes[is_known], outline, float(roughness_of(queries).max()))
    scores = raw / typicality.scales[codes]

    # A new series is scored for the class that it is given, right or wrong. So are those that the model does not hold.
    if judge is not None and len(dropped := np.flatnonzero(skip < 0)):
        given, distances = judge(queries[dropped], typicality)
        judged = allowances[given] * distances / typicality.scales[given]
        scores[dropped] = np.where(np.isfinite(judged), judged, scores[dropped])
    return replace(typicality, scores=scores_to_keep(scores[np.isfinite(scores)]))
