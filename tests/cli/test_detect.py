import io
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import gesture_stream, gestures, hum_stream, hums

import tsinsight as ts
from tsinsight.plotting.events import Envelope

STREAM = gesture_stream(1, 5)[0].round(3)
LOG = pd.DataFrame({"t_ms": np.arange(len(STREAM)) % 100, "ay": STREAM[:, 1], "ax": STREAM[:, 0], "note": "x"})
BARE = LOG[["ax", "ay"]]
TEXTS = {
    "named": LOG.to_csv(index=False),
    "bare": BARE.to_csv(index=False, header=False, sep=" ").rstrip(),
    "excel": "\ufeff" + LOG.to_csv(sep=";", decimal=",", lineterminator="\r\n"),
    "serial": "Starting up\n" + BARE[:90].to_csv(index=False, lineterminator="\n\n") + BARE[90:].to_csv(index=False),
}


class Trickle(io.BytesIO):
    def read1(self, size):
        return super().read1(7)


@pytest.fixture
def expected(cli):
    X, y = gestures(0)
    model = ts.NeighborsClassifier().fit([pd.DataFrame(x, columns=["ax", "ay"]) for x in X], y)
    ts.save_model(model, "model.npz")
    detector = ts.Detector(model, ignore=["_idle"])
    events = [asdict(event) for event in detector.feed(STREAM) + detector.flush()]
    assert len(events) >= 4
    return events


def events_of(printed):
    return pd.read_csv(io.StringIO(printed.out), converters={"typicality": float}).to_dict("records")


@pytest.mark.parametrize("kind", TEXTS)
def test_a_file_and_standard_input_give_the_detectors_events(kind, expected, cli, monkeypatch):
    Path("log.csv").write_bytes(TEXTS[kind].encode())
    assert events_of(cli("detect model.npz log.csv --ignore _idle")) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(TEXTS[kind].encode())))
    assert events_of(cli("detect model.npz - --ignore _idle")) == expected


def test_an_array_and_all_outputs(expected, cli):
    pytest.importorskip("matplotlib")
    np.save("log.npy", STREAM)
    np.savez("log.npz", X=STREAM)
    assert events_of(cli("detect model.npz log.npz --ignore _idle")) == expected
    report = json.loads(cli("detect model.npz log.npy --ignore _idle --out events.csv --plot events.svg --json").out)
    assert 0 < report.pop("rejected_share") < 1
    assert report == {"events": expected, "samples": len(STREAM), "window": 40, "hop": 2, "score": None}
    assert len(pd.read_csv("events.csv")) == len(expected) and "<!-- ay -->" in Path("events.svg").read_text()


def test_events_are_scored_against_a_column_of_labels(expected, cli):
    labels = np.full(len(STREAM), "", object)
    for event in expected[1:]:  # the first is then a false alarm
        labels[event["start"] + 5 : event["end"] + 5] = event["label"]
    labels[-12:-8], labels[-4:] = "up", "_idle"  # one to miss, and one that is not sought
    BARE.assign(t_ms=10 * np.arange(len(STREAM)), label=labels).to_csv("log.csv", index=False)
    printed, count = cli("detect model.npz log.csv --ignore _idle --json"), len(expected)
    assert json.loads(printed.out)["score"] == pytest.approx(
        {
            "labelled_stretches": count,
            "precision": 1 - 1 / count,
            "recall": 1 - 1 / count,
            "false_alarms": 1,
            "false_alarms_per_hour": 360_000 / len(STREAM),
        }
    )
    assert "1 false alarm(s), or" in cli("detect model.npz log.csv --ignore _idle").err


