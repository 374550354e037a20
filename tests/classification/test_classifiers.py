import multiprocessing
import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import naive
import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import ClusterCentroids, RandomUnderSampler
from samples import K_LABELS, K_QUERY, K_TRAIN, SURVEY_LABELS, SURVEY_SERIES, bumps, tied, walks
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import tsinsight as ts

KINDS = [ts.NeighborsClassifier, ts.CentralityClassifier, ts.HubnessClassifier]


class Fixed(ts.Selector):
    def __init__(self, rows):
        self.rows = rows

    def select(self, distances, labels):
        return self.rows


def test_the_window_is_never_stale():
    model = ts.NeighborsClassifier()
    for radius, label in [(1, "q"), (2, "p"), (1, "q")]:
        assert model.set_params(metric__window=radius).fit(K_TRAIN, K_LABELS).predict(K_QUERY) == [label]
    assert ts.NeighborsClassifier().metric is None


def test_a_selector_uses_the_classifiers_metric_and_stays_unfitted():
    X, y = bumps(0)
    selector = ts.Insight(metric=ts.DTW(0))
    model = ts.NeighborsClassifier(selector=selector, metric=ts.DTW(8)).fit(X, y)
    assert model.sample_indices_.tolist() == ts.Insight(metric=ts.DTW(8)).fit(X, y).sample_indices_.tolist()
    assert not hasattr(selector, "sample_indices_")


@pytest.mark.parametrize("kind", KINDS)
def test_a_prediction_does_not_depend_on_the_batch(kind):
    X, y = bumps(0, ragged=True)
    model = kind(selector=ts.Insight(40), metric=ts.DTW("10%", normalize=True)).fit(X, y)
    together = model.predict_proba([*X[:9], walks(0, 1, 300)[0]])
    np.testing.assert_array_equal([model.predict_proba([x])[0] for x in X[:9]], together[:9])


@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learn_tools_and_precomputed_input(kind):
    X, y = bumps(0)
    model = kind(selector=ts.Insight(), metric=ts.DTW("5%"))
    search = GridSearchCV(model, {"selector__keep": ["10%", "30%"], "metric__window": [0, "5%"]}, cv=3).fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) > 1
    on_matrix = cross_val_score(kind(selector=ts.Insight(), metric="precomputed"), ts.dtw_matrix(X, window="5%"), y)
    assert on_matrix.tolist() == cross_val_score(model, X, y).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_prototypes_are_pickled(kind):
    X, y = bumps(0, 900)
    model = kind(selector=ts.Insight(9)).fit(X, y)
    stored = pickle.dumps(model)
    assert len(stored) < X.nbytes / 20
    np.testing.assert_array_equal(pickle.loads(stored).predict_proba(X), model.predict_proba(X))


def test_knn_equals_scikit_learn():
    (X, y), (queries, _) = bumps(0), bumps(1)
    ours = ts.NeighborsClassifier(5, metric=ts.DTW(0)).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(queries), KNeighborsClassifier(5).fit(X, y).predict_proba(queries))


def test_a_tied_vote_goes_to_the_nearest():
    assert ts.NeighborsClassifier(9).fit([[0], [10]], ["a", "b"]).predict([[4], [6]]).tolist() == ["a", "b"]


@pytest.mark.parametrize("sampler", [RandomUnderSampler, ClusterCentroids])
def test_selectors_from_elsewhere(sampler):
    X, y = bumps(0)
    selector = sampler(sampling_strategy={0: 4, 1: 4, 2: 4}, random_state=0)
    expected = ts.NeighborsClassifier().fit(*selector.fit_resample(X, y)).predict(X)
    assert ts.NeighborsClassifier(selector=selector).fit(X, y).predict(X).tolist() == expected.tolist()
    assert ts.CentralityClassifier(selector=selector).fit(X, y).score(X, y) > 0.5
    assert np.bincount(ts.Refined(selector).fit_resample(X, y)[1]).tolist() == [4, 4, 4]


def classify_k(_=None):
    ts.dtw_neighbors(walks(0, 400, 64), n_jobs=2)
    return str(ts.NeighborsClassifier(metric=ts.DTW(2)).fit(K_TRAIN, K_LABELS).predict(K_QUERY)[0])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forks():
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(classify_k, range(8))) == ["p"] * 8
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as child:
            assert child.apply_async(classify_k).get(60) == "p"


