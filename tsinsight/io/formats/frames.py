"""Reads DataFrames, and the files that libraries read into them: Parquet, and workbooks."""

import csv
import io
import os
import zipfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias
from urllib.parse import unquote

import pandas as pd

from tsinsight.data import column_names as naming
from tsinsight.data.containers import to_padded
from tsinsight.data.frames import is_indexed_by_steps, nested_columns
from tsinsight.io.formats.npz import one_error, require_room_to_unpack
from tsinsight.io.options import AUTO, TABLE_OPTIONS, TEXT_OPTIONS, Context, ReadOptions
from tsinsight.io.recordings import Recordings, SplitReader, from_padded
from tsinsight.io.sources import Source
from tsinsight.io.table.layout import Roles
from tsinsight.io.table.reshape import table_series
from tsinsight.io.table.table import Table, cell_text
from tsinsight.io.table.text import read_table
from tsinsight.io.text import format_of, list_names, require_unpacked_size
from tsinsight.support.limits import require_memory

Sheet: TypeAlias = list[Sequence[object]]


def _with_index_columns(frame: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """The levels of the index that say something become the last columns, so that positions stay as they are."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    if is_indexed_by_steps(frame):
        names = [f"level_{place}" if level.name is None else level.name for place, level in enumerate(levels)]
        *series, time = range(frame.shape[1], frame.shape[1] + len(levels))
        found = {"series_column": series, "time_column": time}
        options = replace(options, **{name: found[name] for name in found if not options.is_given(name)})  # type: ignore[arg-type]
    else:
        stated = repr([options.label_column, options.series_column, options.time_column, options.group_column])
        named = {level.name or ("time" if level.dtype.kind in "Mm" else ""): level for level in levels}
        named = {
            name: level
            for name, level in named.items()
            if isinstance(name, str) and name and name not in frame.columns
            if naming.is_key_name(name) or name in stated or level.dtype.kind not in "iuf"
        }  # fmt: skip
        names, levels = list(named), list(named.values())
    if isinstance(options.label_column, int) and options.label_column < 0:
        options = replace(options, label_column=options.label_column + frame.shape[1])
    columns = [pd.Series(level, name=name) for name, level in zip(names, levels, strict=True)]
    return pd.concat([frame.reset_index(drop=True), *columns], axis=1) if columns else frame, options


def _read_nested(table: Table, nested: list[int]) -> Recordings:
    """A row is a series, with a whole channel in a cell."""
    table.options.refuse([*TABLE_OPTIONS, "transpose"], f"{table.path}, whose cells hold whole series")
    keys = table.frame.drop(columns=nested).reindex(columns=table.frame.columns)
    roles = Roles(replace(table, frame=keys), Context())
    channels, label = roles.stated.values or nested, roles.stated.label
    if table.options.label_column == AUTO:
        label = roles.only_label(roles.named_labels() or roles.having("text", "value", "ticking"))
    return replace(
        from_padded(to_padded(table.frame[list(channels)], str(table.path)), table.path, table.options.missing),
        labels=table.tags(label, "label"),
        groups=table.tags(roles.group(label), "group"),
        channel_names=list(map(table.name, channels)),
    )


def read_frame(frame: Any, path: Path, options: ReadOptions, context: Context) -> Recordings:
    """Read a DataFrame of pandas or polars. `path` names it in messages."""
    options.refuse([*TEXT_OPTIONS, "channels_first"], path)
    if not isinstance(frame, pd.DataFrame):  # to_pandas would need pyarrow
        frame = pd.DataFrame({column.name: column.to_numpy() for column in frame.lazy().collect()})
    if frame.empty:
        raise ValueError(f"{path} is empty.")
    for position in nested_columns(frame):
        cells = frame.iloc[:, position]
        is_key = naming.is_key_name(str(cells.name))
        if isinstance(cells.iloc[0], tuple) and (is_key or 2 * cells.nunique() <= len(cells)):
            frame = frame.copy(deep=False)
            frame.isetitem(position, cells.map(str))  # an id, not a series
    frame, options = _with_index_columns(frame, options)
    cells = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
    is_array = frame.columns.equals(pd.RangeIndex(frame.shape[1]))  # in which no column is singled out
    names = list(map(cell_text, frame.columns))
    table = Table(path, cells, names, options, "row", declared_text=frozenset() if is_array else None)
    if nested := nested_columns(cells):
        return _read_nested(table, nested)
    return table_series(table, replace(context, needs_labels=False))


def read_parquet(parts: Sequence[Source], options: ReadOptions, context: Context) -> Recordings:
    """Read one file, or the parts of one table. A folder such as id=7 adds a column to the parts within it."""
    path, frames, size = Path(os.path.commonpath([part.path for part in parts])), [], 0
    for part in parts:
        with part.open() as stream, one_error(part.path, ".parquet", "parquet"):
            from pyarrow.parquet import read_metadata

            stated = read_metadata(stream)
            require_unpacked_size(size := size + 8 * stated.num_rows * stated.num_columns, path)
            require_memory(2 * size, f"Reading {path}")
            frame = pd.read_parquet(stream)
        folders = [unquote(folder).partition("=") for folder in part.path.relative_to(path).parts[:-1]]
        keys = {key: "" if "HIVE_DEFAULT" in value else value for key, mark, value in folders if mark}
        frames.append(frame.assign(**keys))
    return read_frame(pd.concat(frames) if len(frames) > 1 else frames[0], path, options, context)


def _excel_sheets(stream: IO[bytes], data_only: bool) -> dict[str, Sheet]:
    """pandas would turn an error such as #DIV/0! into a missing value."""
    from openpyxl import load_workbook

    with closing(load_workbook(stream, read_only=True, data_only=data_only)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()
        return {sheet.title: list(sheet.iter_rows(values_only=True)) for sheet in book.worksheets}


def _sheets(source: Source) -> dict[str, Sheet]:
    with source.open() as stream, one_error(source.path, source.path.suffix, "excel"):
        if zipfile.is_zipfile(stream):
            require_room_to_unpack(zipfile.ZipFile(stream), source.path)
        if format_of(source.path) not in (".xlsx", ".xlsm"):
            frames = pd.read_excel(stream, sheet_name=None, header=None, dtype=object, na_filter=False)
            return {name: frame.fillna("#ERROR").to_numpy().tolist() for name, frame in frames.items()}
        sheets, book = _excel_sheets(stream, True), zipfile.ZipFile(stream)
        if any(b"</f>" in book.read(name) for name in book.namelist() if "worksheets/" in name):
            for name, written in _excel_sheets(stream, False).items():
                pairs = (pair for rows in zip(written, sheets[name], strict=True) for pair in zip(*rows, strict=True))
                if all(value is None for cell, value in pairs if cell != value):
                    sheets[name] = written  # no formula was ever computed, so each is refused as text
        return sheets


def _sheet_as_text(sheet: Sheet, path: Path) -> Source:
    """A sheet is read as the text that a spreadsheet would save."""
    text = io.StringIO()
    rows = [[cell_text(cell).replace("\n", " ") for cell in row] for row in sheet]
    margin = min((next(p for p, cell in enumerate(row) if cell) for row in rows if any(row)), default=0)
    csv.writer(text, delimiter="\t").writerows(row[margin:] for row in rows)
    return Source.of_text(text.getvalue(), path)


def first_sheet(source: Source) -> Source:
    return _sheet_as_text(next(iter(_sheets(source).values())), source.path)


def workbook_splits(source: Source, options: ReadOptions, context: Context) -> list[SplitReader]:
    """Give readers for the sheets named train and test or, if there are none, for the first that holds numbers."""
    options.refuse(["delimiter", "encoding"], source.path)
    sheets, notes = _sheets(source), []
    cells = {name: [c for row in rows for c in row if c not in (None, "")][-500:] for name, rows in sheets.items()}
    filled = [name for name in sheets if cells[name]]
    by_split = {name.strip().lower(): name for name in filled}
    if "train" in by_split:
        used = [by_split[split] for split in ("train", "test") if split in by_split]
    else:
        numeric = (n for n in filled if sum(isinstance(cell, int | float) for cell in cells[n]) > 0.3 * len(cells[n]))
        used = [next(numeric, [*filled, *sheets][0])]
    if unused := [name for name in filled if name not in used]:
        way = "In Python, read_series(pandas.read_excel(path, sheet_name=NAME)) reads another."
        notes.append(f"{source.path}: {list_names(used)} is read, but not the sheet(s) {list_names(unused)}. {way}")

    def read(name: str) -> Recordings:
        table = read_table(_sheet_as_text(sheets[name], source.path), replace(options, delimiter="\t"))
        return table_series(table, context).with_notes(notes)

    return [partial(read, name) for name in used]
