"""Models that fit a device are exported, and run on an emulated Cortex-M4F."""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split

import tsinsight as ts
from benchmarks import emulator, firmware
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import NOTHING, paragraph, percent, table
from tsinsight.data.series import Floats
from tsinsight.tables.text import format_size

_PRECISION, _SIZE = "int16", 20_000
_COMMANDS = [
    "train --max-size 20kB",
    "train --max-size 8kB --max-instructions 400k",
    "select --method margin --refine --scale --max-size 20kB",
]
# The groups that are held out, and the most instructions.
_SENSORS = {"activities": ([2, 4, 9, 10, 12, 13, 18, 20, 24], 400_000), "bearings": ([0], 2_000_000)}
_LIMITED, _FREE = "within the limits", "without limits"
_TIMED_SERIES = 5
_KINDS: dict[str, Any] = {
    "parts": ts.PartsClassifier(),
    "parts, 50 features": ts.PartsClassifier(max_features=50),
    "parts, normalised": ts.PartsClassifier(max_features=300, metric=ts.DTW(normalize=True)),
    "centrality": ts.CentralityClassifier(),
    "hubness-aware": ts.HubnessClassifier(),
    "3-NN, Euclidean": ts.NeighborsClassifier(3, metric=ts.DTW(0, normalize=True, derivative=True)),
    **{
        f"1-NN, {type(metric).__name__}": ts.NeighborsClassifier(metric=metric)
        for metric in (ts.DTW("5%"), ts.ADTW(0.5), ts.WDTW(0.05), ts.MSM(0.5), ts.TWE(), ts.ERP())
    },
}


def _tsinsight(folder: Path, *arguments: str) -> bytes:
    command = [sys.executable, "-m", "tsinsight", *arguments, "--jobs", "1"]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def _on_board(folder: Path, model: Any, X: Floats, y: Any, precision: str = _PRECISION) -> dict[str, float]:
    stated = ts.export_c(model, folder / emulator.HEADER, precision=precision)
    codes, counts, _ = emulator.run(folder, X)
    return {
        "tested": len(y),
        "right": (model.classes_[codes] == y).sum(),
        "as_in_python": (model.classes_[codes] == model.predict(X)).sum(),
        "stated_instructions": stated.instructions,
        "least_instructions": counts.min(),
        "most_instructions": counts.max(),
        "stated_tables": stated.flash_bytes,
        "stated_ram": stated.ram_bytes + (stated.detector_bytes or 0),
    }


def measure_wand(run: Run, command: str) -> pd.DataFrame:
    data = ts.load_dataset(run.data / "recordings" / "magic-wand.zip")
    X, X_test, y, y_test = train_test_split(
        data.X_train, data.y_train, test_size=0.25, stratify=data.y_train, random_state=0
    )
    with tempfile.TemporaryDirectory() as name:
        folder, (verb, *options) = Path(name), command.split()
        ts.write_series(folder / "train.npz", X, y, channel_names=data.channel_names)
        ts.write_series(folder / "test.npz", X_test, y_test, channel_names=data.channel_names)
        options += ["--test", "test.npz"] if verb == "train" else ["--model", "model.npz", "--no-evaluate"]
        _tsinsight(folder, verb, "train.npz", *options, "--export-precision", _PRECISION)
        row = _on_board(folder, ts.load_model(folder / "model.npz"), X_test, y_test)
        return pd.DataFrame([row | firmware.detector_sizes(folder)])


@cache
def _sensor_models(data: Path, name: str) -> tuple[dict[str, Any], Floats, Any]:
    """Also return the held-out series and their labels."""
    with np.load(data / "sensors" / f"{name}.npz") as file:
        X, y, groups = file["X"].astype(np.float64), file["y"], file["groups"]
    held_out, most = _SENSORS[name]
    train = ~np.isin(groups, held_out)
    small = ts.fit_for_device(ts.PartsClassifier(), X[train], y[train], _SIZE, most, _PRECISION, groups=groups[train])
    free = ts.PartsClassifier().fit(X[train], y[train], groups=groups[train])
    return {_LIMITED: small, _FREE: free}, X[~train], y[~train]


