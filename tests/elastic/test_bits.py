"""DTW gives the same bits in every release."""

import hashlib

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features

import tsinsight as ts

# The digests are those of release 1.1.0.
RECORDED = [
    (1, False, None, False, "e36bb0fc6aa97db7"),
    (1, False, 0, False, "70e2b703143d60bc"),
    (1, False, "10%", True, "8cd4aea62b1ecd29"),
    (1, True, None, False, "120c0c3ba30d359e"),
    (1, True, 0, False, "0e6d31932e2554ef"),
    (1, True, "10%", True, "eaf45ac639aad154"),
    (3, False, None, False, "c82535b31c42d3b8"),
    (3, False, 0, False, "b7cad23a03a31674"),
    (3, False, "10%", True, "33b120e354c2e89d"),
    (3, True, None, False, "53d293b35350a2a0"),
    (3, True, 0, False, "b9b56678b72e4c66"),
    (3, True, "10%", True, "d2624ab81d28f325"),
]


def waves(count, length, channels=1, ragged=False):
    """Values with all 53 bits in use, from arithmetic that is the same everywhere."""
    X = (np.arange(count * length * channels) ** 2 * 7919 % 10007 / 997).reshape(count, length, channels).cumsum(axis=1)
    if ragged:
        X[np.arange(length) >= length - np.arange(count)[:, None] % 4] = np.nan
    return X


@pytest.mark.skipif("-fma" in get_host_cpu_features().split(","), reason="the record is of fused multiply-add")
@pytest.mark.parametrize(("channels", "ragged", "window", "normalize", "digest"), RECORDED)
def test_dtw_keeps_its_bits(channels, ragged, window, normalize, digest):
    matrix = ts.dtw_matrix(waves(70, 41, channels, ragged), window=window, normalize=normalize)
    assert hashlib.sha256(matrix.tobytes()).hexdigest()[:16] == digest
