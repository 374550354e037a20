"""A clock measures time as a user would wait it: without compilation, and without the benefit of shared work."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import event

Result = TypeVar("Result")


class _CompilerTime(event.Listener):
    """This counts the time in which any thread compiles kernels, or loads them from the cache."""

    def __init__(self) -> None:
        self.seconds = self._since = 0.0
        self._depth = 0
        self._lock = threading.Lock()

    def on_start(self, _: Any) -> None:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self._since = time.perf_counter()

    def on_end(self, _: Any) -> None:
        with self._lock:
            if self._depth == 1:
                self.seconds += time.perf_counter() - self._since
            self._depth = max(0, self._depth - 1)

    def stopped_clock(self) -> float:
        """Return the seconds of a clock that stands still while kernels compile."""
        with self._lock:
            return (self._since if self._depth else time.perf_counter()) - self.seconds


_COMPILER = _CompilerTime()
event.register("numba:compiler_lock", _COMPILER)


class Clock:
    """A clock times work. A result that is reused is charged again, at the time that it first took."""

    def __init__(self) -> None:
        self._charged = 0.0
        self._results: dict[Any, tuple[Any, float]] = {}

    def measure(self, work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
        start = _COMPILER.stopped_clock() + self._charged
        result = work(*arguments)
        return result, _COMPILER.stopped_clock() + self._charged - start

    def forget(self) -> None:
        """Shared results refer back to their clock, so they would stay in memory until Python looks for cycles."""
        self._results.clear()

    def shared(self, key: Any, work: Callable[..., Result], *arguments: Any) -> Result:
        if key in self._results:
            self._charged += self._results[key][1]
        else:
            self._results[key] = self.measure(work, *arguments)
        return self._results[key][0]
