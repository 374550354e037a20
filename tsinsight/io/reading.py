"""Reads series from wherever they lie: a file, a folder, a zip or DataFrames."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tsinsight.data.frames import is_frame, match_channels
from tsinsight.data.series import Floats
from tsinsight.io.content import Content, in_memory, to_content
from tsinsight.io.files import file_splits
from tsinsight.io.folders import Split, folder_files, plan_splits, zip_files
from tsinsight.io.label_files import with_labels
from tsinsight.io.labels import LabelArray
from tsinsight.io.options import AUTO, OPTION_NAMES, ColumnChoice, ColumnChoices, Context, GivenLabels, ReadOptions
from tsinsight.io.recordings import NoValuesError, Recordings, SplitReader, Tags, concatenate
from tsinsight.io.sources import Source
from tsinsight.io.text import PathLike, existing_file, format_of, without_gz
from tsinsight.support import progress
from tsinsight.support.limits import TooLargeError
from tsinsight.support.notes import warn

if TYPE_CHECKING:
    from pandas import DataFrame

Data: TypeAlias = "PathLike | DataFrame | Sequence[DataFrame]"
LOG = logging.getLogger("tsinsight.read")  # at the level INFO, one line says what was read


def name_of(data: Data) -> str:
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    return "the DataFrames" if isinstance(data, list | tuple) else "the DataFrame"


def _first_readable(split: Split, options: ReadOptions, context: Context) -> Recordings:
    """A split that lies there in several formats is read in the best one that can be read."""
    if split.labels is not None and options.labels is None and options.label_column is not None:
        recordings = _first_readable(replace(split, labels=None), replace(options, label_column=None), context)
        return with_labels(recordings, split.labels, split.files[0].path, options)
    failures: list[ValueError] = []
    for source in split.files:
        try:
            recordings = file_splits(source, options, context)[0]()
        except TooLargeError:
            raise
        except ValueError as error:
            failures.append(error)
        else:
            notes = [f"{source.path} is read in place of this: {error}" for error in failures[:1]]
            return recordings.with_notes(notes)
    raise failures[0]


def _once_each(notes: Sequence[tuple[Path, str]]) -> list[str]:
    """The first of the notes that differ only in their file and their figures."""
    alike: dict[str, list[str]] = {}
    for path, note in notes:
        alike.setdefault(re.sub(r"-?\d[\d,.e+-]*", "", note.replace(str(path), "")), []).append(note)
    return [f"{first} (So too in {len(more):,} more.)" if more else first for first, *more in alike.values()]


def _joined(parts: Sequence[tuple[Path, Recordings]], context: Context) -> Recordings:
    """Give all parts the channels of the first, and the rate of the middle one."""
    first_path, first = parts[0]
    rates = sorted(part.sample_rate for _, part in parts if part.sample_rate)
    rate = (context.sample_rate or rates[len(rates) // 2]) if rates else None
    matched = []
    for path, part in parts:
        names, wanted = part.channel_names, first.channel_names
        if part.steps.shape[1] != first.steps.shape[1] or (names and wanted and set(names) != set(wanted)):
            here, there = (", ".join(each.channel_names or [str(each.steps.shape[1])]) for each in (part, first))
            shared = ",".join(name for name in wanted or () if name in (names or ())) or "NAMES"
            advice = ReadOptions().advice(({"columns": shared}, "to read the same ones of all"))
            raise ValueError(f"{path} has the channels {here}, but {first_path} has {there}. {advice}")
        matched.append((path, part.with_channels(match_channels(names, wanted, path)).at_rate(rate, path)))
    notes = _once_each([(path, note) for path, part in matched for note in part.notes])
    return replace(concatenate([part for _, part in matched]), notes=notes, sample_rate=rate)


def _read_recordings(split: Split, options: ReadOptions, context: Context) -> Recordings:
    usual_format = Counter(format_of(source.path) for source in split.files).most_common(1)[0][0]
    stems = Counter(without_gz(source.path).stem for source in split.files)
    parts, notes, inner = [], [], replace(context, is_recording=True, needs_labels=False)
    with progress.task("Reading", len(split.files)) as advance:
        for place, (source, label) in enumerate(zip(split.files, split.classes or (), strict=True)):
            advance(1)
            try:
                if format_of(source.path) == ".npz" != usual_format:
                    raise ValueError(f"{source.path} is unlike the recordings; it may be a model or a reduced set.")
                part = file_splits(source, options, inner)[0]()
            except ValueError as error:
                is_stray = format_of(source.path) != usual_format or isinstance(error, NoValuesError)
                if isinstance(error, TooLargeError) or (source.size and not is_stray):
                    raise
                notes.append(f"A file is passed over: {error}")
                continue
            is_wanted = options.label_column is not None
            if split.doubt and is_wanted and context.needs_labels and part.labels is None:
                raise ValueError(split.doubt)
            if label and is_wanted and (part.labels is None or options.pattern):
                part = replace(part, labels=Tags([label] * len(part), split.class_source))
            if split.groups and options.group_column is not None:
                part = replace(part, groups=Tags([split.groups[place]] * len(part), "the pattern"))
            stem = without_gz(source.path).stem
            name = stem if stems[stem] == 1 else f"{source.path.parent.name}/{stem}"
            parts.append((source.path, replace(part, ids=[name] * len(part))))
    if not parts:
        raise ValueError(notes[0].partition(": ")[2])
    return _joined(parts, context).with_notes(notes)


def _read_frames(data: Any, options: ReadOptions, context: Context) -> Recordings:
    from tsinsight.io.formats.frames import read_frame

    frames = data if isinstance(data, list | tuple) and data else [data]
    if not all(is_frame(f) or (type(f).__module__.startswith("polars.") and hasattr(f, "lazy")) for f in frames):
        raise TypeError(f"Series are read from a path, a DataFrame or a list of DataFrames; not {type(data).__name__}.")
    if frames is not data:
        return read_frame(data, Path(name_of(data)), options, context)
    inner, named = replace(context, is_recording=True), {Path(f"DataFrame {p}"): own for p, own in enumerate(frames)}
    parts = [(path, read_frame(frame, path, options, inner)) for path, frame in named.items()]
    return replace(_joined(parts, context), ids=None)


def _split_reader(split: Split, options: ReadOptions, context: Context) -> SplitReader:
    if split.are_parts:
        from tsinsight.io.formats.frames import read_parquet

        return partial(read_parquet, split.files, options, context)
    return partial(_first_readable if split.classes is None else _read_recordings, split, options, context)


@contextmanager
def opened(
    data: "Data | tuple[Split, ...]", options: ReadOptions, context: Context, wants_dataset: bool
) -> Iterator[list[SplitReader]]:
    """Give a reader for the training split and, if there is one, for the test split. They work within the context."""
    inner = options if options.labels is None else replace(options, label_column=None)  # no column holds them then
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    if path and (path.is_dir() or path.suffix.lower() == ".zip"):
        with nullcontext(folder_files(path)) if path.is_dir() else zip_files(existing_file(path)) as files:
            splits = plan_splits(files, path, options)
            if len(splits) == len(splits[0].files) == 1 and not splits[0].labels and splits[0].classes is None:
                yield file_splits(splits[0].files[0], inner, context, wants_dataset)
            else:
                yield [_split_reader(split, inner, context) for split in splits]
        return
    if not context.is_test:  # the pattern may be meant for the training set's folder
        options.refuse(["pattern"], "what is no folder or zip of recordings")
    if path:
        yield file_splits(Source.of(path), inner, context, wants_dataset)
    elif isinstance(data, tuple) and data and isinstance(data[0], Split):
        yield [_split_reader(split, inner, context) for split in data]
    else:
        yield [partial(_read_frames, data, inner, context)]


def for_test_split(options: ReadOptions) -> ReadOptions:
    """The options for the test split of the same data: its labels lie beside those of the training split."""
    if options.labels is None:
        return options
    if isinstance(options.labels, str | os.PathLike):
        train = Path(options.labels).expanduser()
        name, folder = (
            part.replace("train", "test").replace("Train", "Test").replace("TRAIN", "TEST")
            for part in (train.name, train.parent.name)
        )
        for test in (train.with_name(name), train.parent.parent / folder / name):
            if test.is_file() and not test.samefile(train):
                return replace(options, labels=test)
    advice = "Put y_test beside y_train, or give each split on its own."
    raise ValueError(f"labels=FILE gives the labels of the training split, but the test split has none. {advice}")


def finish(read: SplitReader, name: str, options: ReadOptions, context: Context, said: set[str]) -> Content:
    """Read one split, give it its labels and the wanted channels and rate, and cut it. No note is `said` twice."""
    recordings = read()
    if options.labels is not None:
        recordings = with_labels(recordings, options.labels, name, options)
    is_labelled = np.array([bool(text) for text in recordings.labels.texts] if recordings.labels else [True])
    if not is_labelled.all() and recordings.starts is not None and not options.is_partly_labelled:
        if not is_labelled.any():
            raise ValueError(f"No step of {name} has a label.")
        note = f"{name}: {recordings.lengths[~is_labelled].sum():,} steps have no label, and are left out."
        recordings = recordings.only(is_labelled).with_notes([note] if options.labels is None else [])
    is_one_person = recordings.groups and len(set(recordings.groups.texts)) == 1 and options.group_column == AUTO
    if is_one_person and not context.is_test:  # so the recordings are the groups
        recordings = replace(recordings, groups=None)
    recordings = recordings.at_rate(context.sample_rate, name)
    for note in recordings.notes:
        if note not in said:
            said.add(note)
            warn(note)
    recordings = recordings.with_channels(match_channels(recordings.channel_names, context.channel_names, name))
    return to_content(replace(recordings, sample_rate=recordings.sample_rate or context.sample_rate), name, options)


def read_content(data: Data, options: ReadOptions, context: Context) -> Content:
    """Read the series of a file or, of what holds two splits, the training split."""
    name = name_of(data)
    with opened(data, options, context, False) as (train, *test):
        content = finish(train, name, options, context, set())
    if test:
        warn(f"{name} also has a test split, which load_dataset reads.")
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
    channel_column: ColumnChoice = None,
    transpose: bool = False,
    pattern: str | None = None,
    cut: int | str | None = None,
    hop: int | str | None = None,
    labels: GivenLabels = None,
    skip_rows: int | str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    channels_first: bool | None = None,
) -> tuple[Floats, LabelArray | None]:
    """Read series and their labels from a file, a folder or a zip of recordings, a DataFrame, or a list of them.

    A table may have a series a row or a time step a row. What no argument states is found from the columns' names and
    values. A column is given by its name or its position from 0 (negative from the end); None says there is none.

    Parameters
    ----------
    label_column : the column of labels.
    header : whether a table has a row of column names.
    missing : "error", or "interpolate" to fill the gaps inside a series linearly.
    columns : the steps or the channels, in the order wanted: a list, or text such as "ax,ay,az" or "t0..t99".
    series_column : the column, or columns, that tell the series of a table with a time step a row apart.
    time_column : the column of numbers or dates that orders each series' rows.
    group_column : the column of groups, such as subjects, which `load_dataset` returns. By default, one named so.
    channel_column : in a table with a single value a row, the column that names its channel.
    transpose : each column of the table is a series.
    pattern : where the paths in a folder or a zip hold {label}, {group} and {split}, as in "{label}_{group}_*.wav".
    cut, hop : cut each recording into windows of `cut` steps, one every `hop` steps (by default `cut`); or "2s".
    labels : a file, or an array, with a label for each series; or a table of intervals, with start, end and label.
    skip_rows : the number of lines to pass over at the top, or lines such as "2..2" or "90..", counted from 1.
    delimiter, decimal, encoding : of text; such as ";", "," and "cp1252". Text is UTF-8 by default.
    channels_first : an array in an .npy, .npz or .mat file is (series, channels, length), as in aeon. One with
        more channels than steps needs True or False.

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
    options = ReadOptions(**{name: value for name, value in locals().items() if name in OPTION_NAMES})
    content = read_content(path, options, Context())
    return in_memory(content.X), content.y
