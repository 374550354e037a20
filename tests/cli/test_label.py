import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import bumps

import tsinsight as ts

X, CODES = bumps(0, 30, 8, noise=0.1)
X = X + 3 * CODES[:, None]
NAMES = np.array(["walk", "=run, fast", "sit"])[CODES]
STEPS = pd.DataFrame(X, columns=[f"t{step}" for step in range(8)])
IS_GIVEN = np.arange(30) // 3 == 4


@pytest.fixture
def no_sheet(monkeypatch):
    monkeypatch.setattr("tsinsight.plotting.canvas.can_plot", lambda: False)


def fill_in(path, labels=NAMES):
    table = pd.read_csv(path)
    table["label"] = np.where(table["label"].isna(), labels[table["row"]], table["label"].astype(object))
    table.to_csv(path, index=False)
    return table


def run_next(cli, printed):
    return cli(printed.out.splitlines()[-1].strip().removeprefix("tsinsight "))


def save_log(path, channels):
    steps = np.repeat(X.reshape(-1, 1), len(channels), axis=1) + np.arange(len(channels))
    keys = {"take": np.arange(240) // 40 + 100, "who": np.where(np.arange(240) < 120, "Ann, B", "Cy")}
    pd.DataFrame(steps, columns=channels).assign(**keys).to_csv(path, index=False, sep="\t")
    return steps.reshape(30, 8, -1)


@pytest.mark.parametrize("channels", [["ax"], ["ax", "ay"]])
def test_from_a_log_without_labels_to_a_model(cli, channels):
    windows = save_log("Ann's log.txt", channels)
    options = "--series-column take --time-column none --group-column who --cut 8 --delimiter tab --header --window 0"
    printed = cli(f"label {options} --suggest 3 --plot sheet.svg", "Ann's log.txt")
    table = fill_in("Ann's log-to-label.csv")
    assert (table["recording"] == table["row"] // 5 + 100).all() and (table["start"] == table["row"] % 5 * 8).all()
    assert all(f"row {row}" in Path("sheet.svg").read_text() for row in table["row"])

    assert "Too few labels were given" in run_next(cli, run_next(cli, printed)).out
    assert "--window 0" in printed.out and isinstance(ts.load_model("model.npz"), ts.PartsClassifier)
    data = ts.load_dataset("labelled.csv")
    np.testing.assert_array_equal(np.atleast_3d(data.X_train), windows)
    assert data.y_train.tolist() == NAMES.tolist() and data.channel_names == channels
    assert data.groups_train.tolist() == ["Ann, B"] * 15 + ["Cy"] * 15
    written = pd.read_csv("labelled.csv")
    assert set(written["series"][written["label_source"] == "given"]) == set(table["row"])


def save_folder():
    Path("takes").mkdir()
    for row, series in enumerate(X):
        pd.DataFrame({"ax": series}).to_csv(f"takes/rec_{row}.csv", index=False)


@pytest.mark.parametrize(
    ("data", "save", "out"),
    [
        ("a.npy", lambda: np.save("a.npy", X), "all.npz"),
        ("a.csv", lambda: STEPS.to_csv("a.csv", index=False), "all.tsv"),
        ("a.txt", lambda: np.savetxt("a.txt", X), "all.csv"),
        ("takes", save_folder, "all.csv"),
    ],
)
def test_any_unlabelled_data(cli, no_sheet, data, save, out):
    save()
    report = json.loads(cli(f"label {data} --suggest 10% --out todo.csv --json").out)
    assert report["rows"] == ts.suggest_labels(X, 3).tolist() == fill_in("todo.csv", CODES - 1)["row"].tolist()
    report = json.loads(cli(f"label {data} --labels todo.csv --out {out} --json").out)
    assert report["classes"] == [{"label": label, "given": 1, "inferred": 9, "unsure": 0} for label in (-1, 0, 1)]
    found, labels = ts.read_series(out)
    assert (found == X).all() and labels.tolist() == (CODES - 1).tolist()


@pytest.mark.parametrize("out", ["all.csv", "all.npz"])
def test_the_confidence_is_written_and_read_as_no_value(cli, out):
    noisy, groups = bumps(0, 30, 8, noise=1)[0], np.arange(30) // 10
    np.savez("a.npz", X=noisy, groups=groups)
    Path("t.csv").write_text("row,label\n0,a\n1,b\n")
    report = json.loads(cli(f"label a.npz --labels t.csv --out {out} --json").out)
    confidence = ts.spread_labels(noisy, ["a", "b"] + [None] * 28, return_confidence=True)[1]
    written = pd.read_csv(out) if out == "all.csv" else dict(np.load(out))
    np.testing.assert_allclose(written["label_confidence"], confidence, atol=5e-4)
    assert sum(each["unsure"] for each in report["classes"]) == np.sum(confidence < 0.7) > 0
    files = [out]
    if out == "all.csv":  # an older file lacks the column
        written.drop(columns="label_confidence").to_csv("older.csv", index=False)
        files.append("older.csv")
    for data in map(ts.load_dataset, files):
        np.testing.assert_allclose(data.X_train, noisy)
        assert data.groups_train.tolist() == groups.tolist()


SAVED = {
    "excel": lambda table: table.to_csv("t.csv", index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "sorted": lambda table: table.sort_values("label").iloc[:, ::-1].to_csv("t.csv"),
    "spaces": lambda table: table.map(" {} ".format).rename(columns=str.title).to_csv("t.csv", index=False),
    "blanks": lambda table: pd.concat([table, pd.DataFrame({"row": [0, 1], "label": ["", "?"]})]).to_csv("t.csv"),
    "typed": lambda table: Path("t.csv").write_text("Monday\n" + table[["row", "label"]].to_csv(index=False)),
    "workbook": lambda table: table.replace("=run, fast", "'=run, fast").to_excel("t.xlsx", index=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_table_as_people_save_it(cli, no_sheet, way):
    np.save("a.npy", X)
    cli("label a.npy --suggest 3")
    SAVED[way](fill_in("a-to-label.csv"))
    cli("label a.npy --out all.csv --labels", next(Path().glob("t.*")))
    assert ts.read_series("all.csv")[1].tolist() == NAMES.tolist()


@pytest.mark.parametrize(("data", "given", "saved"), [("a.npy", "cp1252", "cp1252"), ("a.csv", "utf-16", "utf-8")])
def test_the_table_and_the_series_may_differ_in_encoding(cli, data, given, saved):
    np.save("a.npy", X)
    STEPS.to_csv("a.csv", index=False, encoding=given)
    Path("t.csv").write_text("row;label\n0;café\n1;größe\n", encoding=saved)
    cli(f"label {data} --labels t.csv --encoding {given} --out all.csv")
    assert ts.read_series("all.csv")[1][:2].tolist() == ["café", "größe"]


def test_predict_does_not_score_markers_in_silence(cli):
    ts.save_model(ts.NeighborsClassifier().fit(X, CODES + 1), "m.npz")
    STEPS.assign(label=partly("?")).to_csv("a.csv", index=False)
    assert "tsinsight label" in cli("predict m.npz a.csv").err


def test_a_filled_table_is_never_replaced_and_a_second_round_builds_on_it(cli, no_sheet):
    np.save("a.npy", X)
    cli("label a.npy --suggest 3")
    cli("label a.npy --suggest 2")
    first, saved = fill_in("a-to-label.csv"), Path("a-to-label.csv").read_bytes()
    assert len(first) == 2
    assert "is kept" in cli("label a.npy --suggest 3 --out a-to-label.csv", code=2).err
    assert "earlier table is kept" in cli("label a.npy --suggest 3").err
    printed = cli("label a.npy --suggest 1 --labels a-to-label.csv")
    assert fill_in("a-to-label-2.csv")["row"][1:].tolist() == sorted(first["row"])
    run_next(cli, printed)
    assert ts.read_series("labelled.csv")[1].tolist() == NAMES.tolist()
    assert "table of labels" in cli("label a.npy --labels a-to-label-2.csv --out a-to-label.csv", code=2).err
    assert Path("a-to-label.csv").read_bytes() == saved


def test_a_label_that_looks_like_a_formula_stays_text_in_the_next_table(cli, no_sheet):
    np.save("a.npy", X)
    Path("first.csv").write_text('row,label\n0,"=run, fast"\n')
    cli("label a.npy --suggest 1 --labels first.csv --out second.csv")
    assert pd.read_csv("second.csv")["label"].dropna().tolist() == ["'=run, fast"]
    cli("label a.npy --labels second.csv --out all.npz")
    assert set(ts.read_series("all.npz")[1]) == {"=run, fast"}


def test_a_table_for_other_windows_is_refused(cli, no_sheet):
    save_log("log.txt", ["ax", "ay"])
    cli("label log.txt --columns ax,ay --cut 8 --suggest 3")
    fill_in("log-to-label.csv")
    refusal = cli("label log.txt --columns ax,ay --cut 8 --hop 4 --labels log-to-label.csv --out all.csv", code=2)
    assert "not the series that was suggested" in refusal.err and not Path("all.csv").exists()


def partly(marker):
    return np.where(IS_GIVEN, (CODES + 1).astype(str), marker)


def save_long(marker):
    keys = {"id": np.arange(240) // 8, "step": np.arange(240) % 8, "label": partly(marker).repeat(8)}
    pd.DataFrame({**keys, "ax": X.ravel()}).to_csv("a.csv", index=False)


def save_text(name, head, line):
    rows = [line.format(",".join(map(str, series)), label) for series, label in zip(X, partly("?"), strict=True)]
    Path(name).write_text("\n".join([head, *rows]))


ARFF = "@relation a\n" + "".join(f"@attribute t{step} real\n" for step in range(8)) + "@attribute c {1,2,3}\n@data"
FLOATS = np.where(IS_GIVEN, CODES + 1, np.nan)
PARTLY = {
    "last": ("a.csv", lambda: STEPS.assign(label=FLOATS).to_csv("a.csv", index=False)),
    "first": ("a.csv", lambda: STEPS.set_index(partly("")).to_csv("a.csv", header=False)),
    "?": ("a.tsv", lambda: STEPS.set_index(partly("?")).to_csv("a.tsv", header=False, sep="\t")),
    "long": ("a.csv", lambda: save_long("")),
    "npz": ("a.npz", lambda: np.savez("a.npz", X=X, y=FLOATS)),
    "arff": ("a.arff", lambda: save_text("a.arff", ARFF, "{},{}")),
    "ts": ("a.ts", lambda: save_text("a.ts", "@classLabel true 1 2 3\n@data", "{}:{}")),
    "lines": ("a.npy --labels y.txt", lambda: (np.save("a.npy", X), np.savetxt("y.txt", partly("?"), "%s"))),
    "-1": ("a.csv", lambda: save_long("-1")),
}


@pytest.mark.parametrize("kind", PARTLY)
def test_files_in_which_labels_are_lacking(cli, kind):
    data, save = PARTLY[kind]
    save()
    if kind == "-1":
        assert "--unlabelled -1" in cli(f"label {data} --out all.csv", code=2).err
    cli(
        f"label {data} --out all.csv --method self-training --classifier hfnn -k 1"
        + " --unlabelled -1" * (kind == "-1")
    )
    found, labels = ts.read_series("all.csv")
    assert (found == X).all() and labels.tolist() == (CODES + 1).tolist()
    sources = pd.read_csv("all.csv")["label_source"]
    assert (sources[:: len(sources) // 30] == "given").tolist() == IS_GIVEN.tolist()
    # Other commands go on with ? or -1 as a class where they always did, and all of them point here.
    assert cli(f"select {data}", code=0 if kind in ("?", "lines", "-1") else 2).err.count("tsinsight label") == 1


def test_a_table_adds_to_the_labels_in_the_file(cli, no_sheet):
    STEPS.assign(kind=np.where(np.arange(30) == 0, "walk", "")).to_csv("a.csv", index=False)
    printed = cli("label a.csv --label-column kind --suggest 2")
    assert sorted(CODES[fill_in("a-to-label.csv")["row"]]) == [1, 2]
    assert "3 labels given" in run_next(cli, printed).out
    assert ts.read_series("labelled.csv")[1].tolist() == NAMES.tolist()


@pytest.mark.parametrize(
    ("options", "table", "message"),
    [
        ("", "", "Give --suggest 20"),
        ("--suggest 0", "", "--suggest must be"),
        ("--suggest 2 --out no/t.csv", "", "no folder"),
        ("--out all.csv", "", "No series of a has a label"),
        ("--out all.csv --classifier hfnn", "", "--method self-training"),
        ("--out all.ts --labels t.csv", "1,a", "must end with"),
        ("--out t.csv --labels t.csv", "1,a", "replace the input"),
        ("--out all.csv --labels t.csv", "1,", "No series of a has a label"),
        ("--out all.csv --labels t.csv", "30,a", "line 2: the label 'a' stands beside the row '30'"),
        ("--out all.csv --labels t.csv", ",a", "needs a whole number as its row"),
        ("--out all.csv --labels t.csv", "1,a\n1,b", "line 3: row 1 is 'b' here"),
        ("--out all.csv --labels t.csv", "1,a,b", "line 2: a cell follows the label"),
    ],
)
def test_bad_input_is_named(cli, no_sheet, options, table, message):
    np.save("a.npy", X)
    Path("t.csv").write_text(f"row,label\n{table}\n")
    assert message in cli(f"label a.npy {options}", code=2).err
