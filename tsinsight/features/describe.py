"""Describe series by `Parts`, on threads. Lanes never mix, so a series' result depends on that series alone."""

from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.quantiles import read_quantiles, to_closeness
from tsinsight.features.shapelets import FEATURES_PER_SHAPELET, MIDDLE, POINTS, WINDOW_BYTES, match_shapelets
from tsinsight.features.table import Parts
from tsinsight.features.views import (
    BAND,
    CHANNEL,
    KIND,
    PROTOTYPE,
    VIEW,
    WIDTH,
    Framing,
    Table,
    fill_spectrogram,
    fill_view,
    framing_of,
    mean_of,
    pack_channel,
    padded_size,
    view_size,
)
from tsinsight.simd.compiling import VECTOR_BYTES, kernel, subroutine
from tsinsight.simd.vectors import add_product, empty_vectors, load, splat, square_root, store
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import cells_per_tile, count_threads, run_tiles, split

_LANES = VECTOR_BYTES // 4
_NO_WEIGHTS = np.empty((0, 0), np.float32)
_VIEW_COST = 40  # a step of a view, sorts included, takes about as long as sliding this many shapelets by a step


class _Views(NamedTuple):
    """This is all that kernels need to compute any view of the series."""

    series: Floats
    lengths: Indices
    framing: Framing
    levels: Floats
    band_means: Floats32
    table: Table

    @classmethod
    def of(cls, parts: Parts, series: SeriesSet) -> "_Views":
        tables = _writable(parts.levels, parts.band_means, parts.views)
        return cls(series.values, series.lengths, framing_of(parts.length), *tables)


class _Scratch(NamedTuple):
    rows: Indices  # the series in each lane
    sources: Floats32  # the channel at hand, and then its bands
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


def view_of(parts: Parts, view: int, series: SeriesSet) -> Floats32:
    """Return the points of a view of the first series, at a gain of 1."""
    scratch = _new_scratch(parts.length, 0, 0)
    _view_tile(_Views.of(parts, series), view, scratch)
    return scratch.points[: view_size(parts.length, *parts.views[view, BAND:].tolist()), 0].copy()


def cut_shapelets(parts: Parts, prototypes: SeriesSet) -> tuple[Floats32, Floats32]:
    """Return each shapelet's points, and the deviation of its prototype in its view, both at a gain of 1."""
    values, deviations = np.zeros_like(parts.shapelet_values), np.empty(len(parts.shapelets), np.float32)
    _cut_tile(_Views.of(parts, prototypes), parts.shapelets, _new_scratch(parts.length, 0, 0), values, deviations)
    return values, deviations


def _writable(*tables: Any) -> list[Any]:
    """Read-only arrays, as joblib maps them, are another type to Numba, and would compile a kernel again."""
    return [table if table.flags.writeable else table.copy() for table in tables]


def _new_scratch(length: int, features: int, classes: int) -> _Scratch:
    framing, padded = framing_of(length), padded_size(length)
    sizes = (length + framing.bands * framing.frames, padded, padded, WINDOW_BYTES // VECTOR_BYTES, features, classes)
    vectors = empty_vectors(sum(sizes), dtype=np.float32)
    return _Scratch(
        np.zeros(_LANES, np.intp), *(vectors[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0)))
    )


def _describe(parts: Parts, targets: Floats32, weights: Floats32, series: SeriesSet, n_jobs: int | None) -> Floats32:
    threads, classes = count_threads(n_jobs), weights.shape[1]
    shape = len(series), classes or parts.feature_count
    scratch_bytes = 3 * padded_size(parts.length) * VECTOR_BYTES
    require_memory(4 * shape[0] * shape[1] + threads * scratch_bytes, "Describing these series by their parts")
    result = np.empty(shape, np.float32)
    tables = _writable(parts.gains, parts.shapelets, parts.templates, parts.quantiles, targets, weights)
    views = _Views.of(parts, series)

    def work(rows: slice) -> None:
        scratch = _new_scratch(parts.length, parts.feature_count, classes)
        tile = views._replace(series=series.values[rows], lengths=series.lengths[rows])
        _describe_tile(tile, *tables, scratch, result[rows])

    if len(series) == 1:  # planning the tiles would take a good share of its time
        _describe_tile(views, *tables, _new_scratch(parts.length, parts.feature_count, classes), result)
        return result
    steps = np.where(parts.views[:, BAND], framing_of(parts.length).frames, parts.length)
    cells = _LANES * int(steps[parts.shapelets[:, VIEW]].sum() + _VIEW_COST * steps.sum() + weights.size)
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
def weigh(features: Floats32, weights: Floats32, scores: Floats32) -> None:
    for label in range(len(scores)):
        store(scores, label, splat(scores, 0.0))
    for feature in range(len(features)):
        values = load(features, feature)
        for label in range(len(scores)):
            store(scores, label, add_product(load(scores, label), values, splat(scores, weights[feature, label])))


