"""Boosted votes and hubness reduction each meet what one would do without them."""

from pathlib import Path

from benchmarks import hubness
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import CLEAN, NOISY
from benchmarks.wording import Contrast, table

_COLUMNS = {"Full set": ("full", CLEAN), "Wrong labels": ("full", NOISY), "INSIGHT's 10%": ("insight", CLEAN)}


def _cell(contrast: Contrast) -> str:
    return f"{contrast.points} ({contrast.cells()['p']})"


def blocks(folder: Path) -> dict[str, str]:
    votes = read(folder, "boosting").set_index(["classifier", "selector", "noise", "dataset"])["accuracy"].sort_index()
    nearest = read(folder, "reduction").set_index(["hubness", "selector", "dataset"])["accuracy"].sort_index()
    boosting = {title: _cell(Contrast(votes["boosted", *key], votes["hfnn", *key])) for title, key in _COLUMNS.items()}
    reductions = [
        {"Gain (p)": f"`{reduction}`"}
        | {
            title: _cell(Contrast(nearest[reduction, selector], nearest[hubness.UNREDUCED, selector]))
            for title, (selector, noise) in _COLUMNS.items()
            if noise == CLEAN
        }
        for reduction in hubness.REDUCTIONS
    ]
    return {"toolbox": table([{"Gain (p)": "Boosting", **boosting}, *reductions])}


SECTION = Section(ACCURACY, hubness.MEASUREMENTS, blocks)
