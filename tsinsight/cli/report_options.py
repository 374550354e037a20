"""The options that ask for plots of results."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tsinsight.cli.options import parse_list
from tsinsight.support.arguments import check_choice

Confusion = Annotated[Path | None, Option(help="Draw the confusion matrix: .png, .pdf or .svg.")]
PlotFormat = Annotated[list[str] | None, Option(help="png, pdf or svg, or several joined by commas.  [default: png]")]


def plot_suffixes(formats: list[str] | None) -> list[str]:
    names = [name.lower().removeprefix(".") for name in parse_list(formats) or ["png"]]
    return [f".{check_choice(name, '--plot-format', ('png', 'pdf', 'svg'))}" for name in names]
