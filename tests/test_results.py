"""The pages of docs/results say what the CSV files beside them hold, and a measurement that stops loses little."""

import sys
from pathlib import Path

import pandas as pd
import pytest

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

from benchmarks import machine
from benchmarks.files import read
from benchmarks.pages import BLOCK, FOLDER, PAGES, fill
from benchmarks.recording import Measurement, Run, record
from benchmarks.sections import MEASUREMENTS, SECTIONS
from benchmarks.wording import Contrast


@pytest.mark.parametrize("page", PAGES)
def test_a_page_holds_the_figures_of_its_files(page):
    text = (FOLDER / page).read_text(encoding="utf-8")
    sections = [section for section in SECTIONS.values() if section.page == page]
    files = [measurement.name for section in sections for measurement in section.measurements]
    assert [name for name in files if f"]({name}.csv)" not in text] == []
    blocks = {name: block for section in sections for name, block in section.blocks(FOLDER).items()}
    blocks["machine"] = machine.sentence(files, FOLDER)
    assert sorted(name for name, _ in BLOCK.findall(text)) == sorted(blocks)
    assert text == fill(text, blocks), "Run scripts/results.py --render."


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_file_is_of_a_whole_run(name):
    measurement, run = MEASUREMENTS[name], Run(Path(), Path(), "", is_smoke=False)
    assert set(read(FOLDER, name)[measurement.key].astype(str)) == set(measurement.parts(run))


def test_a_failed_part_is_named_and_alone_is_measured_on_resuming(tmp_path):
    measured = []

    def measure(_, part):
        measured.append(part)
        if measured == ["a", "b"]:
            raise MemoryError
        return pd.DataFrame({"turn": [len(measured)]})

    measurement, run = Measurement("turns", lambda _: "abc", measure), Run(tmp_path, tmp_path, "", is_smoke=True)
    assert record(measurement, run, tmp_path, resume=False) == ["turns on b"]
    assert record(measurement, run, tmp_path, resume=True) == []
    assert read(tmp_path, "turns").to_numpy().tolist() == [["a", 1], ["c", 3], ["b", 4]]


def test_a_contrast_pairs_datasets_by_name():
    ours = pd.Series({"a": 0.9, "b": 0.1 + 0.2, "c": 0.5, "only ours": 1.0})
    contrast = Contrast(ours, pd.Series({"c": 0.54, "b": 0.3, "a": 0.8}))
    assert contrast.cells() == {"Difference": "+2.0", "Wins/ties/losses": "1/1/1", "p": "1"}
    assert contrast.largest_loss() == "c (-4.0)"
