"""Each method has a row here, which the public names, the commands, the model file and the contract tests read.

It imports none of the methods, so that help stays quick.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Method:
    name: str  # on the command line
    home: str  # module:Class, within the package
    settings: Mapping[str, object] = field(default_factory=dict)
    stored_as: str = ""  # a classifier's name in model files, if it is not `name`

    @property
    def class_name(self) -> str:
        return self.home.partition(":")[2]

    @property
    def module(self) -> str:
        return f"tsinsight.{self.home.partition(':')[0]}"

    def load(self) -> type[Any]:
        return getattr(import_module(self.module), self.class_name)

    def build(self, **settings: object) -> Any:
        return self.load()(**{**self.settings, **settings})


def _by_name(*methods: Method) -> dict[str, Method]:
    return {method.name: method for method in methods}


SELECTORS = _by_name(
    Method("insight", "selection.insight:Insight"),
    Method("insight-good", "selection.insight:Insight", {"criterion": "good"}),
    Method("insight-relative", "selection.insight:Insight", {"criterion": "relative"}),
    Method("insight-xi", "selection.insight:Insight", {"criterion": "xi"}),
    Method("margin", "selection.margin:MarginSelector"),
    Method("medoids", "selection.medoids:MedoidSelector"),
    Method("random", "selection.stratified:RandomSelector"),
    Method("fastaward", "selection.fast_award:FastAward"),
    Method("fastaward-all", "selection.fast_award:FastAward", {"voters": "all"}),
    Method("naive-rank", "selection.naive_rank:NaiveRank"),
    Method("naive-rank-all", "selection.naive_rank:NaiveRank", {"voters": "all"}),
    Method("cnn", "selection.condensed:CondensedNN"),
    Method("enn", "selection.edited:EditedNN"),
    Method("drop3", "selection.drop3:Drop3"),
    Method("icf", "selection.icf:Icf"),
    Method("ib3", "selection.ib3:Ib3"),
)
REFINED = Method("refined-", "selection.refined:Refined")  # goes before another selector's name
CLASSIFIERS = _by_name(
    Method("1nn", "classification.neighbors:NeighborsClassifier", stored_as="neighbors"),
    Method("knn", "classification.neighbors:NeighborsClassifier", {"k": "auto"}, "neighbors"),
    Method("centrality", "classification.centrality:CentralityClassifier"),
    Method("hw-knn", "classification.hubness_aware:HubnessClassifier", {"voting": "hw-knn"}, "hubness"),
    Method("hfnn", "classification.hubness_aware:HubnessClassifier", {"voting": "hfnn"}, "hubness"),
    Method(
        "hfnn-weighted",
        "classification.hubness_aware:HubnessClassifier",
        {"voting": "hfnn", "weighted": True},
        "hubness",
    ),
    Method("nhbnn", "classification.hubness_aware:HubnessClassifier", {"voting": "nhbnn"}, "hubness"),
    Method("hiknn", "classification.hubness_aware:HubnessClassifier", {"voting": "hiknn"}, "hubness"),
    Method("parts", "classification.parts:PartsClassifier"),
)
DEFAULT_CLASSIFIERS = ("1nn", "centrality")
_BOOSTABLE = [name for name, method in CLASSIFIERS.items() if method.settings.get("voting") == "hfnn"]
MEASURES = _by_name(
    Method("dtw", "neighbors.measures.dtw:DTW"),
    Method("adtw", "neighbors.measures.adtw:ADTW"),
    Method("wdtw", "neighbors.measures.wdtw:WDTW"),
    Method("msm", "neighbors.measures.msm:MSM"),
    Method("twe", "neighbors.measures.twe:TWE"),
    Method("erp", "neighbors.measures.erp:ERP"),
)
METRICS = MEASURES | _by_name(Method("parts", "neighbors.parts_distance:PartsDistance"))  # the elastic ones, and that
METHODS = (*SELECTORS.values(), REFINED, *CLASSIFIERS.values(), *METRICS.values())
STORED_CLASSIFIERS = {method.stored_as or method.name: method for method in CLASSIFIERS.values()}


def measure_name(metric: type) -> str:
    """Return the name of a metric's class or, for a user's subclass, of the one that it inherits from."""
    names = {(method.module, method.class_name): name for name, method in METRICS.items()}
    homes = ((base.__module__, base.__name__) for base in metric.__mro__)
    return next(names[home] for home in homes if home in names)


def _build(name: str, known: Mapping[str, Method], what: str) -> Any:
    if name in known:
        return known[name].build()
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
    """Build one of ours by its name, or a user's own class, which may be anything."""
    if name.startswith(REFINED.name):
        return REFINED.build(selector=build_selector(name.removeprefix(REFINED.name)))
    return _build(name, SELECTORS, "method")


def build_classifiers(
    names: Iterable[str], k: int | None = None, *, max_features: int | None = None, boost: int | None = None
) -> dict[str, Any]:
    """`k` applies to those of our classifiers that let several neighbours vote. A setting that is None is not given."""
    classifiers = {name: _build(name, CLASSIFIERS, "classifier") for name in names}
    if k is not None:
        voting = [model for name, model in classifiers.items() if name in CLASSIFIERS and getattr(model, "k", 1) != 1]
        if not voting:
            raise ValueError("-k applies to knn and the hubness-aware classifiers, and none of them is chosen.")
        for model in voting:
            model.set_params(k=k)
    for setting, value, takers in ("max_features", max_features, ["parts"]), ("boost", boost, _BOOSTABLE):
        if value is None:
            continue
        if classifiers.keys().isdisjoint(takers):
            flag = setting.replace("_", "-")
            raise ValueError(f"--{flag} applies to the classifier {' or '.join(takers)}, which is not chosen.")
        for name in classifiers.keys() & takers:
            classifiers[name].set_params(**{setting: value})
    return classifiers
