import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import K_LABELS, K_QUERY, K_TRAIN, SURVEY_LABELS, SURVEY_SERIES, bumps
from sklearn.exceptions import NotFittedError

import tsinsight as ts

STORED = Path(__file__).parents[1] / "stored"


def reloaded(model, folder):
    ts.save_model(model, folder / "model.npz")
    return ts.load_model(folder / "model.npz")


@pytest.mark.parametrize("shape", [{}, {"channels": 2, "ragged": True}])
@pytest.mark.parametrize(
    "model",
    [
        ts.NeighborsClassifier(np.int64(3), selector=ts.FastAward()),
        ts.NeighborsClassifier(metric=ts.DTW(None, normalize=True)),
        ts.CentralityClassifier(
            selector=ts.Refined(ts.MarginSelector()), priors=np.array([0, 1, 2]), costs=2 - np.eye(3), graph="pagerank"
        ),
        *(ts.HubnessClassifier(voting, selector=ts.Insight(20)) for voting in ("hw-knn", "hfnn", "nhbnn", "hiknn")),
    ],
)
def test_a_reloaded_model_predicts_the_same_bits(model, shape, tmp_path):
    X, y = bumps(0, **shape)
    model.fit(X, pd.Series(np.array(["007", "=1+1", "é"])[y]))
    copy = reloaded(reloaded(model, tmp_path), tmp_path)
    for method in ("predict", "predict_proba", "nearest_prototype"):
        np.testing.assert_array_equal(getattr(copy, method)(X), getattr(model, method)(X))
    assert (copy.radius_, copy.sample_indices_.tolist()) == (model.radius_, model.sample_indices_.tolist())


@pytest.mark.parametrize("metric", ["precomputed", "similarity"])
def test_matrices_and_multilabel_targets(metric, tmp_path):
    X, y = bumps(0)
    matrix = ts.dtw_matrix(X) if metric == "precomputed" else np.exp(-ts.dtw_matrix(X))
    model = ts.CentralityClassifier(selector=ts.Insight(), metric=metric).fit(matrix, np.column_stack([y > 0, y < 2]))
    np.testing.assert_array_equal(reloaded(model, tmp_path).predict_proba(matrix), model.predict_proba(matrix))


@pytest.mark.parametrize(("radius", "label"), [(1, "q"), (2, "p")])
def test_the_window_is_saved(radius, label, tmp_path):
    assert reloaded(ts.NeighborsClassifier(metric=ts.DTW(radius)).fit(K_TRAIN, K_LABELS), tmp_path).predict(
        K_QUERY
    ) == [label]


def test_version_1_files_open_for_good():
    assert ts.load_model(STORED / "v1-neighbors.npz").predict(K_QUERY) == ["p"]
    assert ts.load_model(STORED / "v1-hubness.npz").predict_proba([[19.2]])[0, 0] == pytest.approx(0.209102, abs=1e-6)
    expected = ts.CentralityClassifier(4.0).fit(SURVEY_SERIES, SURVEY_LABELS).predict_proba([[14]])
    np.testing.assert_allclose(ts.load_model(STORED / "v1-centrality.npz").predict_proba([[14]]), expected)


def test_version_2_files_open_for_good():
    model = ts.load_model(STORED / "v2-neighbors.npz")
    options = {"scale": ((1.0, 0.0), (2.0, 4.0)), "derivative": True, "channels_first": True, "precision": "float32"}
    assert model.metric_.get_params() == ts.MSM(0.5, window=2, **options).get_params()
    assert model.channel_names_ == ("ax", "ay")
    distances, places = model.nearest_prototype([[[0, 0, 0, 4, 0], [0, 0, 0, 0, 0]]])
    assert (distances.tolist(), model.prototype_labels_[places].tolist()) == ([1.125], ["q"])
    assert ts.load_model(STORED / "v2-hubness.npz").predict_proba([[19.2]])[0, 0] == pytest.approx(0.209102, abs=1e-6)
    found, expected = (ts.load_model(STORED / f"v{n}-centrality.npz").predict_proba([[14]]) for n in (2, 1))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("name", "probabilities", "typicality"),
    [
        ("neighbors", [1, 0, 0], [1, 0.8387, 0.9032]),
        ("centrality", [0.3342, 0.0546, 0.0004], [0.9355, 0.2258, 0.8387]),
        ("hubness", [0.4628, 0, 0.4546], [0.3548, 0.2903, 1]),
        ("parts", [0.9696, 0.1401, 0.0474], [0.7419, 0.3226, 0.4194]),
    ],
)
def test_version_3_files_open_for_good(name, probabilities, typicality):
    model, X = ts.load_model(STORED / f"v3-{name}.npz"), bumps(1, 3, 16)[0]
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], probabilities, atol=1e-3)
    np.testing.assert_allclose(model.typicality(X), typicality, atol=1e-3)


