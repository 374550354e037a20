"""The entry point gathers the commands, and turns errors into a message and an exit code."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from tsinsight import __version__
from tsinsight.cli import (
    check,
    cluster,
    compare,
    datasets,
    detect,
    distances,
    export,
    hubness,
    label,
    predict,
    report,
    select,
    train,
)
from tsinsight.cli.options import READING_PANEL, RUNNING_PANEL
from tsinsight.cli.reading_options import with_flags
from tsinsight.cli.terminal import BAD_INPUT, INTERRUPTED, listen_to_progress, listen_to_readers, note

_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_JOBS: dict[str, tuple[Callable[..., None], ...]] = {
    "Train a model and use it": (train.train, predict.predict, detect.detect, export.export),
    "Improve a training set": (check.check, select.select, label.label),
    "Explore data": (cluster.cluster, hubness.hubness, distances.distances),
    "Compare methods": (compare.compare, report.report),
}


def _write_panels(formatter: Any, rows: Iterable[tuple[str, tuple[str, str]]]) -> None:
    """Write each row under its panel. Typer does so only through Rich, which cuts long flags short in a narrow box."""
    panels = defaultdict(list)
    for panel, row in rows:
        panels[panel].append(row)
    for panel, own in panels.items():
        with formatter.section(panel):
            formatter.write_dl(own)


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = []
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                rows.append((getattr(parameter, "rich_help_panel", None) or usual, row))
        last = {"Arguments": -2, "Options": -1, READING_PANEL: 1, RUNNING_PANEL: 2}
        _write_panels(formatter, sorted(rows, key=lambda row: last.get(row[0], 0)))


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = [
            (vars(command)["rich_help_panel"], (name, command.get_short_help_str(sys.maxsize)))
            for name, command in self.commands.items()
        ]
        _write_panels(formatter, rows)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tsinsight {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train small, accurate time series classifiers, and check, shrink and label their training sets.

    To begin: tsinsight train DATA
    """


def _gather(only: str | None = None) -> typer.Typer:
    """Typer builds the flags of every command that it has, which takes long. So a command that runs is `only` one."""
    app = typer.Typer(
        cls=_Group, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_root)
    for job, commands in _JOBS.items():
        for command in commands:
            if only in (None, command.__name__):
                app.command(cls=_Command, rich_help_panel=job)(command)
    app.add_typer(datasets.app, name="datasets", rich_help_panel="Compare methods")
    return app


app = _gather()


def run(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    named = (command.__name__ for commands in _JOBS.values() for command in commands)
    only = next((name for name in named if [name] == arguments[:1]), None)
    with warnings.catch_warnings(), listen_to_progress(), listen_to_readers():
        warnings.showwarning = lambda message, *_, **__: note(f"Note: {with_flags(str(message))}")
        try:
            _gather(only)(arguments, prog_name="tsinsight")
        except SystemExit as stop:
            return int(stop.code or 0)
        except KeyboardInterrupt:
            return INTERRUPTED
        except (ValueError, OSError, MemoryError, ImportError) as error:
            note(f"Error: {with_flags(str(error)) or 'out of memory.'}")
            return BAD_INPUT
    return 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Importing makes very many lasting objects, which the collector would go through again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    code = 1  # as Python ends after a traceback
    # Freeing those objects at the end is slow too. Exit handlers run in reverse, so the libraries' own come first.
    if not any(":" in argument for argument in sys.argv[1:]):  # a user's module:Class may leave a file to be closed
        atexit.register(lambda: _leave(code))
    code = run()
    if code == INTERRUPTED:
        note("Interrupted.")
        _leave(code)  # a normal exit would wait for the tiles, or the compilation, under way
    sys.exit(code)


def _leave(code: int) -> None:
    with suppress(OSError):  # the normal exit then reports what could not be written
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(code)
