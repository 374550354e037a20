"""Other libraries' classifiers, precomputed matrices, and measures side by side."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_samples import ONE_NN, dataset
from samples import bumps
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tsinsight as ts
from tsinsight.evaluation.plan import layout_of


def stand_in(module):
    """A user's subclass of a library's classifier, which records the shapes that it is given."""

    class Recorder(type("Classifier", (), {"__module__": module})):
        seen = ()

        def fit(self, X, y):
            Recorder.seen += ((type(X), type(X[0]), np.shape(X[0])),)

        def predict(self, X):
            self.fit(X, None)
            return np.zeros(len(X), int)

    return Recorder()


@pytest.mark.parametrize(
    ("module", "shape", "expected"),
    [
        ("aeon.classification", {"channels": 2}, (np.ndarray, np.ndarray, (2, 32))),
        ("aeon.classification", {}, (np.ndarray, np.ndarray, (1, 32))),
        ("aeon.classification", {"channels": 2, "ragged": True}, (list, np.ndarray, (2, 29))),
        ("sktime.classification", {"channels": 2}, (np.ndarray, np.ndarray, (2, 32))),
        ("sktime.classification", {"channels": 2, "ragged": True}, (list, pd.DataFrame, (29, 2))),
        ("tslearn.neighbors", {}, (np.ndarray, np.ndarray, (32, 1))),
        ("pyts.multivariate.classification", {"channels": 2}, (np.ndarray, np.ndarray, (2, 32))),
        ("pyts.multivariate.classification", {}, (np.ndarray, np.ndarray, (1, 32))),
        ("pyts.classification", {}, (np.ndarray, np.ndarray, (32,))),
        ("mine", {"channels": 2, "ragged": True}, (np.ndarray, np.ndarray, (32, 2))),
        ("mine", {}, (np.ndarray, np.ndarray, (32,))),
    ],
)
def test_each_library_gets_its_own_layout(module, shape, expected):
    rival, data = stand_in(module), dataset(**shape)
    if shape.get("ragged"):
        data.X_train[0, :29], data.X_train[0, 29:] = 1, np.nan
    table = ts.compare(data, {}, {"rival": rival}, protocol="split", layout="channels-last")
    assert rival.seen[0] == expected and {seen[:2] for seen in rival.seen} == {expected[:2]}
    assert len(rival.seen) == 4 and table["model_bytes"].isna().all()  # a local class cannot be pickled


def test_an_unknown_library_needs_its_layout_stated_for_several_channels():
    rival, data = stand_in("mine"), dataset(channels=2)
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="layout='channels-first'"):
        ts.compare(data, {}, {"rival": rival}, protocol="split")
    assert not rival.seen
    ts.compare(data, {}, {"rival": rival}, protocol="split", layout="channels-first")
    assert {seen[2] for seen in rival.seen} == {(2, 32)}
    pipelines = [make_pipeline(ts.PartsTransformer(channels_first=first), rival) for first in (True, False)]
    assert list(map(layout_of, pipelines)) == ["channels-first", "channels-last"]


def test_the_first_to_see_the_series_settles_the_layout():
    rival = stand_in("aeon.classification")
    wrapped = [make_pipeline("passthrough", rival, KNeighborsClassifier()), VotingClassifier([("a", rival)])]
    assert [layout_of(GridSearchCV(model, {})) for model in wrapped] == ["aeon"] * 2
    assert layout_of(make_pipeline(FunctionTransformer(np.transpose), rival)) is None


@pytest.mark.slow
def test_tslearns_classifier_agrees_with_ours():
    from tslearn.neighbors import KNeighborsTimeSeriesClassifier

    classifiers = ONE_NN | {"tslearn": KNeighborsTimeSeriesClassifier(1)}
    table = ts.compare(dataset(channels=2, ragged=True), None, classifiers, metric=ts.DTW(), protocol="split")
    assert table["accuracy"][::2].tolist() == table["accuracy"][1::2].tolist() and (table["model_bytes"] > 0).all()


def test_scikit_learn_gets_several_channels_as_one_row():
    classifiers = ONE_NN | {"theirs": make_pipeline(KNeighborsClassifier(1))}
    table = ts.compare(dataset(channels=2), None, classifiers, metric=ts.DTW(0), protocol="split")
    assert table["accuracy"][::2].tolist() == table["accuracy"][1::2].tolist()


@pytest.mark.parametrize("metric", ["precomputed", None])
def test_a_matrix_gives_the_figures_of_its_series(metric):
    X, y = bumps(0)
    selectors = {"insight": ts.Insight(metric=None if metric else "precomputed"), "margin": ts.MarginSelector()}
    classifiers = ONE_NN | {"theirs": KNeighborsClassifier(1, metric="precomputed")}
    table = ts.compare(ts.Dataset("d", ts.dtw_matrix(X, window=2), y), selectors, classifiers, metric=metric, folds=3)
    on_series = ts.compare(ts.Dataset("d", X, y), selectors | {"insight": ts.Insight()}, ONE_NN, folds=3)
    assert table["accuracy"][::2].tolist() == table["accuracy"][1::2].tolist() == on_series["accuracy"].tolist()
    assert set(table["measure"]) == {"precomputed"}


def test_a_matrix_with_a_test_split():
    data = dataset()
    D, queries = (ts.dtw_matrix(X, data.X_train, window=2) for X in (data.X_train, data.X_test))
    matrix = ts.Dataset("d", D, data.y_train, queries, data.y_test)
    tables = [ts.compare(matrix, metric="precomputed", protocol="split"), ts.compare(data, protocol="split")]
    assert tables[0]["accuracy"].tolist() == tables[1]["accuracy"].tolist()
    with pytest.warns(UserWarning, match="training matrix alone"):
        assert set(ts.compare(matrix, metric="precomputed", folds=2)["total"]) == {30}
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="among the test series"):
        ts.compare(matrix, metric="precomputed", protocol="resample")


def test_a_matrix_from_files(cli):
    X, y = bumps(0)
    np.save("D.npy", D := ts.dtw_matrix(X, window=2))
    np.save("y.npy", y)
    np.savez("both.npz", D=D, y=y)
    expected = ts.compare("both.npz", metric="precomputed", folds=2)["accuracy"].tolist()
    for data in ("D.npy --labels y.npy", "both.npz"):
        rows = json.loads(cli(f"compare {data} --precomputed --folds 2 --json").out)["results"]
        assert [row["accuracy"] for row in rows] == pytest.approx(expected)
    similar = ts.Dataset("d", np.exp(-(D**2)), y)
    table = ts.compare(similar, {}, {"centrality": ts.CentralityClassifier()}, metric="similarity", folds=2)
    assert table["accuracy"][0] > 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "precomputed", "selectors": {"award": ts.FastAward()}}, "precomputed matrix"),
        ({"metric": "precomputed", "classifiers": {"rival": stand_in("aeon")}}, "needs series"),
        ({"metric": "similarity"}, "'1nn' needs distances"),
        ({"metric": ["precomputed", ts.DTW()]}, "ask for both"),
        ({"metric": [ts.DTW(1), ts.DTW(1, n_jobs=1)]}, "listed twice"),
        ({"metric": [ts.DTW(), ts.DTW(channels_first=True)]}, "disagree on the layout"),
        ({"metric": []}, "at least one metric"),
        ({"metric": [ts.DTW(1), ts.DTW(-1)]}, "window must be"),
        ({"metric": [ts.DTW(1), ts.DTW(2)], "selectors": {"own": ts.Insight(metric=ts.DTW())}}, "metric of its own"),
    ],
)
def test_metrics_that_cannot_work_are_refused_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        ts.compare("Absent", **arguments)


def test_measures_side_by_side(tmp_path):
    metrics = [ts.DTW(0), ts.DTW("10%", normalize=True, n_jobs=1), ts.DTW()]
    names = ["DTW(window=0)", "DTW(window=10%, normalize=True)", "DTW"]
    table = ts.compare(dataset(), None, ONE_NN, metric=metrics, folds=2, out=tmp_path)
    for name, metric in zip(names, metrics, strict=True):
        alone = ts.compare(dataset(), None, ONE_NN, metric=metric, folds=2)
        assert table["accuracy"][table["measure"] == name].tolist() == alone["accuracy"].tolist()
    assert list(ts.summarize(table.query("selector == 'insight'"), by="measure").ranks.index) == names
    assert ts.summarize(table.query("measure == 'DTW'")).title == "1nn, keep 10%"
    summary = Path(tmp_path, "summary.md").read_text(encoding="utf-8")
    assert f"| dataset | {' | '.join(names)} |" in summary and f"| {names[1]} | normalize | True |" in summary
    named = ts.compare(dataset(), {}, ONE_NN, metric={"rigid": ts.DTW(0), "free": ts.DTW()}, protocol="split")
    assert named["measure"].tolist() == ["rigid", "rigid", "free", "free"]


def test_the_command_ranks_measures_by_short_names(cli):
    printed = cli("compare Trace --protocol split --classifiers 1nn --measure dtw,msm:0.5 --normalize").out
    assert printed.splitlines()[1].split() == ["dataset", "DTW", "MSM(cost=0.5)"]


def test_arrays_are_in_the_metrics_layout_and_files_in_ours(tmp_path):
    X, y = bumps(0, channels=2)
    ts.write_series(tmp_path / "d.npz", X, y)
    metric, swapped = ts.DTW(2, channels_first=True), ts.Dataset("d", X.transpose(0, 2, 1), y)
    tables = [
        ts.compare(ts.Dataset("d", X, y), None, ONE_NN, metric=ts.DTW(2), folds=2),
        ts.compare(swapped, None, ONE_NN, metric=metric, folds=2),
        ts.compare(swapped, None, {"1nn": ts.NeighborsClassifier(metric=metric)}, folds=2),
        ts.compare(tmp_path / "d.npz", None, ONE_NN, metric=metric, folds=2),
    ]
    assert len({tuple(table["accuracy"]) for table in tables}) == 1


def test_the_command_names_and_seeds_a_rival(cli):
    command = "compare Trace --protocol split --classifiers tree=sklearn.tree:ExtraTreeClassifier,1nn --json"
    first, again = (pd.DataFrame(json.loads(cli(command).out)["results"]) for _ in range(2))
    assert set(first["classifier"]) == {"tree", "1nn"} and first["accuracy"].tolist() == again["accuracy"].tolist()
    assert "named 'a'" in cli("compare --classifiers a=1nn,a=knn", code=2).err
