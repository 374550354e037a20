"""Reads delimited text: its first lines settle the delimiter, the header and the decimal mark, and pandas the rest."""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsinsight.data import column_names as naming
from tsinsight.io.cells import MISSING_MARKS, cell_value, is_fraction, is_number, is_text, require_room, to_number
from tsinsight.io.options import ReadOptions, Way
from tsinsight.io.sources import Source
from tsinsight.io.table.table import FEW_ROWS, Table, cell_text
from tsinsight.io.text import format_of, shown, without_gz
from tsinsight.support.limits import require_memory

_HEAD_ROWS, _LARGE = 150, 2**22  # rows, and bytes
_TAIL_ROWS, _CELLS = 15, 100  # titles are at the top, so the head's last rows show what the data looks like
_MISSING = sorted({spelling for mark in MISSING_MARKS for spelling in (mark, mark.upper(), mark.title())} | {"NaN"})
# Before 3.1, pandas' usual parser could miss the last bit of a number with more than 15 digits.
_EXACT = {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}
# What surrounds the cells: a closing semicolon, control codes, a serial monitor's clock, a fence of Markdown.
CLUTTER = re.compile(
    r";[ \t]*$|[\x01-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff]|^\d\d:\d\d:\d\d\.\d+ -> |^```\w* *$", re.MULTILINE
)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_OWN_HEADER = re.compile(r"(?:label|series|t0)([,\t])(?:t0|t1|step|label_source)(?:\1|$)(?!.*;$)")
_WRITTEN = r"(?:-?\d++(?:\.\d++|(?=e))(?:e[+-]\d+)?|NaN)"  # a value as `write_series` spells it
_ARCHIVE_LINE = re.compile(rf"[^\t]+(?:\t{_WRITTEN})++\s*")
_UNIT = re.compile(r"|[\[(].*|.*/.*|[mµunkh]?(s|g|V|A|m|T|Pa|Hz|N|W)|°.?|deg\w*|sec\w*|%|-|no_units")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


def find_delimiter(lines: Sequence[str], options: ReadOptions) -> str:
    """Take the first of tab, semicolon, comma and bar that most of the last lines hold, or else white space."""
    if (stated := _EXCEL_HINT.fullmatch(lines[0]) or _OWN_HEADER.match(lines[0])) and not options.delimiter:
        return stated[1]
    last = [line for line in lines if line.strip(" \t,;")][-_TAIL_ROWS:] or [""]
    sample = [re.sub(r'"[^"]*"', "x", line).strip().removesuffix(";") for line in last]
    marks = "\t;|" if options.decimal == "," and '"' not in last[-1] else "\t;,|"
    found = [mark for share in (0.9, 0.5) for mark in marks if np.mean([mark in line for line in sample]) >= share]
    return options.delimiter or [*found, *(mark for mark in marks if mark in sample[-1]), " "][0]


def find_decimal(rows: Sequence[Row], numeric: Sequence[int], delimiter: str, path: object) -> str:
    """Take the mark that some number leaves in no doubt. 1,200 and 1.200 may have thousands or three decimals."""
    doubt = ""
    for line, cell in ((row.line, row.cells[p]) for row in rows for p in numeric if p < len(row.cells)):
        if _MAYBE_THOUSANDS.fullmatch(cell):
            if ("," in cell) != (delimiter == ";"):
                doubt = doubt or f"{path}, line {line}: the mark in {shown(cell)} may part decimals or thousands."
        elif ("." in cell or "," in cell) and is_number(cell):
            return "," if to_number(cell) is None else "."
    if doubt:
        raise ValueError(f"{doubt} Use decimal='.' if points mark decimals; or decimal=',' if commas do.")
    return "," if delimiter == ";" else "."


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (line == 1 and cells[0].lower().startswith("sep=")):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:  # a quote that is never closed, which pandas then reports
        yield Row(line, ['"'])


