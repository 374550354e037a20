"""These functions draw a comparison's results: critical-difference diagrams, scores by budget and time, and pairs."""

import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tsinsight.evaluation.plan import FULL
from tsinsight.evaluation.report import Report
from tsinsight.evaluation.results import PLOTS
from tsinsight.evaluation.statistics import indistinct_runs
from tsinsight.evaluation.summary import (
    Summary,
    can_be_tested,
    describe_scores,
    describe_verdict,
    name_scoring,
    rankings,
)
from tsinsight.io.output import check_output
from tsinsight.plotting.canvas import panels
from tsinsight.support.arguments import PLOT_SUFFIXES
from tsinsight.support.notes import warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BAR_GAP = 0.45  # in lines of names
_LINE_INCHES, _WIDTH_INCHES, _CAPTION_CHARACTERS = 0.19, 7.0, 125
_MARKERS = "osD^vP*X<>h"
_MOST_PAIRS = 48


def plot_critical_difference(summary: Summary, path: str | os.PathLike[str] | None = None) -> "Figure":
    """The matplotlib figure of what `summarize` found, also written to `path`: .png, .pdf or .svg.

    With too few datasets for any test to succeed, it says so, and draws no bar.

    References
    ----------
    Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.

    Benavoli, Corani and Mangili, "Should we really use post-hoc tests based on mean-ranks?", JMLR 17, 2016: the bars
    come from pairwise tests, not from one critical difference.

    Examples
    --------
    >>> import tsinsight as ts
    >>> table = ts.compare("Trace", classifiers={"1nn": ts.NeighborsClassifier()}, protocol="split")
    >>> figure = ts.plot_critical_difference(ts.summarize(table), "ranks.svg")  # warns that one dataset is too few
    """
    if not isinstance(summary, Summary):
        raise ValueError("This draws what summarize returns: plot_critical_difference(summarize(table)).")
    file = None if path is None else check_output(path, suffixes=PLOT_SUFFIXES)
    if not can_be_tested(summary):
        warn(describe_verdict(summary))
    with panels(file, 1, 1, _panel_size([summary])) as (axis,):
        _draw_critical_difference(axis, summary)
    return axis.figure


def _order_and_bars(summary: Summary) -> tuple[list[str], list[tuple[int, int]]]:
    order = list(summary.ranks.sort_values(kind="stable").index)
    return order, indistinct_runs(order, summary.tests) if can_be_tested(summary) else []


def _caption(summary: Summary) -> list[str]:
    bars = " A bar joins methods that the tests do not tell apart." if _order_and_bars(summary)[1] else ""
    notes = [describe_verdict(summary) + bars, *summary.notes]
    return [line for note in notes for line in textwrap.wrap(note, _CAPTION_CHARACTERS)]


def _panel_size(summaries: list[Summary]) -> tuple[float, float]:
    def lines(summary: Summary) -> float:
        order, bars = _order_and_bars(summary)
        return len(order) / 2 + _BAR_GAP * len(bars) + len(_caption(summary))

    longest_name = max(len(name) for summary in summaries for name in summary.ranks.index)
    return max(_WIDTH_INCHES, 4 + 0.14 * longest_name), 1.05 + _LINE_INCHES * max(map(lines, summaries))


