import pickle
from pathlib import Path

import naive_streams
import numpy as np
import pytest
from samples import DISTORTIONS, bumps

import tsinsight as ts
from tsinsight.registry import CLASSIFIERS

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.FewPrototypesWarning")
STORED = Path(__file__).parents[1] / "stored"
SHAPE = {"channels": 2, "ragged": True}


def table(model):
    return model.require_typicality()


@pytest.mark.parametrize("selector", [None, ts.Insight("20%")])
@pytest.mark.parametrize("name", sorted(set(CLASSIFIERS) - {"parts"}))
def test_distances_are_ranked_as_the_formula_says(name, selector):
    (X, y), queries = bumps(0, 45, **SHAPE), np.vstack([bumps(1, 30, **SHAPE)[0], bumps(2, 9, noise=0.8, **SHAPE)[0]])
    model = CLASSIFIERS[name].build(selector=selector, metric=ts.DTW(3)).fit(X, y)
    D, D_queries = ts.dtw_matrix(X, window=3), ts.dtw_matrix(queries, X, window=3)
    expected = naive_streams.by_distance(D, y, model.sample_indices_, D_queries, model.predict, X, queries)
    np.testing.assert_allclose(model.typicality(queries), expected)
    assert expected.min() < 1 / 46 and expected.max() > 0.8


def test_probes_are_ranked_as_the_formula_says():
    (X, y), queries = bumps(0, 18, **SHAPE), np.vstack([bumps(1, 9, **SHAPE)[0], bumps(2, 3, noise=3, **SHAPE)[0]])
    model = ts.PartsClassifier(max_features=200).fit(X, y)
    expected = naive_streams.by_probes(model.parts_, X, y, queries, model.predict(queries))
    np.testing.assert_allclose(model.typicality(queries), expected, rtol=1e-2)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_promised_rate_holds_and_noise_is_rejected(name, tmp_path):
    model = CLASSIFIERS[name].build(selector=ts.Insight("10%")).fit(*bumps(0, 600, noise=0.2))
    real, noise = bumps(1, 600, noise=0.2)[0], np.random.default_rng(0).normal(0.2, 0.5, (100, 32))
    found = model.typicality(real)
    assert 0 < np.mean(found < 0.05) < 0.09 and 0.35 < np.mean(found < 0.5) < 0.6
    assert np.mean(model.typicality(noise) < 0.05) > 0.95
    ts.save_model(model, tmp_path / "model.npz")
    for same in (ts.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(same.typicality(real), found)
    assert [model.typicality(x[None])[0] for x in real[:5]] == found[:5].tolist()


@pytest.mark.parametrize(
    ("name", "count"),
    [(name, count) for name in ("1nn", "centrality") for count in (2, 3, 4, 6)] + [("parts", n) for n in (3, 4, 6)],
)
def test_a_few_examples_are_enough_to_reject(name, count):
    X, y = bumps(0, count, noise=0.05)
    found = CLASSIFIERS[name].build().fit(X, y).typicality([X[0], 5 * np.cos(2.0 * np.arange(32))])
    assert found[0] > 0.2 and found[1] < 0.05


@pytest.mark.parametrize("name", ["knn", "parts"])
@pytest.mark.parametrize("distortion", DISTORTIONS)
def test_any_data_gives_a_share(name, distortion, tmp_path):
    X, y = bumps(0, 30, channels=2)
    X = DISTORTIONS[distortion](X)
    ts.save_model(CLASSIFIERS[name].build().fit(X[:20], y[:20]), tmp_path / "model.npz")
    found = ts.load_model(tmp_path / "model.npz").typicality(X)
    assert ((found >= 0) & (found <= 1)).all() and found.max() > 0.3


def test_a_selector_that_does_not_tell_its_rows():
    over_sampling = pytest.importorskip("imblearn.over_sampling")
    model = ts.NeighborsClassifier(selector=over_sampling.SMOTE(random_state=0)).fit(*bumps(0, 80))
    assert np.mean(model.typicality(bumps(1, 300)[0]) < 0.05) < 0.15


def test_multilabel_targets():
    X, y = bumps(0)
    model = ts.CentralityClassifier().fit(X, np.column_stack([y > 0, y < 2]))
    queries = bumps(1)[0]
    np.testing.assert_allclose(model.typicality(queries), ts.NeighborsClassifier().fit(X, y).typicality(queries))


def largest_accepted_score(typicality, reject):
    scores, last_step = typicality.scores, 1 / (len(typicality.scores) + 1)
    if reject <= last_step:
        return scores[-1] * (last_step / reject) ** (1 / 4)
    return scores[typicality.of_scores(scores) >= reject][-1]


@pytest.mark.parametrize("reject", [0.001, 0.05, 0.1, 0.5, 0.99])
def test_the_limit_is_the_last_score_that_is_accepted(reject):
    typicality = table(ts.NeighborsClassifier().fit(*bumps(0, 19)))
    below, above = typicality.of_scores(largest_accepted_score(typicality, reject) * np.array([1 - 1e-9, 1 + 1e-9]))
    assert above < reject <= below


@pytest.mark.parametrize("name", ["1nn", "parts"])
def test_a_large_set_leaves_little_in_the_model(name):
    options = {"max_features": 20} if name == "parts" else {}
    model = CLASSIFIERS[name].build(selector=ts.RandomSelector(6), **options).fit(*bumps(0, 900))
    assert len(pickle.dumps(model)) < 20_000 and len(table(model).scores) == 255


def test_a_model_that_keeps_every_series_scores_none_at_fit(monkeypatch):
    monkeypatch.setattr("tsinsight.classification.typicality.distances_to_class", None)
    model = pickle.loads(pickle.dumps(ts.NeighborsClassifier().fit(*bumps(0))))
    monkeypatch.undo()
    assert model.typicality(model.prototypes_).tolist() == [1] * 90


def test_models_that_cannot_reject_say_why():
    X, y = bumps(0, 9)
    D = ts.dtw_matrix(X)
    for model, queries, reason in [
        (ts.load_model(STORED / "v1-hubness.npz"), [[19.2]], "format version 1"),
        (ts.NeighborsClassifier(metric="precomputed").fit(D, y), D, "precomputed"),
        (ts.NeighborsClassifier().fit(X[:1], y[:1]), X, "single prototype"),
    ]:
        assert len(model.predict(queries)) == len(queries)
        with pytest.raises(ValueError, match=reason):
            model.typicality(queries)


def test_stored_samples_keep_their_typicality():
    for kind, ranks, count in (("neighbors", [29, 8, 20], 31), ("parts", [13, 10, 3], 32)):
        found = ts.load_model(STORED / f"v2-typical-{kind}.npz").typicality(bumps(1, 3, 16)[0])
        assert found * count == pytest.approx(ranks)


@pytest.mark.parametrize("kind", ["neighbors", "parts"])
def test_damaged_scores_are_refused(kind, tmp_path):
    arrays = dict(np.load(STORED / f"v2-typical-{kind}.npz"))
    for name in (name for name in arrays if name.startswith("typical_")):
        junk = [np.full(arrays[name].shape, np.inf), arrays[name][None]] + [-1 - arrays[name]] * ("centres" not in name)
        contents = [arrays | {name: array} for array in junk if array.size]
        for content in [*contents, {key: array for key, array in arrays.items() if key != name}]:
            np.savez(tmp_path / "model.npz", **content)
            with pytest.raises(ValueError, match="is damaged"):
                ts.load_model(tmp_path / "model.npz")
