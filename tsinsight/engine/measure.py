"""What the engine computes: a measure, within a band, in a precision."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np

Precision: TypeAlias = type[np.float32] | type[np.float64]
# A NamedTuple of a measure's constants, whose methods replace the hooks in recurrence.py.
Recurrence: TypeAlias = tuple[object, ...]


@dataclass(frozen=True)
class Measure(ABC):
    """An elastic measure. A subclass's fields are its parameters, each a number by now."""

    never_below_dtw: ClassVar[bool] = False  # so DTW's lower bounds can prune a search
    has_paths: ClassVar[bool] = False  # it sums squares along a warping path, so a series can be moved to lower it

    @abstractmethod
    def recurrence(self, precision: Precision) -> Recurrence:
        """The measure as the kernels take it."""

    def scaled(self, factor: float) -> Self:
        """The measure that gives `factor` times the distances on `factor` times the values. Pruning needs it."""
        return self


@dataclass(frozen=True)
class Alignment:
    measure: Measure
    radius: int | None
    precision: Precision = np.float64
