"""Follows a table's layout, and so turns its rows into series."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsinsight.data import column_names as naming
from tsinsight.data.checks import settle_gaps
from tsinsight.data.series import Floats, Indices
from tsinsight.io.cells import ends_with_totals, is_fraction, is_number, require_room
from tsinsight.io.labels import class_names, merged_in_doubt, parse_labels
from tsinsight.io.options import AUTO, Context, Way
from tsinsight.io.recordings import Recordings, Tags, from_padded, with_sources
from tsinsight.io.table.layout import AS_COLUMNS, AS_ROWS, Layout, Roles, find_layout, positions
from tsinsight.io.table.table import FEW_ROWS, HEAD_ROWS, Table, cell_text, count_distinct
from tsinsight.io.table.times import GAP, NUMBER, Clock, read_clock, usual_step
from tsinsight.io.text import natural_order, shown
from tsinsight.support.limits import require_memory

_SENSOR = re.compile(r"(sensor|channel|kind|variable|axis|metric|signal)([ _]?(name|type))?", re.IGNORECASE)
_AS_SERIES: Way = ({"series_column": "NAMES"}, "for the columns that tell series apart")


def _read_wide(table: Table, layout: Layout) -> Recordings:
    require_room(len(table), len(layout.values), table.place(0))
    options, values = table.options, table.numbers(layout.values)
    lines = table.frame.index if table.row_word == "line" else None
    if lines is not None and not options.keeps_all_rows and ends_with_totals(table[0].texts, values):
        raise table.fault(
            -1, "this row holds the totals or the means of the rows above", (options.skipping(0), "to keep it")
        )
    labels, groups = table.tags(layout.label, "label"), table.tags(layout.group, "group")
    labels = with_sources(labels, table.tags(layout.label_source, "label_source", may_lack=True))
    return replace(from_padded(values[:, :, None], table.path, options.missing, lines), labels=labels, groups=groups)


def _transposed(table: Table) -> Table:
    """Make a row of each column of values. Its name is its label, unless the names only number the columns."""
    options = table.options
    options.refuse(["series_column", "channel_column"], f"{table.path} when it is transposed")
    roles = Roles(replace(table, options=replace(options, label_column=None, group_column=None)), Context())
    keys = positions(roles.having("empty", "index", "time", "text", "ticking"))
    has_row_names = table[0].kind == "text"
    series = roles.stated.values or [p for p in roles.free if p not in keys and not (p == 0 and table[0].counts_rows)]
    if not series:
        raise table.refusal(" has no column of values to transpose")
    frame = pd.DataFrame(table.frame[list(series)].to_numpy().T, series)
    names = list(map(cell_text, table.frame[0])) if has_row_names else table.names and naming.step_names(len(table))
    if table.names and names and not any(map(naming.is_class_label, names)):
        titles = [re.sub(r"(?<=.)\.\d+$", "", table.names[position]) for position in series]  # as pandas numbers twins
        stay_whole = all(map(is_number, titles)) or merged_in_doubt(titles, class_names(titles)) is not None
        classes = titles if stay_whole else class_names(titles)
        is_numbering = len(set(classes)) == 1 or (stay_whole and len(set(titles)) == len(titles))
        if all(classes) and (naming.is_label_name(table.names[0]) or not is_numbering):
            frame[len(names)], names = classes, [*names, "label"]
    options = replace(options, columns=None, time_column=None)
    return Table(table.path, frame, names, options, "column", table.decimal, notes=table.notes)


def _with_labels_last(table: Table) -> Table:
    """In rows of several lengths without a header, the last column means each row's last cell."""
    wanted, last = str(table.options.label_column), table.width - 1
    if table.names or table.is_archive or wanted not in (AUTO, "-1") or not table.frame[last].hasnans:
        return table
    cells, ends = table.frame.to_numpy(object, copy=True), last - table.frame.notna().to_numpy()[:, ::-1].argmax(axis=1)
    lasts = cells[np.arange(len(table)), ends]
    rows = np.flatnonzero([not is_fraction(cell_text(cell)) for cell in lasts])  # the others lack their label
    cells[rows, ends[rows]] = np.nan
    cells[rows, last] = lasts[rows]
    aligned = replace(table, frame=pd.DataFrame(cells, table.frame.index).infer_objects())
    is_label = table[0].kind != "text" and (aligned[last].kind == "text" or table[0].has_fractions)
    return aligned if wanted != AUTO or (is_label and 2 * len(rows) > len(table) and not table.options.cut) else table


