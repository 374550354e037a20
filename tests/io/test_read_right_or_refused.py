"""Files as sensors, phones and spreadsheets save them. Each is read rightly, or refused with advice that works."""

import ast
import datetime
import io
import json
import re
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from queries import read_queries
from scipy.io import savemat, wavfile

import tsinsight as ts

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning")
RNG = np.random.default_rng(0)
X = (np.sin(np.arange(40)[:, None] / 4 + RNG.normal(size=(6, 1, 3))) + RNG.normal(0, 0.05, (6, 40, 3))).round(3)
Y, CHANNELS, STEP = ["hop", "stroll"] * 3, ["ax", "ay", "az"], np.arange(40)
ONE = pd.DataFrame(X[0], columns=CHANNELS)
LONG = pd.DataFrame(X.reshape(-1, 3), columns=CHANNELS).assign(
    id=np.repeat(range(6), 40), t_ms=np.tile(20 * STEP, 6), label=np.repeat(Y, 40)
)
WIDE, CODES = X.transpose(0, 2, 1).reshape(18, 40)[:, ::4], np.arange(18) % 2


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(content, name="a.csv", **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else pd.DataFrame(content).to_csv(**{"index": False} | options)
    Path(name).write_text(text, encoding="utf-8")
    return name


def advised(path, **options):
    """The sets of options that the refusal of this file advises."""
    with pytest.raises(ValueError) as refusal:
        ts.read_series(path, **options)
    ways = str(refusal.value).partition(" Use ")[2].split("; or ")
    found = [re.findall(r"(\w+)=('[^']*'|-?\d+|None|True|False|LENGTH)", way) for way in ways]
    return [{name: 40 if text == "LENGTH" else ast.literal_eval(text) for name, text in way} for way in found if way]


def assert_read(path, values, y=None, **options):
    found = ts.read_series(path, **options)
    assert_array_equal(found[0], values)
    assert found[1] is None if y is None else found[1].tolist() == list(y)


def rate_of(path, **options):
    return ts.load_dataset(path, labels=["a"], **options).sample_rate


def test_every_clock_is_a_time_and_a_meter_is_a_channel():
    meter = RNG.uniform(0.2, 2, 40).cumsum()
    clocks = {"epoch (ms)": 1930381200000 + 40 * STEP, "Q7": 5 + 0.04 * STEP, "kWh": meter}
    assert_read(save(ONE.assign(**clocks)), np.column_stack([X[0], meter])[None])
    assert rate_of("a.csv") == 25
    assert_read(
        save(ONE.assign(Q7=20 * STEP + RNG.integers(-3, 4, 40), kWh=meter)), np.column_stack([X[0], meter])[None]
    )


def test_a_vendors_header_with_units():
    rows = "".join(f"{1.9e12 + 19.5 * step},{x},{y},\n" for step, (x, y, _) in enumerate(X[0]))
    assert_read(save(f'"sep=,"\nU7F_Stamp_CAL,U7F_X_CAL,U7F_Y_CAL,\nms,m/s2,m/s2,\n{rows}'), X[:1, :, :2])
    assert rate_of("a.csv") == 51.28


def test_serial_numbers_are_ids_and_dates_the_time():
    dates = pd.date_range("2031-03-03", periods=40, freq="1h").strftime("%d-%m-%Y %H:%M")
    meters = pd.DataFrame({"Point": np.repeat([55500011122, 55500011177], 40), "Read": X[:2, :, 0].ravel()})
    assert_read(save(meters.assign(Serial=7700123, When=np.tile(dates, 2))[::-1]), X[:2, :, 0])
    assert_read(save(meters.assign(When=pd.date_range("2031-03-03", periods=80))), X[:2, :, 0])


def test_a_column_is_judged_by_its_values_as_well_as_its_name():
    assert_read(save({"time": STEP, "Sample": X[0, :, 0]}), X[:1, :, 0])
    assert_read(save(ONE.rename(columns={"az": "reaction_time"})), X[:1])


@pytest.mark.parametrize(
    "times",
    [
        (pd.Timestamp("2024-01-01 23:59:50") + pd.to_timedelta(STEP, "s")).strftime(form)
        for form in ("%H:%M:%S", "%I:%M:%S %p", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%d %H:%M:%S UTC", "%d %b %y %H:%M:%S")
    ]
    + [[str(datetime.timedelta(seconds=86390 + step)) for step in range(40)]]
    + [(65500 + 3 * STEP) % 65536, (990 + STEP) % 1000, STEP % 16],
)
def test_the_order_of_the_file_stands_where_the_time_wraps(times):
    assert_read(save(ONE.assign(time=times)), X[:1])
    assert_read(save(ONE.assign(time=times)[::-1]), X[:1])


def test_a_time_of_day_is_joined_to_its_date():
    times = pd.date_range("2024-01-01", periods=40, freq="17h")
    assert_read(save(ONE.assign(Date=times.date, Time=times.time).sample(frac=1, random_state=0)), X[:1])


def test_windows_end_at_a_gap_and_at_a_restart():
    for times in (20 * STEP + 2_592_000_000 * (STEP >= 15), 1234 + 20 * np.r_[0:15, 0:25]):
        assert_read(save(ONE.assign(t_ms=times)), [X[0, start : start + 10] for start in (0, 15, 25)], cut=10)


def _log():
    return np.column_stack([RNG.normal(size=(240, 9)).round(3), np.repeat([0, 1, 0, 2, 0, 1], 40)])


def _kinds():
    return LONG.melt(["id", "t_ms", "label"], var_name="kind")


def _spectra():
    rows = [["nm", *range(900, 1000, 10)], ["cm-1", *(1e7 / np.arange(900, 1000, 10)).round(1)]]
    return rows + [[["oak", "ash"][code], *row] for code, row in zip(CODES, WIDE, strict=True)]


LOG, COUNTS = _log(), RNG.integers(0, 11, (18, 10))
TOTALS = pd.DataFrame([*WIDE, WIDE.sum(0)], [*CODES, "Total"]).add_prefix("t")
WOODS = np.array(["oak", "ash"])[CODES]
PERSON_FIRST = ["id", "label", "t_ms", *CHANNELS]
BARE = {"header": False}
AMBIGUOUS = {
    "a log with its labels last": (LOG, BARE, LOG[:, :-1].reshape(6, 40, 9), [0, 1, 0, 2, 0, 1]),
    "whole numbers with their labels last": (np.column_stack([COUNTS, CODES]), BARE, COUNTS, CODES),
    "an id after the label": (np.column_stack([CODES, RNG.permutation(18) + 2000, WIDE]), BARE, WIDE, CODES),
    "a counter that wraps": (np.column_stack([STEP % 32, X[0]]), BARE, X[:1], None),
    "a counter that wraps at an odd number": (ONE.assign(time=(345 + STEP) % 360), {}, X[:1], None),
    "steps without times": (LONG[[*CHANNELS, "label"]], {}, X, Y),
    "steps with plain names": (LONG[[*CHANNELS, "label"]], {"header": ["heat", "flow", "load", "label"]}, X, Y),
    "steps without a header": (LONG.assign(y=LONG["id"] % 2)[["id", "t_ms", "y", *CHANNELS]], BARE, X, [0, 1] * 3),
    "a person before the label": (LONG.assign(id=LONG["id"] // 2, t_ms=range(240))[PERSON_FIRST], BARE, X, Y),
    "a value a row": (_kinds(), {}, X, Y),
    "a series a column": (pd.DataFrame(WIDE.T).assign(nm=900.5 + 4 * np.arange(10)), {"index": True}, WIDE, None),
    "a second header": (_spectra(), BARE | {"sep": ";"}, WIDE, np.array(["oak", "ash"])[CODES]),
    "an axis below the names": ([["kind", *"abcdefghij"], *_spectra()[1:]], BARE, WIDE, WOODS),
    "a preamble of its width": ("Rate,100\nGain,2\n" + "1,0.5\n2,0.7\n" * 3, {}, [[0.5], [0.7]] * 3, [1, 2] * 3),
    "a preamble": ("Rate,100\nGain,2\nName,left\n" + pd.DataFrame(WIDE, CODES).to_csv(header=False), {}, WIDE, CODES),
    "a weight beside the channels": (LONG.assign(weight=60 + LONG["id"]), {}, X, Y),
    "a row of totals": (TOTALS, {"index": True}, WIDE, CODES),
    "thousands or decimals": ("label;t0;t1\na;1.200;950\nb;3;4\n", {}, [[1200, 950], [3, 4]], "ab"),
    "a bad line below a title": ("Study\n" + LONG.to_csv(index=False) + "end of file\n", {}, X, Y),
}  # fmt: skip


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_the_advice_of_a_refusal_leads_to_the_right_reading(kind):
    content, form, values, labels = AMBIGUOUS[kind]
    readings = []
    for options in advised(save(content, **form)):
        try:
            readings.append(ts.read_series("a.csv", **options))
        except ValueError:  # the advice for another kind of file, whose refusal must not advise it again
            assert not any(options.items() & again.items() for again in advised("a.csv", **options))
    assert any(
        np.array_equal(found, values) and (y is None if labels is None else np.array_equal(y, list(labels)))
        for found, y in readings
    )


def test_a_preamble_above_a_header_needs_no_option():
    top = "LabVIEW Measurement\t\nSeparator\tTab\n***End_of_Header***\t\n\t\nChannels\t2\nSamples\t40\t40\n"
    rows = "".join(f"\t{x}\t{y}\n" for x, y, _ in X[0])
    assert_read(save(f"{top}X_Value\tpush\tshake\tComment\n{rows}", "a.lvm"), X[:1, :, :2])
    assert_read(save("Rate,100\nName,left\n" + ONE.assign(time=STEP)[["time", "ax"]].to_csv(index=False)), X[:1, :, 0])


def test_a_mistyped_label_is_named_with_its_line():
    days = np.tile(pd.date_range("2031-01-20", periods=40), 6)
    frame = LONG.rename(columns={"ax": "load", "ay": "temp", "az": "flow", "t_ms": "date"}).assign(date=days)
    frame.loc[2, "label"] = "Hop"
    with pytest.raises(ValueError, match="line 4: the label changes from 'hop' to 'Hop'"):
        ts.read_series(save(frame))


def test_decorated_numbers_are_read_or_refused_and_never_left_out():
    loads = (1500 + 400 * X[0, :, 0]).round(2)
    spaced = ONE.assign(time=STEP, ax=[f"{load:,.2f}".replace(",", " ").replace(".", ",") for load in loads])
    assert_array_equal(ts.read_series(save(spaced, sep=";", decimal=","))[0][0, :, 0], loads)
    with pytest.raises(ValueError, match=r"line 2: '\S+ kg' is not a number"):
        ts.read_series(save(ONE.assign(time=STEP, load=[f"{load} kg" for load in loads])))


def test_no_labels_are_taken_on_a_guess():
    values, labels = read_queries(save(readings := RNG.integers(400, 500, (80, 10)), header=False))
    assert (values.tolist(), labels) == (readings.tolist(), None)


def test_advice_never_repeats_an_option(cli):
    printed = cli(f"select {save(ONE)} --label-column none", code=2)
    assert "--labels FILE" in printed.err and "--label-column none" not in printed.err


def test_transposed_tables_take_their_labels_from_the_header_or_a_row():
    names = [f"{['oak', 'ash'][code]}_{place}" for place, code in enumerate(CODES)]
    assert_read(save(WIDE.T, header=names), WIDE, np.array(["oak", "ash"])[CODES], transpose=True)
    frame = pd.DataFrame(WIDE).add_prefix("t").assign(label=np.array(["oak", "ash"])[CODES])
    assert_read(save(frame.T, index=True), WIDE, frame["label"], transpose=True)
    assert_read(save(np.column_stack([CODES, WIDE]).T, header=False), WIDE, CODES, transpose=True)


def test_a_value_a_row_in_any_order_or_without_times():
    assert_read(_kinds().sort_values(["t_ms", "kind"], kind="stable"), X, Y, channel_column="kind")
    data = ts.load_dataset(save(_kinds().drop(columns="t_ms")), channel_column="kind")
    assert (data.X_train.tolist(), data.channel_names) == (X.tolist(), CHANNELS)


def test_frames_with_tuples_as_ids_and_from_polars():
    assert_read(LONG.assign(id=[(each, 19) for each in LONG["id"]]), X, Y)
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(LONG.to_dict("list"))
    for data in (frame, frame.lazy(), frame.partition_by("id")):
        assert_read(data, X, Y)


def test_ids_are_text_however_late_they_come():
    ids = np.repeat([*map(str, range(1, 3000)), "007"], 10)
    frame = {"id": ids, "time": np.tile(range(10), 3000), "ax": 0.5}
    assert ts.read_series(save(frame))[0].shape == (3000, 10)


def test_labels_as_intervals():
    save("start,end,label\n40,80,stroll\n0,30,hop\n", "marks.csv")
    data = ts.load_dataset(save(LONG[CHANNELS]), labels="marks.csv", cut=20)
    assert (data.y_train.tolist(), data.origins_train.starts.tolist()) == (["hop", "stroll", "stroll"], [0, 40, 60])
    assert_array_equal(data.X_train, X.reshape(-1, 20, 3)[[0, 2, 3]])
    save("recording,start,end,label\n4,10,40,a\n1,0,30,b\n", "marks.csv")
    assert_read(save(LONG), [X[1, :30], X[4, 10:]], "ba", labels="marks.csv")
    for row, fault in (
        ("4,0,11,a", "overlaps"),
        ("4,0,41,a", "40 steps"),
        ("4,.5,2,a", "interval"),
        ("9,0,5,a", "not '9'"),
    ):
        with pytest.raises(ValueError, match=f"line 3.*{fault}"):
            ts.read_series("a.csv", labels=save(f"recording,start,end,label\n4,10,40,a\n{row}\n", "bad.csv"))


def test_steps_without_a_label_give_no_window():
    log = LONG.assign(subject=LONG["id"] // 3, t_ms=20 * np.arange(240), label=np.repeat(["a", "", "b"] * 2, 40))
    data = ts.load_dataset(save(log.drop(columns="id")), cut="0.8s")
    assert_array_equal(data.X_train, X[[0, 2, 3, 5]])
    assert (data.groups_train.tolist(), data.sample_rate) == ([0, 0, 1, 1], 50)
    with pytest.raises(ValueError, match="needs a sampling rate"):
        ts.read_series(save(ONE), cut="2s")


@pytest.mark.parametrize("name", ["{who}/{y}.csv", "{who}/{y}_{who}_R1.csv", "{who}/{y}/1.csv", "{y}_{who}_1.csv"])
def test_paths_with_two_words_that_may_be_the_class(name):
    people = np.repeat(["ann", "bob", "cy"], 2)
    for row in range(6):
        save(pd.DataFrame(X[row], columns=CHANNELS), "data/" + name.format(who=people[row], y=Y[row]))
    datasets = [ts.load_dataset("data", **options) for options in advised("data")]
    pairs = {frozenset(zip(data.y_train, data.groups_train, strict=True)) for data in datasets}
    assert pairs == {frozenset(zip(Y, people, strict=True)), frozenset(zip(people, Y, strict=True))}
    assert read_queries("data")[1] is None


def test_a_pattern_gives_the_label_the_group_and_the_split():
    for row in range(6):
        save(ONE, f"data/all/{['train', 'test'][row > 3]}-p{row // 2}-{Y[row]}.csv")
    with pytest.warns(UserWarning, match="passed over: 'other.csv'"):
        data = ts.load_dataset(Path(save(ONE, "data/other.csv")).parent, pattern="{split}-{group}-{label}.csv")
    assert (data.y_train.tolist(), data.y_test.tolist(), data.groups_test.tolist()) == (Y[:4], Y[4:], ["p2", "p2"])
    for pattern, fault in (("{label}.wav", "matches no file"), ("{name}.csv", "has the field")):
        with pytest.raises(ValueError, match=fault):
            ts.load_dataset("data", pattern=pattern)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("about/1.csv info/1.csv note/1.csv note/2.csv", "about info note note"),
        ("hop/1.csv hop/2.csv meta/1.csv meta/2.csv", "hop hop meta meta"),
        ("all/Meta/a.csv all/Meta/b.csv all/Meta/c.csv all/hop/d.csv", "Meta Meta Meta hop"),
        ("hop_101_1.csv hop_102_1.csv run_101_1.csv run_103_2.csv", "hop hop run run"),
        ("hop_10.csv hop_20.csv hop_217.csv run_20240105_1.csv run_20240301_1.csv", "hop hop hop run run"),
        ("run_9kmh_1.csv walk_3kmh_1.csv walk_3kmh_2.csv walk_6kmh_1.csv", "run_9kmh walk_3kmh walk_3kmh walk_6kmh"),
        ("a_left_1.csv a_right_1.csv b_left_1.csv b_right_1.csv", "a_left a_right b_left b_right"),
        ("lift_1.5kg_1.csv lift_2.5kg_1.csv lift_2.5kg_2.csv", "lift_1.5kg lift_2.5kg lift_2.5kg"),
        ("hop/1.csv hop/2.csv stroll/1.csv stroll/2.csv", "hop hop stroll stroll"),
        ("hop/take1/a.csv hop/take2/a.csv stroll/take1/a.csv stroll/take2/a.csv", "hop hop stroll stroll"),
        ("hop_2024-01-05_1.csv hop_2024-01-06_2.csv run_2024-01-05_1.csv run_2024-01-06_2.csv", "hop hop run run"),
    ],
)
def test_classes_by_path(names, labels):
    for name in names.split():
        save(ONE, f"data/{name}")
    assert ts.load_dataset("data").y_train.tolist() == labels.split()


@pytest.mark.parametrize(
    ("names", "one", "two"),
    [
        ("pump_900_1.csv pump_1500_1.csv", "pump pump", "pump_900 pump_1500"),
        ("pump_1_1.csv pump_2_1.csv", "pump pump", "pump_1 pump_2"),
        ("fan-0.csv pump-900.csv pump-1500.csv", "fan pump pump", "fan_0 pump_900 pump_1500"),
        ("a_1.5_1.csv a_2.5_1.csv b_1.5_1.csv", "a a b", "a_1.5 a_2.5 b_1.5"),
        ("a_50_1/x.csv a_60_1/x.csv b_50_1/x.csv", "a a b", "a_50 a_60 b_50"),
        ("idle_1.csv pump_900_1.csv pump_1500_1.csv", None, None),
        ("fan900_1.csv pump900_1.csv pump1500_1.csv", None, None),
    ],
)
def test_a_number_that_may_be_a_setting_is_refused_with_both_readings(names, one, two):
    for name in names.split():
        save(ONE, f"data/{name}")
    with pytest.raises(ValueError, match=r"may be of one class or of two.* each class a folder") as error:
        ts.load_dataset("data")
    patterns = re.findall(r"pattern='(.*?)'", str(error.value))
    found = [" ".join(ts.load_dataset("data", pattern=pattern).y_train) for pattern in patterns]
    assert found == ([one, two] if one else [])


@pytest.mark.parametrize("form", ["202{}Q1", "Jan-2{}", "2020-01-01 10:0{}:00 CET"])
def test_a_form_of_time_that_is_not_read_is_named(form):
    frame = pd.DataFrame({"id": [1, 1, 2, 2], "time": [form.format(step) for step in (0, 1, 0, 1)], "x": [1, 5, 2, 3]})
    with pytest.raises(ValueError, match=rf"times such as '{form.format(0)}' are not read.*time_column=None"):
        ts.read_series(save(frame, "log.csv"), series_column="id", time_column="time")


def test_a_meta_folder_that_is_no_class_is_passed_over():
    for name in ("hop/1.csv", "stroll/1.csv", "meta/subjects.csv"):
        save(ONE, f"data/{name}")
    with pytest.warns(UserWarning, match="'meta/subjects.csv'"):
        assert ts.load_dataset("data").y_train.tolist() == ["hop", "stroll"]


def test_side_files_and_an_empty_column_are_passed_over():
    for label in ("hop", "stroll"):
        save(ONE.assign(Label=""), f"data/{label}/Raw Data.csv", sep=";")
        save('"event","experiment time"\n"START",0.0\n', f"data/{label}/meta/time.csv")
    with pytest.warns(UserWarning, match="'hop/meta/time.csv', 'stroll/meta/time.csv'"):
        assert_read("data", X[[0, 0]], ["hop", "stroll"])


def test_sound_at_any_depth_and_rate():
    Path("data").mkdir()
    for name, rate, scale, kind in (("a_1", 8000, 2**15, "i2"), ("a_2", 8000, 1, "f4"), ("b_1", 16000, 2**31, "i4")):
        wavfile.write(f"data/{name}.wav", rate, (scale * np.sin(np.arange(rate // 10) * 800 / rate) / 2).astype(kind))
    data = ts.load_dataset("data")
    assert (data.sample_rate, data.y_train.tolist()) == (8000, ["a", "a", "b"])
    assert_allclose(data.X_train[:, 9:-9], np.tile(np.sin(np.arange(800) / 10) / 2, (3, 1))[:, 9:-9], atol=2e-3)


def test_edge_impulses_export():
    for folder, row in (("training", 0), ("training", 1), ("testing", 2)):
        payload = {"interval_ms": 16, "sensors": [{"name": name} for name in CHANNELS], "values": X[row].tolist()}
        save(json.dumps({"payload": payload}), f"data/{folder}/{Y[row]}.ab12cd34.json")
    data = ts.load_dataset("data")
    assert (data.X_train.tolist(), data.y_test.tolist()) == (X[:2].tolist(), ["hop"])
    assert (data.sample_rate, data.channel_names) == (62.5, CHANNELS)


@pytest.mark.parametrize(("name", "what"), [("a.edf", "EDF"), ("a.bin", "raw binary"), ("a.json", "Edge Impulse")])
def test_a_format_that_is_not_read_is_named(name, what):
    for path in (save("[1]", f"data/{name}"), "data"):
        with pytest.raises(ValueError, match=what):
            ts.load_dataset(path)


def test_a_test_split_is_brought_to_the_rate_of_the_training_split():
    for name, step in (("train", 20), ("test", 10)):
        times = np.arange(0, 2000, step)
        save({"t_ms": times, "ax": 1000 + np.sin(times / 200), "label": "a"}, f"data/{name}.csv")
    with pytest.warns(UserWarning, match="resampled from 100 Hz to 50 Hz"):
        data = ts.load_dataset("data", cut=50)
    assert_allclose(data.X_test, data.X_train, atol=0.01)


def test_matlab_structs_strings_and_cells():
    savemat("a.mat", {"test": {"X": X[:2], "y": [1, 2]}, "train": {"X": X, "y": [1, 2] * 3}})
    data = ts.load_dataset("a.mat")
    assert (data.X_train.shape, data.X_test.shape) == ((6, 40, 3), (2, 40, 3))
    cells = np.empty(6, object)
    cells[:] = [series[:2].T for series in X]
    savemat("a.mat", {"X": cells})
    assert_read("a.mat", X[:, :2], channels_first=True)

    def element(kind, content):
        return np.array([kind, len(content)], "<u4").tobytes() + content + bytes(-len(content) % 8)

    savemat(inner := io.BytesIO(), {"i": np.arange(6, dtype=np.uint32)})
    names = b"".join(element(1, name) for name in (b"note", b"MCOS", b"string"))
    savemat("a.mat", {"X": X})
    with Path("a.mat").open("ab") as file:  # class 17 is MATLAB's opaque object
        file.write(element(14, element(6, np.array([17, 0], "<u4").tobytes()) + names + inner.getvalue()[128:]))
    assert_read("a.mat", X)


@pytest.mark.parametrize("cell", ["#DIV/0!", "=B3*2"])
def test_an_error_or_a_formula_at_the_end_of_a_row(cell):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in (["label", "t0", "t1"], ["a", 0.5, 1.5], ["b", 2.5, cell], ["a", 0.5, 1.5]):
        book.active.append(row)
    book.save("a.xlsx")
    with pytest.raises(ValueError, match=f"line 3: '{re.escape(cell)}' is not a number"):
        ts.read_series("a.xlsx")


def test_times_past_a_day_in_a_workbook():
    pytest.importorskip("openpyxl")
    book = __import__("openpyxl").Workbook()
    book.active.append(["time", *CHANNELS])
    for step, row in enumerate(X[0].tolist()):
        book.active.append([datetime.timedelta(seconds=86390 + step), *row])
    book.save("a.xlsx")
    assert_read("a.xlsx", X[:1])


def test_a_numeric_target_is_regression():
    rows = "".join(f"{x},{y},{z}\n" for x, y, z in X[0])
    save("@relation a\n@attribute t0 real\n@attribute t1 real\n@attribute target numeric\n@data\n" + rows, "a.arff")
    for path in ("a.arff", save("t0,t1,target\n" + rows)):
        assert advised(path) == [{"label_column": None}]
        assert_read(path, X[0, :, :2], label_column=None)


@pytest.mark.parametrize(("system", "encoding"), [(3, "utf-8"), (0, "cp437")])
def test_names_in_a_zip_that_does_not_flag_its_encoding(system, encoding):
    name = "Stöß".encode(encoding)
    with zipfile.ZipFile("a.zip", "w") as archive:
        for folder in ("Q" * len(name), "Zug"):
            member = zipfile.ZipInfo(f"{folder}/1.csv")
            member.create_system = system
            archive.writestr(member, ONE.to_csv(index=False))
    Path("a.zip").write_bytes(Path("a.zip").read_bytes().replace(b"Q" * len(name), name))
    assert ts.load_dataset("a.zip").y_train.tolist() == ["Stöß", "Zug"]


def test_a_folder_of_parquet_parts_is_one_table():
    pytest.importorskip("pyarrow")
    LONG.to_parquet("by_id", partition_cols=["id"])
    Path(save("", "parts/_SUCCESS"))
    for part, start in enumerate((0, 100, 200)):
        LONG[start : start + 100].to_parquet(f"parts/part-{part}.parquet")
    for folder in ("by_id", "parts"):
        with warnings.catch_warnings(action="error"):
            assert_read(folder, X, Y)


@pytest.mark.parametrize("late", ["007", "+7", "7.50", "7.0", "x7", "9" * 17, "8"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_a_large_shuffled_file_keeps_its_ids_as_written(monkeypatch, late, end):
    frame = LONG.assign(id=np.repeat(["1", "2", "3", "4", "7", late], 40), label=np.repeat(Y, 40))
    frame = pd.concat([frame[:200].sample(frac=1, random_state=0), frame[200:]])
    expected = ts.load_dataset(save(frame.to_csv(index=False) + end), series_column="id")
    monkeypatch.setattr("tsinsight.io.table.text._LARGE", 0)
    found = ts.load_dataset("a.csv", series_column="id")
    assert sorted(found.X_train.tolist()) == sorted(X.tolist())
    assert_array_equal(found.X_train, expected.X_train)
    assert found.origins_train.ids == expected.origins_train.ids and late in found.origins_train.ids


@pytest.mark.parametrize(
    ("form", "step"), [("%Y%m%d", 86400), ("%Y%m%d%H%M", 600), ("%Y%m%d%H%M%S", 5), ("%H:%M:%S:250", 2)]
)
def test_times_as_loggers_spell_them(form, step):
    times = pd.date_range("2024-01-31 23:59", periods=40, freq=f"{step}s").strftime(form)
    assert ts.read_series(save(ONE.assign(time=times)), cut=40)[0].tolist() == X[:1].tolist()
    assert rate_of("a.csv") == pytest.approx(1 / step)


def test_large_numbers_are_not_always_unix_time():
    assert rate_of(save(ONE.assign(SampleTimeFine=3 * 10**9 + 16667 * STEP))) is None
    assert rate_of(save(ONE.assign(time=17 * 10**8 + 3600 * STEP))) == pytest.approx(1 / 3600)
    assert_read(save(LONG.assign(meter=1200023305967 + 17 * LONG["id"]).drop(columns="id")), X, Y)


def test_no_line_is_blamed_for_times_that_all_fail():
    ways = advised(save(LONG.assign(t_ms=[f"2024-03-01 10:{step:02}:00 Mars" for step in STEP] * 6)))
    assert ways and all(ts.read_series("a.csv", **way)[0].tolist() == X.tolist() for way in ways)


@pytest.mark.parametrize(("name", "sensors"), [("sensor", "ag"), ("origin", "ag"), ("channel", "12")])
def test_sensors_that_take_turns_are_not_read_as_one(name, sensors):
    as_channels, as_one = advised(save(LONG.assign(**{name: list(sensors) * 120})))
    assert ts.read_series("a.csv", missing="interpolate", **as_channels)[0].shape[2] == 6
    assert_read("a.csv", X, Y, **as_one)
    assert_read(save(LONG.assign(**{name: np.repeat(list("aabbcc"), 40)})), X, Y)


def test_a_channel_that_mostly_fails_is_not_left_out():
    with pytest.raises(ValueError, match="'ERR' is not a number"):
        ts.read_series(save(LONG.assign(az=LONG["az"].astype(object).where(LONG["t_ms"] > 500, "ERR"))))


def test_a_row_of_means_is_no_series():
    labels = ["hop", "stroll"] * 9
    frame = pd.DataFrame([*WIDE, WIDE.mean(axis=0).round(2)], [*labels, "Average"]).add_prefix("t")
    assert_read(save(frame.reset_index(names="label")), WIDE, labels, **advised("a.csv")[0])


def test_a_word_after_a_date_may_be_the_class():
    for person, word, day in np.ndindex(2, 2, 2):
        save(ONE, f"all/{['ann', 'bob'][person]}/2024-03-0{day + 1}_{Y[word]}.csv")
    assert [set(ts.read_series("all", **way)[1]) for way in advised("all")] == [{"ann", "bob"}, set(Y)]


def test_intervals_in_seconds_are_not_read_as_steps():
    save(pd.concat([ONE] * 5).assign(t_ms=20 * np.arange(200)))
    with pytest.raises(ValueError, match="Multiply them by 50"):
        ts.read_series("a.csv", labels=save("start,end,label\n0,2,hop\n2,4,stroll\n", "marks.csv"))
    assert ts.read_series("a.csv", labels=save("start,end,label\n0,100,a\n100,200,b\n", "m.csv"))[0].shape == (
        2,
        100,
        3,
    )


@pytest.mark.parametrize("name", ["{}_{}.csv", "2024-03-0{}T12-00_{}.csv", "2024030{}_1200 {}.csv"])
def test_a_number_before_the_class_is_no_class(name):
    for number, label in enumerate(Y):
        save(pd.DataFrame(X[number], columns=CHANNELS), f"all/{name.format(number, label)}")
    assert_read("all", X, Y)


def test_windows_run_on_from_december_to_january():
    months = pd.date_range("2020-01-01", periods=40, freq="MS").strftime("%Y%m")
    assert_read(save(ONE.assign(date=months)), X[:1], cut=40)
