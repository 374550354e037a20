import numpy as np
import pandas as pd
import pytest
from samples import bumps, index_for

import tsinsight as ts
from tsinsight.selection import refined
from tsinsight.selection.refined import estimate_wrong_share


@pytest.mark.parametrize(("channels", "ragged"), [(1, False), (1, True), (2, False), (2, True)])
def test_refinement_improves_accuracy_on_new_series(channels, ragged):
    (X, y), (X_new, y_new) = (bumps(seed, 300, channels=channels, ragged=ragged, noise=0.8) for seed in (0, 1))
    plain, moved = (
        ts.NeighborsClassifier(selector=s).fit(X, y) for s in (ts.RandomSelector(6), ts.Refined(ts.RandomSelector(6)))
    )
    assert moved.score(X_new, y_new) > plain.score(X_new, y_new) + 0.05
    assert moved.sample_indices_.tolist() == plain.sample_indices_.tolist()
    np.testing.assert_array_equal(np.isnan(moved.prototypes_), np.isnan(plain.prototypes_))


def test_pulls_are_the_gradient_of_the_loss():
    def loss(friend, enemy):
        return np.log1p(np.exp(-refined._SHARPNESS * (enemy - friend) / (enemy + friend)))

    pulls = refined._pulls(np.array([[[2.0, 50, np.inf, np.inf], [3.0, 70, 80, 90]]]))
    slopes = [(loss(2 + 1e-7, 3) - loss(2, 3)) / 1e-7, (loss(2, 3 + 1e-7) - loss(2, 3)) / 1e-7]
    np.testing.assert_allclose(2 * refined._SHARPNESS * pulls[0, :, 0], slopes, rtol=1e-5)
    assert not pulls[0, :, 1:].any()


@pytest.mark.parametrize("normalize", [False, True])
def test_prototypes_act_the_same_after_saving_writing_and_normalising(normalize, tmp_path):
    X, y = bumps(0, ragged=True)
    X, metric = X * 7 + 30, ts.DTW(2, normalize)
    model = ts.NeighborsClassifier(selector=ts.Refined(ts.MarginSelector()), metric=metric).fit(X, y)
    ts.save_model(model, tmp_path / "model.npz")
    ts.write_series(tmp_path / "small.tsv", *ts.Refined(ts.MarginSelector(), metric=metric).fit_resample(X, y))
    refitted = ts.NeighborsClassifier(metric=metric).fit(*ts.read_series(tmp_path / "small.tsv"))
    for other in (ts.load_model(tmp_path / "model.npz"), refitted):
        np.testing.assert_array_equal(other.nearest_prototype(X), model.nearest_prototype(X))
    if normalize:
        np.testing.assert_allclose(np.nanstd(model.prototypes_, axis=1), 1)


def test_threads_and_scale_do_not_matter():
    X, y = bumps(0, 400, 64)
    one, many = (
        ts.Refined(ts.Insight(metric=ts.DTW(9, n_jobs=jobs)), epochs=6).fit_resample(X, y)[0] for jobs in (1, 4)
    )
    np.testing.assert_array_equal(one, many)
    scaled = ts.Refined(ts.Insight(), epochs=6, metric=ts.DTW(9)).fit_resample(X * 2.0**400, y)[0]
    np.testing.assert_array_equal(scaled, one * 2.0**400)


def test_moved_series_come_in_the_callers_layout():
    X, y = bumps(0, 30, ragged=True)
    selector, before = ts.Refined(ts.Insight(6)), X.copy()
    moved = selector.fit_resample(X, y)[0]
    np.testing.assert_array_equal(X, before)
    assert moved.shape == (6, 32) and not np.allclose(moved, X[selector.sample_indices_], equal_nan=True)
    assert selector.fit_resample(X[:, :, None], y)[0].shape == (6, 32, 1)
    assert selector.fit_resample(pd.DataFrame(X), y)[0].index.tolist() == selector.sample_indices_.tolist()
    listed = selector.fit_resample([x[~np.isnan(x)] for x in X], y)[0]
    assert [x.tolist() for x in listed] == [x[~np.isnan(x)].tolist() for x in moved]


def test_a_learned_window_passes_through():
    X, y = bumps(0)
    assert ts.Refined(ts.FastAward(), metric=ts.DTW(31)).fit(X, y).radius_ == ts.FastAward().fit(X, y).radius_ < 31


def distinct_bumps(seed, count):
    X, y = bumps(seed, count, noise=0.3)
    return X + 0.3 * y[:, None], y


def with_wrong_labels(y, share):
    random = np.random.default_rng(0)
    return np.where(random.random(len(y)) < share, (y + random.integers(1, 3, len(y))) % 3, y)


@pytest.mark.parametrize("share", [0, 0.1, 0.2])
def test_the_share_of_wrong_labels_is_estimated(share):
    X, y = distinct_bumps(0, 600)
    given = with_wrong_labels(y, share)
    estimate = estimate_wrong_share(index_for(X, ts.DTW(0)), given)
    assert estimate == pytest.approx((given != y).mean(), abs=0.05)


def test_doubt_undoes_the_harm_of_wrong_labels(monkeypatch):
    (X, y), test = distinct_bumps(0, 400), distinct_bumps(1, 600)

    def accuracy(selector):
        return ts.NeighborsClassifier(selector=selector).fit(X, with_wrong_labels(y, 0.2)).score(*test)

    margin = ts.MarginSelector(skip_outliers=False)  # or the selector would shed wrong labels by itself
    alone, doubting = accuracy(margin), accuracy(ts.Refined(margin))
    monkeypatch.setattr(refined, "estimate_wrong_share", lambda *_: 0.0)
    trusting = accuracy(ts.Refined(margin))
    assert doubting > alone - 0.02 and doubting > trusting + 0.02
