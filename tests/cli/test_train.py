import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import bumps

import tsinsight as ts
from tsinsight.classification import head
from tsinsight.cli.main import app
from tsinsight.evaluation import validation
from tsinsight.evaluation.training_run import TrainingRun


def trained(cli, options):
    return json.loads(cli(f"train {options} --json").out)


def noise(count=60):
    """No model can learn these labels, so any accuracy far above a half is a leak."""
    return np.random.default_rng(0).normal(size=(count, 24)), np.arange(count) % 2


def test_with_no_flags_it_saves_the_parts_model_and_scores_the_test_split(cli):
    (X, y), (X_new, y_new) = bumps(0, 45), bumps(1, 30)
    np.savez("d.npz", X_train=X, y_train=y, X_test=X_new, y_test=y_new)
    printed, model = cli("train d.npz").out, ts.PartsClassifier().fit(X, y)
    np.testing.assert_array_equal(ts.load_model("model.npz").predict_proba(X_new), model.predict_proba(X_new))
    assert f"Accuracy {model.score(X_new, y_new):.4f}" in printed and "On 30 test series" in printed
    assert "Recall per class" in printed
    command = printed.partition("Next: tsinsight ")[2].replace("NEW_DATA", "d.npz")
    assert json.loads(cli(command, "--json").out)["labels"] == model.predict(X_new).tolist()


