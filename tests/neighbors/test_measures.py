"""The contract of every measure in the registry. Each kind of data compiles its own kernels, so most kinds are slow."""

import csv
import json
from dataclasses import fields

import naive_measures
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import DISTORTIONS, bumps, walks
from searches import assert_nearest_in_matrix

import tsinsight as ts
from tsinsight.data.checks import check_series
from tsinsight.elastic import matrices
from tsinsight.elastic.paths import WarpingPaths
from tsinsight.elastic.search import Search
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.registry import MEASURES

seeds, radii, sizes = st.integers(0, 10**6), st.none() | st.integers(0, 9), st.sampled_from([0, 0.01, 0.3, 2])
every_measure = pytest.mark.parametrize("name", MEASURES)
SLOW = pytest.mark.slow
PLAIN, FULL = pytest.param(1, False, id="plain"), pytest.param(3, True, marks=SLOW, id="channels-ragged")


def parameters_of(name, size):
    kind = MEASURES[name].load().measure_type
    return {field.name: size * (place + 1) for place, field in enumerate(fields(kind))}


def metric_of(name, size=0.1, **options):
    return MEASURES[name].build(**parameters_of(name, size), channels_first=False, **options)


@every_measure
@pytest.mark.parametrize(("channels", "ragged"), [PLAIN, FULL])
@settings(max_examples=30)
@given(seeds, st.integers(1, 19), st.integers(1, 18), st.integers(1, 18), radii, sizes)
def test_matrix_equals_the_definition(name, channels, ragged, seed, count, length, other_length, radius, size):
    X, Y = walks(seed, 2, length, channels, ragged), walks(seed + 1, count, other_length, channels, ragged)
    metric = metric_of(name, size, window=radius)
    D = ts.distance_matrix(X, Y, metric)
    np.testing.assert_allclose(D, naive_measures.matrix(name, X, Y, radius, **parameters_of(name, size)), rtol=1e-12)
    np.testing.assert_array_equal(ts.distance_matrix(Y, X, metric), D.T)
    assert not ts.distance_matrix(Y, metric=metric).diagonal().any()


@pytest.mark.parametrize(
    ("metric", "last_cell"),
    [
        (ts.DTW(), 10),
        (ts.DTW(derivative=True), 9),
        (ts.ADTW(1), 12),
        (ts.WDTW(0.05), 4.625702),
        (ts.MSM(1), 6**2),
        (ts.MSM(0.1), 4.2**2),
        (ts.TWE(), 9.01**2),
        (ts.ERP(), 4**2),
    ],
)
def test_worked_example(metric, last_cell):
    assert ts.distance_matrix([[3, 0, 1, 2, 1, 0]], [[0, 1, 2, 1, 0, -1]], metric) ** 2 == pytest.approx(last_cell)


@pytest.mark.parametrize("name", [name for name in MEASURES if MEASURES[name].load().measure_type.shuns_warping])
@pytest.mark.parametrize("ragged", [False, pytest.param(True, marks=SLOW)])
@settings(max_examples=30)
@given(seeds, st.integers(1, 60), st.none() | st.integers(0, 30), st.sampled_from([0, 0.05, 0.5, 30]))
def test_a_matrix_that_skips_cells_keeps_its_bits(name, ragged, seed, length, radius, size):
    X, metric = np.round(walks(seed, 12, length, ragged=ragged), seed % 3), metric_of(name, size, window=radius)
    found = []
    for band in (0, np.inf):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(matrices, "_WIDE_BAND", band)
            found.append(ts.distance_matrix(X, metric=metric))
    np.testing.assert_array_equal(*found)


def test_erp_has_borders_of_running_sums():
    assert ts.distance_matrix([[1, 5]], [[5]], ts.ERP()) == 1


def assert_search_equals_matrix(X, Y, k, metric):
    assert_nearest_in_matrix(ts.nearest_neighbors(X, Y, k, metric), ts.distance_matrix(X, Y, metric), k, Y is None)


