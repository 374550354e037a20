"""Tells a table's titles and header from its first series."""

import math

from tsinsight.data.column_names import is_label_name
from tsinsight.io.options import ReadOptions
from tsinsight.io.table.layout import is_evenly_spaced, is_monotonic
from tsinsight.io.table.rows import TextRows
from tsinsight.io.text import shown
from tsinsight.io.values import cell_value, is_fraction, is_number, is_text

_MAX_TITLE_ROWS = 30
_OPTIONS = "Say which: --header or --no-header (header=True or False)."


def _numbers_in(cells: list[str]) -> list[float]:
    return [value for value in map(cell_value, cells) if value is not None and math.isfinite(value)]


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
    numeric = {position for cells in sample for position, cell in enumerate(cells) if is_number(cell)}
    return numeric - {0} if sum(is_text(cells[0]) - is_number(cells[0]) for cells in sample) > 0 else numeric


def _count_titles(table: TextRows, numeric: set[int]) -> int:
    """Leading rows that are a lone text, or are narrower than a header below them."""
    filled = [sum(map(bool, table.cells(row))) for row in range(min(len(table) - 1, _MAX_TITLE_ROWS))]
    usual, titles = max(numeric, default=0) + 1, 0
    for row, count in enumerate(filled):
        cells = table.cells(row)
        if row > titles and count > max(filled[:row]) and names_columns(table, row, numeric):
            return row
        is_lone_text = count == 1 and usual > 1 and not any(map(is_number, cells))
        is_unlike = len(cells) not in (usual, table.widths[-1])
        is_prose = table.delimiter == " " and is_unlike and sum(map(is_text, cells)) > len(cells) / 2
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
    if len(firsts) > 1 and {*map(is_text, firsts)} == {not is_text(cells[0])}:
        return True
    is_only_whole = not any(map(is_fraction, cells)) and any(any(map(is_fraction, row)) for row in sample)
    is_even = is_evenly_spaced(values) and 2 * sum(map(is_evenly_spaced, others)) < len(others)
    is_apart = min(values) > 10 * max((abs(value) for row in others for value in row), default=math.inf)
    is_sole_rise = 2 * sum(map(is_monotonic, others)) < len(others) and (is_apart or len(values) >= 6)
    return len(values) >= 3 and (is_sole_rise or (is_even and (is_only_whole or len(firsts) >= 3)))


def _is_header(table: TextRows, numeric: set[int], notes: list[str]) -> bool:
    if names_columns(table, 0, numeric):
        return True
    cells, sample = table.cells(0), table.below(1).sample()
    start = f"{table.place(0)}: {shown(', '.join(cells[:5]))}"
    if len(cells) >= 3 and sample and cells == [str(position) for position in range(len(cells))]:
        if len(cells) < 5 or not any(is_fraction(cell) for row in sample for cell in row):
            raise ValueError(f"{start} may be column numbers, as pandas writes, or a series. {_OPTIONS}")
        notes.append(f"{start}... is read as a header; if it is a series, use --no-header.")
        return True
    if not table.has_archive_layout and _may_be_an_axis(table, sample):
        raise ValueError(f"{start} may be a header, such as times, or a series. {_OPTIONS}")
    is_stub = len(cells) == 2 and len(table) > 3 and is_text(cells[0]) and cells[0] not in table.below(1).column(0)
    if is_stub and not table.has_archive_layout and min(table.widths[2:]) == max(table.widths[2:]) > 3:
        raise ValueError(f"{start} may be a remark. Use --skip-rows {table.line_numbers[0]}, or else --no-header.")
    return False


def guess_header(table: TextRows, options: ReadOptions, notes: list[str]) -> TextRows:
    """The rows of data, with the names of their columns if there are any."""
    numeric = _numeric_columns(table.below(max(1, len(table) // 2)).sample()) or set(range(1, table.widths[0]))
    titles = _count_titles(table, numeric) if options.skip_rows is None else 0
    top, table = table.place(0), table.below(titles)
    if not (_is_header(table, numeric, notes) if options.header is None else options.header):
        if titles:
            notes.append(f"{top}: {titles} line(s) of text above the series are skipped as a title (--skip-rows).")
        return table
    body = table.below(1, table.cells(0))
    if not body:
        raise ValueError(f"{table.place(0)}: there are no rows of data below this header. If it is none: --no-header.")
    second, line = [cell for position, cell in enumerate(body.cells(0)) if position in numeric], body.line_numbers[0]
    if len(body) > 1 and sum(map(is_text, second)) > max(1, sum(map(is_number, second))):
        raise ValueError(f"{body.place(0)}: this looks like a second header row. Use --skip-rows {line}..{line}.")
    return body
