"""Reads one file, in the format that its suffix or its first lines show."""

import re
from functools import partial
from pathlib import Path

from tsinsight.io.formats import plain
from tsinsight.io.formats.arrays import array_splits
from tsinsight.io.options import TABLE_OPTIONS, TEXT_OPTIONS, Context, ReadOptions
from tsinsight.io.recordings import Recordings, SplitReader, with_chosen_columns
from tsinsight.io.sources import Source
from tsinsight.io.text import format_of

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
_ARRAYS = (".npz", ".npy", ".mat")
BINARY_FORMATS = (*_ARRAYS, *PARQUET, *WORKBOOKS, ".wav")
# The order is that of preference, where a dataset lies there in several formats.
_TEXT = (".tsv", ".ts", ".txt", ".arff", ".csv")
DATA_FORMATS = (*_TEXT, ".npz", "", ".npy", ".mat", *PARQUET, *WORKBOOKS, ".dat", ".log", ".lvm", ".wav", ".json")
_FOREIGN = {".edf .bdf": "EDF", ".bin .raw .pcm": "raw binary", ".h5 .hdf5 .nc": "HDF5", ".pkl .pickle": "a pickle"}
_FOREIGN |= {".mp3 .flac .ogg .m4a": "compressed sound", ".tdms .fit .cwa .gt3x .c3d .hea .cbor": "a device's format"}
FOREIGN_FORMATS = {suffix: name for suffixes, name in _FOREIGN.items() for suffix in suffixes.split()}
_ARFF_START = re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.IGNORECASE)


def foreign_format(path: Path) -> ValueError:
    advice = "Save it as CSV or WAV, or load it with its own library and pass the array."
    return ValueError(f"{path} is {FOREIGN_FORMATS[format_of(path)]}, which tsinsight does not read. {advice}")


def _read_single(source: Source, options: ReadOptions, context: Context) -> Recordings:
    path, kind = source.path, format_of(source.path)
    start = "" if kind == ".wav" else source.text(options, 20)
    is_open = options.delimiter is None and options.header is None
    if kind == ".arff" or _ARFF_START.match(start):
        from tsinsight.io.formats.arff import read_arff

        options.refuse(["delimiter", "decimal"], path)
        return read_arff(source.text(options), path, options, context)
    if kind in (".ts", ".wav", ".json"):
        read = {".ts": plain.read_ts, ".wav": plain.read_wav, ".json": plain.read_edge_impulse}[kind]
    elif is_open and plain.TSLEARN_LINE.match(start):
        read = plain.read_tslearn_text
    elif is_open and plain.has_blocks(source, start, options):
        read = plain.read_block_text
    else:
        from tsinsight.io.table.reshape import table_series  # loads pandas, which arrays do without
        from tsinsight.io.table.text import read_table

        return table_series(read_table(source, options), context)
    names = [*TABLE_OPTIONS, "label_column", "group_column", "transpose", "delimiter", "decimal"]
    options.refuse(names, f"{path}, which has no columns")
    return with_chosen_columns(read(source, options), path, options)


def file_splits(
    source: Source, options: ReadOptions, context: Context, wants_dataset: bool = False
) -> list[SplitReader]:
    """Give a reader for the file's series or, if it holds two splits, one for each."""
    kind = format_of(source.path)
    if kind in FOREIGN_FORMATS and not (options.delimiter or options.encoding):
        raise foreign_format(source.path)
    if kind in _ARRAYS:
        options.refuse([*TABLE_OPTIONS, *TEXT_OPTIONS], source.path)
        return array_splits(source, options, context, wants_dataset)
    options.refuse(["channels_first"], f"{source.path}, which holds no array")
    if kind in (*WORKBOOKS, *PARQUET):
        from tsinsight.io.formats import frames

        if kind in WORKBOOKS:
            return frames.workbook_splits(source, options, context)
        return [partial(frames.read_parquet, [source], options, context)]
    return [partial(_read_single, source, options, context)]
