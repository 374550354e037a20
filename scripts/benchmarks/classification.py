"""The classifiers that vote among neighbours, or use their centrality."""

from pathlib import Path

import pandas as pd

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import CLEAN, NOISY, classic, compare
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import percent, table
from tsinsight.registry import CLASSIFIERS, build_classifiers

_VOTING = [name for name in CLASSIFIERS if name not in ("1nn", "parts")]


def measure_voting(run: Run, name: str) -> pd.DataFrame:
    results = compare(archive_dataset(run.data, name), {"insight": ts.Insight("10%")}, build_classifiers(_VOTING))
    return results[results["selector"] != "random"]


def _voting_table(results: pd.DataFrame) -> str:
    columns = {"Full set": ("full", CLEAN), "Wrong labels": ("full", NOISY), "INSIGHT's 10%": ("insight", CLEAN)}
    means = results.groupby(["classifier", "selector", "noise"])["accuracy"].mean()
    rows = [
        {"Classifier": f"`{name}`"} | {title: percent(means[name, *setting]) for title, setting in columns.items()}
        for name in results["classifier"].unique()
    ]
    return table(rows)


def blocks(folder: Path) -> dict[str, str]:
    return {"voting": _voting_table(read(folder, "classifiers"))}


SECTION = Section(ACCURACY, [Measurement("classifiers", classic, measure_voting)], blocks)
