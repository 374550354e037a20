"""Arrays with their channels first, frames with columns that are no steps, and labels that go by id."""

import numpy as np
import pandas as pd
import pytest

import tsinsight as ts

Y = np.arange(24) % 2
X = np.random.default_rng(0).normal(size=(24, 20, 3)) + 2 * Y[:, None, None]
SWAPPED = X.transpose(0, 2, 1)
READERS = {
    "dtw": lambda X, **layout: ts.distance_matrix(X, metric=ts.DTW(2, **layout)),
    "dtw_matrix": ts.dtw_matrix,
    "dtw_neighbors": lambda X, **layout: ts.dtw_neighbors(X, X, **layout)[0],
    "parts distance": lambda X, **layout: ts.distance_matrix(X, metric=ts.PartsDistance(4, **layout)),
    "transformer": lambda X, **layout: ts.PartsTransformer(4, **layout).fit(X).transform(X),
    "classifier": lambda X, **layout: ts.PartsClassifier(metric=ts.DTW(**layout)).fit(X, Y).predict_proba(X),
}
every_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


@every_reader
def test_one_channel_may_come_first(read):
    expected = read(X[:, :, 0])
    assert np.array_equal(read(SWAPPED[:, :1]), expected)
    assert np.array_equal(read(list(SWAPPED[:, :1])), expected)


@every_reader
def test_more_channels_than_steps_need_the_layout_stated(read):
    for given in (SWAPPED, list(SWAPPED)):
        with pytest.raises(ValueError, match=r"3 steps with 20 channels.*channels_first=True.*channels_first=False"):
            read(given)
    assert np.array_equal(read(SWAPPED, channels_first=True), read(X))
    assert np.array_equal(read(SWAPPED, channels_first=False), read([pd.DataFrame(series) for series in SWAPPED]))


def test_one_channel_first_may_be_ragged_padded_or_refined():
    assert ts.dtw_matrix([np.array([[0, 1, 2]]), np.array([[0, 2]])])[0, 1] == 1
    assert ts.dtw_matrix(np.array([[[0, 1, 2]], [[0, 2, np.nan]]]))[0, 1] == 1
    assert ts.interpolate_missing([[[1, np.nan, 3]]]).tolist() == [[[1, 2, 3]]]
    moved = ts.Refined(ts.Insight(4)).fit_resample(SWAPPED[:, :1], Y)[0]
    assert np.array_equal(moved[:, 0], ts.Refined(ts.Insight(4)).fit_resample(X[:, :, 0], Y)[0])


@pytest.mark.parametrize("layout", [None, False, True])
def test_a_model_file_keeps_the_layout(layout, tmp_path):
    given = X if layout is None else SWAPPED
    ts.save_model(ts.NeighborsClassifier(metric=ts.DTW(1, channels_first=layout)).fit(given, Y), tmp_path / "m.npz")
    model = ts.load_model(tmp_path / "m.npz")
    assert model.metric_.channels_first is layout and model.score(given, Y) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [range(20), [f"t{step}" for step in range(20)], [f"v_{step}" for step in range(20)]])
@pytest.mark.parametrize("column", ["id", "Unnamed: 0", "patient_id", "label", "Class", "y", "subject", "timestamp"])
def test_a_wide_frame_leaves_out_ids_and_labels(steps, column):
    frame = pd.DataFrame(X[:, :, 0], columns=steps)
    wide = pd.concat([pd.Series(1000 * np.arange(24), name=column), frame], axis=1)
    model = ts.NeighborsClassifier().fit(wide, Y)
    assert np.array_equal(model.prototypes_, X[:, :, 0])
    assert not model.nearest_prototype(frame)[0].any() and not model.nearest_prototype(wide)[0].any()


def test_other_plain_names_beside_numbered_steps_are_left_out_and_named():
    wide = pd.DataFrame(X[:, :, 0]).assign(age=50, city="Pécs", label=Y)
    with pytest.warns(ts.TsinsightWarning, match="'age', 'city' of X"):
        moved = ts.Refined(ts.Insight(4)).fit_resample(wide, Y)[0]
    assert list(moved.columns) == list(range(20))


@pytest.mark.parametrize("names", [["x", "y", "z"], ["s", "t", "u"], ["jan", "feb", "mar"], ["", "", ""]])
def test_steps_may_have_plain_names(names):
    frame = pd.DataFrame([[1, 2, 3], [4, 5, 6]], columns=names)
    assert ts.NeighborsClassifier().fit(frame, [0, 1]).prototypes_.shape == (2, 3)


def test_a_frame_with_a_step_a_row_is_refused():
    with pytest.raises(ValueError, match="read_series"):
        ts.dtw_matrix(pd.DataFrame({"id": [0, 0], "time": [0, 1], "ax": [1.0, 2], "ay": [3.0, 4]}))


IDS = [f"r{row}" for row in range(24)]
LOG = pd.DataFrame(X.reshape(-1, 3), pd.MultiIndex.from_product([IDS, range(20)]), ["ax", "ay", "az"])
GROUPS, WEIGHTS = np.arange(24) // 6, 1.0 + np.arange(24) % 5
TAKERS = {
    "fit": lambda order: ts.NeighborsClassifier().fit(LOG, order(Y)).predict(LOG),
    "partial_fit": lambda order: ts.NeighborsClassifier().fit(X, Y).partial_fit(LOG, order(Y)).prototype_labels_,
    "score": lambda order: (
        ts.NeighborsClassifier().fit(X, np.roll(Y, 1) * (GROUPS > 1)).score(LOG, order(Y), order(WEIGHTS))
    ),
    "groups": lambda order: ts.NeighborsClassifier().fit(LOG, Y, groups=order(GROUPS)).groups_,
    "weights": lambda order: ts.PartsClassifier().fit(LOG, Y, order(WEIGHTS)).predict_proba(LOG),
    "fit_resample": lambda order: ts.Insight(6).fit_resample(LOG, order(Y))[1],
    "find_budget": lambda order: ts.find_budget(LOG, order(Y), groups=order(GROUPS), folds=2).keep,
    "compare": lambda order: ts.compare(
        ts.Dataset("log", LOG, order(Y), groups_train=order(GROUPS)), protocol="cv", folds=2
    )["accuracy"],
    "hubness": lambda order: ts.hubness(LOG, order(Y)).bad,
    "spread_labels": lambda order: ts.spread_labels(LOG, order(np.where(GROUPS, -1, Y)), unlabelled=-1),
}


@pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)
def test_pandas_values_go_by_id(take):
    assert np.array_equal(take(lambda values: pd.Series(values, IDS).sample(frac=1, random_state=0)), take(np.asarray))


def test_an_index_that_only_counts_goes_by_position_and_a_faulty_one_is_refused():
    assert np.array_equal(ts.NeighborsClassifier().fit(LOG, pd.Series(Y)).prototype_labels_, Y)
    with pytest.raises(ValueError, match="index lacks 'r0'"):
        ts.NeighborsClassifier().fit(LOG, pd.Series(Y, ["other", *IDS[1:]]))
    with pytest.raises(ValueError, match="index repeats r1"):
        ts.NeighborsClassifier().fit(LOG, pd.Series(Y, ["r1", *IDS[1:]]))


@pytest.mark.parametrize("line", ["train", "select --keep 4", "hubness", "compare --protocol cv --folds 2"])
def test_a_file_that_states_its_layout_may_have_more_channels_than_steps(line, cli):
    ts.write_series("wide.ts", [pd.DataFrame(series) for series in SWAPPED], Y)
    assert "3 steps, 20 channels" in cli(line, "wide.ts").err
