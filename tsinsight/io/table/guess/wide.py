"""Guesses which column of a table with a series a row holds the labels, and which are its steps."""

from dataclasses import replace

from tsinsight.data.column_names import (
    CLASS_NAME,
    GROUP_NAME,
    ID_NAME,
    PANDAS_INDEX,
    TIME_NAME,
    are_numbered,
    are_steps,
)
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.table.guess.evidence import Evidence
from tsinsight.io.table.guess.header import is_archive_file
from tsinsight.io.table.layout import FEW_ROWS, LABEL_ADVICE, LONG_ADVICE, Layout, counts_rows, step_names
from tsinsight.io.text import format_of, shown
from tsinsight.io.values import is_fraction, is_number


def _identifiers(seen: Evidence) -> list[int]:
    """Columns that their name marks as an index; of the nameless ones, only those at the left edge."""
    found: list[int] = []
    for position in seen.named(ID_NAME.fullmatch, PANDAS_INDEX.fullmatch):
        if ID_NAME.fullmatch(seen.names[position]) or (position == len(found) and not seen.holds_fractions(position)):
            found.append(position)
    return found


def _extras(seen: Evidence, among: list[int]) -> list[int]:
    """Columns with a plain name that hold text, or that stand beside numbered steps such as t0, t1, t2."""
    plain = seen.named(lambda name: name and not any(map(str.isdigit, name)), among=among)
    if not are_numbered([seen.names[position] or "0" for position in among]):
        plain = [p for p in plain if seen.holds_text(p) and not any(map(is_number, seen.column(p)))]
    return sorted({*plain, *(seen.grid.declared_text or frozenset()).intersection(among)})


def _objection(seen: Evidence, position: int) -> str | None:
    """Why the column cannot be labels, if there is a reason."""
    grid, cells = seen.grid, seen.column(position)
    if not seen.holds_text(position) and seen.holds_fractions(position):
        row = list(map(is_fraction, cells)).index(True)
        return f"{grid.place(row)}: {grid.title(position)} holds {shown(cells[row])}, a fraction"
    # No counter is written with a plus sign, so write_series marks its labels with one where they are distinct.
    if seen.repeats(position) or all(cell[:1] in "+-" for cell in cells) or (is_archive_file(grid) and not grid.names):
        return None
    if len(cells) >= 3 and counts_rows(cells):
        if len(cells) > FEW_ROWS or cells[0] == "0" or grid.names or format_of(grid.path) != ".tsv":
            return f"{grid.place(0)}: {grid.title(position)} counts the rows"
        seen.note(position, "is read as labels, though it may count the rows.")
    return f"{grid.place(0)}: {grid.title(position)} differs in every row" if len(cells) > FEW_ROWS else None


def _accepted(seen: Evidence, position: int) -> int:
    if objection := _objection(seen, position):
        raise ValueError(f"{objection}, so it is not taken for labels. {LABEL_ADVICE} {LONG_ADVICE}")
    return position


def _label_by_header(seen: Evidence, others: list[int]) -> int | None:
    if named := seen.label_named() or [
        p for p in seen.named(lambda n: n.lower() == "y") if not seen.holds_fractions(p)
    ]:
        return seen.only_label(named)
    extras = _extras(seen, others)
    candidates = list(filter(seen.holds_text, extras)) or extras
    if candidates and candidates == seen.named(GROUP_NAME.fullmatch, among=candidates):  # subjects are seldom classes
        last = {others[-1]} & {*extras} if seen.grid.declared_text else set()  # where Weka has the class
        rivals = {*seen.named(CLASS_NAME.fullmatch), *last} - {*candidates}
        candidates = [position for position in sorted(rivals) if not _objection(seen, position)] or candidates
    label = seen.only_label([position for position in candidates if not _objection(seen, position)] or candidates)
    if label is None:  # perhaps a frame that is indexed by its labels
        is_index = 0 in seen.free and not seen.names[0] and 0 not in others
        return _accepted(seen, 0) if is_index and (seen.holds_text(0) or seen.repeats(0)) else None
    if not seen.holds_text(label):
        seen.note(label, "is read as the labels (--label-column).")
    return _accepted(seen, label)