@pytest.mark.parametrize("graph", ["symmetric", "pagerank"])
@pytest.mark.parametrize("priors", [None, "frequency", [0.7, 0.1, 0.2]])
def test_centrality_equals_the_eigenvector_form(graph, priors):
    (X, y), (queries, _) = bumps(0, 31), bumps(1, 5)
    W, w = (np.exp(-(ts.dtw_matrix(A, X, 2) ** 2) / (2 * 1.7**2)) for A in (X, queries))
    densities = np.array(
        [[naive.centrality(W[np.ix_(y == c, y == c)], row[y == c], graph) for c in range(3)] for row in w]
    )
    scores = densities * (1 if priors is None else np.bincount(y) if priors == "frequency" else priors)
    on_series = ts.CentralityClassifier(1.7, priors=priors, graph=graph, metric=ts.DTW(2)).fit(X, y)
    on_similarities = ts.CentralityClassifier(priors=priors, graph=graph, metric="similarity").fit(W, y)
    for model, asked in ((on_series, queries), (on_similarities, w)):
        np.testing.assert_allclose(model.log_density(asked), np.log(densities), rtol=1e-8)
        np.testing.assert_allclose(model.predict_proba(asked), scores / scores.sum(axis=1, keepdims=True), rtol=1e-8)


def test_centrality_far_from_everything_still_ranks_the_classes():
    model = ts.CentralityClassifier(0.001).fit([[0], [1], [10], [11]], list("aabb"))
    assert model.predict([[-1e6], [1e6]]).tolist() == ["a", "b"]
    unrelated = ts.CentralityClassifier(priors=[1, 3], metric="similarity").fit(np.eye(2), [0, 1])
    np.testing.assert_allclose(unrelated.predict_proba([[0, 0], [1, 0]]), [[0.25, 0.75], [1, 0]])


def test_costs_are_true_by_predicted():
    X, y, query = [[0], [2]], ["a", "b"], [[0.9]]
    assert ts.CentralityClassifier(1).fit(X, y).predict(query) == ["a"]
    assert ts.CentralityClassifier(1, costs=[[0, 1], [5, 0]]).fit(X, y).predict(query) == ["b"]


def test_multilabel_targets_act_as_one_classifier_per_label():
    X, y = bumps(0)
    flags = np.column_stack([y > 0, y < 2, y >= 0]).astype(int)
    model = ts.CentralityClassifier(1.5).fit(X, flags)
    for label in range(2):
        single = ts.CentralityClassifier(1.5).fit(X, flags[:, label])
        np.testing.assert_allclose(model.predict_proba(X)[:, label], single.predict_proba(X)[:, 1])
    assert model.predict(X)[:, 2].all()
    assert ts.CentralityClassifier(selector=ts.Insight(30)).fit(X, flags).score(X, flags) > 0.6


def test_auto_sigma_is_the_best_multiple_on_the_discarded_series():
    X, y = bumps(0, 150)
    model = ts.CentralityClassifier(selector=ts.Insight(30)).fit(X, y)
    kept = model.sample_indices_
    D = ts.dtw_matrix(X, window="5%")
    unit = np.median([D[row, naive.nearest(D, row, 1, kept)[0]] for row in range(150)])
    discarded = np.delete(X, kept, axis=0), np.delete(y, kept)
    scores = {
        unit * 2.0**p: ts.CentralityClassifier(unit * 2.0**p).fit(X[kept], y[kept]).score(*discarded)
        for p in range(-5, 2)
    }
    assert scores[model.sigma_] == max(scores.values()) > min(scores.values())


def test_a_selector_on_similarities_keeps_what_it_would_on_distances():
    X, y = bumps(0)
    D = ts.dtw_matrix(X)
    model = ts.CentralityClassifier(selector=ts.Insight(), metric="similarity").fit(np.exp(-D), y)
    assert model.sample_indices_.tolist() == ts.Insight(metric="precomputed").fit(D, y).sample_indices_.tolist()
    assert (model.nearest_prototype(np.exp(-D))[1] == D[:, model.sample_indices_].argmin(axis=1)).all()


@pytest.mark.parametrize(
    "model",
    [
        ts.CentralityClassifier(0),
        ts.CentralityClassifier(priors=[1]),
        ts.CentralityClassifier(costs=[[0, 1]]),
        ts.CentralityClassifier(graph="tree"),
        ts.HubnessClassifier("majority"),
        ts.HubnessClassifier("nhbnn", weighted=True),
        ts.NeighborsClassifier(0),
        ts.NeighborsClassifier(metric="similarity"),
        ts.NeighborsClassifier(selector="insight"),
    ],
)
def test_bad_settings(model):
    with pytest.raises(ValueError, match=r"must be|has no"):
        model.fit(K_TRAIN, K_LABELS)


@pytest.mark.parametrize(
    ("voting", "weighted", "query", "probability"),
    [
        ("hw-knn", None, 20.4, 0.173397),
        ("hfnn", None, 20.4, 0.333444),
        ("nhbnn", None, 20.4, 0.219512),
        ("hiknn", None, 20.4, 0.333333),
        ("hfnn", None, 19.2, 0.166972),
        ("hfnn", True, 19.2, 0.231000),
        ("hiknn", None, 19.2, 0.209102),
        ("hiknn", False, 19.2, 0.142647),
    ],
)
def test_hubness_aware_worked_example(voting, weighted, query, probability):
    model = ts.HubnessClassifier(voting, 2, count_k=1, weighted=weighted)
    # The survey's NHBNN does not count a series as its own neighbour.
    model.set_params(include_self=voting != "nhbnn").fit(SURVEY_SERIES, SURVEY_LABELS)
    assert model.predict_proba([[query]])[0, 0] == pytest.approx(probability, abs=1e-6)


