import threading

import pytest

from tsinsight.support.tiles import TILE_CELLS, run_tiles


def test_only_a_few_tiles_wait_at_a_time():
    made = []

    def tiles():
        for tile in range(2000):
            made.append(tile)
            yield tile

    leads = run_tiles(lambda tile: len(made) - tile, tiles(), 2, "test", count=2000)
    assert len(leads) == 2000 and max(leads) < 50


@pytest.mark.parametrize(("cells", "on_main"), [(1000, True), (10 * TILE_CELLS, False)])
def test_one_long_tile_leaves_the_main_thread_free_for_signals(cells, on_main):
    assert run_tiles(lambda _: threading.current_thread() is threading.main_thread(), [0], 1, "", cells=cells) == [
        on_main
    ]
