from pathlib import Path
from typing import Annotated

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.classifier_options import Boost, ClassWeight, MaxFeatures
from tsinsight.cli.metric_options import MetricOptions, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.report_options import Confusion
from tsinsight.io.options import ReadOptions
from tsinsight.registry import CLASSIFIERS, DEFAULT_CLASSIFIERS, SELECTORS, build_classifiers


@reads()
@measures
def select(
    data: shared.Data = None,
    method: Annotated[str, Option(help=f"{', '.join(SELECTORS)}, or your own module:Class.")] = "insight",
    score: Annotated[str | None, Option(help="INSIGHT's score: good, relative or xi.  [default: relative]")] = None,
    keep: Annotated[str | None, Option(help="A count (20) or a share (10%).  [default: 10%]")] = None,
    max_loss: Annotated[
        str | None,
        Option(help="In place of --keep: find the smallest budget that loses at most this much accuracy (1%)."),
    ] = None,
    scoring: Annotated[str, Option(help="What --max-loss goes by: accuracy or balanced_accuracy.")] = "accuracy",
    max_size: Annotated[
        str | None,
        Option(help="Choose the budget, or for parts the features, so that the exported model fits this flash (20kB)."),
    ] = None,
    export_precision: Annotated[
        str | None, Option(help="The export that --max-size plans for: float32 or int16.  [default: float32]")
    ] = None,
    refine: Annotated[
        bool, Option("--refine", help="Move the kept series to classify better. They are then no longer rows of DATA.")
    ] = False,
    min_per_class: Annotated[int, Option(min=0, help="The fewest series that a class keeps.")] = 1,
    classifier: Annotated[
        str, Option(help=f"For --model and --max-loss, and evaluated too: {', '.join(CLASSIFIERS)}.")
    ] = "1nn",
    k: shared.Neighbors = None,
    boost: Boost = None,
    max_features: MaxFeatures = None,
    class_weight: ClassWeight = None,
    test: Annotated[Path | None, Option(help="A labelled test file, in place of the dataset's test split.")] = None,
    evaluate: Annotated[bool, Option(help="Classify the test split with the full and the reduced set.")] = True,
    out: Annotated[Path | None, Option(help="Write the reduced set: .tsv, .csv, .ts or .npz.")] = None,
    model: Annotated[Path | None, Option(help="Save the classifier on the reduced set: .npz.")] = None,
    scores: Annotated[
        Path | None, Option(help="Write each row's number, label, score and whether it is kept: .csv.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the prototypes over their classes: .png, .pdf or .svg.")] = None,
    confusion: Confusion = None,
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
    from tsinsight.cli import inputs, select_report, select_setup
    from tsinsight.cli.select_outputs import Outputs
    from tsinsight.cli.terminal import note, print_json
    from tsinsight.evaluation.reduction import Reduction
    from tsinsight.evaluation.scores import check_scoring

    metric = measuring.precomputed(dask) if precomputed else measuring.one(jobs, dask)
    if keep is not None and max_loss is not None:
        raise ValueError("--max-loss chooses the budget, so leave out --keep.")
    if check_scoring(scoring) != "accuracy" and max_loss is None:
        raise ValueError("--scoring says what --max-loss goes by. Both scores are shown anyway.")
    if test and not evaluate:
        raise ValueError("--test is used only to evaluate, so leave out --no-evaluate.")
    budget = {"--max-features": max_features} if classifier == "parts" else {"--keep": keep}
    size_limit = select_setup.size_limit(max_size, export_precision, precomputed, {"--max-loss": max_loss, **budget})
    selector = select_setup.configure_selector(method, score, keep, refine, min_per_class, seed)
    built = build_classifiers([*DEFAULT_CLASSIFIERS, classifier], k, max_features=max_features, boost=boost)
    select_setup.weigh_classes(class_weight, selector, *built.values())
    classifiers = select_setup.with_metric(built, metric)
    dataset = inputs.read_training(data, data_dir, reading, precomputed)
    outputs = Outputs(out, model, scores, plot, confusion)
    outputs.check(dataset, test, precomputed)
    dataset = select_setup.with_test_split(dataset, test, reading, precomputed, evaluate)
    if confusion and dataset.y_test is None:
        raise ValueError("--confusion needs a test split to evaluate on. Give one with --test FILE.")

    job = Reduction(dataset, selector, classifiers, classifier)
    if max_loss is not None:
        if isinstance(share := shared.parse_amount(max_loss), float) and 0 < share < 1:
            note(f"Note: --max-loss {share:g} means {100 * share:g} points. For {share:g} points, write {share:g}%.")
        job.search_budget(share, seed, scoring)
    if size_limit:
        job.select_within(*size_limit)
    else:
        job.select()
    outputs.write(job)
    results = job.evaluate()
    outputs.draw_confusion(job, results)
    report = select_report.gather(job, method, seed, results)
    if as_json:
        print_json(report)
    else:
        select_report.show(report)
    outputs.announce(job)
    if evaluate and dataset.y_test is None and not as_json:
        note("There is no test split, so accuracy is not shown. Give one with --test FILE, or use compare.")
