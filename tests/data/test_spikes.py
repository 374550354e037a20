"""One huge value, such as a logger's code for a failed reading, costs at most the series that holds it."""

import numpy as np
import pytest

import tsinsight as ts
from tsinsight.data.checks import check_series
from tsinsight.data.spikes import without_spikes

MODELS = {
    "float32": lambda: ts.NeighborsClassifier(metric=ts.DTW("5%", precision="float32")),
    "scale": lambda: ts.NeighborsClassifier(metric=ts.DTW("5%", scale=True)),
    "parts": ts.PartsClassifier,
    "parts distance": lambda: ts.NeighborsClassifier(metric=ts.PartsDistance(8)),
}


def waves(seed):
    """Only the first of two channels tells the classes apart."""
    y = np.arange(42) % 3
    X = np.random.default_rng(seed).normal(0, 0.3, (42, 40, 2))
    X[:, :, 0] += np.sin(np.outer(y + 1, np.linspace(0, 6, 40)))
    return X, y


@pytest.mark.parametrize("build", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("value", [9999, 2**32 - 1, -1e13, 1e37])
@pytest.mark.parametrize("place", [np.s_[0, 0, 0], np.s_[5, :, 0], np.s_[:4, 20, 0]], ids=["one", "series", "many"])
def test_a_spike_spoils_no_other_series(build, value, place):
    X, y = waves(0)
    X[place] = value
    assert build().fit(X, y).score(*waves(1)) > 0.95


@pytest.mark.parametrize("build", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("code", [9999, -1000, 2**32 - 1])
def test_a_code_may_lie_in_a_third_of_the_series(build, code):
    X, y = waves(0)
    X[:14, 20, 0] = code
    assert build().fit(X, y).score(*waves(1)) > 0.95


@pytest.mark.parametrize(
    ("size", "codes"),
    [
        (1, [(np.s_[:, 20], 8888)]),
        (1, [(np.s_[:14], 9999)]),
        (50, [(np.s_[:14, 3], -999)]),
        (1, [(np.s_[:14, 3], 9999), (np.s_[10:30, 7], -9999), (np.s_[40, 0], 1e30)]),
    ],
    ids=["in all", "whole series", "near", "several"],
)
def test_codes_are_cut_back_to_the_other_values(size, codes):
    clean = size * waves(0)[0]
    for X in (clean, (clean > 0).astype(float)) if len(codes) == 1 else (clean,):
        spoiled = X.copy()
        for place, code in codes:
            spoiled[place] = code
        found = without_spikes(check_series(spoiled)).values
        assert X.min() <= found.min() and found.max() <= X.max()
        np.testing.assert_array_equal(found[spoiled == X], X[spoiled == X])


def test_clean_series_have_no_spikes():
    random = np.random.default_rng(0)
    pulses = np.eye(50) + random.normal(0, 1e-9, (50, 50))
    mostly_idle = np.vstack([np.zeros((48, 50)), random.normal(size=(2, 50))])
    on_and_off = np.where(random.random((50, 50)) < 0.4, 0, random.normal(1000, 1, (50, 50)))
    for X in (
        waves(0)[0],
        np.eye(50),
        on_and_off,
        pulses,
        mostly_idle,
        random.lognormal(size=(200, 50)),
        [[1.0]],
        [[1, 2, 3], [1e3, 1001]],
    ):
        series = check_series(X)
        assert without_spikes(series) is series


def test_spikes_are_found_in_series_of_unequal_length():
    series = check_series([[0, 1, 2, 1], [1, 1e9], [2, 0, 1]])
    flags = np.abs(without_spikes(series).values - series.values) > 0
    assert np.argwhere(flags).tolist() == [[1, 1, 0]]
