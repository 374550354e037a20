"""Formats that are no tables, and name no arrays: .ts, tslearn's text, labelled blocks, WAV and Edge Impulse's JSON."""

import io
import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from tsinsight.io.cells import is_number, is_text, require_room, to_number
from tsinsight.io.formats.npz import one_error
from tsinsight.io.labels import BLANK_ADVICE, whole_number
from tsinsight.io.options import ReadOptions
from tsinsight.io.recordings import Recordings, Tags, from_padded
from tsinsight.io.sources import Source, content_lines
from tsinsight.io.text import shown
from tsinsight.support.limits import require_memory

_NUMBERS = r"[ \t]*[-+.\d](?:[-+.\deE,; \t]|nan|NaN)*+"
TSLEARN_LINE = re.compile(rf"\s*(?=[^|\n]*\d \S){_NUMBERS}(\|{_NUMBERS})+(\n|$)")
_WORD = r"\s*+[^\W\d][^\n,;\t]*+\n"  # on a line of its own
_TWO_BLOCKS = re.compile(rf"({_WORD}\s*(?:{_NUMBERS}\n){{2,}}+){{2}}")
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_STAMPED_VALUE = re.compile(r"\(([^(),]*),([^(),]*)\)")
_FLAGS = ("timestamps", "classlabel", "targetlabel", "univariate", "equallength")


def read_channels(series: dict[int, list[str]], path: Path, options: ReadOptions) -> Recordings:
    """Read series that have a comma-separated text for each channel, and go by the number of their line."""
    lengths, lines = [max(text.count(",") + 1 for text in texts) for texts in series.values()], list(series)
    longest, channels = max(lengths), len(series[lines[0]])
    require_room(len(series) * channels, longest, f"{path}, line {lines[lengths.index(longest)]}")
    values = np.full((len(series), longest, channels), np.nan)
    for row, (line, texts) in enumerate(series.items()):
        if len(texts) != channels:
            raise ValueError(f"{path}, line {line}: this series has {len(texts)} channel(s), the first {channels}.")
        for channel, text in enumerate(texts):
            cells = text.split(",")
            try:
                values[row, : len(cells), channel] = np.array(text.replace("_", "x").split(","), np.float64)
            except ValueError:
                numbers = list(map(to_number, cells))
                if None in numbers:
                    cell = shown(cells[numbers.index(None)].strip())
                    raise ValueError(f"{path}, line {line}: {cell} is not a number, nor a missing value.") from None
                values[row, : len(cells), channel] = numbers
    return from_padded(values, path, options.missing, lines)


def _drop_stamps(channel: str, place: str, notes: list[str]) -> str:
    """Give the values of "(time,value),(time,value)" in the order of time, or of the line if these are no times."""
    if not (pairs := _STAMPED_VALUE.findall(channel)) or _STAMPED_VALUE.sub("", channel).strip(", \t"):
        raise ValueError(f"{place}: with @timeStamps true, each value is written as (time,value).")
    stamps, times = [stamp.strip() for stamp, _ in pairs], np.arange(len(pairs), dtype=float)
    with suppress(ValueError):
        times = np.array(stamps, float if is_number(stamps[0]) else "datetime64[us]").astype(float)
    if not (steps := np.diff(times[order := np.argsort(times)])).all():
        raise ValueError(f"{place}: the time {shown(stamps[order[steps.argmin()]])} repeats within the series.")
    if len(steps) and steps.max() > 1.2 * steps.min() and not notes:
        notes.append(f"{place}: the time stamps are unevenly spaced; only their order is used.")
    return ",".join(pairs[step][1] for step in order)


