"""Older model files are brought to today's format here, one version at a time, before anything else reads them."""

from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight import registry
from tsinsight.classification.parts import Probes, range_of
from tsinsight.data.checks import check_series
from tsinsight.data.preprocessing import Shape
from tsinsight.features.describe import features_of
from tsinsight.features.table import Parts
from tsinsight.features.views import BAND, framing_of
from tsinsight.support.limits import MAX_LENGTH

Header: TypeAlias = dict[str, Any]  # JSON from a file, which may hold anything
Arrays: TypeAlias = dict[str, NDArray[Any]]

_RENAMED_IN_3 = {"pieces": "shapelets", "piece_values": "shapelet_values", "weights": "coef", "intercepts": "intercept"}


def migrate(header: Header, arrays: Arrays) -> None:
    """Change both in place. Raise KeyError, TypeError or ValueError for what no release has written."""
    for step in (_from_version_1, _from_version_2)[header["version"] - 1 :]:
        step(header, arrays)


def _from_version_1(header: Header, arrays: Arrays) -> None:
    """It knew DTW alone, and no names of columns or channels."""
    metric = header["metric"]
    if not isinstance(metric, str):
        header["metric"] = {"measure": "dtw", "window": metric["radius"], "normalize": metric["normalize"]}
    header.update(columns=[], channel_names=[])


def _from_version_2(header: Header, arrays: Arrays) -> None:
    """It knew no sampling rate, gave every model the probes' arrays, and left a parts model its prototypes."""
    header["sample_rate"] = None
    if isinstance(header["metric"], dict):  # what was not stated meant channels last, not today's default
        header["metric"].setdefault("channels_first", False)
    is_parts = header["classifier"] == "parts"
    if is_parts:
        _complete_parts(header, arrays)
    if "typical_scores" in arrays:
        stride, centres, sharpness = (arrays.pop(f"typical_{name}") for name in ("stride", "centres", "sharpness"))
        if is_parts:
            arrays.update(probe_centres=centres, probe_sharpness=sharpness)
            is_sound = stride.shape == () and stride == Probes(_parts_of(arrays), centres, sharpness).stride
        else:
            is_sound = stride.shape == () and stride == 0 and (centres.ndim, sharpness.shape) == (2, (0,))
        if not is_sound:
            raise ValueError("its probes do not fit the rest.")


def _complete_parts(header: Header, arrays: Arrays) -> None:
    """Work out what version 3 holds in place of the prototypes. Those stay, so that the model opens whole."""
    arrays.update({new: arrays.pop(old) for old, new in _RENAMED_IN_3.items()})
    values, settings = arrays["prototypes"], dict(header["metric"])
    series = check_series(values, "the prototypes", channels=values.shape[2] if values.ndim == 3 else 1)
    bands = framing_of(min(int(arrays["length"]), MAX_LENGTH)).bands
    arrays["band_means"] = np.zeros((series.channels, bands), np.float32)
    if arrays["views"].shape[1:] != (3,):
        raise ValueError("its views do not fit the rest.")
    arrays["views"] = np.insert(arrays["views"], BAND, 0, axis=1)
    parts = _parts_of(arrays)
    parts.check(series.channels, len(series))
    preprocessor = registry.MEASURES[settings.pop("measure")].build(**settings).preprocessor(series)
    arrays["feature_means"] = features_of(parts, preprocessor.apply(series), 1).mean(axis=0)
    arrays.update(value_range=range_of(series), shape=np.array(Shape.of(series)))


def _parts_of(arrays: Arrays) -> Parts:
    return Parts.from_arrays({field.name: arrays[field.name] for field in fields(Parts)})
