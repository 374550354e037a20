"""Each elastic measure straight from its definition, one cell at a time."""

import math

import numpy as np
from naive import as_steps


def last_cell(n, m, radius, moves, top=None, side=None):
    """`moves(i, j)`, with i and j from 0, gives the costs of entering diagonally, from above and from the left."""
    table = [[math.inf] * (m + 1) for _ in range(n + 1)]
    table[0] = [0.0, *(top if top is not None else table[0][1:])]
    for i in range(n):
        table[i + 1][0] = math.inf if side is None else side[i]
        for j in range(m):
            if radius is None or -radius - max(0, n - m) <= j - i <= radius + max(0, m - n):
                diagonal, up, left = moves(i, j)
                table[i + 1][j + 1] = min(table[i][j] + diagonal, table[i][j + 1] + up, table[i + 1][j] + left)
    return table[n][m]


def adtw(x, y, radius, penalty):
    def moves(i, j):
        square = math.dist(x[i], y[j]) ** 2
        return square, square + penalty, square + penalty

    return math.sqrt(last_cell(len(x), len(y), radius, moves))


def dtw(x, y, radius):
    return adtw(x, y, radius, 0)


def wdtw(x, y, radius, steepness):
    def moves(i, j):
        weight = 1 / (1 + math.exp(-steepness * (abs(i - j) - max(len(x), len(y)) / 2)))
        return [weight * math.dist(x[i], y[j]) ** 2] * 3

    return math.sqrt(last_cell(len(x), len(y), radius, moves))


def msm(x, y, radius, cost):
    def split(value, a, b):
        return cost + (0 if min(a, b) <= value <= max(a, b) else min(abs(value - a), abs(value - b)))

    def one_channel(a, b):
        def moves(i, j):
            return abs(a[i] - b[j]), split(a[i], a[i - 1], b[j]), split(b[j], b[j - 1], a[i])

        return last_cell(len(a), len(b), radius, moves)

    return sum(map(one_channel, zip(*x, strict=True), zip(*y, strict=True)))


def twe(x, y, radius, stiffness, penalty):
    x_before, y_before = ([[0] * len(x[0]), *series] for series in (x, y))

    def moves(i, j):
        match = math.dist(x[i], y[j]) + math.dist(x_before[i], y_before[j]) + 2 * stiffness * abs(i - j)
        deletion = stiffness + penalty
        return match, math.dist(x[i], x_before[i]) + deletion, math.dist(y[j], y_before[j]) + deletion

    return last_cell(len(x), len(y), radius, moves)


def erp(x, y, radius, gap):
    x_gaps, y_gaps = ([math.dist(step, [gap] * len(step)) for step in series] for series in (x, y))

    def moves(i, j):
        return math.dist(x[i], y[j]), x_gaps[i], y_gaps[j]

    return last_cell(len(x), len(y), radius, moves, np.cumsum(y_gaps), np.cumsum(x_gaps))


def matrix(name, X, Y, radius, **parameters):
    X, Y = ([as_steps(series).tolist() for series in side] for side in (X, Y))
    return np.array([[globals()[name](x, y, radius, **parameters) for y in Y] for x in X])


def derivative(x):
    return np.array([(x[i + 1] + 2 * x[i] - 3 * x[i - 1]) / 4 for i in range(1, len(x) - 1)])


def best_parameter(matrices, y):
    """The median of the values whose matrix gives the most series a nearest neighbour of their own class."""
    right = {value: (y[(D + np.diag([np.inf] * len(D))).argmin(axis=1)] == y).sum() for value, D in matrices.items()}
    return np.median([value for value in right if right[value] == max(right.values())])
