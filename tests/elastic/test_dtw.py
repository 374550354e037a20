import os
import pickle
import subprocess
import sys

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import DISTORTIONS, walks
from searches import assert_nearest_in_matrix
from tslearn.metrics import cdist_dtw

import tsinsight as ts
from tsinsight.data.checks import check_series
from tsinsight.elastic import search
from tsinsight.elastic.cpu import CpuEngine
from tsinsight.elastic.measure import Alignment
from tsinsight.elastic.paths import WarpingPaths
from tsinsight.elastic.search import Search
from tsinsight.neighbors.measures.dtw import DtwMeasure
from tsinsight.simd.compiling import LANES

seeds, radii, channel_counts = st.integers(0, 10**6), st.none() | st.integers(0, 12), st.sampled_from([1, 1, 3])


def index_of(X, radius):
    return CpuEngine(check_series(X), Alignment(DtwMeasure(), radius))


@given(seeds, st.integers(1, 19), st.integers(1, 22), st.integers(1, 22), channel_counts, st.booleans(), radii)
def test_matrix_equals_the_plain_recurrence(seed, count, length, other_length, channels, ragged, radius):
    X, Y = walks(seed, 3, length, channels, ragged), walks(seed + 1, count, other_length, channels, ragged)
    D = ts.dtw_matrix(X, Y, radius, channels_first=False)
    np.testing.assert_allclose(D, naive.dtw_matrix(X, Y, radius), rtol=1e-12)
    np.testing.assert_array_equal(ts.dtw_matrix(Y, X, radius, channels_first=False), D.T)


@pytest.mark.slow
@given(seeds, st.integers(1, 12), st.integers(1, 70), channel_counts, st.booleans(), radii)
def test_matrix_equals_tslearn(seed, count, length, channels, ragged, radius):
    X = walks(seed, count, length, channels, ragged)
    band = {} if radius is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}
    np.testing.assert_allclose(
        ts.dtw_matrix(X, None, radius, channels_first=False), cdist_dtw(X, X, **band), rtol=1e-12
    )


@pytest.mark.parametrize("ragged", [False, True])
def test_tiles_threads_and_batches_do_not_change_a_bit(ragged):
    X = walks(0, 600, 40, ragged=ragged)
    D = ts.dtw_matrix(X, window=4, normalize=True, n_jobs=1)
    np.testing.assert_array_equal(ts.dtw_matrix(X, window=4, normalize=True, n_jobs=5), D)
    np.testing.assert_array_equal(ts.dtw_matrix(X, X, window=4, normalize=True, n_jobs=3), D)
    np.testing.assert_array_equal(ts.dtw_matrix(X[7:8], X, window=4, normalize=True), D[7:8])
    np.testing.assert_array_equal(ts.dtw_matrix(X, X[:5], window=4, normalize=True), D[:, :5])


def assert_search_equals_matrix(X, Y, k, radius):
    found = ts.dtw_neighbors(X, Y, k, radius, channels_first=False)
    assert_nearest_in_matrix(found, ts.dtw_matrix(X, Y, radius, channels_first=False), k, Y is None)


@pytest.mark.parametrize("distortion", DISTORTIONS)
@given(
    seeds,
    st.integers(6, 150),
    st.integers(1, 60),
    channel_counts,
    st.booleans(),
    radii,
    st.integers(1, 5),
    st.integers(-2, 2),
)
def test_pruned_search_equals_the_matrix(distortion, seed, count, length, channels, ragged, radius, k, shift):
    distort = DISTORTIONS[distortion]
    Y = distort(walks(seed, count, length, channels, ragged))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Search, "_screening_may_pay", lambda *_: True)
        assert_search_equals_matrix(Y, None, k, radius)
        assert_search_equals_matrix(
            distort(walks(seed + 1, 11, max(1, length + 3 * shift), channels, ragged)), Y, k, radius
        )


@pytest.mark.parametrize("distortion", ["none", "mostly equal", "all equal"])
@given(seeds, st.integers(6, 90), st.integers(1, 20), channel_counts, st.booleans(), radii, st.integers(1, 5))
def test_search_over_one_triangle_equals_the_matrix(distortion, seed, count, length, channels, ragged, radius, k):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Search, "_triangle_pays", lambda *_: True)
        patch.setattr(search, "_TILE_ENTRIES", 256)  # many tiles, which threads merge in any order
        X = DISTORTIONS[distortion](walks(seed, count, length, channels, ragged))
        assert_search_equals_matrix(X, None, k, radius)


@pytest.mark.parametrize("seconds", [(1.0, 1e-9), (1e-9, 1.0)])
def test_the_result_is_the_same_whichever_search_wins_the_race(monkeypatch, seconds):
    times = list(seconds)
    monkeypatch.setattr(search, "_seconds_beyond_one", lambda work, rows: (work(rows), times.pop())[1])
    assert_search_equals_matrix(np.round(walks(2, 1100, 40, ragged=True)), None, 3, 4)
    assert not times


@pytest.mark.parametrize("radius", [0, 7, None])
def test_search_as_it_is_chosen_equals_the_matrix(radius):
    X = walks(1, 500, 150)
    assert_search_equals_matrix(X, None, 3, radius)
    assert_search_equals_matrix(X, X[:5], 2, radius)
    assert_search_equals_matrix(X[:20] * 1e30, X, 1, radius)


def test_a_bound_that_equals_the_answer_prunes_nothing(monkeypatch):
    monkeypatch.setattr(Search, "_screening_may_pay", lambda *_: True)
    distances, indices = ts.dtw_neighbors([[0, 0, 0]], [[5, 5, 5]] + [[1, 1, 1], [-1, -1, -1]] * 40, k=2)
    assert distances.tolist() == [[3**0.5] * 2]
    assert indices.tolist() == [[1, 2]]


