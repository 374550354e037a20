import json
import pickle

import numpy as np
import pytest
from samples import bumps, walks
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import tsinsight as ts


def waves(count, kinds):
    random, y = np.random.default_rng(0), np.arange(count) % kinds
    steps = np.arange(60) / (2 + 3 * y[:, None]) + random.uniform(0, 6.3, (count, 1))
    return np.sin(steps) + random.normal(0, 0.1, steps.shape), y


def test_it_is_scikit_learns_on_the_whitened_components():
    X, queries = walks(0, 80, 30, 2, ragged=True), walks(1, 40, 30, 2, ragged=True)
    transformer = ts.PartsTransformer(64).fit(X)
    leading, new = (transformer.transform(each)[:, :9].astype(float) for each in (X, queries))
    points, new = (normalize(each / leading.std(axis=0) ** 0.75) for each in (leading, new))
    expected, model = KMeans(4, n_init=10, random_state=3).fit(points), ts.HubClustering(4, random_state=3).fit(X)
    assert model.labels_.tolist() == expected.labels_.tolist() == model.predict(X).tolist()
    assert pickle.loads(pickle.dumps(model)).predict(queries).tolist() == expected.predict(new).tolist()
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-4)
    assert model.sample_indices_.tolist() == expected.transform(points).argmin(axis=0).tolist()
    np.testing.assert_array_equal(
        model.cluster_centers_, X[model.sample_indices_][:, : model.cluster_centers_.shape[1]]
    )


@pytest.mark.parametrize(("count", "kinds"), [(8, 2), (12, 3), (150, 3)])
def test_plain_clusters_are_found_in_few_series_and_in_many(count, kinds):
    X, y = waves(count, kinds)
    for series in (X, 9 * y[:, None] + walks(0, count, 20)[:, :, 0] / 10):
        assert adjusted_rand_score(y, ts.HubClustering(kinds).fit_predict(series)) == 1


def test_an_idle_sensor_is_one_cluster():
    X, y = waves(90, 3)
    X, y = np.vstack([X, np.random.default_rng(0).normal(0, 0.01, (400, 60))]), np.append(y, [3] * 400)
    assert adjusted_rand_score(y, ts.HubClustering(4).fit_predict(X)) > 0.95


@pytest.mark.parametrize(
    ("settings", "method", "measure"),
    [
        ({}, "k-means", "PartsDistance"),
        ({"metric__normalize": True}, "k-means", "PartsDistance"),
        ({"metric__window": 2}, "ghpc", "DTW"),
        ({"metric": ts.DTW(2)}, "ghpc", "DTW"),
        ({"metric": ts.PartsDistance(hubness="nicdm")}, "ghpc", "PartsDistance"),
        ({"method": "k-hubs"}, "k-hubs", "PartsDistance"),
        ({"method": "ghpkm", "metric__normalize": True}, "ghpkm", "DTW"),
    ],
)
def test_the_method_and_the_metric_suit_each_other(settings, method, measure):
    model = ts.HubClustering().set_params(**settings).fit(bumps(0, 30)[0])
    assert (model.method_, type(model.metric_).__name__) == (method, measure)


@pytest.mark.parametrize(
    ("options", "method", "measure"),
    [("", "k-means", "parts"), ("--window 10%", "ghpc", "dtw"), ("--method ghpkm", "ghpkm", "dtw")],
)
def test_the_command_has_the_same_defaults(cli, options, method, measure):
    np.save("X.npy", X := bumps(0, 30)[0])
    report = json.loads(cli(f"cluster X.npy {options} --plot centres.png --json").out)
    assert (report["method"], report["metric"]["measure"]) == (method, measure)
    if not options:
        model = ts.HubClustering().fit(X)
        assert (report["clusters"], report["centre_rows"]) == (model.labels_.tolist(), model.sample_indices_.tolist())
