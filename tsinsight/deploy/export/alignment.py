"""The prototypes, and the measure that aligns a series with them."""

from dataclasses import asdict

import numpy as np

from tsinsight.classification.state import Prototypes
from tsinsight.data.series import SeriesSet
from tsinsight.deploy.export.input import InputFrame, add_input
from tsinsight.deploy.export.source import Source
from tsinsight.elastic.measure import Measure
from tsinsight.neighbors.elastic import BoundMetric
from tsinsight.neighbors.measures.adtw import AdtwMeasure
from tsinsight.neighbors.measures.dtw import DtwMeasure
from tsinsight.neighbors.measures.erp import ErpMeasure
from tsinsight.neighbors.measures.msm import MsmMeasure
from tsinsight.neighbors.measures.twe import TweMeasure
from tsinsight.neighbors.measures.wdtw import WdtwMeasure

# A measure's file in c/measures/, and what it asks of c/align.h. Its parameters become constants by their names.
_MEASURES: dict[type[Measure], tuple[str, set[str]]] = {
    DtwMeasure: ("dtw", {"SUMS_OF_SQUARES"}),
    AdtwMeasure: ("adtw", {"SUMS_OF_SQUARES"}),
    WdtwMeasure: ("wdtw", {"SUMS_OF_SQUARES", "LAG_WEIGHTS"}),
    MsmMeasure: ("msm", {"STEP_BEFORE"}),
    TweMeasure: ("twe", {"STEP_BEFORE", "DELETIONS"}),
    ErpMeasure: ("erp", {"DELETIONS", "BORDERS"}),
}
# In the frame, where values are of size 1. Unequal lengths make every path pay it, and a float would lose the rest.
_LARGEST_FLOAT_PARAMETER = 1e3
_LARGEST_PARAMETER = 1e100  # forbids a move as surely as any larger one, and its square is finite
_LEAST_FLOAT_WEIGHT = 1e-12
_LARGEST_EXPONENTS = {np.float32: 60.0, np.float64: 644.7}  # of WDTW's inverse weights; the latter is Python's


def _check_measure(metric: BoundMetric) -> None:
    if type(metric.alignment.measure) not in _MEASURES:
        names = ", ".join(name for name, _ in _MEASURES.values())
        raise ValueError(
            f"There is no C code for this model's measure ({type(metric.alignment.measure).__name__}). "
            f"Use one of {names}, or the parts classifier, which aligns nothing when it predicts."
        )


def add_alignment(source: Source, prototypes: Prototypes, longest: int) -> InputFrame:
    """`longest` is the longest series to expect."""
    metric, given = prototypes.reference.elastic(), prototypes.reference.series
    assert given is not None
    _check_measure(metric)
    frame, series = add_input(source, metric.view, given), metric.view.apply(given)
    _add_prototypes(source, SeriesSet(frame.apply(series.values), series.lengths))
    source.add_counts("codes", prototypes.codes)
    radius = series.longest if metric.alignment.radius is None else min(metric.alignment.radius, series.longest)
    source.define(PROTOTYPES=len(series), LONGEST_PROTOTYPE=series.longest, RADIUS=radius)
    _add_measure(source, metric.alignment.measure.in_frame(frame.centre, frame.scale), series, longest)
    if "LAG_WEIGHTS" in source.options:
        lags = min(longest, radius + 1 + longest - given.shortest)
        source.define(LAGS=lags, LARGEST_EXPONENT=source.real(_LARGEST_EXPONENTS[source.real]))
        source.reserve(source.real, lag_weights=lags)
        source.reserve(np.int32, weighed_for=1)
    return frame


def _add_prototypes(source: Source, series: SeriesSet) -> None:
    # A unit for each, so that one prototype's spike costs the others no digits.
    units = np.array([source.unit_for(peak) for peak in np.nanmax(np.abs(series.values), axis=(1, 2))])
    present = np.arange(series.longest) < series.lengths[:, None]
    source.add_in_units("prototypes", (series.values / units[:, None, None])[present])
    if source.is_int16:
        source.add_table("units", units)
    if series.shortest == series.longest:
        source.switch(EQUAL_LENGTHS=True)
    else:
        source.add_counts("starts", np.r_[0, series.lengths.cumsum()])


def _add_measure(source: Source, measure: Measure, series: SeriesSet, longest: int) -> None:
    template, options = _MEASURES[type(measure)]
    source.options |= options
    source.templates += ["cell", f"measures/{template}", "align"]
    parameters = {
        name: np.clip(value, -_LARGEST_PARAMETER, _LARGEST_PARAMETER) for name, value in asdict(measure).items()
    }
    is_steep = "LAG_WEIGHTS" in options and measure.least_weight(longest) < _LEAST_FLOAT_WEIGHT
    if is_steep or any(np.abs(value).max() > _LARGEST_FLOAT_PARAMETER for value in parameters.values()):
        source.real = np.float64
        source.switch(DOUBLE=True)
    for name, value in parameters.items():
        if value.ndim:
            source.add_table(name, value, source.real)
        else:
            source.define(**{name.upper(): source.real(value)})

    channels = 1 if measure.aligns_channels_apart else series.channels
    source.define(ALIGNED_CHANNELS=channels)
    source.reserve(source.real, row=series.longest + 1)
    source.reserve(np.float32, step=channels)
    if "STEP_BEFORE" in options:
        source.reserve(np.float32, step_before=channels)
    if "DELETIONS" in options:
        source.reserve(source.real, deletions=series.longest)
