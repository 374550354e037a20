"""The statistics of a comparison, over each dataset's mean across its folds."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from tsinsight.data.series import Floats
from tsinsight.experiments.plan import OWN_SIZE, WHOLE_SET, Plan, describe_budget
from tsinsight.reports.tables import Table, format_seconds


def groups(results: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows that are ranked together: one classifier at one budget, with the selectors that have no budget."""
    unbudgeted = results["budget"].isin([WHOLE_SET, OWN_SIZE])
    for classifier in results["classifier"].unique():
        for budget in list(results["budget"][~unbudgeted].unique()) or [OWN_SIZE]:
            rows = results[(results["classifier"] == classifier) & (unbudgeted | (results["budget"] == budget))]
            yield f"{classifier}, keep {budget}", rows


def per_dataset(rows: pd.DataFrame, column: str = "accuracy", statistic: str = "mean") -> pd.DataFrame:
    """Datasets by selectors, both in the order of the run. Rounded, so that the order of a sum breaks no tie."""
    table = rows.groupby(["dataset", "selector"])[column].agg(statistic).unstack()
    return table.loc[rows["dataset"].unique(), rows["selector"].unique()].round(12)


def mean_ranks(accuracy: pd.DataFrame) -> pd.Series:
    return accuracy.rank(axis=1, ascending=False).mean()


def holm(p_values: Any) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def pairwise_tests(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Wins, ties and losses of the first of each pair, and the two-sided Wilcoxon signed-rank test."""
    rows = []
    for first, second in combinations(accuracy.columns, 2):
        gaps = (accuracy[first] - accuracy[second]).round(10).to_numpy()
        p_value = float(wilcoxon(gaps[gaps != 0]).pvalue) if np.count_nonzero(gaps) > 1 else 1.0
        rows.append((first, second, (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum(), p_value))
    tests = pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses", "p"])
    return tests.assign(p_holm=holm(tests["p"].to_numpy()))


def summarize(results: pd.DataFrame) -> list[Table]:
    tables = []
    for title, rows in groups(results.assign(share=results["kept"] / results["total"])):
        accuracy = per_dataset(rows)
        tables += [
            _accuracy_table(title, accuracy, per_dataset(rows, statistic="std")),
            _overview(title, rows, accuracy),
        ]
        if len(accuracy) > 1:
            tables.append(_test_table(title, accuracy))
    return tables


def settings_table(plan: Plan) -> Table:
    protocol, metric = plan.protocol, vars(plan.metric)
    rows = {
        "protocol": f"{protocol.folds}-fold cross-validation" if protocol.name == "cv" else "the dataset's own split",
        "repeats": protocol.repeats,
        "seed": protocol.seed,
        "label noise": describe_budget(protocol.label_noise),
        "window": describe_budget(metric["window"]).lower(),
        "normalised": "yes" if metric["normalize"] else "no",
    }
    title = "Settings; a method with a metric of its own keeps that"
    return Table(title, ["setting", "value"], [[name, str(value)] for name, value in rows.items()], text_columns=2)


def _accuracy_table(title: str, accuracy: pd.DataFrame, spread: pd.DataFrame) -> Table:
    def cell(mean: float, deviation: float) -> str:
        return f"{mean:.3f}" if np.isnan(deviation) else f"{mean:.3f} ± {deviation:.3f}"

    rows = [[name, *map(cell, accuracy.loc[name], spread.loc[name])] for name in accuracy.index]
    return Table(f"Accuracy, mean ± standard deviation over folds ({title})", ["dataset", *accuracy.columns], rows)


def _overview(title: str, rows: pd.DataFrame, accuracy: pd.DataFrame) -> Table:
    ranks, shares = mean_ranks(accuracy), per_dataset(rows, "share").mean()
    times = [per_dataset(rows, f"{step}_seconds").mean() for step in ("select", "fit", "predict")]
    lines = [
        [name, f"{accuracy[name].mean():.4f}", f"{ranks[name]:.2f}", f"{shares[name]:.1%}"]
        + [format_seconds(seconds[name]) for seconds in times]
        for name in accuracy.columns
    ]
    header = ["selector", "accuracy", "rank", "kept", "select", "fit", "predict"]
    return Table(f"Means over {len(accuracy)} dataset(s); times per fold ({title})", header, lines)


def _test_table(title: str, accuracy: pd.DataFrame) -> Table:
    rows = [
        [first, second, f"{wins}/{ties}/{losses}", f"{p_value:.2g}", f"{adjusted:.2g}"]
        for first, second, wins, ties, losses, p_value, adjusted in pairwise_tests(accuracy).itertuples(index=False)
    ]
    header = ["selector", "against", "wins/ties/losses", "p", "p, Holm"]
    return Table(f"Wilcoxon signed-rank tests over datasets ({title})", header, rows, text_columns=2)
