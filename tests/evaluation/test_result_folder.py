import json
import shutil
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_samples import ONE_NN, dataset
from samples import bumps

import tsinsight as ts
from tsinsight.evaluation import comparison
from tsinsight.evaluation.results import TIMES, VERSION, ResultFolder

STORED = Path(__file__).parents[1] / "stored"
pytestmark = pytest.mark.filterwarnings("error:.*another run")
ANOTHER_RUN = "held the table of another run"


@pytest.fixture
def folds_run(monkeypatch):
    calls, run_fold = [], comparison.run_fold
    monkeypatch.setattr(comparison, "run_fold", lambda *args, **kwargs: calls.append(1) or run_fold(*args, **kwargs))
    return calls


def run(folder, names="ab", **settings):
    datasets = [dataset(name, ord(name[0])) for name in names]
    return ts.compare(**{"datasets": datasets, "classifiers": ONE_NN, "folds": 2, "out": folder, **settings})


def finished(folder, name):
    return folder / "finished" / f"{json.loads((folder / 'run.json').read_text())['datasets'][name]}.json"


def test_a_stopped_run_resumes(tmp_path, folds_run, monkeypatch):
    save = ResultFolder.save

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ResultFolder, "save", save_and_die)
        run(tmp_path)
    table = run(tmp_path)
    assert len(folds_run) == 4
    for again in (pd.read_csv(tmp_path / "results.csv"), run(tmp_path), ts.load_results(tmp_path)):
        pd.testing.assert_frame_equal(again, table)
    assert len(folds_run) == 4 and ts.load_results(tmp_path).attrs == table.attrs
    assert set(run(tmp_path, "cab")["dataset"]) == set("abc") and len(folds_run) == 6


DATA = dataset("a", ord("a"))


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"keep": 9},
        {"metric": ts.DTW(3)},
        {"selectors": {"insight": ts.Insight(criterion="xi")}},
        {"label_noise": 0.1},
        {"datasets": dataset("a", 2)},
        {"datasets": ts.Dataset("a", DATA.X_train, DATA.y_train[::-1], DATA.X_test, DATA.y_test)},
        {"datasets": ts.Dataset("a", *list(vars(DATA).values())[1:5], groups_train=np.arange(60) // 30)},
    ],
)
def test_another_run_reuses_nothing_and_keeps_the_earlier_table(tmp_path, folds_run, change):
    first = run(tmp_path, "a")
    summary = (tmp_path / "summary.md").read_bytes()
    with pytest.warns(UserWarning) as caught:
        second = run(tmp_path, "a", **change)
    assert len(folds_run) == 4 and sum(ANOTHER_RUN in str(warning.message) for warning in caught) == 1
    pd.testing.assert_frame_equal(ts.load_results(tmp_path), second)
    pd.testing.assert_frame_equal(ts.load_results(tmp_path / "earlier" / "1"), first)
    assert (tmp_path / "earlier" / "1" / "summary.md").read_bytes() == summary


@pytest.mark.parametrize("names", ["a", "c"])
def test_a_run_on_other_datasets_keeps_the_earlier_table(tmp_path, names):
    run(tmp_path)
    with pytest.warns(UserWarning, match=ANOTHER_RUN):
        run(tmp_path, names)
    assert set(ts.load_results(tmp_path / "earlier" / "1")["dataset"]) == {"a", "b"}


def test_two_runs_that_finish_together_keep_both_tables(tmp_path, monkeypatch):
    monkeypatch.setattr("tsinsight.evaluation.results.warn", lambda _: None)  # threads share the filters of warnings
    meeting, write = threading.Barrier(2), ResultFolder._write_manifest

    def write_together(folder, keys, failures):
        """Each run has looked for a table to keep by now. Under the lock, the other cannot get here as well."""
        if keys:
            with suppress(threading.BrokenBarrierError):
                meeting.wait(1)
        write(folder, keys, failures)

    monkeypatch.setattr(ResultFolder, "_write_manifest", write_together)
    with warnings.catch_warnings(), ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda name: run(tmp_path, name), "ab"))
    tables = {file: set(pd.read_csv(file)["dataset"]) for file in tmp_path.rglob("results.csv")}
    assert set.union(*tables.values()) == {"a", "b"}
    (last,) = tables[tmp_path / "results.csv"]
    assert f"| {last} |" in (tmp_path / "summary.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["table.tex", "summary.tex", "summary.md", "accuracy-time.png"])
def test_report_replaces_no_file_of_the_users(cli, name):
    run("r", "a")
    Path("paper").mkdir()
    Path("paper", name).write_text("mine")
    assert f"{name} is not tsinsight's" in cli("report r --out paper", code=2).err
    assert [file.read_text() for file in Path("paper").iterdir()] == ["mine"]


def test_report_replaces_its_own_files_and_compare_no_others(cli):
    run("r", "a")
    for _ in range(2):
        cli("report r --out paper --plot-format png,pdf,svg --scoring balanced_accuracy")
    Path("r/table.tex").write_text("mine")
    with pytest.raises(ValueError, match=r"table\.tex is not tsinsight's"):
        run("r", "b")
    assert "is not tsinsight's" in cli("report r", code=2).err and Path("r/table.tex").read_text() == "mine"


def test_a_table_with_half_a_row_is_named_as_damaged(tmp_path):
    run(tmp_path)
    shutil.rmtree(tmp_path / "finished")
    (tmp_path / "results.csv").write_bytes((tmp_path / "results.csv").read_bytes().rsplit(b",", 3)[0])
    with pytest.raises(ValueError, match="a row is cut short"):
        ts.load_results(tmp_path)


def cut_short(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 + 3])


