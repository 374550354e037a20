"""`tsinsight check` names, draws and removes findings."""

import json

import numpy as np
import pandas as pd
import pytest

import tsinsight as ts
from tsinsight.cli.main import run


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def waves(count, seed=0):
    random, y = np.random.default_rng(seed), np.arange(count) % 2
    X = np.sin(np.linspace(0, 6, 48) * (2 + y[:, None]) + random.uniform(0, 6, (count, 1)))
    return X + 0.1 * random.normal(size=X.shape), np.array(["=walk()", "run"])[y]


@pytest.fixture
def planted():
    (X, y), (X_test, y_test) = waves(60), waves(20, 1)
    X[10], X[11], y[20], X[30], X_test[4] = X[2], X[6], "run", X[30] * 100, X[8].round(2)
    ts.write_series("train.npz", X, y, groups=np.arange(60) // 10)
    ts.write_series("test.npz", X_test, y_test, groups=[5] + [9] * 19)
    return X, y


def test_the_report_fits_a_screen_and_every_output_agrees(planted, capsys):
    outputs = "--out found.csv --clean clean.npz --plot found.svg"
    assert run(f"check train.npz --test test.npz {outputs}".split()) == 0
    report = capsys.readouterr().out
    assert len(report.splitlines()) <= 24
    for text in (
        "likelier =walk()",
        "near copy of train row 8",
        "Groups in both splits: 5.",
        "exact copy of train row 2",
    ):
        assert text in report
    found = pd.read_csv("found.csv")
    assert set(found["row"][:2]) == {11, 20} and set(found["issue"][:2]) == {"wrong label"}
    assert found[["split", "row", "issue"]][2:].to_numpy().tolist() == [
        ["train", 11, "conflict"],
        ["test", 4, "leak"],
        ["test", 0, "leak"],
        ["train", 10, "duplicate"],
        ["train", 30, "outlier"],
    ]
    assert found["suggested_label"][0] == "'=walk()"

    kept, clean = np.setdiff1d(np.arange(60), [10, 11, 20, 30]), ts.load_dataset("clean.npz")
    assert np.array_equal(clean.X_train, planted[0][kept]) and np.array_equal(clean.y_train, planted[1][kept])
    assert np.array_equal(clean.groups_train, kept // 10)
    assert run(["check", "clean.npz"]) == 0
    assert capsys.readouterr().out == "clean: 56 series. No findings.\n"


def test_json_holds_the_table_of_check_data(planted, capsys):
    assert run(["check", "train.npz", "--json"]) == 0
    report, table = json.loads(capsys.readouterr().out), ts.check_data(*planted, groups=np.arange(60) // 10)
    assert report["counts"] == {"wrong label": 2, "conflict": 1, "duplicate": 1, "outlier": 1}
    assert [(own["row"], own["score"]) for own in report["findings"]] == list(zip(table.row, table.score, strict=True))


def test_splits_without_labels_are_checked(capsys):
    X = waves(40)[0]
    np.savez("both.npz", X_train=X, X_test=X[3:4])
    assert run(["check", "both.npz", "--plot", "found.png", "--clean", "clean.csv"]) == 0
    output = capsys.readouterr()
    assert "without labels" in output.out and "exact copy of train row 3" in output.out
    assert "duplicate" not in output.out and "so they remain" in output.err


def test_windows_are_named_by_recording_and_start(capsys):
    random, steps = np.random.default_rng(0), np.arange(400)
    logs = [
        pd.DataFrame({"recording": f"take{take}", "label": "ab"[take % 2], "x": np.sin(steps / (3 + take % 2) + take)})
        for take in range(6)
    ]
    log = pd.concat(logs, ignore_index=True)
    log["x"] += 0.1 * random.normal(size=len(log))
    log["z"] = random.normal(size=len(log))
    log.loc[800 + 130, "x"] = 40
    log.to_csv("log.csv", index=False)
    reading = "--series-column recording --cut 40 --hop 20"
    assert run(f"check log.csv {reading} --out found.csv --plot found.png".split()) == 0
    assert "take2 at 100" in capsys.readouterr().out
    found = pd.read_csv("found.csv")[["issue", "recording", "start"]]
    assert sorted(found.to_numpy().tolist()) == [["outlier", "take2", 100], ["outlier", "take2", 120]]


def test_a_clean_copy_keeps_the_marks_of_inferred_labels(cli):
    X, y = waves(60)
    X[7] *= 100
    np.savez("few.npz", X=X, y=np.where(np.arange(60) < 20, y, ""))
    cli("label few.npz --out all.csv")
    assert "would lose the marks" in cli("check all.csv --clean clean.ts", code=2).err
    cli("check all.csv --clean clean.npz")
    assert ts.load_dataset("clean.npz").is_inferred_train.tolist() == [False] * 19 + [True] * 40


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--clean train.npz", "would replace the input"),
        ("--test test.npz --clean test.npz", "would replace the input"),
        ("--clean clean.csv", "would lose the groups"),
        ("--out a.csv --clean a.csv", "Two results"),
    ],
)
def test_bad_outputs_are_refused_before_the_work(planted, capsys, flags, message):
    assert run(["check", "train.npz", *flags.split()]) == 2
    output = capsys.readouterr()
    assert message in output.err and not output.out


def test_train_says_in_one_line_what_it_saw(planted, capsys):
    assert run(["train", "train.npz"]) == 0
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "tsinsight check" in line]
    assert "2 wrong labels, 1 conflict, 1 duplicate, 1 outlier." in line and line.endswith("tsinsight check train.npz")
    ts.write_series("sound.npz", *waves(60))
    assert run(["train", "sound.npz"]) == 0
    assert "tsinsight check" not in capsys.readouterr().out
