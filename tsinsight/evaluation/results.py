"""The table that a comparison returns, and its form as results.csv."""

import csv
import io
from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from tsinsight.tables.csv import spreadsheet_safe

Row: TypeAlias = dict[str, Any]
Settings: TypeAlias = dict[str, Any]  # JSON

TIMES = ["select_seconds", "fit_seconds", "predict_seconds"]
FIRST_COLUMNS = ["dataset", "repeat", "fold", "selector", "budget", "classifier", "total", "kept", "radius", "accuracy"]
FIRST_COLUMNS += TIMES  # those of version 1, which keep their places
COLUMNS = [*FIRST_COLUMNS, "balanced_accuracy", "model_bytes", "measure", "protocol"]
_NAMES = ["dataset", "selector", "budget", "classifier", "measure", "protocol"]
_COUNTS = ["repeat", "fold", "total", "kept", "radius", "model_bytes"]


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
    try:
        header, *lines = [*csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))] or [[]]
    except csv.Error as error:
        raise ValueError(str(error)) from None
    if missing := [column for column in FIRST_COLUMNS if column not in header]:
        raise ValueError(f"it has no column {missing[0]!r}")
    rows: dict[str, list[Row]] = {}
    for cells in filter(None, lines):
        if len(cells) != len(header):
            raise ValueError("a row is cut short")
        row = {column: _parse_cell(column, cell) for column, cell in zip(header, cells, strict=True)}
        rows.setdefault(str(row["dataset"]), []).append(row)
    return rows


def _parse_cell(column: str, cell: str) -> str | float | None:
    if column in _NAMES or column not in COLUMNS:
        return cell[1:] if cell and spreadsheet_safe(cell[1:]) == cell else cell
    if not cell:
        return None
    # A column of whole numbers is written as floats as soon as one of its cells is empty.
    return int(float(cell)) if column in _COUNTS else float(cell)
