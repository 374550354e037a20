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
def test_a_huge_code_may_lie_in_a_third_of_the_series(build):
    X, y = waves(0)
    X[:14, 20, 0] = 2**32 - 1
    assert build().fit(X, y).score(*waves(1)) > 0.95


def test_clean_series_have_no_spikes():
    random = np.random.default_rng(0)
    pulses = np.eye(50) + random.normal(0, 1e-9, (50, 50))
    mostly_idle = np.vstack([np.zeros((48, 50)), random.normal(size=(2, 50))])
    for X in (waves(0)[0], pulses, mostly_idle, random.lognormal(size=(200, 50)), [[1.0]], [[1, 2, 3], [1e3, 1001]]):
        series = check_series(X)
        assert without_spikes(series) is series


def test_spikes_are_found_in_series_of_unequal_length():
    series = check_series([[0, 1, 2, 1], [1, 1e9], [2, 0, 1]])
    flags = np.abs(without_spikes(series).values - series.values) > 0
    assert np.argwhere(flags).tolist() == [[1, 1, 0]]
