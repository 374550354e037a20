"""`HubClustering` is the estimator around k-means on the parts, and the rounds of clustering by hubs."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from tsinsight.clustering.k_means import Means, k_means
from tsinsight.clustering.rounds import best_round
from tsinsight.data.containers import in_fitted_order, text_columns
from tsinsight.data.frames import channel_names_of
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Ability, Metric
from tsinsight.neighbors.estimator import MetricArgument, MetricEstimator, as_metric
from tsinsight.neighbors.parts_distance import PartsDistance, VectorIndex
from tsinsight.support.arguments import check_choice, check_count
from tsinsight.support.notes import warn

HUB_METHODS = ("k-hubs", "ghpc", "ghpkm")
METHODS = ("auto", "k-means", *HUB_METHODS)


class HubClustering(ClusterMixin, MetricEstimator):
    """Cluster series by k-means on their parts, or around their hubs under any metric. It holds no n x n matrix.

    Parameters
    ----------
    n_clusters : int
    method : "auto", "k-means", "k-hubs", "ghpc" or "ghpkm"
        "k-means" is scikit-learn's, on the vectors of `PartsDistance`. "auto" is that where the metric has vectors, and
        "ghpc" elsewhere. "k-hubs" makes each cluster's largest hub its centre: the series that most others have among
        their 10 nearest. "ghpc" first tries other hubs at random, and so escapes poor starts. "ghpkm" does too, but
        ends on each cluster's mean under DTW.
    metric : metric, "precomputed" or None
        None is `PartsDistance()` or, for "ghpkm", DTW with a 5% window. Nothing can be "auto", which needs labels.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : (n,) each series' cluster, from 0
    cluster_centers_ : the centres, laid out as X is; None for a precomputed matrix. Those of "k-means" are the members
        nearest to its means. Those of "ghpkm" are means, and normalised if the metric normalises
    sample_indices_ : the row of X that each centre is; -1 for a mean
    inertia_ : the summed squares of the distances from the series to their centres or, for "k-means", to its means
    method_ : the method that was used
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

    means_: Means | None

    def __init__(
        self,
        n_clusters: int = 3,
        method: str = "auto",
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
        (method, metric), random = self._method_and_metric(), check_random_state(self.random_state)
        count = check_count(self.n_clusters, "n_clusters")
        rows = metric.check(X)
        if count > len(rows):
            raise ValueError(f"n_clusters is {count:,}, but there are only n_samples={len(rows):,} series.")
        distances = metric.fit_index(rows, None)
        if method == "k-means":
            assert isinstance(distances, VectorIndex)
            best, self.means_, rounds = k_means(distances, count, random)
        else:
            (best, rounds), self.means_ = best_round(distances, count, method, random), None
        if len(best.rows) < count:
            warn(f"Too few of the series differ, so there are {len(best.rows):,} cluster(s), and not {count:,}.")
        self.partition_, self.method_ = replace(best, centres=best.centres.for_model()), method
        self.columns_, self.channel_names_ = text_columns(X), channel_names_of(X) or ()
        self.labels_, self.sample_indices_ = best.clusters, best.rows
        self.cluster_centers_, self.metric_ = best.centres.as_given(), best.centres.metric
        self.inertia_, self.n_iter_, self.n_features_in_ = best.inertia, rounds, rows.shape[1]
        return self

    def predict(self, X: Any) -> Indices:
        """Give each series its cluster, (n,). A precomputed X has a column per training series."""
        check_is_fitted(self)
        centres = self.partition_.centres
        queries = centres.prepare(in_fitted_order(X, self.columns_, self.channel_names_))
        if self.means_ is None:
            return centres.kneighbors(queries, 1)[1][:, 0]
        assert isinstance(centres, VectorIndex)
        return self.means_.nearest(centres.vectors_of(queries))[1]

    def set_params(self, **params: object) -> Self:
        """Without a metric, `metric__normalize` changes the default one, and `metric__window` asks for DTW."""
        nested = {name.removeprefix("metric__") for name in params if name.startswith("metric__")}
        given = {"method": self.method, "metric": self.metric} | params
        is_default = given["metric"] is None and given["method"] != "ghpkm"
        if is_default and nested and nested <= PartsDistance().get_params().keys():
            params["metric"] = PartsDistance()
        return super().set_params(**params)

    def _method_and_metric(self) -> tuple[str, Metric]:
        method = check_choice(self.method, "method", METHODS)
        metric = PartsDistance() if self.metric is None and method != "ghpkm" else as_metric(self.metric)
        has_vectors = isinstance(metric, PartsDistance) and metric.hubness is None
        if method == "auto":
            return "k-means" if has_vectors else "ghpc", metric
        if method == "k-means" and not has_vectors:
            raise ValueError(
                f"k-means needs the vectors of the plain parts distance, so it cannot work from {metric.name}. "
                "Use 'ghpc', which takes any metric, or 'ghpkm', which averages series under DTW."
            )
        if method == "ghpkm":
            metric.require(Ability.SERIES, "GHPKM", "Use 'ghpc'.")
        if method == "ghpkm" and isinstance(metric, PartsDistance):
            metric.require(Ability.PATHS, "GHPKM", "Use 'k-means', or an elastic measure such as DTW.")
        return method, metric

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