@pytest.mark.parametrize("speed", [1, 2])
def test_states_cover_a_log_with_a_break_and_are_scored(cli, monkeypatch, speed):
    (X, y), (stream, truth) = hums(0), hum_stream(1)
    model = ts.NeighborsClassifier().fit(X, np.searchsorted(["fast", "slow", "usual"], y))
    model.sample_rate_, codes = 50.0, np.searchsorted(["fast", "slow", "usual"], truth).astype(float)
    ts.save_model(model, "model.npz")
    codes[:50] = np.nan
    log = pd.DataFrame({"ax": stream[:, 0], "ay": stream[:, 1], "activity": codes})
    times = np.r_[: 300 * speed, : (len(log) - 300) * speed] * 20 // speed
    log.loc[log.index.repeat(speed)].assign(t_ms=times).to_csv("log.csv", index=False)
    report = json.loads(cli("detect model.npz log.csv --states --json").out)
    starts, ends, labels = ([event[key] for event in report["events"]] for key in ("start", "end", "label"))
    assert [*starts, len(stream)] == [0, *ends] and 300 in starts
    right = np.mean(np.repeat(labels, np.diff([0, *ends]))[50:] == codes[50:])
    assert report["score"]["share_of_time"] == pytest.approx(right) and right > 0.9
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(Path("log.csv").read_bytes())))
    assert json.loads(cli("detect model.npz - --states --json").out)["score"] == report["score"]


def test_the_summary_says_when_the_windows_were_rejected(cli):
    ts.save_model(ts.NeighborsClassifier().fit(*hums(0)), "model.npz")
    np.save("log.npy", 1.7 * hum_stream(1)[0])
    said = cli("detect model.npz log.npy").err
    assert "0 event(s)" in said and "100.0% of the windows were rejected" in said and "--states" in said


def test_states_are_advised_for_classes_that_last(expected, cli):
    np.save("gestures.npy", gesture_stream(1, 30)[0])
    assert "--states" not in cli("detect model.npz gestures.npy --ignore _idle").err
    ts.save_model(ts.NeighborsClassifier().fit(*hums(0)), "model.npz")
    np.save("hums.npy", np.vstack([hum_stream(seed)[0] for seed in range(1, 5)]))
    assert "--states joins them" in cli("detect model.npz hums.npy").err


def test_gaps_are_skipped_by_line_or_filled(expected, cli, monkeypatch):
    holed = BARE.copy()
    holed.iloc[[0, 200, 201, -1], 0] = np.nan
    holed[1:].to_csv("log.csv", index=False)
    assert "line 201" in cli("detect model.npz log.csv").err
    holed.interpolate(limit_direction="both").to_csv("filled.csv", index=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(holed.to_csv(index=False).encode())))
    assert cli("detect model.npz - --missing interpolate").out == cli("detect model.npz filled.csv").out


def test_columns_that_do_not_fit(expected, cli):
    LOG.assign(volts=3.3)[["volts", "ax", "ay"]].to_csv("log.csv", index=False, header=False)
    assert "--columns" in cli("detect model.npz log.csv", code=2).err
    assert events_of(cli("detect model.npz log.csv --ignore _idle --columns 1..2")) == expected
    LOG.rename(columns={"ay": "az"}).to_csv("log.csv", index=False)
    assert "ax, ay" in cli("detect model.npz log.csv", code=2).err


