"""Pictures of a training set: its prototypes, and its hubs."""

from pathlib import Path
from typing import Any

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices, SeriesSet
from tsinsight.hubs.report import HubnessReport
from tsinsight.reports.canvas import panels

_MOST_CLASSES, _MOST_BACKGROUND, _MOST_PROTOTYPES, _TOP_HUBS = 60, 150, 20, 3


def _evenly(rows: Indices, most: int) -> Indices:
    return rows[:: max(1, -(-len(rows) // most))]


def plot_prototypes(
    path: Path, series: SeriesSet, labels: Labels, prototypes: SeriesSet, codes: Indices, moved: bool
) -> None:
    """A panel per class, of the first channel. A crowded class shows a sample."""
    shown = min(len(labels.classes), _MOST_CLASSES)
    with panels(path, shown, 2 if shown == 4 else max(3, round(shown**0.5))) as axes:
        for code, axis in enumerate(axes):
            members, kept = np.flatnonzero(labels.codes == code), np.flatnonzero(codes == code)
            drawn = _evenly(kept, _MOST_PROTOTYPES)
            axis.plot(series.values[_evenly(members, _MOST_BACKGROUND), :, 0].T, color="0.8", linewidth=0.5)
            axis.plot(prototypes.values[drawn, :, 0].T, linewidth=1.2)
            sample = f", {len(drawn)} drawn" if len(drawn) < len(kept) else ""
            axis.set(title=f"Class {labels.classes[code]}: {len(kept)} of {len(members)}{sample}", xlabel="step")
        remarks = [f"channel 0 of {series.channels}"] * (series.channels > 1)
        remarks += [f"the first {shown} of {len(labels.classes)} classes"] * (shown < len(labels.classes))
        axes[0].figure.suptitle(
            "; ".join([f"{'Refined prototypes' if moved else 'Prototypes'} over their classes", *remarks])
        )


def plot_hubness(path: Path, report: HubnessReport, series: SeriesSet | None, y: Any) -> None:
    """The distribution of GN, or of N without labels, and the top hubs if there are series to draw."""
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
