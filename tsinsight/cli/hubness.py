"""`tsinsight hubness` prints, writes and draws how often each series is a neighbour."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, describe_distance, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_json, print_table
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import PLOT_SUFFIXES
from tsinsight.tables.text import Table

_WORST = 10


@reads()
@measures
def hubness(
    data: shared.Data = None,
    k: Annotated[
        list[str] | None, Option("-k", help="The neighbours counted; several as 1,5,10.  [default: 5]")
    ] = None,
    out: Annotated[Path | None, Option(help="Write N, GN and BN of every series: .csv.")] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the GN distribution and the top hubs, at the largest k: .png, .pdf or .svg.")
    ] = None,
    precomputed: shared.Precomputed = False,
    data_dir: shared.DataDir = None,
    jobs: shared.Jobs = -1,
    as_json: shared.Json = False,
    *,
    measuring: MetricOptions,
    reading: ReadOptions,
) -> None:
    """Measure hubness, and list the bad hubs. For wrong labels, use check."""
    from tsinsight.cli import inputs
    from tsinsight.neighbors.base import as_series, describe_metric
    from tsinsight.neighbors.hubness import hubness_at
    from tsinsight.plotting import canvas
    from tsinsight.support.arguments import check_count

    metric = measuring.precomputed() if precomputed else measuring.one(jobs)
    ks = sorted({check_count(shared.parse_amount(text), "k") for text in shared.parse_list(k) or ["5"]})
    if precomputed:
        name, X, y, files = inputs.read_precomputed(data, reading)
    else:
        name, X, y, files = inputs.read_one_split(inputs.or_example(data), data_dir, reading)
    inputs.check_outputs([(out, [".csv"]), (plot, PLOT_SUFFIXES)], files)
    if plot:
        canvas.require_matplotlib()

    distances, reports = hubness_at(X, y, ks, metric)
    measured = describe_metric(distances)
    if as_json:
        print_json(
            {"dataset": name, "total": len(X), "metric": measured, "reports": [vars(report) for report in reports]}
        )
    else:
        _show(f"{name}: {len(X):,} series; {describe_distance(measured, distances.radius)}", reports, y)
    if out:
        _write_counts(out, reports, y)
        note(f"Wrote the counts to {out}.")
    if plot:
        from tsinsight.plotting.series import plot_hubness

        plot_hubness(plot, reports[-1], None if precomputed else as_series(distances.queries()), y)
        note(f"Wrote the plot to {plot}.")


def _show(title: str, reports: list[Any], y: Any) -> None:
    rows = [
        [str(report.k), f"{report.skewness:.3f}", f"{report.robin_hood:.3f}", str(report.occurrences.max())]
        + [
            "-" if share is None else f"{share:.1%}"
            for share in (report.hub_share, report.antihub_share, report.bad_share)
        ]
        for report in reports
    ]
    print_table(
        Table(title, ["k", "skewness", "Robin Hood", "largest N", "hubs", "anti-hubs", "bad occurrences"], rows)
    )
    for report in reports if y is not None else []:
        rows = [
            [str(cell) for cell in (row, y[row], report.occurrences[row], report.good[row], report.bad[row])]
            for row in report.bad_hubs[:_WORST]
        ]
        if rows:
            title = f"The worst of {len(report.bad_hubs):,} bad hubs at k = {report.k}; rows count from 0"
            print_table(Table(title, ["row", "label", "N", "GN", "BN"], rows, text_columns=2))
        else:
            print(f"No bad hubs at k = {report.k}.\n")


def _write_counts(path: Path, reports: list[Any], y: Any) -> None:
    import pandas as pd

    from tsinsight.io.output import write_text
    from tsinsight.tables.csv import csv_report

    columns = {"row": range(len(reports[0].occurrences)), "label": y}
    for report in reports:
        columns |= {f"N_{report.k}": report.occurrences, f"GN_{report.k}": report.good, f"BN_{report.k}": report.bad}
    write_text(path, csv_report(pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})))
