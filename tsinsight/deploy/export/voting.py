"""The classifiers that go by distances to the prototypes."""

import math

import numpy as np

from tsinsight.classification.centrality import CentralityClassifier, GraphWeights
from tsinsight.classification.hubness_aware import HubnessClassifier, Votes, weighs_by_distance
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.classification.state import Learned, Prototypes, State
from tsinsight.data.containers import as_floats
from tsinsight.deploy.export.alignment import add_alignment
from tsinsight.deploy.export.hubness_reduction import add_weights
from tsinsight.deploy.export.input import InputFrame
from tsinsight.deploy.export.source import Source

_NEVER = -1e30  # for the log of 0
_NEGLIGIBLE = 17.0  # exp(-17) is below float32's rounding
_SHARPNESS_RANGES = {np.float32: (1e-20, 1e30), np.float64: (1e-280, 1e300)}


def add_neighbors(source: Source, state: State[NeighborsClassifier, Learned], longest: int) -> InputFrame:
    frame = add_alignment(source, state.prototypes, longest)
    _add_search(source, state.prototypes, state.settings.k)
    source.templates.append("neighbors")
    return frame


def add_hubness(source: Source, state: State[HubnessClassifier, Votes], longest: int) -> InputFrame:
    settings, learned = state.settings, state.learned
    frame = add_alignment(source, state.prototypes, longest)
    _add_search(source, state.prototypes, settings.k)
    # Votes come from small counts, so few differ. A list of those is exact, and mostly smaller than floats would be.
    values, places = np.unique(learned.votes, return_inverse=True)
    source.add_table("vote_values", values, np.float64)
    source.add_counts("vote_places", places)
    source.switch(WEIGHTED_VOTES=weighs_by_distance(settings))
    if settings.voting == "nhbnn":
        source.switch(CLASS_SIZES=True)
        with np.errstate(divide="ignore"):
            source.add_table("log_class_sizes", np.maximum(np.log(learned.class_sizes), _NEVER), np.float64)
    source.templates.append("hubness")
    return frame


def add_centrality(source: Source, state: State[CentralityClassifier, GraphWeights], longest: int) -> InputFrame:
    settings, learned, classes = state.settings, state.learned, len(state.prototypes.classes)
    frame = add_alignment(source, state.prototypes, longest)
    is_possible = (np.bincount(state.prototypes.codes, minlength=classes) > 0) & np.isfinite(learned.log_priors)
    if not is_possible.any():
        raise ValueError("Every class with a prototype has a prior of 0, so this model gives all series one label.")
    source.add_counts("is_possible", is_possible)
    source.add_table("biases", np.where(is_possible, learned.log_priors - learned.log_norms, 0), source.real)
    with np.errstate(over="ignore", divide="ignore"):
        sharpness = np.clip(0.5 / np.square(learned.sigma * frame.scale), *_SHARPNESS_RANGES[source.real])
    source.define(
        SHARPNESS=source.real(sharpness),
        POWER=source.real(0.5 if settings.graph == "symmetric" else 1),
        NEGLIGIBLE=source.real(_NEGLIGIBLE + math.log(len(state.prototypes))),
    )
    source.reserve(source.real, nearest=classes, scores=classes)
    if settings.costs is not None:
        costs = as_floats(settings.costs, "costs")
        source.switch(COSTS=True)
        source.add_table("costs", np.ldexp(costs, -np.frexp(np.abs(costs).max())[1]))
        source.reserve(np.float64, chances=classes)
    source.templates.append("centrality")
    return frame


def _add_search(source: Source, prototypes: Prototypes, k: int) -> None:
    k = min(k, len(prototypes))
    add_weights(source, prototypes.reference)
    source.define(K=int(k))
    source.switch(SEVERAL_NEIGHBORS=k > 1)
    source.reserve(source.real, totals=k)
    source.reserve(np.int32, neighbors=k)
    source.templates.append("search")
