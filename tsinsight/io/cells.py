"""Tells what a single cell of text holds."""

import math
import re
from functools import lru_cache

import numpy as np

from tsinsight.data.series import Floats
from tsinsight.support.limits import TooLargeError, require_length, require_memory

MISSING_MARKS = frozenset({"", "?", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
_TOTAL = re.compile(r"(grand )?(totals?|sum|(mean|average|avg)):?", re.IGNORECASE)
_SPACES = " '\u2019\xa0\u202f\u2009"  # these group thousands, and mean nothing else
_GROUPED = re.compile(rf"([+-]?[1-9]\d{{0,2}})([.,{_SPACES}])(\d{{3}}(?:\2\d{{3}})*)(?:(?!\2)([.,])(\d*))?")


def to_number(cell: str, decimal: str = ".", has_thousands: bool = False) -> float | None:
    """Give the cell's value: NaN if it is marked as missing, and None if it is text.

    A lone mark that is not `decimal`, as in 1,200, groups thousands only if `has_thousands`.
    """
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    if "_" not in cell and (decimal == "." or "." not in cell):  # float() would read the id 12_3 as 123
        try:
            return float(cell.replace(decimal, "."))
        except ValueError:
            pass
    if cell.lower() in MISSING_MARKS:
        return math.nan
    match = _GROUPED.fullmatch(cell)
    if not match or match[2] == decimal or match[4] not in (None, decimal):
        return None
    if has_thousands or match[2] in _SPACES or match[4] or len(match[3]) > 3:
        return float(f"{match[1]}{match[3].replace(match[2], '')}.{match[5] or 0}")
    return None


@lru_cache(2**12)
def cell_value(cell: str) -> float | None:
    """Read the cell with either decimal mark. This tells numbers from text, and is not for reading values."""
    value = to_number(cell)
    return to_number(cell, ",") if value is None else value


def is_text(cell: str) -> bool:
    return cell_value(cell) is None


def is_number(cell: str) -> bool:
    value = cell_value(cell)
    return value is not None and not math.isnan(value)


def is_fraction(cell: str) -> bool:
    value = cell_value(cell)
    return value is not None and math.isfinite(value) and not value.is_integer()


def ends_with_totals(first_cells: list[str], values: Floats) -> bool:
    if len(values) < 3 or not (name := _TOTAL.fullmatch(first_cells[-1])) or first_cells[-1] in first_cells[:-1]:
        return False
    with np.errstate(all="ignore"):
        sums = np.nansum(values[:-1], axis=0)
        if name[3]:  # means are rounded, and one may match by chance
            misses = abs(sums / np.isfinite(values[:-1]).sum(axis=0) - values[-1])
            return bool((misses < 0.025 * np.ptp(np.nan_to_num(values), axis=0)).mean() > 0.8)
        return bool((np.isclose(sums, values[-1], rtol=0.01) & (values[-1] != 0)).any())


def require_room(rows: int, widest: int, place: str) -> None:
    try:
        require_length(widest)
        require_memory(8 * rows * widest, "Padding every series to this one's length")
    except TooLargeError as error:
        raise TooLargeError(f"{place}: {error}") from None
