from pathlib import Path
from typing import Annotated

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, measures
from tsinsight.cli.reading_options import reads
from tsinsight.io.options import PartlyLabelledOptions, ReadOptions


@reads()
@measures
def cluster(
    data: shared.Data = None,
    n_clusters: Annotated[int, Option(min=1, help="How many clusters to find.")] = 3,
    method: Annotated[
        str, Option(help="ghpc or k-hubs, whose centres are series of DATA; or ghpkm, whose centres are means.")
    ] = "ghpc",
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
    """Group series around their hubs. It needs no labels."""
    from tsinsight.cli import cluster_report, inputs
    from tsinsight.cli.terminal import note, print_json
    from tsinsight.clustering.hub_clustering import HubClustering
    from tsinsight.io.content import Content
    from tsinsight.io.partly_labelled import given_texts, read_partly_labelled
    from tsinsight.plotting import canvas

    metric = measuring.precomputed(dask) if precomputed else measuring.one(jobs, dask)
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
    inputs.check_outputs([(out, [".csv"]), (plot, canvas.SUFFIXES)], files)
    if plot:
        canvas.require_matplotlib()

    clustering = HubClustering(n_clusters, method, metric=metric, random_state=seed)
    partition = clustering.__tsinsight_cluster__(content.X)
    report = cluster_report.gather(name, method, partition, labels)
    if as_json:
        print_json(report)
    else:
        cluster_report.show(report, partition, labels)
    if out:
        cluster_report.write_rows(out, partition, labels, content)
        note(f"Wrote the clusters to {out}.")
    if plot:
        cluster_report.draw(plot, partition, content)
        note(f"Wrote the plot to {plot}.")
