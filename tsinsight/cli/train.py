"""`tsinsight train` fits the parts classifier, saves it, and says how well it will do on new series."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import (
    command_line,
    describe_estimate,
    describe_size,
    flags_of,
    note,
    print_json,
    print_table,
    recall_table,
)
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import PLOT_SUFFIXES
from tsinsight.tables.text import format_seconds, format_size, printable

_USUAL_OUT = Path("model.npz")
_LONG_FIT = 2.0  # seconds


@reads()
def train(
    data: shared.Data = None,
    test: shared.Test = None,
    out: Annotated[Path | None, Option(help=f"Where the model is saved: .npz.  [default: {_USUAL_OUT}]")] = None,
    as_json: shared.Json = False,
    normalize: Annotated[
        bool, Option("--normalize", help="Z-normalise each series.", rich_help_panel=shared.MODEL_PANEL)
    ] = False,
    class_weight: shared.ClassWeight = None,
    max_features: shared.MaxFeatures = None,
    max_size: shared.MaxSize = None,
    max_instructions: Annotated[
        str | None,
        Option(
            help="Make the model so fast that a prediction takes at most so many on a Cortex-M4F (400k).",
            rich_help_panel=shared.MODEL_PANEL,
        ),
    ] = None,
    export_precision: shared.ExportPrecision = None,
    confusion: shared.Confusion = None,
    data_dir: shared.DataDir = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    *,
    reading: ReadOptions,
) -> None:
    """Train the most accurate model, save it, and estimate its accuracy."""
    from tsinsight.audit.findings import glance
    from tsinsight.classification.parts import PartsClassifier
    from tsinsight.cli import inputs
    from tsinsight.deploy.model_file import model_bytes, save_model
    from tsinsight.deploy.sizing import limit_parts, plan_export
    from tsinsight.evaluation.clock import Clock
    from tsinsight.evaluation.training_run import TrainingRun
    from tsinsight.evaluation.validation import NO_ESTIMATE
    from tsinsight.neighbors.estimator import as_metric
    from tsinsight.plotting.canvas import require_matplotlib
    from tsinsight.plotting.confusion import plot_confusion

    limits = shared.size_limit(max_size, max_instructions, export_precision, {"--max-features": max_features})
    metric = as_metric(None).with_settings(normalize=normalize, n_jobs=jobs, channels_first=False)
    model = PartsClassifier(max_features=max_features, class_weight=class_weight, metric=metric)
    model.check_settings(metric, None)
    if confusion:
        require_matplotlib()
    dataset = inputs.read_training(data, data_dir, reading, False)
    if test is not None:
        dataset = inputs.with_test_file(dataset, test, reading, False)
    path = out or _USUAL_OUT
    inputs.check_outputs([(path, [".npz"]), (confusion, PLOT_SUFFIXES)], [*dataset.files, *([test] if test else [])])
    if out is None:
        _refuse_foreign_file(path)
    run = TrainingRun(model, dataset, seed)
    if confusion and run.validation.has_too_few_labels:
        raise ValueError(f"--confusion needs an estimate. {NO_ESTIMATE}")

    if limits:
        limit_parts(model, run.training, limits)
    _, seconds = Clock().measure(run.fit)
    size_search = plan_export(model, limits) if limits else None
    save_model(model, path)
    if seconds > _LONG_FIT:
        note(f"The model is in {path}. Estimating its accuracy takes a few times as long; Ctrl-C keeps the model.")
    predictions = None if run.validation.has_too_few_labels else run.estimate()
    if confusion and predictions:
        plot_confusion(confusion, predictions, f"{dataset.name}: parts")
    report = {
        "dataset": dataset.name,
        "total": len(run.training.rows),
        "classes": model.classes_,
        "accuracy": predictions and predictions.accuracy,
        "balanced_accuracy": predictions and predictions.balanced_accuracy,
        "recalls": predictions and predictions.recalls(),
        **run.validation.describe(),
        "accuracy_with_leaked": predictions and run.accuracy_with_leaked(predictions),
        "model": str(path),
        "model_bytes": model_bytes(model),
        "features": model.n_part_features_,
        "fit_seconds": seconds,
        "size_search": size_search and asdict(size_search),
        "findings": glance(dataset, jobs),
        "accuracy_without_limits": run.estimate(is_limited=False).accuracy if limits and predictions else None,
        "next": command_line("export", path, []) if limits else _predict_command(path, reading),
    }
    if as_json:
        print_json(report)
    else:
        _show(report, command_line("check", data or "Trace", flags_of(reading), test=test, data_dir=data_dir))
    if confusion:
        note(f"Wrote the confusion matrix to {confusion}.")


def _refuse_foreign_file(path: Path) -> None:
    """The user did not name this file, so it is replaced only if it is a model."""
    from tsinsight.deploy.model_file import load_model

    if path.exists():
        try:
            load_model(path)
        except ValueError:
            raise ValueError(
                f"{path} is not a tsinsight model, and would be replaced. Name a file with --out."
            ) from None


def _predict_command(model: Path, reading: ReadOptions) -> str:
    # New data is likely to be laid out like DATA, but without its labels and groups.
    lacking: dict[str, Any] = {
        name: "auto" for name in ("label_column", "group_column") if getattr(reading, name) is not None
    }
    layout = replace(reading, labels=None, pattern=None, hop=None, **lacking)
    return command_line("predict", model, ["NEW_DATA", *flags_of(layout)])


def _show(report: dict[str, Any], check_command: str) -> None:
    from tsinsight.evaluation.validation import NO_ESTIMATE

    learned = f"{len(report['classes']):,} classes from {report['total']:,} series"
    print(printable(f"{report['dataset']}: learned {learned} in {format_seconds(report['fit_seconds'])}."))
    if report["accuracy"] is None:
        print(f"\n{NO_ESTIMATE}\n")
    else:
        _show_estimate(report)
    if report["size_search"]:
        print(describe_size(report["size_search"]))
    if (free := report["accuracy_without_limits"]) is not None:
        print(f"Without limits the accuracy is {free:.4f}, so they change it by {report['accuracy'] - free:+.4f}.")
    print(printable(f"Wrote the model, {format_size(report['model_bytes'])}, to {report['model']}."))
    if report["findings"]:
        counts = [f"{count:,} {issue}{'' if count == 1 else 's'}" for issue, count in report["findings"].items()]
        print(printable(f"A quick look suspects {', '.join(counts)}. For a full report: {check_command}"))
    print(printable(f"Next: {report['next']}"))


def _show_estimate(report: dict[str, Any]) -> None:
    how, *left_out = describe_estimate(report)
    print(f"\nAccuracy {report['accuracy']:.4f}, balanced accuracy {report['balanced_accuracy']:.4f}")
    print(f"{how}.", *left_out, sep="\n")
    if report["accuracy_with_leaked"] is not None:
        print(f"With the training series among them, the test split would give {report['accuracy_with_leaked']:.4f}.")
    print()
    print_table(recall_table("Recall per class; balanced accuracy is its mean", {"recall": report["recalls"]}))
