"""The rows of a long table, gathered block by block into a few bytes each."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices
from tsinsight.io.table.frame_rows import FrameRows, cell_text
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import Layout
from tsinsight.io.table.times import TimeColumn
from tsinsight.support.limits import require_memory

Codes = NDArray[np.unsignedinteger]


@dataclass(eq=False)
class Key:
    """A column that repeats a few texts, such as ids or labels."""

    codes: Codes
    texts: list[str]

    def at(self, rows: Indices) -> list[str]:
        return [self.texts[code] for code in self.codes[rows].tolist()]


@dataclass(eq=False)
class Log:
    values: Floats  # (rows, channels)
    keys: dict[int, Key]
    times: Floats | None
    clock: TimeColumn
    jump_rows: Indices  # the first row, and each that is not on the line below the one before
    jump_lines: Indices
    order: NDArray[np.integer] | None = None  # the row that each had in the file

    def line(self, row: int) -> int:
        row = int(row if self.order is None else self.order[row])
        jump = np.searchsorted(self.jump_rows, row, "right") - 1
        return int(self.jump_lines[jump] + row - self.jump_rows[jump])

    def take(self, order: NDArray[np.integer]) -> None:
        """Keep these rows, in this order. Each column is replaced in turn, to need little memory."""
        if self.times is not None:
            self.times = self.times[order]
        for key in self.keys.values():
            key.codes = key.codes[order]
        self.values = self.values.take(order, axis=0)
        self.order = order if self.order is None else self.order[order]


def _raw_column(grid: Grid, position: int) -> pd.Series:
    return (
        grid.frame.iloc[:, position] if isinstance(grid, FrameRows) else pd.Series(grid.column(position), dtype=object)
    )


def _encode(cells: pd.Series, known: defaultdict[str, int]) -> Codes:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = map(str if distinct.dtype.kind in "iu" and not distinct.hasnans else cell_text, distinct.tolist())
    places = np.fromiter(map(known.__getitem__, texts), np.uint32, len(distinct))
    return np.asarray(places.astype(np.min_scalar_type(len(known)))[codes])


def gather(grids: Iterable[Grid], layout: Layout, notes: list[str]) -> Log:
    positions = {position for position in (layout.label, layout.group, *layout.series) if position is not None}
    known: dict[int, defaultdict[str, int]] = {position: defaultdict(count().__next__) for position in positions}
    codes: dict[int, list[Codes]] = {position: [] for position in positions}
    values, clock = bytearray(), TimeColumn()  # a bytearray grows in place
    jump_rows, jump_lines, rows, last_line = [], [], 0, -2
    for grid in filter(len, grids):
        require_memory(len(values), f"Reading {grid.path}", "--columns reads fewer channels.")
        numbers = grid.numbers(layout)
        if lacking := len(layout.values) - numbers.shape[1]:
            numbers = np.pad(numbers, [(0, 0), (0, lacking)], constant_values=np.nan)
        values += numbers.data
        for position in positions:
            codes[position].append(_encode(_raw_column(grid, position), known[position]))
        if layout.time is not None:
            clock.add(_raw_column(grid, layout.time), grid.place)
        lines = np.asarray(grid.line_numbers)
        jumps = np.flatnonzero(np.diff(lines, prepend=last_line) != 1)
        jump_rows.append(rows + jumps)
        jump_lines.append(lines[jumps])
        rows, last_line = rows + len(grid), lines[-1]
    return Log(
        np.frombuffer(values).reshape(rows, -1),
        {position: Key(np.concatenate(codes.pop(position)), list(known.pop(position))) for position in positions},
        None if layout.time is None else clock.finish(notes, grid.path),
        clock,
        np.concatenate(jump_rows),
        np.concatenate(jump_lines),
    )
