"""A DataFrame as a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsinsight.data.column_names import MANY_COLUMNS
from tsinsight.data.series import Floats
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import Layout
from tsinsight.io.text import shown
from tsinsight.io.values import to_number


def cell_text(cell: object) -> str:
    """A cell as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode().strip()
    return "" if pd.isna(cell) is True else str(cell).removesuffix(".0")


def as_numbers(column: pd.Series) -> Floats:
    is_plain = isinstance(column.dtype, np.dtype)  # which spares a copy
    return np.asarray(column if is_plain else column.to_numpy(np.float64, na_value=np.nan), np.float64)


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
        if len(layout.values) > MANY_COLUMNS:
            chosen = self.frame.iloc[:, list(layout.values)]
            if all(dtype.kind in "biuf" for dtype in chosen.dtypes):
                return np.array(chosen.to_numpy(np.float64, na_value=np.nan), order="C")
        return np.column_stack([self._parsed_column(position) for position in layout.values])

    def _parsed_column(self, position: int) -> Floats:
        if (column := self.frame.iloc[:, position]).dtype.kind in "biuf":
            return as_numbers(column)
        cells = self.column(position)
        numbers = list(map(to_number, cells))
        if None in numbers:
            row = numbers.index(None)
            raise ValueError(
                f"{self.place(row)}: {shown(cells[row])} in {self.title(position)} is not a number. "
                "--columns (columns=) chooses the columns of values."
            )
        return np.array(numbers, np.float64)
