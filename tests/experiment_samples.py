"""Datasets and result tables for the tests of experiments."""

import numpy as np
import pandas as pd
from samples import bumps

import tsinsight as ts

ONE_NN = {"1nn": ts.NeighborsClassifier()}


def dataset(name="bumps", seed=0, **shape):
    return ts.Dataset(name, *bumps(seed, 60, **shape), *bumps(seed + 100, 30, **shape))


def subjects(count=6, windows=8, seed=0):
    """Each subject does each class in a way of its own, so a window is easy only beside its subject's others."""
    random = np.random.default_rng(seed)
    groups, y = np.divmod(np.repeat(np.arange(2 * count), windows), 2)
    X = random.normal(size=(2 * count, 12)).repeat(windows, axis=0) + random.normal(0, 0.05, (len(y), 12))
    return X + 0.3 * y[:, None], y, np.char.add("subject ", groups.astype(str))


def rare_class(seed=0):
    random = np.random.default_rng(seed)
    y = np.repeat([0, 1, 2], [170, 20, 10])
    return random.normal(size=(200, 6)) + 1.6 * (y[:, None] == np.arange(6) % 3), y


def scores(datasets=16, methods=4, step=7):
    """Accuracies with ties, from arithmetic that is the same everywhere. Each method is worse than the last."""
    rows, columns = np.ogrid[:datasets, :methods]
    hundredths = 85 + (rows * 31 + columns * 17 + rows * columns * step) ** 2 % 13 - 3 * columns
    return pd.DataFrame(hundredths / 100, [f"set{row}" for row in range(datasets)], [f"m{c}" for c in range(methods)])


def as_results(wide, column="classifier"):
    return wide.rename_axis("dataset").reset_index().melt("dataset", var_name=column, value_name="accuracy")
