"""The table that `tsinsight label --suggest` hands out, read again once it is filled in."""

from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import numpy as np

from tsinsight.data.series import Floats
from tsinsight.io.label_files import Rows, below_header, column, label_rows
from tsinsight.io.labels import whole_number
from tsinsight.io.sources import Source
from tsinsight.io.text import shown

COLUMNS = ("row", "label", "recording", "start", "check")


def check_code(series: Floats) -> str:
    """Tells whether a row still means the same series. Its letter keeps a spreadsheet from making a number of it."""
    return "s" + blake2b(series[~np.isnan(series)].tobytes(), digest_size=3).hexdigest()


@dataclass(frozen=True)
class LabelTable:
    path: Path
    names: list[str]  # in lower case
    rows: Rows

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> "LabelTable | None":
        """Give None for a file of labels that has no columns named row and label."""
        try:  # the table was handed out in UTF-8, whatever the encoding of the series
            rows = label_rows(source := Source.of(path), None)
        except ValueError:
            rows = label_rows(source := Source.of(path), encoding)
        names, rows = below_header(rows, {"row", "label"})
        if names.count("row") + names.count("label") > 2:
            raise ValueError(f"{source.path}: only one column may be named row, and one label.")
        return cls(source.path, names, rows) if names else None

    def is_untouched(self) -> bool:
        """Whether nothing would be lost with it."""
        has_additions = {*self.names} - {*COLUMNS} or any(len(cells) > len(self.names) for cells in self.rows.values())
        return "check" in self.names and not has_additions and not any(column(self.names, self.rows, "label"))

    def labels(self, X: Floats, data: str) -> dict[int, str]:
        """Give the text that stands beside each row of X, where there is any."""
        found, advice = dict[int, str](), "Read it with the options, such as --cut and --hop, that --suggest was given."
        columns = (column(self.names, self.rows, name) for name in ("row", "label", "check"))
        for line, cell, text, code in zip(self.rows, *columns, strict=True):
            place, row = f"{self.path}, line {line}", whole_number(cell)
            if self.names[-1] == "label" and len(self.rows[line]) > len(self.names):
                raise ValueError(f"{place}: a cell follows the label. Put the label in quotes, or name that column.")
            if not text:
                continue
            if row is None:
                raise ValueError(f"{place}: the label {shown(text)} needs a whole number as its row, not {cell!r}.")
            if not 0 <= row < len(X):
                cause = f"the label {shown(text)} stands beside the row {shown(cell)}"
                raise ValueError(f"{place}: {cause}, but {data} has the rows 0 to {len(X) - 1:,}. {advice}")
            if code and code.lower() != check_code(X[row]):
                advice += " Sort the table only by whole lines. If the rows are right, delete the column named check."
                raise ValueError(f"{place}: row {row} of {data} is not the series that was suggested. {advice}")
            text = text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text  # it was kept from being a formula
            if found.setdefault(row, text) != text:
                raise ValueError(f"{place}: row {row} is {shown(text)} here, but {shown(found[row])} further up.")
        return found
