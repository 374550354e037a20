"""Train small, accurate time series classifiers, and check, shrink and label their training sets."""

from importlib import import_module as _import_module

from tsinsight.registry import METHODS as _METHODS

__version__ = "2.0.0"

# Names load on first use, so that `tsinsight --help` waits for neither Numba nor scikit-learn.
# scripts/write_stub.py copies them into __init__.pyi, for editors and type checkers.
_HOMES = {
    "BudgetSelector": "tsinsight.selection.budget",
    "Dataset": "tsinsight.io.datasets.lookup",
    "Detector": "tsinsight.streams.detector",
    "FewPrototypesWarning": "tsinsight.support.notes",
    "HubClustering": "tsinsight.clustering.hub_clustering",
    "PartsTransformer": "tsinsight.features.transformer",
    "Selector": "tsinsight.selection.base",
    "TsinsightWarning": "tsinsight.support.notes",
    "check_data": "tsinsight.audit.findings",
    "compare": "tsinsight.evaluation.comparison",
    "distance_matrix": "tsinsight.neighbors.functions",
    "dtw_matrix": "tsinsight.neighbors.functions",
    "dtw_neighbors": "tsinsight.neighbors.functions",
    "export_c": "tsinsight.deploy.export.header",
    "fit_for_device": "tsinsight.deploy.sizing",
    "fetch_dataset": "tsinsight.io.datasets.download",
    "find_budget": "tsinsight.evaluation.budget_search",
    "hubness": "tsinsight.neighbors.hubness",
    "interpolate_missing": "tsinsight.data.checks",
    "load_dataset": "tsinsight.io.datasets.loading",
    "load_model": "tsinsight.deploy.model_file",
    "load_results": "tsinsight.evaluation.results",
    "plot_critical_difference": "tsinsight.plotting.comparison",
    "plot_explanation": "tsinsight.plotting.explanation",
    "nearest_neighbors": "tsinsight.neighbors.functions",
    "read_series": "tsinsight.io.reading",
    "save_model": "tsinsight.deploy.model_file",
    "spread_labels": "tsinsight.labelling.spreading",
    "suggest_labels": "tsinsight.labelling.suggesting",
    "summarize": "tsinsight.evaluation.summary",
    "write_series": "tsinsight.io.writing",
} | {method.class_name: method.module for method in _METHODS}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tsinsight' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
