from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import DEFAULT_WINDOW


@reads()
def distances(
    out: Annotated[Path, Option(help="The .npy file to write.", show_default=False)],
    data: shared.Data = None,
    window: shared.Window = DEFAULT_WINDOW,
    normalize: shared.Normalize = False,
    data_dir: shared.DataDir = None,
    jobs: shared.Jobs = -1,
    dask: shared.Dask = None,
    as_json: shared.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write the DTW distances among the series of a file, or of a dataset's training split."""
    import numpy as np

    from tsinsight.cli import inputs
    from tsinsight.cli.terminal import describe_distance, print_json
    from tsinsight.data.labels import check_labels
    from tsinsight.distances.measures.dtw import DTW
    from tsinsight.io.output import atomic_path

    metric = DTW(shared.parse_window(window), normalize, jobs, dask=dask)
    name, X, y, files = inputs.read_one_split(inputs.or_example(data), data_dir, reading)
    inputs.check_outputs([(out, [".npy"])], files)
    bound = metric.bind(metric.check(X), None if y is None else check_labels(y, len(X)))
    matrix = bound.matrix()
    with atomic_path(out) as temporary, temporary.open("wb") as stream:
        # Given a real file, NumPy writes past Python, and a failure loses its cause.
        np.save(SimpleNamespace(write=stream.write), matrix)
    if as_json:
        print_json(
            {"dataset": name, "total": len(matrix), "radius": bound.radius, "normalize": normalize, "out": str(out)}
        )
    else:
        settings = describe_distance(False, bound.radius, normalize)
        print(f"Wrote {len(matrix):,} x {len(matrix):,} distances to {out}: {settings}.")
