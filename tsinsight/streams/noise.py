"""Normalising blows a resting sensor's noise up to the size of a gesture. This tells such windows from real ones."""

import numpy as np

from tsinsight.classification.base import Classifier
from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.series import Floats, SeriesSet

_DEVIATIONS, _WIDEST_TOLERANCE = 3.0, 0.4  # white noise's own whiteness varies by one over the root of its size
_MARGIN = 1.1  # over a class's whitest prototype
_FEWEST_SERIES = 3  # fewer cannot vouch that noise belongs to their class


def whiteness_of(normalised: SeriesSet) -> Floats:
    """Return half of von Neumann's ratio, in the mean of the channels that vary: 1 for white noise, 0 if smooth."""
    squares = np.square(np.diff(normalised.values, axis=1, prepend=normalised.values[:, :1]))
    by_channel = np.nancumsum(squares, axis=1)[:, -1]  # in one fixed order, so that the batch changes no bit
    varying = np.maximum(1, np.count_nonzero(by_channel, axis=1))
    return by_channel.cumsum(axis=1)[:, -1] / (2 * varying * normalised.lengths)


def noise_limits(model: Classifier) -> Floats | None:
    """Return the whiteness past which a window is noise, for each class; None if the model needs no such test.

    Typicality has one limit of roughness for all classes, which two noisy series lift. Probes need none.
    """
    if not model.preprocessor_.normalize or isinstance(model, PartsClassifier):
        return None
    typicality, own = model.require_typicality(), whiteness_of(model.preprocessor_.rescale(model.index_.series))
    tolerance = min(_DEVIATIONS / np.sqrt(typicality.window * len(typicality.floors)), _WIDEST_TOLERANCE)
    vouches = (typicality.sizes[model.codes_] >= _FEWEST_SERIES) | (np.abs(own - 1) > tolerance)
    limits = np.full(len(model.classes_), 1 - tolerance)
    np.maximum.at(limits, model.codes_[vouches], _MARGIN * own[vouches])
    return limits
