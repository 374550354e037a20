import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import K_LABELS, K_QUERY, K_TRAIN, bumps

import tsinsight as ts
from tsinsight.elastic.cpu import CpuEngine


@pytest.fixture
def files(cli):
    (X, y), (X_new, y_new) = bumps(0), bumps(1, 30)
    ts.write_series("train.csv", X, y)
    ts.write_series("new.csv", X_new, y_new)
    return X, y, X_new, y_new


def test_the_main_job_runs_offline_in_an_empty_folder(cli):
    printed = cli("select --score relative --keep 10%")
    assert "Trace" in printed.err and "kept 10 of 100" in printed.out and "speed-up" in printed.out
    report, data = json.loads(cli("select --json").out), ts.load_dataset("Trace")
    assert (report["total"], report["kept"], report["radius"]) == (100, 10, 14)
    assert report["indices"] == ts.Insight().fit(data.X_train, data.y_train).sample_indices_.tolist()
    assert [row["training_set"] for row in report["results"]] == ["full", "reduced", "random"] * 2
    for row in report["results"]:
        kind = ts.NeighborsClassifier if row["classifier"] == "1nn" else ts.CentralityClassifier
        selector = {"reduced": ts.Insight(), "random": ts.RandomSelector()}.get(row["training_set"])
        model = kind(selector=selector).fit(data.X_train, data.y_train)
        assert row["accuracy"] == model.score(data.X_test, data.y_test) and row["seconds"] > 0
    assert json.loads(cli("select --json --no-evaluate").out)["results"] == []
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(("radius", "label"), [(1, "q"), (2, "p")])
def test_the_window_reaches_the_command_and_the_saved_model(cli, radius, label):
    ts.write_series("k.tsv", K_TRAIN, K_LABELS)
    ts.write_series("query.tsv", K_QUERY, ["p"])
    report = json.loads(cli(f"select k.tsv --keep 2 --window {radius} --test query.tsv --model m.npz --json").out)
    assert {row["accuracy"] for row in report["results"]} == {float(label == "p")}
    assert json.loads(cli("predict m.npz query.tsv --json").out)["labels"] == [label]


def test_outputs_are_exact(cli, files):
    X, y, *_ = files
    cli("select train.csv --normalize --keep 12 --out small.tsv --scores scores.csv --plot p.png")
    selector = ts.Insight(12, metric=ts.DTW("5%", normalize=True))
    for written, expected in zip(ts.read_series("small.tsv"), selector.fit_resample(X, y), strict=True):
        np.testing.assert_array_equal(written, expected)
    scores = pd.read_csv("scores.csv", converters={"score": float})
    assert scores["score"].tolist() == selector.scores_.tolist()
    assert scores["row"][scores["kept"] == 1].tolist() == selector.sample_indices_.tolist()
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_predict_explains_and_takes_unlabelled_files(cli, files):
    X, y, X_new, _ = files
    cli("select train.csv --classifier centrality --model m.npz")
    np.savetxt("bare.csv", X_new, delimiter=",")
    printed = cli("predict m.npz bare.csv --probabilities")
    table, model = pd.read_csv(io.StringIO(printed.out)), ts.CentralityClassifier(selector=ts.Insight()).fit(X, y)
    assert table["label"].tolist() == model.predict(X_new).tolist() and "Accuracy" not in printed.err
    np.testing.assert_allclose(table[["p(0)", "p(1)", "p(2)"]], model.predict_proba(X_new))
    np.testing.assert_allclose(table["distance"], ts.dtw_matrix(X_new, X[table["prototype_row"]], 2).diagonal())
    assert "Accuracy" in cli("predict m.npz new.csv --out labels.csv").out
    assert pd.read_csv("labels.csv")["label"].tolist() == table["label"].tolist()


def test_predict_says_which_recording_each_label_is_for(cli, files):
    X_new = files[2]
    cli("select train.csv --model m.npz")
    expected = ts.load_model("m.npz").predict(X_new[:3]).tolist()
    Path("new").mkdir()
    for name, series in zip(["ann", "bob", "cy"], X_new, strict=False):
        np.savetxt(f"new/{name}.csv", series, header="level", comments="")
    report = json.loads(cli("predict m.npz new --label-column none --json").out)
    assert (report["recording"], report["labels"]) == (["ann", "bob", "cy"], expected) and "start" not in report

    length = X_new.shape[1]
    log = pd.DataFrame({"id": np.repeat(["=a", "=a", "b"], length), "level": X_new[:3].ravel()})
    log.to_csv("log.csv", index=False)
    table = pd.read_csv(io.StringIO(cli(f"predict m.npz log.csv --series-column id --cut {length}").out))
    assert table["label"].tolist() == expected
    assert table.iloc[:, -2:].to_dict("list") == {"recording": ["'=a", "'=a", "b"], "start": [0, length, 0]}
    assert "recording" not in cli("predict m.npz new.csv").out


def test_a_matrix_from_distances_serves_select_predict_and_hubness(cli, files):
    X, y, X_new, y_new = files
    cli("distances train.csv --window 2 --out D.npy")
    np.testing.assert_array_equal(np.load("D.npy"), ts.dtw_matrix(X, window=2))
    np.savetxt("labels.txt", y, fmt="%d")
    np.savez("queries.npz", D=ts.dtw_matrix(X_new, X, 2), y=y_new)
    on_series = json.loads(cli("select train.csv --test new.csv --json").out)
    on_matrix = json.loads(
        cli("select D.npy --precomputed --labels labels.txt --test queries.npz --model m.npz --json").out
    )
    assert on_matrix["indices"] == on_series["indices"]
    assert [row["accuracy"] for row in on_matrix["results"]] == [row["accuracy"] for row in on_series["results"]]
    assert json.loads(cli("predict m.npz queries.npz --json").out)["accuracy"] == on_series["results"][1]["accuracy"]
    report = json.loads(cli("hubness D.npy --precomputed --json").out)["reports"][0]
    assert report["occurrences"] == ts.hubness(X).occurrences.tolist() and report["good"] is None


