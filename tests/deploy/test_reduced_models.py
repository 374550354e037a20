"""Selectors, classifiers, model files and C code under a hubness reduction."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from c_programs import Case, judge_in_c
from imblearn.under_sampling import ClusterCentroids, RandomUnderSampler
from naive_reduction import REDUCTIONS, reduced
from samples import bumps, gesture_stream, gestures
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

import tsinsight as ts
from tsinsight import registry
from tsinsight.deploy.model_file import model_bytes
from tsinsight.elastic.cpu import CpuEngine

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning")
each_reduction = pytest.mark.parametrize("name", REDUCTIONS)

STORED = Path(__file__).parents[1] / "stored"
X, Y = bumps(0, 60, 16, noise=0.8)
QUERIES = bumps(1, 30, 16, noise=0.8)[0]
WITHIN, ACROSS = ts.dtw_matrix(X, window=2), ts.dtw_matrix(QUERIES, X, window=2)


def dtw(name):
    return ts.DTW(2, hubness=name)


@each_reduction
def test_every_selector_chooses_as_from_the_reduced_matrix(name):
    matrix = ts.distance_matrix(X, metric=dtw(name))
    for method in (method for key, method in registry.SELECTORS.items() if not key.startswith("fastaward")):
        found, expected = method.build(metric=dtw(name)).fit(X, Y), method.build(metric="precomputed").fit(matrix, Y)
        assert found.sample_indices_.tolist() == expected.sample_indices_.tolist(), method.name
        assert found.metric_.hubness == name


def test_condensing_stays_consistent_where_distances_round_to_one():
    y = np.arange(90) // 15 % 2
    crowds = (100 * (np.arange(90) // 15) + np.random.default_rng(0).random(90))[:, None]
    model = ts.NeighborsClassifier(selector=ts.CondensedNN(), metric=dtw("local-scaling")).fit(crowds, y)
    assert model.score(crowds, y) == 1 and len(model.prototypes_) == 6


@each_reduction
def test_without_a_selector_every_classifier_follows_the_definition(name):
    within, across = reduced(name, WITHIN), reduced(name, WITHIN, ACROSS)
    for method in (method for key, method in registry.CLASSIFIERS.items() if key != "parts"):
        found, expected = method.build(metric=dtw(name)).fit(X, Y), method.build(metric="precomputed").fit(within, Y)
        np.testing.assert_allclose(found.predict_proba(QUERIES), expected.predict_proba(across), atol=1e-9)


@each_reduction
@pytest.mark.parametrize("selector", [ts.Insight(3), ts.MarginSelector(20), RandomUnderSampler(random_state=0)])
def test_selection_keeps_the_statistics_and_the_definitions_ranking(name, selector):
    model = ts.NeighborsClassifier(selector=selector, metric=dtw(name)).fit(X, Y)
    kept = model.sample_indices_
    theirs = KNeighborsClassifier(1, metric="precomputed").fit(reduced(name, WITHIN)[np.ix_(kept, kept)], Y[kept])
    np.testing.assert_array_equal(model.predict(QUERIES), theirs.predict(reduced(name, WITHIN, ACROSS)[:, kept]))
    np.testing.assert_allclose(model.nearest_prototype(QUERIES)[0], reduced(name, WITHIN, ACROSS, kept).min(axis=1))


def test_series_that_a_sampler_makes_get_a_querys_statistics():
    sampler = ClusterCentroids(sampling_strategy=dict.fromkeys(range(3), 3), random_state=0)
    model = ts.NeighborsClassifier(selector=sampler, metric=dtw("nicdm")).fit(X, Y)
    scales = ts.dtw_neighbors(model.prototypes_, X, 10, window=2)[0].mean(axis=1)
    expected = (ts.dtw_matrix(QUERIES, model.prototypes_, window=2) / np.sqrt(scales)).argmin(axis=1)
    np.testing.assert_array_equal(model.nearest_prototype(QUERIES)[1], expected)


@each_reduction
@pytest.mark.parametrize(
    "model",
    [
        ts.NeighborsClassifier(3),
        ts.HubnessClassifier(selector=ts.RandomSelector(215)),
        ts.CentralityClassifier(selector=ts.Insight(12)),
    ],
)
def test_answers_depend_on_neither_the_batch_nor_saving_nor_the_callers_array(name, model, tmp_path):
    series, y = bumps(0, 240, 10, channels=2, ragged=True)
    series, queries = series[:230].copy(), series[230:]
    model = clone(model).set_params(metric=dtw(name)).fit(series, y[:230])

    def answers(model, queries):
        return np.column_stack(
            [model.predict_proba(queries), *model.nearest_prototype(queries), model.typicality(queries)]
        )

    expected = answers(model, queries)
    series[:] = 0
    np.testing.assert_array_equal(np.vstack([answers(model, query[None]) for query in queries]), expected)
    ts.save_model(model, tmp_path / "model.npz")
    for copy in (ts.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(answers(copy, queries), expected)
        assert copy.metric_.hubness == name


@each_reduction
def test_what_a_model_holds(name):
    models = [ts.NeighborsClassifier(selector=ts.RandomSelector(6), metric=dtw(h)).fit(X, Y) for h in (None, name)]
    is_mutual = name == "mutual-proximity"
    assert model_bytes(models[1]) - model_bytes(models[0]) == (2 * 6 * 8 + X.nbytes if is_mutual else 6 * 8)
    dropped = np.delete(X, models[1].sample_indices_, axis=0)[0]
    assert (dropped.tobytes() in pickle.dumps(models[1])) == is_mutual
    assert model_bytes(ts.NeighborsClassifier(metric=dtw(name)).fit(X, Y)) < 1.5 * X.nbytes


@each_reduction
def test_typicality_goes_by_the_plain_distance(name):
    plain, model = (ts.NeighborsClassifier(metric=dtw(h)).fit(X, Y) for h in (None, name))
    queries = np.vstack([QUERIES, QUERIES + 50])
    agree = plain.predict(queries) == model.predict(queries)
    assert agree[:30].sum() > 15 and model.typicality(queries)[30:].max() < 1e-4
    np.testing.assert_array_equal(model.typicality(queries)[agree], plain.typicality(queries)[agree])


@each_reduction
def test_a_detector_finds_the_gestures(name):
    model = ts.NeighborsClassifier(selector=ts.MedoidSelector(9), metric=dtw(name)).fit(*gestures(0))
    stream, truth = gesture_stream(1, 4)
    detector = ts.Detector(model, reject=0.01, ignore="_idle")
    assert [event.label for event in detector.feed(stream) + detector.flush()] == [label for _, label in truth]


def test_an_explanation_shows_the_prototype_that_the_reduction_chose():
    plain, model = (ts.NeighborsClassifier(metric=dtw(h)).fit(X, Y) for h in (None, "nicdm"))
    distances, places = model.nearest_prototype(QUERIES)
    row = np.flatnonzero(places != plain.nearest_prototype(QUERIES)[1])[0]
    title = ts.plot_explanation(model, QUERIES[row]).get_suptitle()
    assert f"Nearest prototype: {places[row]} " in title and f"{distances[row]:.4g}" in title


@pytest.fixture
def no_distances(monkeypatch):
    monkeypatch.setattr(CpuEngine, "nearest", lambda *_: pytest.fail("The long work has begun."))


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda metric: ts.FastAward(metric=metric).fit(X, Y), "needs a warping window"),
        (lambda metric: ts.Refined(ts.Insight(metric=metric)).fit(X, Y), "needs warping paths"),
        (lambda metric: ts.PartsClassifier(metric=metric).fit(X, Y), "no hubness to reduce"),
        (lambda metric: ts.NeighborsClassifier(metric=metric).partial_fit(X, Y), "partial_fit needs"),
        (lambda _: ts.load_model(STORED / "v2-nicdm.npz").partial_fit([[1]], ["A"]), "partial_fit needs"),
        (
            lambda metric: ts.compare([ts.Dataset("a", X, Y)], {"f": ts.FastAward()}, metric=metric),
            "needs a warping window",
        ),
    ],
)
def test_what_is_refused_is_refused_at_once(work, message, no_distances):
    with pytest.raises(ValueError, match=message):
        work(dtw("nicdm"))


@pytest.mark.parametrize(
    "flags", ["mutual-proximity", "nicdm --classifier centrality", "local-scaling --classifier hiknn"]
)
def test_a_size_limit_refuses_at_once_what_has_no_c_code(flags, cli, no_distances):
    assert "cannot be exported to C" in cli(f"select Trace --max-size 20kB --hubness {flags}", code=2).err


def test_a_selectors_own_reduction_is_not_dropped_in_silence():
    with pytest.warns(ts.TsinsightWarning, match="selector's metric is ignored"):
        ts.NeighborsClassifier(selector=ts.Insight(metric=dtw("nicdm")), metric=dtw(None)).fit(X, Y)


def test_compare_tells_reductions_apart(tmp_path):
    test, truth = bumps(2, 150, 16, noise=0.8)
    data, selectors = [ts.Dataset("a", X, Y, test, truth)], {"drop3": ts.Drop3()}
    table = ts.compare(data, selectors, metric=[dtw(h) for h in (None, *REDUCTIONS)], protocol="split")
    table = table[(table.selector == "drop3") & (table.classifier == "1nn")]
    assert table.measure.tolist() == ["DTW", *(f"DTW(hubness={name})" for name in REDUCTIONS)]
    for name, row in zip((None, *REDUCTIONS), table.itertuples(), strict=True):
        model = ts.NeighborsClassifier(selector=ts.Drop3(), metric=dtw(name)).fit(X, Y)
        assert (row.accuracy, row.model_bytes) == (pytest.approx(model.score(test, truth)), model_bytes(model))
    for name in (None, "nicdm", "nicdm"):
        ts.compare(data, selectors, metric={"m": dtw(name)}, protocol="split", out=tmp_path)
    assert len(list((tmp_path / "finished").iterdir())) == 2


def test_find_budget_measures_under_the_reduction():
    plain, found = (ts.find_budget(X, Y, "5%", metric=dtw(name)) for name in (None, "mutual-proximity"))
    assert not found.curve.equals(plain.curve)


def test_select_and_predict(cli):
    ts.write_series("data.npz", X, Y)
    command = "select data.npz --test data.npz --window 2 --hubness mutual-proximity --model model.npz"
    printed = cli(command).out
    assert "hubness reduced by mutual-proximity" in printed and "keeps all 60 training series" in printed
    assert "--refine" not in printed and "--classifier parts" not in printed
    report = json.loads(cli(command, "--json").out)
    model = ts.NeighborsClassifier(selector=ts.Insight(), metric=dtw("mutual-proximity")).fit(X, Y)
    assert report["metric"]["hubness"] == "mutual-proximity" and report["indices"] == model.sample_indices_.tolist()
    assert report["model_bytes"] > X.nbytes
    assert json.loads(cli("predict model.npz data.npz --json").out)["accuracy"] == pytest.approx(model.score(X, Y))
    assert "cannot be exported to C" in cli("export model.npz --out model.h", code=2).err
    assert not Path("model.h").exists()


@each_reduction
def test_stored_files_open_for_good(name):
    """Each holds the rows 1 to 3 of this set."""
    training = np.array([[0.0], [1], [3], [7], [12]])
    expected = reduced(name, abs(training - training.T), abs(4.5 - training.T), [1, 2, 3])
    model = ts.load_model(STORED / f"v2-{name}.npz")
    np.testing.assert_allclose(model.nearest_prototype([[4.5]]), [[expected.min()], [expected.argmin()]])


@each_reduction
def test_damaged_files_are_refused(name, tmp_path):
    arrays, path = dict(np.load(STORED / f"v2-{name}.npz")), tmp_path / "model.npz"
    header, own = json.loads(arrays["header"].item()), [key for key in arrays if key.startswith("hubness_")]
    contents = [{key: array for key, array in arrays.items() if key != gone} for gone in own]
    for key in own:
        array = arrays[key]
        junk = [np.nan, [], "text", array[:0], array[:-2], array + np.inf, array * np.nan, array[:, None, None]]
        junk += [np.dstack([array, array])] if key == "hubness_series" else [-array, array.astype(int)]
        junk += [0 * array] * (key in ("hubness_scales", "hubness_deviations"))
        contents += [arrays | {key: value} for value in junk]
    for other in (None, "x", 1, "nicdm" if name == "mutual-proximity" else "mutual-proximity"):
        contents.append(arrays | {"header": json.dumps(header | {"metric": header["metric"] | {"hubness": other}})})
    for content in contents:
        np.savez(path, **content)
        with pytest.raises(ValueError, match="is damaged"):
            ts.load_model(path)


def test_the_c_code_gives_pythons_labels_and_typicality(tmp_path):
    series, y = bumps(0, 260, 16, noise=0.8)
    series = (series * np.linspace(1, 2, 260)[np.random.default_rng(0).permutation(260), None]).astype(np.float32)
    models = [
        ts.NeighborsClassifier(metric=dtw("nicdm")),
        ts.NeighborsClassifier(3, selector=ts.RandomSelector(30), metric=ts.MSM(0.3, hubness="local-scaling")),
        ts.HubnessClassifier("hiknn", metric=dtw("nicdm")),
        ts.HubnessClassifier("hfnn", metric=dtw("local-scaling")),
    ]
    cases = [Case(model.fit(series[:60], y[:60]), series[60:]) for model in models]
    for case, (codes, typicality) in zip(cases, judge_in_c(tmp_path, cases), strict=True):
        np.testing.assert_array_equal(codes, case.model.predict(case.X))
        np.testing.assert_allclose(typicality, case.model.typicality(case.X), rtol=1e-3)
        plain = clone(case.model).set_params(metric__hubness=None).fit(series[:60], y[:60])
        assert (codes != plain.predict(case.X)).any()


@pytest.mark.parametrize(
    "model", [ts.CentralityClassifier(metric=dtw("nicdm")), ts.HubnessClassifier(metric=dtw("local-scaling"))]
)
def test_what_needs_a_querys_own_scale_is_not_exported(model, tmp_path):
    with pytest.raises(ValueError, match="each query's own scale"):
        ts.export_c(model.fit(X, Y), tmp_path / "model.h")
