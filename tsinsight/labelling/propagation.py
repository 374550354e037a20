"""Two models tell how probable each class is for a series: labels that flow along the neighbour graph, and a head.

With few labels the graph knows more, since it also sees the series without one. With many, the head does.
"""

import warnings

import numpy as np
from scipy.sparse import csr_array

from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.base import Index, Metric, SeriesMetric
from tsinsight.neighbors.measures.dtw import DTW
from tsinsight.support.notes import TsinsightWarning

K = 10
PASSED_ON = 0.8  # the share of what a series holds that reaches its neighbours
STEPS = 60  # what is left by then, 0.8 ** 60, is less than `TRACE`
TRACE = 1e-5  # where less than this arrives, the graph says little, and only leans to the nearest label


def class_probabilities(metric: Metric, distances: Index, given: Indices, labels: Labels) -> Floats:
    """Return (series, classes), where `labels` are those of the rows `given`. Without series, there is no head."""
    probabilities = propagate(distances, given, labels)
    if isinstance(metric, SeriesMetric) and len(labels.classes) > 1:
        probabilities = (probabilities + _by_head(metric, distances, given, labels)) / 2
    # An exact copy of a labelled series is that series. Where copies disagree, each given label is a vote.
    duplicates, votes = distances.duplicates(), np.zeros_like(probabilities)
    np.add.at(votes, (duplicates[given], labels.codes), 1)
    copies = np.flatnonzero(np.isin(duplicates, duplicates[given]))
    probabilities[copies] = votes[duplicates[copies]]
    probabilities[given] = np.eye(len(labels.classes))[labels.codes]
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def propagate(distances: Index, given: Indices, labels: Labels) -> Floats:
    """Spread the labels as Zhou et al. do, on a graph in which a series' r-th neighbour weighs 1 / r."""
    total, one_hot, neighbors = len(distances), np.eye(len(labels.classes)), distances.graph(K).neighbors
    rows, ranks = np.nonzero(neighbors >= 0)
    links = csr_array((1 / (ranks + 1), (rows, neighbors[rows, ranks])), shape=(total, total))
    links = links + links.T
    scales = np.maximum(links.sum(axis=1), 1)[:, None] ** -0.5
    sources = np.zeros((total, len(one_hot)))
    sources[given] = one_hot[labels.codes]
    held = sources
    for _ in range(STEPS):
        held = sources + PASSED_ON * scales * (links @ (scales * held))
    nearest = distances.subset(given).kneighbors(distances.queries(), 1)[1][:, 0]
    held = held + TRACE * (1 + one_hot[labels.codes[nearest]])
    return held / held.sum(axis=1, keepdims=True)


def _by_head(metric: SeriesMetric, distances: Index, given: Indices, labels: Labels) -> Floats:
    # The classifier takes only the normalising and the threads from its metric, and computes no distance.
    model = PartsClassifier(metric=DTW(normalize=metric.normalize, n_jobs=metric.n_jobs, channels_first=False))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TsinsightWarning)  # they would be about a fit that the user never made
        return model.fit(distances.series[given], labels.codes).predict_proba(distances.series)
