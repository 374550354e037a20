"""`tsinsight select` builds a selector and classifiers from its options, and runs them. select_report.py reports."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_json
from tsinsight.io.options import ReadOptions
from tsinsight.registry import CLASSIFIERS, DEFAULT_CLASSIFIERS, REFINED, SELECTORS, build_classifiers, build_selector

if TYPE_CHECKING:
    from tsinsight.classification.base import Classifier
    from tsinsight.io.datasets.lookup import Dataset

_METHOD = "Method options"


@reads()
@measures
def select(
    data: shared.Data = None,
    keep: Annotated[str | None, Option(help="A count (20) or a share (10%).  [default: 10%]")] = None,
    max_loss: Annotated[
        str | None,
        Option(help="In place of --keep: find the smallest budget that loses at most this much accuracy (1%)."),
    ] = None,
    method: Annotated[
        str, Option(help=f"{', '.join(SELECTORS)}, or your own module:Class. medoids and random need no labels.")
    ] = "insight",
    out: Annotated[Path | None, Option(help="Write the reduced set: .tsv, .csv, .ts or .npz.")] = None,
    scores: Annotated[
        Path | None, Option(help="Write each row's number, label, score and whether it is kept: .csv.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the prototypes over their classes: .png, .pdf or .svg.")] = None,
    score: Annotated[
        str | None, Option(help="INSIGHT's score: good, relative or xi.  [default: relative]", rich_help_panel=_METHOD)
    ] = None,
    refine: Annotated[
        bool,
        Option(
            "--refine",
            help="Move the kept series to classify better. They are then no longer rows of DATA.",
            rich_help_panel=_METHOD,
        ),
    ] = False,
    min_per_class: Annotated[
        int, Option(min=0, help="The fewest series that a class keeps.", rich_help_panel=_METHOD)
    ] = 1,
    scoring: Annotated[
        str, Option(help="What --max-loss goes by: accuracy or balanced_accuracy.", rich_help_panel=_METHOD)
    ] = "accuracy",
    test: shared.Test = None,
    evaluate: Annotated[bool, Option(help="Estimate the accuracy of the reduced, the full and a random set.")] = True,
    classifier: Annotated[
        str | None,
        Option(
            help=f"The one to evaluate, to save and for --max-loss: {', '.join(CLASSIFIERS)}.  "
            "[default: 1nn, with centrality beside it]",
            rich_help_panel=shared.MODEL_PANEL,
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="Save the classifier on the reduced set: .npz.", rich_help_panel=shared.MODEL_PANEL)
    ] = None,
    max_size: shared.MaxSize = None,
    export_precision: shared.ExportPrecision = None,
    k: shared.Neighbors = None,
    boost: shared.Boost = None,
    max_features: shared.MaxFeatures = None,
    class_weight: shared.ClassWeight = None,
    confusion: shared.Confusion = None,
    precomputed: shared.Precomputed = False,
    data_dir: shared.DataDir = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    dask: shared.Dask = None,
    as_json: shared.Json = False,
    *,
    measuring: MetricOptions,
    reading: ReadOptions,
) -> None:
    """Shrink a training set to prototypes, and show what that costs and saves."""
    from tsinsight.cli import inputs, select_report
    from tsinsight.cli.select_unlabelled import Unlabelled
    from tsinsight.evaluation.scores import check_scoring
    from tsinsight.evaluation.selection_run import SelectionRun
    from tsinsight.evaluation.validation import NO_ESTIMATE, plan_validation

    metric = measuring.precomputed(dask) if precomputed else measuring.one(jobs, dask)
    if keep is not None and max_loss is not None:
        raise ValueError("--max-loss chooses the budget, so leave out --keep.")
    if check_scoring(scoring) != "accuracy" and max_loss is None:
        raise ValueError("--scoring says what --max-loss goes by. Both scores are shown anyway.")
    if (test or confusion) and not evaluate:
        raise ValueError("--test and --confusion are used only to evaluate, so leave out --no-evaluate.")
    if precomputed and max_size is not None:
        raise ValueError("--max-size is that of the exported model, and one on a precomputed matrix has no export.")
    budget = {"--max-features": max_features} if classifier == "parts" else {"--keep": keep}
    size_limit = shared.size_limit(max_size, None, export_precision, {"--max-loss": max_loss, **budget})
    selector = _configure_selector(method, score, keep, refine, min_per_class, seed)
    names = DEFAULT_CLASSIFIERS if classifier is None else [classifier]
    chosen, built = names[0], build_classifiers(names, k, max_features=max_features, boost=boost)
    shared.weigh_classes(class_weight, selector, *built.values())
    classifiers = _with_metric(built, metric)
    outputs = select_report.Outputs(out, model, scores, plot, confusion)
    try:
        dataset = inputs.read_training(data, data_dir, reading, precomputed)
    except ValueError:
        wants_labels = any((max_loss, test, classifier, model, size_limit, class_weight, confusion))
        if data is None or wants_labels or getattr(selector, "needs_labels", True):
            raise
        if (unlabelled := Unlabelled.read(data, data_dir, reading, precomputed)) is None:
            raise
        unlabelled.select(selector.set_params(metric=metric), method, outputs, as_json)
        return
    outputs.check(dataset, test, precomputed)
    dataset = _with_test_split(dataset, test, reading, precomputed, evaluate)

    # The head of parts learns from every series, so only its figure from a subset alone says anything of that subset.
    alone = out is not None or (chosen == "parts" and not (model or size_limit))
    run = SelectionRun(dataset, selector, classifiers, chosen, alone, seed)
    validation = None
    if evaluate:
        try:
            validation = plan_validation(dataset, run.training.metric, seed)
        except ValueError as error:
            if confusion or dataset.X_test is not None:
                raise
            note(f"Note: the accuracy cannot be estimated. {error}")
    if validation and validation.has_too_few_labels:
        if confusion:
            raise ValueError(f"--confusion needs an estimate. {NO_ESTIMATE}")
        if max_loss is None:  # the search says so itself
            note(f"Note: {NO_ESTIMATE}")
        validation = None
    if validation and "centrality" in classifiers and run.trains_on_many(validation):
        if chosen == "centrality":
            run.training.index.load()
        else:
            del run.classifiers["centrality"]
            note("Note: centrality is left out, since it holds all series in memory. --classifier centrality runs it.")
    if (out or model or plot) and max_loss is None and not size_limit:
        run.require_room_for_kept()
    if max_loss is not None:
        if isinstance(share := shared.parse_amount(max_loss), float) and 0 < share < 1:
            note(f"Note: --max-loss {share:g} means {100 * share:g} points. For {share:g} points, write {share:g}%.")
        run.search_budget(share, scoring)
    if size_limit:
        run.select_within(size_limit)
    else:
        run.select()
    outputs.write(run)
    results = run.evaluate(validation) if validation else []
    outputs.draw_confusion(run, results)
    report = select_report.gather(run, method, validation, results)
    if as_json:
        print_json(report)
    else:
        select_report.show(report)
    outputs.announce(run)


def _configure_selector(method: str, score: str | None, keep: str | None, refine: bool, floor: int, seed: int) -> Any:
    from tsinsight.selection.base import settings_named, with_setting

    selector = build_selector(REFINED.name + method if refine and not method.startswith(REFINED.name) else method)
    for flag, name, value in (("--score", "criterion", score), ("--keep", "keep", keep and shared.parse_amount(keep))):
        if value is not None:
            if not settings_named(selector, name):
                reason = "it finds its own size" if name == "keep" else "only INSIGHT has scores to choose from"
                raise ValueError(f"{flag} does not apply to the method {method}: {reason}.")
            selector = with_setting(selector, name, value)
    return with_setting(with_setting(selector, "min_per_class", floor), "random_state", seed)


def _with_metric(classifiers: dict[str, Any], metric: Any) -> "dict[str, Classifier]":
    if not classifiers.keys() <= CLASSIFIERS.keys():
        raise ValueError("select works with tsinsight's own classifiers. Others can be measured with compare.")
    return {name: classifier.set_params(metric=metric) for name, classifier in classifiers.items()}


def _with_test_split(
    dataset: "Dataset", test: Path | None, reading: ReadOptions, precomputed: bool, evaluate: bool
) -> "Dataset":
    from tsinsight.cli import inputs

    if not evaluate:
        return replace(dataset, X_test=None, y_test=None, groups_test=None)
    return dataset if test is None else inputs.with_test_file(dataset, test, reading, precomputed)
