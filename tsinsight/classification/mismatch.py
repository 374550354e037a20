"""Input in other units, or from another sensor, gets labels like any other. This tells when that has happened."""

import numpy as np

from tsinsight.classification.base import Classifier
from tsinsight.classification.parts import PartsClassifier, range_of
from tsinsight.data.series import Floats, SeriesSet

MOST_CHECKED = 100  # series, which is enough to tell nearly all from some
_NEARLY_ALL, _REJECT = 0.9, 0.05
_FEWEST_RANKED = 3  # fewer real series than this are too often all rejected by chance
_MARGIN = 0.5  # of the training range's width, on either side
_FEW_STEPS = 0.05
_MOST_CHANNELS = 6


def is_out_of_range(model: Classifier, series: SeriesSet) -> bool:
    """Tell whether nearly all series reach far beyond the training set's values, for a model to which that matters."""
    if model.preprocessor_.normalize:
        return False
    values, (low, middle, high) = series.values, _training_range(model)
    if model.preprocessor_.derivative:  # to which an offset is nothing
        values = values - np.nanmedian(values, axis=1, keepdims=True) + middle
    is_far = (values < low - _MARGIN * (high - low)) | (values > high + _MARGIN * (high - low))
    return bool((is_far.any(axis=2).sum(axis=1) > _FEW_STEPS * series.lengths).mean() >= _NEARLY_ALL)


def is_too_faint(model: Classifier, series: SeriesSet) -> bool:
    """Tell whether every series varies less than half as much as any training series, in every channel.

    Such series lie amid all classes, so typicality often passes them.
    """
    if model.preprocessor_.normalize:
        return False
    if model.typicality_ is None:
        least = np.nanstd(model.index_.series.values, axis=1).min(axis=0)
    else:
        least = model.typicality_.least_deviations
    return bool(least.any() and (np.nanstd(series.values, axis=1) < least / 2)[:, least > 0].all())


def is_atypical(model: Classifier, series: SeriesSet) -> bool:
    if model.why_no_typicality() or len(series) < _FEWEST_RANKED:
        return False
    typicality = model.require_typicality().of_series(model.preprocessor_.apply(series), model.nonconformity)
    return bool((typicality < _REJECT).mean() >= _NEARLY_ALL)


def describe_mismatch(model: Classifier, series: SeriesSet, source: str) -> str:
    """Show both ranges, for the channels in which they differ most."""
    (low, _, high), (known_low, _, known_high) = range_of(series), _training_range(model)
    gaps = (np.abs(low - known_low) + np.abs(high - known_high)) / np.maximum(known_high - known_low, 1e-300)
    lines = [f"Nearly all of {source} is unlike the training set. Check its units, its channels and its rate."]
    for channel in np.sort(np.argsort(-gaps, kind="stable")[:_MOST_CHANNELS]):
        name = repr(model.channel_names_[channel]) if model.channel_names_ else f"channel {channel}"
        lines.append(
            f"  {name}: {low[channel]:.4g} to {high[channel]:.4g} here, "
            f"{known_low[channel]:.4g} to {known_high[channel]:.4g} in training."
        )
    return "\n".join(lines)


def _training_range(model: Classifier) -> Floats:
    """The prototypes stand for the training set."""
    return model.value_range_ if isinstance(model, PartsClassifier) else range_of(model.index_.series)
