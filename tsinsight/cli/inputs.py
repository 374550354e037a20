"""What DATA stands for, and the checks of output paths against it."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from tsinsight.cli.options import parse_window
from tsinsight.cli.terminal import note
from tsinsight.distances.measures.dtw import DTW
from tsinsight.io.datasets.lookup import Dataset, load_dataset, locate_dataset
from tsinsight.io.formats.npz import read_npz
from tsinsight.io.labels import align_labels
from tsinsight.io.output import check_output
from tsinsight.io.reading import read_labels, read_matrix, read_queries
from tsinsight.support.arguments import DEFAULT_WINDOW


def or_example(data: str | None) -> str:
    if data is None:
        note("No DATA given, so this runs on Trace, which comes with tslearn. Nothing is downloaded.")
    return "Trace" if data is None else data


def read_one_split(
    data: str, data_dir: Path | None, reading: dict[str, Any], *, test: bool = False, length: int | None = None
) -> tuple[str, Any, Any, tuple[Path, ...]]:
    """The name, series, labels (or None) and files of DATA: a file, or else a dataset's training or test split."""
    location = locate_dataset(data, data_dir=data_dir)
    file = location.files[-1 if test else 0]
    if file.suffix.lower() == ".npz" and "X_train" in read_npz(file):
        dataset = load_dataset(file, missing=reading["missing"])
        X, y = (
            (dataset.X_test, dataset.y_test)
            if test and dataset.X_test is not None
            else (dataset.X_train, dataset.y_train)
        )
        return location.name, X, None if reading["label_column"] is None else y, location.files
    return location.name, *read_queries(file, **reading, length=length), location.files


def read_precomputed(data: str | None, labels: Path | None) -> tuple[str, Any, Any, tuple[Path, ...]]:
    if data is None:
        raise ValueError("--precomputed needs DATA, a file with the distance matrix.")
    matrix, y = read_matrix(data)
    if labels:
        y = read_labels(labels, len(matrix))
        if len(y) != len(matrix):
            raise ValueError(f"{labels} has {len(y):,} labels, but {data} has {len(matrix):,} rows.")
    return Path(data).stem, matrix, y, (Path(data), *([labels] if labels else []))


def read_query_matrix(path: str | Path, reading: dict[str, Any], columns: int) -> tuple[Any, Any]:
    """Distances from queries to the training series, and the queries' labels if the file has them."""
    if Path(path).suffix.lower() in (".npy", ".npz"):
        return read_matrix(path)
    return read_queries(path, **reading, length=columns)


def read_training(
    data: str | None, data_dir: Path | None, reading: dict[str, Any], precomputed: bool, labels: Path | None
) -> Dataset:
    if not precomputed:
        return load_dataset(or_example(data), data_dir=data_dir, **reading)
    name, matrix, y, files = read_precomputed(data, labels)
    if y is None:
        raise ValueError(f"{data} holds no labels. Give them with --labels FILE.")
    return Dataset(name, matrix, y, files=files)


def doubt_foreign_labels(classes: Any, y: Any, source: object) -> None:
    known, given = align_labels(classes, y)
    if set(known.tolist()).isdisjoint(given.tolist()):
        note(
            f"Note: no label in {source} is a class of the training set (the first is {given.tolist()[0]!r}), so the "
            "accuracy is 0. If the wrong column was read as labels, use --label-column NAME, or none."
        )


def build_metric(
    precomputed: bool, labels: Path | None, window: str, normalize: bool, jobs: int, dask: str | None = None
) -> DTW | str:
    if labels and not precomputed:
        raise ValueError("--labels goes with --precomputed. For a file of series, choose a --label-column.")
    if precomputed and (normalize or dask or window != DEFAULT_WINDOW):
        raise ValueError("--window, --normalize and --dask need series, and --precomputed gives only distances.")
    return "precomputed" if precomputed else DTW(parse_window(window), normalize, jobs, dask=dask)


def check_outputs(outputs: Iterable[tuple[Path | None, Collection[str]]], inputs: Iterable[Path]) -> None:
    """Each path that was given, with the suffixes that it may have."""
    inputs, seen = list(inputs), set()
    for path, suffixes in outputs:
        if path is not None:
            if (real := os.path.realpath(check_output(path, inputs=inputs, suffixes=suffixes))) in seen:
                raise ValueError(f"Two results would be written to {path}. Give each a file of its own.")
            seen.add(real)