@pytest.mark.slow
def test_events_come_while_the_input_is_still_open(expected):
    command = [sys.executable, "-m", "tsinsight", "detect", "model.npz", "-", "--ignore", "_idle"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(LOG[: expected[0]["end"] + 33].to_csv(index=False))
        process.stdin.flush()
        assert process.stdout.readline() == "start,end,label,typicality\n"
        assert process.stdout.readline().startswith(f"{expected[0]['start']},")
        process.stdin.close()
        assert process.wait() == 0


def test_a_long_recording_is_drawn_from_its_lows_and_highs():
    samples, envelope = np.random.default_rng(0).normal(size=(50_000, 1)), Envelope(1)
    for block in np.split(samples, [5, 17_001, 17_002]):
        envelope.add(block)
    np.testing.assert_array_equal(envelope.line(0)[1], np.sort(samples.reshape(-1, 4))[:, [0, -1]].ravel())


def test_predict_rejects_and_explains(cli):
    pytest.importorskip("matplotlib")
    X, y = gestures(0)
    model = ts.NeighborsClassifier().fit(X, np.unique(y, return_inverse=True)[1])
    ts.save_model(model, "model.npz")
    ts.write_series("new.npz", np.stack([X[1], 9 * X[1], X[2]]), model.predict(X[[1, 1, 2]]))
    lines = [line.split(",") for line in cli("predict model.npz new.npz --reject 5% --explain 1").out.splitlines()]
    assert [line[1] for line in lines] == ["label", str(model.predict(X[1:2])[0]), "", str(model.predict(X[2:3])[0])]
    assert lines[0][-1] == "typicality" and Path("explanation-1.png").exists()
    report = json.loads(cli("predict model.npz new.npz --reject 0.05 --json").out)
    assert report["labels"][1] is None and (report["rejected"], report["accepted_accuracy"]) == (1, 1)
    assert "rows 0 to 2" in cli("predict model.npz new.npz --explain 3", code=2).err
    assert "--explain" in cli("predict model.npz new.npz --plot why.png", code=2).err
    old = Path(__file__).parents[1] / "stored" / "v1-neighbors.npz"
    assert "format version 1" in cli("predict --reject 5%", old, "new.npz", code=2).err


def test_select_draws_every_channel(cli):
    pytest.importorskip("matplotlib")
    ts.write_series("train.npz", *gestures(0), channel_names=["ax", "ay"])
    cli("select train.npz --plot kept.svg --no-evaluate")
    assert all(f"<!-- {name} -->" in Path("kept.svg").read_text() for name in ("ax", "ay"))


@pytest.mark.parametrize("fault", ["0.5", "nan,0.5", "rst:0x1 boot\nax,ay", "0.1,0.20.3,0.4"])
def test_no_window_spans_a_broken_line(fault, expected, cli):
    place = expected[1]["start"] + 20
    before, after = (part.to_csv(index=False, header=False) for part in (BARE[:place], BARE[place:]))
    Path("log.csv").write_bytes(b"\xfe\x00Booting...\n" + f"IMU ready at 104 Hz\n{before}{fault}\n{after}".encode())
    printed = cli("detect model.npz log.csv --ignore _idle")
    events = events_of(printed)
    assert not any(event["start"] < place < event["end"] for event in events)
    assert (events[0], events[-1]) == (expected[0], expected[-1])
    assert f"{3 + fault.count(chr(10))} line(s) skipped. No window" in printed.err


@pytest.mark.parametrize("form", ["ay:{1},ax:{0}", "\a{0},{1}\r\n", "09:15:02.113 -> {0}\t{1};"])
def test_lines_as_devices_print_them(form, expected, cli):
    Path("log.csv").write_text("".join(form.format(*row) + "\n" for row in STREAM))
    assert events_of(cli("detect model.npz log.csv --ignore _idle")) == expected


def test_a_model_keeps_its_rate(cli):
    def log(rate, kinds):
        steps = np.arange(4 * rate * len(kinds))
        speeds = np.repeat(kinds, 4 * rate)
        return pd.DataFrame({"t_ms": steps * 1000 // rate, "ax": np.sin(speeds * 6.3 * steps / rate), "label": speeds})

    log(50, [2, 4] * 3).to_csv("train.csv", index=False)
    log(100, [4, 2]).to_csv("fast.csv", index=False)
    printed = cli("select train.csv --cut 1s --keep 100% --test fast.csv --model m.npz")
    assert "resampled from 100 Hz to 50 Hz" in printed.err and ts.load_model("m.npz").sample_rate_ == 50
    assert json.loads(cli("predict m.npz fast.csv --cut 50 --json").out)["labels"] == [4] * 4 + [2] * 4
    printed = cli("detect m.npz fast.csv --reject 0 --json")
    assert "resampled from 100 Hz" in printed.err and json.loads(printed.out)["samples"] == 400
