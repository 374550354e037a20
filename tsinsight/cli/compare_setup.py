"""From the options of `tsinsight compare` to its selectors and classifiers."""

from collections import Counter
from typing import Any

from sklearn.base import clone

from tsinsight.cli.options import parse_list
from tsinsight.cli.select_setup import weigh_classes
from tsinsight.evaluation.plan import FULL, RANDOM, settings_named
from tsinsight.registry import DEFAULT_CLASSIFIERS, build_classifiers, build_selector


def _named(items: list[str]) -> dict[str, str]:
    """Each item is a method, or NAME=method."""
    pairs = [(item.partition("=")[0].strip(), item.rpartition("=")[2].strip()) for item in items]
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} methods are named {name!r}, so their results could not be told apart.")
    return dict(pairs)


def _seeded(method: Any) -> Any:
    """Other libraries draw anew on each run by default, but --seed promises to seed every draw."""
    unseeded = [path for path, seed in settings_named(method, "random_state").items() if seed is None]
    return clone(method).set_params(**dict.fromkeys(unseeded, 0)) if unseeded else method


def build_methods(
    methods: list[str] | None,
    classifiers: list[str] | None,
    k: int | None,
    boost: int | None,
    max_features: int | None,
    class_weight: str | None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    chosen = _named(parse_list(methods) or ["insight"])
    selectors = {name: _seeded(build_selector(method)) for name, method in chosen.items() if method != FULL}
    chosen = _named(parse_list(classifiers) or list(DEFAULT_CLASSIFIERS))
    built = build_classifiers(chosen.values(), k, max_features=max_features, boost=boost)
    models = {name: _seeded(built[method]) for name, method in chosen.items()}
    if class_weight is not None and any(settings_named(method, "class_weight") for method in selectors.values()):
        selectors.setdefault(RANDOM, build_selector(RANDOM))  # the yardstick gets the same help
    weigh_classes(class_weight, *selectors.values(), *models.values())
    return selectors, models
