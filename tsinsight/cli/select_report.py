"""What `tsinsight select` prints. The text is made from the JSON object, so the two agree."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tsinsight.cli.terminal import describe_distance, print_table
from tsinsight.experiments.plan import describe_budget, settings_named
from tsinsight.experiments.reduction import Evaluation, Reduction
from tsinsight.reports.tables import Table, format_seconds, printable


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
            "curve": curve,
        }
    return {
        "dataset": job.dataset.name,
        "method": method,
        "score": setting("criterion"),
        "keep": setting("keep"),
        "min_per_class": setting("min_per_class"),
        "seed": seed,
        "refined": selection.moved is not None,
        "precomputed": elastic is None,
        "normalize": elastic is not None and elastic.bound.view.normalize,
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
        "test_size": 0 if job.dataset.y_test is None else len(job.dataset.y_test),
        "results": list(map(asdict, results)),
    }


def show(report: dict[str, Any]) -> None:
    if report["budget_search"]:
        _show_search(report["budget_search"])
    share, seconds = report["kept"] / report["total"], format_seconds(report["select_seconds"])
    name = printable(report["dataset"])
    print(f"{name}: kept {report['kept']:,} of {report['total']:,} series ({share:.1%}) in {seconds}.")
    if report["length"]:
        print(f"The longest series has {report['length']:,} step(s).")
    names = [name for name in ("method", "score", "keep", "min_per_class", "seed") if report[name] is not None]
    settings = ", ".join(f"{name.replace('_', '-')} {report[name]}" for name in names)
    print(f"Settings: {settings}; {describe_distance(report['precomputed'], report['radius'], report['normalize'])}.")
    if report["radius"] != report["full_radius"]:
        full_set = describe_distance(False, report["full_radius"], report["normalize"])
        print(f"The method learned that radius. The full set uses {full_set}.")
    if report["refined"]:
        print("Refined: the prototypes were moved, and are no longer rows of the training set.")
    print()
    rows = [[str(row["label"]), f"{row['total']:,}", f"{row['kept']:,}"] for row in report["classes"]]
    print_table(Table("Kept per class", ["class", "series", "kept"], rows))
    if report["results"]:
        full = {row["classifier"]: row["seconds"] for row in report["results"] if row["training_set"] == "full"}
        rows = [
            [
                row["classifier"],
                row["training_set"],
                f"{row['accuracy']:.4f}",
                format_seconds(row["seconds"]),
                f"{full[row['classifier']] / row['seconds']:.1f}x",
            ]
            for row in report["results"]
        ]
        header = ["classifier", "training set", "accuracy", "predict", "speed-up"]
        print_table(Table(f"On {report['test_size']:,} test series", header, rows, text_columns=2))


def _show_search(search: dict[str, Any]) -> None:
    rows = [
        [
            point["keep"],
            f"{point['accuracy']:.4f}",
            f"{100 * point['loss']:.2f}",
            "chosen" * (point["keep"] == search["keep"]),
        ]
        for point in search["curve"]
    ]
    rows.append(["100%", f"{search['full_accuracy']:.4f}", "0.00", ""])
    title = f"Cross-validated on the training set; {search['max_loss'].removesuffix('%')} point(s) may be lost"
    print_table(Table(title, ["keep", "accuracy", "points lost", ""], rows))
    if search["keep"] is None:
        print(f"No budget qualifies: each loses more than {search['max_loss']}, so the whole set is kept.\n")
