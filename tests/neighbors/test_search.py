"""Approximate search is held to the exact one, on sets that a lowered limit makes large."""

import json
import logging
import pickle

import numpy as np
import pytest
from samples import bumps, walks

import tsinsight as ts
from tsinsight.neighbors import search


@pytest.fixture(autouse=True)
def _few_are_many(monkeypatch):
    monkeypatch.setattr(search, "LEAST_SERIES", 300)


METRICS = {
    "dtw": ts.DTW(2),
    "normalised": ts.DTW(2, normalize=True),
    "msm": ts.MSM(1.0, window=2),
    "parts": ts.PartsDistance(8),
}


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("has_queries", [False, True])
def test_most_neighbours_are_found_at_their_exact_distances(name, has_queries, caplog):
    X, exact = walks(0, 600, 24, ragged=name == "dtw"), METRICS[name]
    queries, series = (X[:150], X[150:]) if has_queries else (X, None)
    with caplog.at_level(logging.INFO, "tsinsight.search"):
        distances, rows = ts.nearest_neighbors(queries, series, 3, exact.with_settings(search="approximate"))
    matrix = ts.distance_matrix(queries, series, exact)
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, rows, 1))
    assert (np.diff(distances) >= 0).all() and (np.diff(np.sort(rows)) > 0).all()
    if not has_queries:
        assert (rows != np.arange(len(X))[:, None]).all()
        np.fill_diagonal(matrix, np.inf)
    recall = (distances <= np.sort(matrix)[:, 2:3]).mean()
    reported = float(caplog.text.split("found ")[1].split("%")[0]) / 100
    assert recall > 0.9 and reported == pytest.approx(recall, abs=0.03)


def test_the_result_is_the_same_on_any_threads_and_in_any_units():
    X = walks(1, 900, 40, channels=2)
    one, two = (ts.nearest_neighbors(X, metric=ts.DTW(n_jobs=jobs, search="approximate"))[1] for jobs in (1, 2))
    np.testing.assert_array_equal(one, two)
    huge = ts.nearest_neighbors(X * 2.0**300, metric=ts.DTW(search="approximate"))[1]
    np.testing.assert_array_equal(one, huge)


def test_series_whose_sketches_are_all_equal_get_neighbours_and_a_warning():
    halves = np.random.default_rng(0).integers(-99, 99, (3000, 32))
    X = np.stack([halves, -halves], axis=2).reshape(3000, 64)
    with pytest.warns(ts.TsinsightWarning, match="suits these series poorly"):
        distances, rows = ts.nearest_neighbors(X, metric=ts.DTW(0, search="approximate"))
    np.testing.assert_allclose(distances[:, 0], np.linalg.norm(X - X[rows[:, 0]], axis=1))


@pytest.mark.parametrize("hubness", [None, "nicdm"])
def test_a_model_is_selected_approximately_and_predicts_exactly(hubness, tmp_path):
    X, y = bumps(0, 600)
    metric = ts.DTW(2, search="approximate", hubness=hubness)
    selector = ts.Insight("60%", metric=metric).fit(X, y)
    assert selector.search_recall_ > 0.8 and selector.metric_.search == "approximate"
    model = ts.NeighborsClassifier(selector=ts.Insight("60%"), metric=metric).fit(X, y)
    np.testing.assert_array_equal(model.sample_indices_, selector.sample_indices_)
    ts.save_model(model, tmp_path / "model.npz")
    alone = [model.nearest_prototype(X[[row]] + 0.1)[1][0] for row in range(0, 600, 20)]
    for copy in (model, pickle.loads(pickle.dumps(model)), ts.load_model(tmp_path / "model.npz")):
        assert copy.metric_.search == "exact"
        assert copy.nearest_prototype(X + 0.1)[1][::20].tolist() == alone


def test_a_wrong_word_or_a_missing_library_is_refused_at_once(monkeypatch):
    for metric in (ts.DTW(search="fast"), ts.PartsDistance(search=None)):
        with pytest.raises(ValueError, match="search must be one of exact, approximate"):
            ts.distance_matrix([[1, 2]], metric=metric)
    monkeypatch.setattr(search.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"\[large\]"):
        ts.Insight(metric=ts.DTW(search="approximate")).fit(*bumps(0))
    assert ts.Insight().fit(*bumps(0, 600)).search_recall_ is None


def test_the_command_reports_the_recall_or_that_exact_search_will_be_long(cli, monkeypatch):
    X, y = bumps(0, 600)
    np.savez("data.npz", X=X, y=y)
    printed = cli("select data.npz --search approximate --no-evaluate --json")
    report = json.loads(printed.out)
    assert f"found {report['search_recall']:.1%} of the true neighbours" in printed.err
    assert report["metric"]["search"] == "approximate"
    monkeypatch.setattr(search, "_WORTH_TIMING", 0)
    assert "--search" not in cli("select data.npz --no-evaluate").err
    monkeypatch.setattr(search, "_LONG_SECONDS", -1)
    assert cli("select data.npz --no-evaluate").err.count("(--search approximate)") == 1
