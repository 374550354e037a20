"""A header can hold a few series with Python's answers, by which a device checks its port."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from tsinsight.classification.base import Classifier
from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.deploy.export.source import Source

_SERIES, _CANDIDATES = 3, 48
_NUDGE, _NUDGES = 1e-3, 3  # of a series' deviation: far more than int16 and a chip's rounding move it
_STEADY = 0.01  # a fifth of what c/self_test.h allows a probability to differ


def add_self_test(source: Source, model: Classifier) -> None:
    """Take series of different classes whose answers no rounding can change, so that a sound port never fails."""
    random = np.random.default_rng(0)
    series = _candidates(model, random)
    deviations = np.nanstd(series.values, axis=1, keepdims=True)

    def answers(size: float) -> tuple[Indices, Floats]:
        values = series.values + size * deviations * random.normal(size=series.values.shape)
        queries = model.preprocessor_.apply(SeriesSet(values, series.lengths))
        codes = model.nonconformity(queries, np.zeros(len(model.classes_), bool)).codes
        return codes, model.probabilities(queries)[np.arange(len(codes)), codes]

    codes, chances = answers(0)
    is_steady = np.ones(len(codes), bool)
    for nudged_codes, nudged_chances in map(answers, [_NUDGE] * _NUDGES):
        is_steady &= (nudged_codes == codes) & (np.abs(nudged_chances - chances) < _STEADY)
    if not len(rows := np.flatnonzero(is_steady)):
        raise ValueError("This model's answers turn on rounding, so no self-test of it could be trusted.")
    firsts = np.unique(codes[rows], return_index=True)[1]
    rows = np.r_[rows[firsts], np.delete(rows, firsts)][:_SERIES]
    source.define(TEST_SERIES=len(rows))
    source.add_table("test_values", np.concatenate([series.values[row, : series.lengths[row]] for row in rows]))
    source.add_counts("test_starts", np.r_[0, series.lengths[rows].cumsum()])
    source.add_counts("test_labels", codes[rows])
    source.add_table("test_probabilities", chances[rows])
    source.templates.append("self_test")


def _candidates(model: Classifier, random: np.random.Generator) -> SeriesSet:
    """Blur some prototypes. A parts model has none, so it gets noise of many scales within its training range."""
    if isinstance(model, PartsClassifier):
        (low, middle, high), length = model.value_range_, model.parts_.length
        widths = np.geomspace(1, max(1, length / 4), _CANDIDATES).astype(int)
        noise = np.array([uniform_filter1d(random.normal(size=(length, len(low))), w, axis=0) * w**0.5 for w in widths])
        sizes, shifts = random.uniform(0, 1, (2, _CANDIDATES, 1, len(low)))
        values = middle + (high - low) * (noise * sizes**2 / 6 + (shifts - 0.5) / 4)
        lengths = np.full(_CANDIDATES, length, np.intp)
    else:
        series = model.index_.series[random.permutation(len(model.codes_))[:_CANDIDATES]]
        noise = np.nanstd(series.values, axis=1, keepdims=True) * random.normal(size=series.values.shape)
        values, lengths = series.values + noise / 20, series.lengths
    return SeriesSet(values.astype(np.float32).astype(np.float64), lengths)