def _label_by_place(seen: Evidence, others: list[int], stated: Layout, context: Context) -> int | None:
    grid = seen.grid
    first, last = others[0], others[-1] if grid.names or others[-1] + 1 < grid.width else -1
    if texts := list(filter(seen.holds_text, (first, last))):
        return _accepted(seen, texts[0])
    if not grid.names and 1 in others and seen.holds_text(1) and counts_rows(seen.column(0)):
        return _accepted(seen, 1)
    if grid.declared_text is not None or [seen.names[position] for position in others] == step_names(len(others)):
        return None
    is_all_needed = not stated.values and len(others) in (1, context.length) and not is_archive_file(grid)
    if seen.holds_fractions(first) and not is_all_needed and not seen.holds_fractions(last):
        is_codes = 1 < len(set(seen.column(last))) <= len(grid) / 2 and all(map(is_number, seen.column(last)))
        if is_codes and seen.holds_fractions(last - 1):
            return last
    reason = _objection(seen, first) if grid.names or seen.holds_fractions(first) else None
    if is_all_needed and not reason:
        reason = f"{grid.path}: {grid.title(first)} is needed to give series of length {len(others)}"
    pair = seen.names[first : first + 2]
    is_named_as_step = (are_steps(pair) or are_numbered(pair) or pair == ["a", "b"]) and not pair[0].isdigit()
    if is_named_as_step and not context.needs_labels and (reason or 2 * len(set(seen.column(first))) > len(grid)):
        return None
    if reason and not context.needs_labels:
        seen.notes.append(f"{reason}, so the table is read as unlabelled. {LABEL_ADVICE}")
        return None
    is_unconfirmed = not context.needs_labels and len(others) - 1 != context.length and not is_archive_file(grid)
    if grid.names or (is_unconfirmed and (len(set(seen.column(first))) == 1 or not seen.holds_fractions(last))):
        seen.note(first, f"is read as the labels. If that is wrong: {LABEL_ADVICE}")
    return _accepted(seen, first)


def guess_wide(seen: Evidence, stated: Layout, options: ReadOptions, context: Context) -> Layout:
    grid, label, ids = seen.grid, stated.label, _identifiers(seen)
    others = [position for position in seen.free if position not in ids]
    if options.label_column == AUTO:
        label = _label_by_header(seen, others) if grid.names else None
        if label is None and others and not context.is_recording:
            label = _label_by_place(seen, others, stated, context)
    if stated.values:
        return replace(stated, label=label)
    others = [position for position in others if label is None or position != label % len(seen.names)]
    clocks = seen.named(lambda name: len(name) > 1 and TIME_NAME.fullmatch(name)) if options.time_column else []
    left_out = {*ids, *_extras(seen, others), *seen.label_named(), *clocks * (2 * len(clocks) < len(others))} - {label}
    if not grid.names and len(others) > 1 and others[0] == 0:
        is_counter = label is not None and len(grid) >= 3 and counts_rows(seen.column(0))
        left_out = {0} if is_counter or not any(map(is_number, seen.column(0))) else set()
    for position in sorted(left_out - {*seen.named(PANDAS_INDEX.fullmatch)}):
        advice = LONG_ADVICE if TIME_NAME.fullmatch(seen.names[position]) else "--columns chooses the steps."
        seen.note(position, f"is left out; it is no step of the series. {advice}")
    steps = tuple(position for position in others if position not in left_out)
    if not grid.names and len(grid) > FEW_ROWS and (texts := list(filter(seen.holds_text, steps[:8]))):
        raise ValueError(
            f"{grid.place(0)}: column {texts[0]} holds text, so it is no step. If it holds the labels, use "
            f"--label-column {texts[0]}; --columns chooses the values. {LONG_ADVICE}"
        )
    return replace(stated, label=label, values=steps)
