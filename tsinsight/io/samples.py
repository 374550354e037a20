"""Reads one continuous recording, a time step a row, as it arrives. Rows keep their order, whatever their times say.

A line that is no row of the table is skipped and counted. There, and where the time jumps, the stream has a break.
"""

import codecs
import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsinsight.data.checks import interpolate_missing
from tsinsight.data.column_names import is_class_name
from tsinsight.data.frames import match_channels
from tsinsight.data.resampling import rate_ratio, resampled, resampling_note
from tsinsight.data.series import Floats
from tsinsight.io.cells import MISSING_MARKS, is_number, to_number
from tsinsight.io.files import BINARY_FORMATS, FOREIGN_FORMATS, file_splits
from tsinsight.io.labels import whole_number
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.sources import Source
from tsinsight.io.table.layout import Roles, positions
from tsinsight.io.table.text import CLUTTER, find_delimiter, read_table, split_lines
from tsinsight.io.table.times import GAP, parse_times, read_clock, usual_step
from tsinsight.io.text import format_of, shown
from tsinsight.support.notes import warn

STANDARD_INPUT = "-"
_HEAD_ROWS, _LONGEST_BANNER = 40, 2000  # the first rows settle the header, the delimiter and the decimal mark
_LONGEST_GAP = 10_000  # rows that may wait to be interpolated
_PLOTTED = re.compile(r"(?<![^\s,])([A-Za-z_]\w*) ?[:=] ?(?=[-+]?\.?\d)")  # as in Arduino's ax:0.1,ay:0.2
_Lines = dict[int, str]  # by their numbers
_Block = tuple[int, Floats, Sequence[str]]  # the number of breaks before it, its rows, and any labels


class Stretch(NamedTuple):
    start: int
    end: int
    label: str


@dataclass
class Annotations:
    """The reader notes here what a log says beside its samples: its rate, and its runs of one label."""

    sample_rate: float | None = None  # of the samples that are given
    has_labels: bool = False  # a column for them, which may be empty so far
    stretches: list[Stretch] = field(default_factory=list)

    def follow(self, blocks: Iterable[_Block], first: int, ratio: float) -> Iterator[Floats]:
        """Pass the rows on. The first becomes the sample `first`, and each `ratio` of them one more."""
        rows = 0
        for _, block, labels in blocks:
            self.has_labels |= bool(labels)
            for text, run in groupby(labels):
                start, rows = first + round(rows / ratio), rows + len(list(run))
                label, end = plain_label(text), first + round(rows / ratio)
                if self.stretches and self.stretches[-1][1:] == (start, label) and start > first:
                    start = self.stretches.pop().start
                if label.lower() not in MISSING_MARKS - {"none"} and start < end:
                    self.stretches.append(Stretch(start, end, label))
            if len(block):
                yield block


def plain_label(label: object) -> str:
    """Spell a label as text, in which 1 and 1.0 are the same."""
    number = whole_number(text := str(label).strip())
    return text if number is None else str(number)


def read_samples(
    source: str,
    options: ReadOptions,
    channels: int,
    names: Sequence[str],
    patience: int,
    rate: float | None = None,
    annotations: Annotations | None = None,
) -> Iterator[Floats | None]:
    """Give blocks of (steps, channels) for a model with these channels and this rate, and None at each break.

    Text is never whole in memory. The first block waits for at most `patience` rows, and a later one for none.
    """
    file = None if source == STANDARD_INPUT else Source.of(source)
    path = file.path if file else Path("standard input")
    context = Context(needs_labels=False, channel_names=names or None, is_recording=True)
    if format_of(path) == ".zip":
        raise ValueError(f"{path} is a zip, but one continuous recording is needed here.")
    if file and format_of(path) in (*BINARY_FORMATS, *FOREIGN_FORMATS, ".ts", ".arff", ".json"):
        found, stretches = _read_whole(file, options, channels, context)
    else:
        blocks = _arriving_lines(file, options)
        stream = _Stream(blocks, path, options, channels, context, min(max(patience, 3), _HEAD_ROWS))
        found, stretches = stream.clock.rate(stream.step) if stream.clock else None, stream.stretches(blocks)
    if ratio := rate_ratio(found, rate):
        warn(resampling_note(path, found, rate))
    annotations, given = annotations or Annotations(), 0
    annotations.sample_rate = rate if ratio else found or rate
    for place, (_, stretch) in enumerate(groupby(stretches, lambda numbered: numbered[0])):
        yield from [None] if place else []
        samples = annotations.follow(stretch, given, ratio or 1)
        samples = _filled(samples, path) if options.missing == "interpolate" else samples
        for block in resampled(samples, ratio) if ratio else samples:
            given += len(block)
            yield block


