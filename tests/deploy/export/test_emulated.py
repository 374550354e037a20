"""On an emulated Cortex-M4F, headers give Python's labels, and take the instructions that they state."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from samples import bumps

import tsinsight as ts

emulator = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "benchmarks" / "emulator.py"))
pytestmark = [
    pytest.mark.skipif(not emulator["is_installed"](), reason="needs qemu-system-arm and gcc-arm-none-eabi"),
    pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning"),
]


def nearest(metric, k=1):
    return ts.NeighborsClassifier(k, selector=ts.RandomSelector(9), metric=metric)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("model", "precision", "shape"),
    [
        (ts.PartsClassifier(max_features=200), "int16", {"channels": 3, "length": 100}),
        (ts.PartsClassifier(max_features=12, metric=ts.DTW(normalize=True)), "float32", {"ragged": True}),
        (ts.PartsClassifier(), "float32", {"length": 300}),
        (nearest(ts.DTW(3)), "int16", {"channels": 6}),
        (nearest(ts.DTW(0, normalize=True, derivative=True), 3), "float32", {"channels": 12}),
        (ts.HubnessClassifier(metric=ts.DTW(2)), "float32", {"ragged": True}),
        (ts.CentralityClassifier(metric=ts.DTW()), "float32", {}),
        slow(nearest(ts.ADTW(0.3)), "float32", {}),
        slow(nearest(ts.WDTW(0.1)), "int16", {"channels": 2}),
        slow(nearest(ts.WDTW(9)), "float32", {}),
        slow(nearest(ts.MSM(0.3)), "int16", {"channels": 2}),
        slow(nearest(ts.TWE()), "float32", {}),
        slow(nearest(ts.TWE(window=2)), "int16", {"channels": 3}),
        slow(nearest(ts.ERP(window=2)), "float32", {"channels": 3}),
    ],
    ids=repr,
)
def test_labels_and_instructions(tmp_path, model, precision, shape):
    X, y = bumps(0, 60, **shape)
    model.fit(X[:40], y[:40])
    stated = ts.export_c(model, tmp_path / "model.h", precision=precision, self_test=True).instructions
    lengths = np.isfinite(np.atleast_3d(X)[:, :, 0]).sum(axis=1)
    tested = X[lengths == lengths[:40].max()][-6:]
    codes, counts, failures = emulator["run"](tmp_path, tested)
    assert model.classes_[codes].tolist() == model.predict(tested).tolist() and failures == 0
    assert stated / counts == pytest.approx(1, abs=0.2)


def test_stopping_early_saves_time_and_changes_no_label(tmp_path):
    X, y = bumps(0, 60)
    ts.export_c(ts.NeighborsClassifier(metric=ts.DTW(4)).fit(X[:40], y[:40]), tmp_path / "model.h")
    whole, early = (emulator["run"](tmp_path, X[40:], ("-O2", f"-DMODEL_STOP_EARLY={on}")) for on in (0, 1))
    assert early.codes.tolist() == whole.codes.tolist()
    assert early.instructions.mean() < 0.9 * whole.instructions.mean()
