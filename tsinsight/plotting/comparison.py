"""Pictures of a comparison's results."""

import textwrap
from pathlib import Path

import pandas as pd

from tsinsight.evaluation.plan import FULL
from tsinsight.evaluation.rankings import rankings
from tsinsight.evaluation.report import Report
from tsinsight.evaluation.store import PLOTS
from tsinsight.evaluation.summary import Summary, name_scoring
from tsinsight.plotting.canvas import panels
from tsinsight.plotting.critical_difference import draw_critical_difference, panel_size

_MARKERS = "osD^vP*X<>h"
_MOST_DUELS = 48


def plot_comparison(report: Report, folder: Path, suffix: str = ".png") -> None:
    by_budget, by_time, duels, differences = (folder / f"{name}{suffix}" for name in PLOTS)
    means = _mean_curves(report)
    _plot_scores(by_budget, means, report.scoring, {"percent": "series kept (%)"})
    times = {"predict_seconds": "seconds to predict a fold", "train_seconds": "seconds to select and fit"}
    _plot_scores(by_time, means, report.scoring, times)
    summaries = [summary for _, summary in report.parts]
    _plot_duels(duels, summaries)
    with panels(differences, len(summaries), 1, panel_size(summaries)) as axes:
        for axis, summary in zip(axes, summaries, strict=True):
            draw_critical_difference(axis, summary)


def _mean_curves(report: Report) -> list[tuple[str, pd.DataFrame]]:
    """For each classifier and measure, the means of each selector at each budget."""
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


def _plot_duels(path: Path, summaries: list[Summary]) -> None:
    """The first method that was asked for, against each of the others."""
    duels = []
    for summary in summaries:
        methods = list(summary.scores.columns)
        champion = next((name for name in methods if name.partition(" + ")[0] != FULL), methods[0])
        duels += [(summary, champion, rival) for rival in methods if rival != champion or len(methods) == 1]
    duels = duels[:_MOST_DUELS]
    with panels(path, len(duels), 4, (3.3, 3.4)) as axes:
        for axis, (summary, champion, rival) in zip(axes, duels, strict=True):
            ours, theirs = summary.scores[champion], summary.scores[rival]
            span = (min(ours.min(), theirs.min()) - 0.03, 1.02)
            axis.plot(span, span, color="0.7", linewidth=1)
            axis.scatter(theirs, ours, s=18, zorder=2)
            record = f"{(ours > theirs).sum()} above, {(ours < theirs).sum()} below"
            axis.set_title("\n".join([*textwrap.wrap(summary.title, 40), record]), fontsize="small")
            axis.set(xlabel=rival, ylabel=champion, xlim=span, ylim=span, aspect="equal")
