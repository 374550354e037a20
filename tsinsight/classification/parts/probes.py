"""The parts classifier's raw score: how far some of a series' features, the probes, lie from a class's means.

It needs neither prototypes nor an alignment, so rejecting costs a device little more than predicting.
"""

from dataclasses import replace

import numpy as np

from tsinsight.classification.typicality import Outline, Typicality
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.describe import features_of
from tsinsight.features.table import Parts

_MOST_PROBES = 128
_LEAST_GAP = 0.01  # features are of size 1, so one that varies less than this is not magnified further


def stride_for(features: int) -> int:
    """Every so-manyth feature is a probe. An odd number takes the four features of pieces in turn."""
    return -(-features // _MOST_PROBES) | 1


class Probes:
    def __init__(self, parts: Parts) -> None:
        self.stride = stride_for(parts.feature_count)
        is_probe = np.arange(parts.feature_count) % self.stride == 0
        is_needed = np.logical_or.reduceat(is_probe, np.cumsum(parts.sizes) - parts.sizes)
        self._parts, self._columns = parts.only(is_needed), np.flatnonzero(is_probe[np.repeat(is_needed, parts.sizes)])

    def __len__(self) -> int:
        return len(self._columns)

    def read(self, series: SeriesSet, n_jobs: int | None) -> Floats:
        """(series, probes)."""
        return np.ascontiguousarray(features_of(self._parts, series, n_jobs)[:, self._columns], np.float64)


def gaps_to_class(values: Floats, codes: Indices, typicality: Typicality) -> Floats:
    """The raw score of each row of probes, for its class in `codes`."""
    return (np.abs(values - typicality.centres.T[codes]) * typicality.sharpness).mean(axis=1)


def score_probes(parts: Parts, series: SeriesSet, codes: Indices, outline: Outline, n_jobs: int | None) -> Typicality:
    """From some training series, among which every class occurs."""
    probes = Probes(parts)
    values, sizes = probes.read(series, n_jobs), np.bincount(codes)
    centres = np.array([values[codes == code].mean(axis=0) for code in range(len(sizes))])
    has_classmates = sizes[codes] > 1
    if has_classmates.sum() > 2:
        values, codes = values[has_classmates], codes[has_classmates]
        # Each series is left out of its class's mean, and of the usual gap.
        gaps = np.abs(values - centres[codes]) * (sizes[codes] / (sizes[codes] - 1))[:, None]
        usual = gaps.mean(axis=0) + _LEAST_GAP
        raw = (gaps / ((gaps.sum(axis=0) - gaps) / (len(gaps) - 1) + _LEAST_GAP)).mean(axis=1)
    else:
        # Too few series have a classmate to be compared with. The way to the middle of all series stands in.
        gaps = np.abs(values - values.mean(axis=0))
        usual = gaps.mean(axis=0) + _LEAST_GAP
        raw = (gaps / usual).mean(axis=1)
    return replace(
        Typicality.of(raw, codes, outline),
        stride=probes.stride,
        centres=np.ascontiguousarray(centres.T, np.float32),
        sharpness=(1 / usual).astype(np.float32),
    )
