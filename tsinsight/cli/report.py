from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.report_options import PlotFormat, plot_suffixes
from tsinsight.cli.terminal import note, print_json, print_table


def report(
    folder: Annotated[Path, Argument(help="A result folder, from compare --out.")],
    by: Annotated[
        list[str] | None,
        Option(help="What to rank: selector, classifier, both or measure.  [default: selector; measure if several]"),
    ] = None,
    scoring: Annotated[str, Option(help="accuracy or balanced_accuracy.")] = "accuracy",
    published: Annotated[
        Path | None, Option(help="A CSV table of other methods' accuracies: a row a dataset, a column a method.")
    ] = None,
    rivals: Annotated[list[str] | None, Option(help="Only these columns of --published, joined by commas.")] = None,
    methods: Annotated[list[str] | None, Option(help="Only these selectors, such as full or insight.")] = None,
    classifiers: Annotated[list[str] | None, Option(help="Only these classifiers.")] = None,
    keep: Annotated[list[str] | None, Option(help="Only these budgets, and the selectors that have none.")] = None,
    repeat: Annotated[
        list[str] | None, Option(help="Only these repeats. Of resamples, 0 is the dataset's own split.")
    ] = None,
    out: Annotated[Path | None, Option(help="Write the tables and plots to this folder.  [default: FOLDER]")] = None,
    plot_format: PlotFormat = None,
    as_json: shared.Json = False,
) -> None:
    """Rank and test the results of a comparison, and redraw its tables and plots. Nothing is run."""
    from tsinsight.cli import report_setup
    from tsinsight.evaluation.report import Report
    from tsinsight.evaluation.store import load_results
    from tsinsight.plotting.canvas import can_plot
    from tsinsight.plotting.comparison import plot_comparison

    suffixes = plot_suffixes(plot_format)
    results = load_results(folder)
    chosen = report_setup.choose_rows(results, selector=methods, classifier=classifiers, budget=keep, repeat=repeat)
    found = Report.of(chosen, shared.parse_list(by), scoring, report_setup.choose_rivals(published, rivals))
    target = report_setup.prepare_target(folder, out, published)
    found.write_tables(target)
    for suffix in suffixes if can_plot() else []:
        plot_comparison(found, target, suffix)
    if as_json:
        print_json({"rankings": [report_setup.as_json(summary) for _, summary in found.parts]})
    else:
        for table in found.tables():
            print_table(table)
    if failures := results.attrs["failures"]:
        note(f"These datasets had failed, and are left out: {', '.join(failures)}.")
    plots = " and four plots" * can_plot()
    note(f"Wrote summary.md, summary.tex, table.tex{plots} to {target}.{' Plots need the extra [plot].' * (not plots)}")
