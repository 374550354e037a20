"""Holds a table as a DataFrame, whatever it came from, and tells what each of its columns holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tsinsight.data.column_names import MANY_COLUMNS
from tsinsight.data.series import Floats, Indices
from tsinsight.io.cells import cell_value, is_fraction, is_number, is_text, to_number
from tsinsight.io.labels import BLANK_ADVICE
from tsinsight.io.options import ReadOptions, Way
from tsinsight.io.recordings import Tags
from tsinsight.io.text import shown

FEW_ROWS = 7  # up to this many rows, a file typed by hand may well have one series of each class
HEAD_ROWS = 20_000  # a column is judged by these
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{4}}-\d\d(-\d.*)?|\d{{1,4}}([/.-])\d\d?\2\d{{1,4}}([ ,T].*)?|(\d+ days?,? )?\d+:\d\d([:.,]\d+)*( ?[ap]m)?"
    rf"|([a-z]{{3}},? )?(\d\d?[ -]{_MONTH}[ -]\d\d.*|{_MONTH} +\d\d?,? \d\d.*)",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"[-+(]?[^\w\s]?\s?[-+]?\d[\d.,' ]*\s*[^\d\s]{0,5}")  # $5, 12 kg, 3.5%
_WHOLE_WITH_COMMA = re.compile(r"^(-?\d+),0+$")


def cell_text(cell: object) -> str:
    """Spell a cell as a CSV file would."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode().strip()
    return "" if pd.isna(cell) is True else str(cell).removesuffix(".0")


def factorize(cells: pd.Series) -> tuple[Indices, list[str]]:
    """Number the cells by their text, in the order of first occurrence. An empty cell has the text ""."""
    codes, distinct = pd.factorize(cells)
    spellings = list(map(cell_text, distinct.tolist())) + ([""] if codes.min(initial=0) < 0 else [])
    places, texts = pd.factorize(np.array(spellings, object))
    return places.astype(np.min_scalar_type(-len(texts) - 1))[codes], list(texts)


