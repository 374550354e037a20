import naive_parts
import numpy as np
import pytest
from samples import bumps, clumps, tones
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import tsinsight as ts
from tsinsight.classification import calibration, head, relevance
from tsinsight.classification.evidence import evidence_for
from tsinsight.classification.ridge import Examples, one_hot


def three_blocks(count=60):
    """The first block tells the classes well, the second a little, and the third not at all."""
    random = np.random.default_rng(0)
    targets, blocks = one_hot(np.arange(count) % 3, 3), np.repeat([0, 1, 2], 6)
    features = random.normal(size=(count, 18)) + targets @ random.normal(size=(3, 18)) * np.array([1, 0.6, 0])[blocks]
    return blocks, Examples((features - features.mean(axis=0)).astype(np.float32), targets, np.ones(count))


def test_relevance_climbs_to_the_greatest_marginal_likelihood(monkeypatch):
    blocks, sample = three_blocks()
    grams = [sample.features[:, blocks == block] @ sample.features[:, blocks == block].T for block in range(3)]

    def cost(logs):
        covariance = np.tensordot(np.exp(logs), [*grams, np.eye(60)], 1) + 100
        return -multivariate_normal(cov=covariance).logpdf(sample.targets.T - 1 / 3).sum()

    best = np.exp(minimize(cost, np.full(4, -4.0), method="Nelder-Mead", bounds=[(-12, 0)] * 4).x[:3])
    early = relevance.relevance_of(blocks, sample)
    assert early[0] > 1 > early[2]
    monkeypatch.setattr(relevance, "_ROUNDS", 100)
    found = relevance.relevance_of(blocks, sample)
    np.testing.assert_allclose(found / found.sum(), best / best.sum(), atol=0.01)


def test_duplicates_do_not_change_the_relevance():
    blocks, sample = three_blocks()
    twice = sample.take(np.arange(80) % 60)
    np.testing.assert_array_equal(relevance.relevance_of(blocks, twice), relevance.relevance_of(blocks, sample))


def test_mixing_is_a_penalised_softmax_regression_and_unmasks_a_middle_class():
    y = np.arange(300) % 3
    line = np.column_stack([np.ones(300), y + np.random.default_rng(0).normal(0, 0.2, 300)])
    scores = line @ np.linalg.lstsq(line, one_hot(y, 3))[0]
    mixed = calibration.mix(calibration.Calibration(np.zeros(3), np.zeros(3)), scores, one_hot(y, 3))
    logits, inputs = mixed.apply(scores) + mixed.offsets, np.column_stack([scores - 1 / 3, np.full(300, 0.3)])
    theirs = LogisticRegression(C=4, fit_intercept=False, tol=1e-8).fit(inputs, y)
    np.testing.assert_allclose(logits, theirs.decision_function(inputs), atol=0.05)
    assert np.mean(scores.argmax(axis=1) == y) < 0.8 and np.mean(logits.argmax(axis=1) == y) > 0.95


@pytest.mark.parametrize(("centres", "pays"), [(3 * np.eye(10), False), (np.arange(10)[:, None], True)])
def test_classes_are_mixed_only_where_that_pays(centres, pays, monkeypatch):
    """Classes in a row mask each other, and those at the corners of a simplex do not."""
    y = np.arange(300) % 10
    X = np.random.default_rng(0).normal(centres[y], 0.6)
    model = ts.PartsClassifier().fit(X, y)
    monkeypatch.setattr(head, "mix", lambda plain, *_: plain)
    assert np.array_equal(model.coef_, clone(model).fit(X, y).coef_) != pays


def test_the_spectrogram_is_used_where_it_pays():
    model = ts.PartsClassifier(max_features=100).fit(*tones(0))
    assert model.score(*tones(1)) > 0.95 and np.mean(model.parts_.own_views[:, 1] > 0) > 0.3
    X, y = bumps(0, length=64)[0], np.arange(90) % 2
    upright_or_not = ts.PartsClassifier().fit(X * (1 - 2 * y[:, None, None]), y)  # a spectrogram is blind to that
    assert not upright_or_not.parts_.views[:, 1].any()


@pytest.mark.parametrize(("budget", "sample_size"), [(None, 2000), (200, 2000), (200, 500)])
def test_similarities_tell_clumps_apart(budget, sample_size, monkeypatch, tmp_path):
    monkeypatch.setattr(head, "SAMPLE_SIZE", sample_size)
    model, (X, y) = ts.PartsClassifier(max_features=budget).fit(*clumps(0)), clumps(1, 100)
    assert model.score(X, y) > 0.9  # a linear head is at chance
    assert model.parts_.feature_count < model.n_part_features_ <= (budget or 8300)
    assert len(model.prototypes_) >= len(model.similarities_.vectors)
    found = model.decision_function(X)
    np.testing.assert_allclose(found[:3], [np.diff(naive_parts.logits(model, x))[0] for x in X[:3]], atol=0.02)
    np.testing.assert_array_equal([model.decision_function(X[[row]])[0] for row in (0, 99)], found[[0, 99]])
    ts.save_model(model, tmp_path / "model.npz")
    np.testing.assert_array_equal(ts.load_model(tmp_path / "model.npz").decision_function(X), found)

    arrays = dict(np.load(tmp_path / "model.npz"))
    for name in ("similarity_axes", "similarity_offsets", "similarity_vectors", "similarity_coef", "band_means"):
        np.savez(tmp_path / "damaged.npz", **arrays | {name: arrays[name][1:]})
        with pytest.raises(ValueError, match="is damaged"):
            ts.load_model(tmp_path / "damaged.npz")


def test_similarities_are_left_out_where_they_do_not_pay():
    assert ts.PartsClassifier().fit(*bumps(0, 520, 12, noise=1.0)).similarities_ is None


@pytest.mark.parametrize("draw", [clumps, tones])
def test_the_evidence_adds_up_to_the_logits_less_those_of_the_mean_series(draw):
    X, y = draw(0)
    model = ts.PartsClassifier(max_features=200).fit(X, y)
    usual = model.feature_means_ @ model.coef_ + model.intercept_
    if draw is clumps:
        usual += model.similarities_.coef.sum(axis=0) / 16
    series = model.prepare(X[:1])
    evidence = evidence_for(1, series, model)
    expected = model.decision_function(X[:1])[0] - np.diff(usual)[0]
    assert evidence.by_step.sum() + evidence.in_spectrum == pytest.approx(expected, rel=0.03)
