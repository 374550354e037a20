import tracemalloc

import naive
import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import EditedNearestNeighbours
from samples import H_LABELS, H_SERIES, SURVEY_LABELS, SURVEY_SERIES, bumps, index_for, tied

import tsinsight as ts
from tsinsight.elastic.cpu import CpuEngine
from tsinsight.neighbors.tuning import window_steps
from tsinsight.registry import SELECTORS, build_selector
from tsinsight.selection import shortlist
from tsinsight.selection.shrinking import ShrinkingNeighbors

BUDGETED = [ts.Insight, ts.NaiveRank, ts.FastAward, ts.RandomSelector, ts.MedoidSelector, ts.MarginSelector]


def all_windows(X):
    return {radius: ts.dtw_matrix(X, window=radius) for radius in window_steps(X.shape[1])}


@pytest.mark.parametrize(
    ("criterion", "scores"),
    [
        ("good", [1, 1, 0, 1, 2, 0, 0]),
        ("relative", [1 / 2, 1 / 2, 0, 1 / 2, 2 / 3, 0, 0]),
        ("xi", [1, 1, -2, 1, 2, 0, -2]),
    ],
)
def test_insight_scores(criterion, scores):
    selector = ts.Insight(4, criterion).fit(H_SERIES, H_LABELS)
    assert selector.scores_.tolist() == scores
    assert selector.sample_indices_.tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("seed", range(5))
def test_insight_equals_plain_counts(seed):
    X, y = tied(seed)
    good, bad = naive.good_and_bad(naive.dtw_matrix(X, X, 1), y)
    selector = ts.Insight(9, "xi", min_per_class=0, metric=ts.DTW(1)).fit(X, y)
    assert selector.scores_.tolist() == (good - 2 * bad).tolist()
    assert sorted(selector.scores_[selector.sample_indices_]) == sorted(selector.scores_)[-9:]


def test_a_class_is_lost_only_on_request_and_with_a_warning():
    X, y = np.vstack([H_SERIES, [[100]]]), [*H_LABELS, "c"]
    assert ts.Insight(3).fit_resample(X, y)[1] == ["a", "b", "c"]
    with pytest.warns(UserWarning, match="class c"):
        ts.Insight(3, min_per_class=0).fit(X, y)
    with pytest.warns(UserWarning, match="class B"):
        assert ts.Insight(2, min_per_class=0).fit(SURVEY_SERIES, SURVEY_LABELS).sample_indices_.tolist() == [1, 2]