def _spread(steps: Floats) -> float:
    low, middle, high = np.sort(steps)[[len(steps) // 10, len(steps) // 2, -1 - len(steps) // 10]].tolist()
    return (high - low) / middle if low > 0 else np.inf


class Column:
    """What the first rows of a column show."""

    def __init__(self, table: "Table", position: int) -> None:
        self.position, self.name, self._all = position, table.name(position), table.frame[position]
        self._cells = self._all.iloc[:HEAD_ROWS] if len(table) > HEAD_ROWS else self._all
        self._is_declared_text = position in (table.declared_text or ())
        edges = {table.width - 1: "the last column", 0: "the first column"}
        self.short_title = shown(self.name) if self.name else edges.get(position, f"column {position}")
        self.title = f"column {self.short_title}" if self.name else self.short_title

    @cached_property
    def _factors(self) -> tuple[Indices, list[str]]:
        return factorize(self._cells)

    @cached_property
    def codes(self) -> Indices:
        return np.unique(self.values, return_inverse=True)[1] if self._cells.dtype.kind in "if" else self._factors[0]

    @cached_property
    def texts(self) -> list[str]:
        codes, texts = self._factors
        return [texts[code] for code in codes.tolist()]

    @cached_property
    def values(self) -> Floats:
        """NaN stands where a cell is no number."""
        if self._cells.dtype.kind in "iuf":
            return self._cells.to_numpy(np.float64, na_value=np.nan)
        codes, texts = self._factors
        return np.array(list(map(cell_value, texts)), np.float64)[codes]

    @cached_property
    def kind(self) -> str:
        """One of empty, number, date and text, by what most cells hold."""
        if self._cells.dtype.kind in "iuf":
            return "empty" if np.isnan(self.values).all() and self._all.isna().all() else "number"
        cells = head if len(head := self._cells.dropna()) else self._all.dropna()
        if not (texts := list(filter(None, map(cell_text, cells.iloc[:: len(cells) // 50 + 1])))):
            return "text" if any(factorize(cells)[1]) else "empty"
        if 2 * sum(bool(_DATE.fullmatch(text)) for text in texts) > len(texts):
            return "date"
        # Values that carry a unit are refused as values, not left out as text.
        has_units = all(map(_WITH_UNIT.fullmatch, texts)) and len(set(texts)) > max(FEW_ROWS, len(texts) / 2)
        is_worded = sum(map(is_text, texts)) > sum(map(is_number, texts)) and not has_units
        is_worded = is_worded and len(set(filter(is_fraction, texts))) <= FEW_ROWS  # else a sensor that often fails
        return "text" if is_worded or self._is_declared_text else "number"

    @cached_property
    def has_fractions(self) -> bool:
        return self.kind == "number" and bool((self.values[np.isfinite(self.values)] % 1).any())

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def repeats(self) -> bool:
        return self.distinct < len(self.codes)

    @property
    def are_measurements(self) -> bool:
        return self.distinct > max(FEW_ROWS, len(self.codes) / 2)

    @cached_property
    def changes(self) -> float:
        """The share of the rows that differ from the row above."""
        return np.count_nonzero(np.diff(self.codes)) / max(1, len(self.codes) - 1)

    @cached_property
    def _steps(self) -> Floats:
        return np.diff(self.values[abs(self.values) < 1e300])

    @property
    def rises(self) -> bool:
        """Whether the values rise, but for a few restarts."""
        return bool((self._steps > 0).sum() > 1 and (self._steps < 0).mean() <= 0.1)

    @cached_property
    def jitter(self) -> float:
        """How much the steps up differ, as a share of their size. It is infinite unless the values mostly rise."""
        steps = self._steps[self._steps >= 0]
        if len(steps) < FEW_ROWS or np.count_nonzero(steps) < 0.75 * len(self._steps):
            return np.inf
        # A clock's jitter does not add up over several steps, while a meter's does.
        return min(_spread(steps), 3 * _spread(np.convolve(steps, np.ones(8), "valid")) if len(steps) > 20 else np.inf)

    @property
    def ticks(self) -> bool:
        """Whether the column rises in near-constant steps, as a clock or a counter does, and a meter does not."""
        return self.jitter <= 0.25

    @property
    def counts_rows(self) -> bool:
        return len(self.values) >= 3 and self.values[0] in (0, 1) and bool((np.diff(self.values) == 1).all())


def count_distinct(columns: Sequence[Column]) -> int:
    """Count the combinations of these columns' cells."""
    combined = np.zeros(1, np.intp)
    for column in columns:
        combined = pd.factorize(combined * column.distinct + column.codes)[0]
    return int(combined.max()) + 1


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    frame: pd.DataFrame  # its columns are positions, and its index holds the numbers that messages give the rows
    names: list[str] | None
    options: ReadOptions
    row_word: str = "line"
    decimal: str = "."
    units: Sequence[str] = ()  # from a row below the header
    is_archive: bool = False  # every row is a series, and begins with its label
    is_own: bool = False  # it has the header that `write_series` writes
    declared_text: frozenset[int] | None = None  # in a format that states each column's type
    notes: list[str] = field(default_factory=list)
    _columns: dict[int, Column] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def width(self) -> int:
        return int(self.frame.shape[1])

    def __getitem__(self, position: int) -> Column:
        if position not in self._columns:
            self._columns[position] = Column(self, position)
        return self._columns[position]

    def name(self, position: int) -> str:
        return self.names[position] if self.names else ""

    def key(self, position: int) -> str | int:
        """Give what an option calls the column: its name if that is safe, or else its position."""
        name = self.name(position)
        is_safe = name and not re.search(r"[,'\\]|\.\.", name) and name.lower() not in ("none", "auto")
        return name if is_safe and self.names and self.names.count(name) == 1 else position

    def keys(self, positions: Sequence[int]) -> str:
        """Give what `columns` calls these columns."""
        ends = np.flatnonzero(np.diff(positions) != 1) + 1
        runs = [run.tolist() for run in np.split(np.array(positions), ends)]
        return ",".join(
            f"{self.key(run[0])}..{self.key(run[-1])}" if len(run) > 3 else ",".join(str(self.key(p)) for p in run)
            for run in runs
        )

    def place(self, row: int) -> str:
        return f"{self.path}, {self.row_word} {self.frame.index[row]}"

    def note(self, text: str) -> None:
        self.notes.append(f"{self.path}: {text}")

    def refusal(self, cause: str, *ways: Way) -> ValueError:
        return ValueError(f"{self.path}{cause}. {self.options.advice(*ways)}".strip())

    def fault(self, row: int, cause: str, *ways: Way, may_skip: bool = True) -> ValueError:
        """Refuse one row. A line of a file can be passed over."""
        line = self.frame.index[row]
        if may_skip and self.row_word == "line":
            ways = ((self.options.skipping(f"{line}..{line}"), "to pass over the line"), *ways)
        return self.refusal(f", {self.row_word} {line}: {cause}", *ways)

    def numbers(self, positions: Sequence[int]) -> Floats:
        """Read these columns as a (rows, columns) array."""
        if len(positions) > MANY_COLUMNS:
            chosen = self.frame.iloc[:, list(positions)]
            if all(dtype.kind in "biuf" for dtype in chosen.dtypes):
                return np.array(chosen.to_numpy(np.float64, na_value=np.nan), order="C")
        values = np.empty((len(self), len(positions)))
        for place, position in enumerate(positions):
            cells = self.frame[position]
            is_plain = isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf"
            values[:, place] = cells.to_numpy() if is_plain else self._parsed(position, positions)
        return values

    def _parsed(self, position: int, positions: Sequence[int]) -> Floats:
        codes, distinct = pd.factorize(self.frame[position].astype(object))
        marks, cells = (self.decimal, self.options.decimal is not None), distinct.tolist()
        numbers = [cell if isinstance(cell, float) else to_number(cell_text(cell), *marks) for cell in cells]
        if None not in numbers:
            return np.array([*numbers, np.nan], np.float64)[codes]
        cell, others = cell_text(cells[numbers.index(None)]), [other for other in positions if other != position]
        cause, ways = "is not a number", [({"columns": self.keys(others)} if others else {}, "to leave out the column")]
        if not is_text(cell) and self.row_word == "line":
            cause = f"does not fit the decimal mark {self.decimal!r}"
            ways = [({"decimal": "."}, "if points mark decimals"), ({"decimal": ","}, "if commas do")]
        row, is_rare = int((codes == numbers.index(None)).argmax()), numbers.count(None) < 4
        raise self.fault(row, f"{shown(cell)} {cause}, in {self[position].title}", *ways, may_skip=is_rare)

    def codes(self, position: int, what: str, *ways: Way, may_lack: bool = False) -> tuple[Indices, list[str]]:
        """Read a column of labels, groups, ids or channel names: a code for each row, and a text for each code."""
        codes, texts = factorize(self.frame[position])
        if "" in texts and not may_lack and not (what == "label" and self.options.is_partly_labelled):
            way = ({"series_column" if what == "id" else f"{what}_column": None}, f"to read no {what}s")
            rows, cause = np.flatnonzero(codes == texts.index("")), f"the {what} is missing in {self[position].title}"
            error = self.fault(int(rows[0]), cause, *ways, way, may_skip=len(rows) < 4)
            raise ValueError(f"{error} {BLANK_ADVICE}") if what == "label" else error
        return codes, [_WHOLE_WITH_COMMA.sub(r"\1", text) for text in texts] if self.decimal == "," else texts

    def tags(self, position: int | None, what: str, may_lack: bool = False) -> Tags | None:
        if position is None:
            return None
        codes, texts = self.codes(position, what, may_lack=may_lack)
        return Tags(texts, self[position].short_title).take(codes)
