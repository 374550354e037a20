"""Guesses whether a table has a time step a row and, if so, what its columns are for."""

from dataclasses import replace

from tsinsight.data import column_names as naming
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.layout import FEW_ROWS, Layout, step_names


def _has_steps_in_rows(seen: Evidence, layout: Layout, options: ReadOptions, context: Context) -> bool:
    names = [name for position in layout.values if not naming.TIME_NAME.fullmatch(name := seen.names[position])]
    are_channels, are_numbered = naming.are_channels(names), naming.are_numbered(names) or not seen.grid.names
    if not names or names == step_names(len(names)) or seen.grid.has_archive_layout:
        return False
    if options.cut or context.is_recording:
        is_narrow = len(names) < (options.cut or naming.MANY_COLUMNS)
        return is_narrow or are_channels or not are_numbered or layout.time is not None
    if options.time_column is None or naming.are_steps(names) or layout.time is None:
        return options.time_column is not None and are_channels and bool(layout.series)
    is_dated = seen.holds_text(layout.time)
    if are_channels or len(names) == 1 or not (is_dated or are_numbered):
        return True
    # A table with a series a row may have ids and dates too, but seldom times that start again with each id.
    is_steady = seen.distinct(*layout.key_columns() - {layout.time}) == seen.distinct(*layout.series) > 0
    return is_steady and (not are_numbered or (not is_dated and seen.distinct(layout.time) < len(seen.grid)))


def guess_long(seen: Evidence, stated: Layout, options: ReadOptions, context: Context) -> Layout | None:
    """None for a table that has a series a row."""
    # A capital T with fractions is more often a temperature.
    counts = [position for position in seen.named(lambda name: name == "T") if not seen.holds_fractions(position)]
    clocks = seen.named(naming.TIME_NAME.fullmatch) or counts
    classes = [position for position in seen.named(naming.CLASS_NAME.fullmatch) if not seen.holds_fractions(position)]
    marked = seen.named(naming.ID_NAME.fullmatch, naming.SERIES_NAME.fullmatch, naming.GROUP_NAME.fullmatch)
    ids = [p for p in marked if p not in classes and seen.distinct(p) < len(seen.grid) and not seen.holds_fractions(p)]
    if len(ids) > 1 and seen.distinct(*ids) == len(seen.grid):  # one of them counts the steps
        ids.remove(max(ids, key=lambda position: len(set(seen.column(position)[:FEW_ROWS]))))
    codes = [p for p in seen.named(lambda name: name == "y") if ids and seen.distinct(p, *ids) == seen.distinct(*ids)]
    texts = [position for position in seen.free if position not in (*clocks, *marked) and seen.holds_text(position)]
    # In a folder, the file's name is a better guess than a column that is not named as the labels.
    labels = seen.named(naming.is_class_label) or classes or ([] if context.is_recording else texts or codes)
    unnamed = seen.named(naming.PANDAS_INDEX.fullmatch)
    left_out = {*clocks, *marked, *texts, *labels, *unnamed}
    layout = replace(stated, is_long=True, values=stated.values or tuple(p for p in seen.free if p not in left_out))
    if options.label_column == AUTO and labels:
        layout = replace(layout, label=labels[0])
    if options.time_column == AUTO and clocks:
        layout = replace(layout, time=max(clocks, key=seen.distinct))
    if options.series_column == AUTO:
        series = ids if stated.group is None else [*ids, stated.group]
        layout = replace(layout, series=tuple(series), parts_at_blanks=not ids)
    if not stated.is_long and not _has_steps_in_rows(seen, layout, options, context):
        return None
    seen.only_label(labels if options.label_column == AUTO else [])
    for position in [] if stated.values else sorted(left_out - {layout.label, layout.time, *unnamed}):
        if naming.GROUP_NAME.fullmatch(seen.names[position]) and stated.group is None and options.group_column:
            seen.note(position, "is no channel. Give it as --group-column to keep its series together when testing.")
        elif position not in layout.series:
            seen.note(position, "is left out. --columns chooses the channels.")
    return layout
