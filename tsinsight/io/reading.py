"""Reads series from a file, a folder, a zip or DataFrames."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tsinsight.data.frames import match_channels
from tsinsight.data.series import Floats
from tsinsight.io.content import Content, to_content
from tsinsight.io.files import SplitReader
from tsinsight.io.label_files import with_labels
from tsinsight.io.labels import LabelArray
from tsinsight.io.options import AUTO, ColumnChoice, ColumnChoices, Context, GivenLabels, ReadOptions
from tsinsight.io.splits import Data, name_of, opened
from tsinsight.support.notes import warn

LOG = logging.getLogger("tsinsight.read")  # at the level INFO, one line says what was read


def for_readers(options: ReadOptions) -> ReadOptions:
    """With `labels`, no column of the file holds them."""
    return options if options.labels is None else replace(options, label_column=None)


def for_test_split(options: ReadOptions) -> ReadOptions:
    """The options for the test split of the same data: its labels lie beside those of the training split."""
    if options.labels is None:
        return options
    if isinstance(options.labels, str | os.PathLike):
        train = Path(options.labels).expanduser()
        spellings = {"train": "test", "Train": "Test", "TRAIN": "TEST"}
        name, folder = (
            re.sub("|".join(spellings), lambda word: spellings[word[0]], part)
            for part in (train.name, train.parent.name)
        )
        for test in (train.with_name(name), train.parent.parent / folder / name):
            if test.is_file() and not test.samefile(train):
                return replace(options, labels=test)
    raise ValueError(
        "--labels gives the labels of the training split. Those of the test split are looked for beside them, as "
        "y_test beside y_train, but there is no such file. Give each split on its own."
    )


def finish(
    read: SplitReader, name: str, options: ReadOptions, channel_names: Sequence[str] | None, said: set[str]
) -> Content:
    """Read one split, give it its labels and the wanted channels, and cut it. Notes in `said` are not repeated."""
    recordings = read()
    if options.labels is not None:
        recordings = with_labels(recordings, options.labels, name, options)
    for note in recordings.notes:
        if note not in said:
            said.add(note)
            warn(note)
    if places := match_channels(recordings.channel_names, channel_names, name):
        recordings = recordings.with_channels(places)
    return to_content(recordings, name, options.cut, options.hop)


def read_content(data: Data, options: ReadOptions, context: Context) -> Content:
    """The series of a file or, of what holds two splits, the training split."""
    name, notes = name_of(data), list[str]()
    with opened(data, for_readers(options), context, False, notes) as (train, *test):
        content = finish(train, name, options, context.channel_names, set())
    for note in notes + [f"{name} also has a test split, which load_dataset reads."] * len(test):
        warn(note)
    LOG.info("Read %s: %s.", name, content)
    return content


def read_series(
    path: Data,
    *,
    label_column: ColumnChoice = AUTO,
    header: bool | None = None,
    missing: str = "error",
    columns: ColumnChoices = None,
    series_column: ColumnChoices = AUTO,
    time_column: ColumnChoice = AUTO,
    group_column: ColumnChoice = AUTO,
    cut: int | None = None,
    hop: int | None = None,
    labels: GivenLabels = None,
    skip_rows: int | str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    channels_first: bool = False,
) -> tuple[Floats, LabelArray | None]:
    """Read series and their labels from a file, a folder or a zip of recordings, a DataFrame, or a list of them.

    A table may have a series a row or a time step a row. What an argument does not state is guessed. A column is given
    by its name or by its position from 0 (negative from the end); None states that there is no such column.

    Parameters
    ----------
    label_column : the column of labels.
    header : whether a table has a row of column names.
    missing : "error", or "interpolate" to fill the gaps inside a series linearly.
    columns : the steps or the channels, in the order wanted: a list, or text such as "ax,ay,az" or "t0..t99".
    series_column : the column, or columns, that tell the series of a table with a time step a row apart.
    time_column : the column of numbers or dates that orders each series' rows.
    group_column : the column of groups, such as subjects, which `load_dataset` returns.
    cut, hop : cut each recording into windows of `cut` steps, one every `hop` steps (by default `cut`).
    labels : a file, or an array, with a label for each series.
    skip_rows : the number of lines to pass over at the top, or lines such as "2..2" or "90..", counted from 1.
    delimiter, decimal, encoding : of text; such as ";", "," and "cp1252". Text is UTF-8 by default.
    channels_first : an array in an .npy, .npz or .mat file is (series, channels, length), as in aeon.

    Returns
    -------
    X : float64, (n, length) or (n, length, channels); shorter series are padded with NaN.
    y : (n,) of int64 or str, or None if the series are unlabelled.

    Raises ValueError, naming the line, the cause and the option that settles it, for what is malformed or ambiguous.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import pandas as pd
    >>> log = pd.DataFrame({"t_ms": range(0, 160, 20), "label": ["walk"] * 4 + ["run"] * 4, "ax": 0.5, "ay": 1.5})
    >>> X, y = ts.read_series(log, cut=4)
    >>> X.shape, y.tolist()
    ((2, 4, 2), ['walk', 'run'])
    """
    options = ReadOptions(
        label_column, header, missing, columns, series_column, time_column, group_column, cut, hop, labels,
        skip_rows, delimiter, decimal, encoding, channels_first,
    )  # fmt: skip
    content = read_content(path, options, Context())
    return content.X, content.y