def test_version_3_files_keep_the_sample_rate_and_the_similarities():
    assert ts.load_model(STORED / "v3-parts.npz").sample_rate_ == 50
    X = np.array([[[1, 1]], [[1, -1]], [[0.2, 0.1]]]) * np.hanning(8)[:, None]
    found = ts.load_model(STORED / "v3-similarities.npz").predict_proba(X)[:, 0]
    np.testing.assert_allclose(found, [0.5795, 0.4874, 0.5214], atol=1e-3)


def test_version_3_files_keep_the_precision_for_a_device(tmp_path):
    model = ts.load_model(STORED / "v3-device.npz")
    np.testing.assert_allclose(model.predict_proba(bumps(1, 3, 16)[0])[:, 0], [0.9518, 0.1575, 0.0611], atol=1e-3)
    assert ts.export_c(model, tmp_path / "m.h").precision == "int16"
    assert ts.export_c(ts.load_model(STORED / "v2-parts.npz"), tmp_path / "m.h").precision == "float32"


def test_version_3_files_keep_the_parts_of_the_spectrogram():
    model, steps = ts.load_model(STORED / "v3-spectrogram.npz"), np.arange(256)
    X = np.sin(np.outer([1, 1.5, 2], steps)) * np.hanning(256) * (steps < 128)
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], [0.3476, 0.6653, 0.4037], atol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        {"offset": 1},
        {"metric": {"measure": "dtw", "window": 1, "offset": 1}},
        {"metric": {"measure": "dtw", "window": 1, "dask": "tcp://127.0.0.1:1"}},
        {"settings": {"offset": 1}},
    ],
)
def test_what_a_reader_does_not_know_is_never_passed_over(change, tmp_path):
    arrays = dict(np.load(STORED / "v2-hubness.npz"))
    header = json.dumps(json.loads(arrays["header"].item()) | change)
    for content in (arrays | {"header": header}, arrays | {"offset": [1.0]}):
        np.savez(tmp_path / "model.npz", **content)
        with pytest.raises(ValueError, match=r"offset|dask"):
            ts.load_model(tmp_path / "model.npz")


def test_what_cannot_be_saved(tmp_path):
    with pytest.raises(NotFittedError):
        ts.save_model(ts.NeighborsClassifier(), tmp_path / "model.npz")
    with pytest.raises(ValueError, match="not Insight"):
        ts.save_model(ts.Insight(), tmp_path / "model.npz")


def test_foreign_and_newer_files(tmp_path):
    arrays = dict(np.load(STORED / "v1-neighbors.npz"))
    newer = json.dumps(json.loads(arrays["header"].item()) | {"version": 4})
    for content, message in [({"X": [1]}, "not a tsinsight model"), (arrays | {"header": newer}, "Upgrade")]:
        np.savez(tmp_path / "model.npz", **content)
        with pytest.raises(ValueError, match=message):
            ts.load_model(tmp_path / "model.npz")


def assert_refused_or_usable(path):
    try:
        probabilities = ts.load_model(path).predict_proba([[19.2]])
    except ValueError as error:
        assert str(path) in str(error)
    else:
        assert probabilities.sum() == pytest.approx(1)


@given(st.integers(0, 10**6), st.booleans())
def test_cut_and_garbled_bytes(tmp_path_factory, place, cut):
    content = bytearray((STORED / "v1-hubness.npz").read_bytes())
    place %= len(content)
    content[place] ^= 0x55
    path = tmp_path_factory.mktemp("model") / "model.npz"
    path.write_bytes(content[:place] if cut else content)
    assert_refused_or_usable(path)


@pytest.mark.parametrize("kind", ["v1-neighbors", "v1-hubness", "v1-centrality", "v2-hubness", "v2-centrality"])
def test_each_part_replaced_by_junk(kind, tmp_path):
    arrays, path = dict(np.load(STORED / f"{kind}.npz")), tmp_path / "model.npz"
    header = json.loads(arrays["header"].item())
    changes = [
        {name: junk} for name in arrays for junk in (np.nan, [], "text", [[1, 2]], np.full(arrays[name].shape, -7))
    ]
    changes += [
        {"header": json.dumps(header | {key: junk})} for key in header for junk in (None, -1, "x", [], {"k": 0})
    ]
    for content in [arrays | change for change in changes] + [
        {k: v for k, v in arrays.items() if k != gone} for gone in arrays
    ]:
        np.savez(path, **content)
        assert_refused_or_usable(path)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    ("classifier", "name"),
    [(ts.HubnessClassifier, name) for name in ts.HubnessClassifier.stored]
    + [(ts.CentralityClassifier, name) for name in ts.CentralityClassifier.stored],
)
def test_numbers_that_are_not_finite_are_refused(classifier, name, value, tmp_path):
    ts.save_model(classifier().fit([[0], [1], [7], [8]], list("aabb")), path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: np.full_like(arrays[name], value)})
    with pytest.raises(ValueError, match="damaged"):
        ts.load_model(path)
