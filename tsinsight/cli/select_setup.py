"""From the options of `tsinsight select` to its selector, classifiers and test split."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.cli.inputs import with_test_file
from tsinsight.cli.options import parse_amount
from tsinsight.deploy.export.header import PRECISIONS
from tsinsight.deploy.sizing import parse_size
from tsinsight.evaluation.plan import settings_named, with_setting
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.options import ReadOptions
from tsinsight.registry import CLASSIFIERS, REFINED, build_selector
from tsinsight.support.arguments import check_choice


def configure_selector(method: str, score: str | None, keep: str | None, refine: bool, floor: int, seed: int) -> Any:
    selector = build_selector(REFINED.name + method if refine and not method.startswith(REFINED.name) else method)
    for flag, name, value in (("--score", "criterion", score), ("--keep", "keep", keep and parse_amount(keep))):
        if value is not None:
            if not settings_named(selector, name):
                reason = "it finds its own size" if name == "keep" else "only INSIGHT has scores to choose from"
                raise ValueError(f"{flag} does not apply to the method {method}: {reason}.")
            selector = with_setting(selector, name, value)
    return with_setting(with_setting(selector, "min_per_class", floor), "random_state", seed)


def size_limit(
    max_size: str | None, precision: str | None, precomputed: bool, rivals: Mapping[str, object]
) -> tuple[int, str] | None:
    """The bytes and the precision. `rivals` are the options that would set what the size is to choose."""
    if max_size is None:
        if precision is not None:
            raise ValueError("--export-precision goes with --max-size. The header itself is written by export.")
        return None
    if precomputed:
        raise ValueError("--max-size is that of the exported model, and one on a precomputed matrix has no export.")
    for flag, value in rivals.items():
        if value is not None:
            raise ValueError(f"--max-size chooses how large the model is, so leave out {flag}.")
    return parse_size(max_size), check_choice(precision or "float32", "--export-precision", PRECISIONS)


def weigh_classes(class_weight: str | None, *methods: Any) -> None:
    """Set it, in place, on each of the selectors and classifiers that takes it."""
    if class_weight is None:
        return
    takers = [(method, paths) for method in methods if (paths := settings_named(method, "class_weight"))]
    if not takers:
        raise ValueError("--class-weight applies to the classifier parts, and to methods that take --keep.")
    for method, paths in takers:
        method.set_params(**dict.fromkeys(paths, class_weight))


def with_metric(classifiers: dict[str, Any], metric: Any) -> dict[str, PrototypeClassifier[Any]]:
    if not classifiers.keys() <= CLASSIFIERS.keys():
        raise ValueError("select works with tsinsight's own classifiers. Others can be measured with compare.")
    return {name: classifier.set_params(metric=metric) for name, classifier in classifiers.items()}


def with_test_split(
    dataset: Dataset, test: Path | None, reading: ReadOptions, precomputed: bool, evaluate: bool
) -> Dataset:
    if not evaluate:
        return replace(dataset, X_test=None, y_test=None, groups_test=None)
    return dataset if test is None else with_test_file(dataset, test, reading, precomputed)
