"""What lets a large table be read on several threads, in little more memory than its result."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import numpy as np

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_THREADS = 4  # each holds a block, and more would mostly wait for the interpreter


def map_in_order(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """As `map`, on threads. Only a few items are taken ahead, and a single one starts no thread."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    threads = min(
        _MOST_THREADS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if len(first) < 2 or threads == 1:
        yield from map(work, chain(first, remaining))
        return
    # Once glibc has freed this much in one piece, it reuses smaller buffers in place of mapping each anew.
    # That spares most page faults, and a fifth of the time.
    np.empty(2**24, np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[_Result]] = deque(pool.submit(work, first.pop(0)) for _ in range(2))
        for item in remaining:
            waiting.append(pool.submit(work, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class GrowingArray:
    """A flat array that grows in place, where joining a list of blocks would hold everything twice."""

    def __init__(self, expected: int = 0) -> None:
        """Room for the `expected` size is set aside at once. What is never written takes no memory."""
        self._array, self._size, self._expected = np.empty(0, np.uint8), 0, expected

    @property
    def nbytes(self) -> int:
        return self._size * self._array.itemsize

    def append(self, block: np.ndarray) -> None:
        start, self._size = self._size, self._size + block.size
        if (wider := np.promote_types(self._array.dtype, block.dtype)) != self._array.dtype or not start:
            self._array, narrower = np.empty(max(self._size, self._expected), wider), self._array
            self._array[:start] = narrower[:start]
        if self._size > len(self._array):
            self._array.resize(self._size + self._size // 8, refcheck=False)
        self._array[start : self._size] = block.ravel()

    def finish(self) -> np.ndarray:
        self._array.resize(self._size, refcheck=False)
        return self._array
