"""Memory maps and Dask arrays give what the same series give in memory. A lowered batch makes small sets large."""

import pickle

import dask.array as da
import numpy as np
import pytest
from samples import bumps

import tsinsight as ts
from tsinsight.data import lazy
from tsinsight.data import series as sets
from tsinsight.data.checks import check_series
from tsinsight.data.duplicates import first_duplicates
from tsinsight.neighbors import search
from tsinsight.support import limits


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(sets, "BATCH_VALUES", 600)


@pytest.fixture(params=["map", "dask"])
def in_place(request, tmp_path):
    def place(X):
        if request.param == "dask":
            return da.from_array(X, (70, 11, 1)[: X.ndim])
        np.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.npy", X)
        return np.load(path, mmap_mode="r")

    return place


@pytest.fixture
def loads(monkeypatch):
    """List the number of series in each set that is brought into memory."""
    counts = []
    monkeypatch.setattr(lazy, "require_memory", lambda size, what, advice: counts.append(int(what.split()[4])))
    return counts


def spiked(channels=1, ragged=False):
    X, y = bumps(0, 400, channels=channels, ragged=ragged)
    X[7, 3], X[300], X[399] = 1e9, X[5], X[5]
    return X.astype(np.float32), y


@pytest.mark.parametrize("dtype", [np.float16, ">f4", np.int16, bool])
def test_slices_are_those_of_the_array(in_place, dtype):
    X = (10 * bumps(0, 200, channels=2, ragged=np.dtype(dtype).kind == "f")[0]).astype(dtype)
    series, plain = check_series(in_place(X)), check_series(X)
    assert series.is_lazy and series.shape == plain.shape
    for rows in (slice(3, 9), slice(None, None, 7), np.array([150, 2, 2, 71]), np.arange(200)[::-1]):
        np.testing.assert_array_equal(series[rows].values, plain[rows].values)
        np.testing.assert_array_equal(series[rows].gather(lambda batch: batch.lengths), plain.lengths[rows])
    both = lazy.joined(plain[:9], series)
    np.testing.assert_array_equal(both[5:12].values, plain[np.array([5, 6, 7, 8, 0, 1, 2])].values)
    np.testing.assert_array_equal(first_duplicates(both), first_duplicates(both.values))
    assert series.is_lazy
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(series)).values, plain.values)


@pytest.mark.parametrize(("value", "words"), [(np.nan, "missing value"), (np.inf, "infinity"), (1e200, "squares")])
def test_a_bad_value_is_named_by_its_row(in_place, value, words):
    X, y = bumps(0, 200)
    X[177, 4] = value
    with pytest.raises(ValueError, match=words) as error:
        ts.RandomSelector().fit(in_place(X), y)
    assert "eries 177" in str(error.value)


@pytest.mark.parametrize(
    "settings", [{}, {"normalize": True}, {"scale": True, "derivative": True}, {"search": "approximate"}], ids=str
)
def test_insight_reads_batches(in_place, settings, loads, monkeypatch):
    monkeypatch.setattr(search, "LEAST_SERIES", 300)
    X, y = spiked(ragged=True)
    if "search" in settings:
        monkeypatch.setattr(sets, "BATCH_VALUES", 1500)
    placed = in_place(X)
    found, plain = (ts.Insight(metric=ts.DTW(2, **settings)).fit(data, y) for data in (placed, X))
    np.testing.assert_array_equal(found.scores_, plain.scores_)
    assert found.metric_.get_params() == plain.metric_.get_params()
    assert loads.count(len(X)) == lazy.is_dask_array(placed)


def test_a_model_holds_its_prototypes_and_predicts_by_the_batch(in_place, loads):
    X, y = spiked(channels=2)
    X = X.transpose(0, 2, 1)
    model = ts.NeighborsClassifier(3, selector=ts.RandomSelector(30), metric=ts.DTW(2, channels_first=True))
    plain = pickle.loads(pickle.dumps(model.fit(X, y)))
    model.fit(placed := in_place(X), y)
    assert not model.index_.series.is_lazy and not model.index_.prepared.is_lazy
    for method in ("predict", "predict_proba", "typicality", "nearest_prototype"):
        np.testing.assert_array_equal(getattr(model, method)(placed), getattr(plain, method)(X))
    assert max(loads) < len(X)
    kept = ts.RandomSelector(30, metric=model.metric).fit_resample(placed, y)[0]
    np.testing.assert_array_equal(np.asarray(kept), model.prototypes_)


def test_clusters_by_the_parts_keep_the_vectors_alone(in_place, loads, monkeypatch):
    monkeypatch.setattr("tsinsight.features.transformer.SAMPLE_SIZE", 100)
    X, _ = bumps(0, 300)
    found, plain = ts.HubClustering(3).fit(placed := in_place(X)), ts.HubClustering(3).fit(X)
    np.testing.assert_array_equal(found.labels_, plain.labels_)
    np.testing.assert_array_equal(found.cluster_centers_, plain.cluster_centers_)
    np.testing.assert_array_equal(found.predict(placed), plain.labels_)
    assert max(loads) < len(X)


@pytest.mark.parametrize("estimator", [ts.NeighborsClassifier(), ts.MedoidSelector()], ids=str)
def test_what_needs_all_series_loads_them_or_refuses_with_their_size(in_place, estimator, monkeypatch):
    X, y = bumps(0, 400)
    rows = estimator.fit(X, y).sample_indices_
    np.testing.assert_array_equal(estimator.fit(in_place(X), y).sample_indices_, rows)
    monkeypatch.setattr(limits, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(limits, "_free_memory", lambda: 90_000)
    with pytest.raises(MemoryError, match=r"all 400 series in memory, which needs 0\.1 MB"):
        estimator.fit(in_place(X), y)


def test_the_parts_learn_and_predict_by_the_batch(in_place, loads, monkeypatch):
    for module in ("features.transformer", "classification.head"):
        monkeypatch.setattr(f"tsinsight.{module}.SAMPLE_SIZE", 70)  # as a chunk, so that Dask rounds alike
    X, y = spiked()
    placed, weights = in_place(X), 1 + np.arange(len(X)) % 2
    found, plain = (ts.PartsClassifier(max_features=200).fit(data, y, weights) for data in (placed, X))
    np.testing.assert_array_equal(found.coef_, plain.coef_)
    np.testing.assert_array_equal(found.predict_proba(placed), plain.predict_proba(X))
    features = ts.PartsTransformer(8, normalize=True).fit_transform(placed)
    assert lazy.is_dask_array(features) == lazy.is_dask_array(placed)
    np.testing.assert_array_equal(features, ts.PartsTransformer(8, normalize=True).fit_transform(X))
    assert max(loads) < len(X)
