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

    def write(self, rows: Indices, moved: SeriesSet | None = None) -> int:
        """Write the `rows`, or the series that they were `moved` to, and return how many the file holds."""
        content, names = self.content, self.content.channel_names
        groups, rate = (content.groups, content.sample_rate) if self._holds_all else (None, None)
        places = np.arange(len(rows)) if groups is None else self._with_groups_apart(rows, groups)
        kept = rows[places]
        X = content.X[kept] if moved is None else to_user_layout(moved[places].values)
        y, groups = (None if column is None else column[kept] for column in (content.y, groups))
        if self._is_spread and y is not None and content.is_inferred is not None:
            subset = Content(X, y, groups, names, sample_rate=rate)
            spread_writer(self.path, subset, ~content.is_inferred[kept], y)(y, None)
        else:
            write_series(self.path, X, y, groups=groups, channel_names=names, sample_rate=rate)
        if leaky := len(rows) - len(kept):
            note(
                f"Note: {self.path} leaves out {leaky:,} window(s) that share steps with another group, and would leak."
            )
        if lacking := self.lacks():
            note(f"Note: {self.path} lacks {' and '.join(lacking)}, which an .npz file keeps.")
        return len(kept)

    def _with_groups_apart(self, rows: Indices, groups: np.ndarray) -> Indices:
        """Return places in `rows` at which no two groups share a step, since a file of windows could not tell that."""
        origins, is_kept = self.content.origins, np.ones(len(rows), bool)
        if origins is not None and origins.starts is not None:
            length, group, end = self.content.X.shape[1], None, 0
            starts = origins.recordings[rows] * (origins.starts.max() + length) + origins.starts[rows]
            for place in np.argsort(starts):
                if starts[place] < end and groups[rows[place]] != group:
                    is_kept[place] = False
                else:
                    group, end = groups[rows[place]], starts[place] + length
        return np.flatnonzero(is_kept)
