"""Writes series so that `read_series` gives back the same values and labels, or refuses."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tsinsight.data.checks import check_series
from tsinsight.data.column_names import is_label_name
from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.io.labels import LabelArray, label_texts, parse_labels
from tsinsight.io.output import atomic_path, check_output
from tsinsight.io.table.delimited import ends_with_totals
from tsinsight.io.table.header import is_evenly_spaced, is_monotonic
from tsinsight.io.table.rows import is_text
from tsinsight.io.table.steps import FEW_ROWS, counts_rows, step_names
from tsinsight.io.text import PathLike, shown

SERIES_SUFFIXES = (".tsv", ".csv", ".ts", ".npz")
_NEEDS_QUOTES = re.compile(r'[\t,;"]')
_PLAIN_WORD = re.compile(r"(?!sep=)\w.*", re.IGNORECASE)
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


def _is_plain_word(label: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(label)) and is_text(label) and not is_label_name(label)


def _needs_a_mark(series: SeriesSet, labels: LabelArray) -> bool:
    """Whether bare labels would look like row numbers or identifiers, or the first row like a header of times."""
    first = series.values[0, : series.lengths[0], 0].tolist()
    is_lone = labels[0] not in labels[1:]
    if len(set(labels)) == len(labels) > FEW_ROWS or (len(first) > 2 and is_evenly_spaced(first)):
        return True
    if labels.dtype.kind == "U":
        return is_lone and len(first) > 5 and is_monotonic(first)
    if len(labels) > 2 and counts_rows(list(map(str, labels))):
        return True
    return len(first) > 1 and is_monotonic(first) and (is_lone or is_evenly_spaced([labels[0], *first]))


def _table_lines(series: SeriesSet, labels: LabelArray | None, file: Path) -> list[str]:
    separator = "\t" if file.suffix.lower() == ".tsv" else ","
    rows = [_joined(values, separator) for values in series.values[:, :, 0]]
    steps = separator.join(step_names(series.longest))
    if labels is None:
        return [steps, *rows]
    lines = [_cell(str(label)) + separator + row for label, row in zip(labels, rows, strict=True)]
    # The archive's layout, which other libraries expect, has no header. So one is the last resort.
    if separator == "\t" and labels.dtype.kind == "i":
        return [line if line[0] == "-" else f"+{line}" for line in lines] if _needs_a_mark(series, labels) else lines
    if separator == "\t" and all(map(_is_plain_word, set(labels))) and not _needs_a_mark(series, labels):
        return lines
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
