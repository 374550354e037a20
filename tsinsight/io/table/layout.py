"""Says what each column of a table is. The options state part of it, and names and values settle the rest.

Where two readings are plausible, the table is refused with the options for each.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsinsight.data import column_names as naming
from tsinsight.data.column_names import LONG_KEYS, MANY_COLUMNS, RATE_KEY, SPREAD_KEYS, step_names
from tsinsight.io.labels import are_row_numbers
from tsinsight.io.options import AUTO, ColumnFinder, Context, Way
from tsinsight.io.recordings import NoValuesError
from tsinsight.io.table.table import FEW_ROWS, Column, Table, count_distinct
from tsinsight.io.text import format_of, list_names

AS_ROWS: Way = ({"time_column": None}, "if each row is a whole series")
AS_COLUMNS: Way = ({"transpose": True}, "if each column is a series")
_UNLABELLED: Way = ({"label_column": None}, "if there are no labels")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average)", re.IGNORECASE)
_SERIAL_NUMBER = 10_000  # the least that is taken for one
_IN_RUNS = 0.25  # a column that changes in fewer of the rows describes stretches of them


@dataclass(frozen=True)
class Layout:
    values: tuple[int, ...] = ()  # the steps of a wide table, or the channels of a long one
    label: int | None = None
    group: int | None = None
    is_long: bool = False  # a row is one time step, not one series
    series: tuple[int, ...] = ()
    time: int | None = None
    date: int | None = None  # of a `time` that is a time of day
    channel: int | None = None  # names the channel of each row's value
    label_source: int | None = None  # says whether each label was given or inferred
    rate: int | None = None  # holds the sampling rate, in every row
    remarks: tuple[int, ...] = ()  # are known to be of no use
    parts_at_blanks: bool = False  # an empty line ends a recording
    are_values_stated: bool = False

    @property
    def keys(self) -> set[int]:
        keys = self.label, self.group, self.time, self.date, self.channel, *self.series, *self.remarks
        return {position for position in keys if position is not None}


def stated_layout(table: Table, channels: Sequence[str] | None = None) -> Layout:
    """Give as much of the layout as is stated: by the options, by a model's `channels`, or by our own header."""
    options, names = table.options, table.names or []
    finder = ColumnFinder(table.names, table.width, table.path)
    label, group, time, channel = (
        None if (wanted := getattr(options, option)) in (AUTO, None) else finder.one(wanted, option)
        for option in ("label_column", "group_column", "time_column", "channel_column")
    )
    series = () if options.series_column in (AUTO, None) else finder.several(options.series_column, "series_column")
    values = () if options.columns is None else finder.several(options.columns, "columns")
    if label in values:
        raise ValueError(f"columns={options.columns!r} takes in the label column of {table.path}. Leave it out.")
    is_long = bool(series) or time is not None or channel is not None or options.series_column is None
    layout = Layout(values, label, group, is_long, series, time, channel=channel)
    start = len(LONG_KEYS) if names[:2] == LONG_KEYS else 0
    if names[start : start + 2] == SPREAD_KEYS[:2]:  # as `tsinsight label` writes it
        end = start + 2 + (names[start + 2 : start + 3] == ["label_confidence"])  # files of 1.1 have none
        if names[end : end + 1] == [RATE_KEY]:
            layout, end = replace(layout, rate=end), end + 1
        has_groups = names[end : end + 1] == ["group"]
        group = end if has_groups and options.group_column == AUTO else group
        layout = replace(layout, remarks=tuple(range(start + 1, end + has_groups)), group=group, label_source=start + 1)
    is_own = start and not any(map(naming.is_reserved_name, {*names[2:]} - {*SPREAD_KEYS}))
    if is_own and options.series_column == options.time_column == AUTO:
        layout = replace(layout, is_long=True, series=(0,), time=1)
    if not (channels and set(channels) <= set(names)):
        channels = [name for name in names[2:] if name != "label"] if is_own else None
    if channels and not values:
        values = tuple(position for position in map(names.index, channels) if position not in layout.keys)
        layout = replace(layout, is_long=True, values=values)
    return replace(layout, are_values_stated=bool(values))


