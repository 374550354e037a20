import numpy as np
import pytest
from samples import bumps

import tsinsight as ts

X, y = bumps(0, 90, 64, channels=2)
X_TEST, Y_TEST = bumps(1, 90, 64, channels=2)


def fit(tmp_path, model, size, count, precision="float32", X=X, y=y):
    small = ts.fit_for_device(model, X, y, size, count, precision)
    return small, ts.export_c(small, tmp_path / "m.h", precision=precision)


@pytest.mark.parametrize(
    "model",
    [
        ts.PartsClassifier(),
        ts.PartsClassifier(ts.Insight(6), metric=ts.DTW(normalize=True, derivative=True)),
        ts.NeighborsClassifier(),
        ts.CentralityClassifier(selector=ts.RandomSelector(2)),
    ],
    ids=repr,
)
@pytest.mark.parametrize(
    ("size", "count", "precision"), [(9000, None, "float32"), (None, 200_000, "float32"), (5000, 150_000, "int16")]
)
def test_the_limits_hold_and_one_is_nearly_used_up(tmp_path, model, size, count, precision):
    small, export = fit(tmp_path, model, size, count, precision)
    assert 0.85 < max(export.flash_bytes / (size or np.inf), export.instructions / (count or np.inf)) <= 1
    assert small.score(X_TEST, Y_TEST) > 0.7 and not hasattr(model, "classes_")
    ts.save_model(small, tmp_path / "m.npz")
    assert ts.load_model(tmp_path / "m.npz").predict(X_TEST).tolist() == small.predict(X_TEST).tolist()
    assert ts.export_c(ts.load_model(tmp_path / "m.npz"), tmp_path / "m.h").flash_bytes == export.flash_bytes


def test_choosing_by_cost_beats_choosing_by_weight(tmp_path):
    small, export = fit(tmp_path, ts.PartsClassifier(), None, 30_000)
    by_weight = ts.PartsClassifier(max_features=small.n_part_features_).fit(X, y)
    assert ts.export_c(by_weight, tmp_path / "m.h").instructions > 2 * export.instructions
    assert small.score(X_TEST, Y_TEST) >= by_weight.score(X_TEST, Y_TEST) - 0.05


def test_similarities_are_paid_for(tmp_path):
    """Each class lies at opposite corners, where no linear head can tell it."""
    random = np.random.default_rng(0)
    signs = random.choice([-1, 1], (600, 1, 2))
    X = signs * np.hanning(8)[:, None] + random.normal(0, 0.2, (600, 8, 2))
    small, export = fit(tmp_path, ts.PartsClassifier(), 9000, 40_000, "int16", X, signs.prod(axis=(1, 2)))
    assert small.similarities_ is not None and export.flash_bytes <= 9000 and export.instructions <= 40_000


def test_wide_limits_change_nothing_and_max_features_still_holds(tmp_path):
    small, _ = fit(tmp_path, ts.PartsClassifier(), 10**8, 10**10)
    assert np.array_equal(small.decision_function(X_TEST), ts.PartsClassifier().fit(X, y).decision_function(X_TEST))
    assert 15 <= fit(tmp_path, ts.PartsClassifier(max_features=20), 10**8, None)[0].n_part_features_ <= 20


@pytest.mark.parametrize(
    ("model", "limits", "message"),
    [
        (ts.PartsClassifier(), {}, "Give max_size"),
        (ts.PartsClassifier(), {"max_size": -1}, "max_size"),
        (ts.PartsClassifier(), {"max_size": 9000, "precision": "int8"}, "float32, int16"),
        (ts.PartsClassifier(), {"max_size": 100}, "No model fits in 100 bytes"),
        (ts.PartsClassifier(), {"max_instructions": 1500}, "1,500 instructions: the smallest, with one part"),
        (ts.NeighborsClassifier(), {"max_instructions": 1500}, "1,500 instructions: the smallest, with keep 3"),
        (ts.NeighborsClassifier(metric=ts.PartsDistance()), {"max_size": 9000}, "no C code"),
        (ts.PartsTransformer(), {"max_size": 9000}, "not for PartsTransformer"),
    ],
)
def test_refusals(model, limits, message):
    with pytest.raises(ValueError, match=message):
        ts.fit_for_device(model, X, y, **limits)
