"""Some series belong together, and must be left out together: duplicates, and the series of one group."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.support.tiles import split

_CHUNK_VALUES = 2**16


def first_duplicates(given: Floats | SeriesSet) -> Indices:
    """Give each series, or each row of an array, the first that equals it, which may be itself."""
    if isinstance(given, SeriesSet) and given.is_lazy:
        # Digests too long to collide spare a second look at the series, which may lie on other machines.
        _, firsts, places = np.unique(given.gather(_digests), return_index=True, return_inverse=True)
        return firsts[places]
    values = given.values if isinstance(given, SeriesSet) else given
    rows = values.reshape(len(values), -1)
    factors = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    hashes, size = np.empty(len(rows), np.uint64), _CHUNK_VALUES // rows.shape[1]
    for part in split(len(rows), size):
        bits = _bits(rows[part])
        # Round numbers end in zeros, which the upper half fills.
        hashes[part] = ((bits ^ (bits >> 32)) * factors).sum(axis=1)
    _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    duplicates = firsts[places]
    later = np.flatnonzero(duplicates != np.arange(len(rows)))
    for part in split(len(later), size):
        collided = later[part][(_bits(rows[later[part]]) != _bits(rows[duplicates[later[part]]])).any(axis=1)]
        duplicates[collided] = collided
    return duplicates


def _digests(batch: SeriesSet) -> NDArray[np.bytes_]:
    pairs = zip(_bits(batch.values), batch.lengths.tolist(), strict=True)
    return np.array([hashlib.sha256(bits[:length]).digest() for bits, length in pairs], "S16")


def _bits(rows: Floats) -> NDArray[np.uint64]:
    """Both zeros get the same bits, and so does every NaN."""
    return np.fmin(rows + 0.0, np.inf, order="C").view(np.uint64)


def number_groups(groups: ArrayLike, count: int, name: str = "groups") -> Indices:
    """Give each series' group a number from 0, in the order of the sorted names."""
    from pandas import factorize

    given = np.array(groups, dtype=object) if isinstance(groups, list | tuple) else np.asarray(groups)
    if given.shape not in ((count,), (count, 1)):
        raise ValueError(f"{name} must name a group for each of the {count:,} series, but has shape {given.shape}.")
    numbers = factorize(given.ravel(), sort=True)[0]
    if numbers.min() < 0:
        raise ValueError(f"In {name}, the group of series {numbers.argmin()} is missing (NaN or None).")
    return numbers
