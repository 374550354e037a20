import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from queries import read_queries

from tsinsight.io.reading import read_series
from tsinsight.support import limits

pytestmark = pytest.mark.filterwarnings("error")

HEADER = "label,t0,t1,t2\n"
ROWS = "walk,0.5,1.25,-4\nrun,1.5,-2.25,3\nwalk,0.75,3.5,2.125\nrun,2,0.5,4.5\n"
NUMBERED = ROWS.replace("walk", "1").replace("run", "2")
BARE = ROWS.replace("walk,", "").replace("run,", "")
X = [[0.5, 1.25, -4], [1.5, -2.25, 3], [0.75, 3.5, 2.125], [2, 0.5, 4.5]]
Y = ["walk", "run", "walk", "run"]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAVED_FORMS = {
    "plain": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n \n,,,\n"),
    "rows of spaces": lambda text: text.replace("\n", "\n \n , , , \n"),
    "quotes after spaces": lambda text: each_line(text, lambda line: '"' + line.replace(",", '", "') + '"'),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "space after comma": lambda text: text.replace(",", ", "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted": lambda text: each_line(text, lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted decimal commas": lambda text: each_line(
        text, lambda x: '"' + x.replace(",", '","').replace(".", ",") + '"'
    ),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "excel hint": lambda text: "sep=|\n" + text.replace(",", "|"),
    "typographic minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
    "empty first column": lambda text: each_line(text, lambda line: "," + line) if "t0" in text else text,
    "code fence": lambda text: f"```csv\n{text}```\n",
    "label last": lambda text: each_line(text, lambda line: ",".join(line.split(",", 1)[::-1])),
}


@pytest.mark.parametrize("header", ["", HEADER])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_result(saved, form, header):
    values, labels = read_series(saved(SAVED_FORMS[form](header + ROWS)))
    assert (values.tolist(), labels.tolist()) == (X, Y)


@pytest.mark.parametrize("top", ["Gait study\n\n", "Gait study,,,\n", "Exported,2024-01-01\nRate,100\n\n"])
def test_lines_above_a_header_are_skipped(saved, top):
    assert read_series(saved(top + HEADER + ROWS))[0].tolist() == X


def test_a_title_without_a_header_is_noted(saved):
    with pytest.warns(UserWarning, match="line 1.*title"):
        assert read_series(saved("Gait study\n" + ROWS.replace(",", " ")))[0].tolist() == X
    with pytest.warns(UserWarning, match="line 1.*title"):
        assert read_series(saved("Gait study\n" + ROWS))[0].tolist() == X


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("position", [0, 3])
@pytest.mark.parametrize("columns", [None, ["a", "b", "c"], [400.5, 410.5, 420.5]])
@pytest.mark.parametrize("labels", [Y, [1, 2, 1, 2]])
def test_frames_as_pandas_saves_them(tmp_path, index, position, columns, labels):
    frame = pd.DataFrame(X, columns=columns, index=[7, 3, 9, 1])
    frame.insert(position, "Class", labels)
    frame.to_csv(tmp_path / "frame.csv", index=index)
    values, found = read_series(tmp_path / "frame.csv")
    assert (values.tolist(), found.tolist()) == (X, labels)


def test_a_frame_indexed_by_its_labels(tmp_path):
    pd.DataFrame(X, index=Y).to_csv(tmp_path / "frame.csv")
    assert read_series(tmp_path / "frame.csv")[1].tolist() == Y


@pytest.mark.parametrize("column", ["kind", "KIND", 3, "3", -1, "-1"])
def test_label_column_by_name_or_position(saved, column):
    values, labels = read_series(saved("a,b,c,kind\n1,5,3,7\n4,2,6,8\n"), label_column=column)
    assert (values.tolist(), labels.tolist()) == ([[1, 5, 3], [4, 2, 6]], [7, 8])


def test_columns_that_are_not_steps_are_left_out_with_a_note(saved):
    text = "id,subject," + HEADER + "".join(f"{row},9,{line}\n" for row, line in enumerate(ROWS.split()))
    with pytest.warns(UserWarning, match="column '(id|subject)' is left out") as notes:
        assert read_series(saved(text))[0].tolist() == X
    assert len(notes) == 1


def test_unwanted_labels_do_not_become_values(saved):
    with pytest.warns(UserWarning, match="column 'class' is left out"):
        assert read_series(saved("class,a,b,c\n" + NUMBERED), label_column=None)[0].tolist() == X


def test_numbered_steps_are_put_in_order(saved):
    for names, order in (("x1,x10,x2", [0, 2, 1]), ("t2,t1,t0", [2, 1, 0])):
        with pytest.warns(UserWarning, match="order of their numbers"):
            assert_array_equal(read_series(saved(f"label,{names}\n{ROWS}"))[0], np.array(X)[:, order])
    assert read_series(saved("label,h22,h23,h0\n" + ROWS))[0].tolist() == X


def test_a_row_of_units_is_skipped(saved):
    with pytest.warns(UserWarning, match="line 2 is skipped as a row of units"):
        assert read_series(saved(HEADER + ",mV,mV,mV\n" + ROWS))[0].tolist() == X


def test_ragged_rows_are_padded(saved):
    expected = [[1, 5, 3], [4, np.nan, np.nan]]
    assert_array_equal(read_series(saved("a,1,5,3,NaN\nb,4\n"))[0], expected)
    assert_array_equal(read_series(saved("1,5,3,7\n4,8\n"), label_column=-1)[0], expected)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("p\t0\t4\t0\t0\t0\nq\t0\t0\t0\t1\t0\n", ["p", "q"]),
        ("1\t0\t1\t2\n2\t0\t3\t5\n", [1, 2]),
        ("x\t0\t1\t2\ny\t0\t3\t5\n", ["x", "y"]),
        ("a\t0\na\t1\na\t3\nb\t10\nb\t11\nb\t13\nb\t4\n", list("aaabbbb")),
        (
            "A\t1\t2\na\t2\t3\nbanana\t3\t4\nNA\t4\t5\n007\t5\t6\n=1+1\t6\t7\n",
            ["A", "a", "banana", "NA", "007", "=1+1"],
        ),
        ("1.0000000e+00\t0.5\n-1\t0.7\n1.0\t0.9\n", [1, -1, 1]),
        ("007\t0.5\n7\t0.7\n", ["007", "7"]),
        ("class\tt0\n007\t0.5\n7\t0.7\n", ["007", "7"]),
        ("7\t0.5\t0.2\n", [7]),
    ],
)
def test_small_typed_files(saved, text, labels):
    assert read_series(saved(text, "typed.tsv"))[1].tolist() == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows of data"),
        (BARE, "line 1.*'0.5', a fraction.*label_column=None"),
        ("".join(f"{row},{line}\n" for row, line in enumerate(NUMBERED.split())), "counts the rows.*label_column="),
        ("".join(f"s{row},0.5,0.1\n" for row in range(9)), "differs in every row"),
        ("0,1,2,3\n" + NUMBERED, "line 1.*header=True.*header=False"),
        ("1,2,3,4\n" + NUMBERED, "line 1.*header=True.*header=False"),
        ("kind,0,10,20\n" + ROWS, "line 1.*header=True.*header=False"),
        ("nm,400.5,411,432\n" + NUMBERED, "line 1.*header=True.*header=False"),
        ("Rate,100\n" + NUMBERED, "line 1.*remark"),
        (HEADER + ROWS.replace(".", ","), "line 2.*more cells"),
        (HEADER + ROWS + "Total,4.75,3,5.625\n", "line 6.*totals"),
        (HEADER + ROWS.replace("run", "", 1), "line 3: the label is missing"),
        (ROWS.replace("1.25", "about 1"), "line 1: 'about 1' is not a number"),
        (ROWS.replace("3.5", "3_5"), "line 3: '3_5' is not a number"),
        (ROWS.replace("3.5", "inf"), "line 3, series 2, position 1"),
        (ROWS.replace("3.5", ""), "line 3.*position 1.*missing='interpolate'"),
        (ROWS + "run,NaN,NaN\n", "line 5.*no values"),
        (ROWS.replace("run", '"run', 1), "line 2: a quote"),
        ("a;1.200;0,5\nb;3;4\n", "decimal="),
        ("a\t1,200\t5\nb\t3\t4\n", "decimals or thousands"),
        ("site,kind,t0,t1\nx,a,1,2\nx,a,3,1\n", "any of the columns 'site', 'kind'"),
        ("a\nb\n", "no column is left"),
        ("1\n2\n1\n", "needed to give series of length 1.*label_column=None"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(saved, text, message):
    with pytest.raises(ValueError, match=rf"data\.csv.*{message}"):
        read_series(saved(text))


def test_a_stated_header_settles_a_row_of_numbers(saved):
    path = saved("0,1,2,3\n" + NUMBERED)
    assert read_series(path, header=True)[0].tolist() == X
    assert read_series(path, header=False)[0].tolist() == [[1, 2, 3], *X]


def test_a_long_pandas_header_is_one(saved):
    assert read_series(saved("0,1,2,3,4\n1,0.5,2,1,4\n"), label_column=0)[0].tolist() == [[0.5, 2, 1, 4]]


@pytest.mark.parametrize(
    "options",
    [{"label_column": "kind"}, {"label_column": 4}, {"label_column": 1.5}, {"missing": "drop"}, {"header": 1}],
)
def test_bad_options(saved, options):
    with pytest.raises(ValueError, match=r"column|missing|header"):
        read_series(saved(HEADER + ROWS), **options)


def test_gaps_are_filled_on_request(saved):
    values, _ = read_series(saved("a,1,,3,?,5\nb,n/a,2,1\n"), missing="interpolate")
    assert_array_equal(values, [[1, 2, 3, 4, 5], [2, 2, 1, np.nan, np.nan]])


def test_queries_may_lack_labels(saved):
    assert read_queries(saved(NUMBERED))[1].tolist() == [1, 2, 1, 2]
    assert read_queries(saved("t0,t1,t2\n1,5,3\n1,2,0\n"))[1] is None
    assert read_queries(saved("x1,x2,x3\n1,5,3\n4,2,0\n1,7,7\n"))[1] is None
    assert read_queries(saved(BARE), label_column=None)[0].tolist() == X
    with pytest.warns(UserWarning, match="read as unlabelled"):
        values, labels = read_queries(saved(BARE))
    assert (values.tolist(), labels) == (X, None)


def test_the_expected_length_settles_a_first_column_of_whole_numbers(saved):
    path = saved("0\t0\t0\t4\t0\n")
    assert read_queries(path, length=4)[1].tolist() == [0]
    with pytest.warns(UserWarning, match="read as unlabelled"):
        assert read_queries(path, length=5)[0].tolist() == [[0, 0, 0, 4, 0]]
    with pytest.raises(ValueError, match=r"label_column=0.*label_column=None"):
        read_queries(path)


def test_gzip_whole_cut_and_oversized(tmp_path, monkeypatch):
    path, packed = tmp_path / "data.csv.gz", gzip.compress(ROWS.encode() * 100)
    path.write_bytes(packed[:-20])
    with pytest.raises(ValueError, match="cut off"):
        read_series(path)
    path.write_bytes(packed)
    assert read_series(path)[0].tolist() == X * 100
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="when unpacked"):
        read_series(path)


