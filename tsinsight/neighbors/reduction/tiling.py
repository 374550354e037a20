"""Queries are taken a run at a time, so that memory does not grow with queries times series."""

from collections.abc import Callable

from tsinsight.support import progress
from tsinsight.support.tiles import split

_TILE_ENTRIES = 2**21  # several arrays of this size are held at a time


def tiles_of(rows: int, width: int) -> list[slice]:
    return split(rows, _TILE_ENTRIES // width)


def run_in_turn(work: Callable[[slice], None], tiles: list[slice], description: str) -> None:
    """For work that spreads itself over threads. Several tiles are reported as one task, and a single one as itself."""
    if len(tiles) == 1:
        work(tiles[0])
        return
    with progress.task(description, len(tiles)) as advance, progress.reported_to(None):
        for tile in tiles:
            work(tile)
            advance(1)
