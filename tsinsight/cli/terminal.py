"""Results go to stdout; notes and progress go to stderr, and progress only to a terminal."""

import json
import logging
import shlex
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from tsinsight.support import progress
from tsinsight.tables.text import Table, printable

if TYPE_CHECKING:
    import pandas as pd

BAD_INPUT, INTERRUPTED = 2, 130  # exit codes


def note(text: str) -> None:
    print("\n".join(map(printable, text.splitlines())), file=sys.stderr, flush=True)


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, default=lambda value: value.tolist(), allow_nan=False))


def print_csv(table: "pd.DataFrame", *, header: bool = True) -> None:
    """Print a table. A file or a pipe gets the very bytes that --out writes, whatever the encoding of stdout."""
    from tsinsight.tables.csv import csv_report

    if sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        print(csv_report(table, printable, header=header), end="", flush=True)
        return
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(csv_report(table, header=header).encode())
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        raise
    except OSError as error:
        raise OSError(f"Cannot write to standard output: {error.strerror}.") from None


def print_table(table: Table) -> None:
    """Print a table as aligned text. On a terminal, one that is too wide is continued below."""
    from shutil import get_terminal_size

    from rich.cells import cell_len

    columns = [[printable(cell) for cell in column] for column in zip(table.header, *table.rows, strict=True)]
    for place, column in enumerate(columns):
        width = max(map(cell_len, column))
        gaps = [" " * (width - cell_len(cell)) for cell in column]
        column[:] = [
            cell + gap if place < table.text_columns else gap + cell for cell, gap in zip(column, gaps, strict=True)
        ]
        column.insert(1, "-" * width)
    room = get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    names = columns[: table.text_columns]
    parts = [list(names)]
    for column in columns[table.text_columns :]:
        if len(parts[-1]) > len(names) and sum(len(other[1]) + 2 for other in [*parts[-1], column]) > room:
            parts.append(list(names))
        parts[-1].append(column)
    print(*map(printable, (table.title, *table.notes)), sep="\n")
    for part in parts:
        print(*("  ".join(row).rstrip() for row in zip(*part, strict=True)), "", sep="\n")


def recall_table(title: str, recalls: dict[str, list[dict[str, Any]]]) -> Table:
    """Make a table with a column for each of `recalls`, which are on the same test series."""
    rows = [
        [str(same_class[0]["label"]), f"{same_class[0]['total']:,}", *(f"{row['recall']:.3f}" for row in same_class)]
        for same_class in zip(*recalls.values(), strict=True)
    ]
    return Table(title, ["class", "test series", *recalls], rows)


def describe_estimate(report: dict[str, Any]) -> list[str]:
    """Say in a line how the accuracy of `train` or `select` was estimated, and in further lines what was left out."""
    tested, leaked, whole = report["tested"], report["leaked"], report["sampled_from"]
    if report["estimate"] == "test":
        lines = [f"On {tested:,} test series"]
    elif report["folds"] == 1:
        lines = [f"On {tested:,} training series, held out with their copies from a second fit"]
    else:
        kept = f"its {report['groups']:,} groups and any copies" if report["groups"] else "any copies"
        lines = [f"By {report['folds']}-fold cross-validation on {tested:,} series, with {kept} kept whole"]
    if leaked:
        lines.append(f"Left out: {leaked:,} test series that are training series too.")
    if report["inferred"]:
        lines.append(f"Left out: {report['inferred']:,} series whose labels were inferred, not given.")
        if report["estimate"] != "test":
            lines[-1] += " With few given labels a class, the estimate errs low."
    if whole:
        lines.append(f"The estimate is from a sample of the {whole:,} series.")
        if (report["folds"] or 0) > 1:
            lines[-1] += " What learns from all of them is likely to do better."
    return lines


def describe_size(found: dict[str, Any]) -> str:
    size, count = (f" (at most {found[key]:,})" if found[key] else "" for key in ("max_size", "max_instructions"))
    return (
        f"With {found['count']:,} {'prototypes' if found['setting'] == 'keep' else 'features'}, export --precision "
        f"{found['precision']} gives {found['flash_bytes']:,} bytes of flash{size}, code aside, and "
        f"{found['instructions']:,} instructions a prediction{count}."
    )


def flags_of(options: Any) -> list[str]:
    """Spell `options` as flags. It is a dataclass whose fields have the flags' names."""
    words: list[str] = []
    for field in fields(options):
        flag, value = field.name.replace("_", "-"), getattr(options, field.name)
        if value == field.default or value == []:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            text = "none" if value is None else ",".join(value) if isinstance(value, list) else str(value)
            words += [f"--{flag}", {"\t": "tab", " ": "space"}.get(text, text)]
    return words


def command_line(command: str, data: object, flags: list[str], **named: object) -> str:
    """Spell a command for the shell. `named` are further options; those that are None are left out."""
    words = ["tsinsight", command, f"./{data}" if str(data).startswith("-") else str(data), *flags]
    for name, value in named.items():
        if value is not None:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


class _Bars:
    """Each task under way gets a bar. They are on the screen only while there is one, so results never meet them."""

    def __init__(self) -> None:
        self._display: Any = None

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        outermost = self._display is None
        if outermost:
            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self._display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._display.start()
        display = self._display
        # Adding a task redraws at once, which thousands of short inner tasks cannot afford.
        display.disable = not outermost
        bar = display.add_task(printable(description), total=total)
        display.disable = False
        try:
            yield lambda count: display.advance(bar, count)
        finally:
            display.remove_task(bar)
            if outermost:
                display.stop()
                self._display = None


def listen_to_progress() -> AbstractContextManager[None]:
    return progress.reported_to(_Bars() if sys.stderr.isatty() else None)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def listen_to_readers() -> Iterator[None]:
    """Show the lines in which a reader says what it read, and a search how it fares."""
    log, handler = logging.getLogger("tsinsight"), _NoteHandler()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
