"""Draw parts from the prototypes: evenly over channels, scales, places and prototypes, and with no chance in it."""

import math
from dataclasses import replace

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet, concatenate
from tsinsight.data.spikes import without_spikes
from tsinsight.features.describe import quantiles_of, view_of
from tsinsight.features.shapelets import POINTS
from tsinsight.features.table import Parts
from tsinsight.features.views import BEND, PROTOTYPE, SLOPE, SPECTRUM, VALUES, VIEW, view_size

_SHAPELETS_PER_VIEW, _MOST_SHAPELETS = 64, 1280
_QUANTILES_PER_VIEW, _MOST_QUANTILES = 400, 3000
MOST_PARTS = _MOST_SHAPELETS + _MOST_QUANTILES
_QUANTILE_VIEWS = ((VALUES, 1), (SLOPE, 1), (SLOPE, 3), (SLOPE, 8), (BEND, 1), (SPECTRUM, 1))
_RANKS = (32, 16, 8, 4)  # read from the whole view, from each half, each quarter and each eighth
_SHARPNESS = 2.0  # a quantile at the training set's mean gap from the prototype's has a closeness of 1 / (1 + this)
_NOISE = 1e-5  # in deviations of a channel; anything smaller may be float32 rounding, and is not magnified further


def draw_parts(prototypes: SeriesSet, turns: Indices, sample: SeriesSet, n_jobs: int | None) -> Parts:
    """The prototypes give parts in the order of `turns`, and `sample` stands for the training set."""
    # One spike would settle the levels, the gains and the sharpness. It may lie in a prototype outside the sample.
    both = without_spikes(concatenate(sample, prototypes))
    sample, prototypes = both[: len(sample)], both[len(sample) :]
    length, levels = int(np.median(sample.lengths)), _levels(sample)
    shapelets = _lay_out_shapelets(length, sample.channels, len(turns))
    quantiles = _lay_out_quantiles(length, sample.channels, len(turns))

    # Each row begins with the three numbers of its view. They give way to the view's number, and a prototype.
    views, numbers = np.unique(np.vstack([shapelets[:, :3], quantiles[:, :3]]), axis=0, return_inverse=True)
    owners = turns[np.arange(len(numbers)) % len(turns)]
    heads = np.column_stack([numbers.ravel(), owners])
    parts = Parts(
        length,
        levels,
        views.astype(np.int32),
        np.ones(len(views), np.float32),
        np.hstack([heads[: len(shapelets)], shapelets[:, 3:]]).astype(np.int32),
        np.zeros((len(shapelets), POINTS), np.float32),
        np.hstack([heads[len(shapelets) :], quantiles[:, 3:]]).astype(np.int32),
        np.zeros((len(quantiles), 2), np.float32),
    )
    return _aim_quantiles(_cut_shapelets(parts, prototypes), prototypes, sample, n_jobs)


def _levels(sample: SeriesSet) -> Floats:
    levels = np.empty((sample.channels, 2))
    present = np.arange(sample.longest) < sample.lengths[:, None]
    for channel in range(sample.channels):
        values = sample.values[:, :, channel][present]
        shifted = values - values[0]  # exactly zero for a constant channel, whatever its mean rounds to
        levels[channel] = values[0] + shifted.mean(), shifted.std() or 1.0
    return levels


def _spread(count: int, among: int) -> Indices:
    """Return `count` evenly spaced numbers below `among`, which repeat if there are too few."""
    return (2 * np.arange(count) + 1) * among // (2 * count)


def _share_out(per_view: int, most: int, views: int, channels: int) -> Indices:
    """Count the parts of each view of each channel, (channels, views). The total grows with the root of `channels`."""
    total = min(most, round(per_view * views * math.sqrt(channels)))
    return np.bincount(_spread(total, channels * views), minlength=channels * views).reshape(views, channels).T


