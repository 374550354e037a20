"""CSV, TSV and white-space files: one series a row, one channel."""

import re
from pathlib import Path

import numpy as np

from tsinsight.data.series import Floats
from tsinsight.io.labels import LabelArray, parse_labels
from tsinsight.io.table.columns import ColumnChoice, choose_layout
from tsinsight.io.table.header import split_header
from tsinsight.io.table.rows import TextRows, is_fraction, split_table
from tsinsight.io.text import read_lines, shown
from tsinsight.io.values import Parsed
from tsinsight.support.notes import warn

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_WHOLE_WITH_DECIMAL_COMMA = re.compile(r"-?\d+(,0+)?")


def read_label_column(body: TextRows, position: int) -> LabelArray:
    cells = body.column(position)
    if "" in cells:
        raise ValueError(f"{body.place(cells.index(''))}: the label is missing.")
    if position < 0 and len(set(body.widths)) > 1:
        # In a ragged file, a row that lacks its label would silently give up its last value instead.
        fractions = list(map(is_fraction, cells))
        if any(fractions) and not all(fractions):
            row = fractions.index(True)
            raise ValueError(f"{body.place(row)}: the label is missing; {shown(cells[row])} stands in its place.")
    if body.delimiter == ";" and all(map(_WHOLE_WITH_DECIMAL_COMMA.fullmatch, cells)):
        cells = [cell.partition(",")[0] for cell in cells]
    return parse_labels(cells)


def ends_with_totals(first_cells: list[str], values: Floats) -> bool:
    if len(values) < 3 or not _TOTAL.fullmatch(first_cells[-1]) or first_cells[-1] in first_cells[:-1]:
        return False
    with np.errstate(all="ignore"):
        return bool((np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=0.01) & (values[-1] != 0)).any())


def read_delimited(
    path: Path, label_column: ColumnChoice, header: bool | None, optional: bool, length: int | None
) -> Parsed:
    headed = split_header(split_table(read_lines(path), path), header)
    layout = choose_layout(headed, label_column, optional, length)
    values = headed.body.numbers(layout.skipped)
    if ends_with_totals(headed.body.column(0), values):
        raise ValueError(f"{headed.body.place(-1)}: this row holds the totals of the rows above. Delete it.")
    labels = None if layout.label is None else read_label_column(headed.body, layout.label)
    for note in layout.notes:
        warn(note)
    return Parsed(values[:, :, None], labels, headed.body.line_numbers)
