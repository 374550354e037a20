import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from queries import read_queries

from tsinsight.data.containers import to_padded
from tsinsight.io.labels import parse_labels
from tsinsight.io.output import atomic_path, check_output
from tsinsight.io.reading import read_series
from tsinsight.io.writing import SERIES_SUFFIXES, check_writable_as, write_series
from tsinsight.tables.csv import spreadsheet_safe

VALUES = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, 1.0, 2.0, 3.0])
TEXTS = st.sampled_from(["a", "A", "NA", "007", "=1+1", "label", "y", "0.5", "1", "Total", "é", "a,b", "#", "@data"])
ODD_TEXTS = st.text('a1 ,;:"\t\n#\ufeff`', max_size=3)


def rows_with(labels):
    return st.lists(st.tuples(st.lists(VALUES, min_size=1, max_size=5), labels), min_size=1, max_size=9)


@pytest.mark.parametrize("suffix", SERIES_SUFFIXES)
@given(rows=rows_with(st.integers(-1, 9)) | rows_with(TEXTS) | rows_with(ODD_TEXTS))
def test_round_trip_is_exact_or_refused(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round{suffix}"
    X, y = map(list, zip(*rows, strict=True))
    try:
        check_writable_as(path, X, y)
    except ValueError:
        assert y[-1] == "Total" or any(not label or ":" in label or label != "".join(label.split()) for label in y)
        return
    write_series(path, X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        values, labels = read_series(path)
    assert values.tobytes() == to_padded(X).tobytes()
    assert labels.tolist() == parse_labels(list(map(str, y))).tolist()


@pytest.mark.parametrize("suffix", [".ts", ".npz"])
def test_channels_round_trip(tmp_path, suffix):
    X = np.random.default_rng(0).normal(size=(3, 5, 2))
    X[1, 3:] = np.nan
    write_series(tmp_path / f"a{suffix}", X, ["a", "A", "007"])
    assert_array_equal(read_series(tmp_path / f"a{suffix}")[0], X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SERIES_SUFFIXES)
@pytest.mark.parametrize("X", [[[1, 2, 3], [1, 0, 2]], [[0.5], [1]]])
@pytest.mark.parametrize("read", [read_series, read_queries])
def test_unlabelled_round_trip(tmp_path, suffix, X, read):
    write_series(tmp_path / f"a{suffix}", X)
    values, labels = read(tmp_path / f"a{suffix}")
    assert (values.tolist(), labels) == (X, None)


def test_one_series_per_class_keeps_the_archive_layout(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(20, 4)), np.arange(1, 21)
    write_series(tmp_path / "a.tsv", X, y)
    assert_array_equal(np.loadtxt(tmp_path / "a.tsv"), np.column_stack([y, X]))
    assert_array_equal(read_series(tmp_path / "a.tsv")[1], y)


@pytest.mark.parametrize("write", [write_series, check_writable_as])
@pytest.mark.parametrize(
    ("name", "X", "y", "message"),
    [
        ("a.ts", [[1]], ["slow walk"], "cannot hold the label"),
        ("a.csv", [[1], [2]], ["1", "1.0"], "one class"),
        ("a.csv", [[1]], [1, 2], "2 labels for 1"),
        ("a.csv", [[1]], [None], "whole numbers or text"),
        ("a.csv", [[1, np.nan, 2]], [1], "missing value"),
        ("a.json", [[1]], [1], "must end with"),
    ],
)
def test_refusals_leave_no_file(tmp_path, write, name, X, y, message):
    with pytest.raises(ValueError, match=message):
        write(tmp_path / name, X, y)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("y", [[1, 2] * 5, list(range(10))])
def test_aeon_reads_our_files(tmp_path, y):
    datasets = pytest.importorskip("aeon.datasets")
    X = np.random.default_rng(0).normal(size=(10, 6, 2))
    write_series(tmp_path / "a.ts", X, y)
    write_series(tmp_path / "a.tsv", X[:, :, 0], y)
    values, labels = datasets.load_from_ts_file(str(tmp_path / "a.ts"))
    assert_array_equal(values, X.transpose(0, 2, 1))
    assert labels.tolist() == list(map(str, y))
    values, labels = datasets.load_from_tsv_file(str(tmp_path / "a.tsv"))
    np.testing.assert_allclose(values[:, 0], X[:, :, 0], rtol=1e-12)
    assert labels.tolist() == y


def test_an_output_never_replaces_an_input(tmp_path):
    source = tmp_path / "in.csv"
    source.touch()
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(ValueError, match="replace the input"):
            check_output(tmp_path / name, inputs=[source])
    assert check_output(tmp_path / "out.CSV", inputs=[source], suffixes=[".csv"]) == tmp_path / "out.CSV"


def test_an_output_needs_a_folder_and_a_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        check_output(tmp_path / "absent" / "a.csv")
    with pytest.raises(IsADirectoryError):
        check_output(tmp_path)


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_written_file_has_ordinary_permissions(tmp_path):
    (tmp_path / "plain").touch()
    with atomic_path(tmp_path / "a.csv") as temporary:
        assert (temporary.parent, temporary.suffix) == (tmp_path, ".csv")
        temporary.write_text("new")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "plain"]
    assert (tmp_path / "a.csv").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_report_cells_are_never_formulas():
    cells = ["=1+1", " @x", "-2+3", "-1", "walk"]
    assert list(map(spreadsheet_safe, cells)) == ["'=1+1", "' @x", "'-2+3", "-1", "walk"]