def test_overlong_series(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LENGTH", 2)
    with pytest.raises(ValueError, match=r"line 1.*past the limit"):
        read_series(saved(ROWS))


def test_other_encodings_are_refused(tmp_path):
    (tmp_path / "data.csv").write_bytes("a,1\né,2\n".encode("latin-1"))
    with pytest.raises(ValueError, match=r"not UTF-8.*encoding='cp1252'"):
        read_series(tmp_path / "data.csv")


CELLS = st.sampled_from(
    ["", " ", "0", "1", "2", "0.5", "1,5", "a", "y", "id", "label", "t1", "NaN", "inf", '"', "Total"]
)


@given(
    st.lists(st.lists(CELLS, max_size=5), max_size=6),
    st.sampled_from(",;\t "),
    st.sampled_from([read_series, read_queries]),
    st.sampled_from(["auto", None, 1, -1]),
    st.sampled_from([None, True, False]),
)
def test_any_table_is_read_or_refused(tmp_path_factory, rows, separator, read, label_column, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(separator.join(row) for row in rows))
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            values, labels = read(path, label_column=label_column, header=header)
    except ValueError as error:
        assert "any.csv" in str(error)
    else:
        assert np.isfinite(values[:, 0]).all()
        assert labels is None or len(labels) == len(values)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            "1,2,3,4\n5,6,7,8\n" + ROWS.replace(",", ";").replace(".", ","),
            {"skip_rows": 2, "delimiter": ";", "decimal": ","},
        ),
        (ROWS.replace(",", " ").replace(".", ","), {"decimal": ","}),
        (ROWS.replace(",", "|"), {"delimiter": "|"}),
        (HEADER + ",mV,mV,mV\n" + ROWS + "Total,4.75,3,5.625\n", {"skip_rows": "2..2,7.."}),
        ("Rate,100\n" + ROWS, {"skip_rows": 1}),
        ("kind,start,t1,t2\n" + ROWS, {"columns": "start..t2"}),
        ("kind,start,t1,t2\n" + ROWS, {"columns": ["start", "t1", "t2"], "label_column": "kind", "header": True}),
        (each_line(ROWS, lambda line: line.replace(",", ",note,", 1)), {"columns": "2.."}),
    ],
)
def test_an_option_settles_it_without_a_note(saved, text, options):
    values, labels = read_series(saved(text), **options)
    assert (values.tolist(), labels.tolist()) == (X, Y)


