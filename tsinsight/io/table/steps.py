"""Doubts about the columns of a table that are about to be read as the steps of its series."""

import re
from itertools import pairwise
from statistics import median

from tsinsight.data.column_names import TIME_NAME
from tsinsight.io.labels import whole_number
from tsinsight.io.table.header import Headed
from tsinsight.io.table.rows import cell_value, is_fraction, is_number
from tsinsight.io.text import shown

# Up to this many rows, a file typed by hand may well have one series of each class.
FEW_ROWS = 7
_STEP_NAME = re.compile(r"(\D*)(\d{1,9})")
_OFF_SCALE = 3  # times the largest other value of its row


def list_names(names: list[str]) -> str:
    return ", ".join([*map(shown, names[:4]), "...", shown(names[-1])] if len(names) > 6 else map(shown, names))


def step_names(length: int) -> list[str]:
    """The names that `write_series` gives the steps. A header of these alone states that there are no labels."""
    return [f"t{step}" for step in range(length)]


def counts_rows(cells: list[str]) -> bool:
    return any(all(whole_number(cell) == row for row, cell in enumerate(cells, start)) for start in (0, 1))


def column_title(names: list[str] | None, position: int) -> str:
    if names and names[position]:
        return f"column {shown(names[position])}"
    return {0: "the first column", -1: "the last column"}.get(position, f"column {position}")


def doubt_steps(headed: Headed, steps: list[int]) -> list[str]:
    """Notes on columns that may be no steps. Raises ValueError for a table that has a time step a row."""
    names, body = headed.names, headed.body
    matches = [_STEP_NAME.fullmatch(names[position]) for position in steps] if names else []
    is_numbered = bool(matches) and all(matches)
    notes = []
    if names and not is_numbered:
        _refuse_steps_in_rows(headed, names, steps)
    if len(body) > FEW_ROWS:
        if not (names and names[steps[0]] == step_names(1)[0]) and counts_rows(body.column(steps[0])):
            notes.append(f"{column_title(names, steps[0])} is read as values, but may count the rows.")
        elif len(steps) > 2 and not is_numbered and (names or steps[0] == 0):  # the archive's layout has no extras
            notes += [
                f"{column_title(names, edge)} is read as values, but is unlike the other steps. "
                "If it is an identifier or a total, delete it."
                for edge in (steps[0], steps[-1])
                if _stands_apart(headed, edge, steps)
            ]
    if names and is_numbered:
        rises = [a < b for a, b in pairwise(int(match[2]) for match in matches if match)]
        if not all(rises) and (any(rises) or any(match and match[1] for match in matches)):
            listed = list_names([names[position] for position in steps])
            notes.append(f"the columns {listed} do not count up, but are read in this order.")
    return [f"{body.path}: {note}" for note in notes]


def _refuse_steps_in_rows(headed: Headed, names: list[str], steps: list[int]) -> None:
    for position, name in enumerate(names):
        if TIME_NAME.fullmatch(name) and (position in steps or len(steps) == 1):
            # Steps may all be named so: time_a, time_b.
            if len(steps) > 1 and all(TIME_NAME.fullmatch(names[step]) for step in steps):
                return
            raise ValueError(
                f"{headed.body.path}: the column {shown(name)} suggests that each row is one time step, but each row "
                "must be one whole series. Pivot or transpose the table or, if its rows are series, delete that column."
            )


def _stands_apart(headed: Headed, edge: int, steps: list[int]) -> bool:
    """Whether the column dwarfs the other steps, or holds distinct whole numbers beside their fractions."""
    rows = [row for row in headed.body.sample() if edge < len(row) and is_number(row[edge])]
    others = [[row[step] for step in steps if step != edge and step < len(row)] for row in rows]
    if len(rows) < 3:
        return False
    peaks = [max((abs(cell_value(cell) or 0) for cell in row if is_number(cell)), default=0) for row in others]
    if median(abs(cell_value(row[edge]) or 0) - _OFF_SCALE * peak for row, peak in zip(rows, peaks, strict=True)) > 0:
        return True
    if any(is_fraction(row[edge]) for row in rows) or not all(any(map(is_fraction, row)) for row in others):
        return False
    return len(set(headed.body.column(edge))) == len(headed.body)
