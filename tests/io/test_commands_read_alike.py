from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import bumps

import tsinsight as ts

X, y = bumps(0, 30, 6)
MONTHS = pd.DataFrame(X, columns=["Jan", "Feb", "Mar", "Apr", "May", "Jun"])


@pytest.mark.parametrize("labels", [y + 1, np.array(["ant", "bee", "cat"])[y]], ids=["numbers", "text"])
def test_every_command_finds_the_same_labels_and_steps(cli, labels):
    pd.concat([pd.Series(labels, name="species"), MONTHS], axis=1).to_csv("data.csv", index=False)
    cli("select data.csv --keep 100% --out all.npz --model model.npz")
    np.testing.assert_array_equal(ts.read_series("all.npz")[0], X)
    cli("distances data.csv --out D.npy")
    np.testing.assert_array_equal(np.load("D.npy"), ts.dtw_matrix(X, window="5%"))
    cli("hubness data.csv --out counts.csv")
    assert pd.read_csv("counts.csv")["label"].tolist() == labels.tolist()
    cli("predict model.npz data.csv --out predicted.csv")
    predicted = pd.read_csv("predicted.csv")
    assert predicted["true_label"].tolist() == labels.tolist() and not predicted["distance"].any()


def save_log(path="log.txt", order=("ax", "ay", "az")):
    """Two people, each with three recordings of two labels, in a file that needs every option."""
    steps = pd.DataFrame(bumps(1, 12, 8, channels=3)[0].reshape(-1, 3), columns=["ax", "ay", "az"])
    keys = {"who": np.arange(96) // 48, "take": np.arange(96) // 16, "n": np.arange(96), "kind": np.arange(96) // 8 % 2}
    text = steps[list(order)].assign(**keys, volts=3.3).to_csv(index=False, sep="|", decimal=",")
    Path(path).write_text(f"1|2|3|4|5|6|7|8\n{text}")
    return steps.to_numpy().reshape(-1, 4, 3)


OPTIONS = "--skip-rows 1 --delimiter | --decimal , --series-column take --time-column n --label-column kind --cut 4"
LINE = "24 series of 4 steps, 3 channels (ax, ay, az), 2 classes from 'kind', 2 groups from 'who'.\n"


def test_every_command_takes_the_options_and_says_what_it_read(cli):
    save_log()
    commands = ["select --model m.npz", "predict m.npz", "compare --folds 2", "distances --out D.npy", "hubness"]
    for command in [*commands, "label --out labelled.npz"]:
        printed = cli(f"{command} log.txt {OPTIONS} --group-column who --columns ax..az --json")
        assert printed.err.count("Read ") == 1 and f"Read log.txt: {LINE}" in printed.err, command


def test_groups_and_channel_names_survive(cli):
    windows = save_log()
    cli(f"select log.txt {OPTIONS} --group-column who --columns ax..az --keep 100% --out all.npz --model m.npz")
    data = ts.load_dataset("all.npz")
    np.testing.assert_array_equal(data.X_train, windows)
    assert (data.channel_names, data.groups_train.tolist()) == (["ax", "ay", "az"], [0] * 12 + [1] * 12)
    save_log("other.txt", ("az", "ax", "ay"))
    cli(f"predict m.npz other.txt {OPTIONS} --out predicted.csv")
    assert not pd.read_csv("predicted.csv")["distance"].any()
    pd.DataFrame(windows[2], columns=["ax", "ay", "az"])[["ay", "az", "ax"]].to_csv("one.csv", index=False)
    assert cli("predict m.npz one.csv").out.splitlines()[1:] == ["0,1,2,2,1,0.0"]


def test_a_test_file_finds_its_labels_beside_the_training_ones(cli):
    for name, array in {"X_train": X, "y_train": y, "X_test": X[:9], "y_test": y[:9]}.items():
        np.save(name, array)
    assert "9 series of 6 steps" in cli("select X_train.npy --labels y_train.npy --test X_test.npy").err
    Path("y_test.npy").unlink()
    assert "y_test beside" in cli("select X_train.npy --labels y_train.npy --test X_test.npy", code=2).err


def test_no_output_replaces_a_recording(cli):
    Path("takes").mkdir()
    for row in range(4):
        pd.DataFrame({"ax": X[row]}).to_csv(f"takes/{'ab'[row % 2]}.{row}.csv", index=False)
    assert "replace the input" in cli("select takes --out takes/a.0.csv", code=2).err
    assert "input folder" in cli("select takes --out takes/small.csv", code=2).err
