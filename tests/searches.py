"""What every exact search must give."""

import numpy as np


def assert_nearest_in_matrix(found, D, k, leaves_self_out):
    """`found` are the distances and indices of each row's k smallest, by index among equals."""
    if leaves_self_out:
        np.fill_diagonal(D, np.inf)
    expected = np.argsort(D, axis=1, kind="stable")[:, :k]
    distances, indices = found
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(distances, np.take_along_axis(D, expected, axis=1))
