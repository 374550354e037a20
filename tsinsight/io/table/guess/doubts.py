"""Doubts, once the values are read, about a layout that was guessed."""

import re
from itertools import pairwise

import numpy as np

from tsinsight.data.column_names import MANY_COLUMNS, TIME_NAME, are_channels, are_numbered, are_steps
from tsinsight.data.series import Floats
from tsinsight.io.options import AUTO, ReadOptions
from tsinsight.io.recordings import Recordings
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.guess.header import is_archive_file
from tsinsight.io.table.layout import FEW_ROWS, LABEL_ADVICE, LONG_ADVICE, Layout
from tsinsight.io.values import cell_value, is_text


def _ticks(column: Floats) -> bool:
    """Whether the column mostly rises by one step, as a clock or a counter does."""
    steps = np.diff(column)
    return len(steps) >= FEW_ROWS and bool(np.mean(np.abs(steps - np.median(steps)) < 0.2 * np.median(steps)) > 0.7)


def _is_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def _doubt_rows(seen: Evidence, layout: Layout, values: Floats, names: list[str]) -> None:
    """Whether the rows are time steps after all."""
    labels = [""] * len(values) if layout.label is None else seen.column(layout.label)
    changes = np.array([before != after for before, after in pairwise(labels)])
    for place, position in enumerate(layout.values[:-1][:4]):
        if TIME_NAME.fullmatch(names[place]) or (_ticks(values[:, place]) and not _ticks(values[:, -1])):
            is_counter = not seen.grid.names and seen.column(position)[0].isdigit()
            if is_counter and changes.any() and np.array_equal(np.diff(values[:, place]) < 0, changes):
                raise ValueError(
                    f"{seen.grid.path}: column {position} counts up, and starts again with each new value of the "
                    f"first column. Such a table may need --series-column 0 --time-column {position} and a "
                    "--label-column. If each row is a whole series, use --time-column none."
                )
            seen.note(position, f"is read as values, but may count the rows (see --columns). {LONG_ADVICE}")
            return
    is_in_runs, comes_back = changes.mean() < 0.25, changes.sum() >= len(set(labels))
    is_plain = bool(seen.grid.names) and not are_numbered(names)
    if are_channels(names) or (
        is_in_runs and (is_plain or (comes_back and not is_archive_file(seen.grid))) and len(names) < MANY_COLUMNS / 2
    ):
        seen.notes.append(
            f"{seen.grid.path}: each row is read as a series, though it looks like a time step. {LONG_ADVICE}"
        )


def doubt_wide(seen: Evidence, layout: Layout, values: Floats, options: ReadOptions) -> None:
    grid, names = seen.grid, [seen.names[position] for position in layout.values[: values.shape[1]]]
    if all(numbered := [re.fullmatch(r"(\D*)(\d{1,9})", name) for name in names]):
        rises = [before < after for before, after in pairwise(int(match[2]) for match in numbered if match)]
        if not all(rises) and (any(rises) or not names[0].isdigit()):
            seen.notes.append(f"{grid.path}: the columns do not count up, but are read in this order (see --columns).")
    if len(grid) <= FEW_ROWS or len(names) < 2 or (all(numbered) and are_steps(names)):
        return
    noted, rows = len(seen.notes), np.nan_to_num(values[:: max(1, len(values) // 200)])
    if options.time_column == AUTO and not are_steps(names) and not options.cut:
        _doubt_rows(seen, layout, values, names)
    # Beside a label without a point, values that all have one were written as floats: none is an id or a label.
    points = [bool({*cell} & {*".e"}) and not is_text(cell) for cell in seen.sample[0] if cell != "NaN"]
    is_typed = layout.label == 0 and not grid.names and (is_archive_file(grid) or (not points[0] and all(points[1:])))
    if len(seen.notes) > noted or all(numbered) or len(names) < 3 or is_typed:
        return
    for edge, others in ((0, rows[:, 1:]), (len(names) - 1, rows[:, :-1])):
        is_large = np.median(np.abs(rows[:, edge]) - 3 * np.abs(others).max(axis=1)) > 0
        is_code = _is_whole(rows[:, edge]) and np.ptp(rows[:, edge]) > 0 and (others % 1 > 0).mean() > 0.5
        if (is_code and (layout.label is not None or not seen.repeats(layout.values[edge]))) or is_large:
            seen.note(layout.values[edge], "is read as values, but is unlike the other steps. --columns leaves it out.")
    if layout.label == 0 and options.label_column == AUTO and not grid.names and _is_whole(rows):
        first, second = np.array(list(map(cell_value, seen.column(0))), float), values[:, 0]
        is_like_a_step = abs(first.mean() - second.mean()) <= 2 * second.std() + 1 and 3 * first.std() >= second.std()
        if is_like_a_step or 2 * len(set(rows[:, -1])) <= len(set(rows[:, -2])):
            seen.note(0, f"is read as the labels. If that is wrong: {LABEL_ADVICE}")


def doubt_long(seen: Evidence, layout: Layout, recordings: Recordings) -> None:
    lengths = recordings.lengths[:200]
    steps, starts = recordings.steps[: lengths.sum()], np.cumsum(lengths) - lengths
    for position, channel in zip(layout.values, steps.T, strict=True):
        lowest, highest = np.minimum.reduceat(channel, starts), np.maximum.reduceat(channel, starts)
        if lengths.max() > 2 and (lowest == highest).all() and np.ptp(lowest) > 0:
            seen.note(position, "is read as a channel, but is constant in each series. See --label-column, --columns.")
        elif layout.time is None and len(layout.values) > 1 and _ticks(channel[:1000]):
            seen.note(position, "is read as a channel, but may be a time. See --time-column and --columns.")
