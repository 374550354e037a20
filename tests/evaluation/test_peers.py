"""Against aeon and sktime themselves. Other files pin values from aeon, and run without it."""

import numpy as np
import pytest
from experiment_samples import ONE_NN, as_results, dataset, scores

import tsinsight as ts
from tsinsight.evaluation.comparison import fingerprint
from tsinsight.evaluation.protocols import Pool, Protocol
from tsinsight.neighbors.estimator import as_metric

pytestmark = pytest.mark.peers


@pytest.mark.parametrize("kind", [int, str])
def test_resamples_are_aeons(kind):
    resampling = pytest.importorskip("aeon.benchmarking.resampling")
    y = np.random.default_rng(0).integers(-1, 12, 400).astype(kind)
    X = np.arange(400.0)[:, None]
    splits = X[:150], y[:150], X[150:], y[150:]
    folds = Protocol("resample", 10, 30, 0, 0).cut(Pool.of(ts.Dataset("d", *splits), as_metric(ts.DTW())))
    for fold in folds[1:]:
        X_train, y_train, X_test, _ = resampling.stratified_resample_data(*splits, random_state=fold.repeat)
        assert (X[fold.train] == X_train).all() and (X[fold.test] == X_test).all() and (fold.y_train == y_train).all()


def test_ranks_and_tests_are_aeons():
    stats = pytest.importorskip("aeon.benchmarking.stats")
    wide = scores(25, 5) + np.random.default_rng(0).normal(0, 0.001, (25, 5))
    summary = ts.summarize(as_results(wide), by="classifier")
    assert summary.friedman.pvalue == pytest.approx(stats.check_friedman(wide.rank(axis=1).to_numpy()))
    # aeon's test is one-sided.
    sides = [stats.wilcoxon_test(wide.to_numpy(), list(wide), lower_better) for lower_better in (False, True)]
    assert summary.tests["p"].tolist() == pytest.approx((2 * np.minimum(*sides))[np.triu_indices(5, 1)].tolist())
    figure, _ = pytest.importorskip("aeon.visualisation").plot_critical_difference(wide.to_numpy(), list(wide))
    assert {f"{rank:.4f}" for rank in summary.ranks} <= {text.get_text() for text in figure.axes[0].texts}


@pytest.mark.parametrize(
    ("library", "shape"),
    [("aeon", {}), ("aeon", {"channels": 3, "ragged": True}), ("sktime", {}), ("sktime", {"channels": 3})],
)
def test_their_nearest_neighbour_agrees_with_ours(library, shape):
    rival = pytest.importorskip(f"{library}.classification.distance_based").KNeighborsTimeSeriesClassifier
    table = ts.compare(dataset(**shape), None, ONE_NN | {"theirs": rival()}, metric=ts.DTW(), protocol="split")
    assert table["accuracy"][::2].tolist() == table["accuracy"][1::2].tolist()
    assert fingerprint([rival()]) == fingerprint([rival()]) != fingerprint([rival(n_neighbors=3)])
    assert fingerprint([rival()])[1] == []


def test_sktime_pads_unequal_lengths_as_we_would():
    rival = pytest.importorskip("sktime.classification.distance_based").KNeighborsTimeSeriesClassifier()
    padding = pytest.importorskip("sktime.transformations.panel.padder").PaddingTransformer(32)
    data = dataset(channels=3, ragged=True)
    table = ts.compare(data, {}, {"theirs": padding * rival}, protocol="split")
    ours = ts.NeighborsClassifier(metric=ts.DTW()).fit(np.nan_to_num(data.X_train), data.y_train)
    assert table["accuracy"][0] == ours.score(np.nan_to_num(data.X_test), data.y_test)


def test_aeon_on_basic_motions(shared):
    rival = pytest.importorskip("aeon.classification.distance_based").KNeighborsTimeSeriesClassifier()
    table = ts.compare(shared / "uea" / "BasicMotions", {}, {"aeon": rival}, protocol="split")
    assert table["accuracy"][0] == 0.975
