import csv
import subprocess
import sys

import numpy as np
import pytest

from tsinsight.io.datasets.loading import load_dataset
from tsinsight.io.datasets.lookup import local_datasets, locate_dataset
from tsinsight.io.datasets.suites import SUITES


@pytest.fixture(autouse=True)
def places(tmp_path, monkeypatch):
    """The folders of the lookup, in order."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TSINSIGHT_DATA", str(tmp_path / "env"))
    monkeypatch.setenv("TSINSIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "given").mkdir()
    return [tmp_path / place for place in ("given", "env", "datasets", "cache", "tslearn/UCR_UEA")]


def save(file, text="1\t0.5\t0.2\n2\t0.1\t0.7\n"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_lookup_order(places):
    files = [save(place / "Trace" / "Trace_TRAIN.tsv") for place in places]
    for file in files:
        assert locate_dataset("Trace", data_dir=places[0]).files == (file,)
        assert local_datasets(places[0]) == {"Trace": file.parent}
        file.unlink()
    data = load_dataset("Trace", data_dir=places[0])
    assert (data.name, data.X_train.shape, data.X_test.shape) == ("Trace", (100, 275), (100, 275))


def test_a_miss_says_where_it_looked_and_what_to_do(places):
    with pytest.raises(FileNotFoundError) as miss:
        load_dataset("gunpoint", data_dir=places[0])
    assert all(part in str(miss.value) for part in [*map(str, places), "GunPoint", "tsinsight datasets fetch"])


def test_a_mistyped_data_folder_is_not_passed_over():
    with pytest.raises(FileNotFoundError, match="no data folder"):
        load_dataset("Trace", data_dir="absent")


def test_a_folder_with_labels_of_mixed_type(tmp_path):
    train = save(tmp_path / "mine" / "train.csv", "label,t0\nA,0.5\n1,0.7\n")
    test = save(tmp_path / "mine" / "test.csv", "label,t0\n1,0.5\n")
    data = load_dataset(tmp_path / "mine")
    assert (data.name, data.y_test.tolist(), data.files) == ("mine", ["1"], (train, test))


def test_a_single_file_has_no_test_split(tmp_path):
    data = load_dataset(save(tmp_path / "mine.tsv"))
    assert (data.name, data.y_train.tolist(), data.X_test) == ("mine", [1, 2], None)
    with pytest.raises(ValueError, match="without labels"):
        load_dataset("mine.tsv", label_column=None)


def test_a_folder_of_several_datasets_asks_for_one(tmp_path):
    save(tmp_path / "many" / "A_TRAIN")
    save(tmp_path / "many" / "B_TRAIN")
    with pytest.raises(ValueError, match="Name one"):
        load_dataset("many")
    assert load_dataset("many/B").name == "B"


def test_loading_imports_no_heavy_library():
    code = "import sys, tsinsight as d; d.load_dataset('Trace'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "sklearn", "tslearn"} & set(modules)


@pytest.mark.parametrize("name", ["DodgerLoopDay", "MelbournePedestrian"])
def test_real_gaps_need_the_option(shared, name):
    with pytest.raises(ValueError, match="missing='interpolate'"):
        load_dataset(name, data_dir=shared / "ucr")
    present = ~np.isnan(load_dataset(name, data_dir=shared / "ucr", missing="interpolate").X_test)
    assert (present[:, :-1] >= present[:, 1:]).all()


def test_suites_are_the_published_ones(shared):
    rows = list(csv.DictReader((shared / "ucr" / "published.csv").read_text(encoding="utf-8").splitlines()))
    published = {suite: tuple(row["name"] for row in rows if suite in row["suites"]) for suite in ("classic", "quick")}
    assert published == SUITES
