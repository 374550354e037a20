"""`tsinsight distances` writes a distance matrix."""

from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, describe_distance
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import print_json
from tsinsight.io.options import ReadOptions


@reads()
@shared.flag_group("measuring", MetricOptions, without=("search",))  # a matrix has every pair
def distances(
    out: Annotated[Path, Option(help="The .npy file to write.", show_default=False)],
    data: shared.Data = None,
    data_dir: shared.DataDir = None,
    jobs: shared.Jobs = -1,
    dask: shared.Dask = None,
    as_json: shared.Json = False,
    *,
    measuring: MetricOptions,
    reading: ReadOptions,
) -> None:
    """Write the distances among the series of a file, or of a dataset's training split."""
    import numpy as np

    from tsinsight.cli import inputs
    from tsinsight.data.labels import check_labels
    from tsinsight.io.output import atomic_path
    from tsinsight.neighbors.base import describe_metric
    from tsinsight.neighbors.estimator import as_metric
    from tsinsight.neighbors.functions import require_room_for_matrix

    metric = as_metric(measuring.one(jobs, dask))
    name, X, y, files = inputs.read_one_split(inputs.or_example(data), data_dir, reading)
    inputs.check_outputs([(out, [".npy"])], files)
    require_room_for_matrix(len(X), len(X))
    among = metric.fit_index(metric.check(X), None if y is None else check_labels(y, len(X)))
    matrix = among.matrix()
    with atomic_path(out) as temporary, temporary.open("wb") as stream:
        # Given a real file, NumPy writes past Python, and a failure loses its cause.
        np.save(SimpleNamespace(write=stream.write), matrix)
    measured = describe_metric(among)
    if as_json:
        settings = {"radius": among.radius, "normalize": measuring.normalize, "metric": measured}
        print_json({"dataset": name, "total": len(matrix), **settings, "out": str(out)})
    else:
        print(
            f"Wrote {len(matrix):,} x {len(matrix):,} distances to {out}: {describe_distance(measured, among.radius)}."
        )
