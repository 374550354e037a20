"""The worst findings of an audit are drawn, each beside the series that explain it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsinsight.audit.findings import OUTLIER, WRONG_LABEL, count_issues, worst_of_each_kind
from tsinsight.audit.pool import Pool
from tsinsight.data.series import Indices
from tsinsight.features.transformer import draw_sample
from tsinsight.neighbors.parts_distance import PartsDistance
from tsinsight.plotting.canvas import channel_name, panels

_PER_KIND, _NEIGHBORS, _BACKGROUND, _MOST_CHANNELS = 4, 3, 10, 6
_FOUND = {"color": "tab:red", "linewidth": 1.3}
_USUAL = {"color": "0.7", "linewidth": 0.7}
_LIKELIER = {"color": "tab:blue", "linewidth": 0.8, "alpha": 0.7}
_OTHER = {"color": "black", "linewidth": 1.0, "linestyle": (0, (3, 3))}


class _Layer(NamedTuple):
    rows: Indices
    label: str
    style: dict[str, Any]


def plot_findings(path: Path, pool: Pool, table: pd.DataFrame, channel_names: Sequence[str], n_jobs: int) -> None:
    """Draw a row of panels for each kind. `table` is that of `audit`, with each series' `name` and `other_name`."""
    counts, worst = count_issues(table), worst_of_each_kind(table, _PER_KIND)
    columns = min(_PER_KIND, max(counts.values(), default=1))
    size = 4.4, 3.2 + 0.4 * (min(pool.series.channels, _MOST_CHANNELS) - 1)
    sound = np.setdiff1d(np.arange(len(pool)), table["at"])
    likes = _likes(pool, worst[worst["issue"] == WRONG_LABEL], sound, n_jobs)
    with panels(path, max(1, len(counts)) * columns, columns, size) as axes:
        for axis in axes:
            axis.set_axis_off()
        if not counts:
            axes[0].set_title("No findings")
        for line, (issue, count) in enumerate(counts.items()):
            findings = worst[worst["issue"] == issue].to_dict("records")
            for axis, finding in zip(axes[line * columns :], findings, strict=False):
                _draw(axis, pool, _layers(pool, finding, sound, likes), channel_names)
                reason = f": {finding['reason']}" if finding["reason"] else ""
                axis.set_title(f"{issue.capitalize()}{reason}\n{finding['name']}")
            axes[line * columns].set_ylabel(f"{len(findings)} of {count:,}")


def _likes(pool: Pool, wrong: pd.DataFrame, sound: Indices, n_jobs: int) -> dict[int, list[Indices]]:
    """For each doubted series, find its nearest of the given class and of the likelier one."""
    if wrong.empty:
        return {}
    likelier = [pool.classes.tolist().index(label) for label in wrong["suggested_label"]]
    pairs = np.column_stack([pool.codes[wrong["at"]], likelier])
    members = [sound[pool.codes[sound] == code] for code in np.unique(pairs)]
    rows = np.union1d(np.concatenate([own[draw_sample(len(own))[:250]] for own in members]), wrong["at"])
    index = PartsDistance(n_jobs=n_jobs).fit_index(pool.series[rows], None)
    is_sound = np.isin(rows, sound)

    def nearest(at: int, code: int) -> Indices:
        among = np.flatnonzero(is_sound & (pool.codes[rows] == code))
        places = index.nearest(_NEIGHBORS, among, np.flatnonzero(rows == at))[1][0]
        return rows[places[places >= 0]]

    return {at: [nearest(at, code) for code in pair] for at, pair in zip(wrong["at"], pairs, strict=True)}


def _layers(pool: Pool, finding: dict[Any, Any], sound: Indices, likes: dict[int, list[Indices]]) -> list[_Layer]:
    """List what a panel shows, from back to front."""

    def labelled(text: str, row: int) -> str:
        return f"{text}, labelled {pool.classes[pool.codes[row]]}" if pool.codes[row] >= 0 else text

    at, other = finding["at"], finding["other"]
    found = _Layer(np.array([at]), labelled("this series", at), _FOUND)
    if finding["issue"] == WRONG_LABEL:
        given, likelier = likes[at]
        return [
            _Layer(given, f"its nearest labelled {pool.classes[pool.codes[at]]}", _USUAL),
            _Layer(likelier, f"its nearest labelled {finding['suggested_label']}", _LIKELIER),
            found,
        ]
    if finding["issue"] == OUTLIER:
        classmates = sound[pool.codes[sound] == pool.codes[at]]
        usual, text = (classmates, labelled("usual series", at)) if len(classmates) else (sound, "usual series")
        return [_Layer(usual[draw_sample(len(usual))[:_BACKGROUND]], text, _USUAL), found]
    return [found, _Layer(np.array([other]), labelled(finding["other_name"], other), _OTHER)]


def _draw(axis: Any, pool: Pool, layers: list[_Layer], channel_names: Sequence[str]) -> None:
    """One channel keeps its units. Several get a band each; of many, those in which the layers differ most."""
    layers, total = [layer for layer in layers if len(layer.rows)], pool.series.channels
    lines = [pool.series[layer.rows].values for layer in layers]
    if total > 1:
        low = np.min([np.nanmin(own, axis=(0, 1)) for own in lines], axis=0)
        span = np.max([np.nanmax(own, axis=(0, 1)) for own in lines], axis=0) - low
        lines = [(own - low) / np.where(span > 0, span, 1) for own in lines]
        ranges = [np.median(np.nanmax(own, axis=1) - np.nanmin(own, axis=1), axis=0) for own in lines]
        channels = np.sort(np.argsort(-np.ptp(ranges, axis=0), kind="stable")[:_MOST_CHANNELS])
        floors = -1.15 * np.arange(len(channels))
        lines = [own[:, :, channels] + floors for own in lines]
        axis.set_yticks(floors + 0.5, [channel_name(channel_names, channel, total) for channel in channels])
    for layer, own in zip(layers, lines, strict=True):
        axis.plot(own.transpose(1, 0, 2).reshape(own.shape[1], -1), **layer.style)[0].set_label(f" {layer.label}")
    axis.set_axis_on()
    axis.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1))
