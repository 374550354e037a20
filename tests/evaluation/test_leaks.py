"""Nothing may lie on both sides of a fold: no copy, no step of a recording, and no label spread from a tested one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_samples import ONE_NN
from sklearn.model_selection import KFold

import tsinsight as ts
from tsinsight.evaluation.pool import Pool, Windows
from tsinsight.evaluation.protocols import Protocol
from tsinsight.evaluation.validation import plan_validation

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning")
X, Y = np.random.default_rng(0).normal(size=(60, 12)), np.arange(60) % 2  # nothing to learn


def splits_of(data, protocol):
    if protocol == "commands":
        return plan_validation(data, ts.DTW(), 0).splits
    return [(fold.train, fold.test) for fold in Protocol(protocol, 5, 1, 0, 0).cut(Pool.of(data, ts.DTW()))]


def full_set(data, **settings):
    return ts.compare(data, {}, ONE_NN, **settings).query("selector == 'full'")


def test_overlap_is_that_of_the_steps():
    random = np.random.default_rng(0)
    recordings, starts = random.integers(3, size=60), random.integers(90, size=60)
    steps = [{(number, start + step) for step in range(5)} for number, start in zip(recordings, starts, strict=True)]
    expected = [any(own & other for other in steps[45:]) for own in steps[:45]]
    assert Windows(recordings, starts, 5).overlap(np.arange(45), np.arange(45, 60)).tolist() == expected


@pytest.mark.parametrize(
    ("protocol", "columns"), [("cv", {}), ("groups", {}), ("commands", {}), ("cv", {"subject": "ann"})]
)
@pytest.mark.parametrize("recordings", [2, 6])
def test_no_step_lies_on_both_sides(protocol, columns, recordings):
    steps = np.arange(200 * recordings)
    log = pd.DataFrame({"recording": steps // 200, "label": steps // 200 % 2, "level": steps + 0.5, **columns})
    data = ts.load_dataset(log, series_column="recording", time_column=None, columns="level", cut=10, hop=2)
    splits = splits_of(data, protocol)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(data.y_train)))
    for train, test in splits:
        assert not np.isin(data.X_train[test], data.X_train[train]).any()
        assert len(train) > len(data.y_train) / 2 and set(data.y_train[train]) == {0, 1}


@pytest.mark.parametrize("groups", [None, np.arange(120) // 12])
def test_every_row_twice_scores_as_every_row_once(groups):
    twice = np.tile(X, (2, 1)), np.tile(Y, 2)
    table = full_set(ts.Dataset("d", *twice, groups_train=groups), folds=5)
    assert table["accuracy"].mean() < 0.7 and not table["leaked"].any()
    for folds in (5, KFold(5)):
        assert ts.find_budget(*twice, "50%", groups=groups, folds=folds).full_accuracy < 0.7
    if groups is None:
        assert table["accuracy"].tolist() == full_set(ts.Dataset("d", X, Y), folds=5)["accuracy"].tolist()


def test_copies_are_found_in_a_matrix():
    distances = ts.dtw_matrix(np.tile(X, (2, 1)), window=0)
    assert full_set(ts.Dataset("d", distances, np.tile(Y, 2)), metric="precomputed")["accuracy"].mean() < 0.7


@pytest.mark.parametrize("protocol", ["cv", "groups", "commands"])
@pytest.mark.parametrize("idle_label", [0, 2])
def test_an_idle_signal_in_every_group_joins_none(protocol, idle_label):
    is_idle, groups = np.arange(60) % 12 == 0, np.arange(60) // 12
    data = ts.Dataset("d", np.where(is_idle[:, None], 0, X), np.where(is_idle, idle_label, Y), groups_train=groups)
    splits = splits_of(data, protocol)
    assert [set(groups[test]) for _, test in splits] == [{group} for group in range(5)]
    for train, test in splits:
        # A class that is nothing but the idle signal is learned, and not tested.
        assert (is_idle[train].any(), is_idle[test].any()) == (idle_label == 2, idle_label != 2)


def test_a_given_split_stands_and_shows_its_leak(tmp_path):
    data = ts.Dataset("d", X[:40], Y[:40], X[30:], Y[30:])
    table = ts.compare(data, {}, ONE_NN, protocol="split", out=tmp_path)
    assert table["accuracy"][0] == ts.NeighborsClassifier().fit(X[:40], Y[:40]).score(X[30:], Y[30:])
    assert set(table["leaked"]) == {1 / 3} and r"d 33.3\%" in ts.summarize(table).to_latex()
    assert "| 33.3% |" in Path(tmp_path, "summary.md").read_text(encoding="utf-8")
    assert full_set(data, protocol="resample", seed=1)["leaked"].item() > 0


@pytest.mark.parametrize(
    ("data", "protocol", "message"),
    [
        (ts.Dataset("d", X, Y, X, Y), "split", "Every test series is a training series"),
        (ts.Dataset("d", X[:40], Y[:40], X[40:], Y[40:], groups_train=np.arange(40) // 8), "resample", "would divide"),
    ],
)
def test_a_protocol_that_could_only_leak_is_refused(data, protocol, message):
    with pytest.raises(ValueError, match=message):
        ts.compare(data, protocol=protocol)
