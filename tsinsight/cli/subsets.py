"""`select --out` and `check --clean` write some of the series that were read, with all that is known of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tsinsight.cli.terminal import note
from tsinsight.data.series import Indices, SeriesSet, to_user_layout
from tsinsight.io.content import Content
from tsinsight.io.writing import SPREAD_SUFFIXES, check_writable_as, spread_writer, write_series

RATE = "the sampling rate"


@dataclass(frozen=True)
class SubsetFile:
    path: Path
    content: Content

    @property
    def _has_inferred(self) -> bool:
        return self.content.is_inferred is not None and bool(self.content.is_inferred.any())

    @property
    def _is_spread(self) -> bool:
        """Whether the file gets the layout of `tsinsight label`, in which a table too holds everything."""
        return self._has_inferred and self.path.suffix.lower() in SPREAD_SUFFIXES

    @property
    def _holds_all(self) -> bool:
        return self._is_spread or self.path.suffix.lower() == ".npz"

    def lacks(self) -> list[str]:
        """Name what is known of the series, and has no place in the file."""
        known = {
            "the groups": self.content.groups is not None,
            "the marks of inferred labels": self._has_inferred,
            RATE: self.content.sample_rate is not None,
        }
        return [] if self._holds_all else [what for what, is_known in known.items() if is_known]

    def check(self) -> None:
        content = self.content
        if self._is_spread and content.y is not None:
            spread_writer(self.path, content, np.ones(len(content.y), bool), content.y)
        else:
            check_writable_as(self.path, content.X, content.y, channel_names=content.channel_names)

    def write(self, rows: Indices, moved: SeriesSet | None = None) -> None:
        """Write the `rows`, or the series that they were `moved` to."""
        content, names = self.content, self.content.channel_names
        groups, rate = (content.groups, content.sample_rate) if self._holds_all else (None, None)
        X = content.X[rows] if moved is None else to_user_layout(moved.values)
        y, groups = (None if column is None else column[rows] for column in (content.y, groups))
        if groups is not None:
            # A file of windows could not tell that two groups share steps, so those become one.
            for earlier, later in _overlaps(content, rows):
                groups[groups == groups[later]] = groups[earlier]
        if self._is_spread and y is not None and content.is_inferred is not None:
            subset = Content(X, y, groups, names, sample_rate=rate)
            spread_writer(self.path, subset, ~content.is_inferred[rows], y)(y, None)
        else:
            write_series(self.path, X, y, groups=groups, channel_names=names, sample_rate=rate)
        if lacking := self.lacks():
            note(f"Note: {self.path} lacks {' and '.join(lacking)}, which an .npz file keeps.")


def with_groups_apart(content: Content, rows: Indices) -> Indices:
    """Drop windows from the `rows` until no two groups share a step."""
    while len(pairs := _overlaps(content, rows)):
        rows = np.delete(rows, np.setdiff1d(pairs[:, 1], pairs[:, 0]))
    return rows


def _overlaps(content: Content, rows: Indices) -> Indices:
    """Return pairs of places in `rows`: a window, and the next one if that overlaps it and is of another group."""
    origins = content.origins
    if content.groups is None or origins is None or origins.starts is None:
        return np.empty((0, 2), np.intp)
    length = content.X.shape[1]
    starts = origins.recordings[rows] * (origins.starts.max() + length) + origins.starts[rows]
    order = np.argsort(starts)
    groups = content.groups[rows[order]]
    is_leaky = (np.diff(starts[order]) < length) & (groups[1:] != groups[:-1])
    return np.column_stack([order[:-1], order[1:]])[is_leaky]