def positions(columns: Iterable[Column]) -> tuple[int, ...]:
    return tuple(column.position for column in columns)


def _role(column: Column, table: Table) -> str:
    name, is_whole = column.name, not column.has_fractions
    if column.kind == "empty":
        return "empty"
    if naming.is_class_label(name) or (naming.is_class_name(name) and is_whole):
        return "label"
    if column.kind == "date":
        return "time"
    if table.names and is_whole and all(map(naming.PANDAS_INDEX.fullmatch, table.names[: column.position + 1])):
        return "index"
    if naming.is_id_name(name) and is_whole:
        return "id"
    if column.kind == "text":
        return "text"
    is_unix_time = name and (abs(column.values - 2e12) < 1e12).all() and column.changes > _IN_RUNS  # in ms
    is_hinted = naming.TIME_HINT.search(name) or is_unix_time
    return "time" if naming.is_time_name(name) or (is_hinted and column.rises and not table.is_own) else "value"


def _ids_beside(table: Table, clock: Column) -> list[Column]:
    """Find an earlier column for each of whose values this one takes each of its own once, as steps do."""
    rows, earlier = len(clock.codes), map(table.__getitem__, range(min(clock.position, 3)))
    ids = (column for column in earlier if column.distinct * clock.distinct < 3 * rows)
    return [c for c in ids if FEW_ROWS < clock.distinct <= rows / 2 and count_distinct([c, clock]) == rows][:1]


