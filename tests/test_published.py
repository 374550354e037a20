"""Figures that others have published, on real data."""

import csv

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import ShuffleSplit, cross_val_score

import tsinsight as ts
from tsinsight.io.datasets.suites import SUITES


@pytest.mark.slow
@pytest.mark.parametrize("name", SUITES["quick"])
def test_the_archives_error_rates(name, shared):
    with (shared / "ucr" / "published.csv").open() as file:
        published = next(row for row in csv.DictReader(file) if row["name"] == name)
    data = ts.load_dataset(name, data_dir=shared / "ucr")
    windows = {
        "error_euclidean": 0,
        "error_learned_window": f"{published['learned_window_percent']}%",
        "error_full_dtw": None,
    }
    for column, window in windows.items():
        model = ts.NeighborsClassifier(metric=ts.DTW(window, normalize=True)).fit(data.X_train, data.y_train)
        assert 1 - model.score(data.X_test, data.y_test) == pytest.approx(float(published[column]), abs=5.1e-5)


@pytest.mark.parametrize(("name", "accuracy"), [("protein", 75.71), ("aural_sonar", 91.05), ("voting", 91.70)])
def test_the_centrality_papers_accuracies(name, accuracy, shared):
    data = np.load(shared / "similarity" / f"{name}.npz")
    splits = ShuffleSplit(200, test_size=0.2, random_state=0)
    scores = cross_val_score(ts.CentralityClassifier(metric="similarity"), data["S"], data["y"], cv=splits)
    assert 100 * scores.mean() == pytest.approx(accuracy, abs=1.5)


def test_dexter_hubness(shared):
    lines = (shared / "similarity" / "dexter_train.data").read_text().splitlines()
    counts = np.zeros((len(lines), 20_001))
    for row, line in enumerate(lines):
        for pair in line.split():
            feature, count = pair.split(":")
            counts[row, int(feature)] = int(count)
    D, y = cdist(counts, counts, "cosine").clip(0), np.loadtxt(shared / "similarity" / "dexter_train.labels")
    report = ts.hubness(D, y, 5, metric="precomputed")
    assert report.skewness == pytest.approx(4.222132, abs=1e-6)
    assert ((report.occurrences == 0).sum(), report.occurrences.max()) == (80, 71)
    assert 1 - ts.hubness(D, y, 1, metric="precomputed").bad_share == pytest.approx(0.8033, abs=5e-5)