def test_equal_scores_are_drawn_by_seed_not_by_position():
    X, y = (np.arange(200) // 2 * 10 + np.arange(200) % 2)[:, None], np.arange(200) // 100
    first, again, other = (ts.Insight(40, random_state=seed).fit(X, y).sample_indices_.tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert 10 < y[first].sum() < 30


@pytest.mark.parametrize("kind", BUDGETED)
def test_budgets_are_exact(kind):
    X, y = tied(0, 100)
    y[:2] = 7
    for keep, floor, count in [("7%", 1, 7), (13, 3, 13), (1.0, 1, 100), (99, 0, 99)]:
        rows = kind(keep, min_per_class=floor).fit(X, y).sample_indices_
        assert len(rows) == count and (np.diff(rows) > 0).all()
        assert all((y[rows] == label).sum() >= min(floor, (y == label).sum()) for label in set(y))
    with pytest.warns(UserWarning, match="raised from 2 to 4"):
        assert sorted(kind(2).fit_resample(X, y)[1]) == [0, 1, 2, 7]
    with pytest.warns(UserWarning, match="more than the 100"):
        assert len(kind(101).fit(X, y).sample_indices_) == 100


@pytest.mark.filterwarnings("ignore:The budget is raised")
@pytest.mark.parametrize("name", [*SELECTORS, "refined-margin"])
@pytest.mark.parametrize(
    ("X", "y"),
    [([[1, 2]], [0]), ([[1, 2], [3, 1]], [0, 1]), (np.ones((9, 3)), np.arange(9) % 2), (np.eye(12), [5] * 12)],
)
def test_degenerate_sets_keep_every_class(name, X, y):
    selector = build_selector(name)
    assert set(selector.fit_resample(X, y)[1]) == set(y)
    assert selector.scores_.shape == (len(y),)


@pytest.mark.parametrize("name", [name for name in SELECTORS if "award" not in name])
def test_precomputed_distances_select_the_same(name):
    X, y = bumps(0)
    on_matrix = build_selector(name).set_params(metric="precomputed").fit(ts.dtw_matrix(X, window="5%"), y)
    assert on_matrix.sample_indices_.tolist() == build_selector(name).fit(X, y).sample_indices_.tolist()


@pytest.mark.slow
def test_insight_holds_no_matrix():
    X = np.random.default_rng(0).normal(size=(20_000, 8))
    ts.Insight().fit(X[:500], np.arange(500) % 2)
    tracemalloc.start()
    kept = ts.Insight(metric=ts.DTW("5%", n_jobs=2)).fit(X, np.arange(20_000) % 2).sample_indices_
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(kept) == 2000 and peak < 100e6


def test_random_is_stratified():
    y = np.repeat([0, 1, 2], [60, 30, 10])
    assert np.bincount(ts.RandomSelector(20).fit_resample(np.arange(100)[:, None], y)[1]).tolist() == [12, 6, 2]


@pytest.mark.parametrize("seed", range(12))
def test_auto_window_is_the_smallest_with_the_best_accuracy(seed):
    X, y = tied(seed, 70, 25) if seed % 3 == 0 else bumps(seed, 130, 40, ragged=seed % 3 == 1)
    if seed % 2:  # the class is in the height, and the shift calls for a wide window
        X = np.array(
            [
                np.roll(x, seed * row % 20) * (1 + label)
                for row, (x, label) in enumerate(zip(np.nan_to_num(X), y, strict=True))
            ]
        )
    assert ts.NeighborsClassifier(metric=ts.DTW("auto")).fit(X, y).radius_ == naive.best_window(all_windows(X), y)


@pytest.mark.parametrize("voters", ["kept", "all"])
@pytest.mark.parametrize("seed", range(4))
def test_naive_rank_equals_the_plain_one(seed, voters):
    X, y = tied(seed, 60)
    lots = np.random.RandomState(0).permutation(60)
    order, _ = naive.award(X, y, {1: ts.dtw_matrix(X, window=1)}, 4, voters, lots)
    assert np.argsort(ts.NaiveRank(4, voters, metric=ts.DTW(1)).fit(X, y).scores_)[:56].tolist() == order


@pytest.mark.parametrize("voters", ["kept", "all"])
def test_fast_award_gives_the_order_and_windows_of_plain_award(voters):
    widened = 0
    for seed in range(8):
        X, y = tied(seed, 45, 12) if seed % 2 else bumps(seed, 60, 24)
        order, windows = naive.award(X, y, all_windows(X), 4, voters, np.random.RandomState(0).permutation(len(y)))
        selector = ts.FastAward(4, voters).fit(X, y)
        assert np.argsort(selector.scores_)[: len(order)].tolist() == order
        schedule = selector._schedule(index_for(X, ts.DTW()), y)
        steps = selector._removals(next(schedule), schedule, y, selector._floors(y))
        assert [distances.radius for (_, distances), _ in zip(steps, order, strict=False)] == windows
        assert ts.NeighborsClassifier(selector=selector).fit(X, y).radius_ == selector.radius_ == windows[-1]
        widened += windows[0] < windows[-1]
    assert widened >= 2


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("kind", "objective"), [(ts.MarginSelector, naive.margin_objective), (ts.MedoidSelector, naive.medoid_objective)]
)
def test_no_swap_improves_the_result(kind, objective, seed):
    X, y = tied(seed, 30) if seed % 2 else bumps(seed, 30)
    D = ts.dtw_matrix(X, window=1)
    if seed == 6:
        D = D * np.random.default_rng(0).uniform(0.5, 2, D.shape)
    kept = kind(3 + seed, metric="precomputed", skip_outliers=False).fit(D, y).sample_indices_.tolist()
    reached = objective(D, y, kept)
    rival = ts.MedoidSelector(skip_outliers=False) if kind is ts.MarginSelector else ts.RandomSelector()
    assert reached >= objective(D, y, rival.set_params(keep=3 + seed, metric="precomputed").fit(D, y).sample_indices_)
    for leaving in kept:
        for joining in set(range(30)) - set(kept):
            swapped = [joining, *(row for row in kept if row != leaving)]
            if y[joining] == y[leaving] or (kind is ts.MarginSelector and len(set(y[swapped])) == 3):
                assert objective(D, y, swapped) <= reached + 1e-9


@pytest.mark.parametrize(
    ("kind", "objective"), [(ts.MarginSelector, naive.margin_objective), (ts.MedoidSelector, naive.medoid_objective)]
)
def test_a_shortlist_comes_close_to_the_whole_matrix(kind, objective, monkeypatch):
    X, y = bumps(0, 900)
    D = ts.dtw_matrix(X, window="5%")
    whole, drawn = (objective(D, y, selector(60).fit(X, y).sample_indices_) for selector in (kind, ts.RandomSelector))
    monkeypatch.setattr(shortlist, "MATRIX_BYTES", 0)
    monkeypatch.setattr(shortlist, "from_matrix", None)
    rows = kind(60).fit(X, y).sample_indices_
    assert len(rows) == 60
    assert objective(D, y, rows) - drawn > 0.85 * (whole - drawn)


@pytest.mark.filterwarnings("ignore:No series is kept")
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("kind", "plain"),
    [
        (ts.CondensedNN, lambda D, y: naive.cnn(D, y, np.random.RandomState(0).permutation(len(y)))),
        (ts.EditedNN, naive.enn),
        (ts.Drop3, naive.drop3),
        (ts.Icf, naive.icf),
        (ts.Ib3, lambda D, y: naive.ib3(D, y, np.random.RandomState(0))),
    ],
)
def test_classic_selectors_equal_the_plain_ones(kind, plain, seed):
    X, y = tied(seed, 80)
    assert kind(metric=ts.DTW(1), min_per_class=0).fit(X, y).sample_indices_.tolist() == plain(
        ts.dtw_matrix(X, window=1), y
    )


