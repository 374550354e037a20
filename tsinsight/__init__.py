"""Shrink a labelled time-series training set to a few prototypes, on fast exact DTW."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__version__ = "1.0.0"

# Names load on first use, so that `tsinsight --help` waits for neither Numba nor scikit-learn.
_HOMES = {
    "BudgetSelector": "selection.budget",
    "CentralityClassifier": "classification.centrality",
    "CondensedNN": "selection.condensed",
    "DTW": "distances.metric",
    "Dataset": "io.datasets.lookup",
    "Drop3": "selection.drop3",
    "EditedNN": "selection.edited",
    "FastAward": "selection.fast_award",
    "HubnessClassifier": "classification.hubness_aware",
    "Ib3": "selection.ib3",
    "Icf": "selection.icf",
    "Insight": "selection.insight",
    "MarginSelector": "selection.margin",
    "MedoidSelector": "selection.medoids",
    "NaiveRank": "selection.naive_rank",
    "NeighborsClassifier": "classification.neighbors",
    "RandomSelector": "selection.stratified",
    "Refined": "selection.refined",
    "Selector": "selection.base",
    "compare": "experiments.comparison",
    "dtw_matrix": "distances.functions",
    "dtw_neighbors": "distances.functions",
    "find_budget": "experiments.budget_search",
    "hubness": "hubs.counts",
    "interpolate_missing": "data.checks",
    "load_dataset": "io.datasets.lookup",
    "load_model": "models.file",
    "read_series": "io.reading",
    "save_model": "models.file",
    "write_series": "io.writing",
}
__all__ = [
    "DTW",
    "BudgetSelector",
    "CentralityClassifier",
    "CondensedNN",
    "Dataset",
    "Drop3",
    "EditedNN",
    "FastAward",
    "HubnessClassifier",
    "Ib3",
    "Icf",
    "Insight",
    "MarginSelector",
    "MedoidSelector",
    "NaiveRank",
    "NeighborsClassifier",
    "RandomSelector",
    "Refined",
    "Selector",
    "compare",
    "dtw_matrix",
    "dtw_neighbors",
    "find_budget",
    "hubness",
    "interpolate_missing",
    "load_dataset",
    "load_model",
    "read_series",
    "save_model",
    "write_series",
]

if TYPE_CHECKING:
    from tsinsight.classification.centrality import CentralityClassifier
    from tsinsight.classification.hubness_aware import HubnessClassifier
    from tsinsight.classification.neighbors import NeighborsClassifier
    from tsinsight.data.checks import interpolate_missing
    from tsinsight.distances.functions import dtw_matrix, dtw_neighbors
    from tsinsight.distances.metric import DTW
    from tsinsight.experiments.budget_search import find_budget
    from tsinsight.experiments.comparison import compare
    from tsinsight.hubs.counts import hubness
    from tsinsight.io.datasets.lookup import Dataset, load_dataset
    from tsinsight.io.reading import read_series
    from tsinsight.io.writing import write_series
    from tsinsight.models.file import load_model, save_model
    from tsinsight.selection.base import Selector
    from tsinsight.selection.budget import BudgetSelector
    from tsinsight.selection.condensed import CondensedNN
    from tsinsight.selection.drop3 import Drop3
    from tsinsight.selection.edited import EditedNN
    from tsinsight.selection.fast_award import FastAward
    from tsinsight.selection.ib3 import Ib3
    from tsinsight.selection.icf import Icf
    from tsinsight.selection.insight import Insight
    from tsinsight.selection.margin import MarginSelector
    from tsinsight.selection.medoids import MedoidSelector
    from tsinsight.selection.naive_rank import NaiveRank
    from tsinsight.selection.refined import Refined
    from tsinsight.selection.stratified import RandomSelector
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tsinsight' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f"tsinsight.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
