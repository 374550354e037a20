"""The classifiers that go by distance need their prototypes, their measure and their votes in the header."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from tsinsight.classification.base import Classifier
from tsinsight.classification.centrality import CentralityClassifier
from tsinsight.classification.hubness_aware import HubnessClassifier, weighs_by_distance
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.data.containers import as_floats
from tsinsight.data.series import SeriesSet
from tsinsight.deploy.export import instructions
from tsinsight.deploy.export.input import SATURATION, InputFrame, add_input
from tsinsight.deploy.export.source import Source
from tsinsight.elastic.measure import Measure
from tsinsight.neighbors.base import Index, Metric
from tsinsight.neighbors.elastic import ElasticMetric, as_elastic
from tsinsight.neighbors.estimator import as_metric
from tsinsight.neighbors.measures.adtw import AdtwMeasure
from tsinsight.neighbors.measures.dtw import DtwMeasure
from tsinsight.neighbors.measures.erp import ErpMeasure
from tsinsight.neighbors.measures.msm import MsmMeasure
from tsinsight.neighbors.measures.twe import TweMeasure
from tsinsight.neighbors.measures.wdtw import WdtwMeasure
from tsinsight.neighbors.reduction import ReducedIndex, check_reduction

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
_LARGEST_WEIGHT = 1e25  # of a hubness reduction; times a total, a float still holds it
_NEVER = -1e30  # for the log of 0
_NEGLIGIBLE = 17.0  # exp(-17) is below float32's rounding
_WEIGHT, _WEIGHT_IN_DOUBLE, _VOTE = 80, 2500, 70  # instructions, for one lag of WDTW and one hubness-aware vote
_SHARPNESS_RANGES = {np.float32: (1e-20, 1e30), np.float64: (1e-280, 1e300)}


def check_exportable(kind: type[Classifier], settings: dict[str, Any], metric: Metric) -> None:
    """Refuse a metric that the C code cannot follow for this classifier, which need not be fitted."""
    if not (isinstance(metric, ElasticMetric) and metric.measure_type in _MEASURES):
        names = ", ".join(name for name, _ in _MEASURES.values())
        raise ValueError(
            f"There is no C code for this model's measure ({metric.name}). "
            f"Use one of {names}, or the parts classifier, which measures no distance when it predicts."
        )
    if (reduction := check_reduction(metric.hubness)) is None:
        return
    if not reduction.is_local:
        reason, way_out = "it measures each query against the whole training set", "nicdm or local-scaling"
    elif kind is CentralityClassifier:
        reason, way_out = "centrality needs each query's own scale", "a classifier whose neighbours vote"
    elif reduction.saturates and kind is HubnessClassifier and weighs_by_distance(settings):
        reason, way_out = "votes that are weighed by distance need each query's own scale", "nicdm, or unweighted votes"
    else:
        return
    raise ValueError(f"This model cannot be exported to C with hubness={metric.hubness!r}: {reason}. Use {way_out}.")


def add_neighbors(source: Source, model: NeighborsClassifier, longest: int) -> InputFrame:
    frame = _add_alignment(source, model, longest)
    _add_search(source, model.index_, model.k_)
    source.templates.append("neighbors")
    return frame


def add_hubness(source: Source, model: HubnessClassifier, longest: int) -> InputFrame:
    frame = _add_alignment(source, model, longest)
    _add_search(source, model.index_, model.k_)
    # Votes come from small counts, so few differ. A list of those is exact, and mostly smaller than floats would be.
    values, places = np.unique(model.votes_, return_inverse=True)
    source.add_table("vote_values", values, np.float64)
    source.add_counts("vote_places", places)
    source.switch(WEIGHTED_VOTES=weighs_by_distance(model.settings_))
    if model.settings_["voting"] == "nhbnn":
        source.switch(CLASS_SIZES=True)
        with np.errstate(divide="ignore"):
            source.add_table("log_class_sizes", np.maximum(np.log(model.class_sizes_), _NEVER), np.float64)
    source.templates.append("hubness")
    source.instructions += _VOTE * model.k_ * len(model.classes_)
    return frame


def add_centrality(source: Source, model: CentralityClassifier, longest: int) -> InputFrame:
    classes = len(model.classes_)
    frame = _add_alignment(source, model, longest)
    is_possible = (np.bincount(model.codes_, minlength=classes) > 0) & np.isfinite(model.log_priors_)
    if not is_possible.any():
        raise ValueError("Every class with a prototype has a prior of 0, so this model gives all series one label.")
    source.add_counts("is_possible", is_possible)
    source.add_table("biases", np.where(is_possible, model.log_priors_ - model.log_norms_, 0), source.real)
    with np.errstate(over="ignore", divide="ignore"):
        sharpness = np.clip(0.5 / np.square(model.sigma_ * frame.scale), *_SHARPNESS_RANGES[source.real])
    source.define(
        SHARPNESS=source.real(sharpness),
        POWER=source.real(0.5 if model.settings_["graph"] == "symmetric" else 1),
        NEGLIGIBLE=source.real(_NEGLIGIBLE + math.log(len(model.codes_))),
    )
    source.reserve(source.real, nearest=classes, scores=classes)
    if model.settings_["costs"] is not None:
        costs = as_floats(model.settings_["costs"], "costs")
        source.switch(COSTS=True)
        source.add_table("costs", np.ldexp(costs, -np.frexp(np.abs(costs).max())[1]))
        source.reserve(np.float64, chances=classes)
    source.templates.append("centrality")
    return frame


def _add_search(source: Source, index: Index, k: int) -> None:
    _add_weights(source, index)
    source.define(K=int(k))
    source.switch(SEVERAL_NEIGHBORS=k > 1)
    source.reserve(source.real, totals=k)
    source.reserve(np.int32, neighbors=k)
    source.templates.append("search")


def _add_weights(source: Source, index: Index) -> None:
    """Prototypes rank by d / sqrt(scale), and the C code compares totals, which may be squares of d."""
    if not isinstance(index, ReducedIndex):
        return
    scales = index.statistics[:, 0]
    if scales.max() / _LARGEST_WEIGHT > scales.min():
        raise ValueError(
            "The prototypes' hubness scales span more than a C float holds. Remove outliers and near-duplicates."
        )
    source.switch(HUBNESS_WEIGHTS=True)
    source.add_table("hubness_weights", (scales.max() / scales) ** (1 if "SUMS_OF_SQUARES" in source.options else 0.5))


def _add_alignment(source: Source, model: Classifier, longest: int) -> InputFrame:
    """`longest` is the longest series to expect."""
    check_exportable(type(model), model.settings_, as_metric(model.metric_, allow_similarity=True))
    index = as_elastic(model.index_)
    given = index.series
    frame, series = add_input(source, index.preprocessor, given), index.prepared
    _add_prototypes(source, SeriesSet(frame.apply(series.values).clip(-SATURATION, SATURATION), series.lengths))
    source.add_counts("codes", model.codes_)
    radius = series.longest if index.alignment.radius is None else min(index.alignment.radius, series.longest)
    source.define(PROTOTYPES=len(series), LONGEST_PROTOTYPE=series.longest, RADIUS=radius)
    _add_measure(source, index.alignment.measure.in_frame(frame.centre, frame.scale), series, longest)
    if "LAG_WEIGHTS" in source.options:
        lags = min(longest, radius + 1 + longest - given.shortest)
        source.define(LAGS=lags, LARGEST_EXPONENT=source.real(_LARGEST_EXPONENTS[source.real]))
        source.reserve(source.real, lag_weights=lags)
        source.reserve(np.int32, weighed_for=1)
        # The weights are made anew whenever the longer series' length changes, which a longest query's never does.
        source.instructions += lags * (_WEIGHT_IN_DOUBLE if "DOUBLE" in source.options else _WEIGHT)
    steps, (name, _) = longest - 2 * index.preprocessor.derivative, _MEASURES[type(index.alignment.measure)]
    source.instructions += instructions.of_alignments(
        source, name, index.preprocessor, steps, series.lengths, series.channels
    )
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
    source.switch(SEVERAL_CHANNELS=channels > 1)
    source.reserve(source.real, row=series.longest + 1)
    source.reserve(np.float32, step=channels)
    if "STEP_BEFORE" in options:
        source.reserve(np.float32, step_before=channels)
    if "DELETIONS" in options:
        source.reserve(source.real, deletions=series.longest)