@every_measure
@pytest.mark.parametrize(
    ("channels", "ragged", "precision"),
    [
        (1, False, "float64"),
        pytest.param(3, True, "float64", marks=SLOW),
        pytest.param(1, False, "float32", marks=SLOW),
    ],
)
@given(
    st.sampled_from(list(DISTORTIONS)), seeds, st.integers(6, 70), st.integers(4, 50), radii, sizes, st.integers(1, 4)
)
def test_pruned_search_equals_the_matrix(
    name, channels, ragged, precision, distortion, seed, count, length, radius, size, k
):
    distort = DISTORTIONS[distortion]
    metric = metric_of(name, size, window=radius, precision=precision)
    Y = distort(walks(seed, count, length, channels, ragged))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Search, "_screening_may_pay", lambda _, sweeper, *__: sweeper.measure.is_dtw_with_penalties)
        patch.setattr(Search, "_abandoning_may_pay", lambda *_: True)
        patch.setattr(Search, "_triangle_pays", lambda *_: False)
        assert_search_equals_matrix(Y, None, k, metric)
        assert_search_equals_matrix(distort(walks(seed + 1, 11, length + seed % 7 - 3, channels, ragged)), Y, k, metric)


@every_measure
@settings(max_examples=30)
@given(seeds, st.integers(2, 200), radii, sizes, st.sampled_from([0, 1e4, 1e9]), st.sampled_from([1, 1e-30, 1e60]))
def test_float32_keeps_its_stated_bound(name, seed, length, radius, size, offset, unit):
    X = (walks(seed, 9, length) + offset) * unit
    exact, narrow = (
        ts.distance_matrix(X[:4], X[4:], metric_of(name, size, window=radius, precision=p))
        for p in ("float64", "float32")
    )
    terms, spread = 2 * length, np.abs(X - (X[4:].min() + X[4:].max()) / 2).max()
    reach = np.sqrt(terms) if metric_of(name).measure_type.has_paths else 3 * terms
    assert (np.abs(narrow - exact) <= 2.0**-23 * ((terms + 8) * exact + reach * spread)).all()


@every_measure
def test_float32_results_do_not_depend_on_the_batch(name):
    X, metric = walks(0, 40, 30), metric_of(name, window=4, precision="float32")
    queries = np.concatenate([X[:2] + 1, X[:1] * 1e30])  # the last is beyond float32, and is computed in float64
    D = ts.distance_matrix(queries, X, metric)
    np.testing.assert_array_equal(D, [ts.distance_matrix([query], X, metric)[0] for query in queries])
    exact = ts.distance_matrix(queries, X, metric_of(name, window=4))
    assert (D[2] == exact[2]).all() and (D[:2] != exact[:2]).any()
    assert_search_equals_matrix(queries, X, 2, metric)


@every_measure
def test_a_saved_model_keeps_its_measure(name, tmp_path):
    X, y = bumps(0)
    model = ts.NeighborsClassifier(selector=ts.Insight(), metric=MEASURES[name].build(window="10%")).fit(X, y)
    ts.save_model(model, tmp_path / "model.npz")
    loaded = ts.load_model(tmp_path / "model.npz")
    assert loaded.metric_.get_params() == model.metric_.get_params() and "auto" not in repr(model.metric_)
    expected = ts.distance_matrix(X, model.prototypes_, model.metric_).min(axis=1)
    np.testing.assert_array_equal(loaded.nearest_prototype(X)[0], expected)


@every_measure
def test_the_commands_take_the_measure(name, cli):
    X, y = bumps(0, 40)
    ts.write_series("data.npz", X, y)
    given = ":".join([name, *map(str, parameters_of(name, 0.1).values())])
    metric = metric_of(name, window="5%")
    cli(f"distances data.npz --measure {given} --out D.npy")
    np.testing.assert_array_equal(np.load("D.npy"), ts.distance_matrix(X, metric=metric))
    report = json.loads(cli(f"select data.npz --measure {given} --model m.npz --json").out)
    assert report["indices"] == ts.Insight(metric=metric).fit(X, y).sample_indices_.tolist()
    assert report["metric"]["measure"] == name and type(ts.load_model("m.npz").metric_) is type(metric)
    counts = json.loads(cli(f"hubness data.npz --measure {given} --json").out)["reports"][0]["occurrences"]
    assert counts == ts.hubness(X, metric=metric).occurrences.tolist()


