"""The options that several commands share, and their text forms."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tsinsight.io.datasets.suites import SUITES
from tsinsight.support.arguments import check_choice, resolve_window

Data = Annotated[
    str | None,
    Argument(help="A dataset's name, its folder, or a file. Without it: Trace, offline.", show_default=False),
]
DataDir = Annotated[Path | None, Option(help="A folder in which to look up dataset names first.")]
Precomputed = Annotated[bool, Option("--precomputed", help="DATA is a square distance matrix.")]
Neighbors = Annotated[
    int | None,
    Option("-k", min=1, help="The neighbours that vote in knn and the hubness-aware classifiers.  [default: 5]"),
]
Suite = Annotated[str | None, Option(help=f"Add the datasets of a suite: {' or '.join(SUITES)}.")]
Seed = Annotated[int, Option(min=0, help="Seeds every draw.")]
Jobs = Annotated[int, Option(help="Threads; -1 is every core.")]
Dask = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over the cluster of this Dask scheduler.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]


def parse_amount(text: str) -> int | float | str:
    """A count, a share as a number, or text such as "10%" for the API to judge."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text.strip()


def parse_window(text: str) -> int | float | str | None:
    if (word := text.strip().lower()) in ("none", "auto"):
        return None if word == "none" else word
    resolve_window(window := parse_amount(text), 1)
    return window


def parse_list(texts: list[str] | None) -> list[str]:
    """The items of an option that may be repeated, and whose values may be joined by commas."""
    return list(dict.fromkeys(item.strip() for text in texts or [] for item in text.split(",") if item.strip()))


def with_suite(names: list[str] | None, suite: str | None) -> list[str]:
    return list(
        dict.fromkeys([*(names or []), *(() if suite is None else SUITES[check_choice(suite, "--suite", SUITES)])])
    )
