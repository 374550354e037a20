"""The C code reads a series through the metric's preprocessor, in a frame in which float32 loses least."""

import math
from dataclasses import dataclass

import numpy as np

from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Floats32, SeriesSet
from tsinsight.data.spikes import without_spikes
from tsinsight.deploy.export.source import Source

_LARGEST, _LEAST_RANGE = 1e38, 1e-36  # of raw values
_FEWEST_LEVELS = 100  # float32 values within the data's range
_WIDEST = 1e12  # of the frame, over a usual prototype's range; beyond it, that one's squares could vanish
SATURATION = 1e6  # in the frame, as in c/input.h


@dataclass(frozen=True, eq=False)
class InputFrame:
    """The C code sees the preprocessed values, less `centre` and times `scale`."""

    centre: Floats  # per channel
    scale: float

    def apply(self, viewed: Floats) -> Floats:
        return (viewed - self.centre) * self.scale


def add_input(
    source: Source, preprocessor: Preprocessor, prototypes: SeriesSet, least_extent: float = 0.0
) -> InputFrame:
    """`least_extent`, in preprocessed units, is how far values are known to reach, whatever the prototypes show."""
    channels = prototypes.channels
    source.switch(NORMALIZE=preprocessor.normalize, DERIVATIVE=preprocessor.derivative)
    source.templates.append("input")
    prototypes = without_spikes(prototypes)  # the C code saturates those
    raw = prototypes.values.reshape(-1, channels)
    if (peak := np.nanmax(np.abs(raw))) > _LARGEST:
        raise ValueError(
            f"The prototypes have values of size {peak:.1e}, which a C float cannot hold. Rescale the data."
        )
    origins = np.nanmedian(raw, axis=0).astype(np.float32)  # unlike the middle of the range, no spike moves it
    ranges = np.nanmax(np.abs(raw - origins), axis=0)
    if 0 < ranges.max() < _LEAST_RANGE:
        raise ValueError(f"The prototypes vary by {ranges.max():.1e}, which a C float cannot hold. Rescale the data.")
    _require_resolution(raw, origins)
    if preprocessor.normalize:
        source.reserve(np.float32, means=channels, deviations=channels)
        return InputFrame(np.zeros(channels), 1.0)

    means, deviations = map(np.array, preprocessor.scale or ((0.0,) * channels, (1.0,) * channels))
    _require_one_scale((prototypes.values - origins) / deviations)
    extent = max(float((ranges / deviations).max()), least_extent) or 1.0
    scale = math.ldexp(1.0, -math.frexp(extent)[1])  # a power of two rounds nothing
    source.add_table("origins", origins)
    source.add_table("gains", scale / deviations)
    return InputFrame(np.zeros(channels) if preprocessor.derivative else (origins - means) / deviations, scale)


def _require_one_scale(offsets: Floats) -> None:
    """Among few prototypes, wild values may be too many to count as spikes."""
    spans = (np.nanmax(offsets, axis=1) - np.nanmin(offsets, axis=1)).max(axis=1)
    sizes = np.nan_to_num(np.abs(offsets)).max(axis=2)
    if spans.any() and sizes.max() / _WIDEST > np.quantile(spans[spans > 0], 0.5, method="lower"):
        prototype, step = np.unravel_index(sizes.argmax(), sizes.shape)
        raise ValueError(
            f"Prototype {prototype} has a value at step {step} beside which a C float would lose all the others. "
            "Repair or remove that series, whose row is in the model's sample_indices_, and fit again."
        )


def _require_resolution(raw: Floats, origins: Floats32) -> None:
    spans = np.nanmax(raw, axis=0) - np.nanmin(raw, axis=0)
    is_coarse = (spans > 0) & (spans < _FEWEST_LEVELS * np.spacing(np.abs(origins)))
    if is_coarse.any():
        raise ValueError(
            f"The series lie near {origins[is_coarse.argmax()]:.3g}, where a C float is too coarse for them, "
            "so the header's labels would differ from Python's. Subtract that offset, in training and on the device."
        )
