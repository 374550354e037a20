"""Delimited text becomes rows of cells: separators, quotes, blank rows and decimal commas."""

import csv
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tsinsight.data.series import Floats
from tsinsight.io.text import shown
from tsinsight.io.values import parse_rows, to_number
from tsinsight.support.notes import warn

# Rows stay single strings, which takes a fifth of the memory of a string per cell. No line holds a NUL.
_JOINT = "\0"
_SAMPLE_ROWS, _SAMPLE_CELLS = 25, 2000
_QUOTED = re.compile(r'"[^"]*"')
_BLANK = re.compile(r"[\s,;]*")
_CODE_FENCE = re.compile(r"```\w*\s*")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_CELL_WITH_COMMA = re.compile(r"(?<![^\0])[^\0,]*,[^\0]*")
_CELL_WITH_POINT = re.compile(r"(?<![^\0])[^\0.]*\.[^\0]*")
_MAYBE_THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")


def cell_value(cell: str) -> float | None:
    """As `to_number`, with either decimal mark. For telling numbers from text, not for reading values."""
    return to_number(cell.replace(",", "."))


def is_text(cell: str) -> bool:
    return cell_value(cell) is None


def is_number(cell: str) -> bool:
    value = cell_value(cell)
    return value is not None and not math.isnan(value)


def is_fraction(cell: str) -> bool:
    value = cell_value(cell)
    return value is not None and math.isfinite(value) and not value.is_integer()


@dataclass(frozen=True, eq=False)
class TextRows:
    """The rows of a file that are not blank, each without its trailing empty cells."""

    path: Path
    rows: list[str]
    line_numbers: list[int]
    widths: list[int]
    delimiter: str | None  # None is any run of white space

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.line_numbers[row]}"

    def below(self, count: int) -> "TextRows":
        return TextRows(self.path, self.rows[count:], self.line_numbers[count:], self.widths[count:], self.delimiter)

    def cells(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.rows[row].split(_JOINT)]

    def sample(self) -> list[list[str]]:
        """The cells of some rows, spread evenly and ending with the last."""
        if not self.rows:
            return []
        count = max(3, min(_SAMPLE_ROWS, _SAMPLE_CELLS // self.widths[-1]))
        return [self.cells(row) for row in range(len(self) - 1, -1, -math.ceil(len(self) / count))]

    def column(self, position: int) -> list[str]:
        """One cell per row, empty where the row is too short. A negative position counts from each row's end."""
        if position == 0:  # the usual case, without copying the rest of each row
            return [(row[:end] if (end := row.find(_JOINT)) >= 0 else row).strip() for row in self.rows]
        if position < 0:
            pieces = (row.rsplit(_JOINT, -position) for row in self.rows)
            return [cells[position].strip() if len(cells) >= -position else "" for cells in pieces]
        pieces = (row.split(_JOINT, position + 1) for row in self.rows)
        return [cells[position].strip() if len(cells) > position else "" for cells in pieces]

    def numbers(self, skipped: Collection[int]) -> Floats:
        """Every column but the `skipped` ones, as a (rows, widest) array padded with NaN."""
        cuts = {
            width: sorted({p % width for p in skipped if -width <= p < width}, reverse=True)
            for width in set(self.widths)
        }
        rows = [_without(row, width, cuts[width]) for row, width in zip(self.rows, self.widths, strict=True)]
        widths = [max(1, width - len(cuts[width])) for width in self.widths]
        return parse_rows(self._with_decimal_points(rows), _JOINT, self.place, widths)

    def _with_decimal_points(self, rows: list[str]) -> list[str]:
        def cells_with(mark: str) -> Iterator[tuple[int, str]]:
            pattern = _CELL_WITH_COMMA if mark == "," else _CELL_WITH_POINT
            for index, row in enumerate(rows):
                if mark in row:
                    yield from ((index, match[0]) for match in pattern.finditer(row))

        def may_group_thousands(mark: str) -> bool:
            return all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in cells_with(mark))

        comma, point = next(cells_with(","), None), next(cells_with("."), None)
        if comma is None:
            if point and self.delimiter == ";" and may_group_thousands("."):
                warn(f"{self.place(point[0])}: the point in {point[1]} is read as a decimal.")
            return rows
        if is_text(comma[1]):
            return rows  # the parser names the cell
        if point:
            raise ValueError(
                f"{self.place(comma[0])}: {shown(comma[1])} has a comma, but {shown(point[1])} on line "
                f"{self.line_numbers[point[0]]} has a point. Use one decimal mark, and no thousands separators."
            )
        if self.delimiter != ";" and may_group_thousands(","):
            raise ValueError(
                f"{self.place(comma[0])}: the comma in {shown(comma[1])} may mark decimals or thousands. "
                "Save the numbers with a decimal point, and without thousands separators."
            )
        return [row.replace(",", ".") for row in rows]


def _without(row: str, width: int, descending_positions: list[int]) -> str:
    """The row less some cells. It is split only as far as the skipped cells lie from its nearer end."""
    for position in descending_positions:
        if position < width / 2:
            pieces = row.split(_JOINT, position + 1)
            del pieces[position]
        else:
            pieces = row.rsplit(_JOINT, width - position)
            del pieces[position - width]
        row = _JOINT.join(pieces)
        width -= 1
    return row


def _detect_delimiter(lines: list[str]) -> str | None:
    """The first of tab, semicolon and comma that half of the last lines hold; titles are at the top."""
    filled = [line for line in lines if not _BLANK.fullmatch(line) and not _CODE_FENCE.fullmatch(line)]
    sample = [_QUOTED.sub("x", line).strip() for line in filled[-_SAMPLE_ROWS:]]
    for delimiter in "\t;,":
        if 2 * sum(delimiter in line for line in sample) >= len(sample):
            return delimiter
    return next((delimiter for delimiter in "\t;," if delimiter in sample[-1]), None)


def split_table(lines: list[str], path: Path, delimiter: str | None = None) -> TextRows:
    first_line = 1
    if hint := _EXCEL_HINT.match(lines[0]):
        delimiter, lines, first_line = hint[1], lines[1:], 2
    delimiter = delimiter or _detect_delimiter(lines)
    rows, line_numbers = [], []
    numbered = enumerate(lines, first_line)
    for number, line in numbered:
        if '"' in line:
            # A quoted cell may run on over the next lines, which the csv module then takes from `numbered`.
            record = chain([line.strip(" ") + "\n"], (following + "\n" for _, following in numbered))
            try:
                cells = next(csv.reader(record, delimiter=delimiter or " ", skipinitialspace=True, strict=True))
            except (csv.Error, ValueError) as error:
                raise ValueError(f"{path}, line {number}: a quote is misplaced or never closed ({error}).") from None
            row = _JOINT.join(cells)
        else:
            row = line.replace(delimiter, _JOINT) if delimiter else _JOINT.join(line.split())
        row = row.rstrip(_JOINT + " \t\xa0")
        if row and not _BLANK.fullmatch(line) and not _CODE_FENCE.fullmatch(line):
            rows.append(row)
            line_numbers.append(number)
    if not rows:
        raise ValueError(f"{path} is empty.")
    return TextRows(path, rows, line_numbers, [row.count(_JOINT) + 1 for row in rows], delimiter)
