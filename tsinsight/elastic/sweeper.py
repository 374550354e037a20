"""Sizes what the kernels need for one measure and band."""

from dataclasses import dataclass

import numpy as np

from tsinsight.data.series import SeriesSet
from tsinsight.elastic.block import Block
from tsinsight.elastic.measure import Measure, Recurrence
from tsinsight.simd.vectors import empty_vectors

PAIR_OVERHEAD = 64  # what a pair costs beside its cells, in cells


@dataclass(frozen=True)
class Sweeper:
    """Its methods take series as the measure has laid them out, and work in the precision of those."""

    measure: Measure
    window: int | None
    channels: int  # before laying out

    def radius(self, queries: SeriesSet, series: SeriesSet) -> int:
        widest = max(queries.longest, series.longest)
        return widest if self.window is None else min(self.window, widest)

    def cells(self, queries: SeriesSet, series: SeriesSet) -> int:
        """About how much work one pair is, at most."""
        spread = max(queries.longest, series.longest) - min(queries.shortest, series.shortest)
        width = min(series.longest, 2 * self.radius(queries, series) + 1 + spread)
        return queries.longest * width * series.channels + PAIR_OVERHEAD

    def recurrence(self, queries: SeriesSet, series: SeriesSet) -> Recurrence:
        return self.measure.recurrence(series.values.dtype.type, max(queries.longest, series.longest))

    def block(self, queries: SeriesSet, series: SeriesSet) -> Block:
        precision, stride = series.values.dtype, series.channels
        size = (series.longest + 1) * stride  # the sweep looks one step ahead
        vectors = empty_vectors(size + series.longest + 1, dtype=precision)
        members, lengths, extent = np.zeros((3, vectors.shape[1]), np.intp)
        is_unconstrained = self.radius(queries, series) == max(queries.longest, series.longest)
        has_one_band = is_unconstrained or series.shortest == series.longest
        barrier = None if has_one_band else empty_vectors(queries.longest + series.longest, dtype=precision)
        counts = (1, stride, self.channels) if self.measure.aligns_channels_apart else (self.channels, stride, 1)
        compared, numbers, passes = (None if count == 1 else count for count in counts)
        return Block(members, lengths, extent, vectors[:size], vectors[size:], compared, numbers, passes, barrier)
