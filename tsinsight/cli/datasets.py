"""`tsinsight datasets` lists the local datasets, and downloads others."""

from pathlib import Path
from typing import Annotated

import typer

from tsinsight.cli import options as shared
from tsinsight.cli.terminal import BAD_INPUT, note, print_json, print_table
from tsinsight.io.datasets.suites import SUITES
from tsinsight.tables.text import Table

app = typer.Typer(
    help="List local datasets, or download them from the UCR/UEA archive.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
def list_datasets(data_dir: shared.DataDir = None, as_json: shared.Json = False) -> None:
    """Show the datasets on this machine, and those of the suites."""
    from tsinsight.io.datasets.lookup import local_datasets

    local = {name: str(path) for name, path in local_datasets(data_dir).items()}
    suites = {
        name: [suite for suite in SUITES if name in SUITES[suite]] for name in sorted({*local}.union(*SUITES.values()))
    }
    if as_json:
        print_json({"datasets": [{"name": name, "suites": suites[name], "path": local.get(name)} for name in suites]})
    else:
        rows = [[name, " ".join(suites[name]), local.get(name, "not fetched")] for name in suites]
        print_table(Table("Datasets", ["name", "suites", "place"], rows, text_columns=3))


@app.command()
def fetch(
    names: Annotated[
        list[str] | None, typer.Argument(help="Names in the archive, such as GunPoint.", show_default=False)
    ] = None,
    suite: shared.Suite = None,
    data_dir: Annotated[Path | None, typer.Option(help="The folder to download into, in place of the cache.")] = None,
    base_url: Annotated[
        str | None, typer.Option(help="Where NAME.zip lies, in place of $TSINSIGHT_ARCHIVE_URL or the archive's site.")
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Download datasets that are not there yet."""
    from tsinsight.io.datasets.download import fetch_dataset

    if not (wanted := shared.with_suite(names, suite)):
        raise ValueError("Name the datasets to fetch, or a --suite.")
    fetched, failures = {}, {}
    for name in wanted:
        try:
            fetched[name] = str(fetch_dataset(name, base_url=base_url, data_dir=data_dir))
        except (OSError, ValueError) as error:
            failures[name] = str(error)
            note(f"Error: {error}")
        else:
            if not as_json:
                print(f"{name}: {fetched[name]}", flush=True)
    if as_json:
        print_json({"fetched": fetched, "failures": failures})
    if failures:
        raise typer.Exit(BAD_INPUT)
