"""Work that the methods of one fold have in common is done once, and charged to each of them."""

from dataclasses import dataclass, field

from tsinsight.classification.training import Training
from tsinsight.data.series import Floats, Indices
from tsinsight.evaluation.clock import Clock
from tsinsight.neighbors.base import Distances, WrappedDistances


class SharedDistances(WrappedDistances):
    """The whole matrix, the leave-one-out neighbours and the best window."""

    def __init__(self, inner: Distances, clock: Clock) -> None:
        super().__init__(inner)
        self._clock = clock

    def best_radius(self, labels: Indices) -> int:
        return self._clock.shared((self, "window", labels.tobytes()), self.inner.best_radius, labels)

    def matrix(self, of: Indices | None = None, among: Indices | None = None) -> Floats:
        if of is None and among is None:
            return self._clock.shared((self, "matrix"), self.inner.matrix).copy()
        return self.inner.matrix(of, among)

    def nearest(self, k: int = 1, among: Indices | None = None, of: Indices | None = None) -> tuple[Floats, Indices]:
        if of is None and among is None:
            distances, indices = self._clock.shared((self, "nearest", k), self.inner.nearest, k)
            return distances.copy(), indices.copy()
        return self.inner.nearest(k, among, of)


@dataclass(frozen=True, eq=False)
class SharedTraining(Training):
    clock: Clock = field(default_factory=Clock)

    @property
    def distances(self) -> Distances:
        return self.clock.shared(self, lambda: SharedDistances(self.metric.bind(self.rows, self.labels), self.clock))
