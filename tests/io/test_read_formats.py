import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tsinsight.io.formats.npz import read_npz
from tsinsight.io.reading import read_series
from tsinsight.support import limits

TS = "# note\n@problemName x\n@dimensions 2\n@equalLength false\n@classLabel true Up up\n@data\n1,2:3,4:Up\n5:6:up\n"
STAMPED = "@timeStamps true\n@classLabel true 1\n@data\n(2007-01-01 00:00:00,1.5),(2007-01-01 00:01:00,2):1\n"
FLAT = "% note\n@relation x\n@attribute a real\n@attribute 'b c' numeric\n@attribute k {é,'x, y'}\n"
FLAT += "@data\n1,2,é\n3,?,'x, y'\n"
RELATIONAL = (
    "@relation x\n@attribute s relational\n@attribute a numeric\n@attribute b numeric\n@end s\n"
    "@attribute k {1,2}\n@data\n'1,2\\n3,4',1\n\"5,?\\n6,?\",2\n"
)
CHANNELS = [[[1, 3], [2, 4]], [[5, 6], [np.nan, np.nan]]]
SAMPLES = [
    ("a.ts", TS, CHANNELS, ["Up", "up"]),
    ("a.ts", STAMPED, [[1.5, 2]], [1]),
    ("a.arff", FLAT, [[1, 2], [3, np.nan]], ["é", "x, y"]),
    ("a.arff", RELATIONAL, CHANNELS, [1, 2]),
]


