"""Cells of text become correctly rounded floats."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from tsinsight.data.series import Floats
from tsinsight.io.text import shown
from tsinsight.support.limits import TooLargeError, require_length, require_memory

MISSING_MARKS = frozenset({"", "?", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
_GROUPED = re.compile(r"\s*([+-]?[1-9]\d{0,2}(?:(?:,\d{3})+(?!,)|(?:\.\d{3})+(?!\.)))(?:[.,](\d+))?\s*")
_BLOCK_CELLS = 2**17


def to_number(cell: str) -> float | None:
    """The cell's value: NaN if it is marked as missing, None if it is text."""
    cell = cell.strip()
    if cell.lower() in MISSING_MARKS:
        return math.nan
    try:
        # float() would read an identifier such as 12_3 as 123.
        return None if "_" in cell else float(cell.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def cell_value(cell: str) -> float | None:
    """As `to_number`, with any decimal and thousands marks. For telling numbers from text, not for reading values."""
    value = to_number(cell.replace(",", "."))
    if value is None and (grouped := _GROUPED.fullmatch(cell)):
        return float(re.sub(r"[.,]", "", grouped[1]) + "." + (grouped[2] or "0"))
    return value


def is_text(cell: str) -> bool:
    return cell_value(cell) is None


def is_number(cell: str) -> bool:
    value = cell_value(cell)
    return value is not None and not math.isnan(value)


def is_fraction(cell: str) -> bool:
    value = cell_value(cell)
    return value is not None and math.isfinite(value) and not value.is_integer()


def require_room(rows: int, widest: int, place: str) -> None:
    try:
        require_length(widest)
        require_memory(8 * rows * widest, "Padding every series to this one's length")
    except TooLargeError as error:
        raise TooLargeError(f"{place}: {error}") from None


def _parse_row(row: str, separator: str, place: str, advice: str) -> list[float]:
    cells = row.split(separator)
    if "_" not in row:
        with suppress(ValueError):
            return list(map(float, cells))
    numbers = []
    for cell in cells:
        if (number := to_number(cell)) is None:
            raise ValueError(
                f"{place}: {shown(cell.strip())} is not a number, nor a missing value (NaN, ? or an empty cell). "
                f"{advice}--skip-rows N..N passes over line N."
            )
        numbers.append(number)
    return numbers


def _parse_quickly(rows: Sequence[str], separator: str) -> Floats | None:
    """The cells of all rows in one flat array, or None if any cell needs a closer look."""
    if all(row and not row.isspace() for row in rows):  # loadtxt would skip a blank row
        with suppress(ValueError):
            return np.loadtxt(rows, delimiter=separator, comments=None).ravel()
    return None


def parse_rows(rows: Sequence[str], separator: str, place_of: Callable[[int], str], advice: str = "") -> Floats:
    """Rows of separated numbers as a (rows, widest) array, padded with NaN."""
    widths = [row.count(separator) + 1 for row in rows]
    widest = max(widths)
    require_room(len(rows), widest, place_of(widths.index(widest)))
    values = np.full((len(rows), widest), np.nan)
    step = max(1, _BLOCK_CELLS // widest)
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        cells = _parse_quickly(rows[block], separator)
        if cells is not None and len(cells) == sum(widths[block]):
            values[block][np.arange(widest) < np.array(widths[block])[:, None]] = cells
            continue
        for index, row in enumerate(rows[block], start):
            values[index, : widths[index]] = _parse_row(row, separator, place_of(index), advice)
    return values


def parse_channels(series: Sequence[Sequence[str]], path: Path, line_numbers: Sequence[int]) -> Floats:
    """Series given as one comma-separated text per channel, as (n, longest, channels)."""
    channels = len(series[0])
    for line, texts in zip(line_numbers, series, strict=True):
        if len(texts) != channels:
            raise ValueError(
                f"{path}, line {line}: this series has {len(texts)} channel(s), but the first has {channels}."
            )
    rows = [text for texts in series for text in texts]
    values = parse_rows(rows, ",", lambda row: f"{path}, line {line_numbers[row // channels]}")
    return values.reshape(len(series), channels, -1).transpose(0, 2, 1)
