"""`check_data` finds what was planted, and little else."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import tsinsight as ts
from tsinsight.audit import findings, wrong_labels
from tsinsight.audit.findings import audit, glance
from tsinsight.audit.pool import check_pool
from tsinsight.classification.ridge import one_hot
from tsinsight.io.content import Origins

pytestmark = pytest.mark.filterwarnings("error")


def waves(count=90, length=64, seed=0, classes=3):
    random, y = np.random.default_rng(seed), np.arange(count) % classes
    phases = random.uniform(0, 2 * np.pi, (count, 1))
    X = np.sin(np.linspace(0, 2 * np.pi, length) * (2 + y[:, None]) + phases)
    return X + 0.1 * random.normal(size=X.shape), y


def listed(table, issue, split="train"):
    own = table[(table["issue"] == issue) & (table["split"] == split)]
    return {row: None if pd.isna(other) else other for row, other in zip(own["row"], own["other_row"], strict=True)}


def test_clean_data_give_an_empty_table_with_its_columns():
    table = ts.check_data(*waves(), *waves(30, seed=1))
    assert table.empty
    assert list(table) == ["split", "row", "issue", "score", "suggested_label", "other_row"]


def test_wrong_labels_are_found_in_both_splits_with_the_right_one():
    (X, y), (X_test, y_test) = waves(), waves(30, seed=1)
    names = np.array(["ant", "bee", "cat"])
    y[[4, 50]], y_test[6] = [0, 1], 2
    table = ts.check_data(X, names[y], X_test, names[y_test])
    found = set(zip(table["split"], table["row"], table["issue"], table["suggested_label"], strict=True))
    assert found == {
        ("train", 4, "wrong label", "bee"),
        ("train", 50, "wrong label", "cat"),
        ("test", 6, "wrong label", "ant"),
    }
    assert table["score"].is_monotonic_decreasing


def test_the_test_labels_have_no_say_on_the_training_labels():
    (X, y), (X_test, y_test) = waves(), waves(150, seed=1)
    y[4] = 0
    table = ts.check_data(X, y, X_test, (y_test + 1) % 3)
    pd.testing.assert_frame_equal(table[table["split"] == "train"].reset_index(drop=True), ts.check_data(X, y))


def test_copies_do_not_vouch_for_their_wrong_label():
    X, y = waves()
    X[80:], y[80:], y[0] = X[0], 1, 1
    table = ts.check_data(X, y)
    assert set(listed(table, "wrong label")) == {0, *range(80, 90)}
    assert listed(table, "duplicate") == dict.fromkeys(range(80, 90), 0)


def test_a_group_does_not_vouch_for_its_wrong_label():
    X, y = waves(120)
    groups = np.arange(120) // 30 * 3 + y
    X[groups == 0] += 0.2 * np.sin(np.arange(64) * 1.5) * np.hanning(64)
    y[groups == 0] = 1
    assert set(listed(ts.check_data(X, y, groups=groups), "wrong label")) == set(np.flatnonzero(groups == 0))
    assert len(listed(ts.check_data(X, y), "wrong label")) < 5


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_a_rare_class_is_not_flagged_for_being_rare(size):
    X, y = waves(120, classes=2)
    X[:size], y[:size] = 3 * waves(size, seed=2, classes=1)[0] ** 3 + 5, 7
    assert ts.check_data(X, y).empty


def test_a_class_that_one_group_holds_is_not_flagged():
    X, y = waves()
    assert ts.check_data(X, y, groups=np.where(y == 2, 99, np.arange(90) // 10)).empty


def test_exact_copies_are_those_of_a_plain_comparison():
    random = np.random.default_rng(0)
    X, X_test = (waves(60)[0][random.integers(60, size=size)] for size in (40, 50))
    table = ts.check_data(X, X_test=X_test)

    def first_equal(rows, among):
        return {row: int(equal.argmax()) for row, x in enumerate(rows) if (equal := (among == x).all(axis=1)).any()}

    leaks = first_equal(X_test, X)
    assert listed(table, "leak", "test") == leaks
    assert listed(table, "duplicate") == {row: first for row, first in first_equal(X, X).items() if first != row}
    in_test = {row: first for row, first in first_equal(X_test, X_test).items() if first != row and row not in leaks}
    assert listed(table, "duplicate", "test") == in_test
    assert (table["score"] == 1).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.round(1),
        lambda x: x.round(3).astype(np.float32),
        lambda x: x.astype(np.float16),
        lambda x: x + 0.005 * np.random.default_rng(0).normal(size=x.shape),
        lambda x: x * 1.0005,
    ],
)
def test_a_near_copy_leaks(change):
    X, X_test = waves()[0], waves(30, seed=1)[0]
    X_test[:3] = change(X[10:13])
    table = ts.check_data(X, X_test=X_test)
    assert listed(table, "leak", "test") == {0: 10, 1: 11, 2: 12}
    assert table.loc[table["issue"] == "leak", "score"].between(0.9, 1, "neither").all()


def test_rounding_that_exceeds_the_gaps_between_series_still_leaks():
    X = np.sin(np.linspace(0, 9, 200)) + 0.0003 * np.random.default_rng(0).normal(size=(40, 200)).cumsum(axis=1)
    assert listed(ts.check_data(X, X_test=X[5:8].round(2)), "leak", "test") == {0: 5, 1: 6, 2: 7}


def test_of_conflicting_copies_the_one_with_the_likelier_label_stays():
    X, y = waves()
    X[0] = X[40]
    table = ts.check_data(X, y, X[[7]], [0])
    conflicts = table[table["issue"] == "conflict"]
    assert conflicts[["split", "row", "other_row", "suggested_label"]].to_numpy().tolist() == [
        ["train", 0, 40, 1],
        ["test", 0, 7, 1],
    ]
    assert listed(table, "leak", "test") == {0: 7}
    assert not listed(table, "duplicate")


def test_a_group_in_both_splits_leaks_even_if_one_split_spells_it_as_text():
    groups_test = ["2"] * 2 + ["new"] * 28
    table = ts.check_data(*waves(), *waves(30, seed=1), groups=np.arange(90) // 10, groups_test=groups_test)
    assert listed(table, "leak", "test") == {0: 20, 1: 20}
    assert table["score"].tolist() == [0, 0]


DAMAGES = {
    "noise": lambda x: 0.7 * np.random.default_rng(0).normal(size=x.shape),
    "flat stretch": lambda x: np.where((np.arange(64) > 20) & (np.arange(64) < 45), 0.1, x),
    "clipped": lambda x: x.clip(-0.8, 0.8),
    "spike": lambda x: x + 6 * (np.arange(64) == 30),
    "too large": lambda x: x * 1e6,
    "too small": lambda x: x / 10,
    "other level": lambda x: x + 273,
}


@pytest.mark.parametrize("reason", DAMAGES)
@pytest.mark.parametrize("count", [1, 9])
def test_outliers_are_found_alone_and_in_clumps(reason, count):
    X, y = waves()
    X[:count] = DAMAGES[reason](X[:count])
    table = audit(check_pool(X, y), 1)
    assert sorted(table["row"]) == list(range(count))
    assert set(table["issue"]) == {"outlier"}
    assert reason in set(table["reason"]) or reason == "too large"


def test_a_whole_test_split_in_other_units_is_found():
    (X, y), (X_test, y_test) = waves(), waves(seed=1)
    assert len(listed(ts.check_data(X, y, X_test * 9.81, y_test), "outlier", "test")) == 90


@pytest.mark.parametrize("labelled", [True, False])
def test_an_idle_signal_is_reported_once(labelled):
    X, y = waves(300)
    X[100:] = 0
    table = ts.check_data(X, y if labelled else None, X[90:130], y[90:130] if labelled else None)
    assert (table["split"] == "train").sum() == 1
    assert ((table["split"] == "test") & (table["row"] >= 10)).sum() == 1


def test_overlapping_windows_are_no_findings():
    recording = np.sin(np.arange(400) / 40) + np.sin(np.arange(400) / 17)
    X = np.lib.stride_tricks.sliding_window_view(recording, 64)[::2].copy()
    X[1] = X[0]
    starts = 2 * np.arange(len(X))
    pool = check_pool(X).with_origins(Origins(None, starts * 0, starts * 0, starts), None)
    assert "duplicate" not in set(audit(pool, 1)["issue"])
    assert listed(ts.check_data(X), "duplicate") == {1: 0}


def test_unequal_lengths_and_several_channels_in_either_layout():
    X, y = waves()
    series = [np.column_stack([x, 1000 * x[::-1], 0 * x])[: 56 + row % 7] for row, x in enumerate(X)]
    series[9], y[9] = series[2].round(2), y[2]
    series[20][30, 0] += 8
    table = ts.check_data(series, y)
    assert table[["row", "issue"]].to_numpy().tolist() == [[9, "duplicate"], [20, "outlier"]]
    pd.testing.assert_frame_equal(ts.check_data([x.T for x in series], y, channels_first=True), table)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("length", [1, 2, 3, 64])
def test_tiny_sets_behave(count, length):
    X = np.arange(count * length, dtype=float).reshape(count, length) ** 0.5
    for y in (None, np.zeros(count), np.arange(count)):
        assert listed(ts.check_data(X, y, X[:1], None if y is None else y[:1]), "leak", "test") == {0: 0}


def test_the_input_is_left_alone():
    X, y = waves()
    X[1], y[5] = X[0], 0
    before = X.copy(), y.copy()
    ts.check_data(X, y, X, y)
    assert np.array_equal(X, before[0]) and np.array_equal(y, before[1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_test": [0]}, "need X_test"),
        ({"y": [0, 1]}, "2 labels in y"),
        ({"X_test": np.ones((2, 64)), "groups_test": [1]}, "groups_test must name a group for each of the 2"),
        ({"X_test": np.ones((2, 64, 2))}, "X_test has 2 channel"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ts.check_data(waves()[0], **arguments)


def test_a_large_set_is_judged_in_folds_as_by_scikit_learn(monkeypatch):
    monkeypatch.setattr(wrong_labels, "_FOLD_FEATURES", 10**6)
    monkeypatch.setattr(wrong_labels, "fit_sample", lambda *_: type("Fit", (), {"alpha": 0.5}))
    X, y = waves(40, length=9)
    transformer, folds, targets = ts.PartsTransformer().fit(X), np.arange(40) % 2, one_hot(y, 3)
    scores = wrong_labels._scores_by_folds(check_pool(X, y), np.arange(40), targets, folds, transformer)
    features = transformer.transform(X).astype(float)
    features /= np.sqrt(features.var(axis=0).sum())
    ridge = Ridge(0.5).fit(features[folds == 1], targets[folds == 1])
    np.testing.assert_allclose(scores[folds == 0], ridge.predict(features[folds == 0]), atol=1e-3)


@pytest.mark.parametrize("groups", [None, np.arange(150) // 15, np.arange(150) // 75])
def test_the_folds_find_wrong_labels(monkeypatch, groups):
    monkeypatch.setattr(wrong_labels, "SAMPLE_SIZE", 100)
    monkeypatch.setattr(wrong_labels, "_FOLD_FEATURES", 300)
    X, y = waves(150)
    y[[4, 110]] = 0
    assert set(listed(ts.check_data(X, y, groups=groups), "wrong label")) == {4, 110}


def test_a_glance_at_a_large_set_counts_every_exact_copy(monkeypatch):
    monkeypatch.setattr(findings, "_GLANCE_ROWS", 30)
    X, y = waves()
    X[60:], y[60:] = X[:30], y[:30]
    assert glance(ts.Dataset("waves", X, y, X[:4], y[:4]), 1) == {"leak": 4, "duplicate": 30}


def test_labels_that_mean_nothing_are_not_called_mistakes():
    X = np.random.default_rng(0).normal(size=(4, 60, 64))
    assert sum(len(listed(ts.check_data(own, np.arange(60) % 2), "wrong label")) for own in X) <= 12
