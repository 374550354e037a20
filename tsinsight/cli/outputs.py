"""These guards keep a command from replacing a file that holds somebody's work."""

import csv
from pathlib import Path

from tsinsight.io.partly_labelled import LabelTable


def refuse_foreign(file: Path, signature: str, option: str) -> None:
    """The user did not name this file, so it is replaced only if it bears tsinsight's signature."""
    if file.is_file() and signature.encode() not in file.read_bytes():
        raise ValueError(f"{file} is not tsinsight's, and would be replaced. Move it, or name a file with {option}.")


def refuse_filled_labels(file: Path | None) -> None:
    """A table of predictions has the columns row and label too, but lists every row in order, and has no check."""
    if file is None or not (file := file.expanduser()).is_file():
        return
    try:
        with file.open(encoding="utf-8", errors="replace", newline="") as stream:
            lines = csv.reader(stream)
            names = next(lines, [])
            is_like_ours = names[:2] == ["row", "label"] and "check" not in names
            if is_like_ours and all(cells[:1] == [str(row)] for row, cells in enumerate(lines)):
                return
        table = LabelTable.read(file, "latin-1")
    except (ValueError, csv.Error):  # it is no table
        return
    if table is not None and not table.is_untouched():
        raise ValueError(f"{file} holds labels that were filled in, which would be lost. Give --out another name.")
