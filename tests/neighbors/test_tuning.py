import naive_measures
import numpy as np
import pytest
from samples import bumps, tied
from scipy.spatial.distance import pdist

import tsinsight as ts
from tsinsight.elastic.cpu import CpuEngine

KINDS = [(ts.ADTW, "penalty"), (ts.WDTW, "steepness"), (ts.MSM, "cost")]


def candidates(kind, X):
    if kind is ts.ADTW:
        return pdist(X, "sqeuclidean").mean() * (np.arange(100) / 100) ** 5
    decades = [np.linspace(0.01, 0.1, 25), *(low * (1 + 0.36 * np.arange(1, 26)) for low in (0.1, 1, 10))]
    return np.arange(100) / 100 if kind is ts.WDTW else np.concatenate(decades)


def assert_auto_is_the_plain_best(kind, name, X, y, values, window=None):
    matrices = {value: ts.distance_matrix(X, metric=kind(value, window=window)) for value in values}
    found = getattr(ts.NeighborsClassifier(metric=kind(window=window)).fit(X, y).metric_, name)
    assert found == pytest.approx(naive_measures.best_parameter(matrices, y), rel=1e-9)


@pytest.mark.parametrize(("kind", "name"), KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_auto_is_the_median_of_the_best_by_leave_one_out(kind, name, seed):
    X, y = tied(seed, 50, 9) if seed % 3 == 0 else bumps(seed, 30 + 12 * seed, 24, noise=0.2 * seed)
    y[0] = 7 if seed == 4 else y[0]  # a class of one
    assert_auto_is_the_plain_best(kind, name, X, y, candidates(kind, X), 6 if seed == 5 else None)


@pytest.mark.parametrize(("kind", "name"), KINDS[1:])
def test_auto_on_unequal_lengths(kind, name):
    X, y = bumps(1, 60, 24, ragged=True)
    assert_auto_is_the_plain_best(kind, name, X, y, candidates(kind, X))


@pytest.mark.parametrize(("kind", "name"), KINDS)
def test_auto_searches_each_series_far_fewer_than_100_times(kind, name, monkeypatch):
    asked, nearest = [], CpuEngine.nearest
    monkeypatch.setattr(
        CpuEngine, "nearest", lambda index, rows, *rest: asked.append(len(rows)) or nearest(index, rows, *rest)
    )
    ts.NeighborsClassifier(metric=kind()).fit(*bumps(0, 200))
    assert sum(asked) / 2 < 20 * 200


@pytest.mark.parametrize(("kind", "name"), KINDS)
@pytest.mark.parametrize(("X", "y"), [([[1, 2]], [0]), (np.ones((9, 3)), np.arange(9) % 2), (np.eye(6), [5] * 6)])
def test_auto_on_degenerate_sets(kind, name, X, y):
    assert getattr(ts.NeighborsClassifier(metric=kind(window="auto")).fit(X, y).metric_, name) >= 0
