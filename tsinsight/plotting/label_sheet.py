"""A person who labels the suggested series gets a table to fill in, and a sheet with a plot of each."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsinsight.data.series import Floats, Indices
from tsinsight.io.content import Content
from tsinsight.io.partly_labelled import check_code
from tsinsight.plotting.canvas import channel_name, panels

MOST_PLOTS = 200
_MOST_CHANNELS, _LONGEST_NAME = 12, 28


def table_to_fill(content: Content, rows: Indices, labels: list[str]) -> pd.DataFrame:
    columns: dict[str, Any] = {"row": rows, "label": labels}
    if content.origins:
        columns |= content.origins.columns(rows)
    return pd.DataFrame(columns | {"check": [check_code(content.X[row]) for row in rows]})


def _title(entry: dict[str, Any]) -> str:
    lines = [f"row {entry['row']}"]
    if name := entry.get("recording"):
        short = name if len(name) <= _LONGEST_NAME else f"...{name[-_LONGEST_NAME:]}"
        lines.append(f"recording {short}" + (f", from step {entry['start']}" if "start" in entry else ""))
    return "\n".join(lines)


def _in_lanes(values: Floats) -> Floats:
    """Shift the channels one below the other, each on a scale of its own that all the series share."""
    lowest, highest = np.nanmin(values, axis=(0, 1)), np.nanmax(values, axis=(0, 1))
    return (values - (lowest + highest) / 2) / np.where(highest > lowest, highest - lowest, 1) - np.arange(len(lowest))


def plot_suggestions(path: Path, content: Content, table: pd.DataFrame) -> None:
    """Draw a panel for each line of the table, in its order. All have the same axes."""
    entries = table.head(MOST_PLOTS).to_dict("records")
    whole = np.atleast_3d(content.X[[entry["row"] for entry in entries]])
    channels = min(whole.shape[2], _MOST_CHANNELS)
    values = whole if channels == 1 else _in_lanes(whole[:, :, :channels])
    names = [channel_name(content.channel_names or (), channel, whole.shape[2]) for channel in range(channels)]
    columns = max(4, round(len(entries) ** 0.5))
    with panels(path, len(entries), columns, (3.4, 1.7 + 0.25 * channels)) as axes:
        for axis, series, entry in zip(axes, values, entries, strict=True):
            axis.plot(series, linewidth=1, marker="." if len(series) < 2 else "")
            axis.update_datalim([(0, np.nanmin(values)), (values.shape[1] - 1, np.nanmax(values))])
            axis.set_title(_title(entry))
            if channels > 1:
                axis.set_yticks(-np.arange(channels), names)
        heading = "Series to label, the most useful first"
        if len(entries) < len(table):
            heading += f"; the first {len(entries)} of {len(table):,}"
        if channels < whole.shape[2]:
            heading += f"; the first {channels} of {whole.shape[2]} channels"
        axes[0].figure.suptitle(heading)
