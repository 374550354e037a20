"""Tells a table's titles and header from its first series."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tsinsight.data.column_names import is_label_name
from tsinsight.io.table.rows import TextRows, cell_value, is_fraction, is_number, is_text
from tsinsight.io.text import format_of, shown, without_gz

_MAX_TITLE_ROWS = 30
_OPTIONS = "Say which: --header or --no-header (header=True or False)."


@dataclass(frozen=True, eq=False)
class Headed:
    names: list[str] | None
    body: TextRows
    notes: list[str]


def is_archive_file(table: TextRows) -> bool:
    """Named as in the UCR archive, whose rows are all series and whose first column is always the label."""
    return format_of(table.path) != ".csv" and without_gz(table.path).stem.endswith(("_TRAIN", "_TEST"))


def _numbers_in(cells: list[str]) -> list[float]:
    return [value for value in map(cell_value, cells) if value is not None and np.isfinite(value)]


def is_monotonic(values: list[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def is_evenly_spaced(values: list[float]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    return is_monotonic(values) and all(abs(step - steps[0]) <= 0.02 * abs(steps[0]) for step in steps)


def names_columns(table: TextRows, row: int, numeric: set[int]) -> bool:
    """Whether the row has mostly text where the data has numbers, or names a label column beside an axis."""
    cells = table.cells(row)
    above_numbers = [cell for position, cell in enumerate(cells) if position in numeric]
    if sum(map(is_text, above_numbers)) > sum(map(is_number, above_numbers)):
        # A label that comes again shows a series with a mistyped value.
        return len(above_numbers) > 2 or is_label_name(cells[0]) or cells[0] not in table.below(row + 1).column(0)
    values = _numbers_in(cells)
    for position, cell in enumerate(cells):
        if not is_number(cell) and is_label_name(cell) and cell not in table.below(row + 1).column(position):
            # "y" is a likely label too, as in y/n or x/y.
            counts = len(values) >= 2 and values == list(range(len(values)))
            return counts if cell.lower() == "y" else is_monotonic(values)
    return len(cells) > 1 and not cells[0] and is_monotonic(values) and any(table.below(row + 1).column(0))


def _numeric_columns(sample: list[list[str]]) -> set[int]:
    numbers = Counter(position for cells in sample for position, cell in enumerate(cells) if is_number(cell))
    texts = Counter(position for cells in sample for position, cell in enumerate(cells) if is_text(cell))
    return {position for position, count in numbers.items() if count >= texts[position] or position}


def _count_titles(table: TextRows, numeric: set[int]) -> int:
    """Leading rows that are a lone text, or are narrower than a header below them."""
    filled = [sum(map(bool, table.cells(row))) for row in range(min(len(table) - 1, _MAX_TITLE_ROWS))]
    usual = max(numeric, default=0) + 1
    titles = 0
    for row, count in enumerate(filled):
        cells = table.cells(row)
        if row > titles and count > max(filled[:row]) and names_columns(table, row, numeric):
            return row
        is_lone_text = count == 1 and usual > 1 and not any(map(is_number, cells))
        is_prose = table.delimiter is None and len(cells) != usual and sum(map(is_text, cells)) > len(cells) / 2
        if row == titles and (is_lone_text or is_prose or (cells[0].startswith("# ") and count != usual)):
            titles += 1
        elif sum(map(is_number, cells)) > 2:
            break
    return titles


def _may_be_an_axis(table: TextRows, sample: list[list[str]]) -> bool:
    """Whether a first row of numbers looks more like time stamps or wavelengths than like the rows below it."""
    cells, firsts = table.cells(0), table.below(1).column(0)
    values = _numbers_in(cells[1:])
    if not sample or len(values) < 2 or not is_monotonic(values):
        return False
    # A label that is signed or comes again shows a series, unless it only starts an axis such as 1, 2, 3, 4.
    is_one_axis = is_number(cells[0]) and is_evenly_spaced(_numbers_in(cells))
    if cells[0].startswith("+") or (cells[0] in firsts and not is_one_axis):
        return False
    others = [_numbers_in(row[1:]) for row in sample]
    if is_text(cells[0]) != is_text(firsts[0]) and len({*map(is_text, firsts)}) == 1 and len(firsts) > 1:
        return True
    if len(values) < 3:
        return False
    if is_evenly_spaced(values) and 2 * sum(map(is_evenly_spaced, others)) < len(others):
        only_whole = not any(map(is_fraction, cells)) and any(any(map(is_fraction, row)) for row in sample)
        if only_whole or len(firsts) >= 3:
            return True
    is_apart = min(values) > 10 * max((abs(value) for row in others for value in row), default=np.inf)
    return 2 * sum(map(is_monotonic, others)) < len(others) and (is_apart or len(values) >= 6)


def _is_header(table: TextRows, numeric: set[int], sample: list[list[str]], notes: list[str]) -> bool:
    if names_columns(table, 0, numeric):
        return True
    cells = table.cells(0)
    start = shown(", ".join(cells[:5]))
    if len(cells) >= 3 and sample and cells == [str(position) for position in range(len(cells))]:
        if len(cells) >= 5 and any(is_fraction(cell) for row in sample for cell in row):
            notes.append(f"{table.place(0)}: {start}... is read as a header; if it is a series, use --no-header.")
            return True
        raise ValueError(f"{table.place(0)}: {start} may be column numbers, as pandas writes, or a series. {_OPTIONS}")
    if is_archive_file(table):
        return False
    if _may_be_an_axis(table, sample):
        raise ValueError(f"{table.place(0)}: {start} may be a header, such as times, or a series. {_OPTIONS}")
    is_stub = len(cells) == 2 and len(table) > 3 and is_text(cells[0]) and cells[0] not in table.below(1).column(0)
    if is_stub and len(widths := set(table.below(2).widths)) == 1 and min(widths) > 3:
        raise ValueError(
            f"{table.place(0)}: {start} looks like a remark above the table. "
            "Delete it or, if it is a series, use --no-header (header=False)."
        )
    return False


def split_header(table: TextRows, header: bool | None) -> Headed:
    """Separate the column names, if there are any, from the rows of data. `header` None means detect."""
    lower_half = table.below(max(1, len(table) // 2)).sample()
    numeric = _numeric_columns(lower_half) or set(range(1, len(table.cells(0))))
    notes: list[str] = []
    titles = _count_titles(table, numeric)
    title_place, table = table.place(0), table.below(titles)
    if header is None:
        header = _is_header(table, numeric, table.below(1).sample(), notes)
    if not header:
        if titles:
            notes.append(f"{title_place}: {titles} line(s) of text above the series are skipped as a title.")
        return Headed(None, table, notes)

    names, body = table.cells(0), table.below(1)
    if not body.rows:
        raise ValueError(f"{table.place(0)}: there are no rows of data below this header.")
    second = [cell for position, cell in enumerate(body.cells(0)) if position in numeric]
    if len(body) > 1 and sum(map(is_text, second)) > max(1, sum(map(is_number, second))):
        raise ValueError(f"{body.place(0)}: this looks like a second header row, such as units. Keep only one.")
    for row, width in enumerate(body.widths):
        if width > len(names):
            raise ValueError(
                f"{body.place(row)}: this row has {width} cells, but the header on line {table.line_numbers[0]} "
                f"names {len(names)} columns. Look for a stray separator or an unquoted decimal comma; "
                f"if line {table.line_numbers[0]} is a title, delete it."
            )
    return Headed(names, body, notes)