def test_squares_that_share_a_root_tie(monkeypatch):
    Y = [[1.0, 2.0**-26], [1.0, 0.0]]  # squares 1 + 2^-52 and 1
    assert ts.dtw_matrix([[0, 0]], Y, 0).tolist() == [[1.0, 1.0]]
    monkeypatch.setattr(Search, "_screening_may_pay", lambda *_: True)
    assert ts.dtw_neighbors([[0, 0]], Y, window=0)[1].tolist() == [[0]]


def test_the_screen_is_dropped_when_it_cannot_tell_series_apart(monkeypatch):
    calls, pruned = [], search.search_pruned
    monkeypatch.setattr(search, "search_pruned", lambda *arguments: calls.append(1) or pruned(*arguments))
    X = np.tile(walks(0, 1, 64), (1500, 1, 1))
    assert ts.dtw_neighbors(X, X, n_jobs=1)[1][:, 0].tolist() == [0] * 1500
    assert len(calls) == 1


def test_a_series_is_left_out_by_index_not_by_distance():
    distances, indices = ts.dtw_neighbors([[1, 2], [1, 2], [5, 5]])
    assert indices[:, 0].tolist() == [1, 0, 0]
    assert distances[:2, 0].tolist() == [0, 0]


@given(seeds, st.integers(1, 16), channel_counts, st.booleans(), radii)
def test_path_sums_equal_plain_paths(seed, length, channels, ragged, radius):
    P, X = walks(seed, 2, length, channels, ragged), walks(seed + 1, 21, length, channels, ragged)
    random = np.random.default_rng(seed)
    owners, weights = random.integers(0, 2, 21), random.normal(size=21)
    prototypes = check_series(P)
    expected = np.zeros(prototypes.values.shape)
    for row, owner in enumerate(owners):
        for i, j in naive.path(P[owner], X[row], radius):
            expected[owner, i] += weights[row] * (X[row, j] - P[owner, i])
    engine = index_of(X, radius)
    sums = WarpingPaths(engine.series, engine.alignment, 1).summed_gaps(prototypes, owners, np.arange(21), weights)
    np.testing.assert_allclose(sums, expected, atol=1e-10)


def test_a_pickled_index_leaves_its_cpu_specific_screen_behind():
    series = check_series(walks(0, 300, 64))
    index = index_of(series, 5)
    expected = index.nearest(series[:50], 2)
    copy = pickle.loads(pickle.dumps(index))
    assert "screen" in vars(index._search) and "screen" not in vars(copy._search)
    np.testing.assert_array_equal(copy.nearest(series[:50], 2), expected)


@pytest.mark.parametrize(
    ("a", "b", "radius", "square"),
    [
        ([0, 1, 2], [0, 3, 5], None, 11),
        ([0, 3, 0, 0, 0], [0, 0, 0, 3, 0], 0, 18),
        ([0, 3, 0, 0, 0], [0, 0, 0, 3, 0], 1, 18),
        ([0, 3, 0, 0, 0], [0, 0, 0, 3, 0], 2, 0),
        ([1, 2], [1, 2, 2, 2, 5], 0, 9),
        ([1, 2, 2, 2, 5], [1, 2], 0, 9),
        (np.zeros(2, np.int64), np.full(2, 4 * 10**9, np.int64), None, 3.2e19),
        (np.zeros(2, np.uint8), np.full(2, 200, np.uint8), None, 80_000),
        ([0, 1, 2], [0, 3, 5], 10**30, 11),
    ],
)
def test_known_distances(a, b, radius, square):
    D = ts.dtw_matrix([a], [b], radius)
    assert D.dtype == np.float64
    assert D[0, 0] ** 2 == pytest.approx(square)


WIDE_LANES = """
import sys, numpy as np
from tsinsight.simd import compiling
compiling.VECTOR_BYTES, compiling.LANES, compiling.SCREEN_LANES = (int(sys.argv[2]) // size for size in (1, 8, 4))
import tsinsight as ts
X = np.load(sys.argv[1])
np.savez(sys.argv[1], ts.dtw_matrix(X, window=6), *ts.dtw_neighbors(X, k=3, window=6))
"""


@pytest.mark.slow
def test_the_other_lane_count_gives_the_same_bits(tmp_path):
    X = walks(2, 200, 50, ragged=True)
    np.save(tmp_path / "x.npy", X)
    other_width = 128 if LANES == 8 else 64
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", WIDE_LANES, tmp_path / "x.npy", str(other_width)], env=environment, check=True
    )
    expected = [ts.dtw_matrix(X, window=6), *ts.dtw_neighbors(X, k=3, window=6)]
    for found, wanted in zip(np.load(tmp_path / "x.npy.npz").values(), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("distort", DISTORTIONS)
@pytest.mark.parametrize(("k", "channels", "ragged"), [(1, 1, False), (3, 1, True), (2, 3, False)])
def test_a_search_that_starts_from_upper_bounds_gives_the_rows_of_the_matrix(distort, k, channels, ragged, monkeypatch):
    monkeypatch.setattr(search, "_LEAST_FOR_BOXES", 0)
    monkeypatch.setattr(search, "_BESIDE", 2)
    monkeypatch.setattr(search.Search, "_triangle_pays", lambda *_: False)
    X = DISTORTIONS[distort](walks(k, 1100, 41, channels, ragged))
    matrix = ts.dtw_matrix(X, window=3)
    np.fill_diagonal(matrix, np.inf)
    distances, rows = ts.dtw_neighbors(X, k=k, window=3)
    np.testing.assert_array_equal(rows, np.argsort(matrix, axis=1, kind="stable")[:, :k])
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, rows, 1))
