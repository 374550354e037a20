"""Delimited text becomes rows of cells, and those become numbers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from tsinsight.data.series import Floats
from tsinsight.io.sources import Block
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import LONG_ADVICE, Layout
from tsinsight.io.text import shown
from tsinsight.io.values import is_number, parse_rows

# Rows stay single strings, which takes a fifth of the memory of a string per cell. No line holds a NUL.
JOINT = "\0"
NO_ROW = re.compile(r"[\s,;]*|```\w*\s*")
_FEW_SKIPPED = 8
_THOUSANDS = {
    decimal: re.compile(rf"(?<![^\0])\s*[+-]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{decimal}\d*)?\s*(?![^\0])")
    for decimal, other in (".,", ",.")
}


@dataclass(frozen=True, eq=False)
class TextRows(Grid):
    """The rows of a file that are not blank, each without its trailing empty cells."""

    path: Path
    rows: list[str]
    line_numbers: Sequence[int]
    delimiter: str  # a space is any run of white space
    names: list[str] | None = None
    declared_text: frozenset[int] | None = None

    @cached_property
    def widths(self) -> list[int]:
        return [row.count(JOINT) + 1 for row in self.rows]

    @property
    def width(self) -> int:
        return len(self.names) if self.names else max(self.widths)

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.line_numbers[row]}"

    def below(self, count: int, names: list[str] | None = None) -> "TextRows":
        return replace(self, rows=self.rows[count:], line_numbers=self.line_numbers[count:], names=names)

    def cells(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.rows[row].split(JOINT)]

    def column(self, position: int) -> list[str]:
        if position == 0:  # the usual case, without copying the rest of each row
            return [(row[:end] if (end := row.find(JOINT)) >= 0 else row).strip() for row in self.rows]
        if position < 0:
            pieces = (row.rsplit(JOINT, -position) for row in self.rows)
            return [cells[position].strip() if len(cells) >= -position else "" for cells in pieces]
        pieces = (row.split(JOINT, position + 1) for row in self.rows)
        return [cells[position].strip() if len(cells) > position else "" for cells in pieces]

    def without_headers(self) -> "TextRows":
        """A logger prints its header again when it restarts, and files that were joined keep theirs."""
        header = JOINT.join(self.names or ()).replace(" ", "")
        kept = [place for place, row in enumerate(self.rows) if row.replace(" ", "") != header]
        return replace(self, rows=[self.rows[p] for p in kept], line_numbers=[self.line_numbers[p] for p in kept])

    def require_width(self, width: int) -> None:
        if max(self.widths) > width:
            row = next(row for row, own in enumerate(self.widths) if own > width)
            line, model = self.line_numbers[row], "the header names" if self.names else "the rows above have"
            raise ValueError(
                f"{self.place(row)}: this row has {self.widths[row]} cells, but {model} {width} columns. Give the "
                f"--delimiter, or pass over a title or this row with --skip-rows COUNT or {line}..{line}."
            )

    def value_rows(self, layout: Layout) -> list[str]:
        """The rows, with only the cells that hold the layout's values."""
        values, width = layout.values, max(self.width, max(layout.values) + 1)
        from_end = {layout.label} if layout.label is not None and layout.label < 0 else set()
        skipped = set(range(width)).difference(values, (position % width for position in from_end)) | from_end
        if len(skipped) > _FEW_SKIPPED or list(values) != sorted(values):
            return [_picked(row.split(JOINT), values, from_end) for row in self.rows]
        cuts = {own: sorted({p % own for p in skipped if -own <= p < own}, reverse=True) for own in set(self.widths)}
        return [_without(row, own, cuts[own]) for row, own in zip(self.rows, self.widths, strict=True)]

    def numbers(self, layout: Layout) -> Floats:
        rows = self.value_rows(layout)
        if layout.has_thousands:
            other = "," if layout.decimal == "." else "."
            rows = [_THOUSANDS[layout.decimal].sub(lambda cell: cell[0].replace(other, ""), row) for row in rows]
        if layout.decimal == ",":
            for index, row in enumerate(rows):
                if "." in row and (cell := next(filter(is_number, re.findall(r"[^\0]*\.[^\0]*", row)), None)):
                    raise ValueError(f"{self.place(index)}: {shown(cell)} has a point, but the --decimal mark is ','.")
            rows = [row.replace(",", ".") for row in rows]
        advice = "--label-column and --columns choose the labels and the values; see also --delimiter and --decimal. "
        return parse_rows(rows, JOINT, self.place, advice if layout.is_long else f"{advice}{LONG_ADVICE} ")


def _picked(cells: list[str], positions: Sequence[int], blanked: set[int]) -> str:
    for position in blanked:
        cells[max(position, -len(cells))] = ""
    return JOINT.join([cells[position] if position < len(cells) else "" for position in positions])


def _without(row: str, width: int, descending_positions: list[int]) -> str:
    """The row less some cells. It is split only as far as the skipped cells lie from its nearer end."""
    for position in descending_positions:
        if position < width / 2:
            pieces = row.split(JOINT, position + 1)
            del pieces[position]
        else:
            pieces = row.rsplit(JOINT, width - position)
            del pieces[position - width]
        row = JOINT.join(pieces)
        width -= 1
    return row


def split_rows(block: Block, path: Path, delimiter: str) -> TextRows:
    rows, line_numbers = [], []
    numbered = enumerate(block.text.split("\n"), block.first_line)
    for number, line in numbered:
        if NO_ROW.fullmatch(line):
            continue
        if delimiter != ";":
            line = line.removesuffix(";")  # some loggers end each record so
        if '"' in line:
            # A quoted cell may run on over the next lines, which the csv module then takes from `numbered`.
            record = chain([line.strip(" ") + "\n"], (following + "\n" for _, following in numbered))
            try:
                row = JOINT.join(next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True)))
            except (csv.Error, ValueError) as error:
                raise ValueError(
                    f"{path}, line {number}: a quote is misplaced or never closed ({error}). "
                    f"Give the --delimiter, or pass over the line with --skip-rows {number}..{number}."
                ) from None
        else:
            row = JOINT.join(line.split()) if delimiter == " " else line.replace(delimiter, JOINT)
        if row := row.rstrip(JOINT + " \t\xa0"):
            rows.append(row)
            line_numbers.append(number)
    return TextRows(path, rows, line_numbers, delimiter)
