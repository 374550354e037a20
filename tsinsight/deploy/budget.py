"""A device's flash and instructions go to the parts that add most for what they cost."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from tsinsight.classification.base import Training
from tsinsight.classification.head import Budget, count_components
from tsinsight.classification.parts import probe_stride
from tsinsight.classification.ridge import Examples, ridge_coef
from tsinsight.classification.typicality import MOST_SCORES
from tsinsight.data.labels import decoded
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Indices
from tsinsight.deploy.export import instructions
from tsinsight.deploy.export.header import PRECISIONS, label_bytes
from tsinsight.deploy.export.instructions import Work
from tsinsight.deploy.export.parts import table_bytes
from tsinsight.features.table import Parts
from tsinsight.features.transformer import rescale_rows
from tsinsight.neighbors.base import as_series
from tsinsight.support.arguments import check_choice, check_count

_HEADROOM = 1.04  # the stated instructions of a model with some dozen parts seldom fall further short of the count
_ALPHA = 3.0  # coefficients that are shrunk this hard rank the parts more steadily
_MOST_INVERTED = 1500  # features; with more, a round drops half the cost, and goes by the coefficients alone
_KEPT_A_ROUND = 0.85
_MERIT_POWER = 1.1  # small rises are mostly chance, and many cheap parts with those would crowd out a good one
_FOR_SIMILARITIES = 0.25  # of what the parts could have


@dataclass(frozen=True)
class Limits:
    max_size: int | None
    max_instructions: int | None
    precision: str

    def __post_init__(self) -> None:
        check_choice(self.precision, "precision", PRECISIONS)
        if self.max_size is None and self.max_instructions is None:
            raise ValueError("Give max_size in bytes, max_instructions, or both.")
        for name in ("max_size", "max_instructions"):
            if (limit := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_count(limit, name))

    @property
    def planned(self) -> Floats:
        """A model may be stated to take these bytes and instructions."""
        return np.array([self.max_size or np.inf, (self.max_instructions or np.inf) / _HEADROOM])

    def refusal(self, smallest: str, size: float, count: float, advice: str = "") -> ValueError:
        if size > self.planned[0]:
            limit, needed = f"{self.max_size:,} bytes", size
        else:
            limit, needed = f"{self.max_instructions:,} instructions", count * _HEADROOM
        return ValueError(f"No model fits in {limit}: the smallest, with {smallest}, takes {needed:,.0f}.{advice}")


@dataclass(frozen=True)
class DeviceBudget(Budget):
    """It knows what a header costs for one training set. Costs come in this order: bytes, instructions, features."""

    limits: Limits
    max_features: int | None
    preprocessor: Preprocessor
    longest: int
    channels: int
    classes: int
    fixed_bytes: int  # of the labels, and the tables that do not depend on the parts

    @classmethod
    def of(cls, training: Training, limits: Limits, max_features: int | None) -> "DeviceBudget":
        series, names = as_series(training.rows), [str(label) for label in decoded(training.labels.classes)]
        fixed = 8 + label_bytes(names) + 16 * series.channels + 8 * len(names) + 4 * min(len(series), MOST_SCORES)
        preprocessor = training.index.preprocessor
        budget = cls(limits, max_features, preprocessor, series.longest, series.channels, len(names), fixed)
        if ((least := budget._overhead(np.ones(1, np.intp), 0)[:, 0]) > budget._most).any():
            raise limits.refusal("no part at all", *least[:2])
        return budget

    def most_compared(self, parts: Parts, available: int) -> int:
        one = np.ones(1, np.intp)
        bare = self._overhead(one, 0)[:, 0]
        room = _FOR_SIMILARITIES * (self._most - bare)
        for count in range(available, 0, -1):
            if (self._overhead(one, count)[:, 0] - bare <= room).all():
                return count if (self._alone(parts, count) <= self._most).all(axis=1).any() else 0
        return 0

    def choose(self, parts: Parts, sample: Examples, compared: int) -> NDArray[np.bool_]:
        """Drop the parts that give least for their cost, and refit, until the rest fits.

        A view or a sort is charged to its parts by their merits, so one that gives little goes whole.
        """
        alone = self._alone(parts, compared)
        kept = (alone / self._most).max(axis=1) <= 1
        if not kept.any():
            raise self.limits.refusal("one part", *alone[(alone / self._most).max(axis=1).argmin(), :2])
        while True:
            left, places = parts.only(kept), np.flatnonzero(kept)
            costs = self._works(left, compared)
            loads = self._loads(left, costs, np.arange(len(left)), compared)[:, -1]
            if loads.max() <= 1 or len(left) == 1:
                return kept
            merits = _merits(left.sizes, sample.features.compress(np.repeat(kept, parts.sizes), axis=1), sample)
            prices = sum(
                price * work.amounts * merits / np.bincount(work.numbers, merits)[work.numbers]
                for price, works in zip(loads**2 / self._most, costs, strict=True)  # what is scarcest counts most
                for work in works
            )
            best_first = np.argsort(prices / merits, kind="stable")
            aim = max(1, loads.max() * (0.5 if left.feature_count > _MOST_INVERTED else _KEPT_A_ROUND))
            fitting = np.flatnonzero(self._loads(left, costs, best_first, compared).max(axis=0)[:-1] <= aim)
            kept[places[best_first[fitting.max(initial=0) + 1 :]]] = False

    @property
    def _most(self) -> Floats:
        return np.append(self.limits.planned, self.max_features or np.inf)

    def _works(self, parts: Parts, compared: int) -> list[list[Work]]:
        outputs, is_int16 = self.classes + count_components(compared), self.limits.precision == "int16"
        return [
            table_bytes(parts, outputs, is_int16),
            instructions.of_parts(parts, outputs, is_int16, self.preprocessor, self.longest),
            [Work(np.arange(len(parts)), parts.sizes.astype(np.float64))],
        ]

    def _alone(self, parts: Parts, compared: int) -> Floats:
        """Return the costs, (parts, 3), of models with one part."""
        own = np.array([sum(work.amounts for work in works) for works in self._works(parts, compared)])
        return (own + self._overhead(parts.sizes, compared)).T

    def _overhead(self, features: Indices, compared: int) -> Floats:
        """Return the costs, (3, n), that models with so many features have beside their parts'."""
        probes, components = -(-features // probe_stride(features)), count_components(compared)
        size = self.fixed_bytes + probes * (4 + self.classes * np.dtype(self.limits.precision).itemsize)
        size += 4 * (components + compared * (components + self.classes))
        count = instructions.of_input(self.preprocessor, self.longest * self.channels)
        count += instructions.of_head(self.classes, compared, components)
        counts = count + instructions.PER_PROBE * self.classes * probes
        return np.array([size, counts, np.full(len(features), compared)], np.float64)

    def _loads(self, parts: Parts, costs: list[list[Work]], order: Indices, compared: int) -> Floats:
        """Return the shares of the limits, (3, parts), that the first so many parts of this order take together."""
        added = np.zeros((len(costs), len(parts)))
        for row, works in zip(added, costs, strict=True):
            for work in works:
                firsts = np.unique(work.numbers[order], return_index=True)[1]
                row[firsts] += work.amounts[order[firsts]]
        return (added.cumsum(axis=1) + self._overhead(parts.sizes[order].cumsum(), compared)) / self._most[:, None]


def _merits(sizes: Indices, features: NDArray[np.float32], sample: Examples) -> Floats:
    """A merit grows with the rise in a ridge's loss without the part. It scales the `features` in place."""
    rescale_rows(features)
    if features.shape[1] > _MOST_INVERTED:
        rises = (ridge_coef(sample._replace(features=features), _ALPHA) ** 2).sum(axis=1)
    else:
        shares, roots = sample.weights / sample.weights.sum(), np.sqrt(sample.weights)[:, None]
        weighted = (roots * (features - shares @ features)).astype(np.float32)
        inverse = linalg.inv(weighted.T @ weighted + _ALPHA * np.eye(features.shape[1]), check_finite=False)
        rises = ((inverse @ (weighted.T @ (roots * sample.targets))) ** 2).sum(axis=1) / inverse.diagonal()
    return np.add.reduceat(rises, np.cumsum(sizes) - sizes) ** _MERIT_POWER + 1e-30
