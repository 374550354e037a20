"""The user may bring the distances as a matrix."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tsinsight.data.containers import as_floats
from tsinsight.data.duplicates import first_duplicates
from tsinsight.data.labels import Labels
from tsinsight.data.matrices import refuse_partial_matrix, refuse_triangle
from tsinsight.data.series import Floats, Indices
from tsinsight.elastic.engine import new_lists
from tsinsight.elastic.plain import keep_nearest
from tsinsight.neighbors.base import Ability, Index, Metric, Rows
from tsinsight.support.tiles import split

_WAY_OUT = (
    "To reduce a matrix, give the classifier a selector: NeighborsClassifier(selector=..., metric='precomputed')."
)


class ReducedMatrix(np.ndarray):
    """The prototypes' own square matrix remembers the columns that it was cut from.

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
    """Check a square matrix or, with `columns`, one with a column per training series."""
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


@dataclass(eq=False, repr=False)
class Precomputed(Metric):
    similarity: bool = False

    @property
    def abilities(self) -> set[Ability]:
        return set()

    @property
    def name(self) -> str:
        return "a precomputed matrix"

    def check(self, X: object) -> Floats:
        matrix = check_matrix(X)
        refuse_triangle(matrix)
        if not self.similarity and matrix.diagonal().any() and matrix.diagonal().mean() > matrix.mean():
            raise ValueError(
                "The precomputed matrix is largest on its diagonal, as similarities are, so it holds no distances. "
                "For similarities S, pass S.max() - S."
            )
        if isinstance(X, ReducedMatrix):
            matrix = matrix.view(ReducedMatrix)
            matrix.source = X.source
        return matrix

    def check_queries(self, X: object, training: Rows) -> None:
        check_matrix(X, len(training))

    def take(self, rows: Rows, of: Indices, training: Indices) -> Floats:
        return _as_matrix(rows)[np.ix_(of, training)]

    def fit_index(self, rows: Rows, labels: Labels | None) -> "MatrixIndex":
        matrix = np.asarray(_as_matrix(rows))
        if self.similarity:  # selectors need distances from 0 up
            return replace(MatrixIndex.of(matrix.max() - matrix), similarities=matrix)
        return replace(MatrixIndex.of(matrix), source=rows.source if isinstance(rows, ReducedMatrix) else None)


@dataclass(eq=False)
class MatrixIndex(Index):
    """A query is a row of distances to all `total` training series, of which the index reads its own `columns`."""

    columns: Indices
    total: int
    values: Floats | None = None  # the training matrix, which a model does not keep
    similarities: Floats | None = None  # those that `values` were made from
    is_negated: bool = False  # whether queries are similarities, and the distances their negatives
    source: tuple[Indices, int] | None = None  # as in `ReducedMatrix`

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        return cls(np.arange(len(matrix)), len(matrix), matrix)

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def metric(self) -> str:
        return "similarity" if self.is_negated else "precomputed"

    def prepare(self, X: object) -> Floats:
        if self.source and np.asarray(X).shape[1:] == (self.source[1],):
            X = np.asarray(X)[:, self.source[0]]
        matrix = check_matrix(X, self.total)
        return -matrix if self.is_negated else matrix

    def queries(self, of: Indices | None = None) -> Floats:
        assert self.values is not None
        if of is None and np.array_equal(self.columns, np.arange(self.total)):
            return self.values
        return self.values[self.columns if of is None else self.columns[of]]

    def pairwise(self, queries: Rows) -> Floats:
        return _as_matrix(queries).take(self.columns, axis=1)

    def kneighbors(self, queries: Rows, k: int, skip: Indices | None = None) -> tuple[Floats, Indices]:
        distances, indices = new_lists(len(queries), k)
        skip = np.full(len(queries), -1, np.intp) if skip is None else skip
        for rows in split(len(queries), 2**22 // self.total):
            matrix = self.pairwise(queries[rows])
            keep_nearest(matrix, np.arange(len(self)), skip[rows], distances[rows], indices[rows])
        return distances, indices

    def subset(self, rows: Indices) -> Self:
        return replace(self, columns=self.columns[rows])

    def duplicates(self) -> Indices:
        matrix = self.matrix()
        by_row, by_column = first_duplicates(matrix), first_duplicates(matrix.T)
        return np.where(by_row == by_column, by_row, np.arange(len(self)))

    def for_model(self) -> Self:
        return replace(self, values=None, similarities=None)

    def negated(self) -> Self:
        """Return the index that gives minus the similarities, from which a classifier gets them back exactly."""
        return self if self.similarities is None else replace(self, values=-self.similarities, is_negated=True)

    def _matrix(self, of: Indices | None, among: Indices | None) -> Floats:
        assert self.values is not None
        if of is None and among is None and np.array_equal(self.columns, np.arange(self.total)):
            return self.values
        return self.values[np.ix_(*(self.columns if rows is None else self.columns[rows] for rows in (of, among)))]
