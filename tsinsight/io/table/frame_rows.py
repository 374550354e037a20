"""A DataFrame as a table, and large blocks of a long table as DataFrames, since pandas parses them fastest."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsinsight.data.series import Floats
from tsinsight.io.sources import Block
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import Layout
from tsinsight.io.text import shown
from tsinsight.io.values import MISSING_MARKS, to_number

_MISSING = sorted({spelling for mark in MISSING_MARKS for spelling in (mark, mark.upper(), mark.title())} | {"NaN"})
# Before 3.1, pandas' usual parser could miss the last bit of a number with more than 15 digits.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)


def cell_text(cell: object) -> str:
    """A cell as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode().strip()
    return "" if pd.isna(cell) is True else str(cell).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class FrameRows(Grid):
    path: Path
    frame: pd.DataFrame
    line_numbers: Sequence[int]
    names: list[str] | None
    unit: str = "row"
    declared_text: frozenset[int] | None = None

    @property
    def width(self) -> int:
        return int(self.frame.shape[1])

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.line_numbers[row]}"

    def part(self, start: int, stop: int) -> "FrameRows":
        return replace(self, frame=self.frame.iloc[start:stop], line_numbers=self.line_numbers[start:stop])

    def cells(self, row: int) -> list[str]:
        return list(map(cell_text, self.frame.iloc[row].tolist()))

    def column(self, position: int) -> list[str]:
        return list(map(cell_text, self.frame.iloc[:, position].tolist()))

    def numbers(self, layout: Layout) -> Floats:
        chosen = self.frame.iloc[:, list(layout.values)]
        if all(dtype.kind in "biuf" for dtype in chosen.dtypes):
            return np.array(chosen.to_numpy(np.float64, na_value=np.nan), order="C")
        return np.column_stack([self._parsed_column(position) for position in layout.values])

    def _parsed_column(self, position: int) -> Floats:
        if (column := self.frame.iloc[:, position]).dtype.kind in "biuf":
            return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
        cells = self.column(position)
        numbers = list(map(to_number, cells))
        if None in numbers:
            row = numbers.index(None)
            raise ValueError(
                f"{self.place(row)}: {shown(cells[row])} in {self.title(position)} is not a number. "
                "--columns (columns=) chooses the columns of values."
            )
        return np.array(numbers, np.float64)


def parse_block(block: Block, head: Grid, delimiter: str, layout: Layout) -> FrameRows | None:
    """The rows of a long table that `split_rows` would find, or None if any of them needs its closer look."""
    # A first row of the right width makes pandas refuse wider ones, and take no column for True and False.
    text = f"{delimiter.join('0' * head.width)}\n{block.text}\n"
    if delimiter != ";" and ";" in text:
        text = text.replace(";\n", "\n")
    if text[-1000:].rstrip("\n").endswith(delimiter):
        text = text.replace(f"{delimiter}\n", "\n")
    keys = sorted(layout.keys())
    # Without keys, only the text tells a row of missing values from an empty line.
    marks = dict.fromkeys(keys, ("",)) | dict.fromkeys(layout.values, _MISSING if keys else ("",))
    types = {key: "category" for key in (layout.label, layout.group) if key is not None}
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            header=None,
            dtype=dict.fromkeys(layout.series, "object") | types | dict.fromkeys(layout.values, "float64"),
            na_values={position: list(spellings) for position, spellings in marks.items()},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=delimiter != "\t",
            decimal=layout.decimal,
            low_memory=False,
            engine="c",
            **({} if _IS_EXACT else {"float_precision": "round_trip"}),
        ).iloc[1:]
    except ValueError:
        return None
    if '"' in text and len(frame) != text.count("\n") - 1:  # a cell runs over several lines
        return None
    lines = np.arange(block.first_line, block.first_line + len(frame))
    if frame[layout.values[0]].hasnans:
        is_row = frame[[*keys, *layout.values]].notna().any(axis=1).to_numpy()
        frame, lines = frame[is_row], lines[is_row]
    return FrameRows(head.path, frame, lines, head.names, "line")  # type: ignore[arg-type]
