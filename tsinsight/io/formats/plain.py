"""Formats that are no tables, and name no arrays: WAV, Edge Impulse's JSON, tslearn's text, and labelled blocks."""

import io
import json
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tsinsight.io.cells import is_text, parse_channels
from tsinsight.io.formats.npz import one_error
from tsinsight.io.options import ReadOptions
from tsinsight.io.recordings import Recordings, Tags, from_padded
from tsinsight.io.sources import Source, content_lines
from tsinsight.support.limits import require_memory

_NUMBERS = r"[ \t]*[-+.\d](?:[-+.\deE,; \t]|nan|NaN)*+"
_TSLEARN_LINE = re.compile(rf"\s*(?=[^|\n]*\d \S){_NUMBERS}(\|{_NUMBERS})+(\n|$)")
# A word on a line of its own above rows of numbers, twice in a row.
_TWO_BLOCKS = re.compile(rf"(\s*+[^\W\d][^\n,;\t]*+\n\s*(?:{_NUMBERS}\n){{2,}}+){{2}}")
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


def is_tslearn_text(text: str) -> bool:
    return bool(_TSLEARN_LINE.match(text))


def may_be_blocks(start: str) -> bool:
    return bool(re.match(r"\s*+[^\W\d][^\n,;\t]*+\n", start))


def is_block_text(text: str) -> bool:
    """A header that is repeated names several columns, and so is told from a label."""
    if not _TWO_BLOCKS.match(text + "\n"):
        return False
    label, first_row = [line.strip() for line in text.lstrip().split("\n", 50) if line.strip()][:2]
    return len(label.split()) != len(_SEPARATOR.split(first_row)) or len(label.split()) == 1


def read_tslearn_text(source: Source, options: ReadOptions) -> Recordings:
    """A series a line, with a bar between its channels, as tslearn's save_time_series_txt writes."""
    path = source.path
    line_numbers, lines = zip(*content_lines(source.text(options), ()), strict=True)
    series = [[",".join(channel.split()) for channel in line.split("|")] for line in lines]
    return from_padded(parse_channels(series, path, line_numbers), path, options.missing, line_numbers)


def read_block_text(source: Source, options: ReadOptions) -> Recordings:
    """For each series its label on a line of its own, and then a time step a line."""
    path = source.path
    line_numbers, lines = zip(*content_lines(source.text(options), ()), strict=True)
    rows = [_SEPARATOR.split(line.rstrip(",;")) for line in lines]
    starts = [place for place, cells in enumerate(rows) if is_text(cells[0])]
    series = []
    for start, stop in pairwise([*starts, len(rows)]):
        widths = np.array([len(cells) for cells in rows[start + 1 : stop]])
        if not len(widths) or widths.min() != widths.max():
            raise ValueError(f"{path}, line {line_numbers[start]}: rows of numbers of one length must follow a label.")
        series.append(list(map(",".join, zip(*rows[start + 1 : stop], strict=True))))
    label_lines = [line_numbers[start] for start in starts]
    recordings = from_padded(parse_channels(series, path, label_lines), path, options.missing, label_lines)
    labels = Tags([lines[start] for start in starts], "the line above each block")
    return replace(recordings, labels=None if options.label_column is None else labels)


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
