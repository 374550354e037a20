"""Two rules turn a stream's classified windows into events."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Indices

LEAST_LEAD = 1e-4  # a smaller one may be rounding, which must not settle where a stretch begins


@dataclass(frozen=True)
class Event:
    """The samples from `start` to before `end`, counted from the stream's first, are one of the class `label`."""

    start: int
    end: int
    label: Any
    typicality: float


class Window(NamedTuple):
    start: int
    code: int  # its class
    typicality: float
    is_rejected: bool
    doubt: float  # ranks overlapping windows
    probabilities: Floats | None  # only states need them


class Occurrences:
    """The best of a run of overlapping windows is an event.

    A window waits, and one with less doubt that starts within three quarters of a window takes its place.
    """

    def __init__(self, window: int, labels: list[Any], is_ignored: list[bool]) -> None:
        self._window, self._labels, self._is_ignored = window, labels, is_ignored
        self.free_from = 0  # a window that starts before this overlaps an event, and need not be classified
        self.pending: Window | None = None

    def settle(self, start: int) -> list[Event]:
        """Release the pending event, once the window at `start` shares too little with it to be the same one."""
        if self.pending is None or 4 * (start - self.pending.start) <= 3 * self._window:
            return []
        self.free_from = self.pending.start + self._window
        return self.finish(start)

    def add(self, window: Window) -> list[Event]:
        is_better = self.pending is None or window.doubt < self.pending.doubt
        if is_better and not window.is_rejected and not self._is_ignored[window.code]:
            self.pending = window
        return []

    def finish(self, samples: int) -> list[Event]:
        best, self.pending = self.pending, None
        if best is None:
            return []
        return [Event(best.start, best.start + self._window, self._labels[best.code], best.typicality)]


class States:
    """Page's cumulative sum says when another class has led for long enough, and since when.

    A lead starts anew whenever it falls to 0. Once a lead times the hop reaches half a window, that class takes over,
    from the middle of the window at which its lead began.

    It keeps three numbers a class, whatever the hop. Arrays are replaced, never changed, so a shallow copy is a backup.
    """

    free_from = 0
    _leads: Floats  # each class's probability less the state's, summed over its run of windows
    _runs: Indices  # the number of those windows
    _sums: Floats  # of their typicality

    def __init__(self, window: int, hop: int, labels: list[Any], is_ignored: list[bool]) -> None:
        self._window, self._hop, self._labels, self._is_ignored = window, hop, labels, is_ignored
        self.code = -1  # the present state
        self._start, self._windows, self._typicality = 0, 0, 0.0  # of the present stretch; the last is a sum
        self._forget_rivals()

    def settle(self, start: int) -> list[Event]:
        return []

    def add(self, window: Window) -> list[Event]:
        assert window.probabilities is not None
        if self.code < 0:
            self.code = window.code
        self._windows += 1
        self._typicality += window.typicality
        leads = self._leads + (window.probabilities - window.probabilities[self.code])
        is_ahead = leads > LEAST_LEAD
        self._leads, self._runs = leads * is_ahead, (self._runs + 1) * is_ahead
        self._sums = (self._sums + window.typicality) * is_ahead
        rival = int(self._leads.argmax())
        # The margin keeps a lead that is a whole number of windows, as votes give, clear of rounding.
        if 2 * self._hop * self._leads[rival] < 0.999 * self._window:
            return []

        run, events = int(self._runs[rival]), []
        if 2 * self._hop * (self._windows - run) >= self._window:  # else the stream's first guess was wrong
            change = window.start - (run - 1) * self._hop + (self._window - self._hop) // 2
            self._windows, self._typicality = self._windows - run, self._typicality - self._sums[rival]
            events = self.finish(change)
            self._start, self._windows, self._typicality = change, run, float(self._sums[rival])
        self.code = rival
        self._forget_rivals()
        return events

    def finish(self, samples: int) -> list[Event]:
        if self.code < 0 or self._is_ignored[self.code]:
            return []
        typicality = float(np.clip(self._typicality / self._windows, 0, 1))
        return [Event(self._start, samples, self._labels[self.code], typicality)]

    def _forget_rivals(self) -> None:
        self._leads = self._sums = np.zeros(len(self._labels))
        self._runs = np.zeros(len(self._labels), np.intp)
