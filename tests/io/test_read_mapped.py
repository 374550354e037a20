"""Commands give the same results from a mapped .npy file as from one that is read."""

import json

import numpy as np
import pytest
from samples import bumps

import tsinsight as ts
from tsinsight.data import lazy
from tsinsight.data import series as sets
from tsinsight.io.formats import arrays
from tsinsight.support import limits

COMMANDS = [
    "train Set_X.npy --max-features 60 --out model.npz",
    "select Set_X.npy --out kept.csv --model model.npz --no-evaluate",
    "train Set_X.npy --max-features 60 --test New_X.npy",
    "select Set_X.npy --classifier 1nn",
    "select Set_X.npy --test New_X.npy --classifier 1nn --normalize --keep 50%",
    "select Set_X.npy --test New_X.npy --classifier hiknn --method random --out kept.npz --model model.npz",
    "select Set_X.npy --test New_X.npy --classifier knn --measure parts",
    "select Set_X.npy --test New_X.npy --classifier parts --max-features 60",
    "select Set_X.npy --method random --label-column none --out kept.npz",
    "predict known.npz Set_X.npy --reject 5%",
    "check Set_X.npy --test New_X.npy",
    "cluster Set_X.npy",
]


def map_all(monkeypatch):
    monkeypatch.setattr(arrays, "MAPPED_BYTES", 0)
    monkeypatch.setattr(sets, "BATCH_VALUES", 1000)


@pytest.fixture
def _files(cli):
    for seed, name in enumerate(("Set", "New")):
        X, y = bumps(seed, 300, ragged=True)
        np.save(f"{name}_X.npy", np.pad(X, ((0, 0), (0, 2)), constant_values=np.nan)[:, None].astype(np.float32))
        np.save(f"{name}_y.npy", y)
    ts.save_model(ts.NeighborsClassifier().fit(X[:30], y[:30]), "known.npz")


def timeless(report):
    if isinstance(report, dict):
        return {key: timeless(value) for key, value in report.items() if "seconds" not in key}
    return list(map(timeless, report)) if isinstance(report, list) else report


def leave_too_little_memory(monkeypatch):
    """The set takes 77 kB in float64, and four fifths of it 61 kB."""
    map_all(monkeypatch)
    monkeypatch.setattr(sets, "BATCH_VALUES", 300)
    monkeypatch.setattr(limits, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(limits, "_free_memory", lambda: 60_000)


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_reads_batches(command, cli, monkeypatch):
    for module in ("features.transformer", "classification.head", "audit.wrong_labels"):
        monkeypatch.setattr(f"tsinsight.{module}.SAMPLE_SIZE", 60)
    for name, value in {"pool._BATCH_ROWS": 50, "findings._GLANCE_ROWS": 50, "copies._SKETCH_ROWS": 50}.items():
        monkeypatch.setattr(f"tsinsight.audit.{name}", value)
    monkeypatch.setattr("tsinsight.audit.wrong_labels._FOLD_FEATURES", 100)
    expected, loaded = json.loads(cli(command, "--json").out), [0]
    map_all(monkeypatch)
    monkeypatch.setattr(lazy, "require_memory", lambda size, what, advice: loaded.append(int(what.split()[4])))
    monkeypatch.setattr("tsinsight.io.sources.require_unpacked_size", lambda size, path: path.stem != "Set_X" or 1 / 0)
    found = json.loads(cli(command, "--json").out)
    assert timeless(found) == timeless(expected)
    assert max(loaded) < 300


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("options", ["", "--test New_X.npy", "--test New_X.npy --method random --max-loss 20%"])
def test_select_evaluates_a_set_that_does_not_fit(options, cli, monkeypatch):
    expected = json.loads(cli(f"select Set_X.npy {options} --classifier 1nn --json").out)
    leave_too_little_memory(monkeypatch)
    printed = cli(f"select Set_X.npy {options} --json")
    assert timeless(json.loads(printed.out)) == timeless(expected)
    assert "centrality is left out" in printed.err


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    ("options", "words"),
    [("--classifier centrality", "all 300 series"), ("--keep 90% --out kept.npz", "the 270 kept series")],
)
def test_select_refuses_what_does_not_fit_before_it_selects(options, words, cli, monkeypatch):
    leave_too_little_memory(monkeypatch)
    monkeypatch.delattr("tsinsight.evaluation.selection_run.SelectionRun.select")
    error = cli(f"select Set_X.npy --test New_X.npy {options}", code=2).err
    assert words in error and "needs 0.1 MB" in error


def test_python_gets_float64_and_the_labels_beside_the_file(tmp_path, monkeypatch):
    map_all(monkeypatch)
    X, y = bumps(0, 300, channels=2)
    np.save(file := tmp_path / "X_train.npy", X.transpose(0, 2, 1).astype(np.float16))
    np.save(tmp_path / "y_train.npy", y)
    data = ts.load_dataset(file, channels_first=True)
    assert data.X_train.dtype == np.float64 and data.X_train.flags.writeable
    np.testing.assert_array_equal(data.X_train, X.astype(np.float16))
    np.testing.assert_array_equal(data.y_train, y)
    assert ts.read_series(file, channels_first=True, label_column=None)[1] is None
    np.save(tmp_path / "y_train.npy", y[1:])
    assert ts.read_series(file, channels_first=True)[1] is None


def test_a_damaged_file_or_a_gap_is_named(tmp_path, monkeypatch):
    map_all(monkeypatch)
    X = bumps(0, 300)[0]
    X[250, 3] = np.nan
    np.save(file := tmp_path / "X.npy", X)
    with pytest.raises(ValueError, match=r"X\.npy, series 250, position 3"):
        ts.read_series(file)
    assert np.isfinite(ts.read_series(file, missing="interpolate")[0]).all()
    file.write_bytes(file.read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut off"):
        ts.read_series(file)
