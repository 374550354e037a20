"""Tables with a time step a row."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import tsinsight as ts
from tsinsight.support import limits

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X = np.random.default_rng(0).normal(size=(6, 12, 3)).round(3)
Y = ["wave", "shake"] * 3
CHANNELS = ["ax", "ay", "az"]
LONG = pd.DataFrame(X.reshape(-1, 3), columns=CHANNELS).assign(label=np.repeat(Y, 12))
LONG.insert(0, "time", np.tile(np.arange(12), 6))
LONG.insert(0, "id", np.repeat(np.arange(6), 12))
DAYS = pd.date_range("2024-01-28", periods=12)
TICKS = pd.date_range("2024-01-28 09:59:59.9", periods=12, freq="20ms")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="log.csv", **options):
        text = content if isinstance(content, str) else content.to_csv(**{"index": False} | options)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def assert_clean(found):
    assert_array_equal(found[0], X)
    assert found[1].tolist() == Y


@pytest.mark.parametrize(
    "names",
    [
        {},
        {"id": "recording_id", "time": "t"},
        {"id": "Trial", "time": "Time (s)", "label": "gesture"},
        {"id": "sample", "time": "t_ms", "ax": "x", "ay": "y", "az": "z"},
        {"id": "series", "time": "millis", "ax": "temp", "ay": "pressure", "az": "flow", "label": "kind"},
        {"id": "ID", "time": "T"},
        {"ax": "ch1", "ay": "ch2", "az": "ch3"},
        {"ax": "f1", "ay": "f2", "az": "f3"},
    ],
)
def test_usual_names_need_no_options(saved, names):
    data = ts.load_dataset(saved(LONG.rename(columns=names)))
    assert_clean((data.X_train, data.y_train))
    assert data.channel_names == [names.get(name, name) for name in CHANNELS]


@pytest.mark.parametrize(
    "options",
    [
        {"index": True},
        {"sep": "\t"},
        {"sep": " "},
        {"sep": ";", "decimal": ","},
        {"quoting": 1},
        {"lineterminator": "\r\n"},
    ],
)
def test_dialects(saved, options):
    assert_clean(ts.read_series(saved(LONG, **options)))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "Session of 3 May\n\n" + text,
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("\n", ";\n"),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n5,0,", "\n,,,,,\n5,0,"),
        lambda text: text.replace("\n5,0,", f"\n{','.join(LONG)}\n5,0,"),
        lambda text: text.replace("-", "\N{MINUS SIGN}"),
    ],
)
def test_saved_forms(saved, change):
    assert_clean(ts.read_series(saved(change(LONG.to_csv(index=False)))))


@pytest.mark.parametrize(
    "times",
    [
        np.arange(12) / 50,
        1_700_000_000_000_000_000 + np.arange(12) * 20_000_000,
        DAYS.astype(str),
        DAYS.strftime("%d/%m/%Y"),
        DAYS.strftime("%m/%d/%Y %H:%M"),
        DAYS.strftime("%d.%m.%y"),
        TICKS.strftime("%Y-%m-%dT%H:%M:%S.%f+01:00"),
        TICKS.strftime("%H:%M:%S.%f"),
    ],
)
def test_rows_in_any_order_by_any_kind_of_time(saved, times):
    shuffled = LONG.assign(time=np.tile(times, 6)).sample(frac=1, random_state=1)
    assert_clean(ts.read_series(saved(shuffled)))


def test_series_keep_the_order_of_the_file(saved):
    assert_clean(ts.read_series(saved(LONG.assign(id=np.repeat(["r9", "r10", "a", "7", "007", "b"], 12)))))


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 30)), min_size=1, max_size=40, unique=True))
def test_any_long_frame_equals_pandas_groupby(pairs):
    frame = pd.DataFrame(pairs, columns=["unit", "when"]).assign(value=np.arange(len(pairs)) / 7)
    with warnings.catch_warnings(action="ignore"):
        found, _ = ts.read_series(frame, series_column="unit", time_column="when")
    expected = [rows.sort_values("when")["value"].tolist() for _, rows in frame.groupby("unit")]
    assert sorted(row[~np.isnan(row)].tolist() for row in found) == sorted(expected)


def test_values_are_parsed_to_the_last_bit(tmp_path):
    values = np.random.default_rng(0).normal(size=(30, 100, 2)) * 10.0 ** np.arange(-15, 15)[:, None, None]
    ts.write_series(tmp_path / "a.csv", values, np.arange(30) % 2)
    assert ts.read_series(tmp_path / "a.csv")[0].tobytes() == values.tobytes()


def test_without_a_header_it_is_named_and_then_read(saved):
    numbered = LONG.assign(label=np.repeat([1, 2] * 3, 12))[["id", "time", "label", *CHANNELS]]
    path = saved(numbered, "steps.txt", header=False, sep=" ")
    with pytest.raises(ValueError, match="time_column=1, series_column=0, label_column=2"):
        ts.read_series(path)
    assert_array_equal(ts.read_series(path, series_column=0, time_column=1, label_column=2)[0], X)


def test_a_log_with_a_trailing_semicolon(saved):
    log = LONG.assign(id=LONG["id"] // 2, time=10**9 + 50 * np.arange(72))[["id", "label", "time", *CHANNELS]]
    path = saved(log, "log.txt", header=False, lineterminator=";\n")
    with pytest.raises(ValueError, match="time_column=2, cut="):
        ts.read_series(path)
    data = ts.load_dataset(path, group_column=0, label_column=1, time_column=2, cut=12)
    assert_clean((data.X_train, data.y_train))
    assert data.groups_train.tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("names", [CHANNELS, ["temp", "pressure", "flow"], False])
def test_a_log_without_times_is_doubted_and_cut(saved, names):
    path = saved(LONG[[*CHANNELS, "label"]], header=names and [*names, "label"])
    with pytest.raises(ValueError, match="cut=LENGTH"):
        ts.read_series(path)
    assert_clean(ts.read_series(path, cut=12))


def test_a_log_with_times_is_named_and_cut(saved):
    path = saved(LONG.assign(time=20 * np.arange(72)).drop(columns="id").rename(columns={"time": "t_ms"}))
    with pytest.raises(ValueError, match=r"line 14: the label changes from 'wave' to 'shake'.*cut="):
        ts.read_series(path)
    assert_clean(ts.read_series(path, cut=12))
    with pytest.warns(UserWarning, match="'t_ms' is left out"):
        assert ts.read_series(path, time_column=None)[0].shape == (72, 3)


def test_a_single_recording_is_one_series(saved):
    with pytest.warns(UserWarning, match="one recording"):
        values, labels = ts.read_series(saved(LONG[["time", *CHANNELS]][:12]))
    assert (values.tolist(), labels) == (X[:1].tolist(), None)


def test_channels_go_by_name_and_ids_may_be_composite(saved):
    path = saved(LONG.assign(who=LONG["id"] // 2, id=LONG["id"] % 2))
    with pytest.raises(ValueError, match="time 0 repeats within series '0'"):
        ts.read_series(path, series_column="id", columns="ax")
    for columns in (["az", "ax"], "AZ, ax", [4, 2], np.array([4, 2])):
        assert_array_equal(ts.read_series(path, series_column="who,id", columns=columns)[0], X[:, :, [2, 0]])


def test_columns_that_are_no_channels(saved):
    path = saved(LONG.assign(subject=LONG["id"] // 2))
    assert ts.load_dataset(path).groups_train.tolist() == [0, 0, 1, 1, 2, 2]
    assert ts.load_dataset(path, group_column=None).groups_train is None
    with pytest.raises(ValueError, match="'weight' is constant in each series"):
        ts.read_series(saved(LONG.assign(weight=60 + LONG["id"])))


def test_spellings_of_one_label_are_no_change(saved):
    assert ts.read_series(saved(LONG.assign(label=["1", "+1", "1.0"] * 24)))[1].tolist() == [1] * 6


def test_a_counter_of_samples_is_no_id_and_a_steady_y_no_channel(saved):
    frame = LONG.rename(columns={"time": "sample"}).assign(y=LONG["id"] % 2).drop(columns="label")
    values, labels = ts.read_series(saved(frame))
    assert (values.tolist(), labels.tolist()) == (X.tolist(), [0, 1] * 3)


def test_the_time_may_be_asked_for_as_a_channel(saved):
    assert ts.read_series(saved(LONG), columns="time,ax")[0].shape == (6, 12, 2)


def test_uneven_steps_and_gaps_are_noted(saved):
    with pytest.warns(UserWarning, match=r"line 67: .*jumps by 3.0 steps.*1 gap"):
        assert ts.read_series(saved(LONG.drop([65, 66])))[0].shape == (6, 12, 3)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("time", 4, r"line 67: the time 4 repeats within series '5'; it is also on line 66"),
        ("label", "wave", r"line 67: the label changes from 'shake' to 'wave' within series '5'"),
        ("label", "", "line 67: the label is missing"),
        ("id", "", "line 67: the id is missing"),
        ("time", "soon", "line 67: the time 'soon'"),
        ("ay", "ERR", "line 67: 'ERR' is not a number"),
        ("ay", "True", "line 67: 'True' is not a number"),
        ("ay", "", "line 67, series '5', position 5.*missing='interpolate'"),
        ("ay", "inf", "infinity in .*line 67"),
        ("ay", "1,2", "line 67: this row has more cells"),
    ],
)
def test_faults_name_their_line(saved, column, cell, message):
    faulty = LONG.astype(object)
    faulty.loc[65, column] = cell
    with pytest.raises(ValueError, match=message):
        ts.read_series(saved(faulty.to_csv(index=False).replace('"', "")))


def test_gaps_are_filled_before_cutting_and_a_missing_end_is_padding(saved):
    holed = LONG.copy()
    holed.loc[5, "ax"] = holed.loc[70:, CHANNELS] = np.nan
    values, _ = ts.read_series(saved(holed), cut=6, missing="interpolate")
    assert len(values) == 11 and values[0, 5, 0] == pytest.approx(X[0, [4, 6], 0].mean())


@pytest.mark.parametrize(("cut", "hop"), [(5, None), (5, 2), (4, 7), (12, 1)])
def test_windows_cross_no_label_and_no_recording(saved, cut, hop):
    log = LONG.assign(id=LONG["id"] // 3, time=np.arange(72), label=np.repeat(list("abaaab"), 12))
    values, labels = ts.read_series(saved(log), cut=cut, hop=hop)
    expected = [
        (rows[CHANNELS][start : start + cut].to_numpy().tolist(), rows["label"].iloc[0])
        for rows in (log[:12], log[12:24], log[24:36], log[36:60], log[60:])
        for start in range(0, len(rows) - cut + 1, hop or cut)
    ]
    assert list(zip(values.tolist(), labels, strict=True)) == expected


def test_stretches_that_give_no_window_are_named(saved):
    log = LONG.assign(time=np.arange(72), label=["a"] * 69 + ["b"] * 3).drop(columns="id")
    with pytest.warns(UserWarning, match="1 of 2 stretches.*None is left of 'b'"):
        ts.read_series(saved(log), cut=10)
    with pytest.raises(ValueError, match="longest has 69 steps"):
        ts.read_series(saved(log), cut=70)


def test_overlapping_windows_get_groups(saved):
    assert ts.load_dataset(saved(LONG), cut=6).groups_train.tolist() == np.repeat(range(6), 2).tolist()
    assert ts.load_dataset(saved(LONG), cut=6, hop=3).groups_train.tolist() == np.repeat(range(6), 3).tolist()
    log = LONG.assign(time=np.arange(72)).drop(columns="id")
    assert ts.load_dataset(saved(log), cut=6, hop=3).groups_train.tolist() == np.repeat(range(6), 3).tolist()
    groups = ts.load_dataset(saved(log.assign(label=np.repeat(["a", "b"], 36))), cut=9, hop=3).groups_train
    assert groups.tolist() == np.repeat(range(10), 2).tolist()


def test_windows_are_checked_against_free_memory(tmp_path, monkeypatch):
    np.save(tmp_path / "X.npy", np.zeros((1, 200_000)))
    monkeypatch.setattr(limits, "_free_memory", lambda: 10**9)
    with pytest.raises(MemoryError, match=r"100,001 windows needs 80.0 GB.*hop="):
        ts.read_series(tmp_path / "X.npy", cut=100_000, hop=1)


def test_only_windows_need_be_within_the_length_limit(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LENGTH", 10)
    with pytest.raises(ValueError, match=r"past the limit.*cut="):
        ts.read_series(saved(LONG))
    assert len(ts.read_series(saved(LONG), cut=6)[0]) == 12


def test_series_in_rows_are_cut_too(tmp_path):
    for name in ("a.csv", "a.ts", "a.npz"):
        ts.write_series(tmp_path / name, X[:, :, 0], Y)
        values, labels = ts.read_series(tmp_path / name, cut=6)
        assert (values.tolist(), labels.tolist()) == (X[:, :, 0].reshape(12, 6).tolist(), np.repeat(Y, 2).tolist())


def test_a_table_of_daily_profiles_stays_wide(saved):
    frame = pd.DataFrame(X[:, :, 0], columns=[f"h{hour}" for hour in range(12)]).assign(label=Y, date=DAYS[:6])
    with pytest.warns(UserWarning, match="'date' is left out"):
        data = ts.load_dataset(saved(frame.assign(meter_id=[1, 1, 1, 2, 2, 2])), group_column="meter_id")
    assert (data.X_train.tolist(), data.groups_train.tolist()) == (X[:, :, 0].tolist(), [1, 1, 1, 2, 2, 2])


def test_labels_by_id_or_by_step(saved, tmp_path):
    (tmp_path / "y.csv").write_text("id,kind\n" + "".join(f"{row},{Y[row]}\n" for row in (3, 1, 0, 2, 5, 4)))
    assert_clean(ts.read_series(saved(LONG.drop(columns="label")), labels=tmp_path / "y.csv"))
    assert_clean(ts.read_series(saved(LONG.drop(columns="label")), labels=pd.Series(Y)[::-1]))
    assert_clean(ts.read_series(saved(LONG[CHANNELS]), labels=LONG["label"], cut=12))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".npz"])
@pytest.mark.parametrize("names", [None, ["time", "y", "a,b"]])
def test_channels_and_their_names_round_trip(tmp_path, suffix, names):
    ragged = X.copy()
    ragged[1, 1:] = np.nan
    ts.write_series(tmp_path / f"a{suffix}", ragged, Y, channel_names=names)
    data = ts.load_dataset(tmp_path / f"a{suffix}")
    assert_array_equal(data.X_train, ragged)
    assert data.y_train.tolist() == Y and (names is None or data.channel_names == names)


def test_pandas_reads_the_long_table_that_we_write(tmp_path):
    ts.write_series(tmp_path / "a.csv", X, Y, channel_names=CHANNELS)
    expected = LONG.rename(columns={"id": "series", "time": "step"})[["series", "step", "label", *CHANNELS]]
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO((tmp_path / "a.csv").read_bytes())), expected)
    with pytest.raises(ValueError, match="cannot hold groups"):
        ts.write_series(tmp_path / "a.csv", X, Y, groups=Y)


def test_real_recordings(shared):
    archive = ts.load_dataset(shared / "uea" / "JapaneseVowels")
    options = {"series_column": 0, "time_column": 1, "label_column": 2}
    values, labels = ts.read_series(shared / "recordings" / "JapaneseVowels_TRAIN3", **options)
    stored = ts.load_dataset(shared / "recordings" / "JpVow.mat")
    assert_array_equal(values, archive.X_train)
    assert_array_equal(labels, archive.y_train)
    assert_array_equal(np.isnan(stored.X_test), np.isnan(archive.X_test))
    assert ts.load_dataset(shared / "recordings" / "arduino").X_train.shape == (30, 119, 6)
    watch = ts.load_dataset(shared / "recordings" / "watch.csv.gz", group_column="subject")
    frame = pd.read_csv(shared / "recordings" / "watch.csv.gz")
    assert_array_equal(watch.X_train[~np.isnan(watch.X_train[:, :, 0])], frame[watch.channel_names])
    assert watch.groups_train.tolist() == frame.groupby("recording")["subject"].first().tolist()


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_table_that_is_longer_than_its_judged_head(saved, is_shuffled):
    values = np.random.default_rng(0).normal(size=(500, 50)).round(3)
    ids, steps = np.divmod(np.arange(values.size), 50)
    frame = pd.DataFrame(
        {"id": ids, "t_ms": 20 * steps, "label": np.array(["a", "007"])[ids % 2], "ax": values.ravel()}
    )
    found, labels = ts.read_series(saved(frame.sample(frac=1, random_state=0) if is_shuffled else frame))
    assert (found.tolist(), labels.tolist()) == (values.tolist(), ["a", "007"] * 250)
