"""A run's settings: as the JSON that its folder keeps, and as tables."""

import inspect

import numpy as np

from tsinsight import __version__
from tsinsight.evaluation.measures import WHERE_IT_RUNS, name_metric
from tsinsight.evaluation.plan import Plan, describe_budget
from tsinsight.evaluation.protocols import CV, GROUPS, RESAMPLE, SPLIT
from tsinsight.evaluation.results import Row, Settings
from tsinsight.neighbors.measures.dtw import DTW
from tsinsight.neighbors.on_series import MetricOnSeries
from tsinsight.tables.text import Table


def _class_name(code: type) -> str:
    return code.__qualname__ if code.__module__.startswith("tsinsight.") else f"{code.__module__}.{code.__qualname__}"


def describe(value: object) -> object:
    """A setting as JSON, for people to read. Whether two runs are the same is for `fingerprint` to say."""
    if isinstance(value, MetricOnSeries):
        value = value.argument
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    if inspect.isclass(value) or inspect.isfunction(value):
        return {"class": f"{value.__module__}.{value.__qualname__}"}
    if hasattr(value, "get_params"):
        return {"class": _class_name(type(value)), "settings": describe(value.get_params(deep=False))}
    return {"class": _class_name(type(value))}


def describe_run(plan: Plan, on_cluster: bool) -> Settings:
    name = plan.protocol.name
    if not isinstance(name, str):  # Python's own repr holds an address, which no second run shares
        name = " ".join(repr(name).split()) if " at 0x" not in repr(name) else type(name).__name__
    return {
        "protocol": describe(vars(plan.protocol) | {"name": name}),
        "metric": describe(next(iter(plan.metrics.values()))),
        "metrics": describe(plan.metrics),
        "selectors": [describe(vars(entry)) for entry in plan.entries],
        "classifiers": [{"name": name, "classifier": describe(model)} for name, model in plan.classifiers.items()],
        "on_cluster": on_cluster,
        "tsinsight": __version__,
    }


def _name_version_1_metric(described: Settings) -> str:
    given = described.get("settings", {})
    return name_metric(MetricOnSeries(DTW(given.get("window"), given.get("normalize", False))))


def _own_metric(described: Settings | None) -> Settings | None:
    """Of one of our estimators, or else of the selector inside it."""
    given = (described or {}).get("settings", {})
    if isinstance(metric := given.get("metric"), dict):
        return metric
    return _own_metric(given["selector"]) if isinstance(given.get("selector"), dict) else None


def from_version_1(settings: Settings, rows: list[Row]) -> Settings:
    """It knew one DTW a run. Each of `rows` gets its measure and its protocol."""
    selectors = {entry["name"]: _own_metric(entry["selector"]) for entry in settings["selectors"]}
    classifiers = {entry["name"]: _own_metric(entry["classifier"]) for entry in settings["classifiers"]}
    for row in rows:
        metric = classifiers.get(row["classifier"]) or selectors.get(row["selector"]) or settings["metric"]
        row.update(measure=_name_version_1_metric(metric), protocol=settings["protocol"]["name"])
    return settings | {"metrics": {_name_version_1_metric(settings["metric"]): settings["metric"]}}


def settings_tables(settings: Settings) -> list[Table]:
    if not settings:
        return []
    protocol = settings["protocol"]
    protocols = {
        CV: f"{protocol['folds']}-fold cross-validation, with any groups kept whole",
        SPLIT: "the dataset's own split",
        RESAMPLE: "stratified resamples; resample 0 is the dataset's own split",
        GROUPS: "one group left out at a time",
    }
    rows = [
        ["protocol", protocols.get(protocol["name"], protocol["name"])],
        ["repeats", str(protocol["repeats"])],
        ["seed", str(protocol["seed"])],
        ["label noise", describe_budget(protocol["label_noise"])],
    ]
    measures = [
        [name, parameter, str(value)]
        for name, metric in settings["metrics"].items()
        for parameter, value in {"class": metric["class"], **metric.get("settings", {})}.items()
        if parameter not in WHERE_IT_RUNS
    ]
    return [
        Table("Settings", ["setting", "value"], rows, text_columns=2),
        Table("Measures; a method with one of its own keeps that", ["measure", "parameter", "value"], measures, 3),
    ]
