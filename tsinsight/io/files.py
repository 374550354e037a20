"""Reads one file, in the format that its suffix or its first lines show."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tsinsight.io.formats import plain
from tsinsight.io.formats.arrays import array_splits, as_recording, read_mat
from tsinsight.io.formats.mapped import map_npy, with_labels_beside
from tsinsight.io.formats.npz import read_npy, read_npz
from tsinsight.io.formats.ts import read_ts
from tsinsight.io.options import TABLE_OPTIONS, TEXT_OPTIONS, Context, ReadOptions
from tsinsight.io.recordings import Recordings
from tsinsight.io.sources import Source
from tsinsight.io.text import format_of

SplitReader: TypeAlias = Callable[[], Recordings]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_ARRAYS = (".npz", ".npy", ".mat")
BINARY_FORMATS = (*_ARRAYS, *PARQUET, *WORKBOOKS, ".wav")
# The order is that of preference, where a dataset lies there in several formats.
DATA_FORMATS: tuple[str, ...] = (
    ".tsv",
    ".ts",
    ".txt",
    ".arff",
    ".csv",
    ".npz",
    "",
    ".npy",
    ".mat",
    *PARQUET,
    *WORKBOOKS,
)
DATA_FORMATS += (".dat", ".log", ".lvm", ".wav", ".json")
_FOREIGN = {".edf .bdf": "EDF", ".bin .raw .pcm": "raw binary", ".h5 .hdf5 .nc": "HDF5", ".pkl .pickle": "a pickle"}
_FOREIGN |= {".mp3 .flac .ogg .m4a": "compressed sound", ".tdms .fit .cwa .gt3x .c3d .hea .cbor": "a device's format"}
FOREIGN_FORMATS = {suffix: name for suffixes, name in _FOREIGN.items() for suffix in suffixes.split()}
_ARFF_START = re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.IGNORECASE)


def foreign_format(path: Path) -> ValueError:
    advice = "Save it as CSV or WAV, or load it with its own library and pass the array."
    return ValueError(f"{path} is {FOREIGN_FORMATS[format_of(path)]}, which tsinsight does not read. {advice}")


def _with_chosen_columns(recordings: Recordings, path: Path, options: ReadOptions) -> Recordings:
    """In a format that has no columns, `columns` chooses among several channels, or else among the steps."""
    if options.columns is None:
        return recordings
    from tsinsight.io.table.table import ColumnFinder

    channels, lengths = recordings.steps.shape[1], recordings.lengths
    if channels > 1:
        finder = ColumnFinder(recordings.channel_names, channels, path)
        return recordings.with_channels(finder.several(options.columns, "columns"))
    steps = np.array(ColumnFinder(None, int(lengths.max()), path).several(options.columns, "columns"))
    is_present = steps < lengths[:, None]
    if not is_present.any(axis=1).all():
        raise ValueError(f"{path}: columns={options.columns!r} leaves no step of series {lengths.argmin()}.")
    rows = (recordings.offsets()[:, None] + steps)[is_present]
    return replace(recordings, steps=recordings.steps[rows], lengths=is_present.sum(axis=1))


def _read_single(source: Source, options: ReadOptions, context: Context) -> Recordings:
    path, kind = source.path, format_of(source.path)
    start = "" if kind == ".wav" else source.text(options, 20)
    is_open = options.delimiter is None and options.header is None
    if kind == ".arff" or _ARFF_START.match(start):
        from tsinsight.io.formats.arff import read_arff

        options.refuse(["delimiter", "decimal"], path)
        return read_arff(source.text(options), path, options, context)
    if kind in (".ts", ".wav", ".json"):
        read = {".ts": read_ts, ".wav": plain.read_wav, ".json": plain.read_edge_impulse}[kind]
    elif is_open and plain.is_tslearn_text(start):
        read = plain.read_tslearn_text
    elif is_open and plain.may_be_blocks(start) and plain.is_block_text(source.text(options, 5000)):
        read = plain.read_block_text
    else:
        from tsinsight.io.table.reshape import table_series  # loads pandas, which arrays do without
        from tsinsight.io.table.text import read_table

        return table_series(read_table(source, options), context)
    names = [*TABLE_OPTIONS, "label_column", "group_column", "transpose", "delimiter", "decimal"]
    options.refuse(names, f"{path}, which has no columns")
    return _with_chosen_columns(read(source, options), path, options)


def _array_splits(source: Source, options: ReadOptions, context: Context, wants_dataset: bool) -> list[SplitReader]:
    path, kind = source.path, format_of(source.path)
    options.refuse([*TABLE_OPTIONS, *TEXT_OPTIONS], path)
    if mapped := map_npy(source, options, context):
        return [partial(with_labels_beside, mapped, source, options, context)]
    arrays = {"X": read_npy(source)} if kind == ".npy" else read_npz(source) if kind == ".npz" else None
    arrays = read_mat(source, options) if arrays is None else arrays
    if kind == ".npy" and (options.cut or context.is_recording) and not options.transpose:
        arrays["X"] = as_recording(arrays["X"], options)
    splits, left = array_splits(arrays, path, options, wants_dataset)
    if kind == ".npy":
        return [lambda: with_labels_beside(_with_chosen_columns(splits[0](), path, left), source, options, context)]
    return [partial(lambda read: _with_chosen_columns(read(), path, left), read) for read in splits]


def file_splits(
    source: Source, options: ReadOptions, context: Context, wants_dataset: bool = False
) -> list[SplitReader]:
    """Give a reader for the file's series or, if it holds two splits, one for each."""
    kind = format_of(source.path)
    if kind in FOREIGN_FORMATS and not (options.delimiter or options.encoding):
        raise foreign_format(source.path)
    if kind in _ARRAYS:
        return _array_splits(source, options, context, wants_dataset)
    options.refuse(["channels_first"], f"{source.path}, which holds no array")
    if kind in (*WORKBOOKS, *PARQUET):
        from tsinsight.io.formats import frames

        if kind in WORKBOOKS:
            return frames.workbook_splits(source, options, context)
        return [partial(frames.read_parquet, [source], options, context)]
    return [partial(_read_single, source, options, context)]
