import numpy as np
import pytest
from samples import bumps, walks
from scipy.stats import rankdata

import tsinsight as ts
from tsinsight.labelling import suggesting
from tsinsight.neighbors.elastic import ElasticIndex


@pytest.fixture(params=["matrix", "sample"])
def either_path(request, monkeypatch):
    if request.param == "sample":
        monkeypatch.setattr(suggesting, "_MOST_FOR_A_MATRIX", 0)


def clusters(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return 20.0 * np.eye(len(sizes))[y] + np.random.default_rng(0).normal(size=(len(y), len(sizes))), y


@pytest.mark.parametrize(("labelled", "with_y"), [([], False), ([], True), ([3, 17], False), ([3, 17], True)])
def test_no_swap_helps_and_each_row_gains_the_most_in_its_turn(either_path, labelled, with_y):
    X, weights = walks(0, 50, 10), np.ones(50)
    y = [row if row in labelled else None for row in range(50)] if with_y else None
    if labelled and with_y:  # of two classes, the gap between them goes by the likelier one's probability
        confidence = ts.spread_labels(X, y, method="propagation", metric=ts.DTW("5%"), return_confidence=True)[1]
        weights = (rankdata(-confidence) / 50) ** 2
    D = ts.dtw_matrix(X, window="5%")
    rows = ts.suggest_labels(X, 5, labelled=labelled, y=y, metric=ts.DTW("5%")).tolist()
    candidates = np.setdiff1d(np.arange(50), labelled)
    seen = D if suggesting._MOST_FOR_A_MATRIX else D[:, candidates]
    means = np.sort(seen)[:, : seen.shape[1] // (5 + len(labelled)) + 2].mean(axis=1)
    means = np.maximum(means, np.quantile(means, 0.98) / 4)
    scaled = D / np.sqrt(np.outer(means, means))

    def cost(chosen):
        return scaled[:, [*chosen, *labelled]].min(axis=1) @ weights

    for place, row in enumerate(rows):
        assert row == min(rows[place:], key=lambda other: cost([*rows[:place], other]))
        assert cost(rows) <= min(cost([*rows[:place], other, *rows[place + 1 :]]) for other in candidates) + 1e-9


def test_each_cluster_gets_one_and_a_second_round_fills_the_gaps(either_path):
    X, y = clusters([90, 70, 60, 50, 40])
    assert sorted(y[ts.suggest_labels(X, 5, metric=ts.DTW(0))]) == [0, 1, 2, 3, 4]
    for labelled in ([0, 100, 200], np.isin(np.arange(310), [0, 100, 200])):
        assert sorted(y[ts.suggest_labels(X, 2, labelled=labelled, metric=ts.DTW(0))]) == [3, 4]


def test_with_labels_the_suggestions_go_to_the_classes_that_are_confused():
    random, y = np.random.default_rng(0), np.arange(240) % 4
    periods = np.array([1, 8, 3, 3.3])[y, None]
    X = np.sin(np.arange(40) / periods + random.uniform(0, 6.3, (240, 1))) + random.normal(0, 0.4, (240, 40))
    known = np.where(np.arange(240) < 12, y, -1)
    rows = ts.suggest_labels(X, 12, y=known, unlabelled=-1)
    assert rows.min() >= 12 and np.sum(y[rows] >= 2) >= 9 > np.sum(
        y[ts.suggest_labels(X, 12, labelled=known >= 0)] >= 2
    )


@pytest.mark.parametrize("metric", [None, ts.DTW("5%")])
def test_an_idle_sensor_does_not_take_the_suggestions(either_path, metric):
    X, y = bumps(0, 60, 16)
    noise = np.random.default_rng(0).normal(0, 0.01, (500, 16))
    for idle in (noise, 0 * noise):
        assert np.sum(ts.suggest_labels(np.concatenate([X, idle]), 10, metric=metric) >= len(y)) <= 2


def test_a_large_set_needs_no_matrix(monkeypatch):
    X, y = clusters([1500, 1000, 600])
    monkeypatch.setattr(ElasticIndex, "_matrix", None)
    assert sorted(y[ts.suggest_labels(X, 3, metric=ts.DTW(0))]) == [0, 1, 2]


def test_copies_come_last_and_no_row_twice(either_path):
    X = np.repeat([[0.0], [1.0], [5.0]], 4, axis=0)
    rows = ts.suggest_labels(X, 6, labelled=[1])
    assert sorted(rows[:2]) == [4, 8] and len(set(rows) - {1}) == 6
    assert ts.suggest_labels(np.zeros((5, 3)), 2).tolist() == [0, 1]
    assert ts.suggest_labels([[1, 2]], 1).tolist() == [0]
    with pytest.warns(ts.TsinsightWarning, match="only 11 series"):
        assert len(ts.suggest_labels(X, 20, labelled=[1])) == 11


@pytest.mark.parametrize("metric", [ts.MSM(cost=1), ts.DTW("5%", hubness="nicdm")])
def test_a_matrix_gives_the_same_rows(metric):
    X = walks(1, 61, 12, 2, ragged=True)
    rows = ts.suggest_labels(X, "5%", metric=metric)
    assert len(rows) == 4
    np.testing.assert_array_equal(
        rows, ts.suggest_labels(ts.distance_matrix(X, metric=metric), 4, metric="precomputed")
    )


def test_suggested_rows_beat_random_ones():
    data, random = ts.load_dataset("Trace"), np.random.default_rng(0)
    D = ts.distance_matrix(data.X_test, data.X_train)

    def accuracy(rows):
        return np.mean(data.y_train[rows][D[:, rows].argmin(axis=1)] == data.y_test)

    drawn = np.mean([accuracy(random.choice(100, 5, replace=False)) for _ in range(50)])
    assert accuracy(ts.suggest_labels(data.X_train, 5)) > drawn + 0.03


@pytest.mark.parametrize(
    ("count", "labelled", "message"),
    [
        (0, None, "count must"),
        ("many", None, "count must"),
        (True, None, "count must"),
        (1, [4], "from 0 to 3"),
        (1, [True], "mask of 4"),
        (1, list("a??b"), "mask of 4"),
        (1, [1, 0, 0, 1], "look like labels"),
    ],
)
def test_bad_input_is_named(count, labelled, message):
    with pytest.raises(ValueError, match=message):
        ts.suggest_labels(walks(0, 4, 5), count, labelled=labelled)