def _read_whole(
    file: Source, options: ReadOptions, channels: int, context: Context
) -> tuple[float | None, Iterable[_Block]]:
    found = file_splits(file, replace(options, cut=channels + 1, label_column=None), context)[0]()
    found = found.with_channels(match_channels(found.channel_names, context.channel_names, file.path))
    if found.steps.shape[1] == 1 < channels and (found.lengths == channels).all():
        return None, [(0, found.steps.reshape(-1, channels), ())]  # a matrix, whose rows were taken for series
    if found.steps.shape[1] != channels:
        raise ValueError(f"{file.path} has {found.steps.shape[1]} channel(s), not {channels}. Use columns=NAMES.")
    parts = np.split(found.steps, found.offsets()[1:])
    return found.sample_rate, [(number, steps, ()) for number, steps in enumerate(parts)]


def _arriving_lines(file: Source | None, options: ReadOptions) -> Iterator[_Lines]:
    """Give the lines that have come so far, less the empty ones: one from a sensor, or thousands from a file."""
    decoder = codecs.getincrementaldecoder(options.encoding or "utf-8")("replace")  # a device prints noise as it boots
    decode, first, rest = io.IncrementalNewlineDecoder(decoder, translate=True).decode, 1, ""
    opened: Any = file.open() if file else nullcontext(getattr(sys.stdin, "buffer", None))
    with opened as stream:
        for text in chain(map(decode, iter(lambda: stream.read1(2**16), b"")) if stream else sys.stdin, ["\n"]):
            *lines, rest = (rest + text).split("\n")
            if len(rest) > 2**24:
                raise ValueError(f"Line {first} of the recording never ends, so this is no table of text.")
            tidied = ((number, CLUTTER.sub("", line).replace("\0", "")) for number, line in enumerate(lines, first))
            yield {number: line for number, line in tidied if line.strip(" \t,;") and not options.skips(number)}
            first += len(lines)


def _holds_numbers(line: str) -> bool:
    cells = re.findall(r'[^\s,;|"]+', _PLOTTED.sub("", line))
    return 3 * sum(map(is_number, cells)) >= len(cells) > 0


