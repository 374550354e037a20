import naive
import numpy as np
import pytest
from samples import H_LABELS, H_SERIES, SURVEY_LABELS, SURVEY_SERIES, tied
from scipy.stats import skew

import tsinsight as ts


def test_worked_example():
    report = ts.hubness(SURVEY_SERIES, SURVEY_LABELS, k=1)
    assert report.good.tolist() == [1, 2, 2, 0, 0, 0, 1, 0, 1, 0]
    assert report.bad.tolist() == [0, 0, 0, 0, 0, 2, 0, 0, 1, 0]
    assert (report.skewness, report.robin_hood, report.antihub_share, report.bad_share) == (0, 0.4, 0.4, 0.3)
    assert (report.hub_share, report.bad_hubs.tolist()) == (0.4, [5])
    report = ts.hubness(H_SERIES, H_LABELS, k=1)
    assert (report.good.tolist(), report.bad.tolist()) == ([1, 1, 0, 1, 2, 0, 0], [0, 0, 1, 0, 0, 0, 1])


@pytest.mark.parametrize("k", [1, 4])
def test_counts_equal_plain_ones(k):
    X, y = tied(k)
    good, bad = naive.good_and_bad(naive.dtw_matrix(X, X, 1), y, k)
    report = ts.hubness(X, y, k)
    assert (report.good.tolist(), report.bad.tolist()) == (good.tolist(), bad.tolist())
    assert report.skewness == pytest.approx(skew(good + bad))


def test_without_labels():
    report = ts.hubness([[0], [1]], k=1)
    assert (report.occurrences.tolist(), report.skewness, report.good, report.bad_share) == ([1, 1], 0, None, None)
    with pytest.raises(ValueError, match="only 1 others"):
        ts.hubness([[0], [1]], k=2)
    with pytest.raises(ValueError, match="labels"):
        ts.hubness(np.eye(9), metric=ts.DTW("auto"))
