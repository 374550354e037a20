"""What the engine computes: a measure, within a band, in a precision."""

import math
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np

from tsinsight.data.series import Floats, SeriesSet

Precision: TypeAlias = type[np.float32] | type[np.float64]
# A NamedTuple of a measure's constants, whose methods replace the hooks in recurrence.py.
Recurrence: TypeAlias = tuple[object, ...]

_LARGEST_IN_FLOAT32 = 1e25  # leaves room for a sum along any path


@dataclass(frozen=True)
class Measure(ABC):
    """An elastic measure. A subclass's fields are its parameters, each a number by now."""

    is_dtw_with_penalties: ClassVar[bool] = False  # never below DTW, so its bounds and its float32 screen hold
    has_paths: ClassVar[bool] = False  # it sums squares along a warping path, so a series can be moved to lower it
    shuns_warping: ClassVar[bool] = False  # so far-off cells often cost more than the diagonal, and matrices skip them
    aligns_channels_apart: ClassVar[bool] = False  # and adds the totals; `lay_out` gives each channel an equal run
    added_steps: ClassVar[tuple[int, int]] = (0, 0)  # those that `lay_out` puts before and after a series
    signed: ClassVar[tuple[str, ...]] = ()  # the parameters that may be negative
    tuned: ClassVar[str] = ""  # the parameter that may be "auto"; `candidates` and `levels` then say how to search it
    is_concave: ClassVar[bool] = False  # whether `levels` are concave in that parameter

    @abstractmethod
    def recurrence(self, precision: Precision, longest: int) -> Recurrence:
        """The measure as one thread's kernels take it, for series of up to `longest` steps."""

    def lay_out(self, series: SeriesSet) -> SeriesSet:
        """The series with any extras after each step's channels."""
        return series

    def in_frame(self, centre: Floats, scale: float) -> Self:
        """The measure that gives `scale` times the distances, on values less `centre` and times `scale`."""
        return self

    def least_weight(self, longest: int) -> float:
        """A factor by which the last cell is never below DTW's, for series of up to `longest` steps."""
        return float(self.is_dtw_with_penalties)

    def candidates(self, series: SeriesSet) -> Floats:
        """The values of the tuned parameter that "auto" tries, rising."""
        return np.empty(0)

    def levels(self, distances: Floats, series: SeriesSet) -> Floats:
        """Distances among `series`, in the same order but never falling as the tuned parameter rises; else NaN."""
        return np.full_like(distances, np.nan)

    def longest_in_float32(self) -> float:
        """The longest series for which float32 holds all costs, on values of about 1,000."""
        return math.inf if all(np.abs(value).max() < _LARGEST_IN_FLOAT32 for value in astuple(self)) else 0


@dataclass(frozen=True)
class Alignment:
    measure: Measure
    radius: int | None
    precision: Precision = np.float64
