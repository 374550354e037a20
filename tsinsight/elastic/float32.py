"""Distances in float32, which has twice the lanes.

An offset or a unit costs nothing. Let M be the farthest that a value of a pair lies from the middle of its channel's
range, and P the sum of the two lengths times the channels. A distance d is off by at most

    2^-23 ((P + 8) d + sqrt(P) M)   for DTW, ADTW and WDTW
    2^-23 ((P + 8) d + 3 P M)       for MSM, TWE and ERP

Near-ties may change their order, but a search still gives the matrix's answers. What float32 cannot hold, such as a
far value or WDTW once steepness times length passes 92, is computed in float64, as are "auto" and warping paths.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.engine import Engine, Skip, new_lists, new_matrix
from tsinsight.elastic.frame import LARGEST, Frame, peaks
from tsinsight.elastic.measure import Alignment

_WIDEST = 2.0**13  # of a channel's extent over its usual deviation; float32 then keeps 12 bits of that deviation
_SAMPLED_STEPS = 1024


@dataclass(frozen=True)
class Float32Engine:
    """The frame comes from the series alone, and each query is judged alone, so no result depends on the batch."""

    exact: Engine  # for what float32 cannot hold
    narrow: Engine
    frame: Frame
    longest: float  # the longest query that the measure allows in float32

    @classmethod
    def of(cls, series: SeriesSet, alignment: Alignment, build: Callable[[SeriesSet, Alignment], Engine]) -> Engine:
        exact, frame = build(series, alignment), Frame.of(series)
        if frame is None or not _resolves(frame, series):
            return exact
        if not (framed := _in_frame(alignment, frame)).measure.longest_in_float32():
            return exact
        return cls(exact, build(frame.apply(series), framed), frame, framed.measure.longest_in_float32())

    @property
    def series(self) -> SeriesSet:
        return self.exact.series

    def cells(self, queries: SeriesSet) -> int:
        return self.exact.cells(queries)

    def retuned(self, alignment: Alignment) -> Engine:
        framed = _in_frame(alignment, self.frame)
        if not (longest := framed.measure.longest_in_float32()):
            return self.exact.retuned(alignment)
        return Float32Engine(self.exact.retuned(alignment), self.narrow.retuned(framed), self.frame, longest)

    def matrix(self, queries: SeriesSet | None = None) -> Floats:
        parts = self._divide(self.series if queries is None else queries)
        if len(parts) == 1:
            engine, part, _, unit = parts[0]
            out = engine.matrix(None if queries is None else part)
            out *= unit
            return out
        out = new_matrix(sum(len(part) for _, part, _, _ in parts), len(self.series))
        for engine, part, rows, unit in parts:
            out[rows] = engine.matrix(part) * unit
        return out

    def nearest(self, queries: SeriesSet, k: int, skip: Skip | None = None) -> tuple[Floats, Indices]:
        distances, indices = new_lists(len(queries), k)
        for engine, part, rows, unit in self._divide(queries):
            found, indices[rows] = engine.nearest(part, k, None if skip is None else skip[rows])
            distances[rows] = found * unit
        return distances, indices

    def to_candidates(self, queries: SeriesSet, candidates: Indices) -> Floats:
        out = np.empty(candidates.shape)
        for engine, part, rows, unit in self._divide(queries):
            out[rows] = engine.to_candidates(part, candidates[rows]) * unit
        return out

    def _divide(self, queries: SeriesSet) -> list[tuple[Engine, SeriesSet, Indices | slice, float]]:
        """Per precision that is needed: the engine, its queries, their rows, and the unit of its distances."""
        framed = self.narrow.series if queries is self.series else self.frame.apply(queries)
        fits = (peaks(framed) <= LARGEST) & (np.maximum(queries.lengths, self.series.longest) <= self.longest)
        if fits.all():
            return [(self.narrow, framed, slice(None), 1 / self.frame.scale)]
        if not fits.any():
            return [(self.exact, queries, slice(None), 1.0)]
        narrow, wide = np.flatnonzero(fits), np.flatnonzero(~fits)
        return [(self.narrow, framed[narrow], narrow, 1 / self.frame.scale), (self.exact, queries[wide], wide, 1.0)]


def _resolves(frame: Frame, series: SeriesSet) -> bool:
    """Tell whether the usual values stay apart in the frame, which one spike can stretch until they all are equal."""
    draws = np.arange(min(_SAMPLED_STEPS, series.values[:, :, 0].size))
    rows = draws * len(series) // len(draws)
    sample = series.values[rows, (draws * 0.618034 % 1 * series.lengths[rows]).astype(np.intp)]
    middle = np.sort(sample, axis=0)[len(sample) // 2]
    deviations = np.sort(np.abs(sample - middle), axis=0)
    equal = (deviations == 0).sum(axis=0)
    usual = deviations[(equal + len(sample) - 1) // 2, np.arange(series.channels)]  # the median of those above 0
    is_apart = np.abs(frame.centre - middle) <= _WIDEST * usual
    return bool((is_apart | (usual == 0)).all() and (not usual.any() or usual.max() * frame.scale * _WIDEST >= 1))


def _in_frame(alignment: Alignment, frame: Frame) -> Alignment:
    return replace(alignment, measure=alignment.measure.in_frame(frame.centre, frame.scale))
