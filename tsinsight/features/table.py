"""The parts are held as tables, which say all that is needed to describe a series, without the prototypes."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.features.quantiles import RANK, START, STOP
from tsinsight.features.shapelets import FEATURES_PER_SHAPELET, POINTS, as_templates
from tsinsight.features.views import BAND, KIND, PROTOTYPE, SPECTRUM, VIEW, Table, framing_of, view_size
from tsinsight.support.limits import MAX_LENGTH

# The families of parts. A sample is a quantile of one step, so it reads the view at a fixed place.
SHAPELETS, QUANTILES, BAND_SHAPELETS, BAND_QUANTILES, SAMPLES = range(5)


@dataclass(frozen=True, eq=False)
class Parts:
    """The features come in this order: four for each shapelet, then one for each quantile.

    Both kinds are sorted by view, and the views by channel and band, so that each is computed once.
    """

    length: int  # every series is stretched to this many steps
    levels: Floats  # (channels, 2): the training set's mean and deviation
    band_means: Floats32  # (channels, bands): what is taken off each band of the spectrogram
    views: Table  # (views, 4): channel, band, kind, width
    gains: Floats32  # (views,): the factor that brings a view to a deviation of about 1
    shapelets: Table  # (shapelets, 3): view, prototype, the step of its middle point
    shapelet_values: Floats32  # (shapelets, 9)
    quantiles: Table  # (quantiles, 5): view, prototype, start, stop, rank within that interval
    quantile_targets: Floats32  # (quantiles, 2): the prototype's value, and the sharpness

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]], prefix: str = "") -> "Parts":
        """Take the tables out of a model file's arrays. They still need `check`."""
        length, *tables = (arrays.pop(prefix + field.name) for field in fields(cls))
        _require(length.shape == () and length.dtype.kind == "i", "length")
        return cls(int(length), *tables)

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        return {prefix + field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.shapelets) + len(self.quantiles)

    @property
    def feature_count(self) -> int:
        return FEATURES_PER_SHAPELET * len(self.shapelets) + len(self.quantiles)

    @property
    def sizes(self) -> Indices:
        """Each part has this many features."""
        return np.repeat([FEATURES_PER_SHAPELET, 1], [len(self.shapelets), len(self.quantiles)])

    @property
    def own_views(self) -> Table:
        """Each part has this row of `views`."""
        return self.views[np.concatenate([self.shapelets[:, VIEW], self.quantiles[:, VIEW]])]

    @property
    def view_sizes(self) -> Indices:
        return np.array([view_size(self.length, *view) for view in self.views[:, BAND:].tolist()], np.intp)

    @property
    def families(self) -> Indices:
        """Each part is of this family."""
        is_sample = (self.quantiles[:, STOP] - self.quantiles[:, START] == 1) & (
            self.view_sizes[self.quantiles[:, VIEW]] > 1
        )
        plain = np.concatenate([np.full(len(self.shapelets), SHAPELETS), np.where(is_sample, SAMPLES, QUANTILES)])
        return np.where(self.own_views[:, BAND], plain + BAND_SHAPELETS, plain)

    @cached_property
    def templates(self) -> Floats32:
        return as_templates(self.shapelet_values)

    def only(self, kept: NDArray[np.bool_]) -> "Parts":
        """Return the parts that are flagged in `kept`, and the views that those need."""
        kept_shapelets, kept_quantiles = np.split(kept, [len(self.shapelets)])
        views, shapelets, quantiles = _renumber(self.shapelets[kept_shapelets], self.quantiles[kept_quantiles], VIEW)
        return replace(
            self,
            views=self.views[views],
            gains=self.gains[views],
            shapelets=shapelets,
            shapelet_values=self.shapelet_values[kept_shapelets],
            quantiles=quantiles,
            quantile_targets=self.quantile_targets[kept_quantiles],
        )

    def without_idle_prototypes(self, busy: Indices) -> tuple[Indices, "Parts"]:
        """Return the prototypes that have a part or are `busy`, and these parts with those alone numbered."""
        prototypes, shapelets, quantiles = _renumber(self.shapelets, self.quantiles, PROTOTYPE, busy)
        return prototypes, replace(self, shapelets=shapelets, quantiles=quantiles)

    def check(self, channels: int, prototypes: int) -> None:
        """Raise ValueError for tables from a file that the kernels, which check no index, could not safely follow."""
        _require(1 <= self.length <= MAX_LENGTH, "levels")
        bands = framing_of(self.length).bands
        layouts = {
            "levels": (np.float64, (channels, 2)),
            "band_means": (np.float32, (channels, bands)),
            "views": (np.int32, (len(self.views), 4)),
            "gains": (np.float32, (len(self.views),)),
            "shapelets": (np.int32, (len(self.shapelets), 3)),
            "shapelet_values": (np.float32, (len(self.shapelets), POINTS)),
            "quantiles": (np.int32, (len(self.quantiles), 5)),
            "quantile_targets": (np.float32, (len(self.quantiles), 2)),
        }
        for name, layout in layouts.items():
            table = getattr(self, name)
            _require((table.dtype, table.shape) == layout and np.isfinite(table).all(), name)
        _require((self.levels[:, 1] > 0).all(), "levels")

        sizes = self.view_sizes
        in_range = (self.views >= (0, 0, 0, 1)) & (self.views <= (channels - 1, bands, SPECTRUM, self.length))
        _require(len(sizes) and in_range.all() and sizes.min() > 0, "views")
        _require(not self.views[self.views[:, KIND] == SPECTRUM, BAND].any(), "views")
        for name, table in (("shapelets", self.shapelets), ("quantiles", self.quantiles)):
            is_in_range = (table >= 0).all() and (table[:, :2] < (len(self.views), prototypes)).all()
            _require(is_in_range and (np.diff(table[:, VIEW]) >= 0).all(), name)
        start, stop, rank = self.quantiles[:, [START, STOP, RANK]].T
        _require((rank < stop - start).all() and (stop <= sizes[self.quantiles[:, VIEW]]).all(), "quantiles")
        _require(len(self) and (self.quantile_targets[:, 1] >= 0).all(), "quantiles")


def _require(condition: object, name: str) -> None:
    if not condition:
        raise ValueError(f"its {name} do not fit the rest.")


def _renumber(shapelets: Table, quantiles: Table, column: int, *also: Indices) -> tuple[Indices, Table, Table]:
    used = np.unique(np.concatenate([shapelets[:, column], quantiles[:, column], *also]))
    shapelets, quantiles = shapelets.copy(), quantiles.copy()
    for table in (shapelets, quantiles):
        table[:, column] = np.searchsorted(used, table[:, column])
    return used.astype(np.intp), shapelets, quantiles