def _dilations(length: int) -> list[int]:
    """The dilations run from 1 to where a shapelet spans the series, and about double each time."""
    widest = max(1, (length - 1) // (POINTS - 1))
    steps = np.geomspace(1, widest, math.ceil(math.log2(widest)) + 1)
    return sorted({int(width + 1e-6) for width in steps})


def _lay_out_shapelets(length: int, channels: int, prototypes: int) -> Indices:
    """Return rows of (channel, kind, width, middle step), sorted."""
    views = [
        (kind, width) for kind in (VALUES, SLOPE) for width in _dilations(length) if view_size(length, kind, width)
    ]
    rows = []
    for (channel, view), wanted in np.ndenumerate(
        _share_out(_SHAPELETS_PER_VIEW, _MOST_SHAPELETS, len(views), channels)
    ):
        size = view_size(length, *views[view])
        if wanted:
            rows.append(_in_view(channel, views[view], _spread(min(int(wanted), size * prototypes), size)))
    return np.vstack(rows)


def _lay_out_quantiles(length: int, channels: int, prototypes: int) -> Indices:
    """Return rows of (channel, kind, width, start, stop, rank), sorted."""
    views = [view for view in _QUANTILE_VIEWS if view_size(length, *view) > 0]
    choices = [_intervals_and_ranks(view_size(length, *view)) for view in views]
    rows = []
    shares = _share_out(_QUANTILES_PER_VIEW, _MOST_QUANTILES, len(views), channels)
    for (channel, view), wanted in np.ndenumerate(shares):
        among = len(choices[view])
        if wanted:
            rows.append(
                _in_view(channel, views[view], choices[view][_spread(min(int(wanted), among * prototypes), among)])
            )
    return np.vstack(rows)


def _in_view(channel: int, view: tuple[int, int], places: Indices) -> Indices:
    return np.column_stack([np.tile((channel, *view), (len(places), 1)), places])


def _intervals_and_ranks(size: int) -> Indices:
    """Return rows of (start, stop, rank). The intervals of each size overlap by half."""
    rows = []
    for depth, ranks in enumerate(_RANKS):
        halves = 2 ** (depth + 1)
        if depth and size < halves:
            break
        for half in range(halves - 1):
            start, stop = half * size // halves, (half + 2) * size // halves
            count = min(ranks, stop - start)
            block = np.full((count, 3), (start, stop, 0))
            block[:, 2] = np.rint(np.arange(count) * (stop - start - 1) / max(1, count - 1))
            rows.append(block)
    return np.vstack(rows)


def _cut_shapelets(parts: Parts, prototypes: SeriesSet) -> Parts:
    """Fill in the shapelets' values, and the gains of their views."""
    values, gains = parts.shapelet_values.copy(), parts.gains.copy()
    for view in np.unique(parts.shapelets[:, VIEW]):
        channel, kind, width = parts.views[view].tolist()
        rows = parts.shapelets[:, VIEW] == view
        owners, places = np.unique(parts.shapelets[rows, PROTOTYPE], return_inverse=True)
        one_channel = SeriesSet(prototypes.values[owners, :, channel : channel + 1], prototypes.lengths[owners])
        points = view_of(one_channel, parts.length, parts.levels[channel : channel + 1], 0, kind, width)
        deviation = points.std(axis=1).mean()
        gains[view] = 1 / deviation if deviation > _NOISE else 1.0
        steps = parts.shapelets[rows, 2:] + width * (np.arange(POINTS) - POINTS // 2)
        inside = (steps >= 0) & (steps < points.shape[1])
        values[rows] = inside * gains[view] * points[places[:, None], steps * inside]
    return replace(parts, shapelet_values=values, gains=gains)


def _aim_quantiles(parts: Parts, prototypes: SeriesSet, sample: SeriesSet, n_jobs: int | None) -> Parts:
    """Fill in the prototypes' own quantiles, and how sharply closeness falls away from them."""
    owners, places = np.unique(parts.quantiles[:, PROTOTYPE].astype(np.intp), return_inverse=True)
    values: Floats32 = quantiles_of(parts, prototypes[owners], n_jobs)[places, np.arange(len(places))]
    mean_gaps = np.abs(quantiles_of(parts, sample, n_jobs) - values).mean(axis=0)
    noise = _NOISE * parts.gains[parts.quantiles[:, VIEW]]
    return replace(parts, quantile_targets=np.column_stack([values, _SHARPNESS / np.maximum(mean_gaps, noise)]))
