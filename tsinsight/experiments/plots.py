"""Pictures of a comparison's results."""

from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsinsight.experiments.plan import FULL, RANDOM
from tsinsight.experiments.store import PLOTS
from tsinsight.experiments.summary import groups, mean_ranks, pairwise_tests, per_dataset
from tsinsight.reports.canvas import panels

_MARKERS = "osD^vP*X<>h"
_SIGNIFICANCE = 0.05
_MOST_DUELS = 48


def plot_comparison(results: pd.DataFrame, folder: Path) -> None:
    by_budget, by_time, duels, differences = (folder / name for name in PLOTS)
    keys = ["classifier", "selector", "budget"]
    measured = results.assign(
        percent=100 * results["kept"] / results["total"],
        train_seconds=results["select_seconds"] + results["fit_seconds"],
    )
    columns = ["accuracy", "percent", "train_seconds", "predict_seconds"]
    means = (
        measured.groupby([*keys, "dataset"], sort=False)[columns].mean().groupby(keys, sort=False).mean().reset_index()
    )
    _plot_accuracy(by_budget, means, {"percent": "series kept (%)"})
    times = {"predict_seconds": "seconds to predict a fold", "train_seconds": "seconds to select and fit"}
    _plot_accuracy(by_time, means, times)
    ranked = [(title, per_dataset(rows)) for title, rows in groups(results)]
    _plot_duels(duels, ranked)
    tallest = max(accuracy.shape[1] for _, accuracy in ranked)
    with panels(differences, len(ranked), 1, (8.0, 1.3 + 0.17 * tallest)) as axes:
        for axis, (title, accuracy) in zip(axes, ranked, strict=True):
            _draw_critical_difference(axis, title, accuracy)


def _plot_accuracy(path: Path, means: pd.DataFrame, across: dict[str, str]) -> None:
    classifiers, selectors = means["classifier"].unique(), list(means["selector"].unique())
    cells = [(classifier, column) for classifier in classifiers for column in across]
    with panels(path, len(cells), 2, (5.0, 3.8)) as axes:
        for axis, (classifier, column) in zip(axes, cells, strict=True):
            lines = []
            for place, selector in enumerate(selectors):
                rows = means[(means["classifier"] == classifier) & (means["selector"] == selector)].sort_values(
                    "percent"
                )
                color = "black" if selector == FULL else f"C{place - 1}"
                lines += axis.plot(rows[column], rows["accuracy"], color=color, marker=_MARKERS[place % len(_MARKERS)])
                if selector == FULL:
                    axis.axhline(rows["accuracy"].iloc[0], color="black", linestyle=":", linewidth=1)
            axis.set(title=classifier, xlabel=across[column], ylabel="mean accuracy")
            if (spread := means[column].max() / means[column].min()) > 5:
                axis.set_xscale("log")
                axis.xaxis.set_major_formatter("{x:g}")
                marked = "25" if spread < 100 else "3" if spread < 1000 else ""
                axis.xaxis.set_minor_formatter(lambda x, _, marked=marked: f"{x:g}" if f"{x:e}"[0] in marked else "")
        axes[0].figure.legend(lines, selectors, loc="outside right upper")


def _plot_duels(path: Path, ranked: list[tuple[str, pd.DataFrame]]) -> None:
    """The first selector that was asked for, against each of the others."""
    duels = []
    for title, accuracy in ranked:
        champion = next((name for name in accuracy.columns if name != FULL), RANDOM)
        duels += [(title, accuracy, champion, rival) for rival in accuracy.columns if rival != champion]
    duels = duels[:_MOST_DUELS]
    with panels(path, len(duels), 4, (3.3, 3.4)) as axes:
        for axis, (title, accuracy, champion, rival) in zip(axes, duels, strict=True):
            ours, theirs = accuracy[champion], accuracy[rival]
            span = (min(ours.min(), theirs.min()) - 0.03, 1.02)
            axis.plot(span, span, color="0.7", linewidth=1)
            axis.scatter(theirs, ours, s=18, zorder=2)
            record = f"{(ours > theirs).sum()} above, {(ours < theirs).sum()} below"
            axis.set(title=f"{title}\n{record}", xlabel=rival, ylabel=champion, xlim=span, ylim=span, aspect="equal")


def indistinct_runs(accuracy: pd.DataFrame) -> list[tuple[int, int]]:
    """First and last place, by mean rank, of each longest run of selectors among which no test is significant."""
    order = list(mean_ranks(accuracy).sort_values(kind="stable").index)
    tests = pairwise_tests(accuracy)
    distinct = {frozenset(pair) for pair in tests[tests["p_holm"] < _SIGNIFICANCE][["first", "second"]].to_numpy()}
    runs: list[tuple[int, int]] = []
    for first in range(len(order)):
        last = max(
            end
            for end in range(first, len(order))
            if distinct.isdisjoint(map(frozenset, combinations(order[first : end + 1], 2)))
        )
        if last > first and not (runs and last <= runs[-1][1]):
            runs.append((first, last))
    return runs


def _draw_critical_difference(axis: Any, title: str, accuracy: pd.DataFrame) -> None:
    ranks, runs = mean_ranks(accuracy).sort_values(kind="stable"), indistinct_runs(accuracy)
    count, top = len(ranks), 1 + 0.45 * len(runs)
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < count / 2
        edge, depth = (0.8, top + place) if left else (count + 0.2, top + count - 1 - place)
        axis.plot([rank, rank, edge], [0, depth, depth], color="0.35", linewidth=0.9, clip_on=False)
        axis.text(edge, depth, f" {name} ({rank:.2f}) ", ha="right" if left else "left", va="center", fontsize="small")
    for level, (first, last) in enumerate(runs):
        axis.plot(
            ranks.iloc[[first, last]], [0.5 + 0.45 * level] * 2, color="C3", linewidth=3.5, solid_capstyle="round"
        )
    axis.set(xlim=(0.8, count + 0.2), ylim=(top + count / 2, 0), xticks=np.arange(1, count + 1), yticks=[])
    axis.set_title(
        f"Mean rank: {title}\nA bar joins selectors with no significant difference (Wilcoxon, Holm, 5%)",
        fontsize="small",
    )
    axis.xaxis.tick_top()
    axis.spines[["left", "bottom"]].set_visible(False)
    axis.spines["top"].set_visible(True)
