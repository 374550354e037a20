"""Describe series by `Parts`, on threads. Lanes never mix, so a series' result depends on that series alone."""

from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.quantiles import read_quantiles, to_closeness
from tsinsight.features.shapelets import FEATURES_PER_SHAPELET, WINDOW_BYTES, match_shapelets
from tsinsight.features.table import Parts
from tsinsight.features.views import VIEW, Table, fill_view, pack_channel, padded_size, view_size
from tsinsight.simd.compiling import VECTOR_BYTES, kernel, subroutine
from tsinsight.simd.vectors import add_product, empty_vectors, load, splat, store
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import cells_per_tile, count_threads, run_tiles, split

_LANES = VECTOR_BYTES // 4
_NO_WEIGHTS = np.empty((0, 0), np.float32)
_VIEW_COST = 40  # a step of a view, sorts included, takes about as long as sliding this many shapelets by a step


class _Scratch(NamedTuple):
    values: Floats32
    points: Floats32  # of the view at hand
    spare: Floats32
    windows: Floats32
    features: Floats32
    scores: Floats32


def features_of(parts: Parts, series: SeriesSet, n_jobs: int | None) -> Floats32:
    """Return the (series, features)."""
    return _describe(parts, parts.quantile_targets, _NO_WEIGHTS, series, n_jobs)


def quantiles_of(parts: Parts, series: SeriesSet, n_jobs: int | None) -> Floats32:
    """Return the (series, quantiles) themselves, not yet compared with the prototypes'."""
    quantiles = parts.only(np.arange(len(parts)) >= len(parts.shapelets))
    return _describe(quantiles, quantiles.quantile_targets[:0], _NO_WEIGHTS, series, n_jobs)


def scores_of(parts: Parts, weights: Floats32, series: SeriesSet, n_jobs: int | None) -> Floats32:
    """Multiply the features by `weights`: (series, outputs). The features are never all in memory."""
    return _describe(parts, parts.quantile_targets, weights, series, n_jobs)


def view_of(series: SeriesSet, length: int, levels: Floats, channel: int, kind: int, width: int) -> Floats32:
    """Return the (series, points of the view), at a gain of 1."""
    points = np.empty((len(series), view_size(length, kind, width)), np.float32)
    _view_tile(series.values, series.lengths, levels, channel, kind, width, _new_scratch(length, 0, 0), points)
    return points


def _new_scratch(length: int, features: int, classes: int) -> _Scratch:
    sizes = (length, padded_size(length), padded_size(length), WINDOW_BYTES // VECTOR_BYTES, features, classes)
    vectors = empty_vectors(sum(sizes), dtype=np.float32)
    return _Scratch(*np.split(vectors, np.cumsum(sizes[:-1])))


def _describe(parts: Parts, targets: Floats32, weights: Floats32, series: SeriesSet, n_jobs: int | None) -> Floats32:
    threads, classes = count_threads(n_jobs), weights.shape[1]
    shape = len(series), classes or parts.feature_count
    scratch_bytes = 3 * padded_size(parts.length) * VECTOR_BYTES
    require_memory(4 * shape[0] * shape[1] + threads * scratch_bytes, "Describing these series by their parts")
    result = np.empty(shape, np.float32)
    tables = (
        parts.levels,
        parts.views,
        parts.gains,
        parts.shapelets,
        parts.templates,
        parts.quantiles,
        targets,
        weights,
    )
    # Read-only arrays, as joblib maps them, are another type to Numba, and would compile the kernel again.
    writable = [table if table.flags.writeable else table.copy() for table in tables]

    def work(rows: slice) -> None:
        scratch = _new_scratch(parts.length, parts.feature_count, classes)
        _describe_tile(series.values[rows], series.lengths[rows], *writable, scratch, result[rows])

    cells = _LANES * (parts.length * (len(parts.shapelets) + _VIEW_COST * len(parts.views)) + weights.size)
    blocks = -(-len(series) // _LANES)
    blocks_per_tile = max(1, cells_per_tile(cells * blocks, threads) // cells)
    run_tiles(work, split(len(series), _LANES * blocks_per_tile), threads, "Matching parts", cells=cells * blocks)
    return result


@subroutine
def _end_of_view(table: Table, first: int, view: int) -> int:
    while first < len(table) and table[first, VIEW] == view:
        first += 1
    return first


@subroutine
def _weigh(features: Floats32, weights: Floats32, scores: Floats32) -> None:
    for label in range(len(scores)):
        store(scores, label, splat(scores, 0.0))
    for feature in range(len(features)):
        values = load(features, feature)
        for label in range(len(scores)):
            store(scores, label, add_product(load(scores, label), values, splat(scores, weights[feature, label])))


@subroutine
def _unpack(vectors: Floats32, first: int, result: Floats32) -> None:
    """Write each lane to its series' row, in strips that stay in the cache."""
    columns = result.shape[1]
    for strip in range(0, columns, 64):
        for lane in range(min(_LANES, len(result) - first)):
            for column in range(strip, min(strip + 64, columns)):
                result[first + lane, column] = vectors[column, lane]


@kernel
def _describe_tile(
    series: Floats,
    lengths: Indices,
    levels: Floats,
    views: Table,
    gains: Floats32,
    shapelets: Table,
    templates: Floats32,
    quantiles: Table,
    targets: Floats32,
    weights: Floats32,
    scratch: _Scratch,
    result: Floats32,
) -> None:
    quantile_features = scratch.features[FEATURES_PER_SHAPELET * len(shapelets) :]
    for first in range(0, len(series), _LANES):
        shapelet = quantile = np.intp(0)
        for view in range(len(views)):
            channel, kind, width = np.intp(views[view, 0]), np.intp(views[view, 1]), np.intp(views[view, 2])
            if view == 0 or channel != views[view - 1, 0]:
                pack_channel(series, lengths, first, channel, levels[channel, 0], levels[channel, 1], scratch.values)
            size = fill_view(scratch.values, kind, width, np.float64(gains[view]), scratch.points, scratch.spare)
            last_shapelet, last_quantile = (
                _end_of_view(shapelets, shapelet, view),
                _end_of_view(quantiles, quantile, view),
            )
            if last_shapelet > shapelet:
                match_shapelets(
                    scratch.points, size, width, templates, shapelet, last_shapelet, scratch.windows, scratch.features
                )
            read_quantiles(scratch.points, quantiles, quantile, last_quantile, scratch.spare, quantile_features)
            shapelet, quantile = last_shapelet, last_quantile
        to_closeness(targets, quantile_features)
        if len(weights):
            _weigh(scratch.features, weights, scratch.scores)
        _unpack(scratch.scores if len(weights) else scratch.features, first, result)


@kernel
def _view_tile(
    series: Floats,
    lengths: Indices,
    levels: Floats,
    channel: int,
    kind: int,
    width: int,
    scratch: _Scratch,
    result: Floats32,
) -> None:
    for first in range(0, len(series), _LANES):
        pack_channel(series, lengths, first, channel, levels[channel, 0], levels[channel, 1], scratch.values)
        fill_view(scratch.values, kind, width, np.float64(1.0), scratch.points, scratch.spare)
        _unpack(scratch.points, first, result)
