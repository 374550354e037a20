"""What typicality, and the detector that rests on it, add to a header."""

import numpy as np

from tsinsight.classification.typicality import Typicality
from tsinsight.deploy.export.input import InputFrame
from tsinsight.deploy.export.source import Source

_LARGEST_SCORE = 1e30  # as in c/reject.h
_DETECTOR_FIELDS = 38  # the bytes of tsi_detector in c/detect.h, without its two arrays


def add_rejection(source: Source, typicality: Typicality, frame: InputFrame) -> int:
    """Returns the bytes that a program which only predicts leaves out."""
    if typicality.stride:
        _add_probes(source, typicality)
    for_prediction, limits = source.table_bytes, np.finfo(source.real)
    source.switch(TYPICALITY=True)
    source.define(TRAINING_SCORES=len(typicality.scores))
    source.add_table("training_scores", np.minimum(typicality.scores, _LARGEST_SCORE))
    unit = 1.0 if typicality.stride else frame.scale  # distances grow with the frame, and the parts' features do not
    usual = np.clip(typicality.scales * unit, limits.tiny, limits.max)
    source.add_table("usual_strangeness", usual, source.real)
    if typicality.roughness:
        source.switch(ROUGHNESS=True)
        source.define(ROUGHEST=np.float32(np.clip(typicality.roughness * frame.scale**2, 1e-37, 1e37)))
    if "NORMALIZE" in source.options:
        source.add_table("floors", typicality.floors)
    source.templates += ["reject", "detect"]
    return source.table_bytes - for_prediction


def _add_probes(source: Source, typicality: Typicality) -> None:
    """The parts classifier keeps no features, so it reads these as it predicts."""
    probes, classes = typicality.centres.shape
    unit = source.add_stored("probe_centres", typicality.centres)
    source.define(PROBES=probes, PROBE_STRIDE=int(typicality.stride), PROBE_UNIT=unit)
    source.add_table("probe_sharpness", typicality.sharpness)
    source.reserve(np.float32, strangeness=classes)


def detector_bytes(typicality: Typicality, channels: int) -> int:
    """Where an int has 32 bits."""
    size = 4 * int(typicality.window) * channels + _DETECTOR_FIELDS + len(typicality.scales)
    return size + -size % 4
