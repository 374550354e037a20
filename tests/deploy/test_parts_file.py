from pathlib import Path

import numpy as np
import pytest
from samples import bumps

import tsinsight as ts

STORED = Path(__file__).parents[1] / "stored" / "v2-parts.npz"


@pytest.mark.parametrize("budget", [None, 2])
def test_a_loaded_model_gives_the_same_bits(budget, tmp_path):
    X, y = bumps(0, channels=2, ragged=True)
    model = ts.PartsClassifier(ts.Insight(4), max_features=budget, metric=ts.DTW(3, True)).fit(X, y)
    ts.save_model(model, tmp_path / "model.npz")
    np.testing.assert_array_equal(ts.load_model(tmp_path / "model.npz").predict_proba(X), model.predict_proba(X))


def test_the_stored_sample_still_gives_its_probabilities():
    model = ts.load_model(STORED)
    expected = [[0.0083, 0.0137, 0.978], [0.0029, 0.002, 0.9951], [0.0038, 0.0034, 0.9928]]
    np.testing.assert_allclose(model.predict_proba(model.prototypes_[:3, ::-1]), expected, atol=1e-3)


def changed(place, value):
    def change(array):
        array[place] = value
        return array

    return change


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("length", lambda length: length // 4),
        ("length", lambda length: length * 10**9),
        ("levels", lambda levels: levels[:1]),
        ("levels", changed((0, 1), 0)),
        ("views", changed((0, 0), 2)),
        ("views", changed((0, 1), 4)),
        ("views", changed((0, 2), 0)),
        ("views", changed((-1, slice(1, 3)), (2, 20))),
        ("gains", changed(0, np.inf)),
        ("pieces", changed((-1, 0), 99)),
        ("pieces", changed((0, 1), 99)),
        ("pieces", lambda pieces: pieces[::-1]),
        ("piece_values", lambda values: values[:, :8]),
        ("quantiles", changed((0, 2), -1)),
        ("quantiles", changed((0, 3), 99)),
        ("quantiles", changed((0, 4), 99)),
        ("quantile_targets", changed((0, 1), -1)),
        ("weights", lambda weights: weights[1:]),
        ("weights", lambda weights: weights.astype(float)),
    ],
)
def test_tables_that_would_lead_the_kernels_astray_are_refused(name, change, tmp_path):
    arrays = dict(np.load(STORED))
    np.savez(tmp_path / "model.npz", **arrays | {name: change(arrays[name])})
    with pytest.raises(ValueError, match="is damaged"):
        ts.load_model(tmp_path / "model.npz")
