import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_samples import dataset
from samples import bumps
from sklearn.neighbors import KNeighborsClassifier

import tsinsight as ts
from tsinsight.evaluation import clock, comparison
from tsinsight.evaluation.protocols import Pool, Protocol
from tsinsight.neighbors.elastic import ElasticIndex
from tsinsight.neighbors.estimator import as_metric

TIMES = ["select_seconds", "fit_seconds", "predict_seconds"]


@pytest.fixture
def folds_run(monkeypatch):
    calls, run_fold = [], comparison.run_fold
    monkeypatch.setattr(comparison, "run_fold", lambda *args, **kwargs: calls.append(1) or run_fold(*args, **kwargs))
    return calls


def test_rows_and_yardsticks():
    table = ts.compare([dataset()], {"insight": ts.Insight(), "enn": ts.EditedNN()}, keep=["5%", 0.2])
    entries = {("full", "all"), ("enn", "auto")} | {(name, b) for name in ("insight", "random") for b in ("5%", "20%")}
    assert set(zip(table["selector"], table["budget"], strict=True)) == entries
    assert len(table) == len(table.drop_duplicates(["fold", "selector", "budget", "classifier"])) == 10 * 6 * 2
    assert set(table["classifier"]) == {"1nn", "centrality"} and (table[TIMES] > 0).all().all()
    assert set(table["kept"][table["budget"] == "20%"]) == {17} and set(table["radius"]) == {2}


@pytest.mark.parametrize("shape", [{}, {"ragged": True, "channels": 2}])
def test_accuracy_is_that_of_the_estimators_fitted_inside_each_fold(shape):
    data, metric = dataset(**shape), ts.DTW("10%", normalize=True)
    selectors = {
        "good": ts.Insight(criterion="good"),
        "award": ts.FastAward(),
        "margin": ts.MarginSelector(),
        "moved": ts.Refined(ts.MarginSelector()),
    }
    classifiers = {"centrality": ts.CentralityClassifier, "hiknn": ts.HubnessClassifier}
    table = ts.compare(data, selectors, {name: kind() for name, kind in classifiers.items()}, metric=metric, folds=3)
    pool = Pool.of(data, as_metric(metric))
    X, y, folds = pool.values, pool.labels.codes, Protocol("cv", 3, 1, 0, 0).cut(pool)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(90))
    for row in table[table["selector"] != "random"].itertuples():
        train, test = folds[row.fold].train, folds[row.fold].test
        model = classifiers[row.classifier](selector=selectors.get(row.selector), metric=metric).fit(X[train], y[train])
        assert (row.accuracy, row.radius) == (model.score(X[test], y[test]), model.radius_)
        assert not set(train) & set(test)


def test_test_labels_reach_neither_selection_nor_window_nor_sigma(monkeypatch):
    learned, fit = [], ts.CentralityClassifier.learn

    def spy(model, training, selection):
        fit(model, training, selection)
        learned.append((model.prototypes_.tolist(), model.radius_, model.sigma_))
        return model

    monkeypatch.setattr(ts.CentralityClassifier, "learn", spy)
    data = dataset()
    selectors = {"insight": ts.Insight(), "award": ts.FastAward(), "moved": ts.Refined(ts.MarginSelector())}
    tables = [
        ts.compare(
            ts.Dataset("d", data.X_train, data.y_train, data.X_test, y_test),
            selectors,
            {"centrality": ts.CentralityClassifier()},
            metric=ts.DTW("auto"),
            protocol="split",
        )
        for y_test in (data.y_test, (data.y_test + 1) % 3)
    ]
    assert len(learned) == 10 and learned[:5] == learned[5:]
    assert (tables[0]["accuracy"] > tables[1]["accuracy"]).all()


def test_shared_work_is_charged_to_each_user(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock._COMPILER, "stopped_clock", lambda: now[0])
    watch = clock.Clock()

    def slow():
        now[0] += 5
        return "matrix"

    assert [watch.measure(watch.shared, "key", slow) for _ in range(2)] == [("matrix", 5)] * 2
    assert now == [5]


@pytest.mark.parametrize("normalize", [False, True])
def test_a_users_classifier_sees_what_ours_do(normalize):
    X, y = bumps(0)
    classifiers = {"theirs": KNeighborsClassifier(1), "ours": ts.NeighborsClassifier()}
    selectors, metric = {"moved": ts.Refined(ts.Insight())}, ts.DTW(0, normalize)
    table = ts.compare(ts.Dataset("d", 9 * X + 50, y), selectors, classifiers, metric=metric, folds=3)
    theirs, ours = (table["accuracy"][table["classifier"] == name].tolist() for name in classifiers)
    assert theirs == ours


def test_own_metrics_come_first_and_random_covers_every_budget():
    selectors = {"wide": ts.Insight("20%", metric=ts.DTW(9)), "random": ts.RandomSelector()}
    classifiers = {"plain": ts.NeighborsClassifier(), "own": ts.NeighborsClassifier(metric=ts.DTW(0))}
    with pytest.warns(UserWarning, match="yardsticks use"):
        table = ts.compare(dataset(), selectors, classifiers, protocol="split")
    assert table["radius"].tolist() == [2, 0, 9, 0, 2, 0, 2, 0]
    assert set(table["budget"][table["selector"] == "random"]) == {"10%", "20%"}


