"""`predict`, `detect` and `export` lose no event, replace nobody's work, and say when input is in other units."""

import io
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import gesture_stream, gestures

import tsinsight as ts

STREAM = gesture_stream(1, 5)[0].round(3)
TEXT = pd.DataFrame(STREAM).to_csv(index=False, header=False)
UNLIKE = "is unlike the training set"


@pytest.fixture
def model(cli):
    ts.save_model(fitted := ts.NeighborsClassifier().fit(*gestures(0)), "model.npz")
    np.save("new.npy", gestures(1)[0])
    Path("log.csv").write_text(TEXT)
    return fitted


class Unplugged(io.BytesIO):
    def read1(self, size):
        if not (data := super().read1(size)):
            raise OSError("The device is gone.")
        return data


def test_events_outlast_a_failing_input(model, cli, monkeypatch):
    expected = cli("detect model.npz log.csv").out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Unplugged(TEXT.encode())))
    assert "gone" in cli("detect model.npz - --out events.csv", code=2).err
    assert Path("events.csv").read_text() == expected and expected.count("\n") > 4


def test_events_are_written_as_they_come_and_outlast_sigterm(model, cli):
    expected, out = cli("detect model.npz log.csv").out, Path("events.csv")
    command = [sys.executable, "-m", "tsinsight", "detect", "model.npz", "-", "--out", out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdin.write(TEXT)
        process.stdin.flush()
        while process.poll() is None and not (out.exists() and out.read_text().count("\n") >= expected.count("\n") - 1):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert "event(s) in" in process.stderr.read()
    assert expected.startswith(out.read_text()) and out.read_text().count("\n") >= expected.count("\n") - 1


def test_a_missing_recording_leaves_the_old_events(model, cli):
    cli("detect model.npz log.csv --out events.csv")
    before = Path("events.csv").read_text()
    cli("detect model.npz absent.csv --out events.csv", code=2)
    assert Path("events.csv").read_text() == before


def test_standard_input_is_not_replaced_but_old_events_are(model, cli, monkeypatch):
    for out, code in (("log.csv", 2), ("events.csv", 0), ("events.csv", 0)):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
        cli(f"detect model.npz - --out {out}", code=code)
    assert Path("log.csv").read_text() == TEXT


@pytest.mark.parametrize(
    ("line", "file", "option"),
    [
        ("export model.npz", "model.h", "--out"),
        ("predict model.npz new.npy --explain 1", "explanation-1.png", "--plot"),
        ("label new.npy --suggest 3 --out ask.csv", "ask.png", "--plot"),
    ],
)
def test_a_file_that_was_not_named_is_replaced_only_if_it_is_ours(line, file, option, model, cli):
    pytest.importorskip("matplotlib")
    Path(file).write_text("mine")
    assert option in cli(line, code=2).err and Path(file).read_text() == "mine"
    cli(f"{line} {option} {file}")
    cli(line)


@pytest.mark.parametrize("line", ["predict model.npz new.npy", "detect model.npz log.csv"])
@pytest.mark.parametrize(
    "table",
    ["row,label,check\n0,wave,s1a2b3c\n", "row,label\n7,wave\n2,\n", "\ufeffRow;Label;check\r\n3;wave;s1a2b3c\r\n"],
)
def test_a_filled_in_label_table_is_not_replaced(line, table, model, cli):
    Path("labels.csv").write_bytes(table.encode())
    assert "filled in" in cli(f"{line} --out labels.csv", code=2).err
    assert Path("labels.csv").read_bytes() == table.encode()


def test_old_predictions_are_replaced(model, cli):
    for options in ("", "--probabilities --reject 5%", ""):
        cli(f"predict model.npz new.npy --out labels.csv {options}")
    assert "typicality" not in Path("labels.csv").read_text()


def test_an_output_is_not_written_among_the_recordings(cli):
    Path("rec").mkdir()
    for row, series in enumerate(gestures(0)[0][:8]):
        np.savetxt(f"rec/{'ab'[row % 2]}_{row}.csv", series, delimiter=",")
    assert "would be read as data" in cli("select rec --out rec/small.csv", code=2).err
    assert not Path("rec/small.csv").exists()


@pytest.mark.parametrize("classifier", [ts.NeighborsClassifier, ts.PartsClassifier])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (9.81, 0), (1 / 1000, 0), (1, 273)])
def test_other_units_are_named(classifier, gain, offset, cli):
    ts.save_model(classifier().fit(*gestures(0)), "model.npz")
    np.save("new.npy", gestures(1)[0] * gain + offset)
    np.save("log.npy", STREAM * gain + offset)
    for line in ("predict model.npz new.npy", "detect model.npz log.npy"):
        said = cli(line).err
        assert said.count(UNLIKE) == said.count("channel 0: ") == ((gain, offset) != (1, 0)), line


def test_units_do_not_matter_to_a_model_that_normalises(cli):
    ts.save_model(ts.NeighborsClassifier(metric=ts.DTW(3, normalize=True)).fit(*gestures(0)), "model.npz")
    np.save("new.npy", gestures(1)[0] * 1000)
    assert UNLIKE not in cli("predict model.npz new.npy").err


@pytest.mark.parametrize("name", ["v1-neighbors", "v2-typical-neighbors", "v2-hubness", "v2-typical-parts"])
def test_other_units_are_named_for_older_files(name, cli):
    file = Path(__file__).parents[1] / "stored" / f"{name}.npz"
    Path("model.npz").write_bytes(file.read_bytes())
    prototypes = np.load(file)["prototypes"]
    normalises = ts.load_model(file).metric_.normalize
    for gain in (1, 1000):
        np.savez("new.npz", X=prototypes * gain)
        assert (UNLIKE in cli("predict model.npz new.npz").err) == (gain > 1 and not normalises)
