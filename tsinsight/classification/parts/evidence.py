"""Where in a series the parts classifier found the reasons for its answer."""

from typing import NamedTuple

import numpy as np

from tsinsight.classification.parts.learned import WeighedParts
from tsinsight.classification.state import Prototypes
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.describe import features_of, view_of
from tsinsight.features.pieces import FLAT, POINTS, stride_of
from tsinsight.features.quantiles import START, STOP
from tsinsight.features.table import VIEW, Parts
from tsinsight.features.views import SPECTRUM

_MOST_CONTRASTED = 200  # prototypes


class Evidence(NamedTuple):
    """What speaks for a class, in logits. A part's share is spread evenly over the steps that it reads."""

    by_step: Floats  # (steps, channels)
    in_spectrum: float  # which lies at no step


def evidence_for(code: int, series: SeriesSet, learned: WeighedParts, prototypes: Prototypes) -> Evidence:
    """For one series in the metric's view, against the other classes."""
    parts, steps = learned.parts, series.longest
    shares = _shares(code, series, learned, prototypes)
    channels, kinds, _ = parts.views[np.concatenate([parts.pieces[:, VIEW], parts.quantiles[:, VIEW]])].T
    starts, stops = stretches_of(parts, series)
    changes, is_placed = np.zeros((parts.length + 1, series.channels)), kinds != SPECTRUM
    density = is_placed * shares / (stops - starts)
    np.add.at(changes, (starts, channels), density)
    np.add.at(changes, (stops, channels), -density)
    # The parts see the series stretched to their own length.
    by_step = changes.cumsum(axis=0)[np.rint(np.linspace(0, parts.length - 1, steps)).astype(np.intp)]
    return Evidence(by_step * parts.length / steps, float(shares[~is_placed].sum()))


def _shares(code: int, series: SeriesSet, learned: WeighedParts, prototypes: Prototypes) -> Floats:
    """For each part, how much more it lifts the class in this series than in the prototypes of other classes."""
    parts, known, bound = learned.parts, prototypes.reference.series, prototypes.reference.elastic()
    assert known is not None
    others = np.flatnonzero(prototypes.codes != code)
    others = others[:: -(-len(others) // _MOST_CONTRASTED) or 1]
    features = features_of(parts, series, 1)[0].astype(np.float64)
    # Without such a prototype, the contrast is a series in which nothing matches: a flat one.
    flat = SeriesSet(parts.levels[None, None, :, 0].copy(), np.ones(1, np.intp))
    contrast = bound.view.apply(known[others]) if len(others) else flat
    usual = features_of(parts, contrast, bound.backend.n_jobs).mean(axis=0)
    weights = learned.weights.astype(np.float64)
    lifts = weights[:, code] - (weights.sum(axis=1) - weights[:, code]) / max(1, weights.shape[1] - 1)
    return np.add.reduceat((features - usual) * lifts, np.cumsum(parts.sizes) - parts.sizes)


def stretches_of(parts: Parts, series: SeriesSet) -> tuple[Indices, Indices]:
    """The steps that each part reads, at the parts' length: a quantile's stretch, and where a piece correlates best."""
    middles = np.empty(len(parts.pieces), np.intp)
    for view in np.unique(parts.pieces[:, VIEW]):
        channel, kind, width = parts.views[view].tolist()
        points = parts.gains[view] * view_of(series, parts.length, parts.levels, channel, kind, width)[0]
        places, reach = np.arange(0, len(points), stride_of(width)), width * (POINTS // 2)
        windows = np.pad(points, reach)[places[:, None] + width * np.arange(POINTS)]
        windows -= windows.mean(axis=1, keepdims=True)
        windows /= np.sqrt((windows**2).sum(axis=1, keepdims=True) + FLAT)
        rows = parts.pieces[:, VIEW] == view
        middles[rows] = places[(windows @ parts.piece_values[rows].T).argmax(axis=0)]

    reaches = parts.views[parts.pieces[:, VIEW], 2] * (POINTS // 2)
    _, kinds, widths = parts.views[np.concatenate([parts.pieces[:, VIEW], parts.quantiles[:, VIEW]])].T
    starts = np.concatenate([middles - reaches, parts.quantiles[:, START]])
    stops = np.concatenate([middles + reaches + 1, parts.quantiles[:, STOP]])
    stops += np.where(kinds == SPECTRUM, 0, kinds * widths)  # each difference looks one width ahead
    return starts.clip(0, parts.length - 1), stops.clip(1, parts.length)
