import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from tsinsight.classification.parts import ridge
from tsinsight.classification.parts.calibration import calibrate


def problem(count, size):
    random = np.random.default_rng(0)
    targets = ridge.one_hot(random.integers(0, 3, count), 3)
    features = (random.normal(size=(count, size)) + targets @ random.normal(0, 0.4, (3, size))) / np.sqrt(size)
    return (features - features.mean(axis=0)).astype(np.float32), targets


@pytest.mark.parametrize(("count", "size"), [(30, 80), (60, 10)])
def test_every_ridge_equals_scikit_learns(count, size):
    features, targets = problem(count, size)
    exact = features.astype(float)
    theirs = RidgeCV(np.logspace(-3, 1, 9)).fit(exact, targets)
    left_out = cross_val_predict(Ridge(theirs.alpha_), exact, targets, cv=LeaveOneOut())

    ours = ridge.fit_sample(features, targets)
    assert ours.strength == pytest.approx(theirs.alpha_)
    np.testing.assert_allclose(ours.weights, theirs.coef_.T, atol=1e-4)
    np.testing.assert_allclose(ours.left_out, left_out, atol=1e-4)
    np.testing.assert_allclose(ridge.weights_only(features, targets, ours.strength), theirs.coef_.T, atol=1e-4)

    shifted = features + np.float32(0.05)
    chunks = [(shifted[:17], targets[:17]), (shifted[17:], targets[17:])]
    streamed = ridge.fit_stream(chunks, shifted[::3], targets[::3], ours.strength)
    np.testing.assert_allclose(shifted @ streamed.weights + streamed.intercepts, theirs.predict(exact), atol=1e-4)
    np.testing.assert_allclose(streamed.left_out, left_out[::3], atol=1e-4)


def test_calibration_finds_the_law_that_drew_the_labels():
    random = np.random.default_rng(0)
    scores, sizes = random.normal(0, 0.4, (20_000, 3)), np.array([600.0, 300, 100])
    balance = np.log(sizes / sizes.mean())
    factors, offsets = 4 * np.exp(-0.2 * balance), 0.7 * balance
    targets = random.multinomial(1, softmax(factors * scores + offsets, axis=1)).astype(float)
    np.testing.assert_allclose(calibrate(scores, targets, sizes), [factors, offsets], rtol=0.06)
