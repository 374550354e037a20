"""The options that say how DATA is read. They are declared once, and `reads` gives them to a command."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Option

from tsinsight.cli.options import Command, flag_group
from tsinsight.io.options import OPTION_NAMES, ReadOptions

# As `ReadOptions.advice` words it. What follows a bracket or a dot is Python code, and stays.
_ARGUMENT = re.compile(
    rf"(?<![\w(.])({'|'.join(OPTION_NAMES)})=('[^']*'|-?\d+|[A-Z][A-Za-z]*)(, (?=(?:{'|'.join(OPTION_NAMES)})=))?"
)


def _flag(argument: re.Match[str]) -> str:
    name, value, space = argument[1].replace("_", "-"), argument[2], " " if argument[3] else ""
    if value in ("True", "False"):
        return f"--{name}{space}" if value == "True" else f"--no-{name}{space}"
    text = value.strip("'")
    return f"--{name} {'none' if value == 'None' else shlex.quote(text)}{space}"


def with_flags(message: str) -> str:
    """Turn the reading arguments that a message of the library names into their flags."""
    return _ARGUMENT.sub(_flag, message)


def _column(text: str) -> str | None:
    return None if text.lower() == "none" else text


def _from_flags(
    label_column: Annotated[str, Option(help="The labels' column: a name, a position from 0, auto or none.")] = "auto",
    labels: Annotated[Path | None, Option(help="A file of labels: one a line, an .npy array, or intervals.")] = None,
    columns: Annotated[
        list[str] | None, Option(help="The steps or the channels, joined by commas; FIRST..LAST is a range.")
    ] = None,
    series_column: Annotated[
        str, Option(help="With a time step a row: the column(s) that tell the series apart, auto or none.")
    ] = "auto",
    time_column: Annotated[
        str, Option(help="With a time step a row: the column of numbers or dates, auto or none.")
    ] = "auto",
    group_column: Annotated[
        str, Option(help="The column of subjects, or of other groups that tests keep whole; auto or none.")
    ] = "auto",
    channel_column: Annotated[
        str | None, Option(help="With a single value a row: the column that names its channel.")
    ] = None,
    transpose: Annotated[bool, Option("--transpose", help="Each column of the table is a series.")] = False,
    pattern: Annotated[
        str | None,
        Option(help="Where a folder's paths hold {label}, {group} and {split}, as in '{label}_{group}_*.wav'."),
    ] = None,
    cut: Annotated[str | None, Option(help="Cut recordings into windows of this many steps, or of a time: 2s.")] = None,
    hop: Annotated[str | None, Option(help="Steps or time from one window to the next.  [default: --cut]")] = None,
    missing: Annotated[str, Option(help="Gaps inside a series: error, or interpolate.")] = "error",
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header", help="Whether a table has a header row. Detected by default.", show_default=False
        ),
    ] = None,
    skip_rows: Annotated[
        str | None, Option(help="Lines to pass over: a count from the top, or lines such as 2..2 or 90..")
    ] = None,
    delimiter: Annotated[str | None, Option(help="One character, tab or space. Detected by default.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark, a point or a comma. Detected by default.")] = None,
    encoding: Annotated[str | None, Option(help="Of text, such as cp1252.  [default: utf-8]")] = None,
    channels_first: Annotated[
        bool | None,
        Option(
            "--channels-first/--no-channels-first",
            help="Whether a stored array is (series, channels, length), as in aeon.",
            show_default=False,
        ),
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        label_column=_column(label_column),
        labels=labels,
        columns=",".join(columns) if columns else None,
        series_column=_column(series_column),
        time_column=_column(time_column),
        group_column=_column(group_column),
        channel_column=channel_column and _column(channel_column),
        transpose=transpose,
        pattern=pattern,
        cut=cut,
        hop=hop,
        missing=missing,
        header=header,
        skip_rows=skip_rows,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
        channels_first=channels_first,
    )


def reads(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these flags, less those `without`, in place of its parameter `reading: ReadOptions`."""
    return flag_group("reading", _from_flags, without)
