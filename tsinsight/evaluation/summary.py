"""`summarize`: means, ranks and tests, over each dataset's mean across its folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsinsight.evaluation import statistics
from tsinsight.evaluation.protocols import GROUPED_CV, GROUPS, RESAMPLE, SPLIT
from tsinsight.evaluation.published import Published, beside, doubt_protocol, read_published
from tsinsight.evaluation.rankings import Ranking, check_by, rankings
from tsinsight.evaluation.results import Settings
from tsinsight.evaluation.scores import ACCURACY, check_scoring
from tsinsight.support.arguments import as_share
from tsinsight.support.notes import warn
from tsinsight.tables.latex import paper_table

_MOST_NAMED = 6
_FOLDS = {
    SPLIT: "seeds; the split is fixed",
    RESAMPLE: "resamples",
    GROUPS: "groups, each left out in turn",
    GROUPED_CV: "folds that keep groups whole",
}
_OVER_BUDGET = 1.25  # less than this factor is put down to rounding, and to the series that each class keeps


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """What `summarize` found. Methods are in the order of the run, and the published ones come last."""

    scoring: str
    title: str  # what our methods have in common, such as "1nn, keep 10%"
    protocol: str  # what each of our scores is the mean over, such as "5 resamples"; empty if that is unknown
    scores: pd.DataFrame  # datasets by methods
    means: pd.Series
    ranks: pd.Series  # the mean rank; 1 is best
    kept: pd.Series  # the mean share of the training series that each of our methods really kept
    friedman: statistics.Friedman
    tests: pd.DataFrame  # first, second, wins, ties, losses, p, p_holm and significant, for each pair
    notes: tuple[str, ...]  # what a reader must know to read the figures rightly

    def to_latex(self, *, label: str | None = None, caption: str | None = None, digits: int = 3) -> str:
        """A table with the best of each row in bold, and rows for the mean and the rank. It needs booktabs.

        `caption` is LaTeX. Past ten methods, or a page of datasets, the table is continued in a further one.
        """
        words = f"{describe_scores(self)}{f', from {self.protocol}' * bool(self.protocol)}. The best is in bold."
        label = f"tab:{self.scoring.replace('_', '-')}" if label is None else label
        return paper_table(self.scores, self.ranks, label, digits, [words, *self.notes], caption)

    def __repr__(self) -> str:
        table = pd.DataFrame({"mean": self.means.round(4), "rank": self.ranks.round(2)}).sort_values("rank")
        return "\n".join([describe_scores(self), table.to_string(), describe_verdict(self), *self.notes])


def describe_scores(summary: Summary) -> str:
    datasets = f"{len(summary.scores)} datasets" if len(summary.scores) > 1 else summary.scores.index[0]
    return f"{name_scoring(summary.scoring).capitalize()} on {datasets}{f' ({summary.title})' * bool(summary.title)}"


def name_scoring(scoring: str) -> str:
    return scoring.replace("_", " ")


def can_be_tested(summary: Summary) -> bool:
    datasets, methods = summary.scores.shape
    return methods > 1 and datasets >= statistics.datasets_needed(methods)


def describe_verdict(summary: Summary) -> str:
    datasets, methods = summary.scores.shape
    if methods < 2:
        return "There is only one method, so there is nothing to test."
    if not can_be_tested(summary):
        needed = statistics.datasets_needed(methods)
        return f"No test could succeed: {methods} methods need at least {needed} datasets, not {datasets}."
    p_value = summary.friedman.pvalue
    if p_value >= statistics.SIGNIFICANCE:
        return f"The Friedman test finds no difference (p = {p_value:.2g}), so no pair counts as different."
    first = "" if math.isnan(p_value) else f"Friedman p = {p_value:.2g}. "
    if not (differing := summary.tests["significant"].sum()):
        return f"{first}No pair can be told apart on {datasets} datasets (Wilcoxon, Holm, 5%)."
    return f"{first}{differing} of {len(summary.tests)} pairs differ (Wilcoxon, Holm, 5%)."


def summarize(
    table: pd.DataFrame,
    by: str | Sequence[str] = "selector",
    *,
    scoring: str = "accuracy",
    published: Published | None = None,
) -> Summary:
    """Rank the methods of a table from `compare` or `load_results`, and test their differences.

    Parameters
    ----------
    by : "selector", "classifier", "both" or "measure", or a list of columns. Nothing but folds is averaged: if
        something else varies too, its first value is taken, with a warning. Filter the table to choose another.
    scoring : "accuracy" or "balanced_accuracy"
    published : a CSV file or DataFrame with the datasets' names first, and a column of accuracies for each method.
        Only the datasets that all methods share are ranked.

    The result has `means`, `ranks`, `scores` by dataset, `friedman`, the pairwise `tests` and `to_latex()`.

    References
    ----------
    Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006: mean ranks and the Friedman
    test.

    Benavoli, Corani and Mangili, "Should we really use post-hoc tests based on mean-ranks?", JMLR 17, 2016: pairs are
    compared by Wilcoxon's signed-rank test, here with Holm's correction.

    Examples
    --------
    >>> import tsinsight as ts
    >>> table = ts.compare("Trace", classifiers={"1nn": ts.NeighborsClassifier()}, protocol="split")
    >>> ts.summarize(table).ranks.to_dict()
    {'full': 1.0, 'insight': 2.5, 'random': 2.5}
    """
    scoring = check_table(table, scoring)
    first, *others = rankings(table, check_by(by, table))
    if others:
        warn(
            f"The table holds {len(others) + 1} rankings by {by}, and this is the first: {first.title}. For another, "
            f"such as {others[0].title}, filter the table. To rank them together, list more columns in by."
        )
    theirs = None if published is None else read_published(published)
    return summarize_ranking(first, scoring, theirs, table.attrs.get("settings", {}))


def check_table(table: object, scoring: str) -> str:
    """Returns the name of the column to go by."""
    scoring = check_scoring(scoring)
    if not isinstance(table, pd.DataFrame) or "dataset" not in table or table.empty:
        raise ValueError("This needs a table with rows, as compare and load_results return it.")
    if scoring not in table or table[scoring].isna().all():
        raise ValueError(f"The table has no {scoring}; early releases did not measure it. Run the comparison again.")
    return scoring


def per_dataset(ranking: Ranking, values: pd.Series, statistic: str = "mean") -> pd.DataFrame:
    """Datasets by methods, both in the order of the run. Rounded, so that the order of a sum breaks no tie."""
    datasets = ranking.rows["dataset"]
    table = values.astype(float).groupby([datasets, ranking.methods.rename("method")]).agg(statistic).unstack()
    return table.loc[datasets.unique(), ranking.methods.unique()].round(12)


def summarize_ranking(ranking: Ranking, scoring: str, published: pd.DataFrame | None, settings: Settings) -> Summary:
    scores, notes = per_dataset(ranking, ranking.rows[scoring]), []
    if published is not None:
        theirs = beside(scores, published)
        if absent := list(theirs.columns[theirs.isna().all()]):
            warn(f"Left out, for lack of any published figure on these datasets: {_some(absent)}.")
        scores = scores.join(theirs.drop(columns=absent))
        if doubt := doubt_protocol(ranking.rows, settings):
            warn(" ".join(doubt))
            notes.append(doubt[0])
        if scoring != ACCURACY:
            warn("The published figures are taken for balanced accuracies. Check that they are.")
    scores = _shared_by_all(scores)
    kept, overspent = _shares_kept(ranking, scores.index)
    return Summary(
        scoring=scoring,
        title=ranking.title,
        protocol=_describe_protocol(ranking.rows),
        scores=scores,
        means=scores.mean(),
        ranks=statistics.mean_ranks(scores),
        kept=kept,
        friedman=statistics.friedman(scores),
        tests=statistics.pairwise_tests(scores),
        notes=(*notes, *overspent),
    )


def _describe_protocol(rows: pd.DataFrame) -> str:
    if not {"protocol", "fold"} <= set(rows) or rows["protocol"].nunique() != 1:
        return ""
    counts = rows.groupby("dataset")["fold"].nunique()
    protocol, count = rows["protocol"].iloc[0], f"{counts.max()} " * (counts.nunique() == 1)
    if counts.max() == 1:
        return {SPLIT: "the dataset's own split", RESAMPLE: "one resample"}.get(protocol, "one split")
    return count + _FOLDS.get(protocol, "folds")


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)


def _shared_by_all(scores: pd.DataFrame) -> pd.DataFrame:
    absent = scores.isna()
    if not absent.any(axis=None):
        return scores
    lacking = _some(list(absent.sum()[absent.any()].sort_values(ascending=False, kind="stable").index))
    if absent.any(axis=1).all():
        raise ValueError(f"No dataset has a figure for every method. Leave out some of {lacking}.")
    dropped = list(scores.index[absent.any(axis=1)])
    warn(f"{len(dropped)} of {len(scores)} datasets are left out, for lack of a figure of {lacking}: {_some(dropped)}.")
    return scores.dropna()


def _shares_kept(ranking: Ranking, datasets: pd.Index) -> tuple[pd.Series, list[str]]:
    """Each method's true share, and a note on those whose budget says otherwise."""
    rows = ranking.rows
    if not {"kept", "total", "budget"} <= set(rows):
        return pd.Series(dtype=float), []
    budgets = rows["budget"].unique()
    share = rows["budget"].map({budget: float(as_share(budget) or np.nan) for budget in budgets})
    asked = np.ceil((share * rows["total"]).round(6)).fillna(pd.to_numeric(rows["budget"], errors="coerce"))
    kept, allowed = (
        per_dataset(ranking, count / rows["total"]).loc[datasets].mean() for count in (rows["kept"], asked)
    )
    over = [f"{name} {true:.1%}" for name, true in kept[kept > _OVER_BUDGET * allowed].items()]
    return kept, [f"More was kept than the budget says: {', '.join(over)}."] * bool(over)
