"""Copies are equal series, or series that differ by rounding or by far less than series otherwise do.

The parts magnify the roughness that rounding adds, so candidates come from a sketch of the values themselves.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tsinsight.audit.pool import Pool, count_levels
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.features.transformer import Projection, draw_sample
from tsinsight.neighbors.parts_distance import VectorIndex

_CANDIDATES = 8
_COMPONENTS, _SKETCH_ROWS, _SKETCH_VALUES = 32, 512, 2**22
_LEAST_VALUES = 8  # shorter series are nearly equal by chance
_MANY_LEVELS = 40
# A near copy's distance, as a share of the series' own deviation:
_CERTAIN, _MOST_GAP = 3e-5, 0.1
# As a share of the distance to the last candidate, if the difference looks like noise, and if not:
_NOISY_GAP, _SMOOTH_GAP = 0.13, 0.01
_CLUMPED_GAP = 0.01  # of that distance's median, for noisy copies so many that they are each other's last candidates


def sets_of_copies(pool: Pool, n_jobs: int | None, search: str) -> Indices:
    """Give each series the first row of its set of copies, which may be itself."""
    rows = np.flatnonzero((pool.twins == np.arange(len(pool))) & ~pool.is_flat)
    if len(rows) < 2:
        return pool.twins
    pairs = _near_copies(pool, rows, _candidates(pool, rows, n_jobs, search))
    links = coo_array((np.ones(len(pairs[0])), pairs), shape=(len(pool), len(pool)))
    numbers = connected_components(links, directed=False)[1]
    return np.unique(numbers, return_index=True)[1][numbers[pool.twins]]


def likeness(pool: Pool, rows: Indices, others: Indices) -> Floats:
    """Score pairs of copies: 1 if they are equal, else 1 less their distance over their deviation."""
    scores, near = np.ones(len(rows)), np.flatnonzero(pool.twins[rows] != pool.twins[others])
    for places, batch in pool.batches(rows[near]):
        own, other = pool.scaled(batch), pool.scaled(pool.series[others[near[places]]])
        scores[near[places]] = np.clip(1 - _rms(own - other) / _deviation(own), 0.5, 0.999)
    return scores


@dataclass(frozen=True, eq=False)
class _Sketch:
    """A sketch holds the leading principal components of a series' values. It stands in for an index's projection."""

    pool: Pool
    centre: Floats
    axes: Floats  # (values, components)

    @classmethod
    def of(cls, pool: Pool, rows: Indices) -> "_Sketch":
        count = min(_SKETCH_ROWS, max(_COMPONENTS, _SKETCH_VALUES // (pool.series.longest * pool.series.channels)))
        sample = _flattened(pool, pool.series[rows[draw_sample(len(rows))[:count]]])
        centre = np.median(sample, axis=0)
        sample -= centre
        sample /= np.linalg.norm(sample, axis=1, keepdims=True).clip(1e-12)  # so that no outlier takes all the axes
        vectors = np.linalg.eigh(sample @ sample.T)[1][:, ::-1][:, :_COMPONENTS]
        return cls(pool, centre, np.linalg.qr(sample.T @ vectors)[0])

    def unit_vectors(self, series: SeriesSet, n_jobs: int | None) -> Floats32:
        """These keep their lengths, despite the name by which the index asks for them."""
        return series.gather(
            lambda batch: ((_flattened(self.pool, batch) - self.centre) @ self.axes).astype(np.float32)
        )


def _flattened(pool: Pool, batch: SeriesSet) -> Floats:
    values = np.zeros((len(batch), *pool.series.shape[1:]))
    values[:, : batch.longest] = np.nan_to_num(pool.scaled(batch)).clip(-1e12, 1e12)
    return values.reshape(len(batch), -1)


def _candidates(pool: Pool, rows: Indices, n_jobs: int | None, search: str) -> Indices:
    """List the nearest of `rows` to each of them."""
    sketch = cast(Projection, _Sketch.of(pool, rows))
    index = VectorIndex.of(pool.series, pool.series, Preprocessor(), sketch, n_jobs, search)
    among = None if len(rows) == len(pool) else rows
    return index.nearest(min(_CANDIDATES, len(rows) - 1), among, among)[1]


def _near_copies(pool: Pool, rows: Indices, candidates: Indices) -> tuple[Indices, Indices]:
    """Confirm candidates on the series themselves, and return the pairs."""
    gaps, deviations = np.empty(candidates.shape), np.empty(len(rows))
    for places, batch in pool.batches(rows):
        own = _flattened(pool, batch)
        deviations[places] = _deviation(pool.scaled(batch))
        for column, others in enumerate(candidates[places].T):
            differences = own - _flattened(pool, pool.series[others])
            squares = np.einsum("sv,sv->s", differences, differences)
            gaps[places, column] = np.sqrt(squares / (batch.lengths * batch.channels))

    lengths, reaches = pool.series.lengths, gaps.max(axis=1)
    is_close = (gaps <= _MOST_GAP * deviations[:, None]) & (lengths[candidates] == lengths[rows, None])
    is_close &= ~pool.overlap(rows[:, None], candidates) & (lengths[rows, None] * pool.series.channels >= _LEAST_VALUES)
    owners, others, gaps = is_close.nonzero()[0], candidates[is_close], gaps[is_close]
    is_copy, usual = gaps <= _CERTAIN * deviations[owners], np.median(reaches)
    noisy_gaps = np.clip(_NOISY_GAP * reaches[owners], _CLUMPED_GAP * usual, _NOISY_GAP * usual)
    smooth_gaps = _SMOOTH_GAP * np.minimum(reaches[owners], usual)
    for places, batch in pool.batches(rows[owners]):
        other = pool.series[others[places]]
        is_copy[places] |= _is_rounded(batch, other)
        if len(near := np.flatnonzero(gaps[places] < noisy_gaps[places])):
            at, first, second = places.start + near, pool.scaled(batch[near]), pool.scaled(other[near])
            is_noise = _usual_step(first - second) > 0.7 * gaps[at]  # white noise gives 0.95
            # Series of few levels, such as on and off, have few ways to differ, and so meet by chance.
            levels = np.maximum(count_levels(first), count_levels(second)).max(axis=1)
            is_rich = levels >= np.minimum(_MANY_LEVELS, batch.lengths[near] / 2)
            is_copy[at] |= is_rich & (is_noise | (gaps[at] < smooth_gaps[at]))
    return rows[owners[is_copy]], others[is_copy]


def _is_rounded(series: SeriesSet, others: SeriesSet) -> NDArray[np.bool_]:
    """Flag the pairs in which one is the other, rounded to some number of decimals."""
    first, second = (np.nan_to_num(side.values).reshape(len(side), -1) for side in (series, others))
    gaps = np.abs(first - second)
    # Rounding moves no value by more than half a step, and a coarser grid lies on the finest that allows the gaps.
    steps = 10 ** np.ceil(np.log10(1.99 * gaps.max(axis=1, keepdims=True).clip(1e-300)))
    on_grid = [np.isclose(side / steps, np.rint(side / steps), 1e-7, 1e-4).all(axis=1) for side in (first, second)]
    return (on_grid[0] != on_grid[1]) & (np.count_nonzero(gaps, axis=1) >= _LEAST_VALUES)


def _rms(values: Floats) -> Floats:
    return np.sqrt(np.nanmean(values**2, axis=(1, 2)))


def _deviation(values: Floats) -> Floats:
    return _rms(values - np.nanmean(values, axis=1, keepdims=True))


def _usual_step(values: Floats) -> Floats:
    """Return the median change from step to step, in the channel where that is largest."""
    return np.nanmedian(np.abs(np.diff(values, axis=1)), axis=1).max(axis=1)
