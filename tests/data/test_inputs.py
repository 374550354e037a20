import numpy as np
import pandas as pd
import pytest
from samples import H_LABELS, H_SERIES, K_LABELS, K_QUERY, K_TRAIN, bumps, walks
from scipy.stats import zscore

import tsinsight as ts
from tsinsight.data.checks import check_series
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.elastic.cpu import CpuEngine
from tsinsight.support.arguments import resolve_keep, resolve_window


@pytest.fixture
def no_dtw(monkeypatch):
    for method in ("matrix", "nearest"):
        monkeypatch.setattr(CpuEngine, method, lambda *_: pytest.fail("DTW ran before the input was checked"))


def test_shares_round_up_in_exact_arithmetic():
    assert [resolve_window(window, 100) for window in ("29%", 0.29, np.float32(0.29), "28.1 %", 29)] == [29] * 5
    assert [resolve_keep(keep, 100) for keep in ("7%", 0.07, "6.01%", np.int64(7))] == [7] * 4
    assert (resolve_window(1, 50), resolve_window(1.0, 50), resolve_keep(1, 50), resolve_keep(1.0, 50)) == (
        1,
        50,
        1,
        50,
    )


@pytest.mark.parametrize("window", [-1, 1.5, "5", "101%", "-5%", True, float("nan"), [3]])
def test_bad_windows(window):
    with pytest.raises(ValueError, match="window"):
        ts.dtw_matrix(K_TRAIN, window=window)


@pytest.mark.parametrize("keep", [0, "0%", 1.5, "ten", None, True, -3])
def test_bad_budgets_are_refused_before_the_window_is_learned(keep, no_dtw):
    with pytest.raises(ValueError, match="keep"):
        ts.NeighborsClassifier(selector=ts.Insight(keep), metric=ts.DTW("auto")).fit(H_SERIES, H_LABELS)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "missing"), (np.inf, "infinity")])
def test_a_gap_is_named_before_any_dtw(value, word, no_dtw):
    with pytest.raises(ValueError, match=rf"{word}.*series 2, position 1"):
        ts.Insight().fit([[1, 2, 3], [2, 3, 4], [1, value, 3]], [0, 1, 0])


@pytest.mark.parametrize("X", [[], [[]], [[1, 2], []], [[1, 2], [np.nan, np.nan]], np.empty((3, 0))])
def test_empty_input(X):
    with pytest.raises(ValueError, match=r"empty|no series"):
        ts.dtw_matrix(X)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1], "7 series but 2 labels"),
        (["a"] * 6 + [None], "series 6 is missing"),
        (["a"] * 6 + [np.nan], "series 6 is missing"),
        (np.arange(7) / 2, "continuous"),
        (np.array(["a"] * 6 + [1], object), "mix"),
        (["1"] * 6 + [1], "mix"),
    ],
)
def test_bad_labels(y, message, no_dtw):
    with pytest.raises(ValueError, match=message):
        ts.Insight().fit(H_SERIES, y)


def test_channels_must_match():
    model = ts.NeighborsClassifier().fit(walks(0, 4, 9, channels=2), [0, 1, 0, 1])
    with pytest.raises(ValueError, match=r"1 channel.*have 2"):
        model.predict(walks(0, 4, 9))


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_extreme_values_are_refused_or_normalised(scale):
    X = walks(0, 9, 12)
    with pytest.raises(ValueError, match="Rescale"):
        ts.dtw_neighbors(X * scale)
    np.testing.assert_allclose(ts.dtw_matrix(X * scale, normalize=True), ts.dtw_matrix(X, normalize=True), rtol=1e-12)


def test_normalising():
    assert Preprocessor(True).apply(check_series([[0.1, 0.1, 0.1]])).values.ravel().tolist() == [0, 0, 0]
    X = walks(0, 9, 12, channels=2, ragged=True)
    series = check_series(X)
    expected = zscore(X, axis=1, nan_policy="omit")[:, : series.longest]
    np.testing.assert_allclose(Preprocessor(True).apply(series).values, expected, atol=1e-12)


