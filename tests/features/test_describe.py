import naive_parts
import numpy as np
import pytest
from samples import walks

from tsinsight.data.checks import check_series
from tsinsight.features.describe import features_of, quantiles_of, scores_of, view_of
from tsinsight.features.drawing import draw_parts
from tsinsight.features.table import SAMPLES


def drawn(count, length, channels=1, ragged=False, offset=0.0):
    series = check_series(walks(length, count, length, channels, ragged) + offset, channels=channels)
    return draw_parts(series[:3], np.arange(3), series, 1, is_wide=True), series


@pytest.mark.parametrize(
    ("length", "channels", "ragged", "offset"),
    [(1, 1, False, 0), (2, 2, False, 0), (7, 1, True, 0), (33, 3, True, 0), (64, 1, False, 1e9), (301, 1, False, 0)],
)
def test_features_equal_the_plain_reference(length, channels, ragged, offset):
    parts, series = drawn(35, length, channels, ragged, offset)
    parts.check(channels, 3)
    found = features_of(parts, series, 1)
    for row in (0, 17, 34):
        errors = np.abs(found[row] - naive_parts.features(parts, series.values[row]))
        # A root magnifies rounding near zero, as where a prototype meets its own shapelet.
        assert errors.max() < 5e-3 and errors.mean() < 5e-5


def test_a_shapelet_is_a_window_of_its_prototype_and_a_quantile_is_its_own():
    parts, series = drawn(8, 50, 2)
    for (view, prototype, middle), values in list(zip(parts.shapelets, parts.shapelet_values, strict=True))[::7]:
        points = naive_parts.view(parts, series.values[prototype], view)
        np.testing.assert_allclose(values, naive_parts.window(points, middle, parts.views[view, 3]), atol=1e-4)
    closeness = features_of(parts, series, 1)[:, -len(parts.quantiles) :]
    is_own = closeness[parts.quantiles[:, 1], np.arange(len(parts.quantiles))] == 1
    assert (is_own == (parts.families[len(parts.shapelets) :] != SAMPLES)).all()


def test_a_band_hears_its_pitch_however_long_the_clip():
    parts, _ = drawn(8, 1024)
    bands = np.flatnonzero((parts.views[:, 1] > 0) & (parts.views[:, 2:] == (0, 1)).all(axis=1))
    loudest = []
    for period, length in ((8, 1024), (8, 300), (8, 4000), (4, 1024)):
        clip = check_series(np.sin(2 * np.pi * np.arange(length) / period)[None])
        loudest.append(np.argmax([view_of(parts, band, clip).mean() for band in bands.tolist()] + parts.band_means[0]))
    assert loudest[0] == loudest[1] == loudest[2] < loudest[3]


def test_a_series_shorter_than_a_frame_equals_the_plain_reference():
    parts, series = drawn(8, 200)
    short = check_series(series.values[:1, :5])
    expected = naive_parts.features(parts, short.values[0])
    np.testing.assert_allclose(features_of(parts, short, 1)[0], expected, atol=5e-3)


@pytest.mark.parametrize("length", [*range(1, 20), 31, 32, 33, 100, 129])
def test_the_sorting_network_sorts_any_length(length):
    parts, series = drawn(20, length)
    of_values = parts.quantiles[:, 0] == 0
    points = np.array([naive_parts.view(parts, values, 0) for values in series.values])
    expected = [np.sort(points[:, start:stop])[:, rank] for _, _, start, stop, rank in parts.quantiles[of_values]]
    np.testing.assert_allclose(quantiles_of(parts, series, 1)[:, of_values].T, expected, atol=1e-5)


def test_threads_and_batch_change_no_bit():
    parts, series = drawn(300, 80, 2, ragged=True)
    weights = np.random.default_rng(0).normal(size=(parts.feature_count, 3)).astype(np.float32)
    scores = scores_of(parts, weights, series, 1)
    np.testing.assert_allclose(scores, features_of(parts, series, 1).astype(float) @ weights, atol=2e-3)
    np.testing.assert_array_equal(scores_of(parts, weights, series, 4), scores)
    for rows in (np.array([299]), np.arange(5, 42), np.arange(300)[::-1]):
        np.testing.assert_array_equal(scores_of(parts, weights, series[rows], 1), scores[rows])


def test_dropping_parts_drops_their_views_and_leaves_the_other_features():
    parts, series = drawn(20, 40, 2)
    kept = np.random.default_rng(0).random(len(parts)) < 0.003
    few = parts.only(kept)
    assert len(few.views) <= len(few) < len(parts.views)
    expected = features_of(parts, series, 1)[:, np.repeat(kept, parts.sizes)]
    np.testing.assert_array_equal(features_of(few, series, 1), expected)


def test_features_stay_bounded_on_wild_series():
    parts, series = drawn(6, 40)
    wild = series.values.copy()
    wild[0, 20], wild[1], wild[2], wild[3] = 1e140, 0, -1e100, wild[3] * 1e30
    assert (np.abs(features_of(parts, check_series(wild), 1)) <= 1.001).all()
