"""Run GIL-free tiles of work on threads. Short tiles give progress, balance and a prompt Ctrl-C."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from tsinsight.support import progress
from tsinsight.support.arguments import is_whole

Tile = TypeVar("Tile")
Result = TypeVar("Result")

TILE_CELLS = 10**8  # some tens of milliseconds
_LEAST_CELLS = 10**7  # less work than this is done before a thread has started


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


def run_tiles(work: Callable[[Tile], Result], tiles: Sequence[Tile], threads: int, description: str) -> list[Result]:
    """The results come in the order of `tiles`. The caller's thread only waits, so it stays open to signals."""
    if len(tiles) == 1:
        return [work(tiles[0])]
    pool = ThreadPoolExecutor(threads)
    try:
        with progress.task(description, len(tiles)) as advance:
            results = []
            for result in pool.map(work, tiles):
                results.append(result)
                advance(1)
            return results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
