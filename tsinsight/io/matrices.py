"""Reads precomputed distance matrices."""

import numpy as np

from tsinsight.data.column_names import is_label_name
from tsinsight.data.matrices import CONDENSED_ADVICE, SPARSE_ADVICE, filled_half
from tsinsight.data.series import Floats
from tsinsight.io.cells import is_fraction, is_number, is_text
from tsinsight.io.formats.arrays import as_vector, real_numbers
from tsinsight.io.formats.npz import read_npy, read_npz
from tsinsight.io.label_files import label_rows, label_texts_of
from tsinsight.io.labels import LabelArray, counts_rows, label_texts, parse_labels
from tsinsight.io.options import ReadOptions
from tsinsight.io.sources import Source
from tsinsight.io.text import PathLike, format_of, list_names
from tsinsight.support.notes import warn

_NO_OPTIONS = ReadOptions()


def read_labels(path: PathLike, count: int, options: ReadOptions = _NO_OPTIONS) -> LabelArray:
    """Read what should be `count` labels: an .npy array, or one a line."""
    texts = label_texts_of(source := Source.of(path), label_rows(source, options.encoding), [count], None)
    if "" in texts and not options.is_partly_labelled:
        raise ValueError(f"{path}: the label is missing for series {texts.index('')}.")
    return parse_labels(texts)


def _read_text_matrix(source: Source, options: ReadOptions) -> tuple[Floats, LabelArray | None]:
    """The shape shows what is no distance: a row too many is a header, and columns too many are an index or labels."""
    from tsinsight.io.table.text import Text

    text = Text(source, options)
    top, *below = (row.cells for row in text.rows)
    lines, widths = zip(*((row.line, len(row.cells)) for row in text.all_rows()), strict=True)
    size, has_header = len(lines) - 1, options.header
    if has_header is None and below:
        is_numbered = counts_rows(top[-size:]) and len(top) == size + (not is_number(top[0]))
        is_named = (not top[0] and below[-1][0]) or 2 * sum(map(is_text, top[1:])) >= len(top) > 1
        lacks_label = not top[0] and len(top) == size + 2 and all(map(is_number, top[1:]))
        lacks_label = lacks_label and (any(map(is_fraction, top)) or top[2:3] == below[0][1:2])
        has_header = bool(is_numbered or is_named) and not lacks_label
    start = int(bool(has_header and below))
    if len(set(widths[start:])) > 1 and list(np.diff(widths[start:])) != [1] * (size - start):  # a triangle will do
        row = next(row for row in range(start, size + 1) if widths[row] != widths[start])
        raise ValueError(f"{source.path}, line {lines[row]}: this row has {widths[row]} cells, not {widths[start]}.")
    table = text.table(text.rows[start:], top + [""] * (max(widths) - len(top)) if start else None)

    names, width, first, extra = table.names, table.width, table[0], table.width - len(table)
    start, stop, label = 0, width, None
    ends_in_label = names and is_label_name(names[-1]) and names[-1] not in first.texts and not is_label_name(names[0])
    if ends_in_label and extra > 0:
        start, stop, label = extra - 1, width - 1, width - 1
    elif extra == 2 and names and not names[0]:
        start, label = 2, 1
    elif extra == 1 and not first.has_fractions:
        is_index = not first.repeats and (not names[0] if names else first.counts_rows)
        start, label = 1, None if is_index else 0
    elif extra and first.kind == "text":
        raise ValueError(f"{table.path} has {len(table)} rows of {width - 1} distances, but a square matrix is needed.")
    tags = table.tags(label, "label")
    return table.numbers(range(start, stop)), parse_labels(tags.texts) if tags else None


def _read_stored_matrix(source: Source, options: ReadOptions) -> tuple[Floats, LabelArray | None]:
    path = source.path
    arrays = read_npz(source) if format_of(path) == ".npz" else {"D": read_npy(source)}
    if "D" not in arrays:
        advice = f" It is a sparse matrix. {SPARSE_ADVICE}" if {"format", "shape", "data"} <= set(arrays) else ""
        raise ValueError(f"{path} has no array named D; it holds {list_names([*arrays])}.{advice}")
    matrix = real_numbers(arrays["D"], f"The matrix in {path}")
    if matrix.ndim != 2:
        advice = CONDENSED_ADVICE if matrix.ndim == 1 else ""
        raise ValueError(f"{path} holds an array of shape {matrix.shape}, not a matrix. {advice}".strip())
    if "y" not in arrays:
        return matrix, None
    labels = parse_labels(label_texts(as_vector(arrays["y"]), f"y in {path}", options.is_partly_labelled))
    if len(labels) != len(matrix):
        raise ValueError(f"{path} has {len(labels)} labels in y for {len(matrix)} series.")
    return matrix, labels


def read_matrix(
    path: PathLike, options: ReadOptions = _NO_OPTIONS, *, is_square: bool = True
) -> tuple[Floats, LabelArray | None]:
    """Read a distance matrix and its labels, if it has any.

    The file is an .npy array, an .npz file with D and perhaps y, or delimited text, in which labels are one extra
    column. The caller checks the matrix's shape, and that its entries are distances.
    """
    source = Source.of(path)
    is_stored = format_of(source.path) in (".npy", ".npz")
    matrix, labels = _read_stored_matrix(source, options) if is_stored else _read_text_matrix(source, options)
    if is_square and not is_stored and min(matrix.shape) == 1 < max(matrix.shape):
        raise ValueError(f"{source.path} holds a single row or column of distances. {CONDENSED_ADVICE}")
    if is_square and (half := filled_half(matrix)):
        warn(f"{source.path} holds only the {half} triangle of the matrix, which is mirrored.")
        triangle = np.triu(matrix if half == "upper" else matrix.T, 1)
        matrix = triangle + triangle.T
    return matrix, labels
