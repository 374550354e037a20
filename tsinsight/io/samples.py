"""Reads one continuous recording, a time step a row, as it arrives. Rows keep their order, whatever their times say."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from tsinsight.data.checks import interpolate_missing
from tsinsight.data.column_names import CLASS_NAME, GROUP_NAME, SERIES_NAME
from tsinsight.data.frames import is_no_value, match_channels
from tsinsight.data.series import Floats
from tsinsight.io.files import DATA_FORMATS, file_splits
from tsinsight.io.options import Context, ReadOptions
from tsinsight.io.sources import Block, Source, text_blocks
from tsinsight.io.table.guess.dialect import guess_decimal, guess_rows
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.guess.header import guess_header
from tsinsight.io.table.layout import Layout, stated_layout
from tsinsight.io.table.rows import TextRows, split_rows
from tsinsight.io.text import format_of, list_names
from tsinsight.support.notes import warn

STANDARD_INPUT = "-"
_STANDARD_NAME = Path("standard input")
_TABLES = (".csv", ".tsv", ".txt", ".dat", ".log", "")
_HEAD_LINES = 40  # with text in them; they settle the header, the delimiter and the decimal mark
_READ_BYTES, _LONGEST_LINE = 2**16, 2**24
_LONGEST_GAP = 10_000  # rows that may wait to be interpolated


def read_samples(
    source: str, options: ReadOptions, channels: int, names: Sequence[str], patience: int = _HEAD_LINES
) -> Iterator[Floats]:
    """Blocks of (steps, channels) for a model with these channels. A text table is never whole in memory.

    The first block waits for at most `patience` lines, and a later one for none.
    """
    if source == STANDARD_INPUT:
        return _follow(_arriving_lines(options), _STANDARD_NAME, options, channels, names, patience)
    file = Source.of(source)
    if (kind := format_of(file.path)) == ".zip":
        raise ValueError(f"{file.path} is a zip, but one continuous recording is needed here.")
    if kind in DATA_FORMATS and kind not in _TABLES:
        return iter([_read_whole(file, options, channels, names)])
    blocks = (block.decoded() for block in text_blocks(file, options))
    return _follow(blocks, file.path, options, channels, names, patience)


def _read_whole(file: Source, options: ReadOptions, channels: int, names: Sequence[str]) -> Floats:
    context = Context(needs_labels=False, channel_names=names or None, is_recording=True)
    # Only a recording that is about to be cut may change its label.
    recordings = file_splits(file, replace(options, cut=channels + 1), context)[0]()
    if places := match_channels(recordings.channel_names, names or None, file.path):
        recordings = recordings.with_channels(places)
    if recordings.steps.shape[1] == 1 < channels and (recordings.lengths == channels).all():
        return recordings.steps.reshape(-1, channels)  # a matrix, whose rows were taken for series
    if recordings.steps.shape[1] != channels:
        raise ValueError(
            f"{file.path} has {recordings.steps.shape[1]} channel(s), but the model has {channels}. See --columns."
        )
    if (count := recordings.recording_numbers().max() + 1) > 1:
        warn(f"{file.path} holds {count:,} series, which are joined end to end.")
    return recordings.steps


def _arriving_text(stream: IO[str], encoding: str | None) -> Iterator[str]:
    """Whatever has come so far: a line from a sensor, or thousands from a file."""
    if not hasattr(stream, "buffer"):
        yield from stream
        return
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding or "utf-8")(), translate=True)
    try:
        while data := stream.buffer.read1(_READ_BYTES):
            yield decoder.decode(data)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise ValueError(f"{_STANDARD_NAME}: this is not {encoding or 'UTF-8'} text. Give its --encoding.") from None


def _arriving_lines(options: ReadOptions) -> Iterator[Block]:
    skipped, first, rest = options.skipped_lines(), 1, ""

    def block_of(lines: list[str]) -> Block:
        kept = ("" if any(number in some for some in skipped) else line for number, line in enumerate(lines, first))
        return Block(first, "\n".join(kept).removeprefix("\ufeff"))

    for text in _arriving_text(sys.stdin, options.encoding):
        *lines, rest = (rest + text).split("\n")
        if "\0" in text or len(rest) > _LONGEST_LINE:
            raise ValueError(f"{_STANDARD_NAME}, line {first}: this is no table of text. See --encoding.")
        if lines:
            yield block_of(lines)
            first += len(lines)
    yield block_of([rest])


def _head_and_rest(blocks: Iterable[Block], patience: int) -> Iterator[Block]:
    """The same lines, of which the first block holds `patience` that are not empty, however they arrived."""
    head, filled, remaining = list[str](), 0, iter(blocks)
    first = 0
    for block in remaining:
        lines = block.text.split("\n")
        first = first if head else block.first_line
        for place, line in enumerate(lines):
            head.append(line)
            if (filled := filled + bool(line.strip())) == patience:
                yield Block(first, "\n".join(head))
                yield Block(first + len(head), "\n".join(lines[place + 1 :]))
                yield from remaining
                return
    yield Block(first, "\n".join(head))


def _follow(
    blocks: Iterable[Block], path: Path, options: ReadOptions, channels: int, names: Sequence[str], patience: int
) -> Iterator[Floats]:
    blocks, notes = _head_and_rest(blocks, min(max(patience, 3), _HEAD_LINES)), list[str]()
    head = guess_header(guess_rows(next(blocks), path, options), options, notes)
    if channels == len(head) == 1 < head.width and not head.names:
        layout, notes = Layout(tuple(range(head.width))), [*notes, f"{path}: its one row is read as the recording."]
    else:
        layout = _layout(head, options, channels, names)
    decimal = options.decimal or guess_decimal(head, layout, notes)
    for note in notes:
        warn(note)

    gaps, rows, width = _Gaps(channels, options.missing), head, head.width
    while True:
        if rows := rows.without_headers():
            rows.require_width(width)
            # Whole numbers at the start do not show that a comma marks decimals.
            if options.decimal is None and decimal == "." and head.delimiter != ",":
                decimal = guess_decimal(rows, layout, [])
            values = rows.numbers(replace(layout, decimal=decimal))
            values = np.pad(values, [(0, 0), (0, len(layout.values) - values.shape[1])], constant_values=np.nan)
            yield from gaps.settle(values.reshape(-1, channels), rows)
        if (block := next(blocks, None)) is None:
            yield from gaps.finish()
            return
        rows = replace(split_rows(block, path, head.delimiter), names=head.names)


def _layout(head: TextRows, options: ReadOptions, channels: int, names: Sequence[str]) -> Layout:
    layout = stated_layout(head.names, head.width, head.path, options, names)
    values = layout.values
    if not values:
        seen = Evidence(head, layout)
        keys = seen.named(is_no_value, CLASS_NAME.fullmatch, GROUP_NAME.fullmatch, SERIES_NAME.fullmatch)
        numeric = [position for position in seen.free if not seen.holds_text(position)]
        values = tuple(position for position in numeric if position not in keys or len(numeric) == channels)
        if head.names:  # some of the model's names, but not all, are an error
            match_channels([head.names[position] for position in values], names or None, head.path)
    if len(values) != channels:
        titles = f" ({list_names([head.names[position] for position in values])})" if head.names and values else ""
        raise ValueError(
            f"{head.path} has {len(values)} column(s) of values{titles}, but the model has {channels} channel(s), and "
            "each row must be one time step. Choose them with --columns, as names or as positions such as 1..6."
        )
    return replace(layout, values=values, is_long=True)


class _Gaps:
    """Refuses missing values, or holds their rows back until they can be interpolated."""

    def __init__(self, channels: int, missing: str) -> None:
        self._interpolates = missing == "interpolate"
        self._last, self._waiting = np.empty((0, channels)), np.empty((0, channels))

    def settle(self, values: Floats, rows: TextRows) -> Iterator[Floats]:
        is_faulty = (np.isinf(values) if self._interpolates else ~np.isfinite(values)).any(axis=1)
        if is_faulty.any():
            yield from self.settle(values[: is_faulty.argmax()], rows)
            row = min(int(is_faulty.argmax()), len(rows) - 1)
            raise ValueError(
                f"{rows.place(row)}: a value is missing or infinite. --missing interpolate fills gaps, and "
                f"--skip-rows {rows.line_numbers[row]}..{rows.line_numbers[row]} passes over the line."
            )
        waiting = np.concatenate([self._waiting, values])
        ready = int(np.flatnonzero(~np.isnan(waiting).any(axis=1)).max(initial=-1)) + 1
        self._waiting = waiting[ready:]
        if ready:
            yield self._filled(waiting[:ready])
        if len(self._waiting) > _LONGEST_GAP:
            raise ValueError(f"{rows.place(-1)}: {_LONGEST_GAP:,} rows on end lack a value, too many to interpolate.")

    def finish(self) -> Iterator[Floats]:
        if len(self._waiting) and len(self._last):
            yield self._filled(self._waiting)

    def _filled(self, values: Floats) -> Floats:
        if np.isnan(values).any():
            between = np.concatenate([self._last, values])
            values = interpolate_missing(between[None]).reshape(-1, values.shape[1])[len(self._last) :]
        self._last = values[-1:]
        return values
