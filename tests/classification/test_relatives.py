"""Rejecting at 5% loses about 5% of new series, however the training series are related to each other."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

import tsinsight as ts
from tsinsight.classification.relatives import overlaps
from tsinsight.data.checks import check_series

LENGTH = 60
MODELS = {
    "1nn": ts.NeighborsClassifier,
    "selected": lambda: ts.NeighborsClassifier(selector=ts.RandomSelector("50%")),
    "centrality": ts.CentralityClassifier,
    "hubness": ts.HubnessClassifier,
    "parts": ts.PartsClassifier,
}
every_model = pytest.mark.parametrize("build", MODELS.values(), ids=MODELS)


def windows(seed, count, hop):
    """Cut `count` windows from one recording of each of three classes."""
    noise = np.random.default_rng(seed).normal(size=(3, LENGTH + hop * (count - 1)))
    recordings = [lfilter([1], [1, -memory], row) for memory, row in zip((0.3, 0.6, 0.8), noise, strict=True)]
    X = np.vstack([sliding_window_view(each, LENGTH)[::hop] + 3 * code for code, each in enumerate(recordings)])
    return X, np.repeat([0, 1, 2], count)


def rejected(model, X=None):
    return (model.typicality(windows(9, 150, LENGTH)[0] if X is None else X) < 0.05).mean()


@pytest.mark.parametrize("is_normalised", [False, True])
def test_overlaps_are_found_in_any_order_and_nowhere_else(is_normalised):
    recording = np.random.default_rng(0).integers(-40, 40, size=(900, 2)).astype(float)
    starts = np.random.default_rng(1).permutation(800)[:90]
    X = np.array([recording[start : start + LENGTH] for start in starts])
    if is_normalised:
        X = ((X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)).astype(np.float32)
    found, apart = overlaps(check_series(X), check_series(X)).toarray(), np.abs(starts[:, None] - starts)
    assert found[apart <= LENGTH // 2].all()
    assert not found[apart >= LENGTH].any()


@every_model
def test_after_windows_that_overlap_by_95_percent(build):
    X, y = windows(0, 300, 3)
    order = np.random.default_rng(0).permutation(len(X))
    assert 0.005 < rejected(build().fit(X[order], y[order])) < 0.13


@every_model
@pytest.mark.parametrize("jitter", [0, 0.01])
def test_after_copies(build, jitter):
    X, y = windows(0, 15, LENGTH)
    copies = np.tile(X, (5, 1)) + np.random.default_rng(0).normal(0, jitter, (5 * len(X), LENGTH))
    assert rejected(build().fit(copies, np.tile(y, 5))) == pytest.approx(rejected(build().fit(X, y)), abs=0.05)


@pytest.mark.parametrize("selector", [None, ts.RandomSelector("100%"), ts.RandomSelector("50%")])
def test_after_partial_fit_of_known_series(selector):
    X, y = windows(0, 40, LENGTH)
    assert rejected(ts.NeighborsClassifier(selector=selector).fit(X, y).partial_fit(X, y)) < 0.1


def people(seed, count, repeats):
    random = np.random.default_rng(seed)
    groups, y = np.repeat(np.arange(count), 2 * repeats), np.tile([0, 1], count * repeats)
    habits = random.normal(0, 0.4, (count, 2, LENGTH))[groups, y]
    shapes = 2 * np.sin(np.outer(y + 1, np.linspace(0, 6, LENGTH)))
    return shapes + habits + random.normal(0, 0.25, habits.shape), y, groups


@every_model
def test_with_groups_the_rate_is_for_a_new_group(build):
    X, y, groups = people(0, 12, 8)
    assert 0.005 < rejected(build().fit(X, y, groups=groups), people(1, 200, 1)[0]) < 0.15


@pytest.mark.parametrize("name", ["1nn", "selected", "centrality", "hubness"])
@pytest.mark.parametrize("groups", [None, np.arange(240) // 20])
def test_the_rate_holds_where_the_model_often_errs(name, groups):
    """Series of the loud class lie nearest to those of the quiet one, whose scale is small."""

    def noise(seed, count):
        y = np.arange(count) % 2
        return np.random.default_rng(seed).normal(size=(count, LENGTH)) * (1 + y[:, None]), y

    model = MODELS[name]().set_params(metric=ts.DTW(0)).fit(*noise(0, 240), groups=groups)
    assert 0.005 < rejected(model, noise(1, 400)[0]) < 0.12


def test_groups_outlast_a_model_file_and_partial_fit(tmp_path):
    X, y, groups = people(0, 12, 40)
    ts.save_model(ts.NeighborsClassifier().fit(X, y, groups=groups), tmp_path / "model.npz")
    model = ts.load_model(tmp_path / "model.npz").partial_fit(X[:2], y[:2])
    assert rejected(model, people(1, 200, 1)[0]) < 0.15


def test_a_class_that_one_group_holds_alone_is_scored_within_it():
    X, y = windows(0, 40, LENGTH)
    model = ts.NeighborsClassifier()
    assert np.array_equal(model.fit(X, y, groups=y).typicality(X + 0.1), model.fit(X, y).typicality(X + 0.1))
