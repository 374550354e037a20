"""Slide short pieces of the prototypes along a view, and keep four measures of how they matched."""

import numpy as np

from tsinsight.features.views import Singles
from tsinsight.simd.arithmetic import greatest, least, over
from tsinsight.simd.compiling import inlined, subroutine
from tsinsight.simd.vectors import Vector, absolute, add_product, load, splat, splat_at, square_root, store

POINTS = 9  # in a piece, and in a window; they lie a view's `width` apart
FEATURES_PER_PIECE = 4
FLAT = 0.001 * POINTS  # added to a window's energy, so that flat noise correlates with nothing
_USUAL_NORM = 3.0  # of nine points with a deviation of 1

# A centred window sums to zero, so its last point follows from the others, and a product with it takes a term less.
_TERMS = POINTS - 1
# Past its terms, a row of `windows` holds its mean, energy and inverse norm; a row of `templates` its mean and norm.
_MEAN, _ENERGY, _INVERSE_NORM = _TERMS, _TERMS + 1, _TERMS + 2
_NORM = _TERMS + 1
_WINDOW_SIZE, _TEMPLATE_SIZE = _TERMS + 3, _TERMS + 2
WINDOW_BYTES = 24_000  # this many bytes of windows are gathered at a time, and stay in the first-level cache


def stride_of(width: int) -> int:
    """A view that is smoothed over `width` steps changes slowly, so its windows are taken this many steps apart."""
    return max(1, width // 3)


def as_templates(pieces: Singles) -> Singles:
    """The form in which the kernel reads pieces of shape (count, POINTS)."""
    means = pieces.mean(axis=1, keepdims=True, dtype=np.float64)
    centred = pieces - means
    norms = np.sqrt((centred**2).sum(axis=1, keepdims=True))
    shapes = centred / np.where(norms > 0, norms, 1.0)
    return np.hstack([shapes[:, :-1] - shapes[:, -1:], means, norms]).astype(np.float32).ravel()


_stride_of = inlined(stride_of)


@inlined
def _gather(view: Singles, size: int, centre: int, width: int, windows: Singles, row: int) -> None:
    """Write the window around `centre` to the rows from `row` on. The view is zero past its ends."""
    zero = total = energy = splat(view, 0.0)
    for point in range(POINTS):
        step = centre + (point - POINTS // 2) * width
        value = load(view, step) if 0 <= step < size else zero
        store(windows, row + point, value)
        total = total + value
    mean = total * splat(view, 1 / POINTS)
    for point in range(POINTS):
        centred = load(windows, row + point) - mean
        store(windows, row + point, centred)
        energy = add_product(energy, centred, centred)
    store(windows, row + _MEAN, mean)
    store(windows, row + _ENERGY, energy)
    store(windows, row + _INVERSE_NORM, over(splat(view, 1.0), square_root(energy + splat(view, FLAT))))


@inlined
def _slide(windows: Singles, count: int, templates: Singles, piece: int, features: Singles) -> None:
    """Take `count` more windows into the running measures of a piece."""
    at, out = piece * _TEMPLATE_SIZE, piece * FEATURES_PER_PIECE
    best, often = load(features, out), load(features, out + 1)
    nearest, strongest = load(features, out + 2), load(features, out + 3)
    zero, points = splat(windows, 0.0), splat(windows, POINTS)
    mean, minus_twice_norm = splat_at(templates, at + _MEAN), splat(windows, -2 * templates[at + _NORM])
    for window in range(count):
        row = window * _WINDOW_SIZE
        product = load(windows, row) * splat_at(templates, at)
        for term in range(1, _TERMS):
            product = add_product(product, load(windows, row + term), splat_at(templates, at + term))
        strongest = greatest(strongest, product)
        correlation = greatest(product * load(windows, row + _INVERSE_NORM), zero)
        best = greatest(best, correlation)
        square = correlation * correlation
        often = add_product(often, square, square)
        # The squared distance, less the piece's own energy.
        gap = load(windows, row + _MEAN) - mean
        apart = add_product(load(windows, row + _ENERGY), product, minus_twice_norm)
        nearest = least(nearest, add_product(apart, gap * gap, points))
    store(features, out, best)
    store(features, out + 1, often)
    store(features, out + 2, nearest)
    store(features, out + 3, strongest)


@inlined
def _squash(value: Vector, like: Singles) -> Vector:
    """Into (-1, 1), so that one spike in a series cannot outweigh all its other features."""
    return over(value, absolute(value) + splat(like, _USUAL_NORM))


@subroutine
def match_pieces(
    view: Singles, size: int, width: int, templates: Singles, first: int, stop: int, windows: Singles, features: Singles
) -> None:
    """Write the features of the pieces from `first` to `stop`, which all belong to this view."""
    zero, one = splat(view, 0.0), splat(view, 1.0)
    for piece in range(first, stop):
        out = piece * FEATURES_PER_PIECE
        store(features, out, zero)
        store(features, out + 1, zero)
        store(features, out + 2, splat(view, np.inf))
        store(features, out + 3, splat(view, -np.inf))

    stride, room = _stride_of(width), len(windows) // _WINDOW_SIZE
    total = (size - 1) // stride + 1
    for start in range(0, total, room):
        count = min(room, total - start)
        for window in range(count):
            _gather(view, size, (start + window) * stride, width, windows, window * _WINDOW_SIZE)
        for piece in range(first, stop):
            _slide(windows, count, templates, piece, features)

    for piece in range(first, stop):
        out, norm = piece * FEATURES_PER_PIECE, splat_at(templates, piece * _TEMPLATE_SIZE + _NORM)
        store(features, out, square_root(greatest(one - load(features, out), zero)))
        store(features, out + 1, square_root(least(load(features, out + 1) * splat(view, 1 / total), one)))
        squared_distance = greatest(add_product(load(features, out + 2), norm, norm), zero)
        store(features, out + 2, _squash(square_root(squared_distance), view))
        store(features, out + 3, _squash(load(features, out + 3), view))
