import json
import warnings

import numpy as np
import pytest
from experiment_samples import ONE_NN, dataset, subjects
from samples import bumps
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)

import tsinsight as ts
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.protocols import Protocol
from tsinsight.neighbors.estimator import as_metric

# From aeon 1.6.0's stratified_resample_data, by random_state.
AEON_LABELS = np.array(list("bacabbacab" + "cabbac"))
AEON_ROWS = {
    1: ([6, 3, 11, 1, 12, 5, 0, 13, 10, 15], [8, 14, 9, 4, 2, 7]),
    2: ([11, 3, 8, 6, 13, 12, 9, 4, 7, 2], [14, 1, 5, 0, 10, 15]),
    29: ([6, 11, 3, 1, 5, 12, 9, 4, 10, 2], [8, 14, 13, 0, 15, 7]),
}


def cut(data, protocol, folds=10, repeats=1, seed=0):
    return Protocol(protocol, folds, repeats, seed, 0).cut(Pool.of(data, as_metric(ts.DTW())))


def full_set(table):
    return table["accuracy"][table["selector"] == "full"].tolist()


def test_resamples_are_the_own_split_and_then_aeons():
    X = np.arange(16.0)[:, None]
    data = ts.Dataset("d", X[:10], AEON_LABELS[:10], X[10:], AEON_LABELS[10:])
    rows = [(fold.train.tolist(), fold.test.tolist()) for fold in cut(data, "resample", repeats=30)]
    assert rows[0] == (list(range(10)), list(range(10, 16)))
    assert {number: rows[number] for number in AEON_ROWS} == AEON_ROWS
    assert cut(data, "resample", seed=29)[0].train.tolist() == AEON_ROWS[29][0]


def test_a_resample_of_splits_with_other_classes_keeps_each_class_count():
    data = ts.Dataset("d", np.c_[:4], list("aabb"), np.c_[4:7], list("bcc"))
    fold = cut(data, "resample", seed=1)[0]
    assert fold.y_train.tolist() == list("aabb") and sorted([*fold.train, *fold.test]) == list(range(7))


@pytest.mark.parametrize(("protocol", "message"), [("resample", "needs a test split"), ("groups", "--group-column")])
def test_what_a_protocol_lacks_is_named(protocol, message):
    with pytest.warns(UserWarning), pytest.raises(ValueError, match=message):
        ts.compare(ts.Dataset("d", *bumps(0)), protocol=protocol)


@pytest.mark.parametrize("protocol", ["loo", KFold, 5, None])
def test_a_wrong_protocol_is_refused(protocol):
    with pytest.raises(ValueError, match="protocol must be"):
        ts.compare("Trace", protocol=protocol)


def test_folds_are_scikit_learns_for_the_same_seed():
    X, y = bumps(0)
    expected = [test.tolist() for _, test in StratifiedKFold(5, shuffle=True, random_state=3).split(X, y)]
    assert [fold.test.tolist() for fold in cut(ts.Dataset("d", X, y), "cv", folds=5, seed=3)] == expected


