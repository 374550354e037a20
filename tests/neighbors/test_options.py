"""derivative, scale and channels_first."""

import naive_measures
import numpy as np
import pytest
from imblearn.under_sampling import ClusterCentroids
from samples import bumps, walks

import tsinsight as ts
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import SeriesSet


def in_raw_units(seed, count=90):
    """The class is in a channel of small values, beside one of loud noise."""
    X, y = bumps(seed, count, noise=0.2)
    return np.stack([X / 1000 + 9.81, walks(seed, count, 32)[:, :, 0] + 500], axis=2), y


def test_the_derivative_is_taken_after_normalising():
    X = [walks(seed, 1, 9 + seed)[0, :, 0] for seed in range(5)]
    slopes = [naive_measures.derivative((x - x.mean()) / x.std()) for x in X]
    found = ts.distance_matrix(X, metric=ts.DTW(normalize=True, derivative=True))
    np.testing.assert_allclose(found, ts.dtw_matrix(slopes), atol=1e-12)
    with pytest.raises(ValueError, match="Series 1 of X has under 3 steps"):
        ts.distance_matrix([[1, 2, 3], [1, 2]], metric=ts.DTW(derivative=True))


def test_a_gradient_is_pulled_back_through_the_derivative():
    view, change, gradient = Preprocessor(derivative=True), walks(0, 1, 9), walks(1, 1, 7)
    moved = view.differentiate(SeriesSet(change, np.array([9]))).values
    assert (moved * gradient).sum() == pytest.approx((change * view.pull_back(gradient)).sum())


def test_scaling_is_the_training_sets_and_is_saved(tmp_path):
    (X, y), (X_new, y_new) = in_raw_units(0), in_raw_units(1)
    model = ts.NeighborsClassifier(selector=ts.Insight("50%"), metric=ts.DTW(3, scale=True)).fit(X, y)
    assert model.score(X_new, y_new) > ts.NeighborsClassifier(metric=ts.DTW(3)).fit(X, y).score(X_new, y_new) + 0.2
    mean, deviation = X.mean(axis=(0, 1)), X.std(axis=(0, 1))
    np.testing.assert_allclose(model.metric_.scale, [mean, deviation])
    np.testing.assert_array_equal(model.prototypes_, X[model.sample_indices_])
    expected = ts.dtw_matrix((X_new - mean) / deviation, (X - mean) / deviation, 3)
    np.testing.assert_allclose(ts.distance_matrix(X_new, X, model.metric), expected, rtol=1e-8)
    ts.save_model(model, tmp_path / "model.npz")
    found = ts.load_model(tmp_path / "model.npz").nearest_prototype(X_new[:1])[0]
    np.testing.assert_allclose(found, expected[0, model.sample_indices_].min(), rtol=1e-8)


@pytest.mark.parametrize("X", [np.full((4, 5), 0.1), walks(0, 4, 5) * 1e200])
def test_scaling_constant_and_huge_values(X):
    assert np.isfinite(ts.distance_matrix(X, metric=ts.DTW(scale=True))).all()


@pytest.mark.parametrize(
    "selector",
    [ts.Refined(ts.RandomSelector(6)), ClusterCentroids(sampling_strategy={0: 2, 1: 2, 2: 2}, random_state=0)],
)
@pytest.mark.parametrize("options", [{"scale": True}, {"derivative": True}, {"scale": True, "derivative": True}])
def test_moved_prototypes_stay_in_the_users_units(selector, options):
    (X, y), (X_new, y_new) = (bumps(seed, 300, noise=0.3) for seed in (0, 1))
    metric = ts.DTW(3, **options)
    plain, moved = (
        ts.NeighborsClassifier(selector=s, metric=metric).fit(X * 40 + 900, y) for s in (ts.RandomSelector(6), selector)
    )
    assert moved.prototypes_.shape == (6, 32) and abs(moved.prototypes_.mean() - 900) < 40
    assert moved.score(X_new * 40 + 900, y_new) > plain.score(X_new * 40 + 900, y_new)


@pytest.mark.parametrize("as_list", [False, True])
def test_channels_first_is_the_transpose(as_list, cli):
    X, y = bumps(0, 45, channels=2)
    swapped = list(X.transpose(0, 2, 1)) if as_list else X.transpose(0, 2, 1)
    ours, aeons = ts.DTW(3), ts.DTW(3, channels_first=True)
    np.testing.assert_array_equal(ts.distance_matrix(swapped, swapped[:4], aeons), ts.distance_matrix(X, X[:4], ours))
    model, expected = (
        ts.NeighborsClassifier(selector=ts.Insight(), metric=m).fit(A, y) for m, A in ((aeons, swapped), (ours, X))
    )
    np.testing.assert_array_equal(model.prototypes_, expected.prototypes_.transpose(0, 2, 1))
    ts.save_model(model, "model.npz")
    assert ts.load_model("model.npz").predict(swapped).tolist() == expected.predict(X).tolist()
    ts.write_series("data.ts", X, y)
    assert f"{expected.score(X, y):.4f}" in cli("predict model.npz data.ts --out labels.csv").out


@pytest.mark.parametrize("as_list", [False, True])
def test_refined_series_come_back_channels_first(as_list):
    X, y = bumps(0, 30)
    swapped = list(X[:, None]) if as_list else X[:, None]
    moved = ts.Refined(ts.Insight(6), metric=ts.DTW(3, channels_first=True)).fit_resample(swapped, y)[0]
    assert type(moved) is type(swapped)
    np.testing.assert_array_equal(moved, ts.Refined(ts.Insight(6), metric=ts.DTW(3)).fit_resample(X, y)[0][:, None])
