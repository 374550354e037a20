"""`tsinsight cluster` groups series, and prints, writes and draws the clusters."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, describe_distance, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_json, print_table
from tsinsight.io.options import PartlyLabelledOptions, ReadOptions
from tsinsight.support.arguments import PLOT_SUFFIXES
from tsinsight.tables.text import Table

if TYPE_CHECKING:
    from tsinsight.clustering.rounds import Partition
    from tsinsight.io.content import Content


@reads()
@measures
def cluster(
    data: shared.Data = None,
    n_clusters: Annotated[int, Option(min=1, help="How many clusters to find.")] = 3,
    method: Annotated[
        str,
        Option(
            help="k-means, on the parts; ghpc or k-hubs, around hubs; or ghpkm, around means under DTW. "
            "auto is k-means, or ghpc under another measure."
        ),
    ] = "auto",
    out: Annotated[Path | None, Option(help="Write each row's cluster, and its distance to the centre: .csv.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the centres over their clusters: .png, .pdf or .svg.")] = None,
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
    """Group series, and show a real one for each cluster. It needs no labels."""
    from tsinsight.cli import inputs
    from tsinsight.clustering.hub_clustering import HubClustering
    from tsinsight.io.content import Content
    from tsinsight.io.partly_labelled import given_texts, read_partly_labelled
    from tsinsight.plotting import canvas

    default = "dtw" if method == "ghpkm" else "parts"
    metric = measuring.precomputed(dask) if precomputed else measuring.one(jobs, dask, default)
    if precomputed and plot:
        raise ValueError("--plot draws series, and --precomputed gives only distances.")
    if precomputed:
        name, X, y, files = inputs.read_precomputed(data, PartlyLabelledOptions(**vars(reading)))
        content = Content(X, y)
        labels = given_texts(content)
    else:
        label_file = reading.labels if isinstance(reading.labels, Path) else None
        partly = read_partly_labelled(inputs.or_example(data), data_dir, reading, label_file, None)
        name, content, labels, files = partly.name, partly.content, partly.texts, partly.files
    inputs.check_outputs([(out, [".csv"]), (plot, PLOT_SUFFIXES)], files)
    if plot:
        canvas.require_matplotlib()

    clustering = HubClustering(n_clusters, method, metric=metric, random_state=seed)
    partition = clustering.fit(content.X).partition_
    report = _gather(name, clustering.method_, partition, labels)
    if as_json:
        print_json(report)
    else:
        _show(report, partition, labels)
    if out:
        _write_rows(out, partition, labels, content)
        note(f"Wrote the clusters to {out}.")
    if plot:
        _draw(plot, partition, content)
        note(f"Wrote the plot to {plot}.")


def _agreement(labels: list[str], partition: "Partition") -> float | None:
    from sklearn.metrics import adjusted_rand_score

    given = [row for row, label in enumerate(labels) if label]
    if len(given) < 2:
        return None
    return adjusted_rand_score([labels[row] for row in given], partition.clusters[given])


def _gather(name: str, method: str, partition: "Partition", labels: list[str]) -> dict[str, Any]:
    """Build the JSON object. `labels` has "" for a series without one, and serves only to score the clusters."""
    from tsinsight.neighbors.base import describe_metric

    return {
        "dataset": name,
        "total": len(partition.clusters),
        "method": method,
        "metric": describe_metric(partition.centres),
        "clusters": partition.clusters,
        "centre_rows": [None if row < 0 else row for row in partition.rows.tolist()],
        "inertia": partition.inertia,
        "adjusted_rand_index": _agreement(labels, partition),
    }


def _commonest(labels: list[str]) -> list[str]:
    """Return the commonest label, and its share of those that are given."""
    counts = Counter(filter(None, labels))
    if not counts:
        return ["-", "-"]
    label, count = counts.most_common(1)[0]
    return [label, f"{count / counts.total():.0%}"]


def _show(report: dict[str, Any], partition: "Partition", labels: list[str]) -> None:
    has_labels, rows = any(labels), []
    for cluster, (centre, members) in enumerate(zip(report["centre_rows"], partition.members(), strict=True)):
        spread = f"{partition.distances[members].mean():.4g}"
        cells = [str(cluster), f"{len(members):,}", "a mean" if centre is None else f"row {centre}", spread]
        rows.append(cells + _commonest([labels[row] for row in members]) if has_labels else cells)
    header = ["cluster", "series", "centre", "mean distance"]
    if has_labels:
        header += ["commonest label", "its share"]
    distance = describe_distance(report["metric"], partition.centres.radius)
    print_table(Table(f"{report['dataset']}: {report['total']:,} series; {distance}; {report['method']}", header, rows))
    if (agreement := report["adjusted_rand_index"]) is not None:
        print(f"Adjusted Rand index against the labels: {agreement:.3f} (0 is chance, 1 a match).")


def _write_rows(path: Path, partition: "Partition", labels: list[str], content: "Content") -> None:
    import numpy as np
    import pandas as pd

    from tsinsight.io.output import write_text
    from tsinsight.tables.csv import csv_report

    rows = np.arange(len(labels))
    columns: dict[str, object] = {"row": rows, "cluster": partition.clusters, "distance": partition.distances}
    if any(labels):
        columns["label"] = labels
    if content.origins:
        columns |= content.origins.columns(rows)
    write_text(path, csv_report(pd.DataFrame(columns)))


def _draw(path: Path, partition: "Partition", content: "Content") -> None:
    """Draw the series as the metric sees them, since that is what grouped them."""
    from tsinsight.plotting.series import plot_centres

    centres, preprocessor = partition.centres.series, partition.centres.preprocessor
    series = preprocessor.apply(preprocessor.read(content.X))
    plot_centres(path, series, partition.clusters, preprocessor.apply(centres), content.channel_names or ())