@pytest.mark.parametrize(("name", "text", "X", "y"), SAMPLES)
def test_small_files(tmp_path, name, text, X, y):
    (tmp_path / name).write_text(text, encoding="utf-8")
    values, labels = read_series(tmp_path / name)
    assert_array_equal(values, X)
    assert labels.tolist() == y
    values, labels = read_series(tmp_path / name, label_column=None)
    assert_array_equal(values, X)
    assert labels is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ts", TS.replace("5:6:up", "5:6"), "line 8: the label '6'"),
        ("a.ts", TS.replace("5:6:up", "5:up"), "line 8.*1 channel"),
        ("a.ts", TS.replace("Length false", "Length true"), "line 8.*@equalLength"),
        ("a.ts", TS.replace("3,4", "3"), "line 7.*missing='interpolate'"),
        ("a.ts", TS.replace("@data\n", ""), "line 6: expected a tag"),
        ("a.ts", TS.replace("@classLabel true Up up", "@targetLabel true"), "regression"),
        ("a.ts", STAMPED.replace("00:00:00", "00:01:00"), "line 4.*00:01:00' repeats"),
        ("a.arff", FLAT.replace("1,2,é", "1,é"), "line 7.*2 values for 3"),
        ("a.arff", FLAT.replace("1,2,é", "1,2,?"), "line 7: the label is missing"),
        ("a.arff", FLAT.replace("1,2,é", "{7 1}"), "line 7: this sparse"),
        ("a.arff", RELATIONAL[:-6], "line 9: a quote"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_series(tmp_path / name)


def test_uneven_time_stamps_are_noted(tmp_path):
    (tmp_path / "a.ts").write_text("@timeStamps true\n@classLabel false\n@data\n(0,1),(1,2),(9,3)\n")
    with pytest.warns(UserWarning, match="unevenly spaced"):
        assert read_series(tmp_path / "a.ts")[0].tolist() == [[1, 2, 3]]


def mangle(data, content):
    start = data.draw(st.integers(0, len(content)))
    removed = data.draw(st.sampled_from([0, 1, 5, len(content)]))
    added = data.draw(st.sampled_from([b"", b",", b":", b"\n", b"'", b"(", b"?", b"9", b"@", b" ", b"\xff"]))
    return content[:start] + added + content[start + removed :]


@pytest.mark.parametrize(("name", "text"), [sample[:2] for sample in SAMPLES])
@given(data=st.data())
def test_mangled_text_is_read_or_refused(tmp_path_factory, name, text, data):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(mangle(data, text.encode()))
    try:
        values, labels = read_series(path)
    except ValueError as error:
        assert name in str(error)
    else:
        assert np.isfinite(values[:, 0]).all()
        assert labels is None or len(labels) == len(values)


@given(data=st.data(), save=st.sampled_from([np.savez, np.savez_compressed]))
def test_a_mangled_npz_is_refused_or_unchanged(tmp_path_factory, data, save):
    path, packed = tmp_path_factory.getbasetemp() / "mangled.npz", io.BytesIO()
    save(packed, X=np.eye(3))
    path.write_bytes(mangle(data, packed.getvalue()))
    try:
        arrays = read_npz(path)
    except ValueError as error:
        assert "mangled.npz" in str(error)
    else:
        assert all(np.array_equal(array, np.eye(3)) for array in arrays.values())


def test_npz_with_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", y=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="pickled"):
        read_npz(tmp_path / "a.npz")


def test_an_array_header_is_not_trusted(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("X.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(ValueError, match="cut off, damaged"):
        read_npz(tmp_path / "a.npz")


def test_npz_past_the_unpacked_limit(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "a.npz", X=np.zeros(1000))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="when unpacked"):
        read_npz(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": [[1]]}, "no array named X; it holds 'data'"),
        ({"X": [["a"]]}, "real numbers"),
        ({"X": [[1]], "y": [1, 2]}, "2 labels"),
        ({"X": [[1]], "y": [np.nan]}, "whole numbers or text"),
    ],
)
def test_npz_with_the_wrong_arrays(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        read_series(tmp_path / "a.npz")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("first", "second", "tolerance"),
    [
        ("arff_relational/BasicMotions_TRAIN.arff", "uea/BasicMotions/BasicMotions_TRAIN.ts", 0),
        ("arff_univariate/ItalyPowerDemand_TEST.arff", "ucr/ItalyPowerDemand/ItalyPowerDemand_TEST.tsv", 1e-7),
        ("ts_univariate/ItalyPowerDemand_TEST.ts", "ucr/ItalyPowerDemand/ItalyPowerDemand_TEST.tsv", 1e-7),
        ("ts_missing/DodgerLoopDay_TRAIN.ts", "ucr/DodgerLoopDay/DodgerLoopDay_TRAIN.tsv", 0),
        ("ts_unequal/PickupGestureWiimoteZ_TEST.ts", "ucr/PickupGestureWiimoteZ/PickupGestureWiimoteZ_TEST.tsv", 0),
        ("txt/Coffee_TRAIN.txt", "ucr/Coffee/Coffee_TRAIN.tsv", 1e-7),
        ("ucr2015/Gun_Point_TEST", "ucr/GunPoint/GunPoint_TEST.tsv", 1e-4),
        ("ucr2015/synthetic_control_TRAIN", "ucr/SyntheticControl/SyntheticControl_TRAIN.tsv", 1e-4),
        ("ucr_pre2015/synthetic_control_TRAIN", "ucr/SyntheticControl/SyntheticControl_TRAIN.tsv", 1e-7),
    ],
)
def test_real_datasets_read_the_same_in_two_formats(shared, first, second, tolerance):
    X1, y1 = read_series(shared / "formats" / first, missing="interpolate")
    X2, y2 = read_series(shared / second, missing="interpolate")
    assert_allclose(X1, X2, rtol=tolerance)
    assert y1.tolist() == y2.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("formats/ts_timestamps/UnitTestTimeStamps_TRAIN.ts", (4, 4)),
        ("uea/JapaneseVowels/JapaneseVowels_TRAIN.ts", (270, 26, 12)),
        ("ucr/Fungi/Fungi_TRAIN.tsv", (18, 201)),
        ("ucr/FordA/FordA_TEST.tsv.gz", (1320, 500)),
    ],
)
def test_real_shapes(shared, file, shape):
    assert read_series(shared / file)[0].shape == shape