class _Stream:
    """Knows the table from its first lines, however they arrive, and turns all its lines into samples."""

    def __init__(
        self, blocks: Iterator[_Lines], path: Path, options: ReadOptions, channels: int, context: Context, rows: int
    ) -> None:
        self.path, self.options, self.channels, self.head, filled = path, options, channels, _Lines(), _Lines()
        while len(filled) < rows and len(self.head) < _LONGEST_BANNER and (block := next(blocks, None)) is not None:
            self.head |= block
            filled |= {number: line for number, line in block.items() if _holds_numbers(line)}
        if not (filled := dict(list(filled.items())[:rows])):
            raise ValueError(f"{path} has no rows of numbers. If it is not UTF-8 text, use encoding=NAME.")
        self.plotted = _PLOTTED.findall([*filled.values()][len(filled) // 2])
        self.delimiter = find_delimiter([_PLOTTED.sub("", line) for line in filled.values()], options)
        widths = {number: len(self.split(line)) for number, line in filled.items()}
        usual = Counter(widths.values()).most_common(1)[0][0]
        body = {number: _PLOTTED.sub("", line) for number, line in filled.items() if widths[number] == usual}
        above = {n: line for n, line in self.head.items() if n < min(body) and len(self.split(line)) >= usual}
        above = {n: line for n, line in above.items() if not line.rstrip().endswith((".", "!")) and not self.plotted}
        text = "\n".join((above | body).get(number, "") for number in range(1, max(body) + 1))
        stated = replace(options, encoding=None, header=options.header if above else bool(options.header))
        table = read_table(Source.of_text(text, path), replace(stated, delimiter=self.delimiter))
        table = replace(table, names=self.plotted, is_archive=False) if len(self.plotted) == table.width else table
        self.width, self.decimal = table.width, table.decimal
        self.header = {number for number in above | body if table.names and number < table.frame.index[0]}
        roles = Roles(table, context)
        layout, numeric = roles.long()[0], positions(roles.having("value", "ticking", "id", "time"))
        self.values, self.time, self.label = layout.values, layout.time, layout.label
        if self.label is None and options.label_column == AUTO:  # a log may begin with rows that have no label
            self.label = next((c.position for c in roles.having("empty") if is_class_name(c.name)), None)
        if channels == len(self.head) == 1 or (len(numeric) == channels and not layout.are_values_stated):
            self.values, self.time = numeric, None  # a single row is the whole recording
        if table.names and not layout.are_values_stated:  # some of the model's names, but not all, are an error
            match_channels(list(map(table.name, self.values)), context.channel_names, path)
        if len(self.values) != channels and not channels == len(self.head) == 1:
            cause = f" has {len(self.values)} column(s) of values in a row, but the model has {channels} channel(s)"
            raise table.refusal(cause, ({"columns": "NAMES"}, "to choose them, by name or by positions such as 1..6"))
        self.clock, self.step, self.last_time = None, 0.0, np.nan
        with suppress(ValueError):  # such times show neither a rate nor a break
            clock = None if self.time is None or len(table) < 3 else read_clock(table, self.time)
            if clock and ((steps := np.diff(clock.times)) > 0).mean() > 0.9:
                self.clock, self.step = clock, usual_step(steps)

    def split(self, line: str) -> list[str]:
        rows = split_lines([_PLOTTED.sub("", line) if self.plotted else line], self.delimiter)
        return next((row.cells for row in rows), [])

    def _parse(self, lines: Iterable[str]) -> tuple[Floats, np.ndarray, list[str]]:
        """Give each line's values, infinite if it is no row of the table; whether the time jumps; and its label."""
        marks, width = (self.decimal, self.options.decimal is not None), self.width
        rows = [(row + [""] * width)[:width] if len(row) <= width else ["x"] * width for row in map(self.split, lines)]
        numbers = (to_number(row[position], *marks) for row in rows for position in self.values)
        values = np.array([np.inf if number is None else number for number in numbers]).reshape(len(rows), -1)
        labels = [] if self.label is None else [row[self.label] for row in rows]
        if not self.clock or self.time is None:
            return values, np.zeros(len(rows), bool), labels
        times = parse_times(pd.Series([row[self.time] for row in rows], dtype=object), self.clock.form)
        before, self.last_time = np.append(self.last_time, times[:-1]), times[-1]
        return values, abs(times + self.clock.periods(before, times, self.step) - before) > GAP * self.step, labels

    def stretches(self, blocks: Iterable[_Lines]) -> Iterator[_Block]:
        skipped = jumped = 0
        try:
            for lines in filter(None, chain([{n: self.head[n] for n in self.head if n not in self.header}], blocks)):
                values, jumps, labels = self._parse(lines.values())
                is_unfit = np.isinf(values) if self.options.missing == "interpolate" else ~np.isfinite(values)
                is_bad = is_unfit.sum(axis=1) > 0
                if is_bad.any() and not skipped:
                    number = list(lines)[is_bad.argmax()]
                    warn(f"{self.path}, line {number}: {shown(lines[number])} is no whole row. Such lines are skipped.")
                breaks = skipped + jumped + np.cumsum(is_bad | jumps)
                skipped, jumped = skipped + int(is_bad.sum()), jumped + int((jumps & ~is_bad).sum())
                edges = np.flatnonzero(np.diff(breaks, prepend=-1))
                for start, stop in zip(edges, [*edges[1:], len(values)], strict=True):
                    rows = slice(start + int(is_bad[start]), stop)
                    yield int(breaks[start]), values[rows].reshape(-1, self.channels), labels[rows]
        finally:
            counts = (skipped, "line(s) skipped"), (jumped, "jump(s) in time")
            if found := [f"{count:,} {what}" for count, what in counts if count]:
                warn(f"{self.path}: {', '.join(found)}. No window spans them.")


def _filled(blocks: Iterable[Floats], path: Path) -> Iterator[Floats]:
    """Hold back the rows that lack a value until they can be interpolated."""
    held, given = None, 0  # the first `given` rows that are held have been given already
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        if (ready := int(np.flatnonzero(~np.isnan(held).any(axis=1)).max(initial=-1)) + 1) > given:
            yield interpolate_missing(held[None, :ready]).reshape(ready, -1)[given:]
            held, given = held[ready - 1 :], 1
        if len(held) > _LONGEST_GAP:
            raise ValueError(f"{path}: {_LONGEST_GAP:,} rows on end lack a value, too many to interpolate.")
    if held is not None and given and len(rest := interpolate_missing(held[None]).reshape(-1, held.shape[1])[1:]):
        yield rest
