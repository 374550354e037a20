import json
from pathlib import Path

import numpy as np
import pytest
from samples import bumps

import tsinsight as ts


@pytest.fixture
def data(cli):
    X, y = bumps(0)
    ts.write_series("train.npz", X, y)
    return X, y


def test_a_model_under_the_parts_is_saved_explained_and_run_on_a_stream(cli, data):
    X, y = data
    printed = cli("select train.npz --measure parts:16 --normalize --model m.npz --plot p.png")
    assert "PartsDistance (n_components 16), normalised." in printed.out
    model = ts.NeighborsClassifier(selector=ts.Insight(), metric=ts.PartsDistance(16, normalize=True)).fit(X, y)
    assert json.loads(cli("predict m.npz train.npz --explain 3 --json").out)["labels"] == model.predict(X).tolist()
    assert Path("explanation-3.png").read_bytes().startswith(b"\x89PNG")
    rows = model.sample_indices_[:2]
    quiet = np.random.RandomState(0).normal(size=2 * X.shape[1])
    np.savetxt("stream.csv", np.concatenate([quiet, X[rows[0]], quiet, X[rows[1]], quiet]))
    events = json.loads(cli("detect m.npz stream.csv --hop 1 --json").out)["events"]
    found = {event["start"]: event["label"] for event in events}
    assert [found.get(start * X.shape[1]) for start in (2, 5)] == y[rows].tolist()
    assert "PartsDistance" in cli("export m.npz --out m.h", code=2).err


def test_distances_and_hubness_are_those_of_the_library(cli, data):
    X, y = data
    cli("distances train.npz --measure parts --out d.npy")
    np.testing.assert_array_equal(np.load("d.npy"), ts.distance_matrix(X, metric=ts.PartsDistance()))
    report = json.loads(cli("hubness train.npz --measure parts --hubness nicdm --json").out)
    expected = ts.hubness(X, y, metric=ts.PartsDistance(hubness="nicdm"))
    assert report["metric"]["measure"] == "parts" and report["reports"][0]["skewness"] == expected.skewness


@pytest.mark.parametrize("command", ["select", "distances --out d.npy", "cluster", "hubness", "compare", "label"])
@pytest.mark.parametrize("option", ["--window 5%", "--scale", "--derivative", "--precision float64"])
def test_an_elastic_option_is_refused_before_the_data_is_read(cli, command, option):
    assert f"cannot honour {option.split()[0]}" in cli(f"{command} absent.csv --measure parts {option}", code=2).err


def test_what_needs_a_cluster_or_warping_is_refused(cli, data):
    assert "cannot honour --dask" in cli("select train.npz --measure parts --dask tcp://127.0.0.1:1", code=2).err
    for option in ("--refine", "--method fastaward", "--max-size 20kB"):
        assert "PartsDistance" in cli(f"select train.npz --measure parts {option}", code=2).err
    assert "n_components" in cli("select train.npz --measure parts:0", code=2).err


def test_compare_sets_the_parts_beside_dtw_and_resumes(cli, data):
    command = "compare train.npz --measure dtw,parts --window 3 --folds 2 --classifiers 1nn --out run --json"
    results = json.loads(cli(command).out)["results"]
    assert {(row["measure"], row["radius"]) for row in results} == {("DTW(window=3)", 3), ("PartsDistance", None)}
    assert json.loads(cli(command).out)["results"] == results  # with the same times, so nothing ran again
    assert "PartsDistance" in cli("report run").out


def test_the_hint_names_the_parts_and_margin_until_they_are_tried(cli):
    assert "--measure parts, --method margin" in json.loads(cli("select --keep 4 --json").out)["hint"]
    hint = json.loads(cli("select --keep 2 --min-per-class 0 --measure parts --json").out)["hint"]
    assert "--method margin" in hint and "--measure" not in hint and "--refine" not in hint
