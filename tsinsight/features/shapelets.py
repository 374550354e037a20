"""Slide shapelets of the prototypes along a view, and keep four measures of how they matched."""

from collections.abc import Callable

import numpy as np
from numba.types import Type

from tsinsight.data.series import Floats32
from tsinsight.simd.arithmetic import greatest, least, over
from tsinsight.simd.compiling import chosen_by_type, inlined, subroutine
from tsinsight.simd.vectors import Vector, absolute, add_product, lane_count, load, splat, splat_at, square_root, store

POINTS = 9  # in a shapelet, and in a window; they lie a view's `width` apart
FEATURES_PER_SHAPELET = 4
MIDDLE = 2  # a column of `Parts.shapelets`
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


def as_templates(shapelets: Floats32) -> Floats32:
    """Bring shapelets, (count, POINTS), into the form that the kernel reads."""
    means = shapelets.mean(axis=1, keepdims=True, dtype=np.float64)
    centred = shapelets - means
    norms = np.sqrt((centred**2).sum(axis=1, keepdims=True))
    shapes = centred / np.where(norms > 0, norms, 1.0)
    return np.hstack([shapes[:, :-1] - shapes[:, -1:], means, norms]).astype(np.float32).ravel()


_stride_of = inlined(stride_of)


@inlined
def _gather(view: Floats32, size: int, centre: int, width: int, windows: Floats32, row: int) -> None:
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


@chosen_by_type
def _entry(templates: Type, shapelet: Type, place: Type) -> Callable[..., Vector]:
    """Flat templates give one shapelet to all lanes. An array of vectors has another shapelet in each."""
    if templates.ndim == 1:
        return lambda templates, shapelet, place: splat_at(templates, shapelet * _TEMPLATE_SIZE + place)
    return lambda templates, shapelet, place: load(templates, place)


@inlined
def _slide(windows: Floats32, count: int, templates: Floats32, shapelet: int, features: Floats32) -> None:
    """Take `count` more windows into the running measures of a shapelet."""
    out = shapelet * FEATURES_PER_SHAPELET
    best, often = load(features, out), load(features, out + 1)
    nearest, strongest = load(features, out + 2), load(features, out + 3)
    zero, points = splat(windows, 0.0), splat(windows, POINTS)
    mean, minus_twice_norm = (
        _entry(templates, shapelet, _MEAN),
        splat(windows, -2.0) * _entry(templates, shapelet, _NORM),
    )
    for window in range(count):
        row = window * _WINDOW_SIZE
        product = load(windows, row) * _entry(templates, shapelet, 0)
        for term in range(1, _TERMS):
            product = add_product(product, load(windows, row + term), _entry(templates, shapelet, term))
        strongest = greatest(strongest, product)
        correlation = greatest(product * load(windows, row + _INVERSE_NORM), zero)
        best = greatest(best, correlation)
        square = correlation * correlation
        often = add_product(often, square, square)
        # The squared distance, less the shapelet's own energy.
        gap = load(windows, row + _MEAN) - mean
        apart = add_product(load(windows, row + _ENERGY), product, minus_twice_norm)
        nearest = least(nearest, add_product(apart, gap * gap, points))
    store(features, out, best)
    store(features, out + 1, often)
    store(features, out + 2, nearest)
    store(features, out + 3, strongest)


@inlined
def _squash(value: Vector, like: Floats32) -> Vector:
    """Map into (-1, 1), so that one spike in a series cannot outweigh all its other features."""
    return over(value, absolute(value) + splat(like, _USUAL_NORM))


@subroutine
def match_shapelets(
    view: Floats32,
    size: int,
    width: int,
    templates: Floats32,
    first: int,
    stop: int,
    windows: Floats32,
    features: Floats32,
    is_single: bool,
) -> None:
    """Write the features of the shapelets from `first` to `stop`, which all belong to this view.

    If all lanes hold a single series, they take different shapelets instead, and the bits are the same.
    """
    zero, lanes = splat(view, 0.0), lane_count(view)
    end = first + (stop - first + lanes - 1) // lanes if is_single else stop  # of the running measures
    in_lanes = windows[len(windows) - _TEMPLATE_SIZE :]
    for shapelet in range(first, end):
        out = shapelet * FEATURES_PER_SHAPELET
        store(features, out, zero)
        store(features, out + 1, zero)
        store(features, out + 2, splat(view, np.inf))
        store(features, out + 3, splat(view, -np.inf))

    stride, room = _stride_of(width), (len(windows) - _TEMPLATE_SIZE) // _WINDOW_SIZE
    total = (size - 1) // stride + 1
    for start in range(0, total, room):
        count = min(room, total - start)
        for window in range(count):
            _gather(view, size, (start + window) * stride, width, windows, window * _WINDOW_SIZE)
        for slot in range(first, end):
            if is_single:
                _into_lanes(templates, first + (slot - first) * lanes, stop, in_lanes)
                _slide(windows, count, in_lanes, slot, features)
            else:
                _slide(windows, count, templates, slot, features)

    for slot in range(end - 1, first - 1, -1):  # backwards, since a slot's lanes spread over the later slots
        if is_single:
            begin = first + (slot - first) * lanes
            _into_lanes(templates, begin, stop, in_lanes)
            _conclude(load(in_lanes, _NORM), total, slot, features)
            for lane in range(min(lanes, stop - begin) - 1, -1, -1):
                for place in range(FEATURES_PER_SHAPELET):
                    value = splat(view, features[slot * FEATURES_PER_SHAPELET + place, lane])
                    store(features, (begin + lane) * FEATURES_PER_SHAPELET + place, value)
        else:
            _conclude(_entry(templates, slot, _NORM), total, slot, features)


@subroutine
def _into_lanes(templates: Floats32, first: int, stop: int, in_lanes: Floats32) -> None:
    for lane in range(lane_count(in_lanes)):
        for place in range(_TEMPLATE_SIZE):
            in_lanes[place, lane] = templates[min(first + lane, stop - 1) * _TEMPLATE_SIZE + place]


@inlined
def _conclude(norm: Vector, windows: int, shapelet: int, features: Floats32) -> None:
    """Turn the running measures, over so many `windows`, into features."""
    out, zero, one = shapelet * FEATURES_PER_SHAPELET, splat(features, 0.0), splat(features, 1.0)
    store(features, out, square_root(greatest(one - load(features, out), zero)))
    store(features, out + 1, square_root(least(load(features, out + 1) * splat(features, 1 / windows), one)))
    squared_distance = greatest(add_product(load(features, out + 2), norm, norm), zero)
    store(features, out + 2, _squash(square_root(squared_distance), features))
    store(features, out + 3, _squash(load(features, out + 3), features))
