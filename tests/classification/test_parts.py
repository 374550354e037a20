import pickle

import naive_parts
import numpy as np
import pytest
from samples import bumps, walks
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV

import tsinsight as ts
from tsinsight.classification import head


def ripples(seed, count=60, length=48, channels=1, ragged=False):
    """The classes differ by a ripple, anywhere in the last channel, that is small beside the walk that it rides on."""
    X, y = walks(seed, count, length, channels, ragged), np.arange(count) % 2
    for row, start in zip(
        np.flatnonzero(y), np.random.default_rng(seed).integers(0, length // 2 - 8, count), strict=False
    ):
        X[row, start : start + 8, -1] += 2 * (-1) ** np.arange(8)
    return X, y


@pytest.mark.parametrize(("channels", "ragged"), [(1, False), (1, True), (3, False), (3, True)])
def test_it_finds_what_the_nearest_neighbour_misses(channels, ragged):
    train, test = ripples(0, 80, 48, channels, ragged), ripples(1, 100, 48, channels, ragged)
    assert ts.PartsClassifier(ts.Insight(2)).fit(*train).score(*test) >= 0.95
    assert ts.NeighborsClassifier().fit(*train).score(*test) < 0.8


def test_probabilities_follow_from_the_stored_arrays_alone():
    X, y = bumps(0, channels=2, ragged=True)
    model = ts.PartsClassifier(ts.Insight(3), max_features=200).fit(X, y)
    expected = softmax([naive_parts.logits(model, x) for x in X[:6]], axis=1)
    np.testing.assert_allclose(model.predict_proba(X[:6]), expected, atol=2e-3)


def test_raw_units_do_not_matter():
    (X, y), (X_new, _) = bumps(0, channels=2), bumps(1, channels=2)
    plain, raw = (
        ts.PartsClassifier(ts.RandomSelector(3)).fit(X * scale + offset, y).predict_proba(X_new * scale + offset)
        for scale, offset in ((1, 0), (np.array([1e-9, 1e7]), np.array([1e-3, -1e13])))
    )
    np.testing.assert_allclose(raw, plain, atol=0.01)


@pytest.mark.parametrize("length", [1, 2, 3, 5, 9])
def test_very_short_series(length):
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(0, 0.1, (60, length)) + y[:, None]
    assert ts.PartsClassifier(ts.Insight(3)).fit(X[:30], y[:30]).score(X[30:], y[30:]) == 1


def test_sets_with_next_to_nothing_to_learn_from():
    X = walks(0, 4, 20)
    assert ts.PartsClassifier().fit(X, list("abcd")).predict(X + 0.01).tolist() == list("abcd")
    assert ts.PartsClassifier().fit(X[:1], ["a"]).predict_proba(X).tolist() == [[1.0]] * 4
    assert ts.PartsClassifier(max_features=5).fit(X, ["a"] * 4).predict(X).tolist() == ["a"] * 4
    flat = ts.PartsClassifier().fit(np.full((40, 20), 0.1), np.arange(40) < 10).predict_proba(X)
    np.testing.assert_allclose(flat, [[0.75, 0.25]] * 4, atol=0.1)


def test_a_dead_channel_and_many_channels():
    X, y = bumps(0, 60, 32, channels=60, noise=2)
    X[:, :, 7] = 9.81
    model = ts.PartsClassifier(ts.RandomSelector(3), metric=ts.DTW(channels_first=False)).fit(X[:45], y[:45])
    X[:, :, 7] = 0
    assert model.n_part_features_ <= 8120 and model.score(X[45:], y[45:]) > 0.6


def test_threads_and_batch_do_not_matter():
    X, y = bumps(0, 200, 64, ragged=True)
    one, many = (ts.PartsClassifier(ts.Insight(3), metric=ts.DTW(3, True, jobs)).fit(X, y) for jobs in (1, 4))
    expected = one.predict_proba(X)
    np.testing.assert_array_equal(many.predict_proba(X), expected)
    np.testing.assert_array_equal(np.vstack([many.predict_proba([x[~np.isnan(x)]]) for x in X[:20]]), expected[:20])


@pytest.mark.parametrize("selector", [None, ts.Insight("50%")])
@pytest.mark.parametrize("budget", [1, 3, 4, 50, 400])
def test_max_features_bounds_the_model(selector, budget):
    X, y = bumps(0, 150)
    model = ts.PartsClassifier(selector, max_features=budget).fit(X, y)
    parts = model.parts_
    assert budget - 3 <= model.n_part_features_ == parts.feature_count <= budget
    assert {*parts.shapelets[:, 1], *parts.quantiles[:, 1]} == set(range(len(model.prototypes_)))
    assert len(model.prototypes_) <= min(budget, max(3, budget // 10))
    np.testing.assert_array_equal(model.prototypes_, X[model.sample_indices_])
    assert model.score(*bumps(1)) > (0.6 if budget >= 50 else 0.4)


def test_a_large_set_is_learned_whole_though_only_a_sample_is_held(monkeypatch):
    (X, y), test = bumps(0, 900, 16), bumps(1, 600, 16)
    model = ts.PartsClassifier(ts.RandomSelector(3), max_features=150)
    monkeypatch.setattr(head, "SAMPLE_SIZE", 45)
    assert model.fit(X, y).score(*test) > model.fit(X[:45], y[:45]).score(*test) + 0.03


def test_probabilities_are_calibrated():
    (X, y), (X_new, y_new) = bumps(0, 300, noise=1.0), bumps(1, 1500, noise=1.0)
    model = ts.PartsClassifier(ts.Insight("2%")).fit(X, y)
    confidence, is_right = model.predict_proba(X_new).max(axis=1), model.predict(X_new) == y_new
    assert 0.55 < is_right.mean() < 0.85
    assert np.abs(np.bincount((confidence * 10).astype(int), confidence - is_right)).sum() / len(y_new) < 0.05


def test_balanced_weights_lift_a_rare_class():
    (X, y), (X_new, y_new) = bumps(0, 450, noise=1.0), bumps(1, 600, noise=1.0)
    rows = (y != 1) | (np.arange(450) < 45)
    plain, balanced = (
        recall_score(y_new, ts.PartsClassifier(class_weight=weight).fit(X[rows], y[rows]).predict(X_new), average=None)
        for weight in (None, "balanced")
    )
    assert balanced[1] > plain[1] + 0.2 and balanced.mean() > plain.mean()


@pytest.mark.parametrize("labels", [[0, 1, 2], [0.0, 1.0, 2.0], ["a", "b", "c"], [b"a", b"b", b"c"]])
def test_a_dict_of_weights_multiplies_the_probabilities_also_after_saving(labels, tmp_path):
    X, y = bumps(0, 30, 12)
    y = np.array(labels)[y]
    expected = ts.PartsClassifier().fit(X, y).predict_proba(X[:, ::-1]) * [1, 5, 1]
    ts.save_model(ts.PartsClassifier(class_weight={y[1]: 5}).fit(X, y), tmp_path / "model.npz")
    model = ts.load_model(tmp_path / "model.npz")
    np.testing.assert_allclose(model.predict_proba(X[:, ::-1]), expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "precomputed"}, "cannot work from a precomputed matrix"),
        ({"max_features": 0}, "max_features must be a whole number"),
        ({"max_features": 0.5}, "max_features must be a whole number"),
        ({"class_weight": "even"}, "class_weight must be 'balanced', a dict"),
        ({"class_weight": {0: -1}}, "must be numbers above 0"),
        ({"class_weight": {2: 5}}, "class_weight names '2', which is not among the labels"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        ts.PartsClassifier(**settings).fit(1 - np.eye(6), np.arange(6) % 2)


def test_it_works_in_the_tools():
    X, y = ripples(0)
    model = ts.PartsClassifier(ts.Refined(ts.MarginSelector(2), epochs=2))
    search = GridSearchCV(model, {"max_features": [1, 100]}, scoring="neg_log_loss", cv=2, error_score="raise").fit(
        X, y
    )
    assert search.best_score_ > -0.3
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X))
    assert ts.find_budget(X, y, "5%", classifier=ts.PartsClassifier(max_features=50)).keep is not None


def test_the_commands_take_its_settings(cli):
    cli("select Trace --keep 2% --classifier parts --max-features 60 --class-weight balanced --model m.npz")
    model = ts.load_model("m.npz")
    assert (model.max_features, model.class_weight) == (60, "balanced") and model.n_part_features_ <= 60
    assert '"classifier": "parts"' in cli("compare --classifiers parts --max-features 60 --folds 2 --json").out
    assert "--max-features applies to the classifier parts" in cli("select Trace --max-features 60", code=2).err


@pytest.mark.parametrize(
    ("name", "minirocket"), [("ucr/OSULeaf", 0.9587), ("ucr/Lightning7", 0.7945), ("uea/Libras", 0.9167)]
)
def test_it_is_level_with_minirocket_on_real_data(shared, name, minirocket):
    data = ts.load_dataset(shared / name)
    model = ts.PartsClassifier(ts.Insight(len(set(data.y_train)))).fit(data.X_train, data.y_train)
    assert model.score(data.X_test, data.y_test) > minirocket - 0.01


@pytest.mark.parametrize("classes", [2, 3])
def test_the_decision_function_gives_the_logits(classes):
    X, y = bumps(0, 30, 12)
    model = ts.PartsClassifier().fit(X, y % classes)
    logits = model.decision_function(X)
    assert logits.shape == ((30,) if classes == 2 else (30, 3))
    logits = np.column_stack([np.zeros(30), logits]) if classes == 2 else logits
    np.testing.assert_allclose(softmax(logits, axis=1), model.predict_proba(X))


def test_a_weight_of_zero_leaves_a_series_out_and_only_ratios_count():
    X, y = bumps(0, 45, 12)
    rows, model = np.flatnonzero(np.arange(45) % 4), ts.PartsClassifier(ts.Insight(6))
    without = clone(model).fit(X[rows], y[rows])
    model.fit(X, y, sample_weight=1e-3 * (np.arange(45) % 4 > 0))
    np.testing.assert_array_equal(model.predict_proba(X), without.predict_proba(X))
    np.testing.assert_array_equal(model.sample_indices_, rows[without.sample_indices_])


@pytest.mark.parametrize("sample_size", [2000, 50])
def test_the_heavier_of_two_conflicting_labels_wins(sample_size, monkeypatch):
    monkeypatch.setattr(head, "SAMPLE_SIZE", sample_size)
    X, y = bumps(0, 60, 12, noise=0.1)
    both = np.vstack([X, X]), np.r_[y, (y + 1) % 3]
    for weights, expected in (([9, 1], y), ([1, 9], (y + 1) % 3)):
        model = ts.PartsClassifier(max_features=200).fit(*both, sample_weight=np.repeat(weights, 60))
        assert model.score(X, expected) > 0.9


@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_duplicates_and_groups_do_not_vouch_for_each_other(jitter):
    """The labels are random, so only a head that sees a series' own kin while it is left out could be sure."""
    X, y, groups = walks(0, 40, 16), np.arange(40) % 2, np.tile(np.arange(40), 3)
    repeated = X[groups] + jitter * walks(1, 120, 16)
    model = ts.PartsClassifier().fit(repeated, y[groups], groups=groups if jitter else None)
    assert model.predict_proba(walks(2, 200, 16)).max(axis=1).mean() < 0.7
    if jitter:
        assert model.fit(repeated, y[groups]).predict_proba(walks(2, 200, 16)).max(axis=1).mean() > 0.8


@pytest.mark.parametrize("given", [{"sample_weight": [1, 2]}, {"sample_weight": -1}, {"groups": [1, 2]}])
def test_wrong_weights_and_groups_are_refused(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        ts.PartsClassifier().fit(*bumps(0, 9), **given)