@subroutine
def unpack(vectors: Floats32, first: int, result: Floats32) -> None:
    """Write each lane to its series' row, in strips that stay in the cache."""
    columns = result.shape[1]
    for strip in range(0, columns, 64):
        for lane in range(min(_LANES, len(result) - first)):
            for column in range(strip, min(strip + 64, columns)):
                result[first + lane, column] = vectors[column, lane]


@subroutine
def _share_a_source(table: Table, view: int, other: int) -> bool:
    """Say whether two views look at one channel, or both at its spectrogram."""
    return bool(table[view, CHANNEL] == table[other, CHANNEL] and (table[view, BAND] > 0) == (table[other, BAND] > 0))


@subroutine
def _compute_view(views: _Views, view: int, gain: float, is_loaded: bool, scratch: _Scratch) -> int:
    """Write a view of the series of `scratch.rows` to `scratch.points`, and return its size."""
    series, lengths, framing, levels, band_means, table = views
    channel, band, frames = np.intp(table[view, CHANNEL]), np.intp(table[view, BAND]), framing.frames
    length = len(scratch.sources) - (len(framing.edges) - 1) * frames
    values, spectrogram = scratch.sources[:length], scratch.sources[length:]
    if band and not is_loaded:
        buffers = values, scratch.points, scratch.spare, spectrogram
        fill_spectrogram(
            series, lengths, scratch.rows, channel, levels[channel], band_means[channel], framing, *buffers
        )
    elif not is_loaded:
        pack_channel(series, lengths, scratch.rows, channel, levels[channel, 0], levels[channel, 1], values)
    source = spectrogram[(band - 1) * frames : band * frames] if band else values
    kind, width = np.intp(table[view, KIND]), np.intp(table[view, WIDTH])
    return fill_view(source, kind, width, gain, scratch.points, scratch.spare)


@kernel
def _describe_tile(
    views: _Views,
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
    for first in range(0, len(result), _LANES):
        for lane in range(_LANES):
            scratch.rows[lane] = min(first + lane, len(result) - 1)
        shapelet = quantile = np.intp(0)
        for view in range(len(gains)):
            is_loaded = view > 0 and _share_a_source(views.table, view, view - 1)
            size = _compute_view(views, view, np.float64(gains[view]), is_loaded, scratch)
            width = np.intp(views.table[view, WIDTH])
            last_shapelet, last_quantile = (
                _end_of_view(shapelets, shapelet, view),
                _end_of_view(quantiles, quantile, view),
            )
            if last_shapelet > shapelet:
                match_shapelets(
                    scratch.points,
                    size,
                    width,
                    templates,
                    shapelet,
                    last_shapelet,
                    scratch.windows,
                    scratch.features,
                    first == len(result) - 1,
                )
            read_quantiles(scratch.points, quantiles, quantile, last_quantile, scratch.spare, quantile_features)
            shapelet, quantile = last_shapelet, last_quantile
        to_closeness(targets, quantile_features)
        if len(weights):
            weigh(scratch.features, weights, scratch.scores)
        unpack(scratch.scores if len(weights) else scratch.features, first, result)


@kernel
def _view_tile(views: _Views, view: int, scratch: _Scratch) -> None:
    _compute_view(views, view, np.float64(1.0), np.bool_(False), scratch)


@kernel
def _cut_tile(views: _Views, shapelets: Table, scratch: _Scratch, values: Floats32, deviations: Floats32) -> None:
    """Each lane holds the prototype of one shapelet."""
    first = 0
    while first < len(shapelets):
        stop, view, size = first + 1, np.intp(shapelets[first, VIEW]), 0
        while stop < min(first + _LANES, len(shapelets)):
            if not _share_a_source(views.table, view, np.intp(shapelets[stop, VIEW])):
                break
            stop += 1
        for lane in range(_LANES):
            scratch.rows[lane] = shapelets[min(first + lane, stop - 1), PROTOTYPE]
        for shapelet in range(first, stop):
            if shapelet == first or shapelets[shapelet, VIEW] != view:
                view = np.intp(shapelets[shapelet, VIEW])
                size = _compute_view(views, view, np.float64(1.0), shapelet > first, scratch)
                mean, energy = mean_of(scratch.points[:size]), splat(scratch.points, 0.0)
                for step in range(size):
                    gap = load(scratch.points, step) - mean
                    energy = add_product(energy, gap, gap)
                store(scratch.spare, 0, square_root(energy * splat(scratch.points, 1 / size)))
            deviations[shapelet] = scratch.spare[0, shapelet - first]
            for point in range(POINTS):
                step = shapelets[shapelet, MIDDLE] + (point - POINTS // 2) * views.table[view, WIDTH]
                if 0 <= step < size:
                    values[shapelet, point] = scratch.points[step, shapelet - first]
        first = stop
