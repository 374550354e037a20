"""What `tsinsight cluster` prints, writes and draws."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from tsinsight.cli.metric_options import describe_distance
from tsinsight.cli.terminal import print_table
from tsinsight.clustering.rounds import Partition
from tsinsight.io.content import Content
from tsinsight.io.output import write_text
from tsinsight.plotting.series import plot_centres
from tsinsight.tables.csv import csv_report
from tsinsight.tables.text import Table


def _agreement(labels: list[str], partition: Partition) -> float | None:
    given = [row for row, label in enumerate(labels) if label]
    if len(given) < 2:
        return None
    return adjusted_rand_score([labels[row] for row in given], partition.clusters[given])


def gather(name: str, method: str, partition: Partition, labels: list[str]) -> dict[str, Any]:
    """The JSON object. `labels` has "" for a series without one, and serves only to judge the clusters."""
    centres = partition.centres
    return {
        "dataset": name,
        "total": len(partition.clusters),
        "method": method,
        "metric": None if centres.series is None else centres.elastic().describe(),
        "clusters": partition.clusters,
        "centre_rows": [None if row < 0 else row for row in partition.rows.tolist()],
        "inertia": partition.inertia,
        "adjusted_rand_index": _agreement(labels, partition),
    }


def _commonest(labels: list[str]) -> list[str]:
    """The label, and its share of those that are given."""
    counts = Counter(filter(None, labels))
    if not counts:
        return ["-", "-"]
    label, count = counts.most_common(1)[0]
    return [label, f"{count / counts.total():.0%}"]


def show(report: dict[str, Any], partition: Partition, labels: list[str]) -> None:
    has_labels, rows = any(labels), []
    for cluster, (centre, members) in enumerate(zip(report["centre_rows"], partition.members(), strict=True)):
        spread = f"{partition.distances[members].mean():.4g}"
        cells = [str(cluster), f"{len(members):,}", "a mean" if centre is None else f"row {centre}", spread]
        rows.append(cells + _commonest([labels[row] for row in members]) if has_labels else cells)
    header = ["cluster", "series", "centre", "mean distance"] + ["commonest label", "its share"] * has_labels
    distance = describe_distance(report["metric"], partition.centres.radius)
    print_table(Table(f"{report['dataset']}: {report['total']:,} series; {distance}; {report['method']}", header, rows))
    if (agreement := report["adjusted_rand_index"]) is not None:
        print(f"Adjusted Rand index against the labels: {agreement:.3f} (0 is chance, 1 a match).")


def write_rows(path: Path, partition: Partition, labels: list[str], content: Content) -> None:
    rows = np.arange(len(labels))
    columns: dict[str, object] = {"row": rows, "cluster": partition.clusters, "distance": partition.distances}
    if any(labels):
        columns["label"] = labels
    if content.origins:
        columns |= content.origins.columns(rows)
    write_text(path, csv_report(pd.DataFrame(columns)))


def draw(path: Path, partition: Partition, content: Content) -> None:
    """As the metric sees the series, since that is what grouped them."""
    centres, view = partition.centres.series, partition.centres.elastic().view
    assert centres is not None
    series = view.apply(view.read(content.X))
    plot_centres(path, series, partition.clusters, view.apply(centres), content.channel_names or ())
