"""Turns a column of numbers, dates or clock times into floats, and finds their unit."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tsinsight.data.series import Floats
from tsinsight.io.cells import cell_value, is_text
from tsinsight.io.options import Way
from tsinsight.io.table.table import Table, cell_text
from tsinsight.io.text import shown

NUMBER, CLOCK, MINUTES, ISO = "number", "hh:mm:ss", "mm:ss", "ISO8601"
GAP = 4  # a step this many times the usual one ends a window
_EXCEL_DAY = r"^1900-01-(\d\d)[ T]"  # how a workbook gives a time past 24 hours
_ZONE = r"\s*(UTC|GMT)$"
_CLOCKS = (" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %I:%M:%S.%f %p")
_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%Y/%m/%d", "%d/%b/%Y", "%d/%b/%y")
_DAYS = [order.replace("/", mark) for mark in "/.- " for order in _ORDERS] + ["%b %d, %Y", "%B %d, %Y", "%d %B %Y"]
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_UNITS = {1e-9: r"ns|nanos\w*", 1e-6: r"[uµμ]s(ec)?|micros\w*", 1e-3: r"ms(ec)?|millis\w*", 1.0: r"s|sec(s|onds?)?"}
_UNITS |= {60.0: r"mins?|minutes?", 3600.0: r"h|hours?"}


def _fits(cell: str, form: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(cell, form))
    return False


def _forms(cell: str) -> list[str]:
    """List the ways in which a column that begins with this cell may be written."""
    if not is_text(cell):  # 20240131 is a date, if all the cells are
        return [form for size, form in _COMPACT.items() if re.fullmatch(rf"(19|20)\d{{{size - 2}}}", cell)] + [NUMBER]
    if re.fullmatch(r"\d+:\d\d([.,]\d+)?", cell):
        return [MINUTES]
    if re.fullmatch(r"(-?\d+ days?,? \+?)?\d+:\d\d:\d\d([.,]\d+|:\d{3})?", cell):
        return [CLOCK]
    if re.match(r"\d{4}-\d\d", cell) and cell[-2:].upper() not in ("AM", "PM"):
        return [ISO]
    cell = re.sub(_ZONE, "", cell)
    forms = [day + mark + clock for day, mark, clock in product(_DAYS, ("", ","), ("", *_CLOCKS))]
    with warnings.catch_warnings(action="ignore"):  # pandas warns of a day that cannot come first
        guessed = [guess_datetime_format(cell) or ISO]
    return [form for form in (*forms, *map(str.strip, _CLOCKS[3:])) if _fits(cell, form)] or guessed


def parse_times(cells: pd.Series, form: str) -> Floats:
    """Give numbers as they are and other times in seconds. NaN stands where a cell is not of this form."""
    if cells.dtype.kind in "iuf" and form not in _COMPACT.values():
        return cells.to_numpy(np.float64, na_value=np.nan)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if form == ISO and getattr(cells.dtype, "storage", "") == "pyarrow":
        with suppress(ValueError):  # Arrow is ten times faster, and takes only the plainest spelling
            micros = cells.astype("timestamp[us][pyarrow]").astype("int64[pyarrow]")
            return micros.to_numpy(np.float64, na_value=np.nan) / 1e6
    if cells.dtype.kind not in "Mm":
        texts = cells.astype(str).str.strip()
        if form == NUMBER:
            return np.array([cell_value(text) for text in map(str, texts.tolist())], np.float64)
        if form == MINUTES:
            parts = texts.str.replace(",", ".").str.extract(r"^(\d+):(\d\d\.?\d*)$").astype(float)
            return np.asarray(60 * parts[0] + parts[1])
        if form == CLOCK:
            texts = texts.str.replace(r"(:\d\d:\d\d)[,:]", r"\1.", regex=True)
            cells = pd.to_timedelta(texts.str.replace(_EXCEL_DAY, r"\1 days ", regex=True), errors="coerce")
        else:
            cells = pd.to_datetime(texts.str.replace(_ZONE, "", regex=True), format=form, utc=True, errors="coerce")
    if cells.dtype.kind == "M":
        cells = cells - pd.Timestamp(0, unit="s", tz=cells.dt.tz)
    return np.asarray(cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan))


def usual_step(steps: Floats) -> float:
    """Take the mean of the steps near their median, which neither gaps nor rounded times bend."""
    sample = np.abs(steps[:: len(steps) // 2**16 | 1] if len(steps) > 2**17 else steps)
    if not len(sample := sample[sample > 0]):
        return 0.0
    middle = np.quantile(sample, 0.5, method="lower")
    return float(sample[sample <= 2.5 * middle].mean())


@dataclass(frozen=True, eq=False)
class Clock:
    times: Floats
    form: str
    name: str  # of the column, with any unit that stands below it

    def rate(self, step: float) -> float | None:
        """Give the steps in a second, if the form, the name or the size of the times shows their unit."""
        words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())
        units = [unit for unit, spelling in _UNITS.items() if any(re.fullmatch(spelling, word) for word in words)]
        if step <= 600 or round(step / 60) % 15 == 0 or self.times[0] > 2**32:  # else a counter of microseconds
            units += [unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 1.2e9 < self.times[0] * unit < 4.2e9]  # Unix time
        if step < 0.9 and {"t", "time", "timestamp", "elapsed"} & {*words}:
            units.append(1.0)
        if words == ["timestamp"] and 2 <= step <= 1000:  # as Edge Impulse has it
            units.append(1e-3)
        if self.form != NUMBER:  # 10:30 may as well be hours and minutes
            units = [] if self.form == MINUTES and step >= 1 else [1.0]
        return float(f"{1 / (step * units[0]):.{4 if step * units[0] < 1 else 9}g}") if units and step else None

    def periods(self, before: Floats, after: Floats, step: float, has_begun_at_zero: bool = False) -> Floats:
        """For times that fall from `before` to `after`, give the period at which they wrap, or 0 if they do not."""
        if self.form != NUMBER and "%d" not in self.form and self.form != ISO:
            period = np.where(before < 1440, 1440, 3600) if self.form == MINUTES else 86400
            return np.where((before - after > period / 2) & (before - after < period), period, 0.0)
        found = np.zeros(len(before))
        if self.form == NUMBER:
            top = np.maximum(before, 8) + step / 2
            # Repetitions that each run from 0 to 99 look like a decimal counter.
            others: list[Any] = [] if has_begun_at_zero else [10 ** np.ceil(np.log10(top)), 60, 3600, 86400, 86_400_000]
            for period in (*others, 2 ** np.ceil(np.log2(top))):
                found = np.where((after >= 0) & (abs(after + period - before - step) < step), period, found)
        return found


def read_clock(table: Table, position: int, date: int | None = None, *ways: Way) -> Clock:
    """Read a column of times. Of day and month, the one comes first that puts the rows closest together."""
    cells = table.frame[position]
    name = " ".join([table.name(position), *table.units[position : position + 1]])
    readings = {form: parse_times(cells, form) for form in _forms(cell_text(cells.iloc[0]))}
    if not (whole := {form: times for form, times in readings.items() if np.isfinite(times).all()}):
        rows = min((np.flatnonzero(~np.isfinite(times)) for times in readings.values()), key=len)
        cause = f"the time {shown(cell_text(cells.iloc[rows[0]]))} is missing, or is no number or date like the first"
        if len(rows) == len(cells) and (first := cell_text(cells.iloc[0])):
            cause = f"times such as {shown(first)} are not read, only numbers and dates such as 2020-01-31 14:05+01:00"
        raise table.fault(rows[0], cause, *ways, may_skip=len(rows) < 4)
    form, *others = sorted(whole, key=lambda form: (form == NUMBER, np.ptp(whole[form]))) if len(whole) > 1 else whole
    times = whole[form]
    for rival in map(whole.__getitem__, others):
        is_plausible = 3 * np.ptp(times) > np.ptp(rival) and (np.diff(times) < 0).any() and (np.diff(times) > 0).any()
        if is_plausible and (times.argsort() != rival.argsort()).any():
            raise table.refusal(f": day and month could stand either way round in {table[position].title}", *ways)
    if date is None:
        return Clock(times, form, name)
    days = read_clock(table, date, None, *ways)
    return Clock(days.times + (60 * times if form == MINUTES else times % 86400), days.form, name)