def test_the_groups_reach_the_folds_and_the_model(cli):
    X, y = bumps(0, 48)
    np.savez("d.npz", X=X, y=y, groups=(groups := np.arange(48) // 12))
    report = trained(cli, "d.npz --normalize --class-weight balanced --max-features 300 --confusion c.png")
    assert (report["estimate"], report["groups"], report["folds"], report["tested"]) == ("grouped-cv", 4, 4, 48)
    model = ts.PartsClassifier(max_features=300, class_weight="balanced", metric=ts.DTW("5%", normalize=True))
    np.testing.assert_array_equal(ts.load_model("model.npz").coef_, model.fit(X, y, groups=groups).coef_)
    assert Path("c.png").exists()


@pytest.mark.parametrize(("count", "folds"), [(6, 6), (7, 7), (8, 4)])
def test_a_few_groups_are_each_left_out_alone(count, folds):
    data = ts.Dataset("d", *bumps(0, 300), groups_train=np.arange(300) * count // 300)
    assert len(TrainingRun(ts.PartsClassifier(), data, 0).validation.splits) == folds


def test_the_estimate_is_near_that_of_fitting_each_fold_anew(cli):
    X, y = bumps(0, 120)
    np.savez("d.npz", X=X, y=y)
    folds = TrainingRun(ts.PartsClassifier(), ts.Dataset("d", X, y), 0).validation.splits
    refitted = [ts.PartsClassifier().fit(X[train], y[train]).score(X[test], y[test]) for train, test in folds]
    assert trained(cli, "d.npz")["accuracy"] == pytest.approx(np.mean(refitted), abs=0.05)


@pytest.mark.parametrize("options", ["", "--max-features 40"])
@pytest.mark.parametrize("copies", [1, 3])
def test_labels_that_mean_nothing_score_by_chance(cli, options, copies):
    X, y = noise()
    np.savez("d.npz", X=np.tile(X, (copies, 1)), y=np.tile(y, copies))
    report = trained(cli, f"d.npz {options}")
    assert report["estimate"] == "cv" and report["tested"] == 60 * copies and report["accuracy"] < 0.7


@pytest.mark.parametrize("command", ["train", "select"])
def test_training_series_in_the_test_file_are_left_out(cli, command):
    X, y = noise()
    ts.write_series("train.csv", X[:40], y[:40])
    ts.write_series("mixed.csv", X[10:], y[10:])
    ts.write_series("new.csv", X[40:], y[40:])
    mixed, new, same = (
        json.loads(cli(f"{command} train.csv --test {name}.csv --json").out) for name in ("mixed", "new", "train")
    )
    accuracy = [report.get("results", [report])[0]["accuracy"] for report in (mixed, new, same)]
    assert (mixed["estimate"], mixed["leaked"], mixed["tested"]) == ("test", 30, 20) and accuracy[0] == accuracy[1]
    assert (same["estimate"], same["leaked"]) == ("cv", 40) and accuracy[2] < 0.75
    assert "Left out: 30 test series" in cli(f"{command} train.csv --test mixed.csv").out
    if command == "train":
        assert mixed["accuracy_with_leaked"] == pytest.approx(ts.load_model("model.npz").score(X[10:], y[10:]))


@pytest.mark.parametrize("command", ["train", "select"])
def test_a_large_set_is_sampled_and_that_is_said(cli, monkeypatch, command):
    monkeypatch.setattr(validation, "SAMPLE_SIZE", 60)
    ts.write_series("d.csv", *bumps(0))
    assert "on 60 series" in (printed := cli(f"{command} d.csv").out) and "a sample of the 90 series" in printed


def test_folds_of_a_sample_make_no_second_pass_over_their_rows(monkeypatch):
    monkeypatch.setattr(validation, "SAMPLE_SIZE", 60)
    monkeypatch.setattr(head, "SAMPLE_SIZE", 48)
    run = TrainingRun(ts.PartsClassifier(max_features=200), ts.Dataset("d", *bumps(0, noise=0.1)), 0)
    run.fit()
    monkeypatch.delattr(head, "fit_sums")
    assert max(len(train) for train, _ in run.validation.splits) > 48 and run.estimate().accuracy > 0.7


def test_a_still_larger_set_gets_one_fold_that_learns_from_all_its_rows(cli, monkeypatch):
    monkeypatch.setattr(validation, "SAMPLE_SIZE", 30)
    monkeypatch.setattr(head, "SAMPLE_SIZE", 40)
    X, y = bumps(0, 96, noise=0.1)
    ts.write_series("d.csv", X, y)
    ((train, test),) = TrainingRun(ts.PartsClassifier(), ts.Dataset("d", X, y), 0).validation.splits
    report = trained(cli, "d.csv --max-features 200")
    assert sorted([*train, *test]) == list(range(96)) and (report["tested"], report["sampled_from"]) == (len(test), 96)
    assert report["accuracy"] > 0.6


@pytest.mark.parametrize(("suffix", "channels"), [("csv", 1), ("tsv", 2), ("npz", 1)])
def test_only_given_labels_are_scored(cli, suffix, channels):
    """Close relatives share a spread label, so to score those, or to learn from them, would give nearly 1."""
    X, y = noise(160)
    X = (X[:40].repeat(4, axis=0) + 0.01 * X).reshape(160, -1, channels)
    np.savez("few.npz", X=X, y=np.where(np.arange(160) % 4, "", y[:40].repeat(4).astype(str)))
    cli(f"label few.npz --out all.{suffix}")
    train, select = (json.loads(cli(f"{command} all.{suffix} --json").out) for command in ("train", "select"))
    assert (train["total"], train["tested"], train["inferred"]) == (160, 40, 120) == (160, select["tested"], 120)
    searched = json.loads(cli(f"select all.{suffix} --max-loss 50% --no-evaluate --json").out)["budget_search"]
    compared = json.loads(cli(f"compare all.{suffix} --folds 2 --json").out)["results"][0]
    figures = train["accuracy"], select["results"][0]["accuracy"], searched["full_accuracy"], compared["accuracy"]
    assert max(figures) < 0.75 and compared["total"] == 20
    kept = json.loads(cli(f"select all.{suffix} --keep 50% --no-evaluate --out half.{suffix} --json").out)["indices"]
    assert ts.load_dataset(f"half.{suffix}").is_inferred_train.tolist() == [row % 4 > 0 for row in kept]
    ts.write_series("other.npz", X + 1, y)
    assert trained(cli, f"other.npz --test all.{suffix}")["tested"] == 40


def test_one_given_label_a_class_gives_a_model_and_no_figure(cli):
    X, y = bumps(0, 30, noise=0.1)
    firsts = np.unique(y, return_index=True)[1]
    np.savez("few.npz", X=X, y=np.where(np.isin(np.arange(30), firsts), y.astype(str), ""))
    cli("label few.npz --out all.npz")
    assert "Too few labels" in cli("train all.npz --confusion c.png", code=2).err
    printed = cli("train all.npz --max-size 8kB").out
    assert "Too few labels" in printed and "Accuracy" not in printed and trained(cli, "all.npz")["accuracy"] is None
    printed = cli("select all.npz --model small.npz --json")
    assert "Too few labels" in printed.err and json.loads(printed.out)["results"] == [] and Path("small.npz").exists()
    assert "Too few labels" in cli("select all.npz --confusion c.png", code=2).err
    assert "how many series to keep" in cli("select all.npz --max-loss 1% --no-evaluate", code=2).err
    with pytest.raises(ValueError, match="Too few labels"), pytest.warns(UserWarning, match="failed"):
        ts.compare(["all.npz"])
    ts.write_series("test.npz", *bumps(1, 30, noise=0.1))
    assert trained(cli, "all.npz --test test.npz")["accuracy"] > 0.7
    assert json.loads(cli("select all.npz --test test.npz --json").out)["results"][0]["accuracy"] > 0.7


def test_the_next_command_reads_as_the_first_did(cli):
    X, y = bumps(0, 12)
    np.savetxt("d.txt", np.column_stack([X, y]), fmt="%g", delimiter="|")
    command = trained(cli, "d.txt --no-header --delimiter '|' --label-column 32")["next"]
    assert command == "tsinsight predict model.npz NEW_DATA --no-header --delimiter '|'"
    np.savetxt("new.txt", X, fmt="%g", delimiter="|")
    predicted = json.loads(cli(command.removeprefix("tsinsight").replace("NEW_DATA", "new.txt"), "--json").out)
    assert predicted["labels"] == y.tolist()


def test_the_next_command_takes_a_log_without_labels_and_groups(cli):
    log = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["ax", "ay"]).assign(t=range(400))
    log.to_csv("new.tsv", sep="\t", index=False)
    log.assign(what=log.t // 100 % 2, who=log.t // 200).to_csv("log.tsv", sep="\t", index=False)
    command = trained(cli, "log.tsv --label-column what --group-column who --cut 20 --delimiter tab")["next"]
    assert command == "tsinsight predict model.npz NEW_DATA --cut 20 --delimiter tab"
    for file in ("new.tsv", "log.tsv"):
        assert (
            len(json.loads(cli(command.removeprefix("tsinsight").replace("NEW_DATA", file), "--json").out)["labels"])
            == 20
        )


def test_a_size_limit_leads_to_the_export(cli):
    ts.write_series("d.csv", *bumps(0, 30))
    report = trained(cli, f"d.csv --max-size 6kB --export-precision int16 --out {shlex.quote('my model.npz')}")
    exported = json.loads(cli(report["next"].removeprefix("tsinsight"), "--json").out)
    assert 5000 < exported["flash_bytes"] == report["size_search"]["flash_bytes"] <= 6000


@pytest.mark.parametrize("test", ["", "--test t.csv"])
def test_a_limit_on_instructions_holds_and_shows_what_it_lost(cli, test):
    ts.write_series("d.csv", *bumps(0, 30, noise=0.6))
    ts.write_series("t.csv", *bumps(1, 90, noise=0.6))
    free, report = trained(cli, f"d.csv {test}"), trained(cli, f"d.csv {test} --max-instructions 1.6k")
    assert (
        report["size_search"]["instructions"] == json.loads(cli("export model.npz --json").out)["instructions"] <= 1600
    )
    assert report["accuracy_without_limits"] == free["accuracy"] > report["accuracy"] + 0.1
    assert f"Without limits the accuracy is {free['accuracy']:.4f}" in cli(f"train d.csv {test} --max-size 2kB").out
    assert "such as 400k" in cli("train d.csv --max-instructions few", code=2).err


def test_only_a_model_is_replaced_unasked(cli):
    ts.write_series("d.csv", *bumps(0, 12))
    np.savez("model.npz", mine=[1])
    assert "would be replaced" in cli("train d.csv", code=2).err and np.load("model.npz")["mine"] == 1
    cli("train d.csv --out model.npz")
    cli("train d.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("d.npz --out d.npz", "replace the input"),
        ("d.npz --out m.pkl", "must end with"),
        ("d.npz --class-weight even", "class_weight must be"),
        ("d.npz --max-size 9kB --max-features 9", "leave out --max-features"),
        ("one.npz", "two classes"),
    ],
)
def test_refusals(cli, options, message):
    ts.write_series("d.npz", *bumps(0, 12))
    ts.write_series("one.npz", bumps(0, 12)[0], ["a"] * 12)
    assert message in cli(f"train {options}", code=2).err and not Path("model.npz").exists()


def test_help_is_in_panels_and_cuts_nothing_off(cli):
    overview = " ".join(cli("--help").out.split())
    assert "Train a model and use it: train" in overview
    for command in app.registered_commands:
        assert command.callback.__doc__.partition(". ")[0] in overview
        before, _, reading = cli(f"{command.callback.__name__} --help").out.partition("\nReading options:")
        assert "\n  --delimiter" not in before and (not reading or "\n  --delimiter" in reading)
    first_panel = cli("train --help").out.partition("\nOptions:")[2].partition("\n\n")[0]
    assert 0 < first_panel.count("\n  --") <= 8


def test_predict_refuses_whole_recordings_and_its_advice_works(cli):
    X, y = bumps(0, 30, 16, noise=0.1)
    ts.save_model(ts.NeighborsClassifier().fit(X, y), "model.npz")
    ts.write_series("recordings.npz", X[np.argsort(y)].reshape(3, -1), [0, 1, 2])
    assert "add --cut 16" in cli("predict model.npz recordings.npz", code=2).err
    assert json.loads(cli("predict model.npz recordings.npz --cut 16 --json").out)["accuracy"] == 1


def test_a_long_fit_says_at_once_that_its_model_is_safe(cli, monkeypatch):
    monkeypatch.setattr("tsinsight.cli.train._LONG_FIT", 0)
    assert "The model is in model.npz. Estimating" in cli("train Trace").err
