"""Writes series so that `read_series` gives back the same values and labels, or refuses."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tsinsight.data.checks import check_series
from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.io.labels import LabelArray, label_texts, parse_labels
from tsinsight.io.output import atomic_path, check_output
from tsinsight.io.table.columns import choose_layout
from tsinsight.io.table.delimited import ends_with_totals
from tsinsight.io.table.header import split_header
from tsinsight.io.table.rows import split_table
from tsinsight.io.table.steps import step_names
from tsinsight.io.text import PathLike, shown

SERIES_SUFFIXES = (".tsv", ".csv", ".ts", ".npz")
_NEEDS_QUOTES = re.compile(r'[\t,;"]')
_UNFIT_FOR_TS = re.compile(r"[\s:]")


def _checked_labels(y: Any, count: int, file: Path) -> LabelArray:
    texts = label_texts(y, "y")
    if len(texts) != count:
        raise ValueError(f"There are {len(texts)} labels for {count} series.")
    suffix = file.suffix.lower()
    for text in dict.fromkeys(texts):
        if "\0" in text or any(unicodedata.category(character) == "Cs" for character in text):
            raise ValueError(f"The label {shown(text)} holds a character that is not text.")
        if suffix != ".npz" and (not text or text != text.strip() or "\r" in text):
            raise ValueError(f"The label {shown(text)} would not read back from {file}. Trim it, or write .npz.")
        if suffix == ".ts" and _UNFIT_FOR_TS.search(text):
            raise ValueError(
                f"A .ts file cannot hold the label {shown(text)}: no spaces or colons. Write .npz or .csv."
            )
    labels = parse_labels(texts)
    spellings: dict[object, str] = {}
    for label, text in zip(labels.tolist(), texts, strict=True):
        if spellings.setdefault(label, text) != text:
            raise ValueError(f"The labels {spellings[label]!r} and {text!r} would read back as one class. Rename one.")
    return labels


def _checked(path: PathLike, X: Any, y: Any) -> tuple[Path, SeriesSet, LabelArray | None]:
    file = check_output(path, suffixes=SERIES_SUFFIXES)
    series = check_series(X)
    is_table = file.suffix.lower() in (".tsv", ".csv")
    if series.channels > 1 and is_table:
        raise ValueError(f"{file} can hold one channel, but the series have {series.channels}. Write .ts or .npz.")
    labels = None if y is None else _checked_labels(y, len(series), file)
    if is_table and labels is not None and ends_with_totals(list(map(str, labels)), series.values[:, :, 0]):
        raise ValueError(f"In {file}, the last series would read back as a row of totals. Write .ts or .npz.")
    return file, series, labels


def check_writable_as(path: PathLike, X: Any, y: Any = None) -> None:
    """Raise what `write_series` would raise, without writing."""
    _checked(path, X, y)


def _joined(values: Floats, separator: str) -> str:
    """repr gives the shortest digits that read back as the same float."""
    return separator.join(map(repr, values.tolist())).replace("nan", "NaN")


def _ts_lines(series: SeriesSet, labels: LabelArray | None, name: str) -> Iterator[str]:
    is_equal_length = series.shortest == series.longest
    yield f"@problemName {re.sub(r'[^A-Za-z0-9_-]', '_', name)}"
    yield "@timeStamps false"
    yield "@missing false"
    yield f"@univariate {str(series.channels == 1).lower()}"
    if series.channels > 1:
        yield f"@dimensions {series.channels}"
    yield f"@equalLength {str(is_equal_length).lower()}"
    if is_equal_length:
        yield f"@seriesLength {series.longest}"
    yield "@classLabel false" if labels is None else f"@classLabel true {' '.join(map(str, np.unique(labels)))}"
    yield "@data"
    for row, length in enumerate(series.lengths):
        channels = [_joined(channel, ",") for channel in series.values[row, :length].T]
        yield ":".join(channels if labels is None else [*channels, str(labels[row])])


def _cell(label: str) -> str:
    needs_quotes = _NEEDS_QUOTES.search(label) or "\n" in label
    return '"' + label.replace('"', '""') + '"' if needs_quotes else label


def _reads_plainly(lines: list[str], file: Path) -> bool:
    """Whether the reader takes these lines for labels and values, with no header and without a doubt."""
    if any("\n" in line or line.startswith("\ufeff") for line in lines):
        return False
    try:
        headed = split_header(split_table(lines, file), None)
        layout = choose_layout(headed, "auto", optional=False, length=None)
    except ValueError:
        return False
    is_whole_file = headed.body.delimiter == "\t" and len(headed.body) == len(lines)
    return is_whole_file and layout.label == 0 and layout.skipped == {0} and not layout.notes


def _table_lines(series: SeriesSet, labels: LabelArray | None, file: Path) -> list[str]:
    separator = "\t" if file.suffix.lower() == ".tsv" else ","
    rows = [_joined(values, separator) for values in series.values[:, :, 0]]
    steps = separator.join(step_names(series.longest))
    if labels is None:
        return [steps, *rows]
    lines = [_cell(str(label)) + separator + row for label, row in zip(labels, rows, strict=True)]
    if separator == "\t":
        # The archive's layout, which other libraries expect, has no header. So one is the last resort.
        if _reads_plainly(lines, file):
            return lines
        if labels.dtype.kind == "i":
            signed = [line if line.startswith("-") else f"+{line}" for line in lines]
            if _reads_plainly(signed, file):
                return signed
    return [f"label{separator}{steps}", *lines]


def write_series(path: PathLike, X: Any, y: Any = None) -> None:
    """Write series, and labels if given, as .tsv, .csv, .ts or .npz. The file appears whole or not at all.

    Raises ValueError for what the format cannot hold exactly, such as several channels in a .tsv file.
    """
    file, series, labels = _checked(path, X, y)
    suffix = file.suffix.lower()
    with atomic_path(file) as temporary:
        if suffix == ".npz":
            arrays: dict[str, Any] = {"X": to_user_layout(series.values)} | ({} if labels is None else {"y": labels})
            with temporary.open("wb") as packed:
                np.savez(packed, **arrays)
        else:
            lines = _ts_lines(series, labels, file.stem) if suffix == ".ts" else _table_lines(series, labels, file)
            with temporary.open("w", encoding="utf-8", newline="\n") as text:
                text.writelines(f"{line}\n" for line in lines)
