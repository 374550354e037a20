"""The rows of a long table, gathered block by block into a few bytes each."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices
from tsinsight.io.labels import parse_labels
from tsinsight.io.table.frame_rows import FrameRows, cell_text
from tsinsight.io.table.grid import Blocks, Grid
from tsinsight.io.table.layout import Layout
from tsinsight.io.table.streaming import GrowingArray, map_in_order
from tsinsight.io.table.times import TimeColumn
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import split

Codes = NDArray[np.unsignedinteger]
_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,18}")
_ROWS_AT_ONCE = 2**17


@dataclass(eq=False)
class Key:
    """A column that repeats a few texts, such as ids or labels."""

    codes: Codes
    texts: list[str]

    def at(self, rows: Indices) -> list[str]:
        return list(np.array(self.texts, object)[self.codes[rows]])

    def merge_spellings(self) -> None:
        """Make one label of those that `parse_labels` reads as one, such as 1 and +1."""
        labels, places = np.unique(parse_labels(self.texts), return_inverse=True)
        if len(labels) < len(self.texts):
            self.codes, self.texts = places.astype(self.codes.dtype)[self.codes], list(map(str, labels))


@dataclass(eq=False)
class Log:
    values: Floats  # (rows, channels)
    keys: dict[int, Key]
    times: np.ndarray | None
    clock: TimeColumn
    jump_rows: Indices  # the first row, and each that is not on the line below the one before
    jump_lines: Indices
    order: NDArray[np.integer] | None = None  # the row that each had in the file

    def line(self, row: int) -> int:
        row = int(row if self.order is None else self.order[row])
        jump = np.searchsorted(self.jump_rows, row, "right") - 1
        return int(self.jump_lines[jump] + row - self.jump_rows[jump])

    def take(self, order: NDArray[np.integer]) -> None:
        """Keep these rows, in this order. A column is moved at a time, to need little memory."""
        columns = [*self.values.T, *(key.codes for key in self.keys.values())]
        parts = split(len(order), _ROWS_AT_ONCE)
        for column in columns if self.times is None else [*columns, self.times]:
            moved = np.empty(len(order), column.dtype)
            deque(map_in_order(partial(_gather, column, order, moved), parts), 0)
            column[: len(order)] = moved
        self.values, self.times = self.values[: len(order)], None if self.times is None else self.times[: len(order)]
        for key in self.keys.values():
            key.codes = key.codes[: len(order)]
        self.order = order if self.order is None else self.order[order]


def _gather(column: np.ndarray, order: np.ndarray, moved: np.ndarray, part: slice) -> None:
    moved[part] = column[order[part].astype(np.intp)]


def _raw_column(grid: Grid, position: int) -> pd.Series:
    return (
        grid.frame.iloc[:, position] if isinstance(grid, FrameRows) else pd.Series(grid.column(position), dtype=object)
    )


class _KeyColumn:
    """Numbers the cells of a column in the order in which they first occur."""

    def __init__(self, expected: int) -> None:
        self._codes, self._known = GrowingArray(expected), defaultdict[str | int, int](count().__next__)

    @staticmethod
    def parse(cells: pd.Series) -> tuple[np.ndarray, list[str | int]]:
        """A block's own codes, and what they stand for. Whole numbers stay so, which is faster than making text."""
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        if distinct.dtype.kind == "i" and not distinct.hasnans:
            return codes, distinct.tolist()
        return codes, [
            int(text) if _PLAIN_WHOLE.fullmatch(text) else text for text in map(cell_text, distinct.tolist())
        ]

    def add(self, codes: np.ndarray, distinct: list[str | int]) -> None:
        places = np.fromiter(map(self._known.__getitem__, distinct), np.uint32, len(distinct))
        self._codes.append(places.astype(np.min_scalar_type(len(self._known))).take(codes))

    def finish(self) -> Key:
        return Key(self._codes.finish(), list(map(str, self._known)))


class _Parsed(NamedTuple):
    grid: Grid
    numbers: Floats
    keys: dict[int, tuple[np.ndarray, list[str | int]]]
    times: dict[str, np.ndarray]


def gather(head: Grid, blocks: Blocks, layout: Layout, notes: list[str]) -> Log:
    expected = blocks.expected_rows
    require_memory(8 * expected * len(layout.values), f"Reading {head.path}", "--columns reads fewer channels.")
    keys = {
        position: _KeyColumn(expected)
        for position in (layout.label, layout.group, *layout.series)
        if position is not None
    }
    values = GrowingArray(expected * len(layout.values))
    clock = TimeColumn("" if layout.time is None else head.column(layout.time)[0], expected)

    def parse(make_grid: Callable[[], Grid]) -> _Parsed | None:
        if not len(grid := make_grid()):
            return None
        numbers = grid.numbers(layout)
        if lacking := len(layout.values) - numbers.shape[1]:
            numbers = np.pad(numbers, [(0, 0), (0, lacking)], constant_values=np.nan)
        times = {} if layout.time is None else clock.parse(_raw_column(grid, layout.time))
        return _Parsed(
            grid, numbers, {position: _KeyColumn.parse(_raw_column(grid, position)) for position in keys}, times
        )

    jump_rows, jump_lines, rows, last_line = [], [], 0, -2
    for block in filter(None, map_in_order(parse, blocks.makers)):
        require_memory(values.nbytes * (rows > expected), f"Reading {head.path}", "--columns reads fewer channels.")
        values.append(block.numbers)
        for position, key in keys.items():
            key.add(*block.keys[position])
        if layout.time is not None:
            clock.add(block.times, block.grid, layout.time)
        numbered = block.grid.line_numbers
        lines = np.asarray(numbered[:1] if isinstance(numbered, range) else numbered)
        jumps = np.flatnonzero(np.diff(lines, prepend=last_line) != 1)
        jump_rows.append(rows + jumps)
        jump_lines.append(lines[jumps])
        rows, last_line = rows + len(numbered), numbered[-1]
    if not rows:
        raise ValueError(f"{head.path} has no rows of data below its header.")
    return Log(
        values.finish().reshape(rows, -1),
        {position: key.finish() for position, key in keys.items()},
        None if layout.time is None else clock.finish(notes, head.path),
        clock,
        np.concatenate(jump_rows),
        np.concatenate(jump_lines),
    )
