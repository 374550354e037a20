"""Arrays, Parquet, workbooks, MATLAB, and the less usual forms of text."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import arff, savemat

import tsinsight as ts

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X = np.random.default_rng(0).normal(size=(8, 5, 3)).round(3)
FLAT, Y, LENGTHS = X[:, :, 0], [1, 2] * 4, np.array([5, 4, 3, 5, 5, 2, 5, 4])
RAGGED = np.where((np.arange(5) < LENGTHS[:, None])[:, :, None], X, np.nan)
WIDE = pd.DataFrame(FLAT).add_prefix("t").assign(label=Y)
LONG = pd.DataFrame(X.reshape(-1, 3), columns=["x", "y", "z"]).assign(
    id=np.repeat(range(8), 5), time=np.tile(pd.date_range("2024-01-01", periods=5), 8), label=np.repeat(Y, 5)
)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_read(path, values, labels=Y, **options):
    found = ts.read_series(path, **options)
    assert_array_equal(found[0], values)
    assert (found[1] if labels is None else found[1].tolist()) == labels


def saved(name, text):
    with open(name, "w") as file:  # noqa: PTH123
        file.write(text)
    return name


def joined(values, separator=","):
    return separator.join(map(str, values))


def test_labels_from_a_file_or_an_array():
    np.save("X.npy", X)
    np.save("y.npy", np.array(Y, float)[:, None])
    np.savetxt("X.txt", np.round(10 * FLAT))
    pd.Series(Y, name="kind").to_csv("y.csv")
    for labels in ("y.npy", "y.csv", saved("y.txt", "kind\n" + joined(Y, "\n")), saved("row.txt", joined(Y)), Y):
        assert ts.read_series("X.npy", labels=labels)[1].tolist() == Y
    assert_array_equal(ts.read_series("X.txt", labels="y.npy")[0], np.round(10 * FLAT))
    with pytest.raises(ValueError, match=r"3 labels, but X\.npy has 8 series"):
        ts.read_series("X.npy", labels=Y[:3])


@pytest.mark.parametrize("save", [lambda name, arrays: np.savez(name, **arrays), savemat], ids=["npz", "mat"])
def test_named_arrays(request, save):
    name = f"a.{request.node.callspec.id}"
    save(name, {"X": RAGGED[~np.isnan(RAGGED[:, :, 0])], "lengths": LENGTHS, "y": Y})
    assert_read(name, RAGGED)
    save(name, {"X": np.nan_to_num(RAGGED), "X_len": LENGTHS, "Y": Y, "Xte": X[:2], "Xte_len": [2, 2], "Yte": Y[:2]})
    data = ts.load_dataset(name)
    assert_array_equal(data.X_train, RAGGED)
    assert_array_equal(data.X_test, X[:2, :2])
    save(name, {"ecg": FLAT, "labels": Y, "rate": 50})
    with pytest.warns(UserWarning, match="'rate' are not used"):
        assert_read(name, FLAT)
    save(name, {"a": FLAT, "b": X[:, :, 1], "kind": Y, "who": list("ppqqrrss")})
    with pytest.raises(ValueError, match="columns=NAME"):
        ts.read_series(name)
    data = ts.load_dataset(name, columns="a,b", label_column="kind", group_column="who")
    assert_array_equal(data.X_train, X[:, :, :2])
    assert (data.channel_names, data.groups_train.tolist()) == (["a", "b"], list("ppqqrrss"))


def test_channels_first_swaps_before_gaps_are_checked(cli):
    np.savez("a.npz", X=RAGGED.transpose(0, 2, 1), y=Y)
    assert_read("a.npz", RAGGED, channels_first=True)
    assert "up to 5 steps, 3 channels" in cli("distances a.npz --channels-first --out D.npy").err
    with pytest.raises(ValueError, match=r"channels_first=.*does not apply"):
        ts.read_series(saved("a.csv", "a,1,2"), channels_first=True)


def test_matlab_cells_within_a_struct():
    cells = np.empty(8, object)
    cells[:] = [series[:length].T for series, length in zip(X, LENGTHS, strict=True)]
    savemat("a.mat", {"mts": {"train": cells, "trainlabels": np.array(["up", "down"] * 4, object)}})
    assert_read("a.mat", RAGGED, ["up", "down"] * 4)


@pytest.mark.parametrize(("name", "library"), [("a.parquet", "pyarrow"), ("a.xlsx", "openpyxl")])
def test_tables_that_pandas_reads(name, library, monkeypatch):
    pytest.importorskip(library)
    for frame, values in ((WIDE, FLAT), (WIDE.set_index("label"), FLAT), (LONG.sample(frac=1, random_state=0), X)):
        (frame.to_parquet if library == "pyarrow" else frame.to_excel)(name)
        assert_read(name, values)
    for module in [module for module in sys.modules if module.partition(".")[0] == library]:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"pip install 'tsinsight\["):
        ts.read_series(name)


def test_sheets():
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"About": ["Gait study"]}).to_excel(book, sheet_name="About", index=False)
        WIDE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    with pytest.warns(UserWarning, match=r"'Data' is read, but not the sheet\(s\) 'About'"):
        assert_read("a.xlsx", FLAT)
    with pd.ExcelWriter("b.xlsx") as book:
        WIDE[:2].to_excel(book, sheet_name="Test", index=False)
        WIDE.to_excel(book, sheet_name="Train", index=False)
    assert_array_equal(ts.load_dataset("b.xlsx").X_test, FLAT[:2])


@pytest.mark.parametrize("name", ["a.mat", "a.parquet", "a.xlsx", "a.zip", "a.npy"])
def test_a_file_that_is_not_what_its_suffix_says(name):
    with pytest.raises((ValueError, ImportError), match=name):
        ts.read_series(saved(name, "label,t0\na,1\n" * 20))


def test_tslearns_own_text():
    from tslearn.utils import save_time_series_txt

    save_time_series_txt("a.txt", RAGGED)
    assert_read("a.txt", RAGGED, None)


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_blocks_below_their_labels(separator):
    labels = ["wave", "slow walk"] * 4
    blocks = [
        "\n".join([label, *(joined(step, separator) for step in series)])
        for label, series in zip(labels, X, strict=True)
    ]
    assert_read(saved("a.txt", "\n\n".join(blocks)), X, labels)


def test_ts_as_aeon_writes_it_without_labels():
    rows = "".join(":".join(map(joined, series.T)) + ":\n" for series in X)
    assert_read(saved("a.ts", f"@problemName a\n@univariate false\n@targetlabel false\n@data\n{rows}"), X, None)
    assert_read("a.ts", X[:, :, [2, 0]], None, columns=[2, 0])


STEPS = "".join(f"@attribute t{step} real\n" for step in range(5))


def flat_arff(before, after, row, name="a.arff", data="@data"):
    rows = "".join(row.format(n=100 + n, x=joined(x), y=Y[n]) + "\n" for n, x in enumerate(FLAT))
    return saved(name, f"@relation toy\n{before}{STEPS}{after}{data}\n{rows}")


def test_keel():
    after = "@attribute kind integer[1, 2]\n@inputs t0, t1, t2, t3, t4\n@outputs kind\n"
    assert_read(flat_arff("", after, "{x}, {y}", "a.dat"), FLAT)


def test_arff_columns_are_judged_as_in_a_csv():
    with pytest.warns(UserWarning, match="'ID' is left out"):
        assert_read(flat_arff("@attribute ID numeric\n", "@attribute k {1,2}\n", "{n},{x},{y}"), FLAT)
    assert_read(flat_arff("@attribute subject {a,b}\n", "@attribute kind numeric\n", "a,{x},{y}"), FLAT)
    assert_read(flat_arff("", "", "{x}"), FLAT, None)


@pytest.mark.parametrize(
    "row", ["{x},{y} % checked, twice", "{x},{y}%ok", "{x}\t{y}", "{x},\t'{y}' % it's", "{x} ,{y}"]
)
def test_arff_as_weka_specifies_it(row):
    assert_read(flat_arff("", "@attribute k {1,2} % the class\n", row, data="@DATA % rows follow"), FLAT)


def test_arff_with_tabs_equals_scipy():
    text = f"@relation toy\n{STEPS}@attribute k {{1,2}}\n@data\n"
    path = saved("a.arff", text + "".join(joined([*x, y], "\t") + "\n" for x, y in zip(FLAT, Y, strict=True)))
    assert_read(path, [row[:5] for row in arff.loadarff(path)[0].tolist()])


def test_arff_weights_escapes_and_sparse_rows():
    with pytest.warns(UserWarning, match="weights are not used"):
        assert_read(flat_arff("", "@attribute k {1,2}\n", "{x},{y},{{5}}"), FLAT)
    path = saved(
        "a.arff", f"@relation a\n{STEPS}@attribute k {{5%,'a\\tb'}}\n@data\n{{1 2.5, 5 'a\\tb'}}\n{{4 1}}\n1,1,1,1,1,5%"
    )
    assert_read(path, [[0, 2.5, 0, 0, 0], [0, 0, 0, 0, 1], [1] * 5], ["a\tb", "5%", "5%"])


@pytest.mark.parametrize(("names", "is_clear"), [("x y z", True), ("temp flow load", True), ("f1 f2 f3", False)])
def test_wekas_bags_have_a_line_a_step(names, is_clear):
    inner = "".join(f"@attribute {name} numeric\n" for name in names.split())
    rows = "".join(f'r{n},"{joined(map(joined, x), chr(92) + "n")}",{Y[n]}\n' for n, x in enumerate(X))
    path = saved(
        "a.arff",
        f"@relation a\n@attribute bag_id string\n@attribute bag relational\n{inner}@end bag\n"
        f"@attribute class {{1,2}}\n@data\n{rows}",
    )
    if not is_clear:
        with pytest.raises(ValueError, match=r"columns='f1\.\.f3'"):
            ts.read_series(path)
    assert_read(path, X, columns=None if is_clear else "f1..f3")
