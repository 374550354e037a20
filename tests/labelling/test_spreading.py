import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import bumps, tied, walks
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

import tsinsight as ts
from tsinsight.labelling import success
from tsinsight.neighbors.elastic import ElasticIndex
from tsinsight.registry import CLASSIFIERS, build_classifiers

METHODS = ["success", "self-training"]
LINE = [[0], [1], [2], [3], [10]]
DTW = ts.DTW("5%")


def pairs_by_rising_distance(D, y):
    """SUCCESS as it is defined, with -1 for no label."""
    groups, labels = np.arange(len(y)), y.copy()
    for _, low, high in sorted((min(D[a, b], D[b, a]), a, b) for a, b in combinations(range(len(y)), 2)):
        if min(labels[low], labels[high]) < 0:
            joined = np.isin(groups, groups[[low, high]])
            groups[joined], labels[joined] = groups[low], max(labels[low], labels[high])
    return labels


def nearest_first(D, y, rounds):
    """1-NN self-training."""
    y = y.copy()
    while len(rest := np.flatnonzero(y < 0)):
        to_known = np.where(y >= 0, D[rest], np.inf)
        surest = np.argsort(to_known.min(axis=1), kind="stable")[: -(-len(rest) // rounds)]
        y[rest[surest]], rounds = y[to_known[surest].argmin(axis=1)], rounds - 1
    return y


def few_labels(seed, total, count):
    """Each with a label of its own, so that no wrong link goes unnoticed."""
    y = np.full(total, -1)
    y[np.random.default_rng(seed).choice(total, count, replace=False)] = np.arange(count)
    return y


def islands(seed, total=300):
    """Clusters of very different sizes, far apart."""
    random = np.random.default_rng(seed)
    centres = 30 * random.normal(size=(14, 4))
    return centres[random.choice(14, total, p=np.arange(1, 15) / 105)] + random.normal(size=(total, 4))


@pytest.mark.parametrize("method", METHODS)
def test_the_worked_value(method):
    X = [[0], [2], [4], [6.5], [10]]
    assert "".join(ts.spread_labels(X, list("A???B"), unlabelled="?", method=method, metric=DTW)) == "AAAAB"


@given(st.integers(0, 10**6), st.integers(2, 45), st.integers(1, 4), st.sampled_from([1, 2, 12]), st.integers(1, 5))
def test_success_follows_its_rule_for_ties(seed, total, count, listed, length):
    X, y = tied(seed, total, length)[0], few_labels(seed, total, min(count, total - 1))
    D = ts.distance_matrix(X)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(success, "_LISTED", listed)
        for rows, metric in (X, DTW), (D, "precomputed"):
            found = ts.spread_labels(rows, y, unlabelled=-1, metric=metric)
            np.testing.assert_array_equal(found, pairs_by_rising_distance(D, y))


@pytest.mark.parametrize("hubness", ["nicdm", "local-scaling", "mutual-proximity"])
def test_labels_spread_along_the_reduced_distances(hubness):
    X, y, metric = walks(0, 120, 20), few_labels(0, 120, 4), ts.DTW(2, hubness=hubness)
    D = ts.distance_matrix(X, metric=metric)
    for method, expected in zip(METHODS, [pairs_by_rising_distance(D, y), nearest_first(D, y, 20)], strict=True):
        np.testing.assert_array_equal(ts.spread_labels(X, y, unlabelled=-1, method=method, metric=metric), expected)
        assert (ts.spread_labels(X, y, unlabelled=-1, method=method, metric=ts.DTW(2)) != expected).any()


@pytest.mark.parametrize("X", [islands(0), islands(1), walks(2, 150, 20, 2, ragged=True)], ids=["far", "far2", "walks"])
def test_success_is_a_spanning_tree_and_self_training_to_the_end(X):
    y, D = few_labels(0, len(X), 4), ts.distance_matrix(X)
    found = ts.spread_labels(X, y, unlabelled=-1, metric=DTW)
    np.testing.assert_array_equal(found, nearest_first(D, y, rounds=np.sum(y < 0)))
    fused = np.ix_(y >= 0, y >= 0)
    D[fused] = 1e-6
    tree = minimum_spanning_tree(D).toarray()
    tree[fused] = 0
    groups = connected_components(tree, directed=False)[1]
    assert len(set(zip(groups, found, strict=True))) == len(set(groups)) == 4


def test_success_takes_the_lower_of_two_distances():
    D, y = np.random.default_rng(0).random((40, 40)) * (1 - np.eye(40)), few_labels(0, 40, 5)
    found = ts.spread_labels(D, y, unlabelled=-1, metric="precomputed")
    np.testing.assert_array_equal(found, pairs_by_rising_distance(D, y))


@pytest.mark.parametrize("method", METHODS)
def test_no_matrix_is_held_even_with_many_copies(method, monkeypatch):
    X = np.concatenate([islands(3, 200), np.full((3000, 4), 500.0)])
    y = np.append(few_labels(0, 200, 3), [-1] * 3000)
    monkeypatch.setattr(ElasticIndex, "_matrix", None)
    found = ts.spread_labels(X, y, unlabelled=-1, method=method, metric=DTW)
    assert len(set(found[200:])) == 1 and set(found) == {0, 1, 2}


@pytest.mark.parametrize("X", [tied(0, 120)[0], walks(1, 130, 12)], ids=["ties", "walks"])
@pytest.mark.parametrize("classifier", [None, ts.NeighborsClassifier()])
def test_self_training_adopts_the_nearest_first(X, classifier):
    y = few_labels(0, len(X), 5)
    found = ts.spread_labels(X, y, unlabelled=-1, method="self-training", classifier=classifier, metric=DTW)
    np.testing.assert_array_equal(found, nearest_first(ts.distance_matrix(X), y, rounds=20))


def test_self_training_adopts_the_most_probable_first():
    X, truth = bumps(0, 75, noise=1)
    D, y, model = ts.distance_matrix(X), np.where(np.arange(75) < 15, truth, -1), ts.HubnessClassifier(k=3)
    found = ts.spread_labels(X, y, unlabelled=-1, method="self-training", classifier=model)
    assert not hasattr(model, "classes_")
    while len(rest := np.flatnonzero(y < 0)):
        fitted = clone(model).fit(X[y >= 0], y[y >= 0])
        surest = rest[np.lexsort((D[rest][:, y >= 0].min(axis=1), -fitted.predict_proba(X[rest]).max(axis=1)))[:3]]
        y[surest] = fitted.predict(X[surest])
    np.testing.assert_array_equal(found, y)


@pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("count", [3, 15])
def test_every_classifier_trains_itself(name, count, monkeypatch):
    monkeypatch.setattr("tsinsight.labelling.self_training.ROUNDS", 2)
    X, truth = bumps(0, 45, 16, noise=0.1)
    X, y = X + 3 * truth[:, None], np.where(np.arange(45) < count, truth, -1)
    found = ts.spread_labels(X, y, unlabelled=-1, method="self-training", classifier=build_classifiers([name])[name])
    assert (found[:count] == truth[:count]).all() and found.min() >= 0
    assert count < 15 or np.mean(found == truth) > 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", [ts.ADTW(), ts.DTW("auto", scale=True), ts.DTW(1, channels_first=True)])
def test_what_is_auto_is_learned_from_the_given_labels(method, metric):
    X, truth = bumps(0, 40, 12, channels=2)
    y = np.where(np.arange(40) < 12, truth, -1)
    X = X.transpose(0, 2, 1) if metric.channels_first else X
    learned = ts.NeighborsClassifier(metric=metric).fit(X[:12], y[:12]).metric_.set_params(scale=metric.scale)
    expected = ts.spread_labels(
        ts.distance_matrix(X, metric=learned), y, unlabelled=-1, method=method, metric="precomputed"
    )
    np.testing.assert_array_equal(ts.spread_labels(X, y, unlabelled=-1, method=method, metric=metric), expected)


@pytest.mark.parametrize("hubness", ["nicdm", "local-scaling", "mutual-proximity"])
def test_success_under_reduced_hubness(hubness):
    X, y, metric = walks(0, 70, 12), few_labels(0, 70, 4), ts.DTW("5%", hubness=hubness)
    expected = pairs_by_rising_distance(ts.distance_matrix(X, metric=metric), y)
    np.testing.assert_array_equal(ts.spread_labels(X, y, unlabelled=-1, metric=metric), expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("marker", [None, np.nan, pd.NA, "", "?", 0])
@pytest.mark.parametrize("classes", [("a", "b"), (-1, 1)])
@pytest.mark.parametrize("container", [list, lambda y: np.array(y, object), lambda y: pd.Series(y, dtype=object)])
def test_any_marker_in_any_container(marker, classes, container):
    first, second = classes
    found = ts.spread_labels(LINE, container([first, marker, marker, marker, second]), unlabelled=marker).tolist()
    assert found == [first] * 4 + [second] and {*map(type, found)} == {type(first)}


@pytest.mark.parametrize("dtype", ["Int64", "float32", "category", "string"])
def test_a_series_keeps_its_type_and_index(dtype):
    y = pd.Series([7, None, None, None, 3], index=list("vwxyz"), name="kind", dtype="Int64").astype(dtype)
    pd.testing.assert_series_equal(ts.spread_labels(LINE, y), y.ffill())


def test_an_array_keeps_its_type_and_is_not_changed():
    y = np.array([7, -1, -1, -1, 3], np.int8)
    found = ts.spread_labels(LINE, y, unlabelled=-1)
    assert found.dtype == np.int8 and found.tolist() == [7, 7, 7, 7, 3] and y[1] == -1
    assert ts.spread_labels(LINE, np.ma.masked_less(y, 0)).tolist() == [7, 7, 7, 7, 3]


@pytest.mark.parametrize(
    ("y", "arguments", "message"),
    [
        ([None] * 5, {}, "No series has a label"),
        ([0, -1, -1, -1, 1], {}, "pass unlabelled=-1"),
        ([1, -1, -1, -1, 1], {}, "pass unlabelled=-1"),
        (list("a???b"), {"unlabelled": -1}, r"pass unlabelled='\?'"),
        (np.array(["a", -1, -1, -1, "b"]), {"unlabelled": -1}, "pass unlabelled='-1'"),
        (np.array(["a", np.nan, np.nan, np.nan, "b"]), {"unlabelled": np.nan}, "pass unlabelled='nan'"),
        (np.array(list("a???b"), "S"), {"unlabelled": "?"}, "pass unlabelled=b'"),
        (["a", -1, -1, -1, "b"], {}, "pass unlabelled=-1"),
        (["a", "?", "?", "?", "b"], {"unlabelled": ["?", ""]}, "the one value"),
        ([1, "?", "?", "?", 2], {}, r"pass unlabelled='\?'"),
        ([0, -1, None, -1, 1], {"unlabelled": -1}, "series 2 is missing"),
        ([0, None, None, None, 1.5], {}, "series 4 is 1.5"),
        ([0, None, 1], {}, "5 series but 3 entries"),
        ([0, None, None, None, 1], {"method": "spread"}, "success, self-training"),
        ([0, None, None, None, 1], {"method": "success", "classifier": ts.NeighborsClassifier()}, "uses no classifier"),
        ([0, None, None, None, 1], {"method": "self-training", "classifier": KNeighborsClassifier()}, "tsinsight's"),
        (
            [0, None, None, None, 1],
            {"method": "self-training", "classifier": ts.NeighborsClassifier(metric=ts.DTW(1)), "metric": ts.DTW(2)},
            "differ",
        ),
    ],
)
def test_bad_input_is_named(y, arguments, message):
    with pytest.raises(ValueError, match=message):
        ts.spread_labels(LINE, y, **arguments)


def test_doubtful_input_gets_a_warning():
    with pytest.warns(ts.TsinsightWarning, match="nothing is spread"):
        assert ts.spread_labels(LINE, [1, -1, -1, 1, 1], unlabelled="?").tolist() == [1, -1, -1, 1, 1]
    with pytest.warns(ts.TsinsightWarning, match="'' is spread as a class"):
        ts.spread_labels(LINE, ["a", "?", "", "?", "b"], unlabelled="?")


def marker_warnings(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [each.category for each in caught if "spread_labels" in str(each.message)]


def test_elsewhere_a_marker_gets_one_warning():
    X, truth = bumps(0, 60, 8)
    y = np.where(np.arange(60) < 18, truth, -1)
    calls = [
        lambda: ts.NeighborsClassifier(selector=ts.Insight()).fit(X, y),
        lambda: ts.Insight().fit_resample(X, y),
        lambda: ts.hubness(X, y),
        lambda: ts.find_budget(X, y),
        lambda: ts.compare([ts.Dataset("few", X, y, X, y)], folds=3),
    ]
    for call in calls:
        assert marker_warnings(call) == [ts.TsinsightWarning]


@pytest.mark.parametrize(
    ("y", "is_doubted"),
    [
        ([-1] * 9 + [1], False),
        (["-1"] * 9 + ["+1"], False),
        ([-1.0, 0.0, 1.0] * 3, False),
        ([-2, -1, 1, 2] + [-1] * 9, False),
        (["none", "NA", "unknown"], False),
        ([-1] * 8 + [0, 1], True),
        ([-1, 1, 1, 2, 2], True),
        (["-1", "walk", "run"], True),
        (["?", "a", "a"], True),
        (["", "a", "a"], True),
        ([b"?", b"a", b"a"], True),
    ],
)
def test_what_looks_like_a_marker(y, is_doubted):
    assert len(marker_warnings(lambda: ts.NeighborsClassifier().fit(walks(0, len(y), 4), y))) == is_doubted


@pytest.mark.parametrize("name", ["ECG200", "Lightning2"])
def test_the_archives_minus_one_is_a_class(shared, name):
    data = ts.load_dataset(name, data_dir=shared / "ucr")
    assert -1 in data.y_train and not marker_warnings(lambda: ts.hubness(data.X_train, data.y_train))