def _draw_critical_difference(axis: "Axes", summary: Summary) -> None:
    order, bars = _order_and_bars(summary)
    ranks, count, top = summary.ranks[order], len(order), 1 + _BAR_GAP * len(bars)
    margin = 0.04 * count
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < count / 2
        edge, depth = (1 - margin, top + place) if left else (count + margin, top + count - 1 - place)
        axis.plot([rank, rank, edge], [0, depth, depth], color="0.35", linewidth=0.9, clip_on=False)
        axis.text(edge, depth, f" {name} ({rank:.2f}) ", ha="right" if left else "left", va="center", fontsize="small")
    for level, (first, last) in enumerate(bars):
        ends = ranks.iloc[[first, last]] + np.array([-0.1, 0.1]) * margin  # so that a bar over equal ranks shows
        axis.plot(ends, [0.5 + _BAR_GAP * level] * 2, color="C3", linewidth=3, solid_capstyle="round")
    ticks = np.arange(1, count + 1, 1 + count // 25)
    axis.set(xlim=(1 - margin, count + margin), ylim=(top + (count + 1) // 2 - 0.5, 0), xticks=ticks, yticks=[])
    title = describe_scores(summary)
    axis.set_title(f"Mean rank by {title[0].lower()}{title[1:]}", fontsize="small")
    axis.set_xlabel("\n".join([*_caption(summary), ""]), fontsize="x-small")
    axis.xaxis.tick_top()
    axis.spines[["left", "bottom"]].set_visible(False)
    axis.spines["top"].set_visible(True)


def plot_comparison(report: Report, folder: Path, suffix: str = ".png") -> None:
    by_budget, by_time, pairs, differences = (folder / f"{name}{suffix}" for name in PLOTS)
    means = _mean_curves(report)
    _plot_scores(by_budget, means, report.scoring, {"percent": "series kept (%)"})
    times = {"predict_seconds": "seconds to predict a fold", "train_seconds": "seconds to select and fit"}
    _plot_scores(by_time, means, report.scoring, times)
    summaries = [summary for _, summary in report.parts]
    _plot_pairs(pairs, summaries)
    with panels(differences, len(summaries), 1, _panel_size(summaries)) as axes:
        for axis, summary in zip(axes, summaries, strict=True):
            _draw_critical_difference(axis, summary)


def _mean_curves(report: Report) -> list[tuple[str, pd.DataFrame]]:
    """Average each selector at each budget, for each classifier and measure."""
    curves = []
    for ranking in rankings(report.results, ["selector", "budget"]):
        rows = ranking.rows
        measured = rows.assign(
            percent=100 * rows["kept"] / rows["total"], train_seconds=rows["select_seconds"] + rows["fit_seconds"]
        )
        columns = [report.scoring, "percent", "train_seconds", "predict_seconds"]
        by_dataset = measured.groupby(["selector", "budget", "dataset"], sort=False)[columns].mean()
        curves.append((ranking.title, by_dataset.groupby(["selector", "budget"], sort=False).mean().reset_index()))
    return curves


def _plot_scores(path: Path, curves: list[tuple[str, pd.DataFrame]], scoring: str, across: dict[str, str]) -> None:
    selectors = list(dict.fromkeys(name for _, means in curves for name in means["selector"]))
    cells = [(title, means, column) for title, means in curves for column in across]
    with panels(path, len(cells), 2, (5.0, 3.8)) as axes:
        for axis, (title, means, column) in zip(axes, cells, strict=True):
            lines = []
            for place, selector in enumerate(selectors):
                rows = means[means["selector"] == selector].sort_values("percent")
                color = "black" if selector == FULL else f"C{(place - 1) % 10}"
                lines += axis.plot(rows[column], rows[scoring], color=color, marker=_MARKERS[place % len(_MARKERS)])
                if selector == FULL and len(rows):
                    axis.axhline(rows[scoring].iloc[0], color="black", linestyle=":", linewidth=1)
            axis.set(title=title, xlabel=across[column], ylabel=f"mean {name_scoring(scoring)}")
            axis.locator_params(axis="x", nbins=5)
            if (spread := means[column].max() / means[column].min()) > 5:
                axis.set_xscale("log")
                axis.xaxis.set_major_formatter("{x:g}")
                marked = "25" if spread < 100 else "3" if spread < 1000 else ""
                axis.xaxis.set_minor_formatter(lambda x, _, marked=marked: f"{x:g}" if f"{x:e}"[0] in marked else "")
        axes[0].figure.legend(lines, selectors, loc="outside right upper")


def _plot_pairs(path: Path, summaries: list[Summary]) -> None:
    """Plot the first method that was asked for against each of the others."""
    pairs = []
    for summary in summaries:
        methods = list(summary.scores.columns)
        first = next((name for name in methods if name.partition(" + ")[0] != FULL), methods[0])
        pairs += [(summary, first, second) for second in methods if second != first or len(methods) == 1]
    pairs = pairs[:_MOST_PAIRS]
    with panels(path, len(pairs), 4, (3.3, 3.4)) as axes:
        for axis, (summary, first, second) in zip(axes, pairs, strict=True):
            ours, theirs = summary.scores[first], summary.scores[second]
            span = (min(ours.min(), theirs.min()) - 0.03, 1.02)
            axis.plot(span, span, color="0.7", linewidth=1)
            axis.scatter(theirs, ours, s=18, zorder=2)
            record = f"{(ours > theirs).sum()} above, {(ours < theirs).sum()} below"
            axis.set_title("\n".join([*textwrap.wrap(summary.title, 40), record]), fontsize="small")
            axis.set(xlabel=second, ylabel=first, xlim=span, ylim=span, aspect="equal")
