"""Distances that the user brings as a matrix."""

from hashlib import blake2b
from typing import Any

import numpy as np

from tsinsight.data.containers import as_floats
from tsinsight.data.series import Floats, Indices
from tsinsight.distances.base import Distances, Reference
from tsinsight.engine.backends.cpu import new_lists
from tsinsight.engine.plain import keep_nearest
from tsinsight.support.tiles import split


def check_matrix(X: Any, columns: int | None = None) -> Floats:
    """A square matrix or, with `columns`, one with a column per training series."""
    matrix = as_floats(X, "The precomputed matrix")
    if matrix.ndim != 2:
        raise ValueError(f"A precomputed matrix has two axes, not shape {matrix.shape}. Reshape your data.")
    if not matrix.size:
        raise ValueError(
            f"The precomputed matrix is empty: 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    if not (matrix.min() >= 0 and matrix.max() < np.inf):
        row, column = divmod(int((~np.isfinite(matrix) | (matrix < 0)).argmax()), matrix.shape[1])
        raise ValueError(
            f"The precomputed matrix holds {matrix[row, column]} in row {row}, column {column}. "
            "Negative values in data, NaN and inf are not allowed."
        )
    if columns is None and matrix.shape[1] != len(matrix):
        raise ValueError(f"A precomputed matrix must be square, but its shape is {matrix.shape}.")
    if columns is not None and matrix.shape[1] != columns:
        raise ValueError(
            f"X has {matrix.shape[1]} features, but the model is expecting {columns} features as input: "
            f"a precomputed matrix of queries has {columns} columns, one per training series."
        )
    return matrix


class ColumnReference(Reference):
    """Queries are rows of distances to all `total` training series. Similarities are negated, which is exact."""

    def __init__(self, columns: Indices, total: int, similarity: bool = False) -> None:
        self.columns = columns
        self.total = total
        self.similarity = similarity

    def check(self, X: Any) -> Floats:
        matrix = check_matrix(X, self.total)
        return -matrix if self.similarity else matrix

    def matrix(self, queries: Floats) -> Floats:
        return queries.take(self.columns, axis=1)

    def nearest(self, queries: Floats, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        distances, indices = new_lists(len(queries), k)
        skip = np.full(len(queries), -1, np.intp) if skip is None else skip
        for rows in split(len(queries), 2**22 // self.total):
            matrix = self.matrix(queries[rows])
            keep_nearest(matrix, np.arange(len(self.columns)), skip[rows], distances[rows], indices[rows])
        return distances, indices


class MatrixDistances(Distances):
    def __init__(self, values: Floats, similarity: bool = False) -> None:
        self.values = values
        self.similarity = similarity

    def __len__(self) -> int:
        return len(self.values)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        if of is not None and among is not None:
            return self.values[np.ix_(of, among)]
        return self.queries(of) if among is None else self.values.take(among, axis=1)

    def reference(self, among: Indices | None = None) -> ColumnReference:
        return ColumnReference(np.arange(len(self)) if among is None else among, len(self), self.similarity)

    def queries(self, of: Indices | None = None) -> Floats:
        return self.values if of is None else self.values[of]

    def as_array(self) -> Floats:
        return self.values

    def fingerprints(self) -> list[bytes]:
        return [blake2b(row.tobytes()).digest() for row in self.values]


class ReversedSimilarities(MatrixDistances):
    """Similarities as selectors need them: distances from 0 up."""

    def __init__(self, similarities: Floats) -> None:
        super().__init__(similarities.max() - similarities)
        self.similarities = similarities

    def negated(self) -> MatrixDistances:
        return MatrixDistances(-self.similarities, similarity=True)
