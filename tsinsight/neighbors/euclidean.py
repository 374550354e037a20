"""These kernels measure Euclidean distances between float32 vectors, with one vector of the set per SIMD lane.

Squared gaps are added in one fixed order. So no bit depends on the batch or the threads, distances are symmetric, and
a duplicate lies at exactly 0, none of which BLAS would promise.
"""

import numpy as np

from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.elastic.engine import new_lists, new_matrix
from tsinsight.elastic.plain import offer
from tsinsight.simd.compiling import SCREEN_LANES, as_variable, inlined, kernel
from tsinsight.simd.vectors import Vector, add_product, empty_vectors, lanes_within, load, splat, splat_at, store
from tsinsight.support.tiles import run_tiles, split

_LANES = SCREEN_LANES
_TILE_QUERIES = 256  # they stay in the cache while the blocks pass by
_CHECK_EVERY = 8  # components; the first hold most of the variance, so most blocks are given up after a few
_SPEED = 4  # a component takes about this many times less than a cell of DTW

Four = tuple[Vector, Vector, Vector, Vector]


def pack_vectors(vectors: Floats32) -> Floats32:
    """Lay the vectors out as (blocks, components, lanes). Spare lanes lie infinitely far."""
    count, size = vectors.shape
    padded = np.full((-(-count // _LANES) * _LANES, size), np.inf, np.float32)
    padded[:count] = vectors
    blocks = empty_vectors(len(padded) // _LANES, size, dtype=np.float32)
    blocks[:] = padded.reshape(-1, _LANES, size).transpose(0, 2, 1)
    return blocks


def euclidean_matrix(queries: Floats32, blocks: Floats32, count: int, threads: int) -> Floats:
    out = new_matrix(len(queries), count)

    def work(rows: slice) -> None:
        _fill_matrix(_in_fours(queries[rows]), blocks, empty_vectors(4, dtype=np.float32), out[rows])

    cells = queries.size * count / _SPEED
    run_tiles(work, split(len(queries), _TILE_QUERIES), threads, "Distance matrix", cells=cells)
    return np.sqrt(out, out=out)


def euclidean_neighbors(
    queries: Floats32, blocks: Floats32, count: int, k: int, skip: Indices, threads: int
) -> tuple[Floats, Indices]:
    squares, indices = new_lists(len(queries), k)

    def work(rows: slice) -> None:
        scratch = empty_vectors(4, dtype=np.float32)
        _search(_in_fours(queries[rows]), blocks, count, skip[rows].copy(), scratch, squares[rows], indices[rows])

    cells = queries.size * count / _SPEED
    run_tiles(work, split(len(queries), _TILE_QUERIES), threads, "Nearest neighbours", cells=cells)
    return np.sqrt(squares, out=squares), indices


def euclidean_to_candidates(queries: Floats32, blocks: Floats32, candidates: Indices) -> Floats:
    out, scratch = np.empty(candidates.shape), empty_vectors(queries.shape[1] + 1, dtype=np.float32)
    _fill_candidates(queries.flatten(), blocks, np.array(candidates, np.intp, order="C"), scratch, out)
    return np.sqrt(out, out=out)


def _in_fours(queries: Floats32) -> Floats32:
    """Flatten the queries, and repeat the last until their number divides by four."""
    return queries[np.minimum(np.arange(-(-len(queries) // 4) * 4), len(queries) - 1)].ravel()


@inlined
def _add_square(total: Vector, values: Vector, queries: Floats32, place: int) -> Vector:
    gap = values - splat_at(queries, place)
    return add_product(total, gap, gap)


@inlined
def _add_squares(totals: Four, block: Floats32, queries: Floats32, first: int, start: int, stop: int) -> Four:
    """Add the components from `start` to `stop`, for the four queries from `first` on."""
    a, b, c, d = totals
    size = len(block)
    for component in range(start, stop):
        values, place = load(block, component), first * size + component
        a = _add_square(a, values, queries, place)
        b = _add_square(b, values, queries, place + size)
        c = _add_square(c, values, queries, place + 2 * size)
        d = _add_square(d, values, queries, place + 3 * size)
    return a, b, c, d


@inlined
def _store_four(scratch: Floats32, totals: Four) -> None:
    store(scratch, 0, totals[0])
    store(scratch, 1, totals[1])
    store(scratch, 2, totals[2])
    store(scratch, 3, totals[3])


@kernel
def _fill_matrix(queries: Floats32, blocks: Floats32, scratch: Floats32, out: Floats) -> None:
    zero = splat(scratch, 0.0)
    for number in range(len(blocks)):
        block = blocks[number]
        for first in range(0, len(out), 4):
            totals = _add_squares((zero, zero, zero, zero), block, queries, first, as_variable(0), len(block))
            _store_four(scratch, totals)
            for query in range(min(4, len(out) - first)):
                for lane in range(min(_LANES, out.shape[1] - number * _LANES)):
                    out[first + query, number * _LANES + lane] = scratch[query, lane]


@kernel
def _search(
    queries: Floats32, blocks: Floats32, count: int, skip: Indices, scratch: Floats32, squares: Floats, indices: Indices
) -> None:
    zero, last, end = splat(scratch, 0.0), squares.shape[1] - 1, len(squares) - 1
    for number in range(len(blocks)):
        block = blocks[number]
        for first in range(0, len(squares), 4):
            totals, start, is_open = (zero, zero, zero, zero), as_variable(0), True
            while is_open and start < len(block):
                stop = min(start + _CHECK_EVERY, len(block))
                totals, start = _add_squares(totals, block, queries, first, start, stop), stop
                is_open = (
                    lanes_within(totals[0], splat(scratch, squares[first, last]))
                    | lanes_within(totals[1], splat(scratch, squares[min(first + 1, end), last]))
                    | lanes_within(totals[2], splat(scratch, squares[min(first + 2, end), last]))
                    | lanes_within(totals[3], splat(scratch, squares[min(first + 3, end), last]))
                ) != 0
            if not is_open:
                continue
            _store_four(scratch, totals)
            for query in range(first, min(first + 4, len(squares))):
                for lane in range(min(_LANES, count - number * _LANES)):
                    square, row = np.float64(scratch[query - first, lane]), number * _LANES + lane
                    if square <= squares[query, last] and row != skip[query]:
                        offer(squares[query], indices[query], square, row)


@kernel
def _fill_candidates(queries: Floats32, blocks: Floats32, candidates: Indices, scratch: Floats32, out: Floats) -> None:
    size = len(scratch) - 1
    for query in range(len(candidates)):
        for start in range(0, candidates.shape[1], _LANES):
            used = min(_LANES, candidates.shape[1] - start)
            for lane in range(_LANES):
                row = candidates[query, start + min(lane, used - 1)]
                for component in range(size):
                    scratch[component, lane] = blocks[row // _LANES, component, row % _LANES]
            total = splat(scratch, 0.0)
            for component in range(size):
                total = _add_square(total, load(scratch, component), queries, query * size + component)
            store(scratch, size, total)
            for lane in range(used):
                out[query, start + lane] = scratch[size, lane]