def test_hubness_points_at_a_wrong_label(cli):
    X, y = bumps(0, noise=0.05)
    hub = int(ts.hubness(X, y, 10).good.argmax())
    y[hub] = (y[hub] + 1) % 3
    ts.write_series("data.tsv", X, y)
    reports = json.loads(cli("hubness data.tsv -k 1,5,10 --json --plot h.svg --out h.csv").out)["reports"]
    assert [report["k"] for report in reports] == [1, 5, 10] and reports[2]["bad_hubs"][0] == hub
    assert pd.read_csv("h.csv")["BN_5"].tolist() == ts.hubness(X, y, 5).bad.tolist()
    assert f"row {hub}" in Path("h.svg").read_text()
    assert "Robin Hood" in cli("hubness data.tsv").out


def test_max_loss(cli, files):
    report = json.loads(cli("select train.csv --method margin --max-loss 3% --json").out)
    assert (
        report["keep"]
        == report["budget_search"]["keep"]
        == ts.find_budget(*files[:2], "3%", selector=ts.MarginSelector()).keep
    )
    assert "chosen" in cli("select train.csv --method margin --max-loss 3%").out


def test_a_users_method_works_by_its_import_path(cli, files):
    Path("my_rule.py").write_text(
        "import tsinsight as ts\nclass Head(ts.Selector):\n def select(self, distances, labels): return range(6)\n"
    )
    assert json.loads(cli("select train.csv --method my_rule:Head --json").out)["indices"] == [0, 1, 2, 3, 4, 5]
    assert "my_rule:Head" in cli("compare train.csv --methods my_rule:Head --folds 2").out


def test_labels_stay_text_in_every_report(cli):
    labels = ["=1+1", "[red]x", "$a^$", "\x1b[2J"] * 3
    ts.write_series("odd.npz", bumps(0, 12)[0], labels)
    printed = cli("select odd.npz --keep 4 --scores s.csv --plot p.png --model m.npz").out
    assert "[red]x" in printed and "\x1b" not in printed
    assert pd.read_csv("s.csv")["label"][0] == "'=1+1"
    assert ",=" not in cli("predict m.npz odd.npz --probabilities").out
    assert set(json.loads(cli("predict m.npz odd.npz --json").out)["classes"]) == set(labels)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select Trase", "Close names: Trace"),
        ("select --keep 0", "keep must be"),
        ("select --keep 5 --max-loss 1%", "leave out --keep"),
        ("select --max-loss 5", "max_loss must be"),
        ("select --score best", "good, relative, xi"),
        ("select --method margin --score xi", "does not apply"),
        ("select --method cnn --keep 5", "finds its own size"),
        ("select --method magic", "no method 'magic'"),
        ("select -k 3", "-k applies"),
        ("select --test new.csv --no-evaluate", "leave out --no-evaluate"),
        ("select D.npy --precomputed --window 3", "need series"),
        ("select --window wide", "window must be"),
        ("select --out nowhere/small.tsv", "no folder"),
        ("select --out small.xlsx", "must end with"),
        ("select --out a.npz --model a.npz", "Two results"),
        ("select train.csv --out train.csv", "replace the input"),
        ("select train.csv --test new.csv --scores new.csv", "replace the input"),
        ("select train.csv --test gap.tsv", "--missing interpolate"),
        ("select train.csv --test two.npz", "2 channel"),
        ("select two.npz --series-column id", "does not apply"),
        ("select train.csv --labels new.csv", "expected one label"),
        ("distances train.csv --out D.txt", "must end with"),
        ("hubness -k 0", "k must be"),
        ("predict train.csv new.csv", "not an .npz"),
        ("predict two.npz new.csv", "not a tsinsight model"),
        ("compare --methods insight margin", "commas"),
        ("compare --keep 5%,lots", "keep must be"),
        ("compare --suite all", "classic, quick"),
        ("datasets fetch", "Name the datasets"),
    ],
)
def test_bad_input_gets_one_message_before_any_dtw(cli, files, monkeypatch, command, message):
    Path("gap.tsv").write_text("a\t1\tNaN\t2\nb\t1\t2\t3\n")
    ts.write_series("two.npz", *bumps(0, 9, channels=2))
    for method in ("matrix", "nearest"):
        monkeypatch.setattr(CpuEngine, method, lambda *_: pytest.fail("DTW ran first"))
    printed = cli(command, code=2)
    assert message in printed.err and printed.err.count("Error:") == 1 and not printed.out


@pytest.mark.parametrize("name", ["DodgerLoopDay", "MelbournePedestrian"])
def test_real_gaps(cli, shared, name):
    assert "--missing interpolate" in cli(f"select {name} --data-dir", shared / "ucr", code=2).err
    assert "speed-up" in cli(f"select {name} --missing interpolate --data-dir", shared / "ucr").out


def test_datasets_list(cli):
    listed = {row["name"]: row for row in json.loads(cli("datasets list --json").out)["datasets"]}
    assert listed["Trace"]["path"] and listed["Trace"]["suites"] == ["classic", "quick"]
    assert "Wafer" in cli("datasets list").out
