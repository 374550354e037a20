import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

from tsinsight.classification import ridge
from tsinsight.classification.calibration import calibrate


def problem(count, size):
    random = np.random.default_rng(0)
    targets = ridge.one_hot(random.integers(0, 3, count), 3)
    features = (random.normal(size=(count, size)) + targets @ random.normal(0, 0.4, (3, size))) / np.sqrt(size)
    return (features - features.mean(axis=0)).astype(np.float32), targets


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("count", "size"), [(30, 80), (60, 10)])
def test_every_ridge_equals_scikit_learns(count, size, is_weighted):
    features, targets = problem(count, size)
    weights = np.random.default_rng(1).uniform(0.2, 1.8, count) if is_weighted else np.ones(count)
    exact, sample = features.astype(float), ridge.Examples(features, targets, weights)
    theirs = RidgeCV(np.logspace(-3, 1, 9)).fit(exact, targets, weights)
    fit = {"sample_weight": weights}
    left_out = cross_val_predict(Ridge(theirs.alpha_), exact, targets, cv=LeaveOneOut(), params=fit)

    ours = ridge.fit_sample(sample, np.arange(count))
    assert ours.alpha == pytest.approx(theirs.alpha_)
    np.testing.assert_allclose(exact @ ours.coef + ours.intercept, theirs.predict(exact), atol=1e-4)
    np.testing.assert_allclose(ours.left_out, left_out, atol=1e-4)
    np.testing.assert_allclose(ridge.ridge_coef(sample, ours.alpha), theirs.coef_.T, atol=1e-4)

    shifted = sample._replace(features=features + np.float32(0.05))
    first, rest, some = (ridge.Examples(*(part[rows] for part in shifted)) for rows in np.s_[:17, 17:, ::3])
    sums = [ridge.Sums.zeros(first.features.shape[1], first.targets.shape[1]) for _ in range(2)]
    streamed = ridge.fit_sums(sums[0].add(first) + sums[1].add(rest), some, ours.alpha)
    np.testing.assert_allclose(shifted.features @ streamed.coef + streamed.intercept, theirs.predict(exact), atol=1e-4)
    np.testing.assert_allclose(streamed.left_out, left_out[::3], atol=1e-4)


def test_whole_groups_are_left_out_as_scikit_learn_does():
    (features, targets), random = problem(50, 80), np.random.default_rng(1)
    groups, weights = random.integers(0, 14, 50) * 3, random.uniform(0.2, 1.8, 50)
    ours = ridge.fit_sample(ridge.Examples(features, targets, weights), groups)
    folds = {"cv": LeaveOneGroupOut(), "groups": groups, "params": {"sample_weight": weights}}
    theirs = cross_val_predict(Ridge(ours.alpha), features.astype(float), targets, **folds)
    np.testing.assert_allclose(ours.left_out, theirs, atol=1e-4)


def test_calibration_finds_the_law_that_drew_the_labels():
    random = np.random.default_rng(0)
    scores, sizes = random.normal(0, 0.4, (20_000, 3)), np.array([600.0, 300, 100])
    balance = np.log(sizes / sizes.mean())
    factors, offsets = 4 * np.exp(-0.2 * balance), 0.7 * balance
    targets = random.multinomial(1, softmax(factors * scores + offsets, axis=1)).astype(float)
    np.testing.assert_allclose(calibrate(scores, targets, sizes), [factors, offsets], rtol=0.06)
