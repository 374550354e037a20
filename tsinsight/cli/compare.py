"""`tsinsight compare` builds selectors and classifiers from its options, and compares them."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import BAD_INPUT, note, print_json, print_table
from tsinsight.io.options import ReadOptions
from tsinsight.registry import CLASSIFIERS, DEFAULT_CLASSIFIERS, SELECTORS, build_classifiers, build_selector


@reads()
@measures
def compare(
    data: Annotated[
        list[str] | None,
        Argument(help="Dataset names, folders or files. Without any: Trace, offline.", show_default=False),
    ] = None,
    suite: shared.Suite = None,
    methods: Annotated[
        list[str] | None,
        Option(
            help=f"Joined by commas: {', '.join(SELECTORS)}, your own module:Class, or refined-METHOD. "
            "The full set and random are always added.  [default: insight]"
        ),
    ] = None,
    classifiers: Annotated[
        list[str] | None,
        Option(
            help=f"Joined by commas: {', '.join(CLASSIFIERS)}, or any module:Class, such as one of aeon, sktime, pyts "
            "or tslearn. NAME=module:Class names it in the tables.  [default: 1nn,centrality]"
        ),
    ] = None,
    keep: Annotated[list[str] | None, Option(help="Budgets, joined by commas: 5%,10%,20%.  [default: 10%]")] = None,
    layout: Annotated[
        str | None,
        Option(
            help="How a classifier of an unknown library takes several channels: channels-first or channels-last.",
            rich_help_panel=shared.MODEL_PANEL,
        ),
    ] = None,
    k: shared.Neighbors = None,
    boost: shared.Boost = None,
    max_features: shared.MaxFeatures = None,
    class_weight: shared.ClassWeight = None,
    protocol: Annotated[
        str,
        Option(
            help="cv, cross-validation on the pooled splits, with any groups kept whole; split, the dataset's own; "
            "resample, that split and then stratified resamples, --repeats in all; or groups, one left out at a time."
        ),
    ] = "cv",
    folds: Annotated[int, Option(min=2, help="Folds of the cross-validation.")] = 10,
    repeats: Annotated[int, Option(min=1, help="Repeats, each with the next seed.")] = 1,
    label_noise: Annotated[str, Option(help="The share of training labels to flip (20%).")] = "0%",
    out: Annotated[
        Path | None, Option(help="A folder for results, tables and plots. A stopped run resumes from it.")
    ] = None,
    assume_unchanged: Annotated[
        bool, Option("--assume-unchanged", help="Resume with your own methods too: their code is that of the last run.")
    ] = False,
    plot_format: shared.PlotFormat = None,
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
    """Compare the accuracy and run time of selectors and classifiers over datasets."""
    from tsinsight.cli import inputs
    from tsinsight.evaluation.comparison import run_comparison
    from tsinsight.evaluation.plan import make_plan
    from tsinsight.evaluation.protocols import Protocol
    from tsinsight.evaluation.report import Report
    from tsinsight.evaluation.results import load_results, locked
    from tsinsight.plotting.canvas import can_plot
    from tsinsight.plotting.comparison import plot_comparison

    if strays := [name for name in data or [] if name in SELECTORS | CLASSIFIERS and not Path(name).exists()]:
        raise ValueError(f"{strays[0]} is read as a dataset. Join methods and classifiers by commas, without spaces.")
    suffixes = shared.plot_suffixes(plot_format)
    plan = make_plan(
        *_build_methods(methods, classifiers, k, boost, max_features, class_weight),
        [shared.parse_amount(text) for text in shared.parse_list(keep)],
        measuring.precomputed() if precomputed else measuring.several(jobs),
        Protocol(protocol, folds, repeats, seed, shared.parse_amount(label_noise)),
        layout,
    )
    names = shared.with_suite(data, suite)
    datasets: Sequence[object]
    if precomputed:
        files: Sequence[str | None] = names or (None,)
        datasets = [inputs.read_training(file, data_dir, reading, True) for file in files]
    else:
        datasets = names or [inputs.or_example(None)]
    results = run_comparison(datasets, plan, out, dask, assume_unchanged, note, data_dir=data_dir, **vars(reading))
    failures, report = results.attrs["failures"], Report.of(results)
    if out and can_plot():
        with locked(out.expanduser()):  # another run may have finished since, and the plots go with the folder's table
            current = Report.of(load_results(out))
            for suffix in suffixes:
                plot_comparison(current, out.expanduser(), suffix)
        note(f"Wrote results.csv, summary.md, summary.tex, table.tex and four plots to {out}.")
    elif out:
        note(f"Wrote results.csv, summary.md, summary.tex and table.tex to {out}. Plots need the extra [plot].")
    if as_json:
        print_json(
            {"results": json.loads(results.to_json(orient="records", double_precision=15)), "failures": failures}
        )
    else:
        for table in report.tables():
            print_table(table)
    if failures:
        note(f"{len(failures)} of {len(datasets)} datasets failed, and are left out: {', '.join(failures)}.")
        raise Exit(BAD_INPUT)


def _named(items: list[str]) -> dict[str, str]:
    """Each item is a method, or NAME=method."""
    pairs = [(item.partition("=")[0].strip(), item.rpartition("=")[2].strip()) for item in items]
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} methods are named {name!r}, so their results could not be told apart.")
    return dict(pairs)


def _seeded(method: Any) -> Any:
    """Other libraries draw anew on each run by default, but --seed promises to seed every draw."""
    from sklearn.base import clone

    from tsinsight.selection.base import settings_named

    unseeded = [path for path, seed in settings_named(method, "random_state").items() if seed is None]
    return clone(method).set_params(**dict.fromkeys(unseeded, 0)) if unseeded else method


def _build_methods(
    methods: list[str] | None,
    classifiers: list[str] | None,
    k: int | None,
    boost: int | None,
    max_features: int | None,
    class_weight: str | None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    from tsinsight.evaluation.plan import FULL, RANDOM
    from tsinsight.selection.base import settings_named

    chosen = _named(shared.parse_list(methods) or ["insight"])
    selectors = {name: _seeded(build_selector(method)) for name, method in chosen.items() if method != FULL}
    chosen = _named(shared.parse_list(classifiers) or list(DEFAULT_CLASSIFIERS))
    built = build_classifiers(chosen.values(), k, max_features=max_features, boost=boost)
    models = {name: _seeded(built[method]) for name, method in chosen.items()}
    if class_weight is not None and any(settings_named(method, "class_weight") for method in selectors.values()):
        selectors.setdefault(RANDOM, build_selector(RANDOM))  # the yardstick gets the same help
    shared.weigh_classes(class_weight, *selectors.values(), *models.values())
    return selectors, models
