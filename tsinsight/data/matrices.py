"""Forms in which users hold only part of a distance matrix."""

import math

import numpy as np

from tsinsight.data.series import Floats

SPARSE_ADVICE = (
    "A sparse neighbour graph leaves out the long distances, and .toarray() would make them 0, the shortest of all. "
    "Pass every distance, as from sklearn.metrics.pairwise_distances(X) or tsinsight.dtw_matrix(X)."
)
CONDENSED_ADVICE = "If it is a condensed vector, as from pdist, scipy.spatial.distance.squareform(D) gives its matrix."


def filled_half(matrix: Floats) -> str | None:
    """The side of its diagonal, upper or lower, on which alone a square matrix has distances."""
    size = len(matrix)
    if size < 3 or matrix.shape != (size, size):
        return None
    for half, view in (("upper", matrix), ("lower", matrix.T)):
        is_other_empty = not any((view[row, :row] > 0).any() for row in range(size - 1, 0, -1))
        if is_other_empty and 4 * (np.count_nonzero(view > 0) - np.count_nonzero(view.diagonal() > 0)) > size * (
            size - 1
        ):
            return half
    return None


def refuse_triangle(matrix: Floats) -> None:
    if half := filled_half(matrix):
        raise ValueError(
            f"The precomputed matrix holds only its {half} triangle; the zeros across the diagonal would count as the "
            "shortest distances. D + D.T is the whole matrix."
        )


def refuse_partial_matrix(X: object) -> None:
    """Raise for a sparse graph or a condensed vector, which a general check would give the wrong advice on."""
    if hasattr(X, "tocsr"):
        raise TypeError(f"The precomputed matrix is sparse. {SPARSE_ADVICE}")
    shape: tuple[int, ...] = (len(X),) if isinstance(X, list) and X and np.ndim(X[0]) == 0 else getattr(X, "shape", ())
    if len(shape) == 1 and math.isqrt(8 * shape[0] + 1) ** 2 == 8 * shape[0] + 1:
        raise ValueError(f"A precomputed matrix has two axes, not shape {shape}. {CONDENSED_ADVICE}")