def test_a_stated_decimal_mark_makes_the_other_one_group_thousands(saved):
    assert read_series(saved("a;1.200,5;0,5\nb;3.000;4\n"), decimal=",")[0].tolist() == [[1200.5, 0.5], [3000, 4]]
    assert read_series(saved("a\t1,200\t5\nb\t3\t4\n"), decimal=".")[0].tolist() == [[1200, 5], [3, 4]]
    assert read_series(saved("a\t1,200\t5\nb\t3\t4\n"), decimal=",")[0].tolist() == [[1.2, 5], [3, 4]]
    grouped = saved('label,t0,t1\na,"1,200.5","-2,000,000"\nb,"3,000.25","4,000.5"\n')
    assert read_series(grouped, decimal=".")[0].tolist() == [[1200.5, -2e6], [3000.25, 4000.5]]
    assert read_series(grouped)[0].tolist() == [[1200.5, -2e6], [3000.25, 4000.5]]
    with pytest.raises(ValueError, match=r"line 1: '0\.125' does not fit the decimal mark"):
        read_series(saved("a;0.125;5\nb;3;4\n"), decimal=",")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_stated_encoding(tmp_path, encoding):
    (tmp_path / "data.csv").write_bytes("a,1\né,2\n".encode(encoding))
    assert read_series(tmp_path / "data.csv", encoding=encoding)[1].tolist() == ["a", "é"]