@pytest.mark.parametrize("sizes", [[30, 2, 1], [2] * 20, [3, 2], [1, 1]])
def test_tiny_classes_are_spread_over_the_folds_with_one_note(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    with pytest.warns(ts.TsinsightWarning, match="only") as caught:
        folds = cut(ts.Dataset("d", np.c_[: len(y)], y), "cv")
    assert len(caught) == 1 and len(folds) == min(10, len(y))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    assert np.ptp([np.bincount(y[fold.test], minlength=len(sizes)) for fold in folds], axis=0).max() == 1


def test_groups_are_kept_whole_by_default_and_that_is_said():
    X, y, groups = subjects()
    expected = cross_val_score(ts.NeighborsClassifier(), X, y, groups=groups, cv=LeaveOneGroupOut()).tolist()
    data = ts.Dataset("d", X[:64], y[:64], X[64:], y[64:], groups_train=groups[:64], groups_test=groups[64:])
    with pytest.warns(ts.TsinsightWarning, match="keep the 6 groups whole"):
        table = ts.compare(data, {}, ONE_NN)
    assert full_set(table) == expected == full_set(ts.compare(data, {}, ONE_NN, protocol="groups"))
    assert set(table["protocol"]) == {"grouped-cv"} and "keep groups whole" in ts.summarize(table).to_latex()
    assert np.mean(expected) < 0.9 < 0.99 < np.mean(full_set(ts.compare(ts.Dataset("d", X, y), {}, ONE_NN)))


@pytest.mark.filterwarnings("ignore:The . folds keep")
@pytest.mark.parametrize("seed", range(3))
def test_many_groups_are_dealt_whole_evenly_and_anew(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(90), random.integers(3, 12, 90))
    y = np.minimum(groups % 9, 2)  # a class a group, and two rare ones
    folds = cut(ts.Dataset("d", np.c_[: len(y)], y, groups_train=groups), "cv", folds=5, repeats=2)
    assert sorted(np.concatenate([fold.test for fold in folds[:5]])) == list(range(len(y)))
    for fold in folds:
        assert not set(groups[fold.train]) & set(groups[fold.test])
        np.testing.assert_allclose(np.bincount(y[fold.test]) / np.bincount(y), 0.2, atol=0.08)
    assert {tuple(fold.test) for fold in folds[:5]}.isdisjoint(tuple(fold.test) for fold in folds[5:])


@pytest.mark.parametrize(
    ("groups", "protocol", "message"),
    [
        ({"groups_train": np.zeros(60), "groups_test": np.zeros(30)}, "cv", "All series are of one group"),
        ({"groups_train": np.arange(60) // 20}, "cv", "keep the 4 groups whole"),
        ({"groups_train": np.arange(60) % 3, "groups_test": np.arange(30) % 3}, "groups", "lies in one group only"),
        ({"groups_train": np.arange(60) // 9, "groups_test": np.full(30, "6")}, "split", "on both sides"),
        ({"groups_train": np.arange(60) // 9, "groups_test": np.full(30, 9)}, KFold(3), "on both sides"),
    ],
)
def test_doubtful_groups_get_a_note(groups, protocol, message):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cut(ts.Dataset("d", *bumps(0, 60), *bumps(1, 30), **groups), protocol, seed=1)
    assert any(message in str(warning.message) for warning in caught)


@pytest.mark.parametrize(("groups", "message"), [([0, 1], "for each of the 90"), ([None] + [1] * 89, "is missing")])
def test_wrong_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        ts.find_budget(*bumps(0), groups=groups)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "splitter",
    [GroupKFold(3), ShuffleSplit(2, random_state=4), RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=1)],
)
def test_any_splitter_gives_scikit_learns_figures(splitter):
    X, y, groups = subjects()
    X = X + np.random.default_rng(0).normal(size=X.shape)
    table = ts.compare(ts.Dataset("d", X, y, groups_train=groups), {}, ONE_NN, protocol=splitter)
    assert full_set(table) == cross_val_score(ts.NeighborsClassifier(), X, y, groups=groups, cv=splitter).tolist()
    assert set(table["protocol"]) == {type(splitter).__name__}


def test_a_splitter_is_seeded_anew_for_each_repeat():
    splitter = ShuffleSplit(1)
    first, again = ([fold.test.tolist() for fold in cut(dataset(), splitter, repeats=2)] for _ in range(2))
    assert first == again and first[0] != first[1] and splitter.random_state is None
    with pytest.warns(UserWarning, match="folds are fixed"):
        cut(dataset(), KFold(3), repeats=2)


def test_repeats_of_a_fixed_split_say_so(cli):
    printed = cli("compare Trace --protocol split --repeats 3 --classifiers 1nn")
    assert "The split is fixed" in printed.err and "3 seeds; the split is fixed" in printed.out
    assert "± 0.000" not in printed.out and "over folds" not in printed.out


def test_the_budget_search_keeps_groups_whole(cli):
    X, y, groups = subjects()
    expected = np.mean(cross_val_predict(ts.NeighborsClassifier(), X, y, groups=groups, cv=LeaveOneGroupOut()) == y)
    for folds in (6, LeaveOneGroupOut()):
        search = ts.find_budget(X, y, "20%", groups=groups, folds=folds)
        assert (search.full_accuracy, search.groups) == (expected, 6)
    assert ts.find_budget(X, y, "20%").groups is None
    np.savez("subjects.npz", X=X, y=y, groups=groups)
    assert "with its 6 groups kept whole" in cli("select subjects.npz --max-loss 20%").out
    found = json.loads(cli("select subjects.npz --max-loss 20% --json").out)["budget_search"]
    assert found["groups"] == 6 and found["full_accuracy"] < 0.9


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_estimate_on_smartwatch_data_holds_for_new_subjects(shared):
    columns = {"series_column": "recording", "time_column": "t_ms", "label_column": "exercise"}
    data = ts.load_dataset(shared / "recordings" / "watch.csv.gz", **columns, group_column="subject", cut=100, hop=50)
    X, y, groups = data.X_train, data.y_train, data.groups_train
    expected = cross_val_score(ts.NeighborsClassifier(), X, y, groups=groups, cv=LeaveOneGroupOut()).mean()
    assert np.mean(full_set(ts.compare(data, {}, ONE_NN, keep="1%"))) == pytest.approx(expected)
