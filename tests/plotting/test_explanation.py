import numpy as np
import pandas as pd
import pytest
from samples import bumps, walks

import tsinsight as ts
from tsinsight.classification.evidence import evidence_for
from tsinsight.data.checks import check_series
from tsinsight.elastic.paths import pair_paths
from tsinsight.registry import MEASURES

pytest.importorskip("matplotlib")
PARAMETERS = {"adtw": {"penalty": 0.5}, "wdtw": {"steepness": 0.3}, "msm": {"cost": 0.5}, "erp": {"gap": 0.5}}


def cost_along(name, pairs, x, y):
    """Adds up the measure's costs along a path, on one channel."""
    total = 0.0
    for (last_i, last_j), (i, j) in zip([(-1, -1), *pairs], pairs, strict=False):
        is_diagonal = (i - last_i, j - last_j) == (1, 1)
        if name == "msm" and not is_diagonal:
            value, ends = (x[i], (x[i - 1], y[j])) if i > last_i else (y[j], (y[j - 1], x[i]))
            total += 0.5 + abs(value - np.clip(value, min(ends), max(ends)))
        elif name == "msm":
            total += abs(x[i] - y[j])
        else:
            total += (x[i] - y[j]) ** 2 + (0.5 if name == "adtw" and not is_diagonal else 0)
    return total if name == "msm" else np.sqrt(total)


@pytest.mark.slow
@pytest.mark.parametrize("name", MEASURES)
def test_a_path_runs_from_end_to_end_and_costs_what_the_measure_gives(name):
    X = walks(0, 4, 12, ragged=True)
    series = check_series(X)
    for window in (None, 0, 2):
        metric = MEASURES[name].build(window=window, **PARAMETERS.get(name, {}))
        for (i, j), distance in np.ndenumerate(ts.distance_matrix(X, metric=metric)):
            x, y = series[i : i + 1], series[j : j + 1]
            (pairs,) = pair_paths(metric.alignment(12), x, y)
            assert pairs[[0, -1]].tolist() == [[0, 0], [x.longest - 1, y.longest - 1]]
            assert set(np.diff(pairs, axis=0).flat) <= {0, 1}
            if i == j:
                assert (pairs[:, 0] == pairs[:, 1]).all()
            if name in ("dtw", "adtw", "msm"):
                assert cost_along(name, pairs.tolist(), x.values.ravel(), y.values.ravel()) == pytest.approx(distance)


@pytest.mark.slow
def test_the_picture_shows_the_path_that_tslearn_finds(tmp_path):
    from tslearn.metrics import dtw_path

    (X, y), x = bumps(0, 12, channels=3), bumps(1, 1, channels=3)[0][0]
    frames = [pd.DataFrame(series, columns=["ax", "ay", "az"]) for series in (*X, x)]
    model = ts.NeighborsClassifier(metric=ts.DTW(None)).fit(frames[:-1], y)
    figure = ts.plot_explanation(model, frames[-1][["az", "ay", "ax"]], path=tmp_path / "why.svg")
    nearest = X[model.nearest_prototype([x])[1][0]]
    steps, matches = np.transpose(dtw_path(x, nearest)[0])
    for channel, axis in enumerate(figure.axes[1::2]):
        np.testing.assert_array_equal(axis.lines[0].get_ydata(), x[:, channel])
        np.testing.assert_array_equal(axis.lines[1].get_data(), (steps, nearest[matches, channel]))
    assert [axis.get_ylabel() for axis in figure.axes[::2]] == ["ax", "ay", "az"] and (tmp_path / "why.svg").exists()


@pytest.mark.parametrize("place", [10, 45])
def test_the_evidence_lies_where_the_class_shows(place):
    random = np.random.default_rng(0)
    X, y = random.normal(0, 0.2, (61, 64, 2)), np.arange(61) % 2
    for x, start in zip(X[1::2], [*random.integers(5, 50, 29), place], strict=True):
        x[start : start + 8, 1] += 3 * np.hanning(8)
    model = ts.PartsClassifier(max_features=300).fit(X[:58], y[:58])
    evidence = evidence_for(1, model.prepare(X[59:60]), model)
    step, channel = np.unravel_index(evidence.by_step.argmax(), (64, 2))
    assert channel == 1 and place - 2 <= step < place + 10


@pytest.mark.parametrize("kind", [ts.HubnessClassifier, ts.PartsClassifier])
def test_every_option_of_a_metric_and_every_form_of_a_series(kind):
    X, y = bumps(0, 15, channels=2, ragged=True)
    metric = ts.DTW(3, normalize=True, derivative=True, channels_first=True)
    model = kind(metric=metric).fit(X.swapaxes(1, 2), y)
    assert ts.plot_explanation(model, X[0].T).get_suptitle().startswith(f"Predicted: {model.predict([X[0].T])[0]}")
    model = kind().fit(X[:, :, 0], y)
    assert len({ts.plot_explanation(model, x).get_suptitle() for x in (X[0, :, 0], X[0, :, :1], X[:1, :, 0])}) == 1
    with pytest.raises(ValueError, match="holds 15"):
        ts.plot_explanation(model, X[:, :, 0])
