"""A prediction takes so many instructions on a Cortex-M4F, once gcc has compiled it at -O2.

The numbers are fitted to an emulator's counts, and tests/deploy/export/test_emulated.py holds them to the C.
"""

from typing import NamedTuple

import numpy as np

from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Indices
from tsinsight.deploy.export.source import Source
from tsinsight.features.quantiles import START, STOP
from tsinsight.features.shapelets import FEATURES_PER_SHAPELET
from tsinsight.features.table import Parts
from tsinsight.features.views import SPECTRUM, VIEW, framing_of, padded_size

BATCH = 8  # shapelets that slide together, at 56 bytes of scratch each
PER_PROBE = 12  # and class
_MOST_UNROLLED = 9  # channels


class _Measure(NamedTuple):
    cell: float  # for one channel
    row: float
    reads: int  # of a prototype's value, in a cell and channel
    cell_in_double: float
    row_in_double: float


_MEASURES = {
    "dtw": _Measure(17, 28, 1, 200, 50),
    "adtw": _Measure(18, 28, 1, 262, 55),
    "wdtw": _Measure(29, 52, 1, 262, 55),
    "msm": _Measure(46, 31, 2, 478, 0),
    "twe": _Measure(41, 45, 2, 560, 50),
    "erp": _Measure(22, 45, 1, 318, 1600),
}


def of_input(preprocessor: Preprocessor, values: int) -> float:
    """Each value is checked, and measured if it is to be normalised."""
    return 150 + values * (46 if preprocessor.normalize else 7.5)


def of_reading(preprocessor: Preprocessor) -> float:
    """A value is read in place, as often as it is needed."""
    return 10 + 2 * preprocessor.normalize + 17 * preprocessor.derivative


def of_alignments(
    source: Source, measure: str, preprocessor: Preprocessor, steps: int, lengths: Indices, channels: int
) -> float:
    """Count a query of so many `steps` against prototypes of these `lengths`."""
    costs, together = _MEASURES[measure], int(source.constants["ALIGNED_CHANNELS"])
    cell, row = (costs.cell_in_double, costs.row_in_double) if "DOUBLE" in source.options else costs[:2]
    cell += costs.reads * (together - 1) * (4.5 if together <= _MOST_UNROLLED else 5.6)
    cell += costs.reads * together * (2.7 if source.is_int16 else 0)
    row += together * (of_reading(preprocessor) + (4 if together > _MOST_UNROLLED else 0))
    if "DELETIONS" in source.options:
        row += together * (420 if "DOUBLE" in source.options and measure == "erp" else 15)

    # The band reaches `behind` and `ahead` of the diagonal, and leaves a triangle out on either side.
    radius = int(source.constants["RADIUS"])
    below = np.maximum(0, steps - 1 - radius - np.maximum(0, steps - lengths)).astype(np.float64)
    above = np.maximum(0, lengths - 1 - radius - np.maximum(0, lengths - steps)).astype(np.float64)
    cells = steps * lengths - (below * (below + 1) + above * (above + 1)) / 2
    return channels // together * float((cell * cells + row * steps + 40).sum())


class Work(NamedTuple):
    """Parts with the same number share one piece of work, such as a view or a sort. It is done if any is kept."""

    numbers: Indices  # (parts,)
    amounts: Floats  # (parts,), the whole cost of each part's piece

    @property
    def total(self) -> float:
        return float(self.amounts[np.unique(self.numbers, return_index=True)[1]].sum())


def of_parts(parts: Parts, outputs: int, is_int16: bool, preprocessor: Preprocessor, steps: int) -> list[Work]:
    """Say what the parts cost a query of so many `steps`: for sources, views, windows or sorts, and themselves."""
    views, shapelets = np.r_[parts.shapelets[:, VIEW], parts.quantiles[:, VIEW]], len(parts.shapelets)
    channels, bands, kinds, widths = parts.own_views.T.astype(np.intp)
    sizes, (frames, taper, edges) = parts.view_sizes[views], framing_of(parts.length)

    reading = of_reading(preprocessor)
    channel = parts.length * (reading + 12 if steps == parts.length else 2 * reading + 40)
    highest = int(bands.max(initial=0))
    frame = len(taper) * (reading + 52) + _of_power(len(taper)) + 36 * highest + 4 * edges[highest]
    sources = np.where(bands, frames * frame, channel)

    points = np.where(bands, frames, parts.length)
    smoothed = 90 + np.where(widths > 1, 10 * points + 14 * widths, 5 * points) + 7 * kinds * sizes
    viewing = np.where(kinds == SPECTRUM, _of_power(padded_size(parts.length)) + 9 * sizes + 4 * points, smoothed)

    strides = np.maximum(1, widths // 3)[:shapelets]
    windows = (sizes[:shapelets] - 1) // strides + 1
    padding = 6 * sizes[:shapelets] + 33 * widths[:shapelets]
    batches = (
        np.arange(shapelets) - (np.arange(shapelets) - np.searchsorted(views[:shapelets], views[:shapelets])) % BATCH
    )
    # Neighbours in the table share a sort.
    intervals = parts.quantiles[:, [VIEW, START, STOP]]
    sorts = shapelets + np.cumsum(np.diff(intervals, axis=0, prepend=-1).any(axis=1))
    counts = intervals[:, 2] - intervals[:, 1]
    sorting = 21 + counts * (27 + 6.3 * np.maximum(0, np.ceil(np.log2(counts)) - 2))

    feature = 8 + outputs * (5.5 if is_int16 else 3.5)
    own = np.r_[48 * windows + 190 + FEATURES_PER_SHAPELET * feature, np.full(len(counts), 18 + feature)]
    return [
        Work(2 * channels + (bands > 0), sources.astype(np.float64)),
        Work(views.astype(np.intp), viewing.astype(np.float64)),
        Work(np.r_[batches, sorts], np.r_[59 * windows + padding, sorting]),
        Work(np.arange(len(parts)), own.astype(np.float64)),
    ]


def of_head(classes: int, compared: int, components: int) -> float:
    return 20 * classes + compared * (20 + 5 * components + 6 * classes)


def _of_power(size: int) -> float:
    """An FFT takes its input in bit-reversed order."""
    return size * (52 + 12 * np.log2(max(size, 1)))
