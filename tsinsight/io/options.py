"""What a user may state about a file. Nothing heavy is imported here, since `--help` loads it."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from tsinsight.support.arguments import check_choice, check_count

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

AUTO = "auto"
MISSING_CHOICES = ("error", "interpolate")
ColumnChoice: TypeAlias = str | int | None
ColumnChoices: TypeAlias = str | int | Sequence[str | int] | None
GivenLabels: TypeAlias = "str | os.PathLike[str] | ArrayLike | None"

_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_LINES = re.compile(r"\s*([0-9]{1,12})\.\.([0-9]{0,12})\s*")


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The keyword arguments of `read_series`, checked."""

    label_column: ColumnChoice = AUTO
    header: bool | None = None
    missing: str = "error"
    columns: ColumnChoices = None
    series_column: ColumnChoices = AUTO
    time_column: ColumnChoice = AUTO
    group_column: ColumnChoice = AUTO
    cut: int | None = None
    hop: int | None = None
    labels: GivenLabels = None
    skip_rows: int | str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    channels_first: bool = False

    is_partly_labelled: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_choice(self.missing, "missing", MISSING_CHOICES)
        if self.header is not None and not isinstance(self.header, bool):
            raise ValueError(f"header must be True, False or None (detect); not {self.header!r}.")
        if not isinstance(self.channels_first, bool):
            raise ValueError(f"channels_first must be True or False; not {self.channels_first!r}.")
        for name in ("columns", "series_column"):
            if isinstance(chosen := getattr(self, name), Iterable) and not isinstance(chosen, str):
                object.__setattr__(self, name, list(chosen))  # an array or an Index compares element by element
        for name in ("cut", "hop"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, check_count(getattr(self, name), name))
        if self.hop and not self.cut:
            raise ValueError("--hop (hop) is the distance between windows, so it needs --cut (cut), their length.")
        if self.labels is not None and self.label_column not in (AUTO, None):
            raise ValueError("The labels come either from --labels or from --label-column; leave one out.")
        self._check_text_options()

    def _check_text_options(self) -> None:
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
        """The numbers of the lines to pass over, from 1 as in messages."""
        ranges = []
        for part in [] if self.skip_rows is None else str(self.skip_rows).split(","):
            if part.strip().isdecimal():
                ranges.append(range(1, int(part) + 1))
            elif match := _LINES.fullmatch(part):
                ranges.append(range(int(match[1]), int(match[2] or 10**15) + 1))
            else:
                raise ValueError(f"skip_rows must be a count, or lines such as '2..3' or '90..'; not {part!r}.")
        return ranges

    def refuse(self, names: Iterable[str], source: object) -> None:
        """Raise ValueError if one of these options is given, since it has no meaning for `source`."""
        defaults = {field.name: field.default for field in fields(self)}
        for name in names:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str | bool) and value == defaults[name]):
                raise ValueError(f"--{name.replace('_', '-')} ({name}) does not apply to {source}; leave it out.")


class PartlyLabelledOptions(ReadOptions):
    """For `tsinsight label` and `cluster`: a label that is lacking is read as "", and is no error."""

    is_partly_labelled = True


@dataclass(frozen=True)
class Context:
    """What the caller knows besides the user's options."""

    needs_labels: bool = True  # a table in which no column can be the labels is refused, not read as unlabelled
    length: int | None = None  # of a model's series
    channel_names: Sequence[str] | None = None  # of a model, or of the training split
    is_recording: bool = False  # the file is one of a folder of recordings
