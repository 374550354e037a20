from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import K_QUERY, bumps

import tsinsight as ts
from tsinsight.classification import neighbors
from tsinsight.data.series import concatenate

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.FewPrototypesWarning")


def reloaded(model, folder):
    ts.save_model(model, folder / "model.npz")
    return ts.load_model(folder / "model.npz")


@pytest.mark.parametrize("options", [{}, {"normalize": True, "derivative": True, "channels_first": True}])
@pytest.mark.parametrize("first", [1, 20])
def test_in_parts_is_as_at_once(first, options, tmp_path):
    (X, codes), queries = bumps(0, 40, channels=2, ragged=True), bumps(1, 20, channels=2)[0]
    order = np.argsort(-codes, kind="stable")  # so that the class that sorts first comes last
    X, y = X[order], np.array(["a", "bb", "c"])[codes[order]]
    if options:
        X, queries = X.swapaxes(1, 2), queries.swapaxes(1, 2)
    model, whole = (ts.NeighborsClassifier(3, metric=ts.DTW(3, **options)) for _ in range(2))
    model = reloaded(model.partial_fit(X[:first], y[:first]), tmp_path)
    model = reloaded(model.partial_fit(X[first:30], y[first:30]).partial_fit(X[30:], y[30:]), tmp_path)
    whole.fit(X, y)
    for method in ("predict", "predict_proba", "nearest_prototype", "typicality"):
        np.testing.assert_array_equal(getattr(model, method)(queries), getattr(whole, method)(queries))
    for name in ("classes_", "prototypes_", "prototype_labels_", "sample_indices_"):
        np.testing.assert_array_equal(getattr(model, name), getattr(whole, name))


def test_a_new_class_joins_a_reduced_model_one_example_at_a_time(tmp_path):
    X, y = bumps(0, noise=0.1)
    model = reloaded(ts.NeighborsClassifier(selector=ts.Insight(9), metric=ts.DTW(scale=True)).fit(X, y), tmp_path)
    before, metric = model.typicality(X), model.metric_.get_params()
    wide = -bumps(1, 60, noise=0.4)[0]
    for x in wide[:20]:
        model.partial_fit([x], [-1.0])
    model = reloaded(model, tmp_path)
    assert model.classes_.tolist() == [-1, 0, 1, 2] and model.classes_.dtype.kind == "i"
    assert model.metric_.get_params() == metric and model.sample_indices_[9:].tolist() == list(range(90, 110))
    assert set(model.predict(wide[20:])) == {-1} and np.median(model.typicality(wide[20:])) > 0.2
    np.testing.assert_array_equal(model.typicality(X), before)


def test_a_version_1_model_takes_new_series(tmp_path):
    model = ts.load_model(Path(__file__).parents[1] / "stored" / "v1-neighbors.npz").partial_fit(-K_QUERY, ["new"])
    assert reloaded(model, tmp_path).predict(-K_QUERY) == ["new"]


def test_channels_go_by_name():
    X, y = bumps(0, 6, channels=2)
    frames = [pd.DataFrame(x, columns=["ax", "ay"]) for x in X]
    model = ts.NeighborsClassifier().fit(frames[:5], y[:5]).partial_fit([frames[5][["ay", "ax"]]], y[5:])
    np.testing.assert_array_equal(model.prototypes_, X)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones((1, 32)), ["a"], "another type"),
        (np.ones((1, 32, 2)), [0], "channel"),
        (np.ones((2, 32)), [0], "2 series but 1 labels"),
        (np.full((1, 32), np.inf), [0], "infinity"),
        (np.ones((32, 1)), [0] * 32, "single step"),
    ],
)
def test_what_cannot_join_leaves_the_model_as_it_was(X, y, message):
    model = ts.NeighborsClassifier().fit(*bumps(0, 9))
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    assert len(model.prototypes_) == 9


def test_series_that_come_one_at_a_time_are_copied_once(monkeypatch):
    X, y = bumps(0)
    model, joined, buffer = ts.NeighborsClassifier().fit(X[:2], y[:2]), [], np.empty_like(X[:1])
    monkeypatch.setattr(neighbors, "concatenate", lambda *sets: joined.append(len(sets)) or concatenate(*sets))
    for row in range(2, len(X)):
        buffer[:] = X[row]
        model.partial_fit(buffer, y[[row]])
    assert not joined and model.classes_.tolist() == [0, 1, 2]
    np.testing.assert_array_equal(model.prototypes_, X)
    np.testing.assert_array_equal(model.predict(X), y)
    assert joined == [88, 2]
    assert len(model.partial_fit(X[:1], y[:1]).fit(X[:5], y[:5]).partial_fit(X[5:6], y[5:6]).prototypes_) == 6
