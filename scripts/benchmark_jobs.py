"""The work that the speed benchmarks time."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import tsinsight as ts
from tsinsight.data.checks import check_series
from tsinsight.data.series import Floats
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
# Each at the default of the peers.
MEASURES = {"adtw": (1.0,), "wdtw": (0.05,), "msm": (1.0,), "twe": (0.001, 1.0), "erp": (0.0,)}


@dataclass(frozen=True)
class Job:
    group: str
    name: str
    X: Floats
    Y: Floats
    radius: int | None
    search: bool = False
    measure: str = "dtw"
    parameters: tuple[float, ...] = ()

    def save(self, path: Path) -> None:
        radius = -1 if self.radius is None else self.radius
        np.savez(
            path,
            X=self.X,
            Y=self.Y,
            radius=radius,
            search=self.search,
            measure=self.measure,
            parameters=self.parameters,
        )


def dtw_jobs(ucr: Path, uea: Path) -> list[Job]:
    random = np.random.default_rng(0)

    def from_archive(group: str, name: str, window: str | None, count: int) -> Job:
        data = ts.load_dataset(uea / name if (uea / name).is_dir() else ucr / name)
        X, Y = (View(normalize=True).apply(check_series(split)).values for split in (data.X_test, data.X_train))
        label, radius = f"{name}, {window or 'no window'}", resolve_window(window, Y.shape[1])
        return Job(group, label, X[random.permutation(len(X))[:count]], Y, radius, search=group == "1-NN")

    jobs = []
    for length, radius, count in MATRICES:
        X, Y = (random.normal(size=(rows, length, 1)).cumsum(axis=1) for rows in (count, 256))
        jobs.append(Job("Matrix", f"length {length}, {f'radius {radius}' if radius else 'no window'}", X, Y, radius))
    jobs += [from_archive("1-NN", *search) for search in SEARCHES]
    return jobs + [from_archive("Ragged or multichannel", name, None, count) for name, count in OTHER_SHAPES]


def all_jobs(ucr: Path, uea: Path) -> list[Job]:
    """DTW's, and the same work under the other measures. ADTW searches as published: without a window."""
    jobs = dtw_jobs(ucr, uea)
    several = [job for job in jobs if job.Y.shape[2] > 1]
    others = [replace(job, group="1-NN on several channels", search=True) for job in several]
    for measure, parameters in MEASURES.items():
        others += [
            replace(
                job,
                group="Matrix, five measures",
                name=f"{measure}, {job.name}",
                measure=measure,
                parameters=parameters,
            )
            for job in jobs
            if job.group == "Matrix"
        ]
    for job in (job for job in jobs if job.search and not job.name.startswith("FordA")):  # a query takes peers seconds
        name = job.name.partition(",")[0]
        others.append(
            replace(job, group="ADTW 1-NN", name=name, radius=None, measure="adtw", parameters=MEASURES["adtw"])
        )
    return jobs + others


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ucr", type=Path, default=Path("datasets"), help="the folder with the UCR datasets")
    parser.add_argument("--uea", type=Path, default=Path("datasets"), help="the folder with the UEA datasets")
