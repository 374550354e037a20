"""Reduced distances and neighbours. Models under a reduction are in models/test_reduced_models.py."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive_reduction import REDUCTIONS, reduced
from samples import DISTORTIONS, bumps, index_for, tied, walks
from scipy.spatial.distance import cdist
from scipy.stats import skew
from searches import assert_nearest_in_matrix
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

import tsinsight as ts
from tsinsight.elastic.cpu import CpuEngine
from tsinsight.neighbors import reduction
from tsinsight.neighbors import reduction_methods as methods
from tsinsight.neighbors.estimator import as_metric
from tsinsight.neighbors.hubness import hubness_at
from tsinsight.neighbors.reduction import ReducedIndex
from tsinsight.registry import MEASURES

each_reduction = pytest.mark.parametrize("name", REDUCTIONS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("local-scaling", [0.932794, 0.913706, 0.259182, 0.393469, 0.917915]),
        ("nicdm", [2.25, 2.020726, 0.670820, 0.833333, 2.004459]),
        ("mutual-proximity", [0.762279, 0.625866, 0.238338, 0.251024, 0.970126]),
    ],
)
def test_worked_values(name, expected):
    plain = index_for([[0], [1], [3], [7], [12]], ts.DTW())
    reference = ReducedIndex.of(replace(methods.REDUCTIONS[name], k=2), plain)
    np.testing.assert_allclose(reference.pairwise(reference.prepare([[4.5]]))[0], expected, atol=1e-6)


@each_reduction
@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_gives_the_definition(name, measure):
    X, y = bumps(0, 30, 12, channels=2, ragged=True)
    plain = ts.RandomSelector(metric=MEASURES[measure].build(window=2, scale=True)).fit(X[:24], y[:24]).metric_
    metric, D = clone(plain).set_params(hubness=name), ts.distance_matrix(X, X[:24], plain)
    within, across = ts.distance_matrix(X[:24], metric=metric), ts.distance_matrix(X[24:], X[:24], metric)
    np.testing.assert_allclose(within, reduced(name, D[:24]), atol=1e-12)
    np.testing.assert_allclose(across, reduced(name, D[:24], D[24:]), atol=1e-12)
    np.testing.assert_array_equal(within, within.T)


@each_reduction
@pytest.mark.parametrize("count", [2, 3, 10, 11, 12, 40])
@pytest.mark.parametrize("copies", [1, 14])
def test_tiny_sets_and_duplicates(name, count, copies):
    X = tied(count, count)[0]
    X, queries = np.vstack([X, *[X[:1]] * (copies - 1)]), np.vstack([X[:2], X[:2] + 0.25])
    metric, D = ts.DTW(0, hubness=name), cdist(X, X)
    np.testing.assert_allclose(ts.distance_matrix(X, metric=metric), reduced(name, D), atol=1e-12)
    np.testing.assert_allclose(ts.distance_matrix(queries, X, metric), reduced(name, D, cdist(queries, X)), atol=1e-12)


@each_reduction
def test_a_crowd_of_duplicates_stays_within_reach_and_one_series_is_enough(name):
    X, metric = np.r_[np.zeros(15), 5 + np.arange(15)][:, None], ts.DTW(hubness=name)
    assert ts.nearest_neighbors([[0.1], [0]], X, 2, metric)[1].tolist() == [[0, 1], [0, 1]]
    assert np.isfinite(ts.distance_matrix([[1.0]], metric=metric)).all()
    assert ts.NeighborsClassifier(metric=metric).fit([[1.0]], ["a"]).predict([[1], [3]]).tolist() == ["a", "a"]


@settings(max_examples=40)
@given(
    st.sampled_from(REDUCTIONS),
    st.sampled_from(sorted(DISTORTIONS)),
    st.integers(0, 10**6),
    st.sampled_from([7, 60, 330]),
    st.sampled_from([1, 3, 12]),
    st.sampled_from([1, 5, 20]),
    st.sampled_from(["float64", "float32"]),
)
def test_a_search_gives_the_best_of_the_matrix(name, distortion, seed, count, length, k, precision):
    X = walks(seed, count + 8, length, ragged=seed % 2)
    X = DISTORTIONS[distortion](X * np.random.default_rng(seed).choice([1, 1, 1, 4], (len(X), 1, 1)))
    X, queries, k = X[:count], X[count - 2 :], min(k, count - 1)
    metric = ts.DTW(1, hubness=name, precision=precision)
    distances = index_for(X, metric)
    ranking, plain = distances.for_ranking(), distances.plain
    for rows, skip in ((distances.queries(), np.arange(count)), (plain.prepare(queries), None)):
        keys, values = ranking.pairwise(rows), distances.pairwise(rows)
        assert np.isfinite(keys).all() and values.min() >= 0
        if skip is not None:
            np.fill_diagonal(keys, np.inf)
        expected = np.lexsort((plain.pairwise(rows), keys), axis=1)[:, :k]
        found, places = distances.kneighbors(rows, k, skip)
        np.testing.assert_array_equal(places, expected)
        np.testing.assert_array_equal(found, np.take_along_axis(values, expected, axis=1))


@each_reduction
def test_neighbours_are_scikit_learns_on_the_reduced_matrix(name):
    X = np.random.default_rng(0).normal(size=(260, 20))
    D, metric = cdist(X, X[:240]), ts.DTW(0, hubness=name)
    theirs = NearestNeighbors(n_neighbors=5, metric="precomputed").fit(reduced(name, D[:240]))
    across = theirs.kneighbors(reduced(name, D[:240], D[240:]))
    np.testing.assert_allclose(ts.nearest_neighbors(X[240:], X[:240], 5, metric), across, atol=1e-12)
    np.testing.assert_allclose(ts.nearest_neighbors(X[:240], k=5, metric=metric), theirs.kneighbors(), atol=1e-12)
    counts = np.bincount(theirs.kneighbors()[1].ravel(), minlength=240)
    assert ts.hubness(X[:240], metric=metric).skewness == pytest.approx(skew(counts))


@each_reduction
def test_parts_of_a_set_keep_the_whole_sets_statistics(name, monkeypatch):
    X, metric = bumps(1, 500, 8)[0], ts.DTW(1, hubness=name)
    whole = ts.distance_matrix(X, metric=metric)
    monkeypatch.setattr(reduction, "_TILE_ENTRIES", 3000)
    distances, of, among = index_for(X, metric), np.arange(0, 500, 7), np.arange(1, 500, 2)
    np.testing.assert_array_equal(distances.matrix(of, among), whole[np.ix_(of, among)])
    assert_nearest_in_matrix(distances.nearest(3), whole.copy(), 3, leaves_self_out=True)
    np.fill_diagonal(whole, np.inf)
    whole[:, ::2] = np.inf
    assert_nearest_in_matrix(distances.nearest(3, among, of), whole[of], 3, leaves_self_out=False)
    assert distances.nearest(3, among=np.array([4, 5]), of=np.array([4]))[1].tolist() == [[5, -1, -1]]


@pytest.mark.parametrize("name", REDUCTIONS[1:])
def test_distances_that_round_to_one_keep_their_order(name):
    X = np.r_[np.linspace(0, 1, 30), 1e4 - np.linspace(0, 1, 3000)][:, None]
    distances = index_for(X, ts.DTW(hubness=name))
    found, rows = distances.nearest(1, among=np.arange(30), of=np.array([30]))
    keys = distances.for_ranking().matrix(np.array([30]), np.arange(30))[0]
    assert found[0, 0] == 1 and len(set(keys)) == 30 and rows[0, 0] == keys.argmin() == 29


def test_equal_reduced_distances_go_by_the_plain_ones():
    plain = index_for([[-2], [-6], [1], [2]], ts.DTW())  # with k = 1, the scales are 3, 4, 1 and 1
    distances = ReducedIndex(methods.Nicdm(k=1), plain, np.array([[4.0], [4], [1], [1]]), plain)
    found, places = distances.kneighbors(distances.prepare([[0]]), 2)
    assert (found.tolist(), places.tolist()) == ([[1, 1]], [[2, 0]])


@each_reduction
def test_a_long_query_changes_no_other_answer(name):
    X, metric = bumps(0, 30, 20)[0], ts.DTW("10%", hubness=name)
    together = ts.distance_matrix([X[0], np.tile(X[1], 3)], X[2:], metric)
    np.testing.assert_array_equal(together[:1], ts.distance_matrix(X[:1], X[2:], metric))


@each_reduction
def test_no_matrix_is_held(name, monkeypatch):
    X, metric = walks(0, 1500, 4), ts.DTW(0, hubness=name)
    monkeypatch.setattr(reduction, "_TILE_ENTRIES", 2**15)
    plain = index_for(X, ts.DTW(0))
    peaks = []
    for search in (lambda: plain.nearest(10), lambda: ts.nearest_neighbors(X, k=2, metric=metric)):
        search()  # loads the kernels
        tracemalloc.start()
        search()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 8 * len(X) ** 2 / 4


def test_a_local_reduction_measures_few_pairs_beyond_the_pruned_search(monkeypatch):
    measured = []

    def counted(method):
        def counting(*arguments):
            result = method(*arguments)
            measured.append(result.size)
            return result

        return counting

    monkeypatch.setattr(CpuEngine, "matrix", counted(CpuEngine.matrix))
    monkeypatch.setattr(CpuEngine, "to_candidates", counted(CpuEngine.to_candidates))
    ts.nearest_neighbors(walks(0, 2000, 12), metric=ts.DTW(1, hubness="nicdm"))
    assert 0 < sum(measured) < 2000**2 / 4


@each_reduction
def test_what_is_auto_is_learned_on_the_plain_distances(name):
    X, y = bumps(0, 45, 16)
    plain, found = (ts.Insight(metric=ts.ADTW(window="auto", hubness=h)).fit(X, y).metric_ for h in (None, name))
    assert found.get_params() == plain.get_params() | {"hubness": name}


@pytest.mark.parametrize("wrong", ["mp", "NICDM", True, "", ["nicdm"]])
def test_an_unknown_reduction_is_refused(wrong):
    for use in (lambda m: ts.distance_matrix([[1], [2]], metric=m), lambda m: as_metric(m).check([[1], [2]])):
        with pytest.raises(ValueError, match="hubness must be one of nicdm, local-scaling, mutual-proximity"):
            use(ts.DTW(hubness=wrong))


def test_a_matrix_that_is_too_large_is_refused_before_the_statistics(cli, monkeypatch):
    monkeypatch.setattr(ReducedIndex, "of", lambda *_: pytest.fail("The long work has begun."))
    X = np.arange(10.0**6)[:, None]
    with pytest.raises(ValueError, match="distance matrix needs"):
        ts.distance_matrix(X, metric=ts.DTW(hubness="nicdm"))
    np.savez("data.npz", X=X)
    assert "distance matrix needs" in cli("distances data.npz --hubness nicdm --out D.npy", code=2).err


def test_the_commands_take_the_flag(cli):
    X, y = bumps(0, 40)
    ts.write_series("data.npz", X, y)
    metric = ts.DTW("5%", hubness="local-scaling")
    assert "hubness reduced by local-scaling" in cli("distances data.npz --hubness local-scaling --out D.npy").out
    np.testing.assert_array_equal(np.load("D.npy"), ts.distance_matrix(X, metric=metric))
    report = json.loads(cli("hubness data.npz --hubness local-scaling --json").out)
    assert report["metric"]["hubness"] == "local-scaling"
    assert report["reports"][0]["skewness"] == ts.hubness(X, metric=metric).skewness
    assert "--hubness need series" in cli("hubness D.npy --precomputed --hubness nicdm", code=2).err


@pytest.mark.slow
def test_a_cluster_gives_the_same_bits(tmp_path):
    from distributed import LocalCluster

    X, y = bumps(0, 240, 8)
    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **here) as cluster:
        models = []
        for name in ("nicdm", "mutual-proximity"):
            metrics = ts.DTW(1, hubness=name), ts.DTW(1, hubness=name, dask=cluster.scheduler_address)
            np.testing.assert_array_equal(*(ts.nearest_neighbors(X, k=2, metric=metric) for metric in metrics))
            np.testing.assert_array_equal(*(ts.distance_matrix(X[:3], X, metric) for metric in metrics))
            models.append([ts.NeighborsClassifier(selector=ts.Insight(), metric=m).fit(X, y) for m in metrics])
    for pair in models:  # which outlive the cluster
        np.testing.assert_array_equal(*(model.nearest_prototype(X) for model in pair))


@pytest.mark.slow
def test_each_reduction_halves_dexters_skewness(shared):
    lines = (shared / "similarity" / "dexter_train.data").read_text().splitlines()
    counts = np.zeros((len(lines), 20_001))
    for row, line in enumerate(lines):
        features, values = np.array([pair.split(":") for pair in line.split()], int).T
        counts[row, features] = values
    # Between rows of length 1, the Euclidean distance ranks as the cosine does.
    X = counts[:, counts.any(axis=0)] / np.linalg.norm(counts, axis=1, keepdims=True)
    reports = [hubness_at(X, None, [5, 10], ts.DTW(0, hubness=name))[1] for name in (None, *REDUCTIONS)]
    for at_one_k in zip(*reports, strict=True):
        before, *after = (report.skewness for report in at_one_k)
        assert before > 3 and np.abs(after).max() < before / 2
