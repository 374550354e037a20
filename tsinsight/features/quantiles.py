"""Sort intervals of a view, and say how close their quantiles come to the prototypes'."""

from tsinsight.data.series import Floats32
from tsinsight.features.views import Table
from tsinsight.simd.arithmetic import greatest, least, over
from tsinsight.simd.compiling import inlined, subroutine
from tsinsight.simd.vectors import absolute, add_product, load, splat, store

START, STOP, RANK = 2, 3, 4  # columns of `Parts.quantiles`


@inlined
def _sort(vectors: Floats32, count: int) -> None:
    """Batcher's merge exchange. Its comparisons do not depend on the values, so all lanes are sorted at once."""
    top = 1
    while 2 * top < count:
        top *= 2
    run = top
    while run:
        offset, distance, merged = 0, run, top
        while True:
            low = offset
            while low < count - distance:
                a, b = load(vectors, low), load(vectors, low + distance)
                store(vectors, low, least(a, b))
                store(vectors, low + distance, greatest(a, b))
                # Every other run is skipped. A loop for each run would cost more than its few comparisons.
                low += 1
                low += (low & run) ^ offset
            if merged == run:
                break
            offset, distance, merged = run, merged - run, merged // 2
        run //= 2


@subroutine
def read_quantiles(
    view: Floats32, quantiles: Table, first: int, stop: int, spare: Floats32, features: Floats32
) -> None:
    """Write the quantiles from `first` to `stop`, which all belong to this view. Neighbours share a sort."""
    sorted_start = sorted_stop = 0
    for part in range(first, stop):
        if quantiles[part, START] != sorted_start or quantiles[part, STOP] != sorted_stop:
            sorted_start, sorted_stop = quantiles[part, START], quantiles[part, STOP]
            for step in range(sorted_start, sorted_stop):
                store(spare, step - sorted_start, load(view, step))
            _sort(spare, sorted_stop - sorted_start)
        store(features, part, load(spare, quantiles[part, RANK]))


@subroutine
def to_closeness(targets: Floats32, features: Floats32) -> None:
    """Replace each quantile q by 1 / (1 + sharpness |q - value|), where `targets` holds (value, sharpness)."""
    one = splat(features, 1.0)
    for part in range(len(targets)):
        gap = absolute(load(features, part) - splat(features, targets[part, 0]))
        store(features, part, over(one, add_product(one, gap, splat(features, targets[part, 1]))))
