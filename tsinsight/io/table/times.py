"""A column of times, as numbers, dates or clock times, becomes floats that keep its order and spacing."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tsinsight.data.series import Floats
from tsinsight.io.table.frame_rows import as_numbers, cell_text
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.streaming import GrowingArray
from tsinsight.io.text import shown
from tsinsight.io.values import cell_value, is_text

_CLOCK = re.compile(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?([.,]\d+)?")
ISO_DATE = re.compile(r"\d{4}-\d\d")


def _forms(cell: str) -> list[str]:
    """The ways in which a column that begins with this cell may be written."""
    if not is_text(cell):
        return ["number"]
    if _CLOCK.fullmatch(cell):
        return ["clock"]
    if ISO_DATE.match(cell):
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):  # pandas warns of a day that cannot come first
        forms = {guess_datetime_format(cell, dayfirst=dayfirst) for dayfirst in (False, True)}
    known = [form for form in forms if form and not form.startswith("%Y/%d")]
    short_years = [mark.join([*order, "%y"]) for mark in "/.-" for order in (("%d", "%m"), ("%m", "%d"))]
    return sorted(known) or [day + clock for day in short_years for clock in ("", " %H:%M", " %H:%M:%S")]


def _parse(cells: pd.Series, form: str) -> Floats:
    """NaN where a cell is not of this form."""
    if cells.dtype.kind in "iuf":
        return as_numbers(cells)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind not in "Mm":
        if form == "number":
            return np.array([cell_value(cell_text(cell)) for cell in cells.tolist()], np.float64)
        if form == "clock":
            texts = cells.map(cell_text).str.replace(",", ".").str.replace(r"^(\d+:[\d.]+)$", r"0:\1", regex=True)
            cells = pd.to_timedelta(texts, errors="coerce")
        else:
            cells = pd.to_datetime(cells, format=form, utc=True, errors="coerce")
    if cells.dtype.kind == "M":
        cells = cells - pd.Timestamp(0, unit="s", tz=cells.dt.tz)
    return np.asarray(cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan))


def _compact(times: Floats) -> np.ndarray:
    """Counts, the most usual times, take half the memory."""
    is_small = times.min() > -(2**30) and times.max() < 2**30
    return counts if is_small and ((counts := times.astype(np.int32)) == times).all() else times


class TimeColumn:
    """Gathers the column block by block. Day and month may stand either way round until a date rules one out."""

    def __init__(self, first_cell: str, expected: int) -> None:
        self._forms = _forms(first_cell)
        self._readings = {form: GrowingArray(expected) for form in self._forms}
        self._chosen = ""

    def parse(self, cells: pd.Series) -> dict[str, np.ndarray]:
        """A block's times in each form, NaN where they are not of it. Any thread may call this."""
        return {form: _compact(_parse(cells, form)) for form in self._forms}

    def add(self, parsed: dict[str, np.ndarray], grid: Grid, position: int) -> None:
        failures = []
        for form, reading in list(self._readings.items()):
            if (is_time := np.isfinite(parsed[form])).all():
                reading.append(parsed[form])
            else:
                failures.append(int(is_time.argmin()))
                del self._readings[form]
        if not self._readings:
            row = max(failures)
            raise ValueError(
                f"{grid.place(row)}: the time {shown(grid.column(position)[row])} is missing, or is no number or date "
                "like the first. Choose another --time-column, or --time-column none to keep the rows in their order."
            )

    def finish(self, notes: list[str], source: object) -> np.ndarray:
        readings = {form: reading.finish() for form, reading in self._readings.items()}
        self._readings, self._chosen = {}, next(iter(readings))
        if len(readings) > 1:
            self._chosen = min(readings, key=lambda form: np.abs(np.diff(readings[form])).sum())
            if len({np.argsort(times, kind="stable").tobytes() for times in readings.values()}) > 1:
                notes.append(
                    f"{source}: day and month could stand either way round; they are read as {self._chosen}, which "
                    "puts the rows closest together. --time-column none keeps the rows in their order instead."
                )
        return readings[self._chosen]

    def show(self, time: float) -> str:
        if self._chosen == "number":
            return f"{time:.15g}"
        return str((pd.Timedelta if self._chosen == "clock" else pd.Timestamp)(round(float(time) * 1e6), unit="us"))

    def show_span(self, span: float) -> str:
        return f"{span:.6g}{'' if self._chosen == 'number' else ' s'}"
