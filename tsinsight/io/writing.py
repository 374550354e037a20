"""Writes series so that `read_series` gives back the same values and labels, or refuses."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsinsight.data.checks import check_series
from tsinsight.data.column_names import RATE_KEY, is_label_name, is_reserved_name, step_names
from tsinsight.data.frames import by_id, channel_names_of
from tsinsight.data.lazy import stays_in_place
from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.io.cells import ends_with_totals, is_text
from tsinsight.io.content import Content
from tsinsight.io.labels import LabelArray, are_row_numbers, label_texts, parse_labels
from tsinsight.io.output import atomic_path, check_output
from tsinsight.io.text import PathLike, shown
from tsinsight.support.arguments import check_number

SERIES_SUFFIXES = (".tsv", ".csv", ".ts", ".npz")
SPREAD_SUFFIXES = (".csv", ".tsv", ".npz")
_Keys = dict[str, np.ndarray]  # those of the columns `SPREAD_KEYS` that there are, in that order
_PLAIN_WORD = re.compile(r"[^\W\d][\w -]*")


def _checked_labels(y: Any, count: int, file: Path) -> LabelArray:
    texts, suffix, spellings = label_texts(y, "y"), file.suffix.lower(), dict[object, str]()
    if len(texts) != count:
        raise ValueError(f"There are {len(texts)} labels for {count} series.")
    for text in dict.fromkeys(texts):
        if re.search(r"[\0\ud800-\udfff]", text):
            raise ValueError(f"The label {shown(text)} holds a character that is not text.")
        if suffix != ".npz" and (not text or text != text.strip() or "\r" in text):
            raise ValueError(f"The label {shown(text)} would not read back from {file}. Trim it, or write .npz.")
        if suffix == ".ts" and re.search(r"[\s:]", text):
            raise ValueError(f"A .ts file cannot hold the label {shown(text)}: no spaces or colons. Write .npz.")
    labels = parse_labels(texts)
    for label, text in zip(labels.tolist(), texts, strict=True):
        if spellings.setdefault(label, text) != text:
            raise ValueError(f"The labels {spellings[label]!r} and {text!r} would read back as one class. Rename one.")
    return labels


def _checked_names(names: Sequence[str] | None, channels: int, is_long: bool) -> list[str] | None:
    if names is None:
        return [f"ch{channel}" for channel in range(channels)] if is_long else None
    if isinstance(names, str) or len(set(names)) != channels or len(names) != channels:
        raise ValueError(f"channel_names must hold {channels} different name(s), one for each channel.")
    for name in map(str, names) if is_long else ():
        if not is_text(name) or name != name.strip() or not name.isprintable() or is_reserved_name(name):
            raise ValueError(f"In a table, the channel name {shown(name)} would not read back. Write .npz.")
    return list(map(str, names))


def _ts_lines(series: SeriesSet, labels: LabelArray | None, name: str) -> Iterator[str]:
    is_equal_length = series.shortest == series.longest
    yield from (f"@problemName {re.sub(r'[^A-Za-z0-9_-]', '_', name)}", "@timeStamps false", "@missing false")
    yield "@univariate true" if series.channels == 1 else f"@univariate false\n@dimensions {series.channels}"
    yield f"@equalLength true\n@seriesLength {series.longest}" if is_equal_length else "@equalLength false"
    yield "@classLabel false" if labels is None else f"@classLabel true {' '.join(map(str, np.unique(labels)))}"
    yield "@data"
    for row, length in enumerate(series.lengths):
        channels = [",".join(map(repr, channel)) for channel in series.values[row, :length].T.tolist()]
        yield ":".join(channels if labels is None else [*channels, str(labels[row])])


def _needs_no_header(labels: LabelArray) -> bool:
    """Whether the labels can stand first in the archive's layout, and not pass for an index or a column's name."""
    texts = list(map(str, labels))
    are_words = all(_PLAIN_WORD.fullmatch(text) and is_text(text) and not is_label_name(text) for text in set(texts))
    return not are_row_numbers(texts) if labels.dtype.kind == "i" else are_words and texts[0] in texts[1:]


def _write_table(file: Path, series: SeriesSet, keys: _Keys, names: list[str] | None) -> None:
    """With channel `names`, a row is a time step. Otherwise it is a series."""
    import pandas as pd

    if names:
        rows, steps = np.nonzero(np.arange(series.longest) < series.lengths[:, None])
        keys = {"series": rows, "step": steps} | {name: column[rows] for name, column in keys.items()}
        values = pd.DataFrame(series.values[rows, steps], columns=names)
    else:
        values = pd.DataFrame(series.values[:, :, 0], columns=step_names(series.longest))
    separator = "\t" if file.suffix.lower() == ".tsv" else ","
    is_bare = separator == "\t" and list(keys) == ["label"] and _needs_no_header(keys["label"])
    table = pd.concat([pd.DataFrame(keys), values], axis=1)
    table.to_csv(file, sep=separator, header=not is_bare, index=False, na_rep="NaN", lineterminator="\n")


def _write(file: Path, series: SeriesSet, keys: _Keys, names: list[str] | None) -> None:
    with atomic_path(file) as temporary:
        if file.suffix.lower() == ".npz":
            arrays: dict[str, Any] = {{"label": "y", "group": "groups"}.get(key, key): keys[key] for key in keys}
            if RATE_KEY in keys:
                arrays["sample_rate"] = arrays.pop(RATE_KEY)[0]
            arrays |= {"channel_names": names} if names else {}
            with temporary.open("wb") as packed:
                np.savez(packed, X=to_user_layout(series.values), **arrays)
        elif file.suffix.lower() == ".ts":
            with temporary.open("w", encoding="utf-8", newline="\n") as text:
                text.writelines(f"{line}\n" for line in _ts_lines(series, keys.get("label"), file.stem))
        else:
            _write_table(temporary, series, keys, names)


def _checked(
    path: PathLike, X: Any, y: Any, groups: ArrayLike | None, names: Sequence[str] | None, rate: float | None
) -> tuple[Path, SeriesSet, _Keys, list[str] | None]:
    file, series = check_output(path, suffixes=SERIES_SUFFIXES), check_series(X)
    keys = {} if y is None else {"label": _checked_labels(by_id(X, y), len(series), file)}
    is_table = file.suffix.lower() in (".tsv", ".csv")
    is_wide = is_table and series.channels == 1
    may_have_totals = is_wide and keys and not series.is_lazy
    if may_have_totals and ends_with_totals(list(map(str, keys["label"])), series.values[:, :, 0]):
        raise ValueError(f"In {file}, the last series would read back as a row of totals. Write .ts or .npz.")
    if rate is not None:
        if not check_number(rate, "sample_rate"):
            raise ValueError(f"sample_rate must be above 0 Hz, not {rate!r}.")
        if file.suffix.lower() != ".npz":
            raise ValueError(f"{file} cannot hold a sample_rate. Write .npz, or leave it out.")
        keys[RATE_KEY] = np.full(len(series), float(rate))
    if groups is not None:
        keys["group"] = parse_labels(label_texts(by_id(X, groups, "groups"), "groups"))
        if file.suffix.lower() != ".npz":
            raise ValueError(f"{file} cannot hold groups. Write .npz, or leave them out.")
        if len(keys["group"]) != len(series):
            raise ValueError(f"There are {len(keys['group'])} groups for {len(series)} series.")
    # Names show the reader that an array with more channels than steps is not swapped.
    needs_names = not is_wide and (is_table or series.channels > series.longest)
    names = _checked_names(channel_names_of(X) if names is None else names, series.channels, needs_names)
    return file, series, keys, None if is_wide else names


def check_writable_as(path: PathLike, X: Any, y: Any = None, *, channel_names: Sequence[str] | None = None) -> None:
    """Raise what `write_series` would raise, without writing."""
    _checked(path, X, y, None, channel_names, None)


def spread_writer(
    path: PathLike, content: Content, is_given: NDArray[np.bool_], given: LabelArray
) -> Callable[[LabelArray, Floats | None], None]:
    """Check now that `content` can be written with given and inferred labels, and write those later.

    The function that is returned takes the labels, and the confidence in each if that is known.
    """
    file, series, names = check_output(path, suffixes=SPREAD_SUFFIXES), check_series(content.X), content.channel_names
    _checked_labels(given, len(given), file)
    is_long = file.suffix.lower() != ".npz" and (series.channels > 1 or names is not None)
    if is_long and "group" in (names or ()):
        raise ValueError("In a table, no channel may be named group. Write .npz.")
    names = _checked_names(names, series.channels, is_long or series.channels > series.longest)
    sources = np.where(is_given, "given", "inferred")
    last = {RATE_KEY: np.full(len(series), content.sample_rate)} if content.sample_rate else {}
    if content.groups is not None:
        last["group"] = content.groups

    def write(labels: LabelArray, confidence: Floats | None) -> None:
        keys: _Keys = {"label": labels, "label_source": sources}
        if confidence is not None:
            keys["label_confidence"] = confidence.round(3)
        _write(file, series, keys | last, names)

    return write


def write_series(
    path: PathLike,
    X: Any,
    y: Any = None,
    *,
    groups: ArrayLike | None = None,
    channel_names: Sequence[str] | None = None,
    sample_rate: float | None = None,
) -> None:
    """Write series, and labels if given, as .tsv, .csv, .ts or .npz. The file appears whole or not at all.

    A table has a series a row or, for several channels, a time step a row. Such a table and an .npz file keep
    `channel_names`; only an .npz file takes `groups` and the `sample_rate` in Hz, which a model of it remembers.

    Raises ValueError for what the format cannot hold exactly, such as a label with a space in a .ts file.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "moves.csv")
    ...     ts.write_series(file, [[0, 1, 0], [2, 4, 2.5]], ["walk", "run"])
    ...     print(file.read_text(), end="")
    label,t0,t1,t2
    walk,0.0,1.0,0.0
    run,2.0,4.0,2.5
    """
    if isinstance(X, SeriesSet) or stays_in_place(X):
        X = check_series(X).loaded()
    _write(*_checked(path, X, y, groups, channel_names, sample_rate))
