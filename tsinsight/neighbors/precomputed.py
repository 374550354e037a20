"""Distances that the user brings as a matrix."""

from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from tsinsight.data.containers import as_floats
from tsinsight.data.labels import Labels
from tsinsight.data.matrices import refuse_partial_matrix, refuse_triangle
from tsinsight.data.series import Floats, Indices
from tsinsight.data.twins import first_twins
from tsinsight.elastic.engine import new_lists
from tsinsight.elastic.plain import keep_nearest
from tsinsight.neighbors.base import Distances, Metric, Reference, Rows
from tsinsight.support.notes import warn
from tsinsight.support.tiles import split

_WAY_OUT = (
    "To reduce a matrix, give the classifier a selector: NeighborsClassifier(selector=..., metric='precomputed')."
)


class ReducedMatrix(np.ndarray):
    """The prototypes' own square matrix, which remembers the columns that it was cut from.

    A pipeline fits its classifier on this, but then gives it queries with a column for every training series.
    """

    source: tuple[Indices, int] | None = None  # the rows kept, and how many there were; slices and copies forget it

    @classmethod
    def cut(cls, matrix: object, rows: Indices) -> "ReducedMatrix":
        whole = np.asarray(matrix)
        reduced = whole[np.ix_(rows, rows)].view(cls)
        reduced.source = rows, len(whole)
        return reduced


def check_matrix(X: object, columns: int | None = None) -> Floats:
    """A square matrix or, with `columns`, one with a column per training series."""
    refuse_partial_matrix(X)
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
        raise ValueError(f"A precomputed matrix must be square, but its shape is {matrix.shape}. {_WAY_OUT}")
    if columns is not None and matrix.shape[1] != columns:
        raise ValueError(
            f"X has {matrix.shape[1]} features, but the model is expecting {columns} features as input: "
            f"a precomputed matrix of queries has {columns} columns, one per training series."
        )
    return matrix


def _as_matrix(rows: Rows) -> Floats:
    assert isinstance(rows, np.ndarray)
    return rows


@dataclass(frozen=True)
class Precomputed(Metric):
    similarity: bool = False

    is_on_series = False

    @property
    def name(self) -> str:
        return "a precomputed matrix"

    @property
    def essence(self) -> object:
        return "precomputed"  # a selector sees similarities as distances

    def check(self, X: object) -> Floats:
        matrix = check_matrix(X)
        refuse_triangle(matrix)
        if not self.similarity and matrix.diagonal().any() and matrix.diagonal().mean() > matrix.mean():
            warn(
                "The precomputed matrix is largest on its diagonal, as similarities are, but is read as distances. "
                "If it holds similarities S, pass S.max() - S."
            )
        if isinstance(X, ReducedMatrix):
            matrix = matrix.view(ReducedMatrix)
            matrix.source = X.source
        return matrix

    def check_queries(self, X: object, training: Rows) -> None:
        check_matrix(X, len(training))

    def take(self, rows: Rows, of: Indices, training: Indices) -> Floats:
        return _as_matrix(rows)[np.ix_(of, training)]

    def bind(self, rows: Rows, labels: Labels | None) -> "MatrixDistances":
        matrix = np.asarray(_as_matrix(rows))
        if self.similarity:
            return ReversedSimilarities(matrix)
        return MatrixDistances(matrix, source=rows.source if isinstance(rows, ReducedMatrix) else None)


@dataclass(frozen=True, eq=False)
class ColumnReference(Reference):
    """Queries are rows of distances to all `total` training series. Similarities are negated, which is exact."""

    columns: Indices
    total: int
    similarity: bool = False
    source: tuple[Indices, int] | None = None  # as in `ReducedMatrix`

    def for_model(self) -> "ColumnReference":
        return self

    def subset(self, places: Indices) -> "ColumnReference":
        return replace(self, columns=self.columns[places])

    def check(self, X: object) -> Floats:
        if self.source and np.asarray(X).shape[1:] == (self.source[1],):
            X = np.asarray(X)[:, self.source[0]]
        matrix = check_matrix(X, self.total)
        return -matrix if self.similarity else matrix

    def matrix(self, queries: Rows) -> Floats:
        return _as_matrix(queries).take(self.columns, axis=1)

    def nearest(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        distances, indices = new_lists(len(queries), k)
        skip = np.full(len(queries), -1, np.intp) if skip is None else skip
        for rows in split(len(queries), 2**22 // self.total):
            matrix = self.matrix(queries[rows])
            keep_nearest(matrix, np.arange(len(self.columns)), skip[rows], distances[rows], indices[rows])
        return distances, indices

    @property
    def metric(self) -> str:
        return "similarity" if self.similarity else "precomputed"


class MatrixDistances(Distances):
    def __init__(self, values: Floats, similarity: bool = False, source: tuple[Indices, int] | None = None) -> None:
        self.values, self.similarity, self.source = values, similarity, source

    def __len__(self) -> int:
        return len(self.values)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        if of is not None and among is not None:
            return self.values[np.ix_(of, among)]
        return self.queries(of) if among is None else self.values.take(among, axis=1)

    def reference(self, among: Indices | None = None) -> ColumnReference:
        return ColumnReference(
            np.arange(len(self)) if among is None else among, len(self), self.similarity, self.source
        )

    def queries(self, of: Indices | None = None) -> Floats:
        return self.values if of is None else self.values[of]

    def as_array(self) -> Floats:
        return self.values

    def fingerprints(self) -> list[bytes]:
        return [blake2b(row.tobytes()).digest() for row in self.values]

    def twins(self) -> Indices:
        by_row, by_column = first_twins(self.values), first_twins(self.values.T)
        return np.where(by_row == by_column, by_row, np.arange(len(self)))


class ReversedSimilarities(MatrixDistances):
    """Similarities as selectors need them: distances from 0 up."""

    def __init__(self, similarities: Floats) -> None:
        super().__init__(similarities.max() - similarities)
        self.similarities = similarities

    def for_classifier(self) -> MatrixDistances:
        return MatrixDistances(-self.similarities, similarity=True)
