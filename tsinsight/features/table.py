"""The parts of a model, as tables. They say all that is needed to describe a series, without the prototypes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Indices
from tsinsight.features.pieces import FEATURES_PER_PIECE, POINTS, as_templates
from tsinsight.features.quantiles import RANK, START, STOP
from tsinsight.features.views import SPECTRUM, Singles, Table, view_size
from tsinsight.support.limits import MAX_LENGTH

VIEW, PROTOTYPE = 0, 1  # the first columns of both `pieces` and `quantiles`


@dataclass(frozen=True, eq=False)
class Parts:
    """The features come in this order: four for each piece, then one for each quantile.

    Both kinds are sorted by view, and the views by channel, so that each is computed once.
    """

    length: int  # every series is stretched to this many steps
    levels: Floats  # (channels, 2): the training set's mean and deviation
    views: Table  # (views, 3): channel, kind, width
    gains: Singles  # (views,): the factor that brings a view to a deviation of about 1
    pieces: Table  # (pieces, 3): view, prototype, the step of its middle point
    piece_values: Singles  # (pieces, 9)
    quantiles: Table  # (quantiles, 5): view, prototype, start, stop, rank within that stretch
    quantile_targets: Singles  # (quantiles, 2): the prototype's value, and the sharpness

    def __len__(self) -> int:
        return len(self.pieces) + len(self.quantiles)

    @property
    def feature_count(self) -> int:
        return FEATURES_PER_PIECE * len(self.pieces) + len(self.quantiles)

    @property
    def sizes(self) -> Indices:
        """The number of features of each part."""
        return np.repeat([FEATURES_PER_PIECE, 1], [len(self.pieces), len(self.quantiles)])

    @cached_property
    def templates(self) -> Singles:
        return as_templates(self.piece_values)

    def only(self, kept: NDArray[np.bool_]) -> "Parts":
        """The parts that are flagged in `kept`, and the views that those need."""
        kept_pieces, kept_quantiles = np.split(kept, [len(self.pieces)])
        views, pieces, quantiles = _renumber(self.pieces[kept_pieces], self.quantiles[kept_quantiles], VIEW)
        return replace(
            self,
            views=self.views[views],
            gains=self.gains[views],
            pieces=pieces,
            piece_values=self.piece_values[kept_pieces],
            quantiles=quantiles,
            quantile_targets=self.quantile_targets[kept_quantiles],
        )

    def without_idle_prototypes(self) -> tuple[Indices, "Parts"]:
        """The prototypes that have a part, and these parts with the prototypes numbered among those alone."""
        prototypes, pieces, quantiles = _renumber(self.pieces, self.quantiles, PROTOTYPE)
        return prototypes, replace(self, pieces=pieces, quantiles=quantiles)

    def check(self, channels: int, prototypes: int) -> None:
        """Raise ValueError for tables from a file that the kernels, which check no index, could not safely follow."""
        layouts = {
            "levels": (np.float64, (channels, 2)),
            "views": (np.int32, (len(self.views), 3)),
            "gains": (np.float32, (len(self.views),)),
            "pieces": (np.int32, (len(self.pieces), 3)),
            "piece_values": (np.float32, (len(self.pieces), POINTS)),
            "quantiles": (np.int32, (len(self.quantiles), 5)),
            "quantile_targets": (np.float32, (len(self.quantiles), 2)),
        }
        for name, layout in layouts.items():
            table = getattr(self, name)
            _require((table.dtype, table.shape) == layout and np.isfinite(table).all(), name)
        _require(1 <= self.length <= MAX_LENGTH and (self.levels[:, 1] > 0).all(), "levels")

        sizes = np.array([view_size(self.length, kind, width) for _, kind, width in self.views.tolist()])
        in_range = (self.views >= (0, 0, 1)) & (self.views <= (channels - 1, SPECTRUM, self.length))
        _require(len(sizes) and in_range.all() and sizes.min() > 0, "views")
        for name, table in (("pieces", self.pieces), ("quantiles", self.quantiles)):
            is_in_range = (table >= 0).all() and (table[:, :2] < (len(self.views), prototypes)).all()
            _require(is_in_range and (np.diff(table[:, VIEW]) >= 0).all(), name)
        start, stop, rank = self.quantiles[:, [START, STOP, RANK]].T
        _require((rank < stop - start).all() and (stop <= sizes[self.quantiles[:, VIEW]]).all(), "quantiles")
        _require(len(self) and (self.quantile_targets[:, 1] >= 0).all(), "quantiles")


def _require(condition: object, name: str) -> None:
    if not condition:
        raise ValueError(f"its {name} do not fit the rest.")


def _renumber(pieces: Table, quantiles: Table, column: int) -> tuple[Indices, Table, Table]:
    used = np.union1d(pieces[:, column], quantiles[:, column])
    pieces, quantiles = pieces.copy(), quantiles.copy()
    for table in (pieces, quantiles):
        table[:, column] = np.searchsorted(used, table[:, column])
    return used.astype(np.intp), pieces, quantiles