class Roles:
    """Gives each column that no option claims a role: empty, label, time, index, id, text, ticking or value."""

    def __init__(self, table: Table, context: Context) -> None:
        self.table, self.options, self.context = table, table.options, context
        self.stated = stated_layout(table, context.channel_names)
        taken = {*self.stated.keys, *self.stated.values}
        judged = self.free = [position for position in range(table.width) if position not in taken]
        if len(judged) > 2 * MANY_COLUMNS:  # numbered columns of numbers, away from the edges, are values
            kinds, edges = [dtype.kind for dtype in table.frame.dtypes], {*judged[:4], *judged[-2:]}
            judged = [p for p in judged if p in edges or kinds[p] not in "iuf" or re.fullmatch(r"\D+", table.name(p))]
        self._roles = {table[position]: _role(table[position], table) for position in judged}
        ticking = list(filter(self._ticks, self.having("value")))
        if len(ticking) < len(self.having("value")) or self.stated.values:
            self._roles |= dict.fromkeys(ticking, "ticking")

    def _ticks(self, column: Column) -> bool:
        if naming.is_channel_name(column.name) or self.table.is_archive:
            return False
        if self.having("time") or self.stated.time is not None:  # a steady meter is likelier than a second clock
            return column.jitter < 0.1
        if column.name == "T":  # with fractions, it is more often a temperature
            return not column.has_fractions
        if not self.table.names and self.table.width < MANY_COLUMNS and _ids_beside(self.table, column):
            return True
        is_cycle = column.position in (0, self.table.width - 1) and column.repeats and column.distinct <= 12
        return column.ticks and not is_cycle  # labels may well go round

    def having(self, *roles: str) -> list[Column]:
        return [column for column, role in self._roles.items() if role in roles]

    def only_label(self, candidates: Sequence[Column]) -> int | None:
        if len(keys := [self.table.key(column.position) for column in candidates]) > 1:
            cause = f": any of the columns {list_names(list(map(str, keys)))} may hold the labels"
            raise self.table.refusal(cause, *(({"label_column": key}, "for that one") for key in keys[:3]))
        return candidates[0].position if candidates else None

    def named_labels(self) -> list[Column]:
        return [column for column in self.having("label") if naming.is_class_label(column.name)] or self.having("label")

    def group(self, label: int | None) -> int | None:
        people = [c.position for c in self.having("id") if naming.PERSON_NAME.fullmatch(c.name) and c.position != label]
        return people[0] if people and self.options.group_column == AUTO else self.stated.group

    def _ids(self, clocks: list[Column]) -> tuple[list[Column], list[Column]]:
        """Find the columns that tell series apart, and those among the ids that count the steps or hold readings."""
        is_shared = bool(clocks) and all(clock.repeats for clock in clocks)  # by several series
        is_in_order = all(clock.kind == "date" or clock.rises for clock in clocks) and len(self.table) > FEW_ROWS
        ids, counters = [], []
        for column in self.having("id"):
            if column.ticks and not is_shared:
                counters.append(column)
            elif column.name.lower() == "sample" and column.changes > 0.5 and is_in_order and not column.ticks:
                self._roles[column] = "value"
            elif column.repeats:
                ids.append(column)
        if len(ids) > 1 and count_distinct(ids) == len(ids[0].codes):
            ids.remove(max(ids, key=lambda column: len(set(column.codes[:FEW_ROWS]))))
        for column in self.having("value"):  # a large whole number that never changes in a recording
            if column.has_fractions or naming.is_channel_name(column.name) or (column.values < _SERIAL_NUMBER).any():
                continue
            rows = len(column.codes)
            parts_clock = is_shared and not ids and 4 * column.distinct <= rows == count_distinct([column, *clocks])
            is_in_blocks = column.values.min() >= 1e6 and column.changes * (rows - 1) < column.distinct < rows / 8
            if parts_clock or is_in_blocks or count_distinct([*ids, column]) == count_distinct(ids) < rows / 2:
                ids.append(column)
        return ids, counters

    def _long_labels(self, ids: list[Column]) -> list[Column]:
        if self.options.label_column != AUTO:
            return []
        if self.having("label") or self.context.is_recording:  # then the file's name is the better guess
            return self.named_labels()
        values = [column for column in self.having("value") if column not in ids]
        steady = [c for c in values if c.name == "y" and ids and count_distinct([c, *ids]) == count_distinct(ids)]
        if not self.table.names and len(values) > 1 and values[-2].has_fractions:
            steady = [column for column in values[-1:] if not column.has_fractions and 0 < column.changes < 0.125]
        return self.having("text") or steady

    def long(self) -> tuple[Layout, list[Column]]:
        """Lay the table out with a time step a row. Also give the columns that may hold the labels."""
        layout, clocks = replace(self.stated, is_long=True), self.having("time", "ticking")
        ids, counters = self._ids(clocks if layout.time is None else [self.table[layout.time]])
        labels, clocks = self._long_labels(ids), clocks or counters
        label = labels[0].position if labels else layout.label
        keys = positions([*self.having("empty", "label", "time", "index", "id", "text", "ticking"), *ids, *labels])
        values = layout.values or tuple(position for position in self.free if position not in keys)
        layout = replace(layout, values=values, label=label, group=self.group(label))
        if self.options.time_column == AUTO and clocks and layout.time is None:
            dated = [clock for clock in clocks if clock.kind == "date"]
            days = [clock for clock in dated if ":" not in clock.texts[0].removesuffix(" 00:00:00")]
            hours = [clock for clock in dated if re.match(r"\d\d?:", clock.texts[0])]
            if len(days) == len(hours) == len(clocks) - 1 == 1:
                layout = replace(layout, time=hours[0].position, date=days[0].position)
            else:  # the finest clock, and at best one that has a unit
                clocks.sort(key=lambda c: (-count_distinct([c, *ids]), c not in dated, c not in self.having("time")))
                layout = replace(layout, time=clocks[0].position)
        if self.options.series_column == AUTO and not layout.series:
            series = tuple(dict.fromkeys([*positions(ids), *([] if layout.group is None else [layout.group])]))
            is_parted = self.table.row_word == "line" and all(column.distinct == 1 for column in ids)
            layout = replace(layout, series=series, parts_at_blanks=is_parted)
        return layout, labels