WAVES = np.sin(np.arange(10) * (1 + np.arange(20)[:, None] % 2) / 2 + np.random.default_rng(0).normal(0, 0.2, (20, 10)))
CODES = np.arange(20) % 2


@pytest.mark.parametrize("options", [{}, {"label_column": -1}])
def test_labels_last_beside_fractions(tmp_path, options):
    np.savetxt(tmp_path / "a.csv", np.column_stack([WAVES / 10, CODES]), delimiter=",")
    values, labels = read_series(tmp_path / "a.csv", **options)
    assert (values.tolist(), labels.tolist()) == ((WAVES / 10).tolist(), CODES.tolist())


def test_whole_numbers_are_doubted_only_if_the_labels_may_be_last(tmp_path):
    readings = np.round(500 + 400 * WAVES)
    np.savetxt(tmp_path / "first.csv", np.column_stack([CODES, readings]), "%d", ",")
    assert_array_equal(read_series(tmp_path / "first.csv")[0], readings)
    np.savetxt(tmp_path / "last.csv", np.column_stack([readings // 100, CODES]), "%d", ",")
    with pytest.raises(ValueError, match="label_column=-1"):
        read_series(tmp_path / "last.csv")


@pytest.mark.parametrize("ids", [np.arange(20) * 7919 % 9973, np.arange(20) + 100, np.arange(20) % 5])
def test_an_id_after_the_label_is_doubted(tmp_path, ids):
    pd.DataFrame(WAVES, pd.MultiIndex.from_arrays([CODES, ids])).to_csv(tmp_path / "a.csv", header=False)
    with pytest.raises(ValueError, match=r"column 1 is unlike.*columns='2\.\.11'"):
        read_series(tmp_path / "a.csv")
    assert_array_equal(read_series(tmp_path / "a.csv", columns=range(2, 12))[0], WAVES)


@pytest.mark.parametrize("label", ["", "1,"])
def test_an_oversized_table_is_refused_before_it_is_parsed(saved, monkeypatch, label):
    monkeypatch.setattr(pd, "read_csv", lambda *_, **__: pytest.fail("parsed"))
    with pytest.raises(ValueError, match="1,000,001 steps is past the limit"):
        read_series(saved((label + "0.5," * 1_000_001 + "\n") * 2))
    monkeypatch.setattr(limits, "_free_memory", lambda: 10**9)
    with pytest.raises(ValueError, match=r"line 1: Padding.* GB"):
        read_series(saved(label + "0.5," * 100_000 + "\n" + "1,0.5\n" * 9000))


@pytest.mark.parametrize(
    "options",
    [
        {"hop": 2},
        {"cut": 0},
        {"delimiter": "ab"},
        {"decimal": ";"},
        {"skip_rows": -1},
        {"encoding": "x"},
        {"columns": "t9"},
    ],
)
def test_more_bad_options(saved, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read_series(saved(HEADER + ROWS), **options)
