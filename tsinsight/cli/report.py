"""`tsinsight report` ranks the rows of a result folder, and writes their tables and plots."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.terminal import note, print_json, print_table

if TYPE_CHECKING:
    import pandas as pd

    from tsinsight.evaluation.summary import Summary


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
    plot_format: shared.PlotFormat = None,
    as_json: shared.Json = False,
) -> None:
    """Rank and test the results of a comparison, and redraw its tables and plots. Nothing is run."""
    from tsinsight.evaluation.report import Report
    from tsinsight.evaluation.results import load_results
    from tsinsight.plotting.canvas import can_plot
    from tsinsight.plotting.comparison import plot_comparison

    suffixes = shared.plot_suffixes(plot_format)
    results = load_results(folder)
    chosen = _choose_rows(results, selector=methods, classifier=classifiers, budget=keep, repeat=repeat)
    found = Report.of(chosen, shared.parse_list(by), scoring, _choose_published(published, rivals))
    target = _prepare_target(folder, out, published, suffixes)
    found.write_tables(target)
    for suffix in suffixes if can_plot() else []:
        plot_comparison(found, target, suffix)
    if as_json:
        print_json({"rankings": [_as_json(summary) for _, summary in found.parts]})
    else:
        for table in found.tables():
            print_table(table)
    if failures := results.attrs["failures"]:
        note(f"These datasets had failed, and are left out: {', '.join(failures)}.")
    if can_plot():
        note(f"Wrote summary.md, summary.tex, table.tex and four plots to {target}.")
    else:
        note(f"Wrote summary.md, summary.tex, table.tex to {target}. Plots need the extra [plot].")


def _require_known(asked: list[str], known: list[str], owner: object, what: str) -> None:
    if unknown := [name for name in asked if name not in known]:
        raise ValueError(f"There is no {what} {unknown[0]!r} in {owner}. Choose from {', '.join(known)}.")


def _choose_rows(results: "pd.DataFrame", **wanted: list[str] | None) -> "pd.DataFrame":
    """Keep the rows whose value in each named column is among the wanted ones."""
    from tsinsight.evaluation.plan import OWN_SIZE, WHOLE_SET, describe_budget

    for column, texts in wanted.items():
        if names := shared.parse_list(texts):
            if column == "budget":
                names = [describe_budget(shared.parse_amount(name)) for name in names]
            values = results[column].astype(str)
            _require_known(names, list(values.unique()), "the results", column)
            if column == "budget":
                names += [WHOLE_SET, OWN_SIZE]
            results = results[values.isin(names)]
    return results


def _choose_published(published: Path | None, rivals: list[str] | None) -> "pd.DataFrame | None":
    from tsinsight.evaluation.summary import read_published

    names = shared.parse_list(rivals)
    if published is None:
        if names:
            raise ValueError("--rivals chooses among the columns of a table. Give that with --published FILE.")
        return None
    table = read_published(published)
    _require_known(names, list(table.columns), published, "column")
    return table[names] if names else table


def _prepare_target(folder: Path, out: Path | None, published: Path | None, suffixes: list[str]) -> Path:
    from tsinsight.evaluation.results import MANIFEST, REPORTS, folder_of, refuse_foreign_reports
    from tsinsight.io.output import check_output

    source = folder_of(folder)
    target = source if out is None else out.expanduser()
    if (target / MANIFEST).exists() and not target.samefile(source):
        raise ValueError(f"{target} holds the results of another run, and its own reports. Choose another folder.")
    if target.exists() and not target.is_dir():
        raise NotADirectoryError(f"{target} is a file, but the reports need a folder.")
    target.mkdir(parents=True, exist_ok=True)
    for name in REPORTS:
        check_output(target / name, inputs=[published] if published else [])
    refuse_foreign_reports(target, suffixes)
    return target


def _as_json(summary: "Summary") -> dict[str, object]:
    return {
        "title": summary.title,
        "scoring": summary.scoring,
        "scores": summary.scores.to_dict("index"),
        "means": summary.means.to_dict(),
        "ranks": summary.ranks.to_dict(),
        "kept": summary.kept.to_dict(),
        "friedman": None if math.isnan(summary.friedman.pvalue) else summary.friedman._asdict(),
        "tests": summary.tests.to_dict("records"),
        "notes": summary.notes,
    }
