import numpy as np
import pytest
from samples import bumps

import tsinsight as ts
from tsinsight.selection import shortlist

SWAPPERS = [ts.MedoidSelector, ts.MarginSelector]


def planted(clump):
    """Return 300 series and 12 outliers after them, in clumps of this size that each have one label."""
    (X, y), random = bumps(0, 300, 32, noise=0.1), np.random.default_rng(0)
    outliers = np.repeat(random.normal(0, 3, (12 // clump, 32)), clump, axis=0) + random.normal(0, 0.2, (12, 32))
    return np.vstack([X, outliers]), np.append(y, np.arange(12) // clump % 3)


@pytest.mark.parametrize("kind", SWAPPERS)
@pytest.mark.parametrize("metric", [ts.DTW("5%"), ts.PartsDistance()], ids=str)
@pytest.mark.parametrize("clump", [1, 4])
@pytest.mark.parametrize("matrix_bytes", [shortlist.MATRIX_BYTES, 0])
def test_planted_outliers_are_not_kept(kind, metric, clump, matrix_bytes, monkeypatch):
    monkeypatch.setattr(shortlist, "MATRIX_BYTES", matrix_bytes)
    rows = kind(30, metric=metric).fit(*planted(clump)).sample_indices_
    assert len(rows) == 30 and rows.max() < 300


@pytest.mark.parametrize("kind", SWAPPERS)
def test_they_are_kept_on_request(kind):
    assert np.sum(kind(30, skip_outliers=False).fit(*planted(4)).sample_indices_ >= 300) >= 3


def test_they_are_not_kept_without_labels():
    assert ts.MedoidSelector(30).fit(planted(4)[0]).sample_indices_.max() < 300


@pytest.mark.parametrize("noise", [0, 0.01])
def test_the_movements_among_idle_series_are_no_outliers(noise):
    X, y = bumps(0, 45, 32, noise=0.1)
    rows = (
        ts.MedoidSelector(25).fit(np.vstack([X, np.random.default_rng(0).normal(0, noise, (455, 32))])).sample_indices_
    )
    assert set(y[rows[rows < 45]]) == {0, 1, 2}


@pytest.mark.parametrize("kind", SWAPPERS)
def test_outliers_fill_a_budget_that_the_rest_cannot(kind):
    assert len(kind(308).fit(*planted(1)).sample_indices_) == 308