def test_editing_x_after_fit_changes_nothing():
    X, y = K_TRAIN.astype(float), np.array(K_LABELS)
    models = [kind(metric=ts.DTW(2)).fit(X, y) for kind in (ts.NeighborsClassifier, ts.CentralityClassifier)]
    X[:], y[:] = X[::-1].copy(), "z"
    assert [model.predict(K_QUERY)[0] for model in models] == ["p", "p"]


def test_views_and_frames_act_as_the_plain_array():
    X, y = bumps(0, 12, 10)
    read_only = X.copy()
    read_only.flags.writeable = False
    backwards = np.arange(12)[::-1]
    expected = ts.Insight(6).fit(X, y)
    layouts = [np.repeat(X, 2, axis=1)[:, ::2], read_only, np.asfortranarray(X), np.ma.array(X), X.astype(">f8")]
    layouts += [pd.DataFrame(X, backwards), pd.Series(list(X), backwards), [pd.Series(x, range(10, 0, -1)) for x in X]]
    for layout in [*layouts, pd.DataFrame(X).astype("Float64"), X.tolist(), X[:, :, None]]:
        np.testing.assert_array_equal(ts.dtw_matrix(layout), ts.dtw_matrix(X))
        X_small, y_small = ts.Insight(6).fit_resample(layout, pd.Series(y, backwards))
        assert type(X_small) is type(layout)
        assert list(y_small) == list(y[expected.sample_indices_])
        np.testing.assert_array_equal(ts.dtw_matrix(X_small), ts.dtw_matrix(X[expected.sample_indices_]))


def test_masked_values_are_missing():
    with pytest.raises(ValueError, match="series 0, position 1"):
        ts.dtw_matrix(np.ma.array([[1, 2, 3]], mask=[[0, 1, 0]]))
    assert ts.dtw_matrix(np.ma.array([[1, 2, 99]], mask=[[0, 0, 1]]), [[1, 2]]) == 0


def test_interpolation():
    filled = ts.interpolate_missing([[np.nan, 1, np.nan, 3], [4, 5, np.nan, np.nan]])
    np.testing.assert_array_equal(filled, [[1, 1, 2, 3], [4, 5, np.nan, np.nan]])


def test_precomputed_input():
    D = np.abs(H_SERIES - H_SERIES.T)
    selector = ts.Insight(3, metric="precomputed")
    with pytest.raises(ValueError, match=r"square.*\(7, 3\)"):
        selector.fit(D[:, :3], H_LABELS)
    with pytest.raises(ValueError, match="nan in row 0, column 3"):
        selector.fit(np.where(D == 10, np.nan, D), H_LABELS)
    assert list(selector.fit(D, H_LABELS).scores_) == list(ts.Insight(3).fit(H_SERIES, H_LABELS).scores_)
    np.testing.assert_array_equal(D, np.abs(H_SERIES - H_SERIES.T))
    with pytest.raises(ValueError, match="7 columns"):
        ts.NeighborsClassifier(selector=selector, metric="precomputed").fit(D, H_LABELS).predict(D[:, :3])


def test_labels_stay_as_spelled():
    labels, X = ["A", "a", "banana", "NA", "007", "=1+1"], np.arange(6)[:, None]
    assert ts.NeighborsClassifier(selector=ts.Insight(6)).fit(X, labels).predict(X).tolist() == labels


def test_an_oversized_matrix_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"1,000,000 x 1,000,000 distance matrix needs 8,000.0 GB"):
        ts.dtw_matrix(np.zeros((10**6, 1)))


def test_bad_k_and_jobs():
    with pytest.raises(ValueError, match="only 1 to choose"):
        ts.dtw_neighbors(K_TRAIN, k=2)
    with pytest.raises(ValueError, match="n_jobs"):
        ts.dtw_matrix(K_TRAIN, n_jobs=0)
