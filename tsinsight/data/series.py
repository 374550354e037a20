"""The one form that series have inside the package."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Reals: TypeAlias = NDArray[np.floating]  # float32 or float64
Indices: TypeAlias = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class SeriesSet:
    """Series as a C-ordered (n, longest, channels) array, padded at the end with NaN."""

    values: Floats
    lengths: Indices

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def longest(self) -> int:
        return self.values.shape[1]

    @property
    def channels(self) -> int:
        return self.values.shape[2]

    @cached_property
    def shortest(self) -> int:
        return int(self.lengths.min())

    def __getitem__(self, rows: Indices | slice) -> "SeriesSet":
        if isinstance(rows, slice) and rows == slice(0, len(self.values)):  # as the one tile of a small job asks
            return self
        lengths = self.lengths[rows]
        return SeriesSet(np.ascontiguousarray(self.values[rows, : lengths.max()]), lengths)


def to_user_layout(values: Floats) -> Floats:
    """(n, length) for one channel, else (n, length, channels)."""
    return values[:, :, 0] if values.shape[2] == 1 else values


def concatenate(first: SeriesSet, second: SeriesSet) -> SeriesSet:
    values = np.full((len(first) + len(second), max(first.longest, second.longest), first.channels), np.nan)
    values[: len(first), : first.longest] = first.values
    values[len(first) :, : second.longest] = second.values
    return SeriesSet(values, np.concatenate([first.lengths, second.lengths]))
