"""Guesses a table's delimiter and decimal mark."""

import re
from collections.abc import Iterator
from pathlib import Path

from tsinsight.io.options import ReadOptions
from tsinsight.io.sources import Block
from tsinsight.io.table.layout import Layout
from tsinsight.io.table.rows import NO_ROW, TextRows, split_rows
from tsinsight.io.text import shown
from tsinsight.io.values import is_text

_EXCEL_HINT = re.compile(r'"?sep=(.)"?.*', re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")


def guess_rows(block: Block, path: Path, options: ReadOptions) -> TextRows:
    """Split at the first of tab, semicolon and comma that half of the last lines hold; titles are at the top."""
    if hint := _EXCEL_HINT.match(block.text):
        block = Block(block.first_line, block.text[hint.end() :])
    lines = [line for line in block.text.split("\n") if not NO_ROW.fullmatch(line)][-25:] or [""]
    sample = [re.sub(r'"[^"]*"', "x", line).strip().removesuffix(";") for line in lines]
    marks = "\t;" if options.decimal == "," and '"' not in lines[-1] else "\t;,"
    found = [mark for mark in marks if 2 * sum(mark in line for line in sample) >= len(sample)]
    found += [mark for mark in marks if mark in sample[-1]]
    rows = split_rows(block, path, options.delimiter or (hint[1] if hint else [*found, " "][0]))
    if not rows:
        raise ValueError(f"{path} is empty.")
    return rows


def guess_decimal(table: TextRows, layout: Layout, notes: list[str]) -> str:
    if table.delimiter != ";" and not any("," in row for row in table.rows):
        return "."
    rows = table.value_rows(layout)

    def cells_with(mark: str) -> Iterator[tuple[int, str]]:
        return ((at, cell) for at, row in enumerate(rows) if mark in row for cell in row.split("\0") if mark in cell)

    comma, point = next(cells_with(","), None), next(cells_with("."), None)
    may_be_thousands = all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in cells_with("," if comma else "."))
    if not comma and point and table.delimiter == ";" and may_be_thousands:
        notes.append(f"{table.place(point[0])}: the point in {point[1]} is read as a decimal mark (--decimal).")
    if not comma or is_text(comma[1]):
        return "."
    if point or (table.delimiter != ";" and may_be_thousands):
        raise ValueError(
            f"{table.place(comma[0])}: the comma in {shown(comma[1])} may mark decimals or thousands"
            f"{f', since {shown(point[1])} has a point' if point else ''}. Give the --decimal mark: ',' or '.'."
        )
    return ","
