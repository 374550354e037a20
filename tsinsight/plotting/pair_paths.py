"""The warping path of one pair of series. It serves pictures, so it is plain NumPy, a row of the table at a time."""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit

from tsinsight.data.series import Floats, Indices
from tsinsight.neighbors.elastic import BoundMetric
from tsinsight.support.limits import require_memory

# For step i of x and some steps of y: what it costs to enter those cells diagonally, from above and from the left.
Moves: TypeAlias = Callable[[int, Indices], tuple[Floats, Floats, Floats]]
_DIAGONAL, _ABOVE, _LEFT = range(3)


class Path(NamedTuple):
    pairs: Indices  # (cells, 2): a step of x, and one of y
    total: float  # the cost along it, before any root


def warping_paths(bound: BoundMetric, x: Floats, y: Floats) -> list[Path]:
    """A path for each channel of two series in the metric's view, (steps, channels). Most measures have one for all.

    A measure that is not known here gets DTW's path, within its own window.
    """
    measure, radius = bound.alignment.measure, bound.alignment.radius
    if measure.aligns_channels_apart and x.shape[1] > 1:
        return [warping_paths(bound, x[:, [channel]], y[:, [channel]])[0] for channel in range(x.shape[1])]
    moves = _MOVES[bound.kind](x, y, **asdict(measure)) if bound.kind in _MOVES else _adtw(x, y)
    if bound.kind != "erp":
        return [_cheapest(moves, len(x), len(y), radius)] * x.shape[1]
    pairs, total = _cheapest(moves, len(x) + 1, len(y) + 1, radius)
    return [Path(np.maximum(pairs[1:] - 1, 0), total)] * x.shape[1]


def _norms(steps: Floats) -> Floats:
    return np.sqrt((steps**2).sum(axis=-1))


def _adtw(x: Floats, y: Floats, penalty: float = 0) -> Moves:
    def moves(i: int, j: Indices) -> tuple[Floats, Floats, Floats]:
        squares = _norms(x[i] - y[j]) ** 2
        return squares, squares + penalty, squares + penalty

    return moves


def _wdtw(x: Floats, y: Floats, steepness: float) -> Moves:
    def moves(i: int, j: Indices) -> tuple[Floats, Floats, Floats]:
        squares = expit(steepness * (np.abs(i - j) - max(len(x), len(y)) / 2)) * _norms(x[i] - y[j]) ** 2
        return squares, squares, squares

    return moves


def _msm(x: Floats, y: Floats, cost: float) -> Moves:
    def split(value: Floats, one: Floats, other: Floats) -> Floats:
        return cost + _norms(value - np.clip(value, np.minimum(one, other), np.maximum(one, other)))

    return lambda i, j: (_norms(x[i] - y[j]), split(x[i], x[i - 1], y[j]), split(y[j], y[j - 1], x[i]))


def _twe(x: Floats, y: Floats, stiffness: float, penalty: float) -> Moves:
    x_before, y_before = (np.vstack([np.zeros_like(series[:1]), series[:-1]]) for series in (x, y))
    x_deletions, y_deletions = (_norms(change) + stiffness + penalty for change in (x - x_before, y - y_before))

    def moves(i: int, j: Indices) -> tuple[Floats, Floats, Floats]:
        match = _norms(x[i] - y[j]) + _norms(x_before[i] - y_before[j]) + 2 * stiffness * np.abs(i - j)
        return match, np.full(len(j), x_deletions[i]), y_deletions[j]

    return moves


def _erp(x: Floats, y: Floats, gap: float) -> Moves:
    """Both series get a first step at the gap value, whose row and column become the borders of running sums."""
    x, y = (np.vstack([np.full_like(series[:1], gap), series]) for series in (x, y))
    return lambda i, j: (_norms(x[i] - y[j]), np.full(len(j), _norms(x[i] - gap)), _norms(y[j] - gap))


_MOVES: dict[str, Callable[..., Moves]] = {"adtw": _adtw, "wdtw": _wdtw, "msm": _msm, "twe": _twe, "erp": _erp}


def _cheapest(moves: Moves, n: int, m: int, radius: int | None) -> Path:
    reach = max(n, m) if radius is None else min(radius, max(n, m))
    below, above = reach + max(0, n - m), reach + max(0, m - n)
    require_memory(n * min(m, below + above + 1), "The warping path", "A window makes it smaller.")
    totals, ways = np.full(m + 1, np.inf), []  # of the row before, after a border cell
    totals[0] = 0
    for i in range(n):
        j = np.arange(max(0, i - below), min(m, i + above + 1))
        diagonal, up, left = moves(i, j)
        entries = np.stack([totals[j] + diagonal, totals[j + 1] + up])
        row, way = entries.min(axis=0).tolist(), entries.argmin(axis=0).astype(np.int8)
        for place, cost in enumerate(left[1:].tolist(), 1):
            if row[place - 1] + cost < row[place]:
                row[place], way[place] = row[place - 1] + cost, _LEFT
        totals[j[0]], totals[j + 1] = np.inf, row
        ways.append(way)

    pairs = [(n - 1, m - 1)]
    while pairs[-1] != (0, 0):
        down, across = pairs[-1]
        move = ways[down][across - max(0, down - below)]
        pairs.append((down - int(move != _LEFT), across - int(move != _ABOVE)))
    return Path(np.array(pairs[::-1]), float(totals[m]))
