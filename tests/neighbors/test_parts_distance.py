import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive_reduction import REDUCTIONS, reduced
from samples import bumps
from scipy.spatial.distance import cdist
from searches import assert_nearest_in_matrix

import tsinsight as ts
from tsinsight.neighbors import euclidean
from tsinsight.neighbors.parts_distance import VectorIndex


@given(st.integers(0, 10**6), st.sampled_from([2, 17, 300]), st.sampled_from([1, 7, 64]), st.integers(1, 9))
def test_the_kernels_agree_with_each_other_and_with_scipy(seed, count, size, k):
    random, k = np.random.default_rng(seed), min(k, count - 1)
    vectors = random.normal(size=(count, size)).round(seed % 3).astype(np.float32)  # rounded, so that many tie
    blocks = euclidean.pack_vectors(vectors)
    D = euclidean.euclidean_matrix(vectors, blocks, count, 2)
    np.testing.assert_allclose(D, cdist(vectors, vectors), rtol=1e-6)
    np.testing.assert_array_equal(D, D.T)
    candidates = random.integers(0, count, (count, 2 * k + 3))
    found = euclidean.euclidean_to_candidates(vectors, blocks, candidates)
    np.testing.assert_array_equal(found, np.take_along_axis(D, candidates, axis=1))
    nearest = euclidean.euclidean_neighbors(vectors, blocks, count, k, np.arange(count), 2)
    assert_nearest_in_matrix(nearest, D, k, leaves_self_out=True)


def test_it_is_the_distance_between_the_transformers_rows():
    X, Q = (bumps(seed, 40, channels=2, ragged=True)[0] for seed in (0, 1))
    transformer = ts.PartsTransformer(9, normalize=True).fit(X)
    expected = cdist(transformer.transform(Q), transformer.transform(X))
    np.testing.assert_allclose(ts.distance_matrix(Q, X, ts.PartsDistance(9, normalize=True)), expected, atol=1e-6)


def test_labels_batch_and_threads_play_no_part():
    (X, y), Q = bumps(0, 300), bumps(1, 7)[0]
    one = ts.NeighborsClassifier(metric=ts.PartsDistance(n_jobs=1)).fit(X, y)
    other = ts.NeighborsClassifier(metric=ts.PartsDistance(n_jobs=3)).fit(X, y[::-1] // 2)
    singly = np.hstack([other.nearest_prototype(query[None]) for query in Q])
    np.testing.assert_array_equal(singly, one.nearest_prototype(Q))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_hubness_is_reduced_as_under_any_distance(name):
    X, Q = bumps(0, 260, 12)[0], bumps(1, 9, 12)[0]
    metric = ts.PartsDistance(hubness=name)
    across = ts.distance_matrix(Q, X, metric)
    plain = (ts.distance_matrix(queries, X, ts.PartsDistance()) for queries in (X, Q))
    np.testing.assert_allclose(across, reduced(name, *plain), atol=1e-12)
    assert_nearest_in_matrix(ts.nearest_neighbors(Q, X, 3, metric), across, 3, leaves_self_out=False)


@pytest.mark.parametrize("hubness", [None, "nicdm", "mutual-proximity"])
@pytest.mark.parametrize("kind", [ts.NeighborsClassifier, ts.CentralityClassifier, ts.HubnessClassifier])
def test_a_saved_model_gives_the_same_bits(kind, hubness, tmp_path):
    (X, y), Q = bumps(0, 45, channels=2, ragged=True), bumps(1, 9, channels=2)[0]
    model = kind(selector=ts.Insight("50%"), metric=ts.PartsDistance(8, True, hubness=hubness)).fit(X, y)
    ts.save_model(model, tmp_path / "model.npz")
    for same in (ts.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        for method in ("predict_proba", "typicality", "nearest_prototype"):
            np.testing.assert_array_equal(getattr(same, method)(Q), getattr(model, method)(Q))


def test_added_series_are_measured_by_what_was_learned():
    X, y = bumps(0, 30)
    model = ts.NeighborsClassifier(metric=ts.PartsDistance()).fit(X, y)
    before = model.nearest_prototype(X[:, ::-1])[0]
    assert model.partial_fit(-9 - X[:3], [7] * 3).predict(-9 - X[:3]).tolist() == [7] * 3
    assert (model.nearest_prototype(X[:, ::-1])[0] <= before).all()


def test_what_it_cannot_do_is_refused_at_once(monkeypatch, tmp_path):
    X, y = bumps(0, 30)
    with pytest.raises(ValueError, match=r"no C code.*PartsDistance"):
        ts.export_c(ts.NeighborsClassifier(metric=ts.PartsDistance()).fit(X, y), tmp_path / "model.h")
    monkeypatch.setattr(VectorIndex, "of", lambda *_: pytest.fail("The long work has begun."))
    for selector in (ts.FastAward(), ts.Refined(ts.Insight())):
        with pytest.raises(ValueError, match="cannot work from PartsDistance"):
            selector.set_params(metric=ts.PartsDistance()).fit(X, y)
    with pytest.raises(ValueError, match="n_components"):
        ts.hubness(X, metric=ts.PartsDistance(0))
