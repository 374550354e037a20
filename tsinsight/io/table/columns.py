"""Decides which column of a table holds the labels, and which columns are no part of the series."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from tsinsight.data.column_names import ID_NAME, PANDAS_INDEX, is_label_name
from tsinsight.io.table.header import Headed, is_archive_file
from tsinsight.io.table.rows import is_fraction, is_number, is_text
from tsinsight.io.table.steps import FEW_ROWS, column_title, counts_rows, doubt_steps, list_names, step_names
from tsinsight.io.text import format_of, shown
from tsinsight.support.arguments import is_whole

ColumnChoice: TypeAlias = str | int | None

_OPTIONS = (
    "Name the label column with --label-column NAME or POSITION (from 0; -1 is the last), "
    "or use --label-column none (label_column=None) if there is none."
)


@dataclass(frozen=True)
class Layout:
    label: int | None  # negative only without a header, where it counts from each row's end
    skipped: frozenset[int]  # the label column among them
    notes: list[str]


def find_column(wanted: object, names: list[str] | None, width: int, source: object) -> int:
    """The position that a name, a position or a position written as text stands for."""
    if isinstance(wanted, str):
        for fold in (str, str.casefold):
            found = [position for position, name in enumerate(names or []) if fold(name) == fold(wanted.strip())]
            if len(found) > 1:
                raise ValueError(f"{source} has {len(found)} columns named {wanted!r}; give a position instead.")
            if found:
                return found[0]
        if not re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", wanted):
            known = f"Its columns are {list_names(names)}." if names else "No header was found; --header states one."
            raise ValueError(f"{source} has no column named {wanted!r}. {known}")
    elif not is_whole(wanted):
        raise ValueError(f"label_column must be 'auto', a name, a position or None; not {wanted!r}.")
    position = int(str(wanted))
    if not -width <= position < width:
        raise ValueError(f"{source} has {width} column(s), so there is no label column {position} (counted from 0).")
    return position % width if names else position


class _Columns:
    """The evidence on a table's columns, and the notes on what was guessed from it."""

    def __init__(self, headed: Headed) -> None:
        self.names, self.body, self.notes = headed.names, headed.body, list(headed.notes)
        self.width = len(self.names) if self.names else max(self.body.widths)
        self.sample = self.body.sample()

    def holds_text(self, position: int) -> bool:
        cells = [row[position] for row in self.sample if position < len(row)]
        return sum(map(is_text, cells)) > sum(map(is_number, cells))

    def holds_fractions(self, position: int) -> bool:
        return any(map(is_fraction, set(self.body.column(position))))

    def holds_only_whole_numbers(self) -> bool:
        return not any(is_fraction(cell) for row in self.sample for cell in row)

    def identifiers(self) -> list[int]:
        """Columns that their name marks as an index; of the nameless ones, only those at the left edge."""
        found: list[int] = []
        for position, name in enumerate(self.names or []):
            is_nameless_edge = position == len(found) and PANDAS_INDEX.fullmatch(name)
            if ID_NAME.fullmatch(name) or (is_nameless_edge and not self.holds_fractions(position)):
                found.append(position)
        return found

    def extras(self, among: list[int]) -> list[int]:
        """Columns with a plain name that hold text, or that stand beside numbered steps such as t0, t1, t2."""
        assert self.names is not None
        plain = [p for p in among if self.names[p] and not any(map(str.isdigit, self.names[p]))]
        if len(among) - len(plain) >= max(2, len(plain)):
            return plain
        return [p for p in plain if self.holds_text(p) and not any(map(is_number, self.body.column(p)))]

    def title(self, position: int) -> str:
        return column_title(self.names, position)

    def objection(self, position: int) -> str | None:
        """Why the column cannot be labels, if there is a reason."""
        cells = self.body.column(position)
        if not self.holds_text(position) and self.holds_fractions(position):
            row = next(row for row, cell in enumerate(cells) if is_fraction(cell))
            return f"{self.body.place(row)}: {self.title(position)} holds {shown(cells[row])}, a fraction"
        # No counter is written with a plus sign, so write_series marks its labels with one where they are distinct.
        is_signed = all(cell.startswith(("+", "-")) for cell in cells)
        if len(set(cells)) < len(cells) or is_signed or (is_archive_file(self.body) and not self.names):
            return None
        start = f"{self.body.place(0)}: {self.title(position)}"
        if len(cells) >= 3 and counts_rows(cells):
            if len(cells) > FEW_ROWS or cells[0] == "0" or self.names or format_of(self.body.path) != ".tsv":
                return f"{start} counts the rows"
            self.notes.append(f"{start} is read as labels, though it may count the rows.")
        return f"{start} differs in every row, like an identifier" if len(cells) > FEW_ROWS else None

    def accept(self, position: int) -> int:
        if objection := self.objection(position):
            raise ValueError(f"{objection}, so it is not taken for labels. {_OPTIONS}")
        return position

    def named_label(self) -> int | None:
        """The label column, if the header or a column of text points to one."""
        assert self.names is not None
        named = [position for position, name in enumerate(self.names) if is_label_name(name)]
        named = [position for position in named if self.names[position].lower() != "y"] or named
        if len(named) == 1:
            is_coordinate = self.names[named[0]].lower() == "y" and self.holds_fractions(named[0])
            if not is_coordinate:
                return named[0]
            named = []
        identifiers = self.identifiers()
        others = [position for position in range(self.width) if position not in identifiers]
        extras = self.extras(others)
        candidates = named or [p for p in extras if self.holds_text(p)] or extras
        if len(candidates) > 1 and not named:
            candidates = [position for position in candidates if not self.objection(position)] or candidates
        if len(candidates) > 1:
            listed = list_names([self.names[position] for position in candidates])
            raise ValueError(f"{self.body.path}: any of the columns {listed} may hold the labels. {_OPTIONS}")
        if not candidates:
            # A frame that is indexed by its labels.
            index = self.body.column(0)
            is_labels = identifiers and not self.names[0] and (self.holds_text(0) or len(set(index)) < len(index))
            return self.accept(0) if is_labels else None
        if not self.holds_text(candidates[0]):
            self.notes.append(f"{self.body.path}: {self.title(candidates[0])} is read as the labels.")
        return self.accept(candidates[0])

    def guess_label(self, optional: bool, length: int | None) -> int | None:
        if self.names and (named := self.named_label()) is not None:
            return named
        identifiers = self.identifiers()
        steps = [position for position in range(self.width) if position not in identifiers]
        if not steps:
            return None
        first, last = steps[0], steps[-1] if self.names else -1
        if self.holds_text(first):
            return self.accept(first)
        if self.holds_text(last):
            return self.accept(last)
        if not self.names and self.holds_text(1) and counts_rows(self.body.column(0)):
            return self.accept(1)
        if self.names and self.names[first:] == step_names(len(steps)):
            return None
        if optional and self.lacks_labels(first, last, len(steps), length):
            return None
        self.accept(first)
        cells = self.body.column(first)
        if optional:
            is_doubtful = len(steps) - 1 != length and (self.holds_only_whole_numbers() or len(set(cells)) == 1)
        else:
            is_doubtful = len(set(cells)) > max(FEW_ROWS, len(cells) / 2) and self.holds_only_whole_numbers()
            is_doubtful = is_doubtful or self.ends_in_codes()
        if self.names or (is_doubtful and not is_archive_file(self.body)):
            self.notes.append(
                f"{self.body.path}: {self.title(first)} is read as the labels. If that is wrong: {_OPTIONS}"
            )
        return first

    def ends_in_codes(self) -> bool:
        """Whether the last column is more like labels than the first: its few values occur nowhere beside it."""
        if self.width < 4 or len(self.body) <= FEW_ROWS or not self.holds_only_whole_numbers():
            return False
        first, second, before, last = (set(self.body.column(position)) for position in (0, 1, -2, -1))
        return 1 < len(last) <= len(self.body) / 2 and last.isdisjoint(before) and not first.isdisjoint(second)

    def lacks_labels(self, first: int, last: int, steps: int, length: int | None) -> bool:
        has_fractions = self.holds_fractions(first)
        if steps - 1 == length:
            if not has_fractions or not self.holds_fractions(last):
                return False
        elif self.names and not all(map(str.isdigit, self.names[first:])) and self.objection(first):
            return True
        if has_fractions:
            reason = "holds fractions"
        elif steps in (1, length) and not is_archive_file(self.body):
            reason = f"is needed to give series of length {steps}"
        else:
            return False
        self.notes.append(
            f"{self.body.path} is read as unlabelled, since {self.title(first)} {reason}. "
            "--label-column names a column of labels; --label-column none states that there is none."
        )
        return True

    def left_out(self, label: int | None) -> list[int]:
        """The columns, besides the labels, that are no part of the series."""
        if not self.names:
            if label in (0, -self.width) or self.width < 2:
                return []
            first = self.body.column(0)
            is_counter = label is not None and len(first) >= 3 and counts_rows(first)
            skipped = noted = [0] if is_counter or not any(map(is_number, first)) else []
        else:
            skipped = [position for position in self.identifiers() if position != label]
            others = [p for p in range(self.width) if p != label and p not in skipped]
            unused_labels = {p for p in others if is_label_name(self.names[p]) and self.names[p].lower() != "y"}
            skipped += sorted({*self.extras(others), *unused_labels})
            noted = [position for position in skipped if not PANDAS_INDEX.fullmatch(self.names[position])]
        for position in noted:
            self.notes.append(f"{self.body.path}: {self.title(position)} is left out; it is no step of the series.")
        return skipped


def choose_layout(headed: Headed, label_column: ColumnChoice, optional: bool, length: int | None) -> Layout:
    """With `optional`, "auto" may find no labels; `length` is then the number of values expected in a row."""
    columns = _Columns(headed)
    if label_column is None:
        label = None
    elif label_column == "auto":
        label = columns.guess_label(optional, length)
    else:
        label = find_column(label_column, columns.names, columns.width, headed.body.path)
    skipped = frozenset(columns.left_out(label) + ([] if label is None else [label]))
    if len(skipped) >= columns.width:
        raise ValueError(f"{headed.body.place(0)}: no column is left for values. Each row is one series. {_OPTIONS}")
    steps = [position for position in range(columns.width) if position not in skipped]
    return Layout(label, skipped, columns.notes + doubt_steps(headed, steps))
