import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import bumps

import tsinsight as ts

X = bumps(0, 60)[0]


@pytest.mark.parametrize("kind", [ts.MedoidSelector, ts.RandomSelector])
def test_series_without_labels_are_one_class(kind):
    rows = kind(6).fit(X, np.zeros(60, int)).sample_indices_
    kept, labels = kind(6).fit_resample(pd.DataFrame(X))
    assert kept.index.tolist() == rows.tolist() == kind(6).fit(X).sample_indices_.tolist() and labels is None
    with pytest.raises(ValueError, match="learned from labels"):
        kind(metric=ts.DTW("auto")).fit(X)


@pytest.mark.parametrize("selector", [ts.Insight(), ts.MarginSelector(), ts.Refined(ts.MedoidSelector())], ids=str)
def test_the_others_ask_for_labels(selector):
    with pytest.raises(ValueError, match="needs class labels"):
        selector.fit(X)


@pytest.mark.parametrize(("method", "kind"), [("medoids", ts.MedoidSelector), ("random", ts.RandomSelector)])
@pytest.mark.parametrize("data", ["a.csv", "a.npz"])
def test_the_command_takes_a_file_without_labels(cli, method, kind, data):
    ts.write_series(data, X)
    rows = kind(5, metric=ts.PartsDistance(), random_state=2).fit(X).sample_indices_.tolist()
    command = f"select {data} --method {method} --keep 5 --measure parts --seed 2"
    assert json.loads(cli(f"{command} --json").out)["indices"] == rows
    assert "kept 5 of 60" in cli(f"{command} --out small.csv --scores scores.csv --plot kept.png").out
    small, labels = ts.read_series("small.csv")
    assert labels is None and np.array_equal(small, X[rows]) and Path("kept.png").exists()
    assert np.flatnonzero(pd.read_csv("scores.csv")["kept"]).tolist() == rows
    assert "label" in cli(f"{command} --model m.npz", code=2).err and not Path("m.npz").exists()


def test_the_command_takes_a_matrix_without_labels(cli):
    np.save("D.npy", ts.distance_matrix(X))
    report = json.loads(cli("select D.npy --precomputed --method medoids --json").out)
    assert report["indices"] == ts.MedoidSelector().fit(X).sample_indices_.tolist()
