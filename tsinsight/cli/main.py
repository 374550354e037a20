"""The entry point gathers the commands, and turns errors into a message and an exit code."""

import io
import os
import sys
import warnings
from typing import Annotated

import typer

from tsinsight import __version__
from tsinsight.cli import (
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
)
from tsinsight.cli.terminal import BAD_INPUT, INTERRUPTED, listen_to_progress, listen_to_readers, note, show_warning

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    select.select,
    predict.predict,
    detect.detect,
    export.export,
    compare.compare,
    report.report,
    distances.distances,
    hubness.hubness,
    cluster.cluster,
    label.label,
):
    app.command()(command)
app.add_typer(datasets.app, name="datasets")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tsinsight {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Classify, cluster and label time series from a few prototypes, on fast exact DTW."""


def run(arguments: list[str] | None = None) -> int:
    with warnings.catch_warnings(), listen_to_progress(), listen_to_readers():
        warnings.showwarning = show_warning
        try:
            app(arguments, prog_name="tsinsight")
        except SystemExit as stop:
            return int(stop.code or 0)
        except KeyboardInterrupt:
            return INTERRUPTED
        except (ValueError, OSError, MemoryError, ImportError) as error:
            note(f"Error: {str(error) or 'out of memory.'}")
            return BAD_INPUT
    return 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    code = run()
    if code == INTERRUPTED:
        note("Interrupted.")
        sys.stdout.flush()
        os._exit(code)  # a normal exit would wait for the tiles, or the compilation, under way
    sys.exit(code)
