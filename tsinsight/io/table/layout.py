"""The layout of a table: what each column is for. Options state parts of it, and `guess` fills in the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tsinsight.data.column_names import PERSON_NAME
from tsinsight.io.labels import LABEL_SOURCE, whole_number
from tsinsight.io.options import AUTO, ColumnChoices, ReadOptions
from tsinsight.io.text import list_names
from tsinsight.support.arguments import is_whole

FEW_ROWS = 7  # up to this many rows, a file typed by hand may well have one series of each class
LONG_KEYS = ["series", "step"]  # how the header of a long table from `write_series` begins
SPREAD_KEYS = ["label", LABEL_SOURCE, "group"]  # as `tsinsight label` writes them; the last only if there are groups
LABEL_ADVICE = (
    "Name the label column with --label-column NAME or POSITION (from 0; -1 is the last), give a file of --labels, "
    "or use --label-column none (label_column=None) if there are none."
)
LONG_ADVICE = (
    "If each row is one time step, give --series-column and --time-column (series_column=, time_column=), "
    "or --cut LENGTH (cut=) for a continuous log."
)
_POSITION = re.compile(r"\s*[+-]?[0-9]{1,18}\s*")
_RANGE = re.compile(r"(.*?)\.\.(.*)|\s*([0-9]+)-([0-9]+)\s*")


@dataclass(frozen=True)
class Layout:
    values: tuple[int, ...] = ()  # the steps of a wide table, or the channels of a long one
    label: int | None = None  # negative only without a header, where it counts from each row's end
    group: int | None = None
    remarks: tuple[int, ...] = ()  # columns that are known to be of no use
    is_long: bool = False  # a row is one time step, not one series
    series: tuple[int, ...] = ()
    time: int | None = None
    parts_at_blanks: bool = False  # an empty line ends a recording
    why_unlabelled: str = ""  # where no column could be taken for the labels
    decimal: str = "."
    has_thousands: bool = False  # the other mark may group digits

    def key_columns(self) -> set[int]:
        """The columns that say something about the values."""
        keys = self.label, self.group, self.time, *self.series, *self.remarks
        return {position for position in keys if position is not None}


def step_names(length: int) -> list[str]:
    """The names that `write_series` gives the steps. A header of these alone states that there are no labels."""
    return [f"t{step}" for step in range(length)]


def counts_rows(cells: Sequence[str]) -> bool:
    return any(all(whole_number(cell) == row for row, cell in enumerate(cells, start)) for start in (0, 1))


def is_monotonic(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def is_evenly_spaced(values: Sequence[float]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    return is_monotonic(values) and all(abs(step - steps[0]) <= 0.02 * abs(steps[0]) for step in steps)


class ColumnFinder:
    """Turns the names, positions and ranges in options into positions."""

    def __init__(self, names: Sequence[str] | None, width: int, source: object) -> None:
        self._names, self._width, self._source = names or [], width, source
        self._places: dict[str, list[int]] = {}

    def _named(self, name: str) -> list[int]:
        if not self._places:
            for position, own in enumerate(self._names):
                self._places.setdefault(own.casefold(), []).append(position)
        alike = self._places.get(name.strip().casefold(), [])
        return [position for position in alike if self._names[position] == name.strip()] or alike

    def one(self, wanted: object, option: str) -> int:
        """A position, which stays negative if it was given so."""
        flag = f"--{option.replace('_', '-')} ({option})"
        if isinstance(wanted, str):
            if len(found := self._named(wanted)) > 1:
                raise ValueError(f"{self._source} has {len(found)} columns named {wanted!r}; give {flag} a position.")
            if found:
                return found[0]
            if not _POSITION.fullmatch(wanted):
                known = f"Its columns are {list_names(self._names)}." if self._names else "It has no header (--header)."
                raise ValueError(f"{self._source} has no column named {wanted!r} for {flag}. {known}")
        elif not is_whole(wanted):
            raise ValueError(f"{option} takes a column's name or position; not {wanted!r}.")
        position = int(str(wanted))
        if not -self._width <= position < self._width:
            raise ValueError(
                f"{self._source} has {self._width} column(s), so there is no column {position} (counted from 0) for "
                f"{flag}. If it has more, give its --delimiter."
            )
        return position

    def several(self, wanted: ColumnChoices, option: str) -> tuple[int, ...]:
        """Columns that are listed or joined by commas. FIRST..LAST is a range, and either end may be left out."""
        if isinstance(wanted, str) and not self._named(wanted):
            wanted = [item for item in wanted.split(",") if item.strip()]
        found: list[int] = []
        for item in wanted if isinstance(wanted, list | tuple) else [wanted]:
            ends = [item, item]
            if isinstance(item, str) and not self._named(item) and (match := _RANGE.fullmatch(item)):
                ends = [match[1] or match[3] or 0, match[2] or match[4] or -1]
            first, last = (self.one(end, option) % self._width for end in ends)
            if first > last:
                raise ValueError(f"The range {item!r} in {option} runs backwards in {self._source}.")
            found += range(first, last + 1)
        if not found or len(set(found)) < len(found):
            raise ValueError(f"{option} must name at least one column of {self._source}, and none twice.")
        return tuple(found)


def _with_spread_keys(layout: Layout, names: Sequence[str]) -> Layout:
    """In a table from `tsinsight label`, the labels' source is no value, and the column after it may hold groups."""
    if LABEL_SOURCE not in names:
        return layout
    source = names.index(LABEL_SOURCE)
    if list(names[source - 1 : source + 1]) != SPREAD_KEYS[:2]:
        return layout
    has_groups = list(names[source - 1 : source + 2]) == SPREAD_KEYS
    remarks = (source, source + 1) if has_groups else (source,)
    return replace(layout, remarks=remarks, group=source + 1 if has_groups and layout.group is None else layout.group)


def stated_layout(
    names: Sequence[str] | None, width: int, source: object, options: ReadOptions, channels: Sequence[str] | None = None
) -> Layout:
    """As much of the layout as is stated: by the options, by a model's `channels`, or by `write_series`' header."""
    finder = ColumnFinder(names, width, source)
    label, group, time = (
        None if (wanted := getattr(options, option)) in (AUTO, None) else finder.one(wanted, option)
        for option in ("label_column", "group_column", "time_column")
    )
    layout = Layout(
        values=() if options.columns is None else finder.several(options.columns, "columns"),
        label=label % width if names and label else label,
        group=group and group % width,
        series=() if options.series_column in (AUTO, None) else finder.several(options.series_column, "series_column"),
        time=time and time % width,
        decimal=options.decimal or ".",
        has_thousands=options.decimal is not None,
    )
    if layout.label is not None and layout.label % width in layout.values:
        raise ValueError(f"--columns takes in the label column of {source}. Leave it out, or use --label-column none.")
    layout = _with_spread_keys(layout, names or [])
    people = [
        p for p, name in enumerate(names or []) if PERSON_NAME.fullmatch(name) and p not in (label, *layout.values)
    ]
    if options.group_column == AUTO and layout.group is None and people:
        layout = replace(layout, group=people[0])
    is_long = bool(layout.series) or time is not None or options.series_column is None
    if names and not (channels and set(channels) <= set(names)):
        channels = [name for name in names[2:] if name != "label"] if names[:2] == LONG_KEYS else None
    if names and channels and not layout.values:
        values = tuple(position for position in map(names.index, channels) if position not in layout.key_columns())
        return replace(layout, is_long=True, values=values)
    return replace(layout, is_long=is_long)
