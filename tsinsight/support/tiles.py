"""Run GIL-free tiles of work on threads. Short tiles give progress, balance and a prompt Ctrl-C."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from typing import TypeVar

from tsinsight.support import progress
from tsinsight.support.arguments import is_whole

Tile = TypeVar("Tile")
Result = TypeVar("Result")

TILE_CELLS = 10**8  # some tens of milliseconds
_LEAST_CELLS = 10**7  # less work than this is done before a thread has started
_WAITING_PER_THREAD = 16


@cache
def _cores() -> int:
    from joblib import cpu_count  # heeds affinity and container quotas, but is slow to import

    return int(cpu_count())


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 is every core, -2 all but one."""
    if n_jobs is None:
        return 1
    if not is_whole(n_jobs) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for every core; not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, _cores() + 1 + int(n_jobs))


def cells_per_tile(total: int, threads: int, most: int = TILE_CELLS) -> int:
    return most if threads == 1 else min(most, max(_LEAST_CELLS, total // (8 * threads)))


def split(count: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def run_tiles(
    work: Callable[[Tile], Result],
    tiles: Iterable[Tile],
    threads: int,
    description: str,
    *,
    count: int | None = None,
    cells: float = math.inf,
) -> list[Result]:
    """The results that are not None, in the order of `tiles`. Tiles without a length need their `count`.

    The main thread only waits, and so stays open to signals, unless `cells` shows all the work to be brief.
    """
    count = len(tiles) if isinstance(tiles, Sized) else count
    is_open_to_signals = cells <= TILE_CELLS or threading.current_thread() is not threading.main_thread()
    if count == 1 and is_open_to_signals:
        return [result for result in map(work, tiles) if result is not None]
    pool, results = ThreadPoolExecutor(threads), []
    try:
        with progress.task(description, count) as advance:
            # Only a few tiles wait at a time: there may be millions.
            futures = (pool.submit(work, tile) for tile in tiles)
            waiting = deque(islice(futures, _WAITING_PER_THREAD * threads))
            while waiting:
                if (result := waiting.popleft().result()) is not None:
                    results.append(result)
                waiting.extend(islice(futures, 1))
                advance(1)
        return results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