def _finite_values(table: Table, columns: Sequence[int]) -> np.ndarray:
    return np.nan_to_num(np.column_stack([table[position].values for position in columns]), posinf=0, neginf=0)


def _rows_follow_each_other(table: Table, layout: Layout) -> bool:
    """Whether each row is close to the row above, as time steps are, beyond what a shared label explains."""
    if len(table) < 16 or not 0 < len(layout.values) < MANY_COLUMNS:
        return False
    values = _finite_values(table, layout.values)[:2000]
    classes = np.zeros(len(values), int) if layout.label is None else table[layout.label].codes[:2000]
    if np.mean(is_within := classes[1:] == classes[:-1]) < 1 - _IN_RUNS:
        return False
    with np.errstate(all="ignore"):
        spread = sum(values[classes == code].var(axis=0) * np.mean(classes == code) for code in np.unique(classes))
        down = (np.diff(values, axis=0)[is_within] ** 2).mean(axis=0)
        along = (np.diff(values) ** 2).mean() if values.shape[1] > 1 else np.inf
        return bool((down < 0.6 * spread).mean() > 0.5 and down.mean() < along)


def _has_steps_in_rows(table: Table, long: Layout, context: Context) -> bool:
    options, names = table.options, [name for p in long.values if not naming.is_time_name(name := table.name(p))]
    if not names or names == step_names(len(names)) or table.is_archive:
        return False
    are_channels, are_numbered = naming.are_channels(names), naming.are_numbered(names) or not table.names
    clock = None if long.time is None or not table.names or naming.are_steps(names) else table[long.time]
    if options.cut or context.is_recording:
        is_narrow = len(names) < (options.cut if isinstance(options.cut, int) else MANY_COLUMNS)
        return is_narrow or are_channels or not are_numbered or clock is not None
    if not table.names or naming.are_steps(names) or options.time_column is None:
        return are_channels and bool(long.series)
    is_in_runs = long.label is None or table[long.label].changes < _IN_RUNS
    if clock is None and are_channels:
        return bool(long.series) or (is_in_runs and len(names) < MANY_COLUMNS)
    if clock is None:
        return long.label is None and not long.series and not are_numbered and _rows_follow_each_other(table, long)
    if are_channels or len(names) == 1 or (not are_numbered and (long.series or is_in_runs)):
        return True
    # A table with a series a row may have ids and dates too, but seldom times that start again with each id.
    restarts = bool(long.series) and clock.repeats
    return clock.kind != "date" and (restarts if are_numbered else naming.is_time_name(clock.name))


def _objection(table: Table, column: Column) -> str:
    """Say why the column cannot be labels, if there is a reason."""
    if column.has_fractions:
        row = int((_finite_values(table, [column.position]) % 1 > 0).argmax())
        return f", {table.row_word} {table.frame.index[row]}: {column.title} holds {column.texts[row]!r}, a fraction"
    if column.repeats or all(text[:1] in "+-" for text in column.texts):  # no counter is written with a sign
        return ""
    if table.is_archive and (re.search(r"_(TRAIN|TEST)\b", table.path.name) or not are_row_numbers(column.texts)):
        return ""
    is_typed_by_hand = len(table) <= FEW_ROWS and format_of(table.path) == ".tsv" and column.texts[0] == "1"
    if column.counts_rows and not is_typed_by_hand:
        return f": {column.title} counts the rows"
    return f": {column.title} differs in every row" if len(table) > FEW_ROWS else ""


