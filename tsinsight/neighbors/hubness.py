"""`hubness` measures how uneven the occurrences in a neighbour graph are."""

from dataclasses import dataclass

import numpy as np

from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index
from tsinsight.neighbors.estimator import MetricArgument, as_metric
from tsinsight.neighbors.graph import NeighborGraph
from tsinsight.support.arguments import check_count


@dataclass(frozen=True, eq=False)
class HubnessReport:
    """What `hubness` found. Whatever needs labels is None without them."""

    k: int
    radius: int | None
    occurrences: Indices  # N, per series
    good: Indices | None  # GN
    bad: Indices | None  # BN
    skewness: float
    robin_hood: float
    hub_share: float  # of the series, those with N >= 2k
    antihub_share: float  # those with N = 0
    bad_share: float | None  # of all occurrences
    bad_hubs: Indices | None  # the rows with BN > GN, by falling BN


def _report(graph: NeighborGraph, labels: Labels | None, radius: int | None) -> HubnessReport:
    k, counts = graph.neighbors.shape[1], graph.occurrences()
    deviations = counts - counts.mean()
    variance = np.mean(deviations**2)
    good = bad = bad_share = bad_hubs = None
    if labels is not None:
        good, bad = graph.good_and_bad(labels.codes)
        bad_share = float(bad.sum() / counts.sum())
        worst_first = np.lexsort((good, -bad))
        bad_hubs = worst_first[(bad > good)[worst_first]]
    return HubnessReport(
        k=k,
        radius=radius,
        occurrences=counts,
        good=good,
        bad=bad,
        skewness=float(np.mean(deviations**3) / variance**1.5) if variance else 0.0,
        robin_hood=float(np.abs(deviations).sum() / (2 * counts.sum())),
        hub_share=float(np.mean(counts >= 2 * k)),
        antihub_share=float(np.mean(counts == 0)),
        bad_share=bad_share,
        bad_hubs=bad_hubs,
    )


def hubness_at(X: object, y: object, ks: list[int], metric: MetricArgument) -> tuple[Index, list[HubnessReport]]:
    """Return the index, and a report for each k, from one search."""
    largest = max(check_count(k, "k") for k in ks)
    measured = as_metric(metric)
    rows = measured.check(X)
    labels = None if y is None else check_labels(by_id(X, y), len(rows))
    if largest >= len(rows):
        raise ValueError(f"k is {largest}, but each series has only {len(rows) - 1} others.")
    index = measured.fit_index(rows, labels)
    graph = index.graph(largest)
    return index, [_report(graph.first(k), labels, index.radius) for k in ks]


def hubness(X: object, y: object = None, k: int = 5, *, metric: MetricArgument = None) -> HubnessReport:
    """Count how often each series is among the k nearest of the others, and measure how uneven that is.

    `metric` is any measure (by default DTW with a 5% window), or "precomputed" if X is a square distance matrix.

    Notes
    -----
    The report has `k`, `radius`, and these. Whatever needs labels is None without them.

    - `occurrences`, `good`, `bad`: each series' N, GN and BN. N counts the series that have it among their k nearest,
      GN those of its own class, and BN the others.
    - `skewness`: mean((N - mean N)^3) / var(N)^1.5, or 0 if N is constant.
    - `robin_hood`: sum(|N - mean N|) / (2 sum(N)).
    - `hub_share`, `antihub_share`: the shares of series with N >= 2k, and with N = 0.
    - `bad_share`, `bad_hubs`: sum(BN) / sum(N); the rows with BN > GN, by falling BN.

    References
    ----------
    Radovanović, Nanopoulos and Ivanović, "Hubs in space: popular nearest neighbors in high-dimensional data", Journal
    of Machine Learning Research 11, 2010.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import numpy as np
    >>> X = np.random.RandomState(0).normal(size=(200, 50))
    >>> round(ts.hubness(X).skewness, 1)
    2.6
    >>> round(ts.hubness(X, metric=ts.DTW("5%", hubness="nicdm")).skewness, 1)
    1.0
    """
    return hubness_at(X, y, [k], metric)[1][0]
