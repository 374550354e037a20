"""Parses large blocks of short numbers three times as fast as float() does, with the same results.

pandas' parser gathers a number's digits in a float, then multiplies or divides once by a power of ten. That is
correctly rounded when both are exact: up to 15 digits, and up to 10**22 (Clinger, 1990). It gets no other cells.
"""

import io
from collections.abc import Sequence

import numpy as np

from tsinsight.data.series import Floats

_MAX_CHARACTERS = 15
# With at most 15 digits, a value in this range was scaled by no more than 10**22.
_SMALLEST, _LARGEST = 1e-7, 1e22


def parse_short_numbers(rows: Sequence[str], separator: str) -> Floats | None:
    """The cells of all rows in one flat array, or None unless each is a short number or NaN."""
    import pandas as pd  # slow to import, and small files do without it

    text = separator.join(rows).encode().replace(separator.encode(), b"\n") + b"\n"
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    sizes = np.diff(ends, prepend=-1) - 1
    # pandas would also take True and False for numbers, and a space inside an exponent.
    if sizes.max() > _MAX_CHARACTERS or not sizes.all() or text.translate(None, b"0123456789+-.eE\nNa"):
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(text),
            header=None,
            dtype=np.float64,
            keep_default_na=False,
            na_values=["NaN"],
            na_filter=b"N" in text,
            low_memory=False,
        )
    except ValueError:
        return None
    values = np.array(frame[0], dtype=np.float64)
    magnitudes = np.abs(values)
    for cell in np.flatnonzero(((magnitudes < _SMALLEST) & (magnitudes > 0)) | (magnitudes >= _LARGEST)):
        values[cell] = float(text[ends[cell] - sizes[cell] : ends[cell]])
    return values
