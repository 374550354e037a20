"""Slips that would give a plausible result get a warning or an error, and sound input gets neither."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import bumps, walks

import tsinsight as ts

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X, y = bumps(0, 60, 12)
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
FRAME = pd.DataFrame(X, columns=MONTHS)
IDS = np.random.default_rng(0).permutation(60)


def read(frame, tmp_path, **options):
    frame.to_csv(tmp_path / "data.csv", index=False, **options)
    return ts.read_series(tmp_path / "data.csv")


def test_plainly_named_steps_are_read_in_silence(tmp_path):
    np.testing.assert_array_equal(read(FRAME.assign(label=y), tmp_path)[0], X)
    days = pd.date_range("2024-01-01", periods=60)
    with pytest.warns(UserWarning, match="'date' is left out"):
        np.testing.assert_array_equal(read(FRAME.assign(label=y, date=days), tmp_path)[0], X)


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("customer", pd.concat([pd.Series(IDS + 5000, name="customer"), FRAME], axis=1)),
        ("customer", pd.concat([pd.Series(IDS, name="customer"), FRAME * 1000], axis=1)),
        ("Year", (FRAME + 20).assign(Year=(FRAME + 20).sum(axis=1))),
    ],
)
def test_a_column_unlike_the_steps(name, frame, tmp_path):
    with pytest.raises(ValueError, match=f"'{name}' is unlike the other steps"):
        read(frame.assign(label=y), tmp_path)


@pytest.mark.parametrize(
    "times", [np.tile(np.arange(12), 60), np.tile(pd.date_range("2024-01-01", periods=12), 60)], ids=["steps", "dates"]
)
@pytest.mark.parametrize("name", ["time", "Timestamp", "time (s)"])
def test_a_table_with_a_step_a_row_is_read_so(name, times, tmp_path):
    long = pd.DataFrame({"id": np.repeat(IDS, 12), name: times, "value": X.ravel(), "label": np.repeat(y, 12)})
    np.testing.assert_array_equal(read(long, tmp_path)[0], X)


def test_whole_readings_with_the_labels_last(tmp_path):
    with pytest.raises(ValueError, match="label_column=-1"):
        read(pd.DataFrame(np.column_stack([np.round(X + 20), y]).astype(int)), tmp_path, header=False)


def test_a_frame_with_its_columns_in_another_order():
    model = ts.NeighborsClassifier().fit(FRAME, y)
    assert model.score(FRAME, y) == model.score(X, y) == 1
    with pytest.raises(ValueError, match="another order"):
        model.predict(FRAME[MONTHS[::-1]])


@pytest.mark.parametrize("queries", [X.T, X[0][:, None], X[:, 1:], np.tile(X[:1], 5)])
def test_queries_of_a_suspect_length(queries):
    with pytest.warns(UserWarning, match="unlike those of the training set"):
        ts.NeighborsClassifier().fit(X, y).predict(queries)


def test_unequal_lengths_are_not_suspect():
    model = ts.NeighborsClassifier().fit(walks(0, 60, 30, ragged=True), y)
    assert len(model.predict(walks(1, 9, 40))) == 9
    assert len(ts.NeighborsClassifier().fit(X, y).predict(X[:1, 3:])) == 1


@pytest.mark.parametrize("kind", [ts.NeighborsClassifier, ts.HubnessClassifier])
def test_a_k_that_takes_in_every_prototype(kind):
    with pytest.warns(UserWarning, match="Lower k"):
        kind(k=6, selector=ts.RandomSelector(6)).fit(X, y)
    kind(k=2, selector=ts.RandomSelector(6)).fit(X, y)


def test_a_class_that_cannot_win_a_vote():
    labels = ["rare"] * 2 + ["usual"] * 58
    with pytest.warns(UserWarning, match="Class rare has too few"):
        assert "rare" not in ts.NeighborsClassifier(5).fit(X, labels).predict(X)
    ts.NeighborsClassifier(4).fit(X, labels)  # a tie goes to the nearest


def test_a_selectors_metric_serves_a_classifier_that_has_none():
    model = ts.NeighborsClassifier(selector=ts.Refined(ts.Insight(metric=ts.DTW(7)), epochs=1))
    assert model.fit(X, y).radius_ == 7
    assert model.set_params(metric__normalize=True).metric.window == 7
    with pytest.warns(UserWarning, match="selector's metric is ignored"):
        assert model.set_params(metric=ts.DTW(3)).fit(X, y).radius_ == 3
    ts.NeighborsClassifier(selector=ts.Insight(metric=ts.DTW(0.05, n_jobs=1)), metric=ts.DTW("5%")).fit(X, y)


def test_similarities_given_as_distances():
    with pytest.raises(ValueError, match="as similarities are"):
        ts.Insight(metric="precomputed").fit(np.exp(-ts.dtw_matrix(X)), y)


@pytest.mark.parametrize(
    "settings",
    [
        {"priors": {0: 0.5, 1: 0.3, 2: 0.2}},
        {"priors": pd.Series([0.5, 0.3, 0.2], [2, 0, 1])},
        {"costs": pd.DataFrame(1 - np.eye(3), columns=[2, 0, 1])},
    ],
)
def test_priors_and_costs_whose_labels_would_be_ignored(settings):
    with pytest.raises(ValueError, match="order of the sorted classes"):
        ts.CentralityClassifier(**settings).fit(X, y)


def test_shares_from_a_grid_do_not_round_up():
    series, labels = bumps(0, 100, 100)
    kept = [len(ts.RandomSelector(share).fit(series, labels).sample_indices_) for share in np.linspace(0.1, 0.9, 9)]
    assert kept == list(range(10, 100, 10))
    radii = [ts.RandomSelector(metric=ts.DTW(share)).fit(series, labels).radius_ for share in np.linspace(0, 0.2, 5)]
    assert radii == [0, 5, 10, 15, 20]
    assert len(ts.RandomSelector(5 / 6).fit(X, y).sample_indices_) == 50


def test_find_budget_uses_the_classifiers_own_selector():
    model = ts.NeighborsClassifier(selector=ts.MarginSelector())
    expected = ts.find_budget(X, y, selector=ts.MarginSelector()).curve
    assert ts.find_budget(X, y, classifier=model).curve.equals(expected)
    assert not ts.find_budget(X, y).curve.equals(expected)
    with pytest.raises(ValueError, match="selector of its own"):
        ts.find_budget(X, y, selector=ts.Insight(), classifier=model)


def test_commands_name_foreign_labels_and_a_bare_max_loss(cli):
    ts.write_series("train.csv", X, y)
    ts.write_series("test.csv", X, y + 7)
    printed = cli("select train.csv --test test.csv --max-loss 0.5 --model m.npz")
    assert "no label in test.csv is a class" in printed.err and "write 0.5%" in printed.err
    assert "50 point(s) may be lost" in printed.out and "12 step(s)" in printed.out
    assert "no label in test.csv is a class" in cli("predict m.npz test.csv").err
    assert "Note" not in cli("predict m.npz train.csv").err


def test_a_label_file_with_pandas_header_0(cli):
    np.save("D.npy", ts.dtw_matrix(X))
    pd.Series(y).to_csv("y.csv", index=False)
    assert "kept 6 of 60" in cli("select D.npy --precomputed --labels y.csv").out
    pd.Series(y[:9]).to_csv("y.csv", index=False, header=False)
    assert "y.csv has 9 labels" in cli("select D.npy --precomputed --labels y.csv", code=2).err


def test_a_comparison_states_its_settings_and_what_it_reused(cli):
    ts.write_series("train.csv", X, y)
    command = "compare train.csv --folds 2 --label-noise 20% --out results"
    assert "reused" not in cli(command).err
    assert "| label noise | 20% |" in Path("results/summary.md").read_text(encoding="utf-8")
    assert "reused" in cli(command).err


def test_a_failing_method_is_named():
    class Broken(ts.Selector):
        def select(self, distances, labels):
            return 1 / 0

    with pytest.warns(UserWarning), pytest.raises(ValueError, match=r"ZeroDivisionError.*selector mine"):
        ts.compare(ts.Dataset("bumps", X, y), {"mine": Broken()}, folds=2)
