"""Hubness: how often each series is among the nearest neighbours of the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tsinsight.data.labels import Labels, check_labels
from tsinsight.data.series import Indices
from tsinsight.distances.metric import DTW, bind, settle_window
from tsinsight.support.arguments import check_count

# INSIGHT's scores, from GN and BN.
CRITERIA = {
    "good": lambda good, bad: good,
    "relative": lambda good, bad: good / (good + bad + 1),
    "xi": lambda good, bad: good - 2 * bad,
}


def count_by_class(neighbors: Indices, voter_codes: Indices, total: int, classes: int) -> Indices:
    """(total, classes): how many voters of each class list each series. A -1 in the lists is vacant."""
    keys = (neighbors * classes + voter_codes[:, None])[neighbors >= 0]
    return np.bincount(keys, minlength=total * classes).reshape(total, classes)


def count_good_and_bad(neighbors: Indices, codes: Indices) -> tuple[Indices, Indices]:
    """GN and BN, from each series' neighbours within the same set."""
    listed, agree = neighbors >= 0, codes[neighbors] == codes[:, None]
    good, bad = (np.bincount(neighbors[listed & kind], minlength=len(codes)) for kind in (agree, ~agree))
    return good, bad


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
    bad_hubs: Indices | None  # the rows with BN > GN, by falling BN: often labelling mistakes


def _report(neighbors: Indices, labels: Labels | None, radius: int | None) -> HubnessReport:
    k = neighbors.shape[1]
    counts = np.bincount(neighbors.ravel(), minlength=len(neighbors))
    deviations = counts - counts.mean()
    variance = np.mean(deviations**2)
    good = bad = bad_share = bad_hubs = None
    if labels is not None:
        good, bad = count_good_and_bad(neighbors, labels.codes)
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


def hubness_at(X: Any, y: Any, ks: list[int], metric: DTW | str | None) -> list[HubnessReport]:
    """A report for each k, from one search."""
    largest = max(check_count(k, "k") for k in ks)
    distances = bind(metric, X)
    labels = None if y is None else check_labels(y, len(distances))
    if largest >= len(distances):
        raise ValueError(f"k is {largest}, but each series has only {len(distances) - 1} others.")
    distances = settle_window(metric, distances, labels)
    _, neighbors = distances.nearest(largest)
    return [_report(neighbors[:, :k], labels, distances.radius) for k in ks]


def hubness(X: Any, y: Any = None, k: int = 5, *, metric: DTW | str | None = None) -> HubnessReport:
    """Count how often each series is among the k nearest of the others, and measure how uneven that is.

    `metric` is a `DTW` (by default with a 5% window), or "precomputed" if X is a square distance matrix.
    """
    return hubness_at(X, y, [k], metric)[0]
