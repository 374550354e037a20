"""These functions draw a training set: its prototypes, its clusters, and its hubs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices, SeriesSet
from tsinsight.neighbors.hubness import HubnessReport
from tsinsight.plotting.canvas import channel_name, panels

_MOST_CLASSES, _MOST_BACKGROUND, _MOST_PROTOTYPES, _TOP_HUBS = 60, 150, 20, 3
_MOST_CHANNELS, _MOST_COLUMNS, _MOST_PANELS = 64, 30, 256


def _evenly(rows: Indices, most: int) -> Indices:
    return rows[:: max(1, -(-len(rows) // most))]


def plot_prototypes(
    path: Path,
    series: SeriesSet,
    labels: Labels,
    prototypes: SeriesSet,
    codes: Indices,
    moved: bool,
    channel_names: Sequence[str] = (),
) -> None:
    """Draw the prototypes over their classes. A crowded class shows a sample."""
    titles = []
    for name, kept, size in zip(
        labels.classes, np.bincount(codes, minlength=len(labels.sizes)), labels.sizes, strict=True
    ):
        drawn = len(_evenly(np.arange(kept), _MOST_PROTOTYPES))
        titles.append(f"Class {name}: {kept} of {size}" + (f", {drawn} drawn" if drawn < kept else ""))
    heading = f"{'Refined prototypes' if moved else 'Prototypes'} over their classes"
    _plot_over_groups(path, (series, labels.codes), (prototypes, codes), titles, heading, "classes", channel_names)


def plot_kept(path: Path, series: SeriesSet, rows: Indices, channel_names: Sequence[str] = ()) -> None:
    """Draw the kept rows over a sample of a set that has no labels."""
    one_group, titles = np.zeros(len(series), np.intp), [f"{len(rows):,} of {len(series):,} series"]
    in_front = series[rows], one_group[rows]
    _plot_over_groups(path, (series, one_group), in_front, titles, "Prototypes over the set", "sets", channel_names)


def plot_centres(
    path: Path, series: SeriesSet, clusters: Indices, centres: SeriesSet, channel_names: Sequence[str] = ()
) -> None:
    """Draw each centre over a sample of its cluster."""
    sizes = np.bincount(clusters, minlength=len(centres))
    titles = [f"Cluster {cluster}: {size:,} series" for cluster, size in enumerate(sizes)]
    in_front = centres, np.arange(len(centres))
    _plot_over_groups(
        path, (series, clusters), in_front, titles, "Centres over their clusters", "clusters", channel_names
    )


def _plot_over_groups(
    path: Path,
    behind: tuple[SeriesSet, Indices],
    in_front: tuple[SeriesSet, Indices],
    titles: Sequence[str],
    heading: str,
    groups_are: str,
    channel_names: Sequence[str],
) -> None:
    """Draw a panel per group or, with several channels, a column per group and a row per channel.

    Both layers are series, with each one's place in `titles`.
    """
    (series, groups), (prototypes, codes) = behind, in_front
    channels = min(series.channels, _MOST_CHANNELS)
    shown = min(len(titles), _MOST_CLASSES if channels == 1 else _MOST_COLUMNS, _MOST_PANELS // channels)
    columns = shown if channels > 1 else 2 if shown == 4 else max(3, round(shown**0.5))
    with panels(path, shown * channels, columns, (4.2, 3.2) if channels == 1 else (3.4, 1.6)) as axes:
        for place, axis in enumerate(axes):
            channel, code = divmod(place, shown)
            members, drawn = np.flatnonzero(groups == code), _evenly(np.flatnonzero(codes == code), _MOST_PROTOTYPES)
            background = series[_evenly(members, _MOST_BACKGROUND)].values[:, :, channel]
            # As one line, parted by NaN, which is far quicker to draw.
            gapped = np.pad(background, [(0, 0), (0, 1)], constant_values=np.nan)
            axis.plot(np.indices(gapped.shape)[1].ravel(), gapped.ravel(), color="0.8", linewidth=0.5)
            axis.plot(prototypes.values[drawn, :, channel].T, linewidth=1.2)
            if channel == 0:
                axis.set_title(titles[code])
            if channel == channels - 1:
                axis.set_xlabel("step")
            if code == 0:
                axis.set_ylabel(channel_name(channel_names, channel, series.channels))
        if channels < series.channels:
            heading += f"; the first {channels} of {series.channels} channels"
        if shown < len(titles):
            heading += f"; the first {shown} of {len(titles)} {groups_are}"
        axes[0].figure.suptitle(heading)


def plot_hubness(path: Path, report: HubnessReport, series: SeriesSet | None, y: Any) -> None:
    """Draw the distribution of GN, or of N without labels, and the top hubs if there are series."""
    name, counts = ("N", report.occurrences) if report.good is None else ("GN", report.good)
    hubs = [("Top hubs" if report.good is None else "Top good hubs", name, counts, np.argsort(-counts, kind="stable"))]
    if report.bad is not None and report.bad_hubs is not None:
        hubs.append(("Top bad hubs", "BN", report.bad, report.bad_hubs))
    with panels(path, 1 if series is None else 1 + len(hubs)) as axes:
        axes[0].bar(np.arange(counts.max() + 1), np.bincount(counts))
        axes[0].locator_params(integer=True)
        axes[0].set(
            xlabel=f"{name} at k = {report.k}",
            ylabel="series",
            title=f"Distribution of {name}; N has skewness {report.skewness:.2f}",
        )
        for axis, (title, measure, values, order) in zip(axes[1:], hubs, strict=False):
            assert series is not None
            for row in order[:_TOP_HUBS]:
                label = f"row {row}{'' if y is None else f', class {y[row]}'}, {measure} = {values[row]}"
                axis.plot(series.values[row, :, 0], linewidth=1.2, label=label)
            axis.set(title=title if len(order) else f"{title}: none", xlabel="step")
            if len(order):
                axis.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22))
