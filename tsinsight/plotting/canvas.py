"""Figures are made without a display, and leave matplotlib's global state alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tsinsight.io.output import atomic_path
from tsinsight.support.arguments import PLOT_SIGNATURE
from tsinsight.tables.text import printable


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def require_matplotlib() -> None:
    if not can_plot():
        raise ImportError("Plots need matplotlib: install tsinsight with the extra [plot].")


def channel_name(names: Sequence[str], channel: int, channels: int) -> str:
    if len(names) == channels:
        return names[channel]
    return f"channel {channel}" if channels > 1 else ""


@contextmanager
def panels(
    path: Path | None, count: int, columns: int = 3, size: tuple[float, float] = (4.2, 3.2)
) -> Iterator[list[Any]]:
    """Yield `count` axes in a grid, and save the figure at the end if there is a `path`."""
    require_matplotlib()
    from matplotlib import rc_context
    from matplotlib.text import Text

    from tsinsight.plotting.figure import STYLE, StyledFigure

    columns = min(columns, count)
    rows = -(-count // columns)
    with rc_context(STYLE):
        figure = StyledFigure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        for text in figure.findobj(Text):  # a control character in a label would make an SVG file invalid
            text.set_text("\n".join(map(printable, text.get_text().split("\n"))))
    if path is not None:
        with atomic_path(path) as temporary:
            figure.savefig(temporary, metadata={"Creator": PLOT_SIGNATURE})