def _numeric(rows: Sequence[Row]) -> list[int]:
    """Find the first columns in which these rows have more numbers than text."""
    votes = np.zeros(_CELLS, int)
    for row in rows:
        for position, value in enumerate(map(cell_value, row.cells[:_CELLS])):
            votes[position] += -1 if value is None else not math.isnan(value)
    return np.flatnonzero(votes > 0).tolist()


class Text:
    """A file of delimited text, of which the first rows are split."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.options, self.path = source, options, source.path
        head = source.text(options, _HEAD_ROWS)
        filled = [line for line in head.split("\n") if line.strip()] or [""]
        self.is_own = bool(_OWN_HEADER.match(filled[0]))
        marked = sum(bool(CLUTTER.search(line)) for line in filled[-_TAIL_ROWS:])
        self._is_cluttered = not self.is_own and (2 * marked > len(filled[-_TAIL_ROWS:]) or filled[0][:3] == "```")
        self.lines = list(self._tidied(head))
        self.delimiter = find_delimiter([line.rstrip("\n") for line in self.lines if line.strip()] or [""], options)
        self.rows = list(split_lines(self.lines, self.delimiter))
        if not self.rows:
            raise ValueError(f"{self.path} is empty.")

    def _tidied(self, text: str) -> io.StringIO:
        return io.StringIO(CLUTTER.sub("", text) if self._is_cluttered else text)

    def all_rows(self, delimiter: str | None = None) -> Iterator[Row]:
        return split_lines(self._tidied(self.source.text(self.options)), delimiter or self.delimiter)

    def refusal(self, row: Row, cause: str, *ways: Way) -> ValueError:
        return ValueError(f"{self.path}, line {row.line}: {cause}. {self.options.advice(*ways)}".strip())

    def _read_csv(
        self, first_line: int, width: int, spelled: set[int], inferred: set[int], decimal: str
    ) -> pd.DataFrame:
        source, options = self.source, self.options
        settings = _EXACT | {
            "sep": r"\s+" if self.delimiter == " " else self.delimiter,
            "decimal": "." if decimal == self.delimiter else decimal,
            "names": range(width),
            "dtype": dict.fromkeys(spelled - inferred, str if source.size > _LARGE else object),
            "keep_default_na": False,
            "na_values": {position: [""] if position in spelled else _MISSING for position in range(width)},
            "skip_blank_lines": False,
            "skipinitialspace": any(' "' in line for line in self.lines),  # which takes half as long again
        }
        require_memory(2 * source.size, f"Reading {self.path}")
        is_plain = not self._is_cluttered and all(lines.stop <= first_line for lines in options.skipped_lines())
        is_on_disk = not (source.opener or options.encoding) and without_gz(source.path) == source.path
        with source.open_text(options.encoding) as stream, warnings.catch_warnings(action="ignore"):
            if is_plain and is_on_disk and first_line <= 2:
                # Given a path, pandas parses on several threads.
                return pd.read_csv(source.path, skiprows=first_line - 1, compression=None, **settings)
            stream = stream if is_plain else self._tidied(source.text(options))
            for _ in range(first_line - 1):
                stream.readline()
            return pd.read_csv(stream, **settings)

    def _widest(self) -> int:
        """Count the cells of the widest row, once it is sure that all rows fit in memory at that width."""
        width, line = max(sizes := [(len(row.cells), -row.line) for row in self.all_rows()])
        require_room(len(sizes), width - 1, f"{self.path}, line {-line}")
        return width

    def _frame(
        self, body: Sequence[Row], width: int, spelled: set[int], inferred: set[int], decimal: str
    ) -> pd.DataFrame:
        first_line, marks = body[0].line, self.delimiter.strip(" ") or "\0"
        if width > _CELLS and 2 * min(len(row.cells) for row in body) < width:
            width = max(width, self._widest())
        width = max(width, *(line.count(marks) + 1 for line in self.lines[first_line - 1 :]))  # with the empty cells
        while True:
            try:
                frame = self._read_csv(first_line, width, spelled, inferred, decimal)
                return frame.set_axis(pd.RangeIndex(first_line, first_line + len(frame)))
            except pd.errors.ParserError as error:
                if not (wider := re.search(r"saw (\d+)", str(error))):
                    *_, last = self.all_rows()
                    way = (self.options.skipping(f"{last.line}..{last.line}"), "to pass over the line")
                    raise self.refusal(last, "a quote is never closed", way) from None
                width = max(int(wider[1]), self._widest(), width + width // 4)

    def _inferable(self, body: Sequence[Row], spelled: set[int]) -> set[int]:
        """Find the labels and ids that pandas may type by itself, which is faster: words, and numbers unlike 007."""
        cells = {position: ["".join(row.cells[position:][:1]) for row in body] for position in spelled}
        words = {p for p in spelled if all(map(is_text, cells[p])) and cells[p][0].lower() not in ("true", "false")}
        words = words if pd.Series([""]).dtype != object else set()  # before pandas 3, text and a mix look alike
        is_usual = self.delimiter in ",;\t| " and not self.options.encoding
        numbers = {p for p in spelled if "".join(cells[p]).isdigit() and all(cells[p]) and is_usual}
        with self.source.open() as stream:
            while numbers and (block := stream.read(2**17) + stream.readline()):
                codes = np.frombuffer(b"\n" + block + b"\n", np.uint8)
                is_start = (codes[:-2] < ord("-")) | (codes[:-2] > ord(":"))
                is_padded = (is_start & (codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10)).any()
                if is_padded or b"+" in block or block.endswith((b"\n\n", b"\n\r\n")):  # an empty line makes floats
                    return words
        return words | numbers

    def _spelled(self, body: Sequence[Row], names: list[str], width: int) -> set[int]:
        """Find the columns that may hold labels or ids, so that 007, 1.0 and NA stay as they are written."""
        options, found = self.options, set()
        chosen = (options.label_column, options.series_column, options.group_column, options.channel_column)
        stated = {word.strip(" []'").casefold() for each in chosen for word in str(each).split(",")}
        for position, name in enumerate(names + [""] * (width - len(names))):
            if naming.is_class_label(name) or stated & {name.casefold(), str(position), str(position - width)}:
                found.add(position)
            elif position < _CELLS or position == width - 1:
                cells = [row.cells[position] for row in body[-_TAIL_ROWS:] if position < len(row.cells)]
                is_value = naming.is_time_name(name) or naming.is_channel_name(name.strip("yY"))
                is_key = position in (0, width - 1) or naming.is_key_name(name) or any(map(is_text, cells))
                if is_key and not is_value and (any(map(is_text, cells)) or not any(map(is_fraction, cells))):
                    found.add(position)
        return found

    def _without_blanks(
        self, frame: pd.DataFrame, names: list[str] | None, numeric: list[int], spelled: set[int]
    ) -> pd.DataFrame:
        """Drop the empty lines, and the header where a logger has printed it again."""
        position = min(numeric, key=spelled.__contains__, default=0)  # at best one that pandas has made numbers of
        probe, name = frame[position], "".join((names or [])[position:][:1])
        lacks = probe.isna() if probe.dtype.kind in "iuf" else probe.isna() | (probe.astype(str).str.strip() == "")
        if lacks.any():
            rest = frame[lacks].dropna(how="all")
            blanks = frame.index[lacks].difference(rest.index[(rest.map(cell_text) != "").any(axis=1)])
            if len(blanks) and blanks[0] < frame.index[-len(blanks)] and not spelled:
                blanks = blanks.difference([row.line for row in self.all_rows()])  # a row of NaN is no empty line
            frame = frame.drop(blanks)
        if numeric and is_text(name) and probe.dtype.kind not in "iuf":
            frame = frame[frame[position].astype(str).str.strip(" \ufeff") != name]
        return frame

    def table(self, body: Sequence[Row], names: list[str] | None) -> Table:
        """Read the file from the first of the `body` rows on."""
        options, widest = self.options, max(body, key=lambda row: len(row.cells))
        if options.columns is None:
            has_label = not (is_fraction(widest.cells[0]) and is_fraction(widest.cells[-1]))
            require_room(1, len(widest.cells) - has_label, f"{self.path}, line {widest.line}")
        width = max(len(widest.cells), len(names or ()))
        spelled = self._spelled(body, names or [], width)
        numeric = [p for p in _numeric(body[-_TAIL_ROWS:]) if not naming.is_class_name("".join((names or [])[p:][:1]))]
        decimal = options.decimal or find_decimal(body, numeric, self.delimiter, self.path)
        inferred = self._inferable(body, spelled) if self.source.size > _LARGE else set()
        frame = self._frame(body, width, spelled, inferred, decimal)
        if any(frame[position].dtype not in ("int64", "str") for position in inferred):
            frame = self._frame(body, width, spelled, set(), decimal)
        while frame.shape[1] > len(names or [""]) and frame[frame.shape[1] - 1].isna().all():
            del frame[frame.shape[1] - 1]
        table = Table(self.path, self._without_blanks(frame, names, numeric, spelled), names, options, decimal=decimal)
        if not len(table):
            raise table.refusal(" has no rows of data")
        if names and table.width > len(names):
            row = int(table.frame.iloc[:, len(names) :].notna().any(axis=1).argmax())
            ways: list[Way] = [({"delimiter": "MARK"}, "if the cells are parted wrongly")]
            ways += [] if row else [(options.skipping(body[0].line - 1), "if the line above it is no header")]
            raise table.fault(row, f"this row has more cells than the header's {len(names)}", *ways, may_skip=row > 0)
        return table


def _axis(cells: Sequence[str], must_be_even: bool = False) -> int:
    """Count the numbers among the cells if they rise, or fall, as times do. Give 0 if they do not."""
    values = [value for value in map(cell_value, cells[:_CELLS]) if value is not None and math.isfinite(value)]
    steps = [b - a for a, b in pairwise(values)]
    is_even = all(abs(step - steps[0]) <= 0.02 * abs(steps[0]) for step in steps)
    return len(values) if all(step * steps[0] > 0 for step in steps) and (is_even or not must_be_even) else 0


class _Top:
    """Tells titles, the header and rows of units from the data below them."""

    def __init__(self, text: Text) -> None:
        self.text, self.rows, self.options = text, text.rows, text.options
        self.tail = self.rows[max(1, len(self.rows) // 2) :][-_TAIL_ROWS:] or self.rows
        self.numeric = _numeric(self.tail) or list(range(1, len(self.rows[0].cells)))
        self.narrowest = min(len(row.cells) for row in self.tail[: max(1, len(self.tail) * 2 // 3)])

    def _count(self, row: Row) -> tuple[int, int]:
        """Count the texts and the numbers that stand above columns of numbers."""
        cells = [row.cells[position] for position in self.numeric if position < len(row.cells)]
        return sum(map(is_text, cells)), sum(map(is_number, cells))

    def _is_lone(self, row: Row, position: int = 0) -> bool:
        cell = row.cells[position : position + 1]
        return all(other.cells[position : position + 1] != cell for other in self.rows if other.cells != row.cells)

    def _is_names(self, row: Row) -> bool:
        """Whether the row has mostly text above numbers, or has an axis beside a name or an empty corner."""
        (texts, numbers), cells = self._count(row), row.cells
        if texts > numbers:  # a label that comes again shows a series with a mistyped value
            return texts > 2 or naming.is_label_name(cells[0]) or 0 in self.numeric or self._is_lone(row)
        is_axis = _axis(cells) > 0 or (self.options.transpose and row is self.rows[0])
        counts = [cell for cell in cells[:9] if cell.isdigit()][:2] == ["0", "1"] and _axis(cells, True) > 0
        for position in (0, 1 % len(cells), len(cells) - 1) if is_axis else ():
            is_name = cells[position].lower() == "y" or position in self.numeric
            is_name = naming.is_class_name(cells[position]) or (is_name and (counts or self.options.transpose))
            if is_name and is_text(cells[position]) and self._is_lone(row, position):
                return True
        return is_axis and not cells[0] and all(other.cells[0] for other in self.tail)

    def _is_data(self, row: Row) -> bool:
        has_key = is_text(row.cells[0]) and not any(is_text(other.cells[0]) for other in self.tail)
        return len(row.cells) >= self.narrowest and self._count(row)[1] > 0 and not has_key and not self._is_names(row)

    def _is_title(self, row: Row) -> bool:
        is_prose = self.text.delimiter == " " and 2 * sum(map(is_text, row.cells)) > len(row.cells)
        is_remark = is_prose or (row.cells[0].startswith(("#", "%", "//")) and self._is_lone(row))
        is_bare = not any(map(is_number, row.cells)) and len(row.cells) < self.narrowest
        # A header is too narrow where decimal commas part the cells below it.
        is_listed = len(row.cells) > 1 and self.text.delimiter == "," and " " not in row.cells[0].partition(" (")[0]
        return (is_bare and not is_listed) or (is_remark and len(row.cells) != len(self.tail[-1].cells))

    def _is_units(self, row: Row) -> bool:
        is_keyed = is_text(row.cells[0]) and (not self._is_lone(row) or naming.is_label_name(row.cells[0]))
        return self._count(row)[0] > self._count(row)[1] == 0 and not is_keyed and not row.cells[0][:1].isdigit()

    def _may_be_axis(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether a row of numbers looks more like times or wavelengths than like the series below it."""
        corner, count, others = row.cells[0], _axis(row.cells[1:]), [other.cells[1:] for other in below[-_TAIL_ROWS:]]
        if count < 2 or not below or not (self._is_lone(row) or _axis(row.cells, True) > count):
            return False
        if len(below) > 1 and {is_text(other.cells[0]) for other in below} == {not is_text(corner)}:
            return True
        if _axis(row.cells[1:], True) >= 3 and 2 * sum(_axis(cells, True) > 0 for cells in others) < len(others):
            return len(below) >= 3 or (not any(map(is_fraction, row.cells)) and any(map(is_fraction, others[0])))
        return count >= 6 and 2 * sum(_axis(cells) > 0 for cells in others) < len(others)

    def _second_axis(self, header: Row, body: list[Row]) -> dict[str, object]:
        """Give the option that passes over a second row of times or wavelengths, if there is one."""
        is_long = bool(body) and (_axis(header.cells) >= 3 or _axis(body[0].cells) >= 6)
        if is_long and is_text(body[0].cells[0]) and self._may_be_axis(body[0], body[1:]):
            return self.options.skipping(f"{body[0].line}..{body[0].line}")
        return {}

    def _names_among(self, above: list[Row]) -> Row | None:
        """Of several rows of text just above the data, the names are those that are no units, and differ most."""
        named = [row for row in above if self._is_names(row) and not self._is_title(row)]
        named = [row for row in named if len(row.cells) >= self.narrowest] or named[-1:]
        run = [row for place, row in enumerate(reversed(named)) if row.line == named[-1].line - place]

        def rank(row: Row) -> tuple[bool, int, bool]:
            is_units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row.cells) > len(row.cells)
            is_labels = self.options.transpose and naming.is_label_name(row.cells[0])
            return not (is_labels or is_units), len(set(row.cells) - {""}), any(map(naming.is_key_name, row.cells))

        return max(run, key=rank, default=None)

    def _has_header_of_numbers(self, first: Row, below: list[Row], remarks: list[Row]) -> bool:
        options, opening = self.options, shown(", ".join(first.cells[:5]))
        if options.header is not None or not below:
            return bool(options.header)
        as_series: Way = ({"header": False}, "if it is a series")
        if remarks and len(below) > 2 and len({len(row.cells) for row in self.tail}) == 1 and self._is_lone(first):
            way = (options.skipping(remarks[-1].line), "if it is")
            raise self.text.refusal(first, f"{opening} may be a remark above the table", way, as_series)
        is_numbered = len(first.cells) >= 3 and first.cells == list(map(str, range(len(first.cells))))
        has_fractions = any(any(map(is_fraction, row.cells)) for row in self.tail)
        if is_numbered and has_fractions and (len(first.cells) >= 5 or options.transpose):
            return True  # as pandas writes an array
        if is_numbered or self._may_be_axis(first, below):
            way = ({"header": True} | self._second_axis(first, below), "if it is a header")
            raise self.text.refusal(first, f"{opening} may be a header, such as times, or a series", way, as_series)
        return False

    def table(self) -> Table:
        text, rows, options, notes = self.text, self.rows, self.options, list[str]()
        start = next((place for place, row in enumerate(rows) if self._is_data(row)), 1)
        header = None if options.header is False else self._names_among(rows[:start])
        if header is None:
            titles = next((place for place, row in enumerate(rows) if not self._is_title(row)), 0)
            notes += [f"{text.path}, line {rows[0].line}: {titles} line(s) are skipped as a title."] if titles else []
            remarks = [row for row in rows[titles:start] if len(row.cells) < max(3, self.narrowest)]
            remarks = [row for row in remarks if is_text(row.cells[0])]
            if not self._has_header_of_numbers(rows[titles], rows[titles + 1 :], remarks):
                return replace(text.table(rows[titles:], None), notes=notes)
            header = rows[titles]
        body, units = rows[rows.index(header) + 1 :], list[str]()
        while len(body) > 1 and self._is_units(body[0]):
            notes.append(f"{text.path}, line {body[0].line} is skipped as a row of units.")
            units = body.pop(0).cells
        if not body:
            raise text.refusal(header, "there are no rows of data below this header")
        if not options.keeps_all_rows and (skipping := self._second_axis(header, body)):
            ways = [(skipping, "if it is one"), (options.skipping(0), "if it is a series")]
            raise text.refusal(body[0], "this may be a second header", *ways)
        names = header.cells[1:] if header.cells[0] == "#" and text.delimiter == " " else header.cells
        names = [names[0].lstrip("#% "), *names[1:]]  # as numpy.savetxt writes it
        if text.delimiter == " " and len(names) > max(len(row.cells) for row in body):
            way = (options.skipping(body[0].line - 1), "to read it without names")
            raise text.refusal(header, "the header has more words than there are columns", way)
        return replace(text.table(body, names), units=units, notes=notes)


def read_table(source: Source, options: ReadOptions) -> Table:
    text = Text(source, options)
    (first, *below), suffix = text.rows, format_of(source.path)
    if text.is_own and options.header is not False and below and re.fullmatch(_WRITTEN, below[0].cells[-1]):
        return replace(text.table(below, first.cells), is_own=True)
    # The archive names its files so. `write_series` gives every value a point, and no label one.
    is_archive = suffix != ".csv" and without_gz(source.path).stem.endswith(("_TRAIN", "_TEST"))
    has_labels = suffix == ".tsv" and any(is_text(row.cells[0]) or "." not in row.cells[0] for row in text.rows)
    is_archive = is_archive or (has_labels and all(map(_ARCHIVE_LINE.fullmatch, text.lines[:FEW_ROWS])))
    is_bare = is_archive and not options.header and is_number(first.cells[0]) and not is_text(first.cells[-1])
    table = text.table(text.rows, None) if is_bare else _Top(text).table()
    return replace(table, is_archive=is_archive and not table.names)