@pytest.mark.filterwarnings("ignore:No series is kept")
@pytest.mark.parametrize("seed", range(10))
def test_crowds_of_duplicates_give_the_plain_results(seed):
    X, y = tied(seed, 70, 4) if seed % 2 else bumps(seed, 70, 8)
    random = np.random.default_rng(seed)
    for size in (30, 9):
        crowd = random.permutation(70)[:size]
        X[crowd] = X[crowd[0]]
        y[crowd[: size * (seed % 5) // 4]] = y[crowd[0]]
    D, metric = ts.dtw_matrix(X, window=1), ts.DTW(1)
    assert ts.Drop3(metric=metric, min_per_class=0).fit(X, y).sample_indices_.tolist() == naive.drop3(D, y)
    assert ts.hubness(X, y, 2, metric=metric).good.tolist() == naive.good_and_bad(D, y, 2)[0].tolist()
    order, _ = naive.award(X, y, {1: D}, 4, "all", np.random.RandomState(0).permutation(70))
    assert np.argsort(ts.NaiveRank(4, "all", metric=metric).fit(X, y).scores_)[:66].tolist() == order
    lopsided = D * random.integers(1, 3, 70)  # duplicates keep their rows, but not their columns
    selector = ts.Drop3(metric="precomputed", min_per_class=0)
    assert selector.fit(lopsided, y).sample_indices_.tolist() == naive.drop3(lopsided, y)


@pytest.mark.parametrize("selector", [ts.Drop3(), ts.NaiveRank(voters="all")])
@pytest.mark.parametrize("idle_labels", [9, np.arange(300) % 3])
def test_an_idle_sensor_costs_no_more_steps_than_a_busy_one(selector, idle_labels, monkeypatch):
    calls, of = [], ShrinkingNeighbors.of
    monkeypatch.setattr(ShrinkingNeighbors, "of", lambda *arguments: calls.append(1) or of(*arguments))
    X, y = bumps(0, 600, noise=1.0)
    selector.fit(X, y)
    busy = len(calls)
    X[:300], y[:300] = 0, idle_labels
    selector.fit(X, y)
    assert len(calls) - busy < 2.5 * busy


def test_icf_refuses_what_it_cannot_hold_before_any_search(monkeypatch):
    monkeypatch.setattr(CpuEngine, "nearest", lambda *_: pytest.fail("The search ran first"))
    with pytest.raises(MemoryError, match=r"ICF's distance matrix of each class needs 4,750\.0 GB"):
        ts.Icf(metric=ts.DTW("auto")).fit(np.zeros((10**6, 2)), np.arange(10**6) % 2)


def test_enn_equals_imbalanced_learn():
    X, y = bumps(0)
    theirs = EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")
    theirs.fit_resample(X, y % 2)
    assert ts.EditedNN(metric=ts.DTW(0)).fit(X, y % 2).sample_indices_.tolist() == sorted(theirs.sample_indices_)


def test_selectors_serve_imbalanced_learns_pipeline():
    X, y = bumps(0)
    pipeline = make_pipeline(ts.Insight(), ts.NeighborsClassifier()).fit(X, y)
    assert pipeline.predict(X).tolist() == ts.NeighborsClassifier(selector=ts.Insight()).fit(X, y).predict(X).tolist()


def test_a_users_selector_gets_the_checks_and_the_class_floor():
    class First(ts.Selector):
        def select(self, distances, labels):
            return [1, 0]

    class Wrong(ts.Selector):
        def select(self, distances, labels):
            return [len(distances)]

    assert First().fit(H_SERIES, H_LABELS).sample_indices_.tolist() == [0, 1, 4]
    with pytest.raises(ValueError, match="row numbers from 0 to 6"):
        Wrong().fit(H_SERIES, H_LABELS)


@pytest.mark.parametrize("selector", [ts.FastAward(metric="precomputed"), ts.Refined(ts.Insight(metric="precomputed"))])
def test_methods_that_need_series_say_so(selector):
    with pytest.raises(ValueError, match="cannot work from a precomputed matrix"):
        selector.fit(1 - np.eye(4), [0, 0, 1, 1])