def measure_sensors(run: Run, name: str) -> pd.DataFrame:
    models, X, y = _sensor_models(run.data, name)
    with tempfile.TemporaryDirectory() as folder:
        row = _on_board(Path(folder), models[_LIMITED], X, y) | firmware.detector_sizes(Path(folder))
    return pd.DataFrame([row | {"right_without_limits": (models[_FREE].predict(X) == y).sum()}])


def measure_states(run: Run, name: str) -> pd.DataFrame:
    path = (run.data / "sensors" / "activities-live.csv.gz").resolve()
    labels = pd.read_csv(path, usecols=["subject", "activity"]).fillna("")
    with tempfile.TemporaryDirectory() as folder:
        ts.save_model(_sensor_models(run.data, "activities")[0][name], Path(folder) / "model.npz")
        report = json.loads(_tsinsight(Path(folder), "detect", "model.npz", str(path), "--states", "--json"))
    row = {"stretches": len(report["events"]), "real_stretches": (labels != labels.shift()).any(axis=1).sum()}
    return pd.DataFrame([row | {"share_of_time": report["score"]["share_of_time"]}])


def measure_instructions(run: Run, kind: str) -> pd.DataFrame:
    rows = []
    for name, precision in (("GunPoint", "float32"), ("BasicMotions", "int16")):
        data = archive_dataset(run.data, name)
        assert data.X_test is not None and data.y_test is not None
        model = clone(_KINDS[kind]).set_params(selector=ts.RandomSelector(12)).fit(data.X_train, data.y_train)
        tested = np.linspace(0, len(data.X_test) - 1, _TIMED_SERIES).astype(int)
        with tempfile.TemporaryDirectory() as folder:
            row = _on_board(Path(folder), model, data.X_test[tested], data.y_test[tested], precision)
        rows.append({"dataset": name, **row})
    return pd.DataFrame(rows)


def _row(title: str, model: Any, without_limits: str = NOTHING) -> dict[str, str]:
    return {
        "Model": title,
        "Accuracy": percent(model.right / model.tested),
        "Without limits": without_limits,
        "Instructions": f"{model.most_instructions:,}",
        "Tables": format_size(model.stated_tables),
        "With code": format_size(model.linked_flash),
        "RAM": format_size(model.ram + model.stack),
    }


def blocks(folder: Path) -> dict[str, str]:
    wands, sensors, kinds, states = (read(folder, name) for name in ("device", "sensors", "instructions", "states"))
    rows = [
        _row(
            f"`{model.dataset}`, within 20 kB and {_SENSORS[model.dataset][1]:,} instructions",
            model,
            percent(model.right_without_limits / model.tested),
        )
        for model in sensors.itertuples()
    ]
    rows += [_row(f"Wand, `{model.command}`", model) for model in wands.itertuples()]
    sized, every = pd.concat([wands, sensors]), pd.concat([wands, sensors, kinds])
    error = max((sized[f"stated_{size}"] / sized[size] - 1).abs().max() for size in ("tables", "ram"))
    low, high = (every["stated_instructions"] / every[f"{end}_instructions"] for end in ("most", "least"))
    checks = paragraph(
        f"Of the {every['tested'].sum():,} labels, {every['as_in_python'].sum():,} are those that Python gives.",
        f"The sizes that `export` states, which leave out code and stack, are within {error:.2%} of the compiler's.",
        f"Over these and {len(kinds)} other models, its instructions are {low.min():.2f} to {high.max():.2f} times",
        "the count of any one prediction.",
    )
    stretches = [
        {
            "Model": f"`activities`, {state.model}",
            "Time labelled rightly": percent(state.share_of_time),
            "Stretches": str(state.stretches),
            "In the labels": str(state.real_stretches),
        }
        for state in states.itertuples()
    ]
    return {"device": f"{table(rows)}\n\n{checks}", "states": table(stretches)}


SECTION = Section(
    ACCURACY,
    [
        Measurement("sensors", lambda _: list(_SENSORS), measure_sensors),
        Measurement("states", lambda _: [_LIMITED, _FREE], measure_states, key="model"),
        Measurement("device", lambda _: _COMMANDS, measure_wand, key="command"),
        Measurement("instructions", lambda _: list(_KINDS), measure_instructions, key="kind"),
    ],
    blocks,
)
