"""Reports are written as CSV in which no name can become a spreadsheet formula."""

import re
from collections.abc import Callable

import pandas as pd

_NUMBER = re.compile(r"\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")
# Signs alone, such as + or +/-, have nothing to work on.
_FORMULA = re.compile(r"""\s*[=+@-].*[\w"'({#]""", re.DOTALL)


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before `text` if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_report(table: pd.DataFrame, spell: Callable[[str], str] = str, *, header: bool = True) -> str:
    """`spell` is applied to all text, as `printable` must be for a terminal."""

    def safe(cell: object) -> object:
        return spell(spreadsheet_safe(cell)) if isinstance(cell, str) else cell

    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            cells = table.iloc[:, place].tolist()
            spelled = {text: safe(text) for text in {cell for cell in cells if isinstance(cell, str)}}
            if any(text != spelling for text, spelling in spelled.items()):
                table.isetitem(place, [spelled[cell] if isinstance(cell, str) else cell for cell in cells])
    return table.rename(columns=safe).to_csv(index=False, header=header, lineterminator="\n")
