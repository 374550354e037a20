"""Boosted votes and hubness reduction, each beside the same classifier without it."""

import pandas as pd
from sklearn.base import clone

import tsinsight as ts
from benchmarks.protocol import CLEAN, METRIC, compare, quick
from benchmarks.recording import Measurement, Run, archive_dataset

REDUCTIONS, UNREDUCED = ("nicdm", "local-scaling", "mutual-proximity"), "none"
_INSIGHT = {"insight": ts.Insight("10%")}


def _argument(reduction: str) -> str | None:
    return None if reduction == UNREDUCED else reduction


def measure_boosting(run: Run, name: str) -> pd.DataFrame:
    classifiers = {"hfnn": ts.HubnessClassifier("hfnn"), "boosted": ts.HubnessClassifier("hfnn", boost=100)}
    results = compare(archive_dataset(run.data, name), _INSIGHT, classifiers)
    return results[results["selector"] != "random"]


def measure_reduction(run: Run, name: str) -> pd.DataFrame:
    data, tables = archive_dataset(run.data, name), []
    for reduction in (UNREDUCED, *REDUCTIONS):
        metric = clone(METRIC).set_params(hubness=_argument(reduction))
        results = compare(data, _INSIGHT, {"1nn": ts.NeighborsClassifier()}, [CLEAN], metric)
        tables.append(results[results["selector"] != "random"].assign(hubness=reduction))
    return pd.concat(tables)


MEASUREMENTS = [
    Measurement("boosting", quick, measure_boosting),
    Measurement("reduction", quick, measure_reduction),
]