def read_ts(source: Source, options: ReadOptions) -> Recordings:
    """The format of aeon and sktime: tags, then a series a line, with channels and label parted by colons."""
    path, lines, tags = source.path, content_lines(source.text(options), ("#", "%")), dict[str, list[str]]()
    for number, line in lines:
        tag, *words = line.lower().split()
        if tag == "@data" and not words:
            break
        if tag[0] != "@" or (tag[1:] in _FLAGS and words[:1] not in (["true"], ["false"])):
            raise ValueError(f"{path}, line {number}: expected a tag, such as @data, but found {shown(line)}.")
        tags[tag[1:]] = words
    is_stamped, has_classes, has_targets, is_flat, is_equal = (tags.get(flag, [""])[0] == "true" for flag in _FLAGS)
    if has_targets and options.label_column is not None:
        raise ValueError(f"{path} holds regression targets, not classes. Use label_column=None for its series alone.")
    if "classlabel" not in tags and "targetlabel" not in tags:
        raise ValueError(f"{path} has no @classLabel line to say whether its series end with a label.")
    declared = tags.get("classlabel", [])[1:]
    classes = {*declared, *map(whole_number, declared), "?" if options.is_partly_labelled else None} - {None}
    channels, length = (max(0, whole_number("".join(tags.get(tag, []))) or 0) for tag in ("dimensions", "serieslength"))

    series, labels, notes = dict[int, list[str]](), [], list[str]()
    for number, line in lines:
        place, texts = f"{path}, line {number}", re.split(r":(?![^()]*\))", line) if is_stamped else line.split(":")
        if has_classes or has_targets:
            labels.append(label := texts.pop().strip())
            if not texts or not label:
                raise ValueError(f"{place}: the series does not end with :label. Is the file cut off?")
            if declared and whole_number(label) not in classes and not classes.issuperset(label.lower().split()):
                advice = f" {BLANK_ADVICE}" if label == "?" else ""
                raise ValueError(f"{place}: the label {shown(label)} is not among those of @classLabel.{advice}")
        elif len(texts) > 1 and not texts[-1].strip():  # aeon writes the colon even without a label
            texts.pop()
        if (stated := 1 if is_flat else channels) and len(texts) != stated:
            raise ValueError(f"{place}: this series has {len(texts)} channel(s), but the tags state {stated}.")
        series[number] = [_drop_stamps(channel, place, notes) for channel in texts] if is_stamped else texts
        for count in (channel.count(",") + 1 for channel in series[number] if is_equal):
            if count != (length := length or count):
                raise ValueError(f"{place}: found {count} values, but @equalLength calls for {length}.")
    if not series:
        raise ValueError(f"{path} holds no series after a @data line. It may be cut off.")
    found = read_channels(series, path, options)
    return replace(found, labels=Tags(labels) if has_classes and options.label_column else None, notes=notes)


def read_tslearn_text(source: Source, options: ReadOptions) -> Recordings:
    """A series a line, with a bar between its channels, as tslearn's save_time_series_txt writes."""
    lines = content_lines(source.text(options), ())
    series = {number: [",".join(channel.split()) for channel in line.split("|")] for number, line in lines}
    return read_channels(series, source.path, options)


def has_blocks(source: Source, start: str, options: ReadOptions) -> bool:
    """A header that is repeated names several columns, and so is told from a label."""
    if not re.match(_WORD, start) or not _TWO_BLOCKS.match(source.text(options, 5000) + "\n"):
        return False
    (_, label), (_, first_row), *_ = content_lines(start, ())
    return len(label.split()) != len(_SEPARATOR.split(first_row)) or len(label.split()) == 1


def read_block_text(source: Source, options: ReadOptions) -> Recordings:
    """For each series its label on a line of its own, and then a time step a line."""
    numbers, lines = zip(*content_lines(source.text(options), ()), strict=True)
    rows, series = [_SEPARATOR.split(line.rstrip(",;")) for line in lines], {}
    starts = [place for place, cells in enumerate(rows) if is_text(cells[0])]
    for start, stop in pairwise([*starts, len(rows)]):
        if len(set(map(len, block := rows[start + 1 : stop]))) != 1:
            raise ValueError(
                f"{source.path}, line {numbers[start]}: rows of numbers of one length must follow a label."
            )
        series[numbers[start]] = list(map(",".join, zip(*block, strict=True)))
    labels = Tags([lines[start] for start in starts], "the line above each block")
    return replace(read_channels(series, source.path, options), labels=labels if options.label_column else None)


def read_wav(source: Source, options: ReadOptions) -> Recordings:
    """Whole numbers are scaled to between -1 and 1, so that clips of any depth compare."""
    from scipy.io import wavfile

    require_memory(9 * source.size, f"Reading {source.path}")
    with source.open() as stream, one_error(source.path, ".wav"):
        rate, sound = wavfile.read(io.BytesIO(stream.read()))
        values = sound.reshape(1, len(sound), -1).astype(np.float64)
    if sound.dtype.kind in "iu":
        values = values / 2.0 ** (8 * sound.itemsize - 1) - (sound.dtype.kind == "u")
    return replace(from_padded(values, source.path, options.missing), sample_rate=float(rate))


def read_edge_impulse(source: Source, options: ReadOptions) -> Recordings:
    text = source.text(options)
    try:
        payload = json.loads(text)["payload"]
        names = [str(sensor["name"]) for sensor in payload["sensors"]]
        values = np.array(payload["values"], np.float64).reshape(1, len(payload["values"]), len(names))
        rate = float(f"{1000 / payload['interval_ms']:.6g}") if payload.get("interval_ms") and values.size else None
    except (ValueError, LookupError, TypeError, RecursionError):
        values = np.empty((0, 0, 0))
    if not values.size:
        raise ValueError(f"{source.path} is not JSON as Edge Impulse exports it. Pass other JSON as a DataFrame.")
    return replace(from_padded(values, source.path, options.missing), channel_names=names, sample_rate=rate)
