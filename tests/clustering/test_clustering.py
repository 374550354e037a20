import json
import pickle
import tracemalloc
from pathlib import Path

import naive_hubs
import numpy as np
import pandas as pd
import pytest
from samples import bumps, index_for, walks
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import tsinsight as ts
from tsinsight.clustering.averaging import PASSES, Averager
from tsinsight.clustering.hub_clustering import HUB_METHODS
from tsinsight.clustering.rounds import seed_centres
from tsinsight.data.preprocessing import Preprocessor

ANY_LENGTH = "Series of any length can be compared, so another number of columns at predict is no error."


@parametrize_with_checks(
    [ts.HubClustering(), ts.HubClustering(method="ghpc", metric=ts.DTW()), ts.HubClustering(method="ghpkm")],
    expected_failed_checks=lambda _: {"check_n_features_in_after_fitting": ANY_LENGTH},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", HUB_METHODS)
@pytest.mark.parametrize("seed", [0, 1])
def test_rounds_equal_the_definition(method, seed):
    X, metric, random = walks(seed, 24, 7, channels=1 + seed, ragged=bool(seed)), ts.DTW(1), np.random.RandomState(seed)
    rounds = naive_hubs.cluster(X, 1, seed_centres(index_for(X, metric), 3, random), method, random, PASSES)
    inertia, clusters = min(rounds, key=lambda each: each[0])
    model = ts.HubClustering(3, method, metric=metric, random_state=seed).fit(X)
    assert model.labels_.tolist() == clusters.tolist()
    assert (model.inertia_, model.n_iter_) == (pytest.approx(inertia), len(rounds))
    assert model.n_iter_ >= 20 or method == "k-hubs"


def test_seeds_fall_into_groups_that_lie_far_apart():
    groups = np.arange(200) % 5
    distances = index_for(walks(0, 200, 5) + 1000 * groups[:, None, None], ts.DTW(1))
    for seed in range(10):
        assert sorted(groups[seed_centres(distances, 5, np.random.RandomState(seed))]) == [0, 1, 2, 3, 4]


@pytest.mark.slow
def test_means_equal_tslearns_barycentres():
    from tslearn.barycenters import dtw_barycenter_averaging_petitjean

    X, groups = walks(0, 30, 20, 2), np.arange(30) % 2
    distances = index_for(X, ts.DTW(3))
    means = Averager(distances).means(distances.series[:2], groups)
    band = {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": 3}
    for group in (0, 1):
        expected = dtw_barycenter_averaging_petitjean(
            X[groups == group], init_barycenter=X[group].copy(), max_iter=PASSES, tol=0, metric_params=band
        )
        np.testing.assert_allclose(means.values[group], expected, atol=1e-9)


def test_a_mean_of_slopes_has_the_mean_slope():
    X = walks(0, 12, 300)
    distances = index_for(X, ts.DTW(0, derivative=True))
    mean = Averager(distances).means(distances.series[:1], np.zeros(12, np.intp))
    np.testing.assert_allclose(
        Preprocessor(derivative=True).apply(mean).values[0], distances.prepared.values.mean(axis=0)
    )


@pytest.mark.parametrize("method", ["ghpc", "ghpkm"])
@pytest.mark.parametrize(
    "metric",
    [
        ts.DTW(4, normalize=True),
        ts.DTW(4, scale=True, derivative=True, precision="float32"),
        ts.DTW(4, channels_first=True),
        ts.MSM(1, window=4),
        pytest.param(ts.WDTW(0.1), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_attributes_agree_with_each_other(metric, method):
    X = 5 * bumps(0, 60, channels=2, ragged=True)[0] + 40
    X = X.transpose(0, 2, 1) if metric.channels_first else X
    model = ts.HubClustering(4, method, metric=metric).fit(X)
    distances, places = ts.nearest_neighbors(X, model.cluster_centers_, metric=model.metric_)
    assert places[:, 0].tolist() == model.labels_.tolist() == pickle.loads(pickle.dumps(model)).predict(X).tolist()
    assert model.inertia_ == pytest.approx(np.sum(distances**2), rel=1e-5)
    assert set(model.labels_) == {0, 1, 2, 3}
    is_normalised = metric.normalize and method == "ghpkm"
    assert np.nanmean(model.cluster_centers_) == pytest.approx(0 if is_normalised else 40, abs=10)
    for centre, row in zip(model.cluster_centers_, model.sample_indices_, strict=True):
        assert row < 0 or np.nansum(centre) == pytest.approx(np.nansum(X[row]))


@pytest.mark.parametrize("method", HUB_METHODS)
def test_shifted_shapes_are_found(method):
    y, steps = np.arange(90) % 3, np.arange(40) - np.random.default_rng(0).uniform(17, 23, (90, 1))
    X = np.array([-3, 1, 5])[y, None] * np.exp(-(steps**2) / 8) + walks(0, 90, 40)[:, :, 0] / 50
    assert adjusted_rand_score(y, ts.HubClustering(3, method, metric=ts.DTW(8)).fit_predict(X)) == 1


def test_a_matrix_gives_what_the_series_give():
    X, queries, metric = bumps(0)[0], bumps(1)[0], ts.DTW(2)
    on_series = ts.HubClustering(metric=metric).fit(X)
    on_matrix = ts.HubClustering(metric="precomputed").fit(ts.distance_matrix(X, metric=metric))
    assert on_matrix.labels_.tolist() == on_series.labels_.tolist() and on_matrix.cluster_centers_ is None
    assert on_matrix.predict(ts.distance_matrix(queries, X, metric)).tolist() == on_series.predict(queries).tolist()


@pytest.mark.parametrize("hubness", ["nicdm", "local-scaling", "mutual-proximity"])
def test_under_a_hubness_reduction(hubness):
    (X, _), queries, metric = bumps(0, 40), bumps(1, 20)[0], ts.DTW(2, hubness=hubness)
    on_series = ts.HubClustering(metric=metric).fit(X)
    on_matrix = ts.HubClustering(metric="precomputed").fit(ts.distance_matrix(X, metric=metric))
    assert on_matrix.labels_.tolist() == on_series.labels_.tolist()
    assert on_matrix.predict(ts.distance_matrix(queries, X, metric)).tolist() == on_series.predict(queries).tolist()
    means = ts.HubClustering(method="ghpkm", metric=metric).fit(X)
    assert set(means.labels_) == {0, 1, 2} and np.mean(means.predict(X) == means.labels_) > 0.9


@pytest.mark.parametrize("method", ["k-means", *HUB_METHODS])
def test_fewer_different_series_than_clusters(method):
    with pytest.warns(ts.TsinsightWarning, match="2 cluster"):
        model = ts.HubClustering(4, method).fit(np.tile([[0.0, 1], [5, 5]], (15, 1)))
    assert adjusted_rand_score(np.arange(30) % 2, model.labels_) == 1 and len(model.cluster_centers_) == 2


def test_named_channels_are_matched_by_name():
    frames = [pd.DataFrame(x * [1, 9], columns=["ax", "ay"]) for x in walks(0, 30, 10, 2)]
    model = ts.HubClustering().fit(frames)
    assert model.predict([frame[["ay", "ax"]] for frame in frames]).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("method", ["ghpc", "ghpkm"])
def test_no_square_matrix_is_held(method):
    X = walks(0, 3000, 6)
    model = ts.HubClustering(3, method, metric=ts.DTW("5%"))
    model.fit(X[:300])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 6}, "only n_samples=5"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"method": "kmeans"}, "k-hubs, ghpc, ghpkm"),
        ({"method": "ghpkm", "metric": "precomputed"}, "needs the series"),
        ({"method": "ghpkm", "metric": ts.PartsDistance()}, "needs warping paths"),
        ({"method": "k-means", "metric": ts.DTW()}, "needs the vectors"),
        ({"method": "k-means", "metric": ts.PartsDistance(hubness="nicdm")}, "needs the vectors"),
        ({"metric": ts.DTW("auto")}, "learned from labels"),
        ({"metric": ts.ADTW()}, "learned from labels"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        ts.HubClustering(**settings).fit(1 - np.eye(5))


@pytest.mark.parametrize("method", HUB_METHODS)
def test_the_command_gives_what_the_class_gives(cli, method):
    X, codes = bumps(0, 45, channels=2)
    y = np.array(["=1+1", "$a^$", "walk"])[codes]
    ts.write_series("data.npz", X, y)
    model = ts.HubClustering(4, method, metric=ts.DTW(3, normalize=True), random_state=7).fit(X)
    command = f"cluster data.npz --n-clusters 4 --method {method} --window 3 --normalize --seed 7"
    report = json.loads(cli(f"{command} --json").out)
    assert report["clusters"] == model.labels_.tolist()
    assert report["adjusted_rand_index"] == adjusted_rand_score(y, model.labels_)
    assert "commonest label" in cli(f"{command} --out clusters.csv").out
    table = pd.read_csv("clusters.csv")
    assert table["cluster"].tolist() == report["clusters"] and table["label"][0] == "'=1+1"
    assert np.sum(table["distance"] ** 2) == pytest.approx(model.inertia_)


def test_the_command_without_labels(cli):
    X = bumps(0, 30)[0]
    np.save("X.npy", X)
    np.save("D.npy", ts.distance_matrix(X))
    printed = cli("cluster X.npy --window 5% --plot centres.svg --out clusters.csv").out
    assert "Rand" not in printed and "Cluster 2:" in Path("centres.svg").read_text()
    clusters = json.loads(cli("cluster D.npy --precomputed --json").out)["clusters"]
    assert clusters == pd.read_csv("clusters.csv")["cluster"].tolist()
    assert "only distances" in cli("cluster D.npy --precomputed --plot centres.png", code=2).err


def test_the_command_on_windows_and_on_a_few_labels(cli):
    levels = np.repeat([0.0, 9.0, 0.0], 40) + walks(0, 1, 120)[0, :, 0] / 50
    pd.DataFrame({"time": np.arange(120), "ax": levels, "ay": -levels}).to_csv("log.csv", index=False)
    cli("cluster log.csv --cut 10 --n-clusters 2 --out clusters.csv")
    table = pd.read_csv("clusters.csv")
    assert table["start"].tolist() == list(range(0, 120, 10))
    assert adjusted_rand_score(table["cluster"], table["start"] // 40 == 1) == 1

    Path("few.csv").write_text("label,a,b\nlow,0,0\n?,0,1\nlow,1,0\nhigh,9,9\n,9,8\n?,50,50\n")
    assert json.loads(cli("cluster few.csv --measure dtw --json").out)["adjusted_rand_index"] == 1
    assert cli("cluster few.csv --measure dtw").out.count("100%") == 2


@pytest.mark.parametrize("source", ["D.csv", "D.npz", "D.npy --labels y.txt", "D.npy --labels y.npy"])
@pytest.mark.parametrize("first", ["", "?"])
def test_the_command_on_a_matrix_with_a_few_labels(cli, source, first):
    points = np.array([0, 0.5, 1.25, 9, 9.5, 10.25])
    D, y = abs(points[:, None] - points), np.array([np.nan, 1, 1, 2, np.nan, 2])
    texts = [first, "1", "1", "2", "?", "2"]
    pd.DataFrame(D, index=texts).to_csv("D.csv", header=False)
    Path("y.txt").write_text("\n".join(text or "?" for text in texts))
    np.savez("D.npz", D=D, y=y)
    np.save("D.npy", D)
    np.save("y.npy", y)
    report = json.loads(cli(f"cluster {source} --precomputed --n-clusters 2 --json").out)
    assert report["total"] == 6 and report["adjusted_rand_index"] == 1
