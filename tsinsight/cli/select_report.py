"""`tsinsight select` prints and writes its results here. The text is made from the JSON object, so the two agree."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsinsight.cli.inputs import check_outputs
from tsinsight.cli.metric_options import describe_distance
from tsinsight.cli.subsets import SubsetFile
from tsinsight.cli.terminal import describe_estimate, describe_size, note, print_table, recall_table
from tsinsight.data.series import to_user_layout
from tsinsight.deploy.model_file import model_bytes, save_model
from tsinsight.evaluation.plan import describe_budget
from tsinsight.evaluation.selection_run import REDUCED, HoldoutResult, SelectionRun
from tsinsight.evaluation.validation import TEST, Validation
from tsinsight.io.content import Content
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.output import write_text
from tsinsight.io.writing import SERIES_SUFFIXES
from tsinsight.neighbors.base import Ability, as_series, describe_metric
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.plotting import canvas
from tsinsight.plotting.confusion import plot_confusion
from tsinsight.plotting.series import plot_prototypes
from tsinsight.selection.base import settings_named
from tsinsight.support.arguments import PLOT_SUFFIXES
from tsinsight.tables.csv import csv_report
from tsinsight.tables.text import Table, format_seconds, format_size, printable

_MUCH_LOST = 0.05


def gather(
    run: SelectionRun, method: str, validation: Validation | None, results: list[HoldoutResult]
) -> dict[str, Any]:
    def setting(name: str) -> Any:
        return next(iter(settings_named(run.selector, name).values()), None)

    selection, labels = run.selection, run.training.labels
    index = selection.index
    kept = np.bincount(selection.codes, minlength=len(labels.classes))
    search = None
    if run.search:
        max_loss, found = run.search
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
        "dataset": run.dataset.name,
        "method": method,
        "score": setting("criterion"),
        "keep": setting("keep"),
        "min_per_class": setting("min_per_class"),
        "class_weight": setting("class_weight"),
        "seed": run.seed,
        "refined": selection.moved is not None,
        "precomputed": not index.has_series,
        "normalize": index.has_series and index.preprocessor.normalize,
        "metric": describe_metric(index),
        "radius": selection.index.radius,
        "full_radius": run.training.index.radius,
        "total": len(labels.codes),
        "length": index.series.longest if index.has_series else None,
        "kept": len(selection.rows),
        "indices": selection.rows,
        "classes": [
            {"label": label, "total": total, "kept": count}
            for label, total, count in zip(labels.classes.tolist(), labels.sizes.tolist(), kept.tolist(), strict=True)
        ],
        "search_recall": index.recall,
        "select_seconds": run.seconds,
        "budget_search": search,
        "size_search": run.size_search and asdict(run.size_search),
        **(validation.describe() if validation else {"estimate": None}),
        "test_size": len(validation.tested) if validation and validation.kind == TEST else 0,
        "subset_alone": run.alone,
        "results": list(map(_describe, results)),
        "classifier": run.chosen,
        "model_bytes": _model_bytes(run, results),
        "hint": _hint(run, method, results),
    }


def _model_bytes(run: SelectionRun, results: list[HoldoutResult]) -> int | None:
    """Return None for a model that was never fitted, since that may take long."""
    if run.model is not None:
        return model_bytes(run.model)
    sizes = {(result.classifier, result.training_set): result.model_bytes for result in results}
    return sizes.get((run.chosen, REDUCED))


def _describe(result: HoldoutResult) -> dict[str, object]:
    return {
        "training_set": result.training_set,
        "classifier": result.classifier,
        "accuracy": result.predictions.accuracy,
        "balanced_accuracy": result.predictions.balanced_accuracy,
        "recalls": result.predictions.recalls(),
        "model_bytes": result.model_bytes,
        "seconds": result.seconds,
    }


def _hint(run: SelectionRun, method: str, results: list[HoldoutResult]) -> str | None:
    """Name the options that have not been tried yet, if the reduced set has lost much accuracy."""
    predictions = {result.training_set: result.predictions for result in results if result.classifier == run.chosen}
    if not predictions:
        return None
    lost = predictions["full"].accuracy - predictions["reduced"].accuracy
    lost_balanced = predictions["full"].balanced_accuracy - predictions["reduced"].balanced_accuracy
    if max(lost, lost_balanced) <= _MUCH_LOST:
        return None
    hits_rare_classes = lost_balanced > lost + _MUCH_LOST or lost <= _MUCH_LOST
    metric, has_budget = run.training.metric, bool(settings_named(run.selector, "keep"))
    can_balance = None in settings_named(run.selector, "class_weight").values()
    # The parts distance has no export and no warping, and the parts classifier gains nothing by it.
    needs_warping = run.size_search is not None or run.selection.moved is not None or "fastaward" in method
    can_use_parts = isinstance(metric, ElasticMetric) and not needs_warping and run.chosen != "parts"
    untried = {
        "--class-weight balanced": hits_rare_classes and can_balance,
        "--classifier parts": Ability.FIXED in metric.abilities and run.chosen != "parts",
        "--measure parts": can_use_parts,
        "--method margin": "margin" not in method,
        "--refine": Ability.PATHS in metric.abilities and run.selection.moved is None,
        "a larger --max-size": run.size_search is not None,
        "a larger --keep": has_budget and run.size_search is None,
        "--max-loss 1%": has_budget and run.search is None and run.size_search is None,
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
        print(describe_size(found))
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
    title, *notes = describe_estimate(report)
    if report["subset_alone"]:
        notes.append("The reduced and the random set each train the classifier alone.")
    if any(row["training_set"] == "model" for row in results):
        notes.append("The saved model learns from the other series too.")
    print_table(Table(title, header, rows, text_columns=2, notes=tuple(notes)))
    chosen = {row["training_set"]: row["recalls"] for row in results if row["classifier"] == report["classifier"]}
    print_table(recall_table(f"Recall per class of {report['classifier']}; balanced accuracy is its mean", chosen))


def _show_search(search: dict[str, Any]) -> None:
    scoring = search["scoring"]
    rows = [
        [
            point["keep"],
            f"{point[scoring]:.4f}",
            f"{100 * point['loss']:.2f}",
            "chosen" if point["keep"] == search["keep"] else "",
        ]
        for point in search["curve"]
    ]
    rows.append(["100%", f"{search[f'full_{scoring}']:.4f}", "0.00", ""])
    whole = f", with its {search['groups']:,} groups kept whole" if search["groups"] else ""
    title = f"Cross-validated on the training set{whole}; {search['max_loss'].removesuffix('%')} point(s) may be lost"
    print_table(Table(title, ["keep", scoring.replace("_", " "), "points lost", ""], rows))
    if search["keep"] is None:
        print(f"No budget qualifies: each loses more than {search['max_loss']}, so the whole set is kept.\n")


def _subset_file(path: Path, dataset: Dataset) -> SubsetFile:
    content = Content(
        dataset.X_train,
        dataset.y_train,
        dataset.groups_train,
        dataset.channel_names,
        origins=dataset.origins_train,
        sample_rate=dataset.sample_rate,
        is_inferred=None if dataset.is_inferred_train is None else np.asarray(dataset.is_inferred_train),
    )
    return SubsetFile(path, content)


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    model: Path | None
    scores: Path | None
    plot: Path | None
    confusion: Path | None

    def check(self, dataset: Dataset, test: Path | None, precomputed: bool) -> None:
        if precomputed and (self.out or self.plot):
            raise ValueError("--out and --plot need series. With --precomputed, --scores FILE lists the kept rows.")
        paths = [
            (self.out, SERIES_SUFFIXES),
            (self.model, [".npz"]),
            (self.scores, [".csv"]),
            (self.plot, PLOT_SUFFIXES),
            (self.confusion, PLOT_SUFFIXES),
        ]
        check_outputs(paths, [*dataset.files, *([test] if test else [])])
        if self.out:
            _subset_file(self.out, dataset).check()
        if self.plot or self.confusion:
            canvas.require_matplotlib()

    def write(self, run: SelectionRun) -> None:
        selection, labels = run.selection, run.training.labels
        if self.out:
            dataset, rows = run.dataset, selection.rows
            if selection.moved is not None and (rows < 0).any():  # new series, which stem from no one row
                X, y = to_user_layout(selection.moved.values), labels.classes[selection.codes]
                dataset = Dataset("", X, y, channel_names=dataset.channel_names, sample_rate=dataset.sample_rate)
                rows = np.arange(len(rows))
            _subset_file(self.out, dataset).write(rows, selection.moved)
        if self.model:
            save_model(run.fit_model(), self.model)
        if self.scores:
            rows = np.arange(len(labels.codes))
            table = {"row": rows, "label": labels.classes[labels.codes], "score": selection.scores_or_flags()}
            write_text(
                self.scores, csv_report(pd.DataFrame({**table, "kept": np.isin(rows, selection.rows).astype(int)}))
            )
        if self.plot:
            drawn = selection.index.preprocessor.apply(selection.prototypes())
            moved, names = selection.moved is not None, run.dataset.channel_names
            plot_prototypes(
                self.plot, as_series(selection.index.queries()), labels, drawn, selection.codes, moved, names or ()
            )

    def draw_confusion(self, run: SelectionRun, results: list[HoldoutResult]) -> None:
        if self.confusion:
            predictions = {(result.classifier, result.training_set): result.predictions for result in results}
            title = f"{run.dataset.name}: {run.chosen} on {len(run.selection.rows):,} prototypes"
            plot_confusion(self.confusion, predictions[run.chosen, "reduced"], title)

    def announce(self, run: SelectionRun) -> None:
        reduced = "the reduced set" if run.selection.moved is None else "the refined prototypes"
        for path, what in (
            (self.out, reduced),
            (self.model, f"the {run.chosen} model"),
            (self.scores, "the scores"),
            (self.plot, "the plot"),
            (self.confusion, "the confusion matrix"),
        ):
            if path:
                note(f"Wrote {what} to {path}.")
