"""What `tsinsight select` prints. The text is made from the JSON object, so the two agree."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tsinsight.cli.metric_options import describe_distance
from tsinsight.cli.terminal import print_table
from tsinsight.evaluation.plan import describe_budget, settings_named
from tsinsight.evaluation.reduction import Evaluation, Reduction
from tsinsight.tables.text import Table, format_seconds, format_size, printable

_MUCH_LOST = 0.05


def gather(job: Reduction, method: str, seed: int, results: list[Evaluation]) -> dict[str, Any]:
    def setting(name: str) -> Any:
        return next(iter(settings_named(job.selector, name).values()), None)

    selection, labels = job.selection, job.training.labels
    elastic = selection.distances.elastic() if job.training.metric.is_on_series else None
    kept = np.bincount(selection.codes, minlength=len(labels.classes))
    search = None
    if job.search:
        max_loss, found = job.search
        curve = found.curve.to_dict("records")
        search = {
            "max_loss": describe_budget(max_loss),
            "keep": found.keep,
            "full_accuracy": found.full_accuracy,
            "full_balanced_accuracy": found.full_balanced_accuracy,
            "scoring": found.scoring,
            "groups": found.groups,
            "curve": curve,
        }
    return {
        "dataset": job.dataset.name,
        "method": method,
        "score": setting("criterion"),
        "keep": setting("keep"),
        "min_per_class": setting("min_per_class"),
        "class_weight": setting("class_weight"),
        "seed": seed,
        "refined": selection.moved is not None,
        "precomputed": elastic is None,
        "normalize": elastic is not None and elastic.bound.view.normalize,
        "metric": None if elastic is None else elastic.bound.describe(),
        "radius": selection.distances.radius,
        "full_radius": job.training.distances.radius,
        "total": len(labels.codes),
        "length": None if elastic is None else elastic.series.longest,
        "kept": len(selection.indices),
        "indices": selection.indices,
        "classes": [
            {"label": label, "total": total, "kept": count}
            for label, total, count in zip(labels.classes.tolist(), labels.sizes.tolist(), kept.tolist(), strict=True)
        ],
        "select_seconds": job.seconds,
        "budget_search": search,
        "size_search": job.size_search and asdict(job.size_search),
        "test_size": 0 if job.dataset.y_test is None else len(job.dataset.y_test),
        "results": list(map(_describe, results)),
        "classifier": job.chosen,
        "model_bytes": job.size(results),
        "hint": _hint(job, method, results),
    }


def _describe(result: Evaluation) -> dict[str, object]:
    return {
        "training_set": result.training_set,
        "classifier": result.classifier,
        "accuracy": result.outcome.accuracy,
        "balanced_accuracy": result.outcome.balanced_accuracy,
        "recalls": result.outcome.recalls(),
        "model_bytes": result.model_bytes,
        "seconds": result.seconds,
    }


def _hint(job: Reduction, method: str, results: list[Evaluation]) -> str | None:
    """If the reduction has cost much, the options that have not been tried yet."""
    outcomes = {result.training_set: result.outcome for result in results if result.classifier == job.chosen}
    if not outcomes:
        return None
    lost = outcomes["full"].accuracy - outcomes["reduced"].accuracy
    lost_balanced = outcomes["full"].balanced_accuracy - outcomes["reduced"].balanced_accuracy
    if max(lost, lost_balanced) <= _MUCH_LOST:
        return None
    hits_rare_classes = lost_balanced > lost + _MUCH_LOST or lost <= _MUCH_LOST
    metric, has_budget = job.training.metric, bool(settings_named(job.selector, "keep"))
    can_balance = None in settings_named(job.selector, "class_weight").values()
    untried = {
        "--class-weight balanced": hits_rare_classes and can_balance,
        "--classifier parts": metric.is_on_series and not metric.reduces_hubness and job.chosen != "parts",
        "--method margin": "margin" not in method,
        "--refine": metric.has_paths and job.selection.moved is None,
        "a larger --max-size": job.size_search is not None,
        "a larger --keep": has_budget and job.size_search is None,
        "--max-loss 1%": has_budget and job.search is None and job.size_search is None,
    }
    points, what = (lost_balanced, "balanced accuracy") if hits_rare_classes else (lost, "accuracy")
    *first, last = [option for option, applies in untried.items() if applies] or ["another --method"]
    options = f"{', '.join(first)} or {last}" if first else last
    return f"The reduced set loses {100 * points:.0f} points of {what}. Try {options}."


def show(report: dict[str, Any]) -> None:
    if report["budget_search"]:
        _show_search(report["budget_search"])
    share, seconds = report["kept"] / report["total"], format_seconds(report["select_seconds"])
    name = printable(report["dataset"])
    print(f"{name}: kept {report['kept']:,} of {report['total']:,} series ({share:.1%}) in {seconds}.")
    if report["length"]:
        print(f"The longest series has {report['length']:,} step(s).")
    names = ("method", "score", "keep", "min_per_class", "class_weight", "seed")
    settings = ", ".join(f"{name.replace('_', '-')} {report[name]}" for name in names if report[name] is not None)
    print(f"Settings: {settings}; {describe_distance(report['metric'], report['radius'])}.")
    if report["radius"] != report["full_radius"]:
        full_set = describe_distance(report["metric"], report["full_radius"])
        print(f"The method learned that radius. The full set uses {full_set}.")
    if report["metric"] and report["metric"]["hubness"] == "mutual-proximity":
        print(f"Under mutual proximity, a model keeps all {report['total']:,} training series, and measures to each.")
    if report["refined"]:
        print("Refined: the prototypes were moved, and are no longer rows of the training set.")
    print()
    rows = [[str(row["label"]), f"{row['total']:,}", f"{row['kept']:,}"] for row in report["classes"]]
    print_table(Table("Kept per class", ["class", "series", "kept"], rows))
    if report["results"]:
        _show_results(report)
    elif report["model_bytes"] is not None:
        print(f"The {report['classifier']} model takes {format_size(report['model_bytes'])}.")
    if found := report["size_search"]:
        print(
            f"With {found['setting'].replace('_', '-')} {found['count']}, export --precision {found['precision']} "
            f"gives {found['flash_bytes']:,} bytes of flash, code aside, of the {found['max_size']:,} allowed."
        )
    if report["hint"]:
        print(report["hint"])


def _show_results(report: dict[str, Any]) -> None:
    results = report["results"]
    full = {row["classifier"]: row["seconds"] for row in results if row["training_set"] == "full"}
    rows = [
        [
            row["classifier"],
            row["training_set"],
            f"{row['accuracy']:.4f}",
            f"{row['balanced_accuracy']:.4f}",
            format_size(row["model_bytes"]),
            format_seconds(row["seconds"]),
            f"{full[row['classifier']] / row['seconds']:.1f}x",
        ]
        for row in results
    ]
    header = ["classifier", "training set", "accuracy", "balanced", "model size", "predict", "speed-up"]
    print_table(Table(f"On {report['test_size']:,} test series", header, rows, text_columns=2))
    chosen = {row["training_set"]: row["recalls"] for row in results if row["classifier"] == report["classifier"]}
    print_table(recall_table(f"Recall per class of {report['classifier']}; balanced accuracy is its mean", chosen))


def recall_table(title: str, recalls: dict[str, list[dict[str, Any]]]) -> Table:
    """A column for each of `recalls`, which are on the same test series."""
    rows = [
        [str(same_class[0]["label"]), f"{same_class[0]['total']:,}", *(f"{row['recall']:.3f}" for row in same_class)]
        for same_class in zip(*recalls.values(), strict=True)
    ]
    return Table(title, ["class", "test series", *recalls], rows)


def _show_search(search: dict[str, Any]) -> None:
    scoring = search["scoring"]
    rows = [
        [
            point["keep"],
            f"{point[scoring]:.4f}",
            f"{100 * point['loss']:.2f}",
            "chosen" * (point["keep"] == search["keep"]),
        ]
        for point in search["curve"]
    ]
    rows.append(["100%", f"{search[f'full_{scoring}']:.4f}", "0.00", ""])
    whole = f", with its {search['groups']:,} groups kept whole" if search["groups"] else ""
    title = f"Cross-validated on the training set{whole}; {search['max_loss'].removesuffix('%')} point(s) may be lost"
    print_table(Table(title, ["keep", scoring.replace("_", " "), "points lost", ""], rows))
    if search["keep"] is None:
        print(f"No budget qualifies: each loses more than {search['max_loss']}, so the whole set is kept.\n")
