"""The work that the speed benchmarks time."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import tsinsight as ts
from tsinsight.data.checks import check_series
from tsinsight.data.views import View
from tsinsight.support.arguments import resolve_window

MATRICES = [(128, 6, 2000), (128, None, 160), (512, 51, 64), (1024, None, 8)]  # length, radius, queries
SEARCHES = [
    ("TwoPatterns", "5%", 2000),
    ("SwedishLeaf", "5%", 625),
    ("FacesUCR", "10%", 2050),
    ("FiftyWords", "6%", 455),
    ("ElectricDevices", "10%", 300),
    ("FordA", "5%", 24),
    ("OSULeaf", None, 64),
]
OTHER_SHAPES = [("GesturePebbleZ1", 64), ("BasicMotions", 40), ("JapaneseVowels", 370)]


@dataclass
class Job:
    group: str
    name: str
    X: Any
    Y: Any
    radius: int | None

    def save(self, path: Path) -> None:
        np.savez(
            path, X=self.X, Y=self.Y, radius=-1 if self.radius is None else self.radius, search=self.group == "1-NN"
        )


def dtw_jobs(ucr: Path, uea: Path) -> list[Job]:
    random = np.random.default_rng(0)

    def from_archive(group: str, name: str, window: str | None, count: int) -> Job:
        data = ts.load_dataset(uea / name if (uea / name).is_dir() else ucr / name)
        X, Y = (View(normalize=True).apply(check_series(split)).values for split in (data.X_test, data.X_train))
        label = f"{name}, {window or 'no window'}"
        return Job(group, label, X[random.permutation(len(X))[:count]], Y, resolve_window(window, Y.shape[1]))

    jobs = []
    for length, radius, count in MATRICES:
        X, Y = (random.normal(size=(rows, length, 1)).cumsum(axis=1) for rows in (count, 256))
        jobs.append(Job("Matrix", f"length {length}, {f'radius {radius}' if radius else 'no window'}", X, Y, radius))
    jobs += [from_archive("1-NN", *search) for search in SEARCHES]
    return jobs + [from_archive("Ragged or multichannel", name, None, count) for name, count in OTHER_SHAPES]


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ucr", type=Path, default=Path("datasets"), help="the folder with the UCR datasets")
    parser.add_argument("--uea", type=Path, default=Path("datasets"), help="the folder with the UEA datasets")
