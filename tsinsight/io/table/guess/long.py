"""Guesses whether a table has a time step a row and, if so, what its columns are for."""

from dataclasses import replace

from tsinsight.data import column_names as naming
from tsinsight.data.column_names import CLASS_NAME, GROUP_NAME, ID_NAME, PANDAS_INDEX, SERIES_NAME, TIME_NAME
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.guess.header import is_archive_file
from tsinsight.io.table.layout import LONG_KEYS, Layout, step_names


def _label_candidates(seen: Evidence, ids: list[int], texts: list[int], context: Context) -> list[int]:
    classes = [position for position in seen.named(CLASS_NAME.fullmatch) if not seen.holds_fractions(position)]
    codes = [p for p in seen.named(lambda name: name.lower() == "y") if not seen.holds_fractions(p)]
    is_steady = codes and 4 * len({*zip(*map(seen.column, [*ids, *codes]), strict=True)}) <= len(seen.grid)
    if named := seen.label_named() or classes:
        return named
    # In a folder, the file's name is a better guess than a column that is not named as the labels.
    return (
        [] if context.is_recording else texts or (codes if is_steady and "z" not in map(str.lower, seen.names) else [])
    )


def _has_steps_in_rows(seen: Evidence, layout: Layout, options: ReadOptions, context: Context) -> bool:
    names = [seen.names[position] for position in layout.values]
    if not names or names == step_names(len(names)) or (is_archive_file(seen.grid) and not seen.grid.names):
        return False
    if options.cut or context.is_recording:
        is_nameless = not seen.grid.names or (naming.are_numbered(names) and not naming.are_channels(names))
        if layout.time is not None or not is_nameless or len(names) < (options.cut or naming.MANY_COLUMNS):
            return True
        if not seen.grid.names:
            seen.notes.append(f"{seen.grid.path}: each row is read as a series. If it is a step: --series-column none.")
        return False
    if options.time_column is None or naming.are_steps(names):
        return False
    if naming.are_channels(names) or layout.time is None:
        return naming.are_channels(names) and (layout.time is not None or bool(layout.series))
    is_dated, is_numbered = seen.holds_text(layout.time), naming.are_numbered(names)
    if len(names) == 1 or not (is_dated or is_numbered):
        return True
    # A table with a series a row may have ids and dates too, but seldom times that start again with each id.
    ids, labels = [*map(seen.column, layout.series)], [] if layout.label is None else [seen.column(layout.label)]
    is_steady = len({*zip(*ids, *labels, strict=True)}) == len({*zip(*ids, strict=True)})
    return bool(ids) and is_steady and (not is_numbered or (seen.repeats(layout.time) and not is_dated))


def guess_long(seen: Evidence, stated: Layout, options: ReadOptions, context: Context) -> Layout | None:
    """None for a table that has a series a row."""
    wanted = context.channel_names or [""]
    if not set(wanted) <= set(seen.grid.names or ()) - {""}:
        # `write_series` lets a channel have any name.
        wanted = [name for name in seen.names[2:] if name != "label"] if seen.names[:2] == LONG_KEYS else []
    if is_known := bool(wanted and not stated.values):
        stated = replace(stated, values=tuple(p for p in map(seen.names.index, wanted) if p in seen.free))
        seen.free = [position for position in seen.free if position not in stated.values]
    clocks, classes = seen.named(TIME_NAME.fullmatch), seen.named(CLASS_NAME.fullmatch)
    marked = seen.named(ID_NAME.fullmatch, SERIES_NAME.fullmatch, GROUP_NAME.fullmatch)
    ids = [p for p in marked if p not in classes and seen.repeats(p) and not seen.holds_fractions(p)]
    texts = [position for position in seen.free if position not in (*clocks, *marked) and seen.holds_text(position)]
    candidates = _label_candidates(seen, ids, texts, context) if options.label_column == AUTO else []
    layout = replace(stated, is_long=True, label=candidates[0] if candidates else stated.label)
    if options.time_column == AUTO and clocks:
        layout = replace(layout, time=max(clocks, key=lambda position: len(set(seen.column(position)))))
    if options.series_column == AUTO:
        layout = replace(
            layout, series=(*ids, *([] if stated.group is None else [stated.group])), parts_at_blanks=not ids
        )
    left_out = {*clocks, *marked, *texts, *candidates, *seen.label_named(), *seen.named(PANDAS_INDEX.fullmatch)}
    layout = replace(layout, values=stated.values or tuple(p for p in seen.free if p not in left_out))
    is_stated = is_known or stated.series or stated.time is not None or options.series_column is None
    if not is_stated and not _has_steps_in_rows(seen, layout, options, context):
        return None
    seen.only_label(candidates)
    for position in [] if stated.values else sorted(left_out - {layout.label, layout.time}):
        if GROUP_NAME.fullmatch(seen.names[position]) and stated.group is None:
            seen.note(position, "is no channel. Give it as --group-column to keep its series together when testing.")
        elif position not in layout.series and position not in seen.named(PANDAS_INDEX.fullmatch):
            seen.note(position, "is left out. --columns chooses the channels.")
    return layout