def _begins(codes: np.ndarray) -> NDArray[np.bool_]:
    """Mark the first row, and each that differs from the one before."""
    return np.concatenate([[True], codes[1:] != codes[:-1]])


class _Log:
    """Brings the rows of a long table into order, series by series."""

    def __init__(self, table: Table, layout: Layout, is_known_as_long: bool) -> None:
        self.table, self.layout, self.options = table, layout, table.options
        ids = {} if is_known_as_long else {"series_column": table.keys(layout.series) if layout.series else None}
        self.unordered: Way = ({"time_column": None} | ids, "to keep the rows in their order, without times")
        self.rows: Indices | None = None  # where each row stands in the table, once they have moved
        self.begins = np.zeros(len(table), bool)  # marks the first row of each series
        self.breaks = np.zeros(len(table), bool)  # marks the first row after each gap
        self.codes, self.texts = dict[int, np.ndarray](), dict[int, list[str]]()
        for what, position in (*(("id", p) for p in layout.series), ("group", layout.group), ("label", layout.label)):
            if position is not None:
                ways = [({"cut": "LENGTH"}, "for windows of the steps that have one")] if what == "label" else []
                codes, texts = table.codes(position, what, *ways, may_lack=bool(ways and self.options.cut))
                if what == "label" and all(texts) and len(set(labels := parse_labels(texts))) < len(texts):
                    places, merged = pd.factorize(labels)  # 1 and +1 are one label
                    codes, texts = places[codes], list(map(str, merged))
                self.codes[position], self.texts[position] = codes.astype(np.min_scalar_type(len(texts))), texts
        if (source := layout.label_source) is not None:
            self.codes[source], self.texts[source] = table.codes(source, "label_source", may_lack=True)
        self.values = table.numbers(layout.values)
        self.names = list(map(table.name, layout.values)) if table.names else None
        self.clock = None if layout.time is None else read_clock(table, layout.time, layout.date, self.unordered)
        self.times = self.clock.times if self.clock else np.empty(0)

    def take(self, rows: Indices) -> None:
        self.rows = rows if self.rows is None else self.rows[rows]
        self.values = self.values.take(rows, 0)
        self.begins, self.breaks = (own[rows] if own.any() else own[: len(rows)] for own in (self.begins, self.breaks))
        self.codes = {position: codes.take(rows) for position, codes in self.codes.items()}
        self.times = self.times.take(rows) if len(self.times) else self.times

    def row(self, row: int) -> int:
        return int(row if self.rows is None else self.rows[row])

    def cell(self, row: int, position: int | None) -> str:
        return cell_text(self.table.frame[position].iloc[self.row(row)])

    def series_name(self, row: int) -> str:
        ids = [self.cell(row, position) for position in self.layout.series]
        return f"series {shown(', '.join(ids))}" if ids else "the recording"

    def fault(self, row: int, cause: str, *ways: Way, where: str = "") -> ValueError:
        cause = f"{cause} within {self.series_name(row)}{where}"
        return self.table.fault(self.row(row), cause, *ways, may_skip=False)

    def series_codes(self, in_order_of_ids: bool = False) -> np.ndarray:
        series = np.zeros(len(self.values), np.uint8)
        for place, position in enumerate(self.layout.series):
            codes, texts = self.codes[position], self.texts[position]
            if in_order_of_ids:
                order = sorted(range(len(texts)), key=list(map(natural_order, texts)).__getitem__)
                codes = np.argsort(order).astype(codes.dtype)[codes]
            series = pd.factorize(series.astype(np.int64) * len(texts) + codes, sort=True)[0] if place else codes
        return series

    def spread_channels(self, position: int) -> None:
        """Make one row of the rows that hold the channels of one step."""
        if naming.are_steps(self.names or []):
            raise self.table.refusal(" has a series a row, but channel_column=NAME needs a value a row")
        channels, names = self.table.codes(position, "channel")
        keys = pd.DataFrame({"series": self.series_codes(), "channel": channels})
        keys["time"] = self.times if self.clock else keys.groupby(["series", "channel"]).cumcount()
        if (repeats := keys.duplicated().to_numpy()).any():
            raise self.repeated_time(int(repeats.argmax()), "")
        steps = keys.groupby(["series", "time"], sort=False).ngroup().to_numpy()
        count, own = int(steps.max()) + 1, self.names or list(map(str, self.layout.values))
        require_memory(8 * count * len(names) * len(own), f"Making {len(names):,} channels of {self.table.path}")
        values = np.full((count, len(names), len(own)), np.nan)
        values[steps, channels] = self.values
        self.take(np.unique(steps, return_index=True)[1])
        self.values = values.reshape(count, -1)
        self.names = names if len(own) == 1 else [f"{name}_{each}" for name in names for each in own]

    def sort(self, series: np.ndarray, by_time: bool) -> None:
        """Sorting each series by itself stays within the processor's cache, unlike lexsort."""
        order = np.argsort(series.astype(np.min_scalar_type(series.max())), kind="stable")
        edges, times = [0, *np.cumsum(np.bincount(series)).tolist()], self.times.take(order if self.clock else [])
        for start, stop in pairwise(edges) if by_time else ():
            local = times[start:stop].argsort()
            order[start:stop], times[start:stop] = order[start:stop][local], times[start:stop][local]
        self.begins[:], self.times = False, np.empty(0)  # neither needs to be moved
        self.take(order)
        self.begins[edges[:-1]], self.times = True, times

    def find_series(self) -> None:
        series, lines = self.series_codes(), self.table.frame.index
        self.begins = _begins(series)
        if np.count_nonzero(self.begins) > int(series.max()) + 1:
            is_shuffled = self.clock is not None and 0.25 < (np.diff(self.times[:1000]) < 0).mean() < 0.75
            self.sort(self.series_codes(in_order_of_ids=True), by_time=is_shuffled and len(series) > HEAD_ROWS)
        elif self.layout.parts_at_blanks and self.rows is None and lines[-1] - lines[0] >= len(lines):
            blanks = np.diff(lines) - 1  # a file may be double-spaced throughout
            rows = np.flatnonzero(blanks > (np.median(blanks) if 2 * np.count_nonzero(blanks) > len(lines) else 0)) + 1
            rows = rows[[not self.options.skips(line - 1) for line in lines[rows]]]
            if self.clock:  # where the time runs on evenly, the recording does too
                steps = np.diff(self.times)
                rows = rows[(steps[rows - 1] < 0) | (steps[rows - 1] > 1.5 * usual_step(steps))]
            self.begins[rows] = True
            if len(set(sizes := np.diff(np.flatnonzero(self.begins), append=len(lines)))) > 1 and len(rows):
                parts = f"{len(sizes):,} recordings of {sizes.min():,} to {sizes.max():,} steps"
                self.table.note(f"empty lines part it into {parts}. series_column=None reads it as one.")

    def steps(self) -> Floats:
        """Give each row's time since the row above, and NaN where a series or a new take begins."""
        steps = np.empty(len(self.times))
        np.subtract(self.times[1:], self.times[:-1], out=steps[1:])
        steps[self.begins | self.breaks] = np.nan
        return steps

    def follow_times(self, clock: Clock) -> float | None:
        """Sort each series by time, unless the time only wraps or restarts. Mark the gaps, and give the rate."""
        if ((steps := self.steps()) < 0).any():
            self._unwrap(clock, steps)
        if (steps < 0).any() and ((steps := self.steps()) < 0).any():
            is_by_ids = self.rows is None and not self.layout.parts_at_blanks
            self.sort(self.series_codes(in_order_of_ids=True) if is_by_ids else np.cumsum(self.begins), by_time=True)
            steps = self.steps()
        if (repeats := steps == 0).any():
            earlier, later = sorted((int(repeats.argmax()) - 1, int(repeats.argmax())), key=self.row)
            line = self.table.frame.index[self.row(earlier)]
            raise self.repeated_time(later, f"; it is also on {self.table.row_word} {line}")
        if (is_late := steps > 1.5 * (usual := usual_step(steps))).any():
            # Samples that arrive in bursts have long steps throughout, and those are no gaps.
            sample = steps[:: len(steps) // 2**16 | 1]
            self.breaks |= steps > GAP * np.quantile([usual, *sample[sample > 0]], 0.8, method="lower")
            jump = f"the time jumps by {np.nanmax(steps) / usual:,.1f} steps, with {is_late.sum():,} gap(s) in all"
            effect = "Windows end at the long ones." if self.options.cut and self.breaks.any() else "None is filled."
            self.table.notes.append(f"{self.table.place(self.row(int(np.nanargmax(steps))))}: {jump}. {effect}")
        return clock.rate(usual)

    def _unwrap(self, clock: Clock, steps: Floats) -> None:
        """Sorting would rotate a counter that wraps, and would shuffle the takes of a logger that was restarted."""
        sign = 1 if np.count_nonzero(steps > 0) >= np.count_nonzero(steps < 0) else -1
        times, rows, usual = self.times, np.flatnonzero(sign * steps < 0), usual_step(steps[sign * steps > 0])
        if not 0 < 3 * len(rows) < np.count_nonzero(sign * steps > 0):
            return
        before, after = (times[rows - 1], times[rows])[::sign]
        if (periods := clock.periods(before, after, usual, times[0] == 0)).all():
            self.times = times + sign * np.cumsum(np.bincount(rows, periods, len(times)))
        elif sign > 0 and clock.form == NUMBER and (before - after > FEW_ROWS * usual).all():
            row, first = int(rows[0]), int(np.flatnonzero(self.begins[: rows[0]])[-1])
            is_rotated = after[0] < 2 * usual or after[0] > times[first] - usual
            if self.options.cut:
                self.breaks[rows] = True
            elif is_rotated and self.options.time_column == AUTO and after[0] not in times[first:row]:
                by_time = ({"time_column": self.table.key(self.layout.time or 0)}, "to sort them by time")
                raise self.fault(row, f"the time falls to {after[0]:.15g}", self.unordered, by_time)

    def repeated_time(self, row: int, where: str) -> ValueError:
        table, layout, ways = self.table, self.layout, [_AS_SERIES]
        known = [position for position in (*layout.series, layout.time, layout.channel) if position is not None]
        for column in map(table.__getitem__, reversed(range(min(table.width, naming.MANY_COLUMNS)))):
            if column.position in known or column.has_fractions or 2 * column.distinct > len(column.codes):
                continue
            if not table.frame[[*known, column.position]].iloc[:HEAD_ROWS].duplicated().any():
                ways = [({"channel_column": table.key(column.position)}, "if that column names each row's channel")]
                ways += [({"series_column": table.keys([*layout.series, column.position])}, "if it tells series apart")]
        return self.fault(row, f"the time {self.cell(row, layout.time)} repeats", *ways, self.unordered, where=where)

    def settle_missing(self) -> None:
        """Refuse or fill the missing values. Those at the end of a series are padding."""
        if (is_finite := np.isfinite(self.values)).all():
            return
        edges, is_kept = np.append(np.flatnonzero(self.begins), len(is_finite)), np.ones(len(is_finite), bool)
        is_faulty = ~np.logical_and.reduceat(is_finite.all(axis=1), edges[:-1])
        for start, stop in zip(edges[:-1][is_faulty].tolist(), edges[1:][is_faulty].tolist(), strict=True):

            def locate(_row: int, position: int, start: int = start) -> str:
                return f"{self.table.place(self.row(start + position))}, {self.series_name(start)}"

            series = settle_gaps(self.values[None, start:stop], locate, self.options.missing == "interpolate")
            is_kept[start + series.longest : stop] = False
        self.take(np.flatnonzero(is_kept))

    def stretch_starts(self) -> Indices:
        """Find the first row of each stretch of one series, one label and one group, without a gap if it is cut."""
        begins = self.begins | self.breaks if self.options.cut else self.begins.copy()
        for position, what in ((self.layout.label, "label"), (self.layout.group, "group")):
            begins |= position is not None and _begins(self.codes[position])
            if not self.options.cut and (changes := begins & ~self.begins).any():
                before, after = (shown(self.cell(int(changes.argmax()) + shift, position)) for shift in (-1, 0))
                ways = [({"cut": "LENGTH"}, f"to cut a log into windows of one {what}"), _AS_SERIES]
                is_open = self.options.series_column == self.options.time_column == AUTO
                if is_open and not (self.layout.series and naming.are_channels(self.names or [])):
                    ways.append(AS_ROWS)
                raise self.fault(int(changes.argmax()), f"the {what} changes from {before} to {after}", *ways)
        return np.flatnonzero(begins)

    def doubt_steady_channels(self, starts: Indices) -> None:
        """Refuse a channel that is constant in each series and differs between them, since it may give them away."""
        table, layout = self.table, self.layout
        values, starts = self.values[: starts[200] if len(starts) > 200 else None], starts[:200]
        lowest, highest = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        if (is_constant := (lowest == highest).all(axis=0)).all() or len(values) < 4 * len(starts):
            return
        for position, is_suspect in zip(layout.values, is_constant & (lowest != lowest[0]).any(axis=0), strict=True):
            if is_suspect and not naming.is_channel_name(table.name(position)):
                role = "label" if layout.label is None and self.options.label_column == AUTO else "group"
                others = table.keys([other for other in layout.values if other != position])
                ways: list[Way] = [({f"{role}_column": table.key(position)}, f"if it holds the {role}s")]
                ways += [({"columns": others}, "to leave it out"), ({"columns": table.keys(layout.values)}, "to keep")]
                raise table.refusal(f": {table[position].title} is constant in each series", *ways)

    def doubt_mixed_channels(self) -> None:
        """Refuse rows that come from several sensors in turn, as a column of their names or numbers shows."""
        table, ids = self.table, [self.table[position] for position in self.layout.series]
        for column in (table[position] for position in range(table.width) if position not in self.layout.keys):
            is_text, is_named = column.kind == "text", _SENSOR.fullmatch(column.name)
            takes_turns = (is_text or is_named) and column.changes > 0.9 and column.distinct < FEW_ROWS
            if not (takes_turns or (is_text and is_named)) or not 1 < column.distinct <= len(column.codes) / 8:
                continue
            others = [position for position in self.layout.values if position != column.position]
            if others and count_distinct([*ids, column]) >= 2 * count_distinct(ids):
                ways = [({"channel_column": table.key(column.position)}, "if it does")]
                ways += [({"columns": table.keys(others)}, "to leave it out")]
                raise table.refusal(f": {column.title} may name each row's channel", *ways)

    def tags(self, position: int | None, starts: Indices) -> Tags | None:
        if position is None:
            return None
        return Tags(self.texts[position], self.table[position].short_title).take(self.codes[position][starts])


def _read_long(table: Table, layout: Layout, context: Context) -> Recordings:
    log = _Log(table, layout, bool(table.options.cut or context.is_recording or table.options.series_column != AUTO))
    if layout.channel is not None:
        log.spread_channels(layout.channel)
    log.find_series()
    rate = log.follow_times(log.clock) if log.clock else None
    log.settle_missing()
    starts = log.stretch_starts()
    if not layout.are_values_stated and layout.channel is None:
        log.doubt_steady_channels(starts)
        log.doubt_mixed_channels()
    numbers, lengths = np.cumsum(log.begins[starts]) - 1, np.diff(starts, append=len(log.values))
    name = next((position for position in layout.series if position != layout.group), layout.group)
    labels, groups, ids = (log.tags(position, starts) for position in (layout.label, layout.group, name))
    labels = with_sources(labels, log.tags(layout.label_source, starts))
    firsts = starts - starts[log.begins[starts]][numbers]
    return Recordings(log.values, lengths, labels, groups, log.names, ids.texts if ids else None, numbers, firsts, rate)


def table_series(table: Table, context: Context) -> Recordings:
    if table.options.transpose:
        table, context = _transposed(table), Context(needs_labels=False, length=context.length)
    table = _with_labels_last(table)
    layout, options = find_layout(table, context), table.options
    recordings = _read_long(table, layout, context) if layout.is_long else _read_wide(table, layout)
    if layout.rate is not None:
        rates = np.unique(table.numbers([layout.rate]))
        if len(rates) > 1 or not 0 < rates[0] < np.inf:
            raise table.refusal(f": the column {naming.RATE_KEY} must hold one number above 0, the same in every row")
        recordings = replace(recordings, sample_rate=float(rates[0]))
    is_asked = options.cut or context.is_recording or context.channel_names or options.labels is not None
    is_asked = is_asked or options.series_column != AUTO or options.time_column != AUTO
    if layout.is_long and len(recordings) == 1 and not is_asked and not table.is_own:
        advice = options.advice(({"cut": "LENGTH"}, "for windows"), AS_COLUMNS)
        table.note(f"it is read as one recording, with a time step a row. {advice}")
    return replace(recordings, notes=table.notes)
