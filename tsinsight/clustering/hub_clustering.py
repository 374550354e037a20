"""`HubClustering`: the estimator around the rounds of clustering by hubs."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from tsinsight.clustering.rounds import run_rounds, seed_centres
from tsinsight.data.containers import in_fitted_order, text_columns
from tsinsight.data.frames import channel_names_of
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Ability, Metric
from tsinsight.neighbors.estimator import MetricArgument, MetricEstimator, as_metric
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice, check_count
from tsinsight.support.notes import warn

METHODS = ("k-hubs", "ghpc", "ghpkm")


class HubClustering(ClusterMixin, MetricEstimator):
    """Cluster series around their hubs: those that many others have among their 10 nearest. It holds no n x n matrix.

    Parameters
    ----------
    n_clusters : int
    method : "k-hubs", "ghpc" or "ghpkm"
        "k-hubs" makes each cluster's largest hub its centre. "ghpc" first tries other hubs at random, and so escapes
        poor starts. "ghpkm" does too, but ends on each cluster's mean under DTW, as k-means does.
    metric : metric, "precomputed" or None
        None is DTW with a 5% window. Nothing can be "auto", which is learned from labels.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : (n,) each series' cluster, from 0
    cluster_centers_ : the centres, laid out as X is; None for a precomputed matrix. Under `normalize=True`, means are
        normalised
    sample_indices_ : the row of X that each centre is; -1 for a mean
    inertia_ : the summed squares of the distances from the series to their centres
    n_iter_ : the rounds that were run
    metric_ : the metric, with its window in steps

    References
    ----------
    Tomašev, Radovanović, Mladenić and Ivanović, "The role of hubness in clustering high-dimensional data", PAKDD 2011.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> clustering = ts.HubClustering(n_clusters=4).fit(data.X_train)
    >>> clustering.cluster_centers_.shape, clustering.predict(data.X_test).shape
    ((4, 275), (100,))
    """

    def __init__(
        self,
        n_clusters: int = 3,
        method: str = "ghpc",
        *,
        metric: MetricArgument = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """X is (n, length[, channels]), a list of series, or an (n, n) precomputed matrix. y plays no part."""
        metric, random = as_metric(self.metric), check_random_state(self.random_state)
        count = self._check_settings(metric)
        rows = metric.check(X)
        if count > len(rows):
            raise ValueError(f"n_clusters is {count:,}, but there are only n_samples={len(rows):,} series.")
        distances = metric.fit_index(rows, None)
        seeds = seed_centres(distances, count, random)
        best, rounds = None, 0
        with progress.task("Clustering", None) as advance:
            for partition in run_rounds(distances, seeds, self.method, random):
                if best is None or partition.cost < best.cost:
                    best = partition
                rounds += 1
                advance(1)
        assert best is not None
        best = best.without_empty_clusters()
        if len(best.rows) < count:
            warn(f"Too few of the series differ, so there are {len(best.rows):,} cluster(s), and not {count:,}.")
        self.partition_ = replace(best, centres=best.centres.for_model())
        self.columns_, self.channel_names_ = text_columns(X), channel_names_of(X) or ()
        self.labels_, self.sample_indices_ = best.clusters, best.rows
        self.cluster_centers_, self.metric_ = best.centres.as_given(), best.centres.metric
        self.inertia_, self.n_iter_, self.n_features_in_ = best.inertia, rounds, rows.shape[1]
        return self

    def predict(self, X: Any) -> Indices:
        """Give each series the cluster of its nearest centre, (n,). A matrix X has a column per training series."""
        check_is_fitted(self)
        centres = self.partition_.centres
        return centres.kneighbors(centres.prepare(in_fitted_order(X, self.columns_, self.channel_names_)), 1)[1][:, 0]

    def _check_settings(self, metric: Metric) -> int:
        if check_choice(self.method, "method", METHODS) == "ghpkm":
            metric.require(Ability.SERIES, "GHPKM", "Use 'ghpc'.")
        return check_count(self.n_clusters, "n_clusters")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
