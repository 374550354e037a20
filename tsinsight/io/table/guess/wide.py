"""Guesses which column of a table with a series a row holds the labels, and which are its steps."""

from dataclasses import replace

from tsinsight.data import column_names as naming
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.layout import FEW_ROWS, LABEL_ADVICE, LONG_ADVICE, Layout, counts_rows, step_names
from tsinsight.io.text import format_of, shown
from tsinsight.io.values import is_fraction, is_number


def _extras(seen: Evidence, among: list[int]) -> list[int]:
    """Columns with a plain name that hold text, or that stand beside numbered steps such as t0, t1, t2."""
    plain = [p for p in among if seen.names[p] and not any(map(str.isdigit, seen.names[p]))]
    if not naming.are_numbered([seen.names[position] or "0" for position in among]):
        plain = [p for p in plain if seen.holds_text(p) and not any(map(is_number, seen.column(p)))]
    return sorted({*plain, *(seen.grid.declared_text or frozenset()).intersection(among)})


def _objection(seen: Evidence, position: int) -> str:
    """Why the column cannot be labels, if there is a reason."""
    grid, cells, title = seen.grid, seen.column(position), seen.grid.title(position)
    if not seen.holds_text(position) and seen.holds_fractions(position):
        row = list(map(is_fraction, cells)).index(True)
        return f"{grid.place(row)}: {title} holds {shown(cells[row])}, a fraction"
    # No counter is written with a plus sign, so write_series marks its labels with one where they are distinct.
    if len(set(cells)) < len(cells) or all(cell[:1] in "+-" for cell in cells) or grid.has_archive_layout:
        return ""
    if len(cells) >= 3 and counts_rows(cells):
        if len(cells) > FEW_ROWS or cells[0] == "0" or grid.names or format_of(grid.path) != ".tsv":
            return f"{grid.place(0)}: {title} counts the rows"
        seen.note(position, "is read as labels, though it may count the rows.")
    return f"{grid.place(0)}: {title} differs in every row" if len(cells) > FEW_ROWS else ""


def _label_by_header(seen: Evidence, others: list[int]) -> int | None:
    """The one column that is not named as a step. Subjects are seldom the classes; Weka has those last."""
    extras = _extras(seen, others)
    candidates = list(filter(seen.holds_text, extras)) or extras
    if candidates and {*candidates} <= {*seen.named(naming.GROUP_NAME.fullmatch)}:
        rivals = seen.named(naming.CLASS_NAME.fullmatch) or (extras[-1:] if seen.grid.declared_text else [])
        candidates = [position for position in rivals if not _objection(seen, position)] or candidates
    label = seen.only_label([position for position in candidates if not _objection(seen, position)] or candidates)
    if label is not None and not seen.holds_text(label):
        seen.note(label, "is read as the labels (--label-column).")
    is_index = label is None and not seen.names[0] and 0 in seen.free and 0 not in others and any(seen.column(0))
    return 0 if is_index and (seen.holds_text(0) or seen.distinct(0) < len(seen.grid)) else label


def _label_by_place(seen: Evidence, others: list[int], length: int | None) -> tuple[int | None, str]:
    """The first or the last column; or else none, and why. `length` is that of the series that are expected."""
    grid = seen.grid
    first, last = others[0], others[-1] if grid.names or others[-1] + 1 < grid.width else -1
    if texts := list(filter(seen.holds_text, (first, last))):
        return texts[0], ""
    if not grid.names and 1 in others and seen.holds_text(1) and counts_rows(seen.column(0)):
        return 1, ""
    if grid.declared_text is not None or [seen.names[position] for position in others] == step_names(len(others)):
        return None, ""
    if len(others) == length and not grid.has_archive_layout:
        return None, f"{grid.path}: {grid.title(first)} is needed to give series of length {length}"
    ends_in_codes = not seen.holds_fractions(last) and all(map(is_number, set(seen.column(last))))
    if ends_in_codes and 1 < seen.distinct(last) <= len(grid) / 2 and all(map(seen.holds_fractions, (first, last - 1))):
        return last, ""
    if (grid.names or seen.holds_fractions(first)) and (objection := _objection(seen, first)):
        return None, objection
    pair = seen.names[first : first + 2]
    is_step_name = (naming.are_numbered(pair) or naming.are_steps(pair)) and not pair[0].isdigit()
    if is_step_name and not seen.holds_fractions(first + 1) and 2 * seen.distinct(first) > seen.distinct(first + 1) > 2:
        return None, f"{grid.path}: {grid.title(first)} is like the steps beside it"
    if grid.names:
        seen.note(first, f"is read as the labels. If that is wrong: {LABEL_ADVICE}")
    return first, ""


def _guess_label(seen: Evidence, others: list[int], length: int | None, context: Context) -> tuple[int | None, str]:
    coordinates = [p for p in seen.named(lambda name: name.lower() == "y") if not seen.holds_fractions(p)]
    if named := seen.named(naming.is_class_label) or coordinates:
        return seen.only_label(named), ""
    label, reason = _label_by_header(seen, others) if seen.grid.names else None, ""
    if label is None and others and not context.is_recording:
        label, reason = _label_by_place(seen, others, length)
    if label is not None and (objection := _objection(seen, label)):
        raise ValueError(f"{objection}, so it is not taken for labels. {LABEL_ADVICE} {LONG_ADVICE}")
    return label, reason


def guess_wide(seen: Evidence, layout: Layout, options: ReadOptions, context: Context) -> Layout:
    nameless = seen.named(naming.PANDAS_INDEX.fullmatch)
    indices = [p for place, p in enumerate(nameless) if p == place and not seen.holds_fractions(p)]
    ids = {*indices, *seen.named(naming.ID_NAME.fullmatch)}
    others = [position for position in seen.free if position not in ids]
    if options.label_column == AUTO:
        length = None if layout.values else 1 if len(others) == 1 else context.length
        label, reason = _guess_label(seen, others, length, context)
        layout = replace(layout, label=label, why_unlabelled=reason)
    if layout.values:
        return layout
    others = [position for position in others if layout.label is None or position != layout.label % len(seen.names)]
    clocks = seen.named(lambda name: options.time_column and len(name) > 1 and naming.TIME_NAME.fullmatch(name))
    left_out = {*ids, *_extras(seen, others), *seen.named(naming.is_class_label)} - {layout.label}
    left_out.update({*clocks} - {layout.label} if 2 * len(clocks) < len(others) else [])
    if not seen.grid.names and len(others) > 1 and others[0] == 0:
        is_counter = layout.label is not None and len(seen.grid) >= 3 and counts_rows(seen.column(0))
        left_out = {0} if is_counter or not any(map(is_number, seen.column(0))) else set()
    for position in sorted(left_out - {*nameless}):
        seen.note(position, f"is left out. --columns chooses the steps. {LONG_ADVICE * (position in clocks)}".strip())
    return replace(layout, values=tuple(position for position in others if position not in left_out))
