"""A sketch is a short vector of a series' local means. Like series have like sketches, so these guide searches."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet

_MOST_SEGMENTS, _LEAST_SEGMENTS, _MOST_NUMBERS = 32, 4, 128
_SAMPLE_SIZE = 256
_LARGEST = 1e6  # in usual deviations; it keeps squares within float32
_LEAF_SIZE = 32


def sketcher(series: SeriesSet) -> Callable[[SeriesSet], Floats32]:
    """Return a function that sketches a batch, in a frame in which float32 resolves these series."""
    segments = min(series.longest, _MOST_SEGMENTS, max(_LEAST_SEGMENTS, _MOST_NUMBERS // series.channels))
    sample = series[:: -(-len(series) // _SAMPLE_SIZE)].gather(partial(_local_means, segments))
    centre = np.median(sample, axis=0)
    deviations = np.abs(sample - centre)
    unit = float(np.median(deviations[deviations > 0])) if deviations.any() else 1.0
    return partial(_sketch, segments, centre, unit)


def _sketch(segments: int, centre: Floats, unit: float, batch: SeriesSet) -> Floats32:
    return ((_local_means(segments, batch) - centre) / unit).clip(-_LARGEST, _LARGEST).astype(np.float32)


def _local_means(segments: int, batch: SeriesSet) -> Floats:
    """Each series is cut into equal parts of its own length."""
    sums = np.zeros((len(batch), batch.longest + 1, batch.channels))
    np.cumsum(batch.values, axis=1, out=sums[:, 1:])
    edges = batch.lengths[:, None] * np.arange(segments + 1) // segments
    starts, rows = edges[:, :-1], np.arange(len(batch))[:, None]
    stops = np.maximum(edges[:, 1:], starts + 1)
    return ((sums[rows, stops] - sums[rows, starts]) / (stops - starts)[:, :, None]).reshape(len(batch), -1)


def locality_order(sketches: Floats32) -> Indices:
    """Order the rows so that like ones lie together: halve them along their longest axis, again and again.

    Every cut is at a multiple of 32 rows, so no block of lanes straddles one.
    """
    order, pending = np.arange(len(sketches)), [(0, len(sketches))]
    while pending:
        start, stop = pending.pop()
        if stop - start <= _LEAF_SIZE:
            continue
        rows, half = order[start:stop], -(-(stop - start) // (2 * _LEAF_SIZE)) * _LEAF_SIZE
        sample = sketches[rows[:: -(-len(rows) // _SAMPLE_SIZE)]]
        sample -= sample.mean(axis=0)
        axis = sample[np.einsum("sv,sv->s", sample, sample).argmax()]
        axis = np.sign(sample @ axis) @ sample  # a step of the power method, which an outlier cannot take over
        order[start:stop] = rows[np.argpartition(sketches[rows] @ axis, half - 1)]
        pending += [(start, start + half), (start + half, stop)]
    return order
