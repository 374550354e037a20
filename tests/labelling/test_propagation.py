import numpy as np
import pytest
from samples import bumps, index_for, walks
from sklearn.semi_supervised import LabelSpreading

import tsinsight as ts
from tsinsight.data.labels import number_labels
from tsinsight.labelling.propagation import propagate


def test_the_graph_gives_what_scikit_learns_label_spreading_gives():
    X, y = walks(0, 60, 10), np.where(np.arange(60) < 9, np.arange(60) % 3, -1)
    ranks = ts.distance_matrix(X).argsort(axis=1).argsort(axis=1)
    links = np.where((ranks > 0) & (ranks <= 10), 1 / np.maximum(ranks, 1), 0)
    theirs = LabelSpreading(kernel=lambda *_: links + links.T, alpha=0.8, max_iter=500, tol=1e-12).fit(X[:, :, 0], y)
    ours = propagate(index_for(X, ts.DTW("5%")), np.arange(9), number_labels(y[:9], 9))
    np.testing.assert_allclose(ours, theirs.label_distributions_, atol=2e-3)


def test_by_default_the_graph_of_the_parts_and_the_head_have_an_equal_say():
    X, truth = bumps(0, 90, noise=1)
    y = np.where(np.arange(90) < 12, truth, -1)
    by_graph = propagate(index_for(X, ts.PartsDistance()), np.arange(12), number_labels(y[:12], 12))
    expected = (by_graph + ts.PartsClassifier().fit(X[:12], y[:12]).predict_proba(X))[12:] / 2
    labels, confidence = ts.spread_labels(X, y, unlabelled=-1, return_confidence=True)
    assert labels.tolist() == [*y[:12], *expected.argmax(axis=1)] == ts.spread_labels(X, y, unlabelled=-1).tolist()
    np.testing.assert_allclose(confidence, [*[1] * 12, *expected.max(axis=1)])


@pytest.mark.parametrize("method", ["propagation", "success", "self-training"])
def test_wrong_labels_are_less_confident(method):
    X, truth = bumps(0, 200, noise=0.5)
    y = np.where(np.arange(200) < 15, truth, -1)
    labels, confidence = ts.spread_labels(X, y, unlabelled=-1, method=method, return_confidence=True)
    assert confidence[labels != truth].mean() + 0.05 < confidence[15:][(labels == truth)[15:]].mean()


def test_an_island_without_a_label_takes_the_nearest_and_is_unsure():
    points = np.concatenate([np.arange(20), 100 + np.arange(20), 500 + np.arange(20)])[:, None]
    y = ["a", *[None] * 19, "b", *[None] * 39]
    labels, confidence = ts.spread_labels(
        abs(points - points.T), y, method="propagation", metric="precomputed", return_confidence=True
    )
    assert "".join(labels) == "a" * 20 + "b" * 40 and confidence[40:].max() < 0.7 < confidence[:40].min()


def test_a_copy_of_a_labelled_series_gets_its_label():
    X, truth = bumps(0, 60, noise=0.1)
    y = np.append(np.where(np.arange(60) < 45, truth, -1), -1)
    y[0] = (y[0] + 1) % 3
    labels, confidence = ts.spread_labels(np.concatenate([X, X[:1]]), y, unlabelled=-1, return_confidence=True)
    assert (labels[-1], confidence[-1]) == (y[0], 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", [None, ts.PartsDistance(hubness="nicdm"), ts.DTW(2, derivative=True)])
@pytest.mark.parametrize("given", [["a"], ["a", "b"]])
def test_one_label_a_class_is_enough(metric, given):
    X, y = walks(0, 12, 9, 2, ragged=True), given + [None] * (12 - len(given))
    assert set(ts.spread_labels(np.repeat(X, 3, axis=1), y, method="propagation", metric=metric)) == set(given)


def test_twenty_labels_are_enough_for_the_magic_wand(shared):
    data = ts.load_dataset(shared / "recordings" / "magic-wand.zip")
    is_test = np.arange(len(data.y_train)) % 4 == 0
    X, truth, y = data.X_train[~is_test], data.y_train[~is_test], np.full(np.sum(~is_test), None)
    rows = ts.suggest_labels(X, 20)
    y[rows] = truth[rows]
    model = ts.PartsClassifier().fit(X, ts.spread_labels(X, y))
    assert model.score(data.X_train[is_test], data.y_train[is_test]) >= 0.85