@pytest.mark.parametrize("name", [name for name in MEASURES if metric_of(name).measure_type.has_paths])
def test_path_sums_are_the_gradient(name):
    X, prototype, metric = walks(0, 11, 12), walks(1, 1, 12), metric_of(name, 0.4, window=5)
    series = check_series(X)
    paths = WarpingPaths(series, metric.alignment(12), 1)
    sums = paths.summed_gaps(check_series(prototype), np.zeros(11, np.intp), np.arange(11), np.ones(11))
    nudged = (ts.distance_matrix([prototype[0], *(prototype + 1e-7 * np.eye(12)[:, :, None])], X, metric) ** 2).sum(
        axis=1
    )
    np.testing.assert_allclose(-2 * sums.ravel(), (nudged[1:] - nudged[0]) / 1e-7, atol=1e-3)


@every_measure
def test_refinement_helps_or_is_refused_at_once(name, monkeypatch):
    metric = metric_of(name, window=3)
    (X, y), (X_new, y_new) = (bumps(seed, 300, noise=0.8) for seed in (0, 1))
    plain, moved = (
        ts.NeighborsClassifier(selector=s, metric=metric)
        for s in (ts.RandomSelector(6), ts.Refined(ts.RandomSelector(6)))
    )
    if metric.measure_type.has_paths:
        assert moved.fit(X, y).score(X_new, y_new) > plain.fit(X, y).score(X_new, y_new) + 0.05
        return
    monkeypatch.setattr(ElasticMetric, "fit_index", lambda *_: pytest.fail("It was refused late"))
    with pytest.raises(ValueError, match=f"cannot work from {type(metric).__name__}"):
        moved.fit(X, y)


@pytest.mark.parametrize(
    "metric",
    [
        ts.ADTW(-1),
        ts.WDTW("0.1"),
        ts.MSM(np.nan),
        ts.TWE("auto"),
        ts.ERP(np.inf),
        ts.DTW(precision="half"),
        ts.DTW(scale="yes"),
        ts.DTW(scale=([0], [0])),
        ts.DTW(derivative="no"),
    ],
)
def test_bad_parameters(metric):
    with pytest.raises(ValueError, match="must be"):
        ts.Insight(metric=metric).fit(*bumps(0, 9))


def test_auto_needs_labels():
    with pytest.raises(ValueError, match=r"learned from labels.*MSM\(cost=0.1\)"):
        ts.distance_matrix(np.eye(3), metric=ts.MSM())


AEON = {
    "dtw": lambda _: ts.DTW(),
    "ddtw": lambda _: ts.DTW(derivative=True),
    "adtw": lambda given: ts.ADTW(given.get("warp_penalty", 1)),
    "wdtw": lambda given: ts.WDTW(given.get("g", 0.05)),
    "msm": lambda given: ts.MSM(given.get("c", 1)),
    "twe": lambda given: ts.TWE(given.get("nu", 0.001), given.get("lmbda", 1)),
}


@SLOW
def test_distances_that_aeon_computed(shared):
    checked = 0
    for case in json.loads((shared / "published" / "aeon_distances.json").read_text())["cases"]:
        x, y = np.array(case["x"]), np.array(case["y"])
        for result in case["results"] if case["window"] is None or x.shape == y.shape else []:
            if result["distance"] in AEON and "independent" not in result["params"]:
                metric = AEON[result["distance"]](result["params"]).set_params(channels_first=True)
                if case["window"] is not None:
                    metric.set_params(window=int(case["window"] * (x.shape[1] - 2 * metric.derivative)))
                found = ts.distance_matrix([x], [y], metric)[0, 0]
                assert found ** (2 if metric.measure_type.has_paths else 1) == pytest.approx(
                    result["value"], rel=1e-12
                ), result
                checked += 1
    assert checked > 50


@pytest.mark.parametrize(("dataset", "right"), [("GunPoint", [145, 146, 147]), ("ItalyPowerDemand", [991, 971, 978])])
def test_published_counts(dataset, right, shared):
    with (shared / "published" / "parameters.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["dataset"] == dataset)
    metrics = ts.ADTW(float(row["adtw_penalty"])), ts.MSM(float(row["msm_cost"])), ts.WDTW(float(row["wdtw_steepness"]))
    data = ts.load_dataset(shared / "ucr" / dataset)
    models = (ts.NeighborsClassifier(metric=metric).fit(data.X_train, data.y_train) for metric in metrics)
    assert [(model.predict(data.X_test) == data.y_test).sum() for model in models] == right
