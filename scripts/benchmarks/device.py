"""Models of the magic wand that fit a size, made by the command, and compiled."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

import tsinsight as ts
from benchmarks import firmware
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.recording import Measurement, Run
from benchmarks.wording import paragraph, percent, table
from tsinsight.tables.text import format_size

_OPTIONS = [
    "--classifier parts --max-size 20kB",
    "--classifier parts --max-size 8kB",
    "--method margin --refine --scale --max-size 20kB",
    "--method margin --refine --scale --max-size 100kB",
]
_PRECISION = "int16"


def measure(run: Run, options: str) -> pd.DataFrame:
    data = ts.load_dataset(run.data / "recordings" / "magic-wand.zip")
    X, X_test, y, y_test = train_test_split(
        data.X_train, data.y_train, test_size=0.25, stratify=data.y_train, random_state=0
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ts.write_series(folder / "train.npz", X, y, channel_names=data.channel_names)
        select = f"select train.npz {options} --export-precision {_PRECISION} --model model.npz --no-evaluate --jobs 1"
        command = [sys.executable, "-m", "tsinsight", *select.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        model = ts.load_model(folder / "model.npz")
        reported = ts.export_c(model, folder / firmware.HEADER, precision=_PRECISION)
        labels = firmware.predict(folder, X_test)
        row = {
            "tested": len(y_test),
            "right": (labels == y_test).sum(),
            "as_in_python": (labels == model.predict(X_test)).sum(),
            "reported_tables": reported.flash_bytes,
            "reported_ram": reported.ram_bytes + (reported.detector_bytes or 0),
            **firmware.detector_sizes(folder),
        }
    return pd.DataFrame([row])


def blocks(folder: Path) -> dict[str, str]:
    models = read(folder, "device")
    rows = [
        {
            "Options of `select`": f"`{model.options}`",
            "Accuracy": percent(model.right / model.tested),
            "Flash": format_size(model.linked_flash),
            "RAM": format_size(model.ram + model.stack),
        }
        for model in models.itertuples()
    ]
    error = max((models[f"reported_{size}"] / models[size] - 1).abs().max() for size in ("tables", "ram"))
    checks = paragraph(
        f"Of the {models['tested'].sum()} labels, {models['as_in_python'].sum()} are those that Python gives.",
        f"The sizes that `export` reports, which leave out code and stack, are within {error:.2%} of the compiler's.",
    )
    return {"device": f"{table(rows)}\n\n{checks}"}


SECTION = Section(ACCURACY, [Measurement("device", lambda _: _OPTIONS, measure, key="options")], blocks)
