"""Draw parts from the prototypes: evenly over channels, scales, places and prototypes, and with no chance in it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet, concatenate
from tsinsight.data.spikes import without_spikes
from tsinsight.features.describe import cut_shapelets, quantiles_of
from tsinsight.features.shapelets import POINTS
from tsinsight.features.table import SAMPLES, Parts
from tsinsight.features.views import BEND, CHANNEL, PROTOTYPE, SLOPE, SPECTRUM, VALUES, VIEW, framing_of, view_size

_SHAPELETS_PER_VIEW, _MOST_SHAPELETS = 64, 1280
_QUANTILES_PER_VIEW, _MOST_QUANTILES = 400, 3000
_SAMPLES_PER_VIEW, _MOST_SAMPLES = 64, 800
_PARTS_PER_BAND, _MOST_BAND_PARTS = 40, 768  # of shapelets, and as many of quantiles
MOST_PARTS = _MOST_SHAPELETS + _MOST_QUANTILES
_QUANTILE_VIEWS = ((VALUES, 1), (SLOPE, 1), (SLOPE, 3), (SLOPE, 8), (BEND, 1), (SPECTRUM, 1))
_BAND_VIEWS = ((VALUES, 1), (SLOPE, 1), (SLOPE, 3))
_RANKS = (32, 16, 8, 4)  # read from the whole view, from each half, each quarter and each eighth
_SHARPNESS = 2.0  # a quantile at the training set's mean gap from the prototype's has a closeness of 1 / (1 + this)
_AIM_ABOVE = 6.0  # a sample's target lies this many mean gaps above the mean, so that its closeness is nearly linear
_NOISE = 1e-5  # in deviations of a channel; anything smaller may be float32 rounding, and is not magnified further


def draw_parts(
    prototypes: SeriesSet, turns: Indices, sample: SeriesSet, n_jobs: int | None, *, is_wide: bool = False
) -> Parts:
    """The prototypes give parts in the order of `turns`, and `sample` stands for the training set.

    A wide draw adds what pays only where labels can weigh it: shapelets of the bend, samples, and the spectrogram.
    """
    # One spike would settle the levels, the gains and the sharpness. It may lie in a prototype outside the sample.
    both = without_spikes(concatenate(sample, prototypes))
    sample, prototypes = both[: len(sample)], both[len(sample) :]
    length, levels = int(np.median(sample.lengths)), _levels(sample)
    shapelets, quantiles = _lay_out(length, sample.channels, len(turns), is_wide)

    # Each row begins with the four numbers of its view. They give way to the view's number, and a prototype.
    own_views = np.vstack([shapelets[:, :4], quantiles[:, :4]])
    keys = np.ravel_multi_index(tuple(own_views.T), own_views.max(axis=0) + 1)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    heads = np.column_stack([numbers, turns[np.arange(len(numbers)) % len(turns)]])
    shapelets = np.hstack([heads[: len(shapelets)], shapelets[:, 4:]])
    quantiles = np.hstack([heads[-len(quantiles) :], quantiles[:, 4:]])
    parts = Parts(
        length,
        levels,
        np.zeros((sample.channels, framing_of(length).bands), np.float32),
        own_views[firsts].astype(np.int32),
        np.ones(len(firsts), np.float32),
        shapelets[np.argsort(shapelets[:, VIEW], kind="stable")].astype(np.int32),
        np.zeros((len(shapelets), POINTS), np.float32),
        quantiles[np.argsort(quantiles[:, VIEW], kind="stable")].astype(np.int32),
        np.zeros((len(quantiles), 2), np.float32),
    )
    if is_wide and parts.band_means.size:
        parts = _centre_bands(parts, sample[_spread(min(len(sample), 64), len(sample))], n_jobs)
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


def _dilations(length: int) -> list[int]:
    """The dilations run from 1 to where a shapelet spans the series, and about double each time."""
    widest = max(1, (length - 1) // (POINTS - 1))
    steps = np.geomspace(1, widest, math.ceil(math.log2(widest)) + 1)
    return sorted({int(width + 1e-6) for width in steps})


def _lay_out(length: int, channels: int, prototypes: int, is_wide: bool) -> tuple[Indices, Indices]:
    """Return the shapelets' and the quantiles' rows of (channel, band, kind, width, place)."""

    def share_out(
        bands: int, views: Sequence[tuple[int, int]], per_view: float, most: int, places_in: Callable[[int], Indices]
    ) -> Indices:
        """Share parts evenly among the channels or their `bands`. The total grows with the root of `channels`."""
        views = [view for view in views if view_size(length, bands, *view) > 0]
        sources = np.array(list(product(range(channels), range(1, bands + 1) or [0])))
        total = min(most, round(per_view * len(views) * max(1, bands) * math.sqrt(channels)))
        shares = np.bincount(_spread(total, len(views) * len(sources)), minlength=len(views) * len(sources))
        blocks = []
        for view, counts in zip(views, shares.reshape(len(views), -1), strict=True):
            places = places_in(view_size(length, bands, *view))
            counts = counts.clip(max=len(places) * (1 if places_in is _single_steps else prototypes))
            source = np.repeat(np.arange(len(sources)), counts)
            number = np.arange(len(source)) - (np.cumsum(counts) - counts)[source]
            chosen = places[(2 * number + 1) * len(places) // (2 * counts[source])]
            blocks.append(np.hstack([sources[source], np.full((len(source), 2), view), chosen]))
        rows = np.vstack(blocks)
        return rows[np.argsort(rows[:, CHANNEL], kind="stable")]

    kinds, widths, framing = (
        (VALUES, SLOPE, BEND) if is_wide else (VALUES, SLOPE),
        _dilations(length),
        framing_of(length),
    )
    shapelets = [share_out(0, list(product(kinds, widths)), _SHAPELETS_PER_VIEW, _MOST_SHAPELETS, _middles)]
    quantiles = [share_out(0, _QUANTILE_VIEWS, _QUANTILES_PER_VIEW, _MOST_QUANTILES, _intervals_and_ranks)]
    if is_wide and length > 1:
        quantiles.append(
            share_out(0, list(product(kinds, widths[::2])), _SAMPLES_PER_VIEW, _MOST_SAMPLES, _single_steps)
        )
    if is_wide and framing.bands:
        sliding = list(product((VALUES, SLOPE), _dilations(framing.frames)))
        for rows, views, places in ((shapelets, sliding, _middles), (quantiles, _BAND_VIEWS, _intervals_and_ranks)):
            rows.append(share_out(framing.bands, views, _PARTS_PER_BAND / len(views), _MOST_BAND_PARTS, places))
    return np.vstack(shapelets), np.vstack(quantiles)


def _middles(size: int) -> Indices:
    return np.arange(size)[:, None]


def _single_steps(size: int) -> Indices:
    return np.arange(size)[:, None] * (1, 1, 0) + (0, 1, 0)


def _intervals_and_ranks(size: int) -> Indices:
    """Return rows of (start, stop, rank). The intervals of each size overlap by half."""
    blocks = []
    for depth, ranks in enumerate(_RANKS):
        halves = 2 ** (depth + 1)
        if depth and size < halves:
            break
        bounds = np.arange(halves + 1) * size // halves
        starts, sizes = bounds[:-2], bounds[2:] - bounds[:-2]
        counts = np.minimum(ranks, sizes)
        interval, number = np.nonzero(np.arange(ranks) < counts[:, None])
        rank = np.rint(number * (sizes[interval] - 1) / np.maximum(1, counts[interval] - 1)).astype(np.intp)
        blocks.append(np.column_stack([starts[interval], bounds[2:][interval], rank]))
    return np.vstack(blocks)


def _centre_bands(parts: Parts, sample: SeriesSet, n_jobs: int | None) -> Parts:
    """Take each band's usual median off it, since a shapelet sees zeros past the ends."""
    shape, frames = parts.band_means.shape, framing_of(parts.length).frames
    views = np.array([(channel, band + 1, VALUES, 1) for channel, band in np.ndindex(shape)], np.int32)
    medians = replace(
        parts.only(np.zeros(len(parts), bool)),
        views=views,
        gains=np.ones(len(views), np.float32),
        quantiles=np.array([(view, 0, 0, frames, frames // 2) for view in range(len(views))], np.int32),
        quantile_targets=np.zeros((len(views), 2), np.float32),
    )
    return replace(parts, band_means=quantiles_of(medians, sample, n_jobs).mean(axis=0).reshape(shape))


def _cut_shapelets(parts: Parts, prototypes: SeriesSet) -> Parts:
    """Fill in the shapelets' values, and the gains of their views."""
    values, deviations = cut_shapelets(parts, prototypes)
    views, count = parts.shapelets[:, VIEW], len(parts.views)
    firsts = np.unique(views.astype(np.intp) * len(prototypes) + parts.shapelets[:, PROTOTYPE], return_index=True)[1]
    usual = np.bincount(views[firsts], deviations[firsts], count) / np.bincount(views[firsts], None, count).clip(1)
    gains = (1 / np.where(usual > _NOISE, usual, 1)).astype(np.float32)
    return replace(parts, shapelet_values=values * gains[views, None], gains=gains)


def _aim_quantiles(parts: Parts, prototypes: SeriesSet, sample: SeriesSet, n_jobs: int | None) -> Parts:
    """Fill in the prototypes' own quantiles, and how sharply closeness falls away from them."""
    owners, places = np.unique(parts.quantiles[:, PROTOTYPE].astype(np.intp), return_inverse=True)
    values: Floats32 = quantiles_of(parts, prototypes[owners], n_jobs)[places, np.arange(len(places))]
    found, is_sample = quantiles_of(parts, sample, n_jobs), parts.families[len(parts.shapelets) :] == SAMPLES
    values[is_sample] = found[:, is_sample].mean(axis=0)
    mean_gaps = np.maximum(np.abs(found - values).mean(axis=0), _NOISE * parts.gains[parts.quantiles[:, VIEW]])
    values[is_sample] += _AIM_ABOVE * mean_gaps[is_sample]
    sharpness = np.where(is_sample, 0.5 / _AIM_ABOVE, _SHARPNESS).astype(np.float32) / mean_gaps
    return replace(parts, quantile_targets=np.column_stack([values, sharpness]))
