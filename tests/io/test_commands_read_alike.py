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
