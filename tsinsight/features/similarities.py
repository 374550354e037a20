"""A series' similarities to prototypes let a linear head tell classes apart that come in several clumps."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats32
from tsinsight.features.describe import unpack, weigh
from tsinsight.simd.arithmetic import over
from tsinsight.simd.compiling import VECTOR_BYTES, kernel
from tsinsight.simd.vectors import add_product, empty_vectors, load, splat, square_root, store
from tsinsight.support.tiles import count_threads, run_tiles, split

TINY = 1e-12  # is added to a squared norm, so that the training set's very mean has a cosine of 0 with everything
_LANES = VECTOR_BYTES // 4
_TILE = 4096  # series


def to_unit(components: Floats32) -> Floats32:
    return components / np.sqrt(np.einsum("sc,sc->s", components, components) + TINY)[:, None]


def similarity(cosines: NDArray[Any]) -> NDArray[Any]:
    """This polynomial kernel is close to a Gaussian one on unit vectors, and needs no exponential."""
    return np.square(np.square((1 + cosines) / 2))


@dataclass(frozen=True, eq=False)
class Similarities:
    """The features times `axes`, less `offsets`, are components. `coef` weighs their similarities to `vectors`."""

    axes: Floats32  # (features, components)
    offsets: Floats32
    vectors: Floats32  # (prototypes, components), at length 1
    coef: Floats32  # (prototypes, classes)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {f"similarity_{field.name}": getattr(self, field.name) for field in fields(self)}

    def scores(self, products: Floats32, n_jobs: int | None) -> Floats32:
        """Turn the features' products with `axes` into (series, classes). A matrix product's bits vary by batch."""
        components, vectors, coef = products - self.offsets, np.array(self.vectors.T, order="C"), self.coef.copy()
        result = np.empty((len(components), coef.shape[1]), np.float32)

        def work(rows: slice) -> None:
            scratch = (empty_vectors(size, dtype=np.float32) for size in (len(vectors), *coef.shape))
            _score_tile(np.ascontiguousarray(components[rows]), vectors, coef, *scratch, result[rows])

        cells = len(result) * (vectors.size + coef.size)
        run_tiles(work, split(len(result), _TILE), count_threads(n_jobs), "Comparing with prototypes", cells=cells)
        return result


@kernel
def _score_tile(
    components: Floats32,
    vectors: Floats32,
    coef: Floats32,
    packed: Floats32,
    similarities: Floats32,
    scores: Floats32,
    result: Floats32,
) -> None:
    half = splat(packed, 0.5)
    for first in range(0, len(components), _LANES):
        energy = splat(packed, TINY)
        for component in range(len(packed)):
            for lane in range(_LANES):
                packed[component, lane] = components[min(first + lane, len(components) - 1), component]
            energy = add_product(energy, load(packed, component), load(packed, component))
        weigh(packed, vectors, similarities)
        scale = over(half, square_root(energy))
        for prototype in range(len(similarities)):
            base = add_product(half, load(similarities, prototype), scale)
            square = base * base
            store(similarities, prototype, square * square)
        weigh(similarities, coef, scores)
        unpack(scores, first, result)
