"""What a parts classifier holds beside its prototypes, as a model file stores it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from tsinsight.classification.parts.probes import Probes
from tsinsight.classification.state import Learned, Prototypes, stored
from tsinsight.data.series import Floats
from tsinsight.features.table import Parts
from tsinsight.features.views import Singles, Table


@dataclass(frozen=True, eq=False)
class WeighedParts(Learned):
    """The fields of `Parts`, which explains them, and the head."""

    length: int = stored("", "i")
    levels: Floats = stored("h2")
    views: Table = stored("v3", "i")
    gains: Singles = stored("v")
    pieces: Table = stored("m3", "i")
    piece_values: Singles = stored("m9")
    quantiles: Table = stored("q5", "i")
    quantile_targets: Singles = stored("q2")
    weights: Singles = stored("fc")
    intercepts: Floats = stored("c")

    @cached_property
    def parts(self) -> Parts:
        tables = {field.name: getattr(self, field.name) for field in fields(Parts)}
        return replace(Parts(**tables), length=int(self.length))

    @cached_property
    def probes(self) -> Probes:
        return Probes(self.parts)

    @property
    def probe_layout(self) -> tuple[int, int]:
        return self.probes.stride, len(self.probes)

    def check(self, prototypes: Prototypes) -> None:
        series = prototypes.reference.series
        assert series is not None
        self.parts.check(series.channels, len(prototypes))
        is_finite = np.isfinite(self.weights).all() and np.isfinite(self.intercepts).all()
        if len(self.weights) != self.parts.feature_count or self.weights.dtype != np.float32 or not is_finite:
            raise ValueError("its weights do not fit the rest.")
