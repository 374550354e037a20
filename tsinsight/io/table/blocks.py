"""Parses the blocks of a large long table: by pandas, or by `split_rows` where a row needs a closer look."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tsinsight.io.sources import RawBlock
from tsinsight.io.table.frame_rows import FrameRows
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import Layout
from tsinsight.io.table.rows import TextRows, split_rows
from tsinsight.io.table.times import ISO_DATE
from tsinsight.io.values import MISSING_MARKS

_MISSING = sorted({spelling for mark in MISSING_MARKS for spelling in (mark, mark.upper(), mark.title())} | {"NaN"})
_PLAIN_ID = re.compile(r"0|[1-9][0-9]{0,11}")
# Before 3.1, pandas' usual parser could miss the last bit of a number with more than 15 digits.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)


class BlockParser:
    def __init__(self, head: TextRows, layout: Layout) -> None:
        self._head, self._layout, self._keys = head, layout, sorted(layout.key_columns())
        # Ids that are plain numbers parse faster as such. Other keys keep their spelling.
        ids = {position for position in layout.series if all(map(_PLAIN_ID.fullmatch, set(head.column(position))))}
        texts = {*layout.series} - ids | {layout.label, layout.group} - {None}
        self._settings: dict[str, object] = {
            "sep": r"\s+" if head.delimiter == " " else head.delimiter,
            # Without keys, only its text tells a row of missing values from an empty line.
            "na_values": {key: [""] for key in self._keys}
            | {p: _MISSING if self._keys else [""] for p in layout.values},
            "decimal": layout.decimal,
        } | ({} if _IS_EXACT else {"float_precision": "round_trip"})
        # A first row of our own makes pandas refuse wider ones, and sets each column's type, faster than `dtype` does.
        model = ["x" if position in texts else "0" for position in range(head.width)]
        if layout.time is not None and ISO_DATE.match(date := head.column(layout.time)[0]):
            model[layout.time] = date
            self._settings |= {"parse_dates": [layout.time], "date_format": "ISO8601"}
        self._first_row = f"{head.delimiter.join(model)}\n".encode()

    def __call__(self, block: RawBlock) -> Grid:
        head = self._head
        if (above := head.line_numbers[0] - block.first_line) > 0:
            block = RawBlock(head.line_numbers[0], block.data.split(b"\n", above)[-1], block.lines - above)
        if (grid := self._by_pandas(block)) is not None:
            return grid
        if rows := replace(split_rows(block.decoded(), head.path, head.delimiter), names=head.names):
            rows.require_width(head.width)
        return rows.without_headers()

    def _by_pandas(self, block: RawBlock) -> FrameRows | None:
        data, delimiter, values = block.data, self._head.delimiter.encode(), self._layout.values
        for ending in (b";", delimiter):
            if ending in data and (ending != delimiter or data[-1000:].rstrip(b"\r\n").endswith(ending)):
                data = data.replace(ending + b"\n", b"\n").replace(ending + b"\r", b"\r").removesuffix(ending)
        try:
            frame = pd.read_csv(
                io.BytesIO(self._first_row + data),
                header=None,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=delimiter != b"\t" and (b'"' in data or delimiter + b" " in data[:1000]),
                low_memory=False,
                engine="c",
                **self._settings,
            ).iloc[1:]
        except ValueError:
            return None
        kinds = [dtype.kind for dtype in frame.dtypes]
        if len(frame) != block.lines or any(kinds[position] not in "iuf" for position in values):
            return None
        lines: range | np.ndarray = range(block.first_line, block.first_line + block.lines)
        if frame[values[0]].hasnans:
            is_row = frame[[*self._keys, *values]].notna().any(axis=1).to_numpy()
            frame, lines = frame[is_row], block.first_line + np.flatnonzero(is_row)
        return FrameRows(self._head.path, frame, lines, self._head.names, "line")  # type: ignore[arg-type]
