"""Two forms of text that hold several channels without being tables."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from tsinsight.io.options import ReadOptions
from tsinsight.io.recordings import Recordings, Tags, from_padded
from tsinsight.io.sources import Block, content_lines
from tsinsight.io.values import is_text, parse_channels

_NUMBERS = r"[ \t]*[-+.\d](?:[-+.\deE,; \t]|nan|NaN)*+"
_TSLEARN_LINE = re.compile(rf"\s*(?=[^|\n]*\d \S){_NUMBERS}(\|{_NUMBERS})+(\n|$)")
# A word on a line of its own above rows of numbers, twice in a row.
_TWO_BLOCKS = re.compile(rf"(\s*+[^\W\d][^\n,;\t]*+\n\s*(?:{_NUMBERS}\n){{2,}}+){{2}}")
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


def is_tslearn_text(text: str) -> bool:
    return bool(_TSLEARN_LINE.match(text))


def is_block_text(text: str) -> bool:
    """A header that is repeated names several columns, and so is told from a label."""
    if not _TWO_BLOCKS.match(text + "\n"):
        return False
    label, first_row = [line.strip() for line in text.lstrip().split("\n", 50) if line.strip()][:2]
    return len(label.split()) != len(_SEPARATOR.split(first_row)) or len(label.split()) == 1


def read_tslearn_text(text: Block, path: Path, options: ReadOptions) -> Recordings:
    """A series a line, with a bar between its channels, as tslearn's save_time_series_txt writes."""
    line_numbers, lines = zip(*content_lines(text, ()), strict=True)
    series = [[",".join(channel.split()) for channel in line.split("|")] for line in lines]
    return from_padded(parse_channels(series, path, line_numbers), path, options.missing, line_numbers)


def read_block_text(text: Block, path: Path, options: ReadOptions) -> Recordings:
    """For each series its label on a line of its own, and then a time step a line."""
    line_numbers, lines = zip(*content_lines(text, ()), strict=True)
    rows = [_SEPARATOR.split(line.rstrip(",;")) for line in lines]
    starts = [place for place, cells in enumerate(rows) if is_text(cells[0])]
    series = []
    for start, stop in pairwise([*starts, len(rows)]):
        widths = np.array([len(cells) for cells in rows[start + 1 : stop]])
        if not len(widths) or widths.min() != widths.max():
            raise ValueError(
                f"{path}, line {line_numbers[start]}: this label must be followed by rows of numbers of one length. "
                "--skip-rows N..N passes over line N."
            )
        series.append(list(map(",".join, zip(*rows[start + 1 : stop], strict=True))))
    label_lines = [line_numbers[start] for start in starts]
    recordings = from_padded(parse_channels(series, path, label_lines), path, options.missing, label_lines)
    labels = Tags([lines[start] for start in starts], "the line above each block")
    return replace(recordings, labels=None if options.label_column is None else labels)