def test_unbiased_counts_of_the_worked_example():
    model = ts.HubnessClassifier("hfnn", 1, include_self=False, selector=Fixed([1, 5, 8])).fit(
        SURVEY_SERIES, SURVEY_LABELS
    )
    counts = np.array([[4, 0], [1, 3], [1, 1]]) + 0.001
    np.testing.assert_allclose(model.predict_proba([[5], [20], [21]]), counts / counts.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("counts", ["training", "prototypes"])
@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize(
    ("voting", "weighted"), [("nhbnn", False), *((v, w) for v in ("hw-knn", "hfnn", "hiknn") for w in (False, True))]
)
def test_hubness_aware_votes_equal_the_plain_ones(voting, weighted, include_self, counts):
    X, y = tied(3, 60)
    kept, settings = (
        list(range(0, 50, 2)),
        {"count_k": 3, "weighted": weighted, "include_self": include_self, "counts": counts},
    )
    D = ts.dtw_matrix(X, window=1)
    model = ts.HubnessClassifier(voting, 4, selector=Fixed(kept), metric=ts.DTW(1), **settings).fit(X, y)
    expected = [naive.hubness_aware(D, y, query, kept, voting, 4, **settings) for query in D[:20]]
    np.testing.assert_allclose(model.predict_proba(X[:20]), expected, atol=1e-12)


def test_a_nested_parameter_changes_alone():
    inner = ts.Insight(metric=ts.DTW("20%", True))
    refined = ts.Refined(inner).set_params(metric__n_jobs=1)
    assert refined.metric.get_params() == ts.DTW("20%", True, 1).get_params() and inner.metric.n_jobs == -1
    both = ts.Refined(ts.Insight()).set_params(metric__n_jobs=1, selector=inner)
    assert both.metric.get_params() == refined.metric.get_params()


def test_duplicates_from_an_oversampler_vote():
    X, y = bumps(0, 60)
    y[y == 2], y[:6] = 1, 2
    sampler = RandomOverSampler(random_state=0)
    expected = ts.NeighborsClassifier(5).fit(*sampler.fit_resample(X, y))
    model = ts.NeighborsClassifier(5, selector=sampler).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), expected.predict_proba(X))


def test_a_pipeline_on_a_precomputed_matrix():
    X, y = bumps(0)
    D, selector = ts.dtw_matrix(X, window="5%"), ts.Insight(metric="precomputed")
    pipeline = make_pipeline(selector, ts.NeighborsClassifier(metric="precomputed"))
    expected = ts.NeighborsClassifier(selector=ts.Insight()).fit(X, y).predict(X).tolist()
    assert pipeline.fit(D, y).predict(D).tolist() == expected
    assert pipeline[-1].predict(D[:, pipeline[0].sample_indices_]).tolist() == expected
    with pytest.raises(ValueError, match="give the classifier a selector"):
        make_pipeline(RandomOverSampler(), ts.NeighborsClassifier(metric="precomputed")).fit(D[1:, 1:], y[1:])


@pytest.mark.parametrize("model", [ts.NeighborsClassifier(), ts.NeighborsClassifier(2), ts.HubnessClassifier(k=1)])
def test_memory_does_not_grow_with_queries_times_classes(model):
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    last = model.fit(X[:1500], np.arange(1500)).predict(X[-99:])
    tracemalloc.start()
    assert model.predict(X)[-99:].tolist() == last.tolist()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 40_000 * 1500 / 3


@pytest.mark.parametrize("voting", ["hw-knn", "hfnn", "nhbnn", "hiknn"])
def test_votes_for_many_classes_are_cast_as_they_are_needed(voting, monkeypatch, tmp_path):
    X, y = bumps(0)[0], np.arange(90) % 12
    with warnings.catch_warnings(action="ignore", category=ts.FewPrototypesWarning):
        held = ts.HubnessClassifier(voting, selector=ts.Insight(40)).fit(X, y)
        monkeypatch.setattr("tsinsight.classification.hubness_aware._MOST_HELD", 100)
        model = ts.HubnessClassifier(voting, selector=ts.Insight(40)).fit(X, y)
    assert not isinstance(model.votes_, np.ndarray)
    ts.save_model(model, tmp_path / "model.npz")
    for same in (model, ts.load_model(tmp_path / "model.npz")):
        np.testing.assert_array_equal(same.predict_proba(X + 0.1), held.predict_proba(X + 0.1))
    labels, *nearest = model.predict_with_nearest(X + 0.1)
    np.testing.assert_array_equal([labels, *nearest], [held.predict(X + 0.1), *held.nearest_prototype(X + 0.1)])
