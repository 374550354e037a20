"""Reads series of which only some have a label: in their own file, in a file of labels, or in a filled-in table."""

from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats
from tsinsight.io.content import Content
from tsinsight.io.datasets.loading import read_split
from tsinsight.io.files import BINARY_FORMATS
from tsinsight.io.label_files import Rows, below_header, column, label_rows
from tsinsight.io.labels import BLANK_MARKS, LabelArray, parse_labels, whole_number
from tsinsight.io.options import Context, PartlyLabelledOptions, ReadOptions
from tsinsight.io.sources import Source
from tsinsight.io.text import format_of, list_names, shown
from tsinsight.support.notes import warn

_COLUMNS = ("row", "label", "recording", "start", "check")


def check_code(series: Floats) -> str:
    """Tells whether a row still means the same series. Its letter keeps a spreadsheet from making a number of it."""
    return "s" + blake2b(series[~np.isnan(series)].tobytes(), digest_size=3).hexdigest()


@dataclass(frozen=True)
class LabelTable:
    """What `tsinsight label --suggest` hands out, read again once it is filled in."""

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
        has_additions = {*self.names} - {*_COLUMNS} or any(len(cells) > len(self.names) for cells in self.rows.values())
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


@dataclass(frozen=True, eq=False)
class PartlyLabelled:
    name: str
    content: Content
    texts: list[str]  # each series' label, or ""
    is_brought: NDArray[np.bool_]  # whether that came apart from the series
    files: tuple[Path, ...]

    @property
    def is_given(self) -> NDArray[np.bool_]:
        return np.array([bool(text) for text in self.texts])

    def given_labels(self) -> LabelArray:
        return parse_labels([text for text in self.texts if text])


def _without_markers(texts: list[str], marker: str | None) -> list[str]:
    number = None if marker is None else whole_number(marker)
    markers = {text for text in set(texts) if text.strip() in (*BLANK_MARKS, marker)}
    markers |= {text for text in set(texts) if number is not None and whole_number(text) == number}
    return ["" if text in markers else text for text in texts]


def given_texts(content: Content, marker: str | None = None) -> list[str]:
    """Each series' label, or "" if it has none."""
    if content.y is None:
        return [""] * len(content.X)
    return _without_markers(list(map(str, content.y.tolist())), marker)


def _doubt_spellings(texts: list[str]) -> None:
    alike: dict[str, list[str]] = {}
    for text in sorted(set(texts)):
        alike.setdefault(" ".join(text.casefold().split()), []).append(text)
    for spellings in (spellings for spellings in alike.values() if len(spellings) > 1):
        warn(f"The labels {list_names(spellings)} are taken for different classes. Spell them alike if they are one.")


def read_partly_labelled(
    data: str, data_dir: Path | None, options: ReadOptions, labels: Path | None, marker: str | None
) -> PartlyLabelled:
    """A table of `labels` adds to those in `data` or, if every series has one there, replaces them."""
    table = None if labels is None else LabelTable.read(labels, options.encoding)
    options = replace(PartlyLabelledOptions(**vars(options)), labels=labels if table is None else None)
    if table is not None and format_of(Path(data)) in BINARY_FORMATS:
        options = replace(options, encoding=None)  # it was meant for the table
    name, content, files = read_split(data, data_dir, options, Context(needs_labels=False))
    blank = [""] * len(content.X)
    texts = given_texts(content, marker)
    brought = blank if labels is None else texts
    if table is not None:
        filled = table.labels(content.X, data)
        brought = _without_markers([filled.get(row, "") for row in range(len(blank))], marker)
        if all(texts):
            warn(f"The labels in {data} are passed over for those in {labels}.")
            texts = blank
        texts = [new or old for new, old in zip(brought, texts, strict=True)]
        files = (*files, table.path)
    _doubt_spellings(texts)
    return PartlyLabelled(name, content, texts, np.array([bool(text) for text in brought]), files)