@pytest.mark.parametrize("protocol", ["split", "resample", "cv"])
def test_the_random_yardstick_does_not_draw_the_flipped_labels(protocol):
    data = ts.Dataset("clear", *bumps(0, 300, noise=0.1), *bumps(1, 60, noise=0.1))
    table = ts.compare(data, {}, {"1nn": ts.NeighborsClassifier()}, protocol=protocol, folds=2, label_noise="20%")
    assert table["accuracy"][table["selector"] == "random"].min() > 0.4


def test_repeats_and_noise():
    table = ts.compare(dataset(), protocol="split", repeats=4)
    assert set(table["fold"]) == {0, 1, 2, 3}
    distinct = table[table["classifier"] == "1nn"].groupby("selector")["accuracy"].nunique()
    assert distinct["full"] == 1 < distinct["random"]
    pool = Pool.of(dataset(), as_metric(ts.DTW()))
    (fold,) = Protocol("split", 10, 1, 0, "20%").cut(pool)
    assert (fold.y_train != pool.labels.codes[fold.train]).sum() == 12


def test_tiny_classes_run_with_a_note():
    with pytest.warns(UserWarning, match="A class has only 4 series"):
        table = ts.compare(ts.Dataset("tiny", *bumps(0, 12)), keep=3)
    assert table["fold"].nunique() == 10


def test_one_bad_dataset_does_not_stop_the_others(cli):
    ts.write_series("=a_b&c|d.csv", *bumps(0))
    Path("bad.tsv").write_text("a\t1\tNaN\t2\nb\t1\t2\t3\n")
    printed = cli("compare bad.tsv Absent '=a_b&c|d.csv' Trace --folds 2 --keep 10%,20% --out out --json", code=2)
    report = json.loads(printed.out)
    assert list(report["failures"]) == ["bad", "Absent"] and "2 of 4 datasets failed" in printed.err
    assert {row["dataset"] for row in report["results"]} == {"=a_b&c|d", "Trace"}
    assert pd.read_csv("out/results.csv")["dataset"][0] == "'=a_b&c|d"
    assert r"=a\_b\&c\|d" in Path("out/summary.md").read_text(encoding="utf-8")
    assert r"=a\_b\&c\textbar{}d" in Path("out/summary.tex").read_text(encoding="utf-8")
    assert len(list(Path("out").glob("*.png"))) == 4
    assert json.loads(Path("out/run.json").read_text())["settings"]["protocol"]["seed"] == 0


@pytest.mark.parametrize(
    "classifier", [ts.NeighborsClassifier(k=0), ts.CentralityClassifier(sigma=-1), ts.HubnessClassifier("hknn")]
)
def test_a_wrong_classifier_setting_is_refused_before_any_fold(classifier, folds_run):
    with pytest.raises(ValueError, match=r"^(k|sigma|voting) must be"):
        ts.compare("Trace", classifiers={"wrong": classifier})
    assert not folds_run


def test_find_budget_takes_the_smallest_that_qualifies():
    X, y = bumps(0, 300, noise=0.5)
    search = ts.find_budget(X, y, "2%", selector=ts.RandomSelector())
    assert search.keep == search.curve["keep"][search.curve["loss"] <= 0.02].iloc[0] != search.curve["keep"][0]
    on_matrix = ts.find_budget(ts.dtw_matrix(X, window=2), y, 0.02, selector=ts.RandomSelector(metric="precomputed"))
    pd.testing.assert_frame_equal(on_matrix.curve, search.curve)


def test_find_budget_learns_a_window_once_per_fold(monkeypatch):
    calls = []
    monkeypatch.setattr(ElasticIndex, "best_radius", lambda *_: calls.append(1) or 2)
    X, y = bumps(0)
    pd.testing.assert_frame_equal(ts.find_budget(X, y, metric=ts.DTW("auto")).curve, ts.find_budget(X, y).curve)
    assert len(calls) == 5


def test_find_budget_says_when_none_qualifies(cli):
    # Pairs of twins: a series is classified rightly only while its twin is kept.
    X, y = (np.arange(400) // 2 * 10 + np.arange(400) % 2)[:, None], np.arange(400) // 2 % 2
    search = ts.find_budget(X, y, "1%", selector=ts.RandomSelector())
    assert search.keep is None and search.curve["keep"].iloc[-1] == "75%"
    ts.write_series("twins.npz", X, y)
    printed = cli("select twins.npz --method random --max-loss 1%").out
    assert "No budget qualifies" in printed and "kept 400 of 400" in printed


def test_a_classifiers_note_names_it():
    with pytest.warns(UserWarning, match=r"^bumps: With k = 6.*\(classifier wide\)$"):
        ts.compare(dataset(), {}, {"wide": ts.NeighborsClassifier(9)}, protocol="split")
