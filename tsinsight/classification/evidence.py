"""This finds where in a series the parts classifier saw the reasons for its answer.

A part's weight is its features, less their mean over the training set, times the head's weights for the answer, less
their mean over the other classes. It is spread over a quantile's stretch, or over the window where a piece correlates
best.
"""

from typing import NamedTuple

import numpy as np

from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.describe import features_of, view_of
from tsinsight.features.quantiles import START, STOP
from tsinsight.features.shapelets import FLAT, POINTS, stride_of
from tsinsight.features.similarities import TINY
from tsinsight.features.table import Parts
from tsinsight.features.views import SPECTRUM, VIEW, WIDTH, framing_of


class Evidence(NamedTuple):
    """This speaks for a class, in logits. A part's share is spread evenly over the steps that it reads."""

    by_step: Floats  # (steps, channels)
    in_spectrum: float  # which lies at no step


def evidence_for(code: int, series: SeriesSet, model: PartsClassifier) -> Evidence:
    """Weigh one preprocessed series for a class, against the others."""
    parts, steps = model.parts_, series.longest
    shares = _shares(code, series, model)
    channels, _, kinds, _ = parts.own_views.T
    starts, stops = intervals_of(parts, series)
    changes, is_placed = np.zeros((parts.length + 1, series.channels)), kinds != SPECTRUM
    density = is_placed * shares / (stops - starts)
    np.add.at(changes, (starts, channels), density)
    np.add.at(changes, (stops, channels), -density)
    # The parts see the series stretched to their own length.
    by_step = changes.cumsum(axis=0)[np.rint(np.linspace(0, parts.length - 1, steps)).astype(np.intp)]
    return Evidence(by_step * parts.length / steps, float(shares[~is_placed].sum()))


def _shares(code: int, series: SeriesSet, model: PartsClassifier) -> Floats:
    """Say how much more each part lifts the class in this series than in the training set's mean."""
    parts, features = model.parts_, features_of(model.parts_, series, 1)[0].astype(np.float64)
    gaps, weights = features - model.feature_means_, model.coef_.astype(np.float64)
    if (similarities := model.similarities_) is not None:
        # A similarity less that of the mean series is the cosine times this slope, and a cosine is a sum over features.
        components = gaps @ similarities.axes
        norm = np.sqrt(components @ components + TINY)
        cosines = similarities.vectors @ components / norm
        slopes = (2 + cosines) * (1 + (1 + cosines) ** 2) / 16
        weights += similarities.axes @ ((similarities.vectors.T * slopes) @ similarities.coef) / norm
    lifts = weights[:, code] - (weights.sum(axis=1) - weights[:, code]) / max(1, weights.shape[1] - 1)
    return np.add.reduceat(gaps * lifts, np.cumsum(parts.sizes) - parts.sizes)


def intervals_of(parts: Parts, series: SeriesSet) -> tuple[Indices, Indices]:
    """Return the steps that each part reads: a quantile's interval, and where a shapelet correlates best."""
    middles = np.empty(len(parts.shapelets), np.intp)
    for view in np.unique(parts.shapelets[:, VIEW]):
        width = int(parts.views[view, WIDTH])
        points = parts.gains[view] * view_of(parts, int(view), series)
        places, reach = np.arange(0, len(points), stride_of(width)), width * (POINTS // 2)
        windows = np.pad(points, reach)[places[:, None] + width * np.arange(POINTS)]
        windows -= windows.mean(axis=1, keepdims=True)
        windows /= np.sqrt((windows**2).sum(axis=1, keepdims=True) + FLAT)
        rows = parts.shapelets[:, VIEW] == view
        middles[rows] = places[(windows @ parts.shapelet_values[rows].T).argmax(axis=0)]

    reaches = parts.views[parts.shapelets[:, VIEW], WIDTH] * (POINTS // 2)
    _, bands, kinds, widths = parts.own_views.T
    starts = np.concatenate([middles - reaches, parts.quantiles[:, START]])
    stops = np.concatenate([middles + reaches + 1, parts.quantiles[:, STOP]])
    stops += np.where(kinds == SPECTRUM, 0, kinds * widths)  # each difference looks one width ahead
    # A band's steps are frames, which overlap by half.
    hop = parts.length / (framing_of(parts.length).frames + 1)
    starts = np.where(bands, np.floor(starts * hop), starts).astype(np.intp)
    stops = np.where(bands, np.ceil((stops + 1) * hop), stops).astype(np.intp)
    return starts.clip(0, parts.length - 1), stops.clip(1, parts.length)
