import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import tsinsight as ts

CUT = "--cut 40 --hop 10"


@pytest.fixture
def log(cli):
    """Each class has one stretch, so its groups are fifths of that, and windows at their edges share steps."""
    steps = np.random.default_rng(0).normal(size=(1200, 2)) + np.repeat([[0], [3]], 600, axis=0)
    table = pd.DataFrame(steps, columns=["x", "z"]).assign(time=np.arange(1200) / 50, label=["a"] * 600 + ["b"] * 600)
    table.to_csv("log.csv", index=False)
    return ts.load_dataset("log.csv", cut=40, hop=10)


def save_partly_labelled(log, channels=2):
    y = np.where(np.arange(len(log.y_train)) % 4, "", log.y_train)
    np.savez("few.npz", X=log.X_train[:, :, :channels], y=y, groups=log.groups_train, fs=50)


@pytest.mark.parametrize(
    "line",
    [
        "check log.csv --clean",
        "select log.csv --no-evaluate --keep 24 --out",
        "select log.csv --no-evaluate --label-column none --columns x,z --method random --keep 24 --out",
    ],
)
def test_a_subset_has_its_rate_and_no_step_in_two_groups(log, cli, line):
    printed = cli(f"{line} some.npz {CUT}").err
    assert ("would leak" in printed) == line.startswith("check") and "lacks" not in printed
    some = np.load("some.npz")
    held = [np.unique(some["X"][some["groups"] == group, :, 0]) for group in np.unique(some["groups"])]
    assert len(held) > 2 and sum(map(len, held)) == len(np.unique(some["X"][:, :, 0]))
    assert len(some["X"]) in (range(80, 117) if line.startswith("check") else [24])
    assert some["sample_rate"] == 50


def test_refined_prototypes_keep_their_labels_and_groups(log, cli):
    rows = json.loads(cli(f"select log.csv {CUT} --no-evaluate --keep 2 --refine --out two.npz --json").out)["indices"]
    two = ts.load_dataset("two.npz")
    assert (two.y_train == log.y_train[rows]).all() and (two.groups_train == log.groups_train[rows]).all()
    assert two.X_train.shape == (2, 40, 2) and not np.array_equal(two.X_train, log.X_train[rows])


class Means(BaseEstimator):
    def fit_resample(self, X, y):
        return np.array([X[y == label].mean(axis=0) for label in np.unique(y)]), np.unique(y)


def test_new_series_keep_their_own_labels_and_have_no_groups(log, cli):
    cli(f"select log.csv {CUT} --no-evaluate --method {__name__}:Means --out means.npz")
    means = ts.load_dataset("means.npz")
    assert (means.y_train.tolist(), means.groups_train, means.sample_rate) == (["a", "b"], None, 50)
    np.testing.assert_allclose(means.X_train[0], log.X_train[log.y_train == "a"].mean(axis=0))


@pytest.mark.parametrize(("suffix", "channels"), [("npz", 2), ("csv", 1), ("tsv", 2)])
def test_spread_labels_keep_rate_groups_and_marks_up_to_the_model(log, cli, suffix, channels):
    save_partly_labelled(log, channels)
    cli(f"label few.npz --out all.{suffix}")
    printed = cli(f"select all.{suffix} --no-evaluate --keep 50% --out half.{suffix} --model m.npz --json")
    rows, half = np.array(json.loads(printed.out)["indices"]), ts.load_dataset(f"half.{suffix}")
    assert half.sample_rate == ts.load_model("m.npz").sample_rate_ == 50 and "lacks" not in printed.err
    assert (half.groups_train == log.groups_train[rows]).all() and (half.is_inferred_train == (rows % 4 > 0)).all()
    np.testing.assert_array_equal(np.atleast_3d(half.X_train), log.X_train[rows, :, :channels])


def test_a_table_of_two_rates_is_refused(log, cli):
    save_partly_labelled(log, 1)
    cli("label few.npz --out all.csv")
    table = pd.read_csv("all.csv")
    pd.concat([table, table.assign(sample_rate_hz=100.0)]).to_csv("both.csv", index=False)
    assert "sample_rate_hz must hold one number" in cli("train both.csv", code=2).err


def test_select_says_what_its_file_lacks_and_writes_every_prototype(log, cli):
    printed = cli(f"select log.csv {CUT} --no-evaluate --keep 80 --out some.csv").err
    assert "some.csv lacks the groups and the sampling rate, which an .npz file keeps." in printed
    assert len(ts.load_dataset("some.csv").X_train) == 80
    save_partly_labelled(log)
    cli("label few.npz --out all.npz")
    assert "and the marks of inferred labels" in cli("select all.npz --no-evaluate --out some.ts").err


def test_a_model_of_written_series_resamples_its_input(log, cli):
    ts.write_series("slow.npz", log.X_train, log.y_train, sample_rate=50)
    ts.write_series("fast.npz", log.X_train.repeat(2, axis=1), sample_rate=100)
    cli("select slow.npz --no-evaluate --model m.npz")
    assert "resampled from 100 Hz to 50 Hz" in cli("predict m.npz fast.npz").err


@pytest.mark.parametrize(("name", "rate"), [("a.csv", 50), ("a.ts", 50), ("a.npz", 0), ("a.npz", np.nan)])
def test_a_rate_that_cannot_be_written_is_refused(tmp_path, name, rate):
    with pytest.raises(ValueError, match="sample_rate"):
        ts.write_series(tmp_path / name, np.eye(3), sample_rate=rate)
