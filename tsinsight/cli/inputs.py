"""What DATA stands for, and the checks of output paths against it."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsinsight.cli.terminal import note
from tsinsight.data.labels import doubt_marker, find_marker, number_labels
from tsinsight.io.content import Content
from tsinsight.io.datasets.loading import read_dataset, read_split, with_test_split
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.labels import BLANK_MARKS, align_labels
from tsinsight.io.matrices import read_labels, read_matrix
from tsinsight.io.options import Context, ReadOptions
from tsinsight.io.output import check_output
from tsinsight.io.reading import LOG, for_test_split, read_content

_SERIES_OPTIONS = ("series_column", "time_column", "group_column", "channel_column", "transpose", "pattern", "cut")


def or_example(data: str | None) -> str:
    if data is None:
        note("No DATA given, so this runs on Trace, which comes with tslearn. Nothing is downloaded.")
    return "Trace" if data is None else data


def read_one_split(data: str, data_dir: Path | None, reading: ReadOptions) -> tuple[str, Any, Any, tuple[Path, ...]]:
    """The name, series, labels (or None) and files of DATA: a file, or else a dataset's training split."""
    name, content, files = read_split(data, data_dir, reading, Context(needs_labels=False))
    return name, content.X, content.y, files


def read_queries(
    data: str,
    data_dir: Path | None,
    reading: ReadOptions,
    length: int | None,
    channel_names: Sequence[str],
    sample_rate: float | None = None,
) -> tuple[Content, tuple[Path, ...]]:
    """A file, or else a dataset's test split, for a model of this length, these channels and this rate."""
    context = Context(
        needs_labels=False, length=length, channel_names=channel_names or None, sample_rate=sample_rate, is_test=True
    )
    _, content, files = read_split(data, data_dir, reading, context, test=True)
    return content, files


def _read_distances(path: str | Path, reading: ReadOptions, is_square: bool) -> tuple[Any, Any, tuple[Path, ...]]:
    matrix, y = read_matrix(path, reading, is_square=is_square)
    files = [Path(path)]
    if isinstance(labels := reading.labels, Path):
        y = read_labels(labels, len(matrix), reading)
        if len(y) != len(matrix):
            raise ValueError(f"{labels} has {len(y):,} labels, but {path} has {len(matrix):,} rows.")
        files.append(labels)
    marks = BLANK_MARKS if reading.is_partly_labelled else ()
    classes = "no labels" if y is None else f"{len(set(y.tolist()).difference(marks)):,} classes"
    LOG.info("Read %s: %s x %s distances, %s.", path, *(f"{size:,}" for size in matrix.shape), classes)
    return matrix, y, tuple(files)


def read_precomputed(data: str | None, reading: ReadOptions) -> tuple[str, Any, Any, tuple[Path, ...]]:
    if data is None:
        raise ValueError("--precomputed needs DATA, a file with the distance matrix.")
    reading.refuse([*_SERIES_OPTIONS, "columns"], "a distance matrix")
    return Path(data).stem, *_read_distances(data, reading, is_square=True)


def read_query_matrix(path: str | Path, reading: ReadOptions, columns: int) -> tuple[Any, Any]:
    """Distances from queries to the training series, and the queries' labels if the file has them."""
    reading.refuse(_SERIES_OPTIONS, "a distance matrix")
    if Path(path).suffix.lower() in (".npy", ".npz"):
        return _read_distances(path, reading, is_square=False)[:2]
    content = read_content(path, replace(reading, time_column=None), Context(needs_labels=False, length=columns))
    return content.X, content.y


def read_training(data: str | None, data_dir: Path | None, reading: ReadOptions, precomputed: bool) -> Dataset:
    if not precomputed:
        return read_dataset(or_example(data), data_dir, reading)
    name, matrix, y, files = read_precomputed(data, reading)
    if y is None:
        raise ValueError(f"{data} holds no labels. Give them with --labels FILE.")
    return Dataset(name, matrix, y, files=files)


def with_test_file(dataset: Dataset, test: Path, reading: ReadOptions, precomputed: bool) -> Dataset:
    """The dataset, with the series or distances of `test` as its test split."""
    if precomputed:
        content = Content(*read_query_matrix(test, replace(reading, labels=None), len(dataset.X_train)))
    else:
        context = Context(channel_names=dataset.channel_names, sample_rate=dataset.sample_rate, is_test=True)
        content = read_content(test, for_test_split(reading), context)
    if content.y is None:
        advice = "An .npz file can hold them as y, beside D." if precomputed else "To label it, use predict."
        raise ValueError(f"{test} has no labels, so it cannot measure accuracy. {advice}")
    doubt_foreign_labels(dataset.y_train, content.y, test)
    # The model keeps the training labels as they are, even beside test labels of another type.
    return replace(with_test_split(dataset, content, test), y_train=dataset.y_train, y_test=content.y)


def doubt_foreign_labels(classes: Any, y: Any, source: object) -> None:
    known, given = align_labels(classes, y)
    labels = number_labels(given, len(given))
    if find_marker(labels) not in known.tolist():
        doubt_marker(labels)
    if set(known.tolist()).isdisjoint(given.tolist()):
        note(
            f"Note: no label in {source} is a class of the training set (the first is {given.tolist()[0]!r}), so the "
            "accuracy is 0. If the wrong column was read as labels, use --label-column NAME, or none."
        )


def check_outputs(outputs: Iterable[tuple[Path | None, Collection[str]]], inputs: Iterable[Path]) -> None:
    """Each path that was given, with the suffixes that it may have."""
    inputs, seen = list(inputs), set()
    for path, suffixes in outputs:
        if path is not None:
            if (real := os.path.realpath(check_output(path, inputs=inputs, suffixes=suffixes))) in seen:
                raise ValueError(f"Two results would be written to {path}. Give each a file of its own.")
            seen.add(real)
