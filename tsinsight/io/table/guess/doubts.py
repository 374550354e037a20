"""Doubts, once the values are read, about a layout that was guessed."""

import re

import numpy as np

from tsinsight.data import column_names as naming
from tsinsight.data.series import Floats, Indices
from tsinsight.io.options import AUTO, ReadOptions
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.layout import FEW_ROWS, LABEL_ADVICE, LONG_ADVICE, Layout
from tsinsight.io.values import cell_value, is_number


def _ticks(column: Floats) -> bool:
    """Whether the column mostly rises by one step, as a clock or a counter does."""
    steps = np.diff(column)
    return len(steps) >= FEW_ROWS and bool(np.mean(np.abs(steps - np.median(steps)) < 0.2 * np.median(steps)) > 0.7)


def _doubt_rows(seen: Evidence, layout: Layout, values: Floats, names: list[str]) -> None:
    """Whether the rows are time steps after all."""
    labels = np.array([""] * len(values) if layout.label is None else seen.column(layout.label))
    changes, grid = labels[1:] != labels[:-1], seen.grid
    for column, position in zip(values.T[:-1][:4], layout.values, strict=False):
        if _ticks(column) and not _ticks(values[:, -1]):
            is_counter = not grid.names and seen.column(position)[0].isdigit()
            if is_counter and changes.any() and np.array_equal(np.diff(column) < 0, changes):
                raise ValueError(
                    f"{grid.path}: column {position} counts up anew for each value of the first column. Such a table "
                    f"needs --series-column 0 --time-column {position} and a --label-column; if each row is a whole "
                    "series, use --time-column none."
                )
            seen.note(position, f"is read as values, but may count the rows (see --columns). {LONG_ADVICE}")
    is_odd = not naming.are_numbered(names) if grid.names else changes.sum() >= len(set(labels))
    if naming.are_channels(names) or (is_odd and changes.mean() < 0.25 and len(names) < naming.MANY_COLUMNS / 2):
        seen.notes.append(f"{grid.path}: each row is read as a series, but looks like a time step. {LONG_ADVICE}")


def doubt_wide(seen: Evidence, layout: Layout, values: Floats, options: ReadOptions) -> None:
    grid, names = seen.grid, [seen.names[position] for position in layout.values[: values.shape[1]]]
    numbers = [int(match[1]) for name in names if (match := re.fullmatch(r"\D*(\d{1,9})", name))]
    rises = np.diff(numbers) > 0
    if options.columns is not None and not naming.are_channels(names):
        return
    if len(numbers) == len(names) and not rises.all() and (rises.any() or not names[0].isdigit()):
        seen.notes.append(f"{grid.path}: the columns do not count up, but are read in this order (see --columns).")
    if len(grid) > FEW_ROWS and len(names) > 1 and options.time_column == AUTO and not naming.are_steps(names):
        _doubt_rows(seen, layout, values, names)
    # Beside a label without a point, values that all have one were written as floats: none is an id or a label.
    points = [is_number(cell) and not cell.lstrip("+-").isdigit() for cell in seen.sample[0] if cell != "NaN"]
    is_typed = not grid.names and layout.label == 0 and not points[0] and all(points[1:])
    if len(grid) <= FEW_ROWS or len(names) < 3 or len(numbers) == len(names) or is_typed or grid.has_archive_layout:
        return
    rows = np.nan_to_num(values[:: max(1, len(values) // 200)])
    for edge, others in ((0, rows[:, 1:]), (len(names) - 1, rows[:, :-1])):
        is_code = not (rows[:, edge] % 1).any() and np.ptp(rows[:, edge]) > 0 and (others % 1 > 0).mean() > 0.5
        if is_code or np.median(np.abs(rows[:, edge]) - 3 * np.abs(others).max(axis=1)) > 0:
            seen.note(layout.values[edge], "is read as values, but is unlike the other steps. --columns leaves it out.")
    if layout.label == 0 and options.label_column == AUTO and not grid.names and not (rows % 1).any():
        first, second = np.array(list(map(cell_value, seen.column(0))), float), values[:, 0]
        is_like_a_step = abs(first.mean() - second.mean()) <= 2 * second.std() + 1 and 3 * first.std() >= second.std()
        if is_like_a_step or 2 * len(set(rows[:, -1])) <= len(set(rows[:, -2])):
            seen.note(0, f"is read as the labels. If that is wrong: {LABEL_ADVICE}")


def doubt_long(seen: Evidence, layout: Layout, steps: Floats, lengths: Indices) -> None:
    starts = np.cumsum(lengths) - lengths
    for position, channel in zip(layout.values, steps[: lengths.sum()].T, strict=True):
        lowest, highest = np.minimum.reduceat(channel, starts), np.maximum.reduceat(channel, starts)
        if lengths.max() > 2 and (lowest == highest).all() and np.ptp(lowest) > 0:
            seen.note(position, "is read as a channel, but is constant in each series. See --label-column, --columns.")
        elif layout.time is None and len(layout.values) > 1 and _ticks(channel[:1000]):
            seen.note(position, "is read as a channel, but may be a time. See --time-column and --columns.")