class _Wide:
    """Lays the table out with a series a row."""

    def __init__(self, roles: Roles, long: Layout) -> None:
        self.roles, self.long, self.table, self.context = roles, long, roles.table, roles.context
        table, empty, plain = roles.table, roles.having("empty"), re.compile(r"\D+").fullmatch
        keys = [column for place, column in enumerate(empty) if column.position == place or plain(column.name)]
        keys += [column for column in roles.having("time") if column.kind == "date" or plain(column.name)]
        keys += roles.having("label", "index", "id", "text")
        numbers = [column for column in roles.having("value", "ticking") if plain(column.name)]
        keys += numbers if naming.are_numbered(list(map(table.name, {*roles.free} - {*positions(keys)}))) else []
        keys += [column for column in numbers if _SUMMARY.fullmatch(column.name) or column.counts_rows]
        self.keys = set() if table.is_archive else set(positions(keys))
        self.steps = [position for position in roles.free if position not in self.keys]
        self.names = list(map(table.name, self.steps))
        self.are_steps = self.names == ["t0"] or (naming.are_steps(self.names) and not self.names[-1].isdigit())

    def _no_labels(self, column: Column, objection: str, is_needed: bool) -> int | None:
        """Refuse the table if labels are needed, and otherwise give None for their column."""
        self._doubt_log(None)
        if is_needed:
            ways: list[Way] = [({"label_column": "NAME"}, "for a column of labels, by name or by position from 0")]
            ways += [({"labels": "FILE"}, "for a file of them"), _UNLABELLED, AS_COLUMNS]
            ways += [({"series_column": None, "cut": "LENGTH"}, "if each row is a time step of a log")]
            raise self.table.refusal(f"{objection}, so it is not taken for labels", *ways)
        if column.position in self.steps and (not column.name or column.name.isdigit()):
            self.table.notes.append(f"{self.table.path}{objection}, so the table is read as unlabelled.")
        return None

    def _label(self) -> int | None:
        """Go by a column's name, then by what sets one column apart, and last by its place."""
        roles, table = self.roles, self.table
        named = roles.named_labels() or [c for c in roles.having("value") if c.name in ("y", "Y")]
        if named and (roles.having("label") or not named[0].has_fractions):
            column = table[roles.only_label(named) or 0]
            if column.has_fractions and column.are_measurements and not (table.is_own and column.name == "label"):
                raise table.refusal(f": {column.title} holds regression targets, not classes", _UNLABELLED)
            return column.position
        if any(naming.is_class_name(column.name) for column in roles.having("empty")):
            return None
        texts = roles.having("text")[: 1 if roles.stated.values and not table.names else None]
        tiers = [texts, [c for c in roles.having("value", "ticking") if c.position in self.keys]]
        tiers += [[column for column in roles.having("id") if not naming.ID_NAME.fullmatch(column.name)]]
        tiers += [[c for c in roles.having("index") if not c.name and (c.kind == "text" or c.repeats)]]
        for tier in tiers:
            if fit := [column for column in tier if not _objection(table, column)]:
                return roles.only_label(fit)
        if unfit := [column for tier in tiers for column in tier if column.kind == "text" or self.are_steps]:
            return self._no_labels(unfit[0], _objection(table, unfit[0]), self.context.needs_labels)
        if not self.steps or self.context.is_recording or table.declared_text is not None:
            return None
        return None if self.names == step_names(len(self.names)) else self._label_by_place()

    def _label_by_place(self) -> int | None:
        """Whole numbers at an edge are labels if they contrast with the rest, in kind or in their range."""
        table, is_needed, count = self.table, self.context.needs_labels, len(self.steps)
        first, second, before, last = (table[self.steps[place % count]] for place in (0, 1, -2, -1))
        length = None if self.roles.stated.values or table.is_archive else 1 if count == 1 else self.context.length
        if count == length:
            return self._no_labels(first, f": {first.title} is needed to give series of length {length}", is_needed)
        ends_in_codes = not last.has_fractions and 1 < last.distinct <= len(last.codes) / 2
        if ends_in_codes and first.has_fractions and before.has_fractions and not table.is_archive:
            return last.position
        has_contrast = second.has_fractions or last.has_fractions or table.is_archive or count - 1 == length
        has_contrast = has_contrast or bool(self.roles.stated.values)
        if objection := _objection(table, first):  # an id is no step either
            is_id = first.counts_rows or (has_contrast and not first.has_fractions)
            return self._no_labels(first, objection, is_needed or is_id)
        is_few, is_named_so = len(table) <= FEW_ROWS, naming.are_numbered(self.names[:2]) and not first.name.isdigit()
        mean, deviation = second.values.mean(), second.values.std()
        is_step = abs(first.values.mean() - mean) <= 2 * deviation + 1 and 3 * first.values.std() >= deviation
        is_step = not has_contrast and (is_named_so if is_few else is_step)
        is_stated = table.names or table.is_archive or count - 1 == length or (is_few and table.path.suffix == ".tsv")
        ways = [({"label_column": table.key(first.position)}, "if it holds the labels"), _UNLABELLED]
        ways += [] if last.has_fractions else [({"label_column": -1}, "if the last column holds them")]
        may_be_last = not (has_contrast or is_few) and 1 < last.distinct <= min(before.distinct / 2, first.distinct)
        if is_step and not is_needed and not may_be_last:
            return self._no_labels(first, f": {first.title} is like the steps beside it", False)
        is_clear = is_needed or is_stated or (has_contrast and (is_few or first.distinct > 1))
        if is_clear and not is_step and not may_be_last:
            return first.position
        self._doubt_log(None)
        raise table.refusal(f": {first.title} may hold labels or values", *ways)

    def _doubt_log(self, label: int | None) -> None:
        """Refuse a table whose times, rows or labels run on as those of a log do."""
        table, options, steps = self.table, self.table.options, tuple(p for p in self.steps if p != label)
        is_stated = options.time_column is None or options.columns is not None or table.is_archive
        if is_stated or self.are_steps or len(table) <= FEW_ROWS:
            return
        labels, is_narrow = None if label is None else table[label], len(steps) < MANY_COLUMNS
        clock = None if self.long.time in (None, label) else table[self.long.time or 0]
        is_log = _rows_follow_each_other(table, Layout(steps, label))
        if labels and labels.changes < _IN_RUNS / 2 and is_narrow:
            comes_back = round(labels.changes * (len(labels.codes) - 1)) >= max(2, labels.distinct + 1)
            is_log = is_log or comes_back or (bool(table.names) and not naming.are_numbered(self.names))
        ids = [table[position] for position in self.long.series] or (_ids_beside(table, clock) if clock else [])
        restarts = clock and ids and clock.repeats and count_distinct([*ids, clock]) == len(clock.codes)
        if clock and (not labels or labels.changes < _IN_RUNS or restarts) and (clock.kind != "date" or is_narrow):
            is_log = is_log or not (clock.counts_rows and (table.names or (labels and not is_narrow)))
        elif self.long.time == label is not None:
            clock, is_log = labels, is_narrow
        if not is_log or table.declared_text is not None or (not clock and len(steps) == self.context.length):
            return
        as_log: dict[str, object] = {"time_column": table.key(clock.position)} if clock else {"series_column": None}
        if restarts or (ids and not clock):
            as_log["series_column"] = table.keys(positions(ids)) if len(ids) > 1 else table.key(ids[0].position)
            others = (column for column in self.roles.having("value", "text") if column not in ids)
            steady = [column for column in others if count_distinct([*ids, column]) == count_distinct(ids)]
            as_log |= {"label_column": steady[0].position} if steady and not table.names else {}
        elif labels and labels is not clock:
            is_person = not table.names and label and table[0] is not clock and table[0].changes <= labels.changes
            as_log |= {"cut": "LENGTH"} | ({"group_column": 0} if is_person else {})
        as_rows = {"time_column": None} | ({} if labels or options.label_column != AUTO else {"label_column": None})
        ways: list[Way] = [(as_log, "if each row is a time step"), (as_rows, AS_ROWS[1])]
        ways += [] if labels else [AS_COLUMNS]
        raise table.refusal(f": {clock.title} rises like a time" if clock else ": its rows run on like a log's", *ways)

    def _doubt_edges(self, steps: list[int], label: int | None) -> None:
        """Refuse a first or last column that is unlike the other steps, such as a customer's number or a total."""
        table = self.table
        if len(table) <= FEW_ROWS or len(steps) < 3 or table.is_archive:
            return
        inner = [steps[-2], *steps[1 : -1 : len(steps) // MANY_COLUMNS + 1]]
        others = abs(_finite_values(table, inner))
        for edge, near in ((table[steps[0]], table[steps[1]]), (table[steps[-1]], table[steps[-2]])):
            is_code = not edge.has_fractions and near.has_fractions and len(set(edge.texts) - {""}) > 1
            is_large = np.median(abs(edge.values) - 3 * others.max(axis=1)) > 0
            is_unlike = is_large or (is_code and (others % 1 > 0).mean() > 0.5)
            if is_unlike and (edge.name.isdigit() or not naming.are_numbered([edge.name, near.name])):
                stated = {} if label is None else {"label_column": table.key(label)}
                rest = table.keys([position for position in steps if position != edge.position])
                ways = [({"columns": rest} | stated, "to leave it out")]
                ways += [({"columns": table.keys(steps)} | stated, "to keep it")]
                raise table.refusal(f": {edge.title} is unlike the other steps", *ways)

    def layout(self) -> Layout:
        table, layout = self.table, self.roles.stated
        label = self._label() if table.options.label_column == AUTO else layout.label
        layout = replace(layout, label=label, group=self.roles.group(label))
        if layout.values:
            return layout
        self._doubt_log(label)
        steps = [position for position in self.steps if position != label]
        if steps[:1] == [0] and label is not None and table[0].counts_rows:
            steps.pop(0)
        self._doubt_edges(steps, label)
        return replace(layout, values=self._in_order(steps))

    def _in_order(self, steps: list[int]) -> tuple[int, ...]:
        """Put numbered steps in order. Hours that pass midnight, and lags or wavenumbers that fall, are in order."""
        names = [re.fullmatch(r"(\D*)(\d{1,9})", self.table.name(position)) for position in steps]
        if not all(names) or len(stems := {name[1] for name in names if name}) != 1:
            return tuple(steps)
        numbers = np.array([int(name[2]) for name in names if name])
        falls = np.count_nonzero(np.diff(numbers) < 0)
        is_in_order = stems != {"t"} and (falls == len(steps) - 1 or (falls == 1 and numbers[-1] < numbers[0]))
        if not falls or is_in_order or len(set(numbers)) < len(steps):
            return tuple(steps)
        self.table.note("its steps are put in the order of their numbers. columns=NAMES states another.")
        return tuple(steps[place] for place in numbers.argsort())


@np.errstate(all="ignore")
def find_layout(table: Table, context: Context) -> Layout:
    roles = Roles(table, context)
    if context.is_recording and not roles.stated.values and not roles.having("value", "id", "time", "ticking"):
        raise NoValuesError(f"{table.path} has no column of numbers.")
    layout, labels = roles.long()
    if roles.stated.is_long or _has_steps_in_rows(table, layout, context):
        roles.only_label(labels)
    else:
        layout = _Wide(roles, layout).layout()
    if not layout.values:
        ways = [({"delimiter": "MARK"}, "if the cells are parted wrongly"), ({"columns": "NAMES"}, "to name them")]
        raise table.refusal(": no column is left for values", *ways)
    used = {*layout.keys, *layout.values}
    for column in [] if layout.are_values_stated else roles.having("label", "id", "text", "ticking", "value", "time"):
        if layout.is_long and column in roles.having("ticking") and column.name != "T":
            table.note(f"{column.title} rises evenly, so it is read as a time. columns=NAMES chooses the channels.")
        elif column.position not in used and not (layout.is_long and column in roles.having("time")):
            table.note(f"{column.title} is left out. columns=NAMES chooses the values.")
    return layout