def with_rows(edit):
    def damage(file):
        record = json.loads(file.read_text())
        file.write_text(json.dumps(record | {"rows": edit(record["rows"])}))

    return damage


DAMAGES = [cut_short, Path.unlink, lambda file: file.write_bytes(b""), lambda file: file.write_bytes(b"\xff\0[]")]
ROW_DAMAGES = [lambda rows: [], lambda rows: rows[1:], lambda rows: "x", lambda rows: [{}] * len(rows)]


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["run.json", "results.csv"])
def test_a_damaged_index_is_rebuilt_without_running(tmp_path, folds_run, name, damage):
    table = run(tmp_path)
    damage(tmp_path / name)
    pd.testing.assert_frame_equal(ts.load_results(tmp_path), table)
    assert ts.load_results(tmp_path).attrs == table.attrs
    with pytest.warns(UserWarning, match="kept") if name == "results.csv" and damage is DAMAGES[3] else nullcontext():
        pd.testing.assert_frame_equal(run(tmp_path), table)
    assert len(folds_run) == 4 and finished(tmp_path, "b").exists()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results.csv"), table)


@pytest.mark.parametrize("damage", [*DAMAGES, *map(with_rows, ROW_DAMAGES)])
def test_a_damaged_dataset_is_redone(tmp_path, folds_run, damage):
    table = run(tmp_path)
    damage(finished(tmp_path, "a"))
    pd.testing.assert_frame_equal(ts.load_results(tmp_path), table)
    pd.testing.assert_frame_equal(run(tmp_path).drop(columns=TIMES), table.drop(columns=TIMES))
    assert len(folds_run) == 6


def test_a_dataset_that_is_lost_for_good_is_named(tmp_path):
    run(tmp_path)
    finished(tmp_path, "a").unlink()
    (tmp_path / "results.csv").unlink()
    with pytest.warns(UserWarning, match="results of a are damaged"):
        assert set(ts.load_results(tmp_path)["dataset"]) == {"b"}


def test_names_come_back_as_they_were_from_the_table_alone(tmp_path):
    table = run(tmp_path, ["=1+1", "007", "NA", "走, 'x'"], keep=6)
    shutil.rmtree(tmp_path / "finished")
    pd.testing.assert_frame_equal(ts.load_results(tmp_path / "results.csv"), table)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_folder_opens_for_good(cli, version):
    shutil.copytree(STORED / f"v{version}-results", "old")
    written, table = pd.read_csv("old/results.csv", dtype={"budget": str}), ts.load_results("old")
    pd.testing.assert_frame_equal(table[written.columns], written)
    assert table["measure"][0] == "DTW(window=5%)" and set(table["protocol"]) == {"cv"}
    accuracy = 0.7 if version < 3 else 0.5
    assert ts.summarize(table.query("measure == 'DTW(window=5%)'")).means["full"] == pytest.approx(accuracy)
    assert table["leaked"].isna().all() == (version < 3)
    assert f"{accuracy:.3f} ± 0.141" in cli("report old").out
    assert "| DTW(window=5%) | window | 5% |" in Path("old/summary.md").read_text(encoding="utf-8")
    with pytest.warns(UserWarning, match=ANOTHER_RUN):
        run("old", "a")
    pd.testing.assert_frame_equal(ts.load_results("old/earlier/1"), table)


def test_version_1_has_no_balanced_accuracy():
    with pytest.raises(ValueError, match="did not measure it"):
        ts.summarize(ts.load_results(STORED / "v1-results"), scoring="balanced_accuracy")


def test_foreign_and_newer_folders_are_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(ValueError, match="not tsinsight's"):
        run(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": "tsinsight-results", "version": VERSION + 1}))
    for use in (run, ts.load_results):
        with pytest.raises(ValueError, match="Upgrade"):
            use(tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "given", ["r/results.csv", "link.csv", "Trace ./r/../r/results.csv", "Trace --labels link.csv"]
)
def test_the_results_never_replace_an_input(cli, given):
    run("r", "a")
    ts.write_series("r/results.csv", *bumps(0))
    Path("link.csv").symlink_to("r/results.csv")
    before = Path("link.csv").read_bytes()
    assert "would replace the input" in cli(f"compare {given} --out r", code=2).err
    assert Path("link.csv").read_bytes() == before


def test_the_results_never_join_a_folder_of_recordings(cli):
    Path("gestures").mkdir()
    for name in ("wave.1", "wave.2", "shake.1", "shake.2"):
        Path("gestures", f"{name}.csv").write_text("x,y\n1,2\n3,4\n5,6\n")
    assert "part of the input" in cli("compare gestures --out gestures/results", code=2).err
    assert len(list(Path("gestures").iterdir())) == 4
