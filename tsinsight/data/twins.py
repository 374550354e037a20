"""Finds series with the very same values, of which an idle sensor gives thousands."""

import numpy as np

from tsinsight.data.series import Floats, Indices
from tsinsight.support.tiles import split

_CHUNK_VALUES = 2**16


def first_twins(rows: Floats) -> Indices:
    """For each row, the first with the same bits; that is itself, if it has no twin before it."""
    bits = rows.view(np.uint64)
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(bits), np.uint64)
    for part in split(len(bits), _CHUNK_VALUES // bits.shape[1]):
        # Round numbers end in zeros, which the upper half fills.
        hashes[part] = ((bits[part] ^ (bits[part] >> 32)) * factors).sum(axis=1)
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    twins = firsts[groups]
    for row in np.flatnonzero(twins != np.arange(len(bits))):
        if bits[row].tobytes() != bits[twins[row]].tobytes():
            twins[row] = row
    return twins
