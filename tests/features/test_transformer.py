import naive_parts
import numpy as np
import pandas as pd
import pytest
from samples import bumps, walks
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import tsinsight as ts

SHAPES = pytest.mark.parametrize("shape", [{}, {"channels": 2, "ragged": True}])


@SHAPES
def test_features_are_the_plain_ones_centred_and_scaled(shape):
    X = bumps(0, 30, 16, **shape)[0]
    transformer = ts.PartsTransformer().fit(X)
    found = transformer.transform(X)
    plain = np.array([naive_parts.features(transformer.parts_, np.atleast_2d(x.T).T) for x in X[:3]])
    np.testing.assert_allclose(found[:3] / transformer.scales_ + transformer.means_, plain, atol=2e-3)
    assert found.dtype == np.float32 and np.abs(found.mean(axis=0)).max() < 1e-4
    assert np.sqrt((found**2).sum(axis=1).mean()) == pytest.approx(6, rel=1e-3)
    assert len(transformer.get_feature_names_out()) == found.shape[1]


@SHAPES
def test_components_are_scikit_learns_at_length_one(shape):
    X, Q = bumps(0, 60, **shape)[0], bumps(1, 9, **shape)[0]
    features = ts.PartsTransformer().fit(X)
    theirs = normalize(PCA(5, svd_solver="full").fit(features.transform(X)).transform(features.transform(Q)))
    ours = ts.PartsTransformer(5).fit(X).transform(Q)
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=2e-3)


def test_components_that_a_small_set_does_not_span_are_zero():
    found = ts.PartsTransformer(8).fit(walks(0, 4, 20)).transform(walks(1, 3, 20))
    assert found.shape == (3, 8) and found[:, :3].all() and not found[:, 3:].any()
    assert not ts.PartsTransformer(2).fit_transform(np.ones((5, 9))).any()


@pytest.mark.parametrize("components", [None, 6])
def test_a_row_depends_on_its_series_alone(components):
    X = bumps(0, 70, ragged=True)[0]
    whole = ts.PartsTransformer(components, n_jobs=3).fit_transform(X)
    transformer = ts.PartsTransformer(components, n_jobs=1).fit(X)
    np.testing.assert_array_equal(np.vstack([transformer.transform([x[~np.isnan(x)]]) for x in X[:9]]), whole[:9])


def test_every_layout_of_channels_gives_the_same():
    X = bumps(0, 20, channels=2)[0]
    expected = ts.PartsTransformer(4).fit_transform(X)
    np.testing.assert_array_equal(ts.PartsTransformer(4, channels_first=True).fit_transform(X.swapaxes(1, 2)), expected)
    frames = [pd.DataFrame(x, columns=["ax", "ay"]) for x in X]
    swapped = [frame[["ay", "ax"]] for frame in frames]
    np.testing.assert_array_equal(ts.PartsTransformer(4).fit(frames).transform(swapped), expected)
    normalizing = ts.PartsTransformer(4, normalize=True).fit(X)
    np.testing.assert_allclose(normalizing.transform(5 * X + 3), normalizing.transform(X), atol=1e-3)


def test_it_works_in_pipelines():
    (X, y), (Q, expected) = (bumps(seed, 90, channels=2, ragged=True, noise=0.1) for seed in (0, 1))
    for head in (RidgeClassifierCV(), ExtraTreesClassifier(20, random_state=0)):
        assert make_pipeline(ts.PartsTransformer(), head).fit(X, y).score(Q, expected) > 0.6
    X, Q = walks(0, 80, 24), walks(1, 40, 24)
    regression = make_pipeline(ts.PartsTransformer(), RidgeCV()).fit(X, X.std(axis=(1, 2)))
    assert regression.score(Q, Q.std(axis=(1, 2))) > 0.7
    data = ts.load_dataset("Trace")
    clusters = make_pipeline(ts.PartsTransformer(8), KMeans(4, n_init=5, random_state=0)).fit_predict(data.X_train)
    assert adjusted_rand_score(data.y_train, clusters) > 0.6
