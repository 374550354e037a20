"""The critical-difference diagram: mean ranks on a line, with bars over methods that the tests do not tell apart."""

import os
import textwrap
from typing import TYPE_CHECKING

import numpy as np

from tsinsight.evaluation.statistics import indistinct_runs
from tsinsight.evaluation.summary import Summary, can_be_tested, describe_scores, describe_verdict
from tsinsight.io.output import check_output
from tsinsight.plotting.canvas import SUFFIXES, panels
from tsinsight.support.notes import warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BAR_GAP = 0.45  # in lines of names
_LINE_INCHES, _WIDTH_INCHES, _CAPTION_CHARACTERS = 0.19, 7.0, 125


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
    file = None if path is None else check_output(path, suffixes=SUFFIXES)
    if not can_be_tested(summary):
        warn(describe_verdict(summary))
    with panels(file, 1, 1, panel_size([summary])) as (axis,):
        draw_critical_difference(axis, summary)
    return axis.figure


def _order_and_bars(summary: Summary) -> tuple[list[str], list[tuple[int, int]]]:
    order = list(summary.ranks.sort_values(kind="stable").index)
    return order, indistinct_runs(order, summary.tests) if can_be_tested(summary) else []


def _caption(summary: Summary) -> list[str]:
    bars = " A bar joins methods that the tests do not tell apart." * bool(_order_and_bars(summary)[1])
    notes = [describe_verdict(summary) + bars, *summary.notes]
    return [line for note in notes for line in textwrap.wrap(note, _CAPTION_CHARACTERS)]


def panel_size(summaries: list[Summary]) -> tuple[float, float]:
    def lines(summary: Summary) -> float:
        order, bars = _order_and_bars(summary)
        return len(order) / 2 + _BAR_GAP * len(bars) + len(_caption(summary))

    longest_name = max(len(name) for summary in summaries for name in summary.ranks.index)
    return max(_WIDTH_INCHES, 4 + 0.14 * longest_name), 1.05 + _LINE_INCHES * max(map(lines, summaries))


def draw_critical_difference(axis: "Axes", summary: Summary) -> None:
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
