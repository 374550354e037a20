"""The options of the readers, and advice on them. This module is light, since every command's `--help` loads it."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from tsinsight.io.text import list_names
from tsinsight.support.arguments import check_choice, check_count, is_whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

AUTO = "auto"
MISSING_CHOICES = ("error", "interpolate")
ColumnChoice: TypeAlias = str | int | None
ColumnChoices: TypeAlias = str | int | Sequence[str | int] | None
GivenLabels: TypeAlias = "str | os.PathLike[str] | ArrayLike | None"
Way: TypeAlias = tuple[Mapping[str, object], str]  # options, and the case in which they are right
TABLE_OPTIONS = ("series_column", "time_column", "channel_column")
TEXT_OPTIONS = ("delimiter", "decimal", "skip_rows", "encoding")

_PLACEHOLDERS = ("LENGTH", "NAME", "NAMES", "FILE", "MARK")
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_LINES = re.compile(r"\s*([0-9]{1,12})\.\.([0-9]{0,12})\s*")
_DURATION = re.compile(r"\s*(\d{0,12}\.?\d{1,12})\s*(ms|s|min|h|d)\s*")
_POSITION = re.compile(r"\s*[+-]?[0-9]{1,18}\s*")
_RANGE = re.compile(r"(.*?)\.\.(.*)|\s*([0-9]+)-([0-9]+)\s*")
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86400}


@lru_cache
def _line_ranges(skip_rows: str) -> list[range]:
    ranges = []
    for part in skip_rows.split(","):
        if part.strip().isdecimal():
            ranges.append(range(1, int(part) + 1))
        elif match := _LINES.fullmatch(part):
            ranges.append(range(int(match[1]), int(match[2] or 10**15) + 1))
        else:
            raise ValueError(f"skip_rows must be a count, or lines such as '2..3' or '90..'; not {part!r}.")
    return ranges


def _checked_span(span: object, name: str) -> int | str:
    if not isinstance(span, str):
        return check_count(span, name)
    if span.strip().isdecimal():
        return check_count(int(span), name)
    if not _DURATION.fullmatch(span):
        raise ValueError(f"{name} must be a number of steps, or a time such as 2s or 500ms; not {span!r}.")
    return span


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read_series`, checked."""

    label_column: ColumnChoice = AUTO
    header: bool | None = None
    missing: str = "error"
    columns: ColumnChoices = None
    series_column: ColumnChoices = AUTO
    time_column: ColumnChoice = AUTO
    group_column: ColumnChoice = AUTO
    channel_column: ColumnChoice = None
    transpose: bool = False
    pattern: str | None = None
    cut: int | str | None = None
    hop: int | str | None = None
    labels: GivenLabels = None
    skip_rows: int | str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    channels_first: bool | None = None

    is_partly_labelled: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_choice(self.missing, "missing", MISSING_CHOICES)
        for name in ("header", "channels_first", "transpose"):
            if not isinstance(getattr(self, name), bool | None):
                raise ValueError(f"{name} must be True, False or None; not {getattr(self, name)!r}.")
        for name in ("columns", "series_column"):
            if isinstance(chosen := getattr(self, name), Iterable) and not isinstance(chosen, str):
                object.__setattr__(self, name, list(chosen))  # an array or an Index compares element by element
        for name in ("cut", "hop"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _checked_span(getattr(self, name), name))
        if self.hop and not self.cut:
            raise ValueError(f"hop={self.hop!r} is the distance between windows, so it needs cut=LENGTH.")
        if self.labels is not None and self.label_column not in (AUTO, None):
            raise ValueError("The labels come either from labels=FILE or from label_column=NAME; leave one out.")
        if self.pattern is not None and not isinstance(self.pattern, str):
            raise ValueError(f"pattern must be text, such as '{{label}}/*.csv'; not {self.pattern!r}.")
        if self.delimiter is not None:
            delimiter = _DELIMITER_WORDS.get(self.delimiter, self.delimiter)
            if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n\0':
                raise ValueError(f"delimiter must be one character, 'tab' or 'space'; not {self.delimiter!r}.")
            object.__setattr__(self, "delimiter", delimiter)
        if self.decimal is not None and self.decimal not in (".", ","):
            raise ValueError(f"decimal must be '.' or ','; not {self.decimal!r}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, TypeError):
            raise ValueError(f"encoding must be one such as cp1252 or utf-16; not {self.encoding!r}.") from None
        self.skipped_lines()

    def skipped_lines(self) -> list[range]:
        """Give the numbers of the lines to pass over, from 1 as in messages."""
        return [] if self.skip_rows is None else _line_ranges(str(self.skip_rows))

    def skips(self, line: int) -> bool:
        return any(line in lines for lines in self.skipped_lines())

    def skipping(self, lines: int | str) -> dict[str, object]:
        """Give the `skip_rows` that passes over these lines too. The count 0 states that no row is a stray one."""
        return {"skip_rows": lines if self.skip_rows is None else f"{self.skip_rows},{lines}"}

    @property
    def keeps_all_rows(self) -> bool:
        return range(0) in self.skipped_lines()

    def steps(self, name: str, rate: float | None, source: object) -> int | None:
        """Give `cut` or `hop` in steps."""
        span = getattr(self, name)
        if not isinstance(span, str):
            return span
        if rate is None:
            advice = "Give a number of steps, or put the unit into the name of the time column, as in t_ms."
            raise ValueError(f"{name}={span!r} needs a sampling rate, and {source} states none. {advice}")
        amount, unit = _DURATION.findall(span)[0]
        if (steps := round(float(amount) * _SECONDS[unit] * rate)) < 1:
            raise ValueError(f"{name}={span!r} is less than one step of {source}, which has {rate:g} Hz.")
        return steps

    def is_given(self, name: str) -> bool:
        value, default = getattr(self, name), getattr(ReadOptions, name)
        return value is not default and not (isinstance(value, str) and value == default)

    def refuse(self, names: Iterable[str], source: object) -> None:
        """Raise ValueError if one of these options is given, since it has no meaning for `source`."""
        for name in names:
            if self.is_given(name) and (value := getattr(self, name)) is not None and value is not False:
                raise ValueError(f"{name}={value!r} does not apply to {source}; leave it out.")

    def _has(self, name: str, value: object) -> bool:
        own = getattr(self, name)
        return self.is_given(name) and (own is not None if value in _PLACEHOLDERS else str(own) == str(value))

    def advice(self, *ways: Way) -> str:
        """Word the ways out of a refusal. What is given already is not advised again."""
        parts = []
        for settings, case in ways:
            new = {name: value for name, value in settings.items() if not self._has(name, value)}
            words = [f"{name}={value if value in _PLACEHOLDERS else repr(value)}" for name, value in new.items()]
            parts += [f"{', '.join(words)} {case}"] if words else []
        return f"Use {'; or '.join(parts)}." if parts else ""


OPTION_NAMES = tuple(field.name for field in fields(ReadOptions))


class PartlyLabelledOptions(ReadOptions):
    """For `tsinsight label` and `cluster`: a label that is lacking is read as "", and is no error."""

    is_partly_labelled = True


@dataclass(frozen=True)
class Context:
    """What the caller knows besides the user's options."""

    needs_labels: bool = True  # a table in which no column can be the labels is refused, not read as unlabelled
    length: int | None = None  # of a model's series
    channel_names: Sequence[str] | None = None  # of a model, or of the training split
    sample_rate: float | None = None  # likewise, in Hz
    is_test: bool = False
    is_recording: bool = False  # the file is one of a folder of recordings


class ColumnFinder:
    """Turns the names, positions and ranges in options into positions."""

    def __init__(self, names: Sequence[str] | None, width: int, source: object) -> None:
        self._names, self._width, self._source = names or [], width, source
        self._places: dict[str, list[int]] = {}
        for position, name in enumerate(self._names):
            self._places.setdefault(name.casefold(), []).append(position)

    def _named(self, name: str) -> list[int]:
        alike = self._places.get(name.strip().casefold(), [])
        return [position for position in alike if self._names[position] == name.strip()] or alike

    def one(self, wanted: object, option: str) -> int:
        start = f"{option}={wanted!r} does not fit {self._source}, which has"
        if isinstance(wanted, str):
            if len(found := self._named(wanted)) > 1:
                raise ValueError(f"{start} {len(found)} columns of that name. Give a position, such as {found[0]}.")
            if found:
                return found[0]
            if not _POSITION.fullmatch(wanted):
                known = f"Its columns are {list_names(self._names)}" if self._names else "No header was found"
                raise ValueError(f"{start} no column named {wanted!r}. {known}.")
        elif not is_whole(wanted):
            raise ValueError(f"{option} takes a column's name or position; not {wanted!r}.")
        if not -self._width <= (position := int(str(wanted))) < self._width:
            raise ValueError(f"{start} {self._width} column(s), counted from 0. If it has more, give delimiter=MARK.")
        return position % self._width

    def several(self, wanted: ColumnChoices, option: str) -> tuple[int, ...]:
        """Find columns that are listed or joined by commas. FIRST..LAST is a range, whose ends may be left out."""
        if isinstance(wanted, str) and not self._named(wanted):
            wanted = [item for item in wanted.split(",") if item.strip()]
        found: list[int] = []
        for item in wanted if isinstance(wanted, list | tuple) else [wanted]:
            ends = [item, item]
            if isinstance(item, str) and not self._named(item) and (match := _RANGE.fullmatch(item)):
                ends = [match[1] or match[3] or 0, match[2] or match[4] or -1]
            first, last = (self.one(end, option) for end in ends)
            if first > last:
                raise ValueError(f"{option}={item!r} runs backwards in {self._source}.")
            found += range(first, last + 1)
        if not found or len(set(found)) < len(found):
            raise ValueError(f"{option} must name at least one column of {self._source}, and none twice.")
        return tuple(found)
