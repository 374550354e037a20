"""Reads the splits of a dataset from wherever they lie: a file, a folder, a zip or DataFrames."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tsinsight.data.frames import is_frame, is_frame_list, match_channels
from tsinsight.io.files import SplitReader, file_splits
from tsinsight.io.folders import Split, folder_files, plan_splits, zip_files
from tsinsight.io.label_files import with_labels
from tsinsight.io.options import Context, ReadOptions
from tsinsight.io.recordings import Recordings, Tags, concatenate
from tsinsight.io.sources import Source
from tsinsight.io.text import PathLike, existing_file, format_of, without_gz
from tsinsight.support import progress
from tsinsight.support.limits import TooLargeError

if TYPE_CHECKING:
    from pandas import DataFrame

Data: TypeAlias = "PathLike | DataFrame | Sequence[DataFrame]"


def name_of(data: Data) -> str:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else "the DataFrame" + "s" * is_frame_list(data)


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
    return [first + f" (So too in {len(more):,} more.)" * bool(more) for first, *more in alike.values()]


def _joined(parts: Sequence[tuple[Path, Recordings]], notes: Sequence[str] = ()) -> Recordings:
    first_path, first = parts[0]
    matched = []
    for path, part in parts:
        names, wanted = part.channel_names, first.channel_names
        if part.steps.shape[1] != first.steps.shape[1] or (names and wanted and set(names) != set(wanted)):
            here, there = (", ".join(each.channel_names or [str(each.steps.shape[1])]) for each in (part, first))
            raise ValueError(f"{path} has the channels {here}, but {first_path} has {there}. --columns chooses some.")
        places = match_channels(names, wanted, path)
        matched.append(part.with_channels(places) if places else part)
    own = _once_each([(path, note) for path, part in parts for note in part.notes])
    return replace(concatenate(matched), notes=[*notes, *own])


def _read_recordings(split: Split, options: ReadOptions, context: Context) -> Recordings:
    usual_format = Counter(format_of(source.path) for source in split.files).most_common(1)[0][0]
    context = replace(context, is_recording=True, needs_labels=False)
    parts, passed_over = [], []
    with progress.task("Reading", len(split.files)) as advance:
        for source, label in zip(split.files, split.classes or (), strict=True):
            try:
                if format_of(source.path) == ".npz" != usual_format:
                    raise ValueError(f"{source.path} is unlike the recordings; it may be a model or a reduced set.")
                part = file_splits(source, options, context)[0]()
            except ValueError as error:
                is_stray = format_of(source.path) != usual_format and not isinstance(error, TooLargeError)
                if source.size and not is_stray:
                    raise
                passed_over.append((source.path, f"A file is passed over: {error}"))
            else:
                if part.labels is None and options.label_column is not None and label:
                    part = replace(part, labels=Tags([label] * len(part), split.class_source))
                parts.append((source.path, replace(part, ids=[without_gz(source.path).stem] * len(part))))
            advance(1)
    if not parts:
        raise ValueError(passed_over[0][1])
    return _joined(parts, _once_each(passed_over))


def _read_frames(frames: Sequence["DataFrame"], options: ReadOptions, context: Context) -> Recordings:
    from tsinsight.io.formats.frames import read_frame

    paths = [Path(f"DataFrame {place}") for place in range(len(frames))]
    context = replace(context, is_recording=True)
    recordings = _joined(
        [(path, read_frame(frame, path, options, context)) for path, frame in zip(paths, frames, strict=True)]
    )
    return replace(recordings, ids=None)


def split_reader(split: Split, options: ReadOptions, context: Context) -> SplitReader:
    return partial(_first_readable if split.classes is None else _read_recordings, split, options, context)


@contextmanager
def opened(
    data: Data, options: ReadOptions, context: Context, wants_dataset: bool, notes: list[str]
) -> Iterator[list[SplitReader]]:
    """A reader for the training split and, if there is one, for the test split. They work within the context."""
    if is_frame_list(data):
        yield [partial(_read_frames, data, options, context)]
    elif is_frame(data):
        from tsinsight.io.formats.frames import read_frame

        yield [partial(read_frame, data, Path(name_of(data)), options, context)]
    elif not isinstance(data, str | os.PathLike):
        raise TypeError(f"Series are read from a path, a DataFrame or a list of DataFrames; not {type(data).__name__}.")
    elif (path := Path(data).expanduser()).is_dir() or path.suffix.lower() == ".zip":
        with nullcontext(folder_files(path)) if path.is_dir() else zip_files(existing_file(path)) as files:
            splits = plan_splits(files, path, notes)
            if len(files) == 1 and not splits[0].labels:
                yield file_splits(splits[0].files[0], options, context, wants_dataset)
            else:
                yield [split_reader(split, options, context) for split in splits]
    else:
        yield file_splits(Source.of(path), options, context, wants_dataset)
