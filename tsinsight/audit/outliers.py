"""An outlier lies past a fence in one of a few traits. The fences come from quantiles, so a clump hides nothing."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from tsinsight.audit.pool import Pool, count_levels
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.transformer import PartsTransformer, draw_sample


class Trait(NamedTuple):
    """The fence lies above the 85% quantile by `spreads` times the trait's spread, plus a `margin`."""

    reason: str
    spreads: float
    margin: float  # most traits are logarithms, so 0.7 is a doubling


TRAITS = (
    Trait("too large", 1.0, 0.18),
    Trait("too small", 1.0, 0.18),
    Trait("other level", 2.0, 1.0),
    Trait("noise", 1.0, 0.3),
    Trait("flat stretch", 0.7, 0.55),
    Trait("clipped", 1.0, 0.8),
    Trait("clipped", 0.7, 0.4),
    Trait("spike", 0.7, 0.6),
    Trait("spike", 0.7, 0.6),
)
UNITS = range(3)  # the traits that show other units
SHAPE = Trait("odd shape", 1.0, 0.2)
_LEAST_SPIKE, _USUAL_SPIKES = 1.5, 0.97  # in deviations; and the quantile of the spikes around a step
_BULK = 0.15, 0.85
_BAND = 0.75  # of a margin: the stretch below the fence, which must hold fewer series than the next two say
_LEAST_TAIL, _TAIL_SHARE = 3, 0.004


def measure_traits(pool: Pool) -> Floats32:
    """Return the (series, `TRAITS`, channels)."""
    traits = np.zeros((len(pool), len(TRAITS), pool.series.channels), np.float32)
    # Some data spike at certain steps, such as where a machine switches. A spike elsewhere shows at a smaller size.
    _, sample = next(pool.batches(draw_sample(pool.train_size)))
    nearby = maximum_filter1d(_spikes(pool.scaled(sample)), 3 + sample.longest // 16, axis=1)
    usual = np.full(pool.series.shape[1:], np.inf)
    usual[: sample.longest] = np.maximum(np.quantile(nearby, _USUAL_SPIKES, axis=0, method="lower"), _LEAST_SPIKE)
    for places, batch in pool.batches(np.arange(len(pool))):
        traits[places] = _traits(batch, pool.scaled(batch).clip(-1e30, 1e30), usual[: batch.longest])
    return traits


def _spikes(scaled: Floats) -> Floats:
    """Measure how far each value stands out from both of its neighbours. Either end has only one."""
    padded = np.pad(scaled, ((0, 0), (1, 1), (0, 0)), "reflect")
    rise, fall = scaled - padded[:, :-2], scaled - padded[:, 2:]
    return np.where((rise > 0) == (fall > 0), np.nan_to_num(np.minimum(np.abs(rise), np.abs(fall))), 0)


def _traits(batch: SeriesSet, scaled: Floats, usual_spikes: Floats) -> Floats:
    lengths, values = batch.lengths[:, None], batch.values
    size = np.nanstd(scaled, axis=1) + 1e-3
    changes = np.diff(scaled, axis=1)
    # The padding sorts last, so the median is read at half of each series' own length.
    bends = np.sort(np.abs(np.diff(changes, axis=1)), axis=1) if batch.longest > 2 else np.zeros_like(scaled)
    usual_bend = np.nan_to_num(bends[np.arange(len(batch)), (batch.lengths - 2).clip(0) // 2])
    spikes = _spikes(scaled)
    steps = np.arange(1, batch.longest)[:, None]
    stillness = (steps - np.maximum.accumulate(np.where(changes != 0, steps, 0), axis=1)).max(axis=1, initial=0)
    top, bottom = ((values == extreme(values, axis=1, keepdims=True)).sum(axis=1) for extreme in (np.nanmax, np.nanmin))
    # A signal of a few levels, such as on and off, rests at its extremes without being clipped.
    top, bottom = np.where(count_levels(values) > np.minimum(12, lengths / 4), [top, bottom], 0)
    # Each lower bound is a size below which a difference is of no concern.
    traits = [
        np.log(size),
        -np.log(size),
        np.abs(np.nanmean(scaled, axis=1)),
        np.log(np.maximum(usual_bend / size, 0.06)),
        np.log(np.maximum(stillness, 1.5 + 0.06 * lengths) / (1.5 + 0.06 * lengths)),
        np.log(np.maximum(np.maximum(top, bottom), 1.5 + 0.04 * lengths) / (1.5 + 0.04 * lengths)),
        np.log(np.maximum(np.minimum(top, bottom), 1.5 + 0.02 * lengths) / (1.5 + 0.02 * lengths)),
        np.log(np.maximum(spikes.max(axis=1), _LEAST_SPIKE)),
        np.log(np.maximum((spikes / usual_spikes).max(axis=1), 1)),
    ]
    return np.stack(traits, axis=1)


def measure_shapes(pool: Pool, rows: Indices, transformer: PartsTransformer) -> Floats32:
    """Return the log of the features' norm, which grows as a series matches parts unlike the rest: (series, 1)."""
    norms = [np.linalg.norm(transformer.describe(batch), axis=1) for _, batch in pool.batches(rows)]
    return np.log(np.concatenate(norms) + np.float32(1e-3))[:, None]


def excess(values: Floats32, trait: Trait, reference: Indices, codes: Indices) -> Floats:
    """Measure how far each series lies past the fence that the rows `reference` set, in margins.

    `values` are (series, channels). What is usual in a series' own class is no excess, however rare that class is.
    """
    if len(reference) < 3:
        return np.full(len(values), -np.inf)
    low, high = np.quantile(values[reference], _BULK, axis=0)
    room = _room(trait, (high - low) / 2, len(reference))
    past = values - high - room
    worst = np.sort(past.max(axis=1)[reference])
    # Where the series thin out slowly, the data have a long tail, and the fence moves out until it stands clear.
    shift, band, tail = 0.0, _BAND * trait.margin, max(_LEAST_TAIL, round(_TAIL_SHARE * len(reference)))
    while (last := np.searchsorted(worst, shift, "right") - tail) >= 0 and worst[last] + band > shift:
        shift = worst[last] + band
    past -= shift
    for code in np.unique(codes[(past > 0).any(axis=1) & (codes >= 0)]):
        middle = np.median(values[codes == code], axis=0)
        own = values[codes == code] - middle
        # A class that lies apart from the rest has its own spread.
        own_room = _room(trait, 1.5 * np.median(np.abs(own), axis=0) * (middle > high), len(own))
        past[codes == code] = np.minimum(past[codes == code], own - np.maximum(room, own_room))
    return past.max(axis=1) / trait.margin


def _room(trait: Trait, spread: Floats, count: int) -> Floats:
    """Few series show less of the spread than there is, so they get more room."""
    return trait.spreads * spread * (1 + 4 / np.sqrt(count)) + trait.margin
