"""Folders and zips."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tsinsight as ts
from tsinsight.support import limits

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X = np.random.default_rng(0).normal(size=(6, 12, 3)).round(3)
Y = ["shake"] * 3 + ["wave"] * 3
STRAYS = {"README.md": "# Gestures", "readme.txt": "Hello", ".DS_Store": "\0", "LICENSE": "BSD", "plot.png": "\0"}
STRAYS |= {"__MACOSX/._wave.1.csv": "\0", ".ipynb_checkpoints/wave.9.csv": "a"}


def recording(row, header=True, **columns):
    frame = pd.DataFrame({"timestamp": 10 * np.arange(12), **dict(zip(["ax", "ay", "az"], X[row].T, strict=True))})
    return frame.assign(**columns).to_csv(index=False, header=header)


def bare(row):
    return "".join(",".join(map(str, step)) + "\n" for step in X[row])


def npy(array):
    np.save(packed := io.BytesIO(), array)
    return packed.getvalue()


@pytest.fixture(params=["folder", "zip", "zipped folder"])
def pack(request, tmp_path):
    def save(files):
        files = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
        if request.param == "folder":
            for name, content in files.items():
                (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / "data" / name).write_bytes(content)
            return tmp_path / "data"
        with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name if request.param == "zip" else f"top/{name}", content)
        return tmp_path / "data.zip"

    return save


def assert_clean(data):
    assert_array_equal(data.X_train, X)
    assert data.y_train.tolist() == Y


@pytest.mark.parametrize(
    "name", ["{y}.{n}.csv", "{y}_{n}.csv", "{y}{n}.txt", "{y} ({n}).csv", "{y}/{n}.csv", "{y}/take.{n}.csv"]
)
def test_a_file_a_recording(pack, name):
    data = ts.load_dataset(pack({name.format(y=Y[row], n=row + 8): recording(row) for row in range(6)} | STRAYS))
    assert_clean(data)
    assert (data.name, data.channel_names, data.X_test) == ("data", ["ax", "ay", "az"], None)


@pytest.mark.parametrize("spacing", ["\n", "\n\n"])
def test_a_file_a_class(pack, spacing):
    files = {f"{Y[first]}.csv": "ax,ay,az\n" + "\n".join(map(bare, range(first, first + 3))) for first in (0, 3)}
    assert_clean(ts.load_dataset(pack({name: text.replace("\n", spacing) for name, text in files.items()})))


def test_a_file_a_class_without_empty_lines_is_cut(pack):
    path = pack({f"{Y[first]}.csv": "".join(map(bare, range(first, first + 3))) for first in (0, 3)})
    assert_clean(ts.load_dataset(path, cut=12))
    assert ts.read_series(path)[0].shape == (2, 36, 3)


def test_numbered_classes_stay_apart(pack):
    assert ts.load_dataset(pack({"class_1.csv": bare(0), "class_2.csv": bare(1)})).y_train.tolist() == [
        "class_1",
        "class_2",
    ]


@pytest.mark.parametrize("name", ["rec_{}.csv", "sample00{}.csv"])
def test_names_that_only_number_the_files_give_no_labels(pack, name):
    values, labels = ts.read_series(pack({name.format(row): recording(row) for row in range(6)}))
    assert (values.tolist(), labels) == (X.tolist(), None)


def test_an_array_a_recording(pack):
    assert_clean(ts.load_dataset(pack({f"{Y[row]}/{row}.npy": npy(X[row]) for row in range(6)})))


def test_a_reduced_set_among_the_recordings_is_passed_over(pack, tmp_path):
    ts.write_series(tmp_path / "small.npz", X[:2], Y[:2])
    files = {f"{Y[row]}.{row}.csv": recording(row) for row in range(6)}
    with pytest.warns(UserWarning, match=r"passed over.*small\.npz"):
        assert_clean(ts.load_dataset(pack(files | {"small.npz": (tmp_path / "small.npz").read_bytes()})))


def test_an_empty_line_within_a_timed_recording_parts_nothing(pack):
    files = {f"{Y[row]}.{row}.csv": recording(row).replace("\n50,", "\n\n50,") for row in range(6)}
    assert_clean(ts.load_dataset(pack(files)))


@pytest.mark.parametrize("name", ["{split}/{y}/{n}.csv", "{y}/{split}/{n}.csv", "{split}ing/{y}.{n}.csv"])
def test_train_and_test_folders(pack, name):
    files = {name.format(split="train", y=Y[row], n=row): recording(row) for row in range(6)}
    data = ts.load_dataset(path := pack(files | {name.format(split="test", y="wave", n=7): recording(5)}))
    assert_clean(data)
    assert (data.X_test.tolist(), data.y_test.tolist()) == (X[5:].tolist(), ["wave"])
    windows = ts.load_dataset(path, cut=6, hop=3)
    assert (windows.groups_train.max(), windows.groups_test.min()) == (5, 6)


def test_channels_go_by_name_across_files(pack):
    files = {f"{Y[row]}.{row}.csv": recording(row) for row in range(6)}
    files["wave.4.csv"] = pd.read_csv(io.StringIO(recording(4))).iloc[:, ::-1].to_csv(index=False)
    assert_clean(ts.load_dataset(pack(files)))
    files["wave.5.csv"] = recording(5, temp=X[0, :, 0])
    with pytest.raises(ValueError, match=r"wave\.5\.csv has the channels ax, ay, az, temp.*columns="):
        ts.load_dataset(pack(files))
    assert_clean(ts.load_dataset(pack(files), columns="ax,ay,az"))


def test_labels_and_groups_within_the_files(pack):
    path = pack({f"s{row}.csv": recording(row, activity=Y[row], subject=row // 2) for row in range(6)})
    assert_clean(data := ts.load_dataset(path, group_column="subject"))
    assert data.groups_train.tolist() == [0, 0, 1, 1, 2, 2]


def test_labels_by_the_name_of_the_file(pack, tmp_path):
    (tmp_path / "y.csv").write_text("file,label\n" + "".join(f"r{row}.csv,{Y[row]}\n" for row in range(5, -1, -1)))
    assert_clean(ts.load_dataset(pack({f"r{row}.csv": recording(row) for row in range(6)}), labels=tmp_path / "y.csv"))


def test_a_note_on_every_file_is_given_once(pack):
    with pytest.warns(UserWarning, match=r"read as a time.*5 more") as notes:
        ts.load_dataset(pack({f"{Y[row]}.{row}.csv": recording(row, header=False) for row in range(6)}))
    assert len(notes) == 1


def test_a_faulty_recording_is_named_and_a_stray_text_passed_over(pack):
    files = {f"{Y[row]}.{row}.csv": recording(row) for row in range(6)}
    with pytest.warns(UserWarning, match="passed over.*todo.txt"):
        assert_clean(ts.load_dataset(pack(files | {"todo.txt": "Record more.\nThen train."})))
    with pytest.raises(ValueError, match=r"wave\.4\.csv, line 7"):
        ts.load_dataset(pack(files | {"wave.4.csv": recording(4).replace("\n50,", "\n50,x")}))


@pytest.mark.parametrize("name", ["{kind}_{split}.npy", "{split}/{kind}_{split}.npy", "{split}_{kind}.npy"])
def test_arrays_beside_their_labels(pack, name):
    arrays = {("X", "train"): X, ("y", "train"): Y, ("X", "test"): X[:2], ("y", "test"): Y[:2]}
    data = ts.load_dataset(pack({name.format(kind=k, split=s): npy(array) for (k, s), array in arrays.items()}))
    assert_clean(data)
    assert (data.X_test.shape, data.y_test.tolist()) == ((2, 12, 3), Y[:2])


def test_an_unreadable_format_gives_way_to_a_good_one(pack):
    path = pack({"Toy_TRAIN.ts": "@data\n1,2", "Toy_TRAIN.txt": "1 0.5 0.2\n2 0.1 0.7\n"})
    with pytest.warns(UserWarning, match=r"Toy_TRAIN\.txt is read in place of"):
        assert ts.load_dataset(path).X_train.tolist() == [[0.5, 0.2], [0.1, 0.7]]


def test_a_folder_without_data(pack):
    with pytest.raises(FileNotFoundError, match="holds no dataset"):
        ts.load_dataset(pack(STRAYS))


@pytest.mark.parametrize("pack", ["zip"], indirect=True)
def test_a_zip_is_limited_and_never_unpacked(pack, tmp_path, monkeypatch):
    path = pack({f"{Y[row]}.{row}.csv": recording(row) for row in range(6)})
    assert_clean(ts.load_dataset("data", data_dir=tmp_path))
    assert list(tmp_path.iterdir()) == [path]
    with monkeypatch.context() as patched, pytest.raises(ValueError, match="when unpacked"):
        patched.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
        ts.load_dataset(path)
    whole = path.read_bytes()
    for damaged in (whole[:-30], whole[:60] + b"\xff" * 9 + whole[69:]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            ts.load_dataset(path)


@pytest.mark.slow
def test_the_real_zip(shared):
    data = ts.load_dataset(shared / "recordings" / "magic-wand.zip")
    assert data.X_train.shape == (648, 150, 6)
    assert sorted(set(data.y_train)) == ["_idle", "_unknown", "alpha", "beta", "gamma"]
