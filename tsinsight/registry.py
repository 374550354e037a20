"""The names that methods go by on the command line. It imports none of them, so help stays quick."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

SELECTORS: dict[str, tuple[str, dict[str, Any]]] = {
    "insight": ("Insight", {}),
    "insight-good": ("Insight", {"criterion": "good"}),
    "insight-relative": ("Insight", {"criterion": "relative"}),
    "insight-xi": ("Insight", {"criterion": "xi"}),
    "margin": ("MarginSelector", {}),
    "medoids": ("MedoidSelector", {}),
    "random": ("RandomSelector", {}),
    "fastaward": ("FastAward", {}),
    "fastaward-all": ("FastAward", {"voters": "all"}),
    "naive-rank": ("NaiveRank", {}),
    "naive-rank-all": ("NaiveRank", {"voters": "all"}),
    "cnn": ("CondensedNN", {}),
    "enn": ("EditedNN", {}),
    "drop3": ("Drop3", {}),
    "icf": ("Icf", {}),
    "ib3": ("Ib3", {}),
}
CLASSIFIERS: dict[str, tuple[str, dict[str, Any]]] = {
    "1nn": ("NeighborsClassifier", {}),
    "knn": ("NeighborsClassifier", {"k": 5}),
    "centrality": ("CentralityClassifier", {}),
    "hw-knn": ("HubnessClassifier", {"voting": "hw-knn"}),
    "hfnn": ("HubnessClassifier", {"voting": "hfnn"}),
    "hfnn-weighted": ("HubnessClassifier", {"voting": "hfnn", "weighted": True}),
    "nhbnn": ("HubnessClassifier", {"voting": "nhbnn"}),
    "hiknn": ("HubnessClassifier", {"voting": "hiknn"}),
}
DEFAULT_CLASSIFIERS = ("1nn", "centrality")
REFINED = "refined-"


def _build(name: str, known: dict[str, tuple[str, dict[str, Any]]], what: str) -> Any:
    if name in known:
        class_name, settings = known[name]
        return getattr(import_module("tsinsight"), class_name)(**settings)
    module, _, class_name = name.partition(":")
    if not (module and class_name):
        raise ValueError(f"There is no {what} {name!r}. Choose from {', '.join(known)}, or give module:Class.")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return getattr(import_module(module), class_name)()
    except (ImportError, AttributeError, TypeError) as error:
        raise ValueError(f"The {what} {name} cannot be built: {error}") from None


def build_selector(name: str) -> Any:
    if name.startswith(REFINED):
        return import_module("tsinsight").Refined(build_selector(name.removeprefix(REFINED)))
    return _build(name, SELECTORS, "method")


def build_classifiers(names: Iterable[str], k: int | None = None) -> dict[str, Any]:
    """`k` applies to those of our classifiers that let several neighbours vote."""
    classifiers = {name: _build(name, CLASSIFIERS, "classifier") for name in names}
    if k is not None:
        if not (voting := classifiers.keys() & CLASSIFIERS.keys() - DEFAULT_CLASSIFIERS):
            raise ValueError("-k applies to knn and the hubness-aware classifiers, and none of them is chosen.")
        for name in voting:
            classifiers[name].set_params(k=k)
    return classifiers
