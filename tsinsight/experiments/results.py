"""The table that a comparison returns, and its form as results.csv."""

import io
from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from tsinsight.reports.csv_tables import spreadsheet_safe

Row: TypeAlias = dict[str, Any]
Settings: TypeAlias = dict[str, Any]  # JSON

TIMES = ["select_seconds", "fit_seconds", "predict_seconds"]
FIRST_COLUMNS = ["dataset", "repeat", "fold", "selector", "budget", "classifier", "total", "kept", "radius", "accuracy"]
FIRST_COLUMNS += TIMES  # those of version 1, which keep their places
COLUMNS = [*FIRST_COLUMNS, "balanced_accuracy", "model_bytes", "measure", "protocol"]
_NAMES = ["dataset", "selector", "budget", "classifier", "measure", "protocol"]


def to_table(rows: Mapping[str, list[Row]], failures: Mapping[str, str], settings: Settings) -> pd.DataFrame:
    """`rows` and `failures` are by dataset."""
    table = pd.DataFrame([{**row, "dataset": name} for name, own in rows.items() for row in own], columns=COLUMNS)
    for column in ("radius", "balanced_accuracy", "model_bytes"):
        table[column] = pd.to_numeric(table[column])
    table.attrs["failures"] = dict(failures)
    table.attrs["settings"] = {key: settings[key] for key in ("protocol", "metrics") if key in settings}
    return table


def parse_csv(content: bytes) -> dict[str, list[Row]]:
    """The rows of each dataset. Raises ValueError for what is not such a table."""

    def name(cell: str) -> str:
        return cell[1:] if spreadsheet_safe(cell[1:]) == cell else cell

    table = pd.read_csv(io.BytesIO(content), converters=dict.fromkeys(_NAMES, name), float_precision="round_trip")
    if missing := [column for column in FIRST_COLUMNS if column not in table]:
        raise ValueError(f"it has no column {missing[0]!r}")
    if table[["accuracy", *TIMES]].apply(pd.to_numeric).isna().any(axis=None):
        raise ValueError("a row is cut short")
    return {dataset: rows.to_dict("records") for dataset, rows in table.groupby("dataset", sort=False)}
