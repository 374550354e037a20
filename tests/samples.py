"""Small inputs that several test files use."""

import numpy as np

from tsinsight.neighbors.estimator import as_metric

# A bump that matches the query's only when the radius is at least 2.
K_TRAIN, K_LABELS, K_QUERY = np.array([[0, 4, 0, 0, 0], [0, 0, 0, 1, 0]]), ["p", "q"], np.array([[0, 0, 0, 4, 0]])
H_SERIES, H_LABELS = np.array([0, 1, 3, 10, 11, 13, 4])[:, None], list("aaabbbb")
SURVEY_SERIES, SURVEY_LABELS = np.array([3, 5, 6, 0, 8, 20, 18, 15.5, 21, 23])[:, None], list("AAAAAABBBB")


def index_for(X, metric):
    """The distances among X, as a selector gets them."""
    measured = as_metric(metric)
    return measured.fit_index(measured.check(X), None)


def walks(seed, count, length, channels=1, ragged=False):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, length, channels)).cumsum(axis=1)
    if ragged:
        X[np.arange(length) >= random.integers(max(1, length // 2), length + 1, (count, 1))] = np.nan
    return X


def tied(seed, count=40, length=6, classes=3):
    """Whole-number series with many equal distances, duplicates, and duplicates of another class."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % classes
    X = random.integers(0, 3, (count, length)) + y[:, None] * (np.arange(length) % 3 == 0)
    X[random.integers(0, count, count // 5)] = X[random.integers(0, count, count // 5)]
    return X.astype(float), y


def tones(seed, count=60, length=200):
    """In noise, and at any phase and length, a tone falls or rises. Both have the same spectrum."""
    random, y, X = np.random.default_rng(seed), np.arange(count) % 2, np.full((count, length), np.nan)
    for x, label in zip(X, y, strict=True):
        size = random.integers(length // 2, length + 1)
        pitches = np.linspace(0.8, 2.4, size)[:: 1 if label else -1]
        x[:size] = np.sin(np.cumsum(pitches) + random.uniform(0, 7)) + random.normal(0, 0.7, size)
    return X, y


def clumps(seed, count=520):
    """The label says whether two channels' levels have the same sign, which no sum over channels can tell."""
    random = np.random.default_rng(seed)
    signs = random.choice([-1, 1], (count, 1, 2))
    return signs + random.normal(0, 0.5, (count, 6, 2)), (signs.prod(axis=2).ravel() > 0).astype(int)


def bumps(seed, count=90, length=32, channels=1, ragged=False, noise=0.5):
    """Three classes of noisy bumps that shift a little."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % 3
    centres = length * (0.3 + 0.12 * y + random.normal(0, 0.05, count))
    X = 2 * np.exp(-(((np.arange(length) - centres[:, None]) / 2.5) ** 2))[:, :, None]
    X = X + random.normal(0, noise, (count, length, channels))
    if ragged:
        X[np.arange(length) >= random.integers(length - 5, length + 1, (count, 1))] = np.nan
    return X[:, :, 0] if channels == 1 else X, y


DISTORTIONS = {
    "none": lambda X: X,
    "ties": np.round,
    "mostly equal": lambda X: np.round(X / 12),
    "all equal": lambda X: X * 0,
    "offset": lambda X: X + 1e9,
    "tiny": lambda X: X * 1e-100,
    "vanishing squares": lambda X: np.where(np.arange(X.shape[1])[:, None] == 0, 1e-139, 1e-139 + X * 1e-155),
    "huge": lambda X: X * 1e100,
    "below float32": lambda X: np.round(X / 6) + X * 1e-9,
    "at float32's edge": lambda X: np.round(X / 6) + X * 1e-6,
    "outlier": lambda X: X * np.where(np.arange(len(X)) == 3, 1e12, 1)[:, None, None],
}


GESTURES = ["_idle", "up", "down"]


def gestures(seed, count=90):
    """Series of 40 steps and two channels: rest, and two movements that begin and end at rest."""
    random = np.random.default_rng(seed)
    codes = np.arange(count) % 3
    steps = (np.arange(40) - random.normal(20, 1, (count, 1))) / 6
    sizes = np.array([0, 2, -2])[codes, None] * random.uniform(0.9, 1.1, (count, 1))
    X = (sizes * np.exp(-(steps**2)))[:, :, None] * np.stack([np.ones_like(steps), 2 * steps], axis=2)
    return X + random.normal(0, 0.1, X.shape), np.array(GESTURES)[codes]


def gesture_stream(seed, count, gap=45):
    """`count` movements with `gap` steps of rest around each, and the start and label of each."""
    X, y = gestures(seed, 3 * count)
    X, y = X[y != "_idle"][:count], y[y != "_idle"][:count]
    stream = np.random.default_rng(seed).normal(0, 0.1, (gap + count * (40 + gap), 2))
    starts = gap + (40 + gap) * np.arange(count)
    for x, start in zip(X, starts, strict=True):
        stream[start : start + 40] = x
    return stream, list(zip(starts, y, strict=True))


def _hum(random, code, steps):
    time = np.arange(steps)[:, None] + random.uniform(0, 50)
    return np.sin(time * (0.2, 0.5, 0.9)[code] + [0, 1]) + random.normal(0, 0.2, (steps, 2))


def hums(seed, count=60):
    """Windows of 32 steps and two channels, from a machine at one of three speeds."""
    random, codes = np.random.default_rng(seed), np.arange(count) % 3
    return np.array([_hum(random, code, 32) for code in codes]), np.array(["slow", "usual", "fast"])[codes]


def hum_stream(seed, codes=(0, 2, 1, 0, 1)):
    """The machine at these speeds in turn, and each step's label."""
    random = np.random.default_rng(seed)
    lengths = random.integers(90, 150, len(codes))
    stream = np.concatenate([_hum(random, *state) for state in zip(codes, lengths, strict=True)])
    return stream, np.array(["slow", "usual", "fast"])[np.repeat(codes, lengths)]
