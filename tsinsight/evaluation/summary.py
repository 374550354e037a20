"""`summarize` ranks methods and tests their differences, by each dataset's mean over its folds.

Scores are averaged over folds and over nothing else: whatever varies beside what is ranked is held fixed.
"""

import io
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from tsinsight.evaluation import statistics
from tsinsight.evaluation.plan import FULL, OWN_SIZE, WHOLE_SET, Settings
from tsinsight.evaluation.protocols import GROUPED_CV, GROUPS, RESAMPLE, SPLIT
from tsinsight.evaluation.scores import ACCURACY, check_scoring
from tsinsight.io.text import existing_file
from tsinsight.support.arguments import as_share
from tsinsight.support.notes import warn
from tsinsight.tables.latex import paper_table

FACTORS = ("classifier", "selector", "budget", "measure")
_MOST_NAMED = 6
_FOLDS = {
    SPLIT: "seeds; the split is fixed",
    RESAMPLE: "resamples",
    GROUPS: "groups, each left out in turn",
    GROUPED_CV: "folds that keep groups whole",
}
_OVER_BUDGET = 1.25  # less than this factor is put down to rounding, and to the series that each class keeps
Published: TypeAlias = str | os.PathLike[str] | pd.DataFrame
_NO_FIGURE = frozenset({"", "-", "--", "?", "na", "n/a", "nan", "none", "null", "<na>", "#n/a"})


@dataclass(frozen=True, eq=False)
class Ranking:
    title: str  # what its methods have in common
    rows: pd.DataFrame
    methods: pd.Series  # each row's


def check_by(by: str | Sequence[str], table: pd.DataFrame) -> list[str]:
    names = list(by) if isinstance(by, list | tuple) else [str(by)]
    names = [name for given in names for name in (("selector", "classifier") if given == "both" else (given,))]
    if not names or any(name not in table for name in names):
        raise ValueError(
            f"by must be selector, classifier, both or measure, or a list of the table's columns; not {by!r}."
        )
    return list(dict.fromkeys(names))


def rankings(table: pd.DataFrame, by: list[str], *, budgets_apart: bool = False) -> list[Ranking]:
    """A selector at two budgets is two methods, unless `budgets_apart` gives each budget a ranking of its own."""
    factors = [name for name in dict.fromkeys([*FACTORS, *by]) if name in table]
    # A table that was read back from CSV may hold names as numbers.
    table = table.assign(**{name: table[name].astype(object).fillna("").map(str) for name in ("dataset", *factors)})
    table.attrs = {}  # pandas would copy them at every step
    table.index = pd.RangeIndex(len(table))
    ranked = [*by, "budget"] if "selector" in by and "budget" in table and not budgets_apart else by
    held = [name for name in factors if name not in ranked]
    parts = _hold(table, list(dict.fromkeys(ranked)), held)
    told = [name for name in factors if name not in by and (name != "measure" or table[name].nunique() > 1)]
    return [Ranking(_title(rows, told), rows, _name_methods(rows, by)) for rows in parts]


def _is_unbudgeted(rows: pd.DataFrame) -> pd.Series:
    return rows["budget"].isin([WHOLE_SET, OWN_SIZE])


def _hold(rows: pd.DataFrame, ranked: list[str], factors: list[str]) -> Iterator[pd.DataFrame]:
    if not factors:
        yield rows
        return
    factor, *rest = factors
    if factor == "budget" and "selector" in ranked:  # the selectors that have none join each budget's ranking
        free = _is_unbudgeted(rows)
        parts = [rows[free | (rows["budget"] == budget)] for budget in rows["budget"][~free].unique()] or [rows]
    elif rows.groupby(ranked)[factor].nunique().max() > 1:
        parts = [part for _, part in rows.groupby(factor, sort=False)]
    else:  # it comes with the method, as a classifier's own metric does
        parts = [rows]
    for part in parts:
        yield from _hold(part, ranked, rest)


def _title(rows: pd.DataFrame, factors: list[str]) -> str:
    words = []
    for factor in factors:
        values = (rows[factor][~_is_unbudgeted(rows)] if factor == "budget" else rows[factor]).unique()
        if len(values) == 1 and values[0]:
            is_full_set = (factor, values[0]) == ("selector", FULL)
            words.append(f"keep {values[0]}" if factor == "budget" else "full set" if is_full_set else values[0])
    return ", ".join(words)


def _name_methods(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    parts = {name: rows[name] for name in by}
    if "selector" in by and "budget" in rows and "budget" not in by:
        has_several = rows.groupby("selector")["budget"].transform("nunique") > 1
        parts["selector"] = rows["selector"].where(~has_several, rows["selector"] + " " + rows["budget"])
    first, *others = parts.values()
    return first.str.cat(others, sep=" + ") if others else first


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """`summarize` returns this. Methods are in the order of the run, and the published ones come last."""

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

        `caption` is LaTeX. Past ten methods, the table is continued in a further one. Past a page of datasets, it is
        a longtable, and needs that package too.
        """
        source = f", from {self.protocol}" if self.protocol else ""
        words = f"{describe_scores(self)}{source}. The best is in bold."
        label = f"tab:{self.scoring.replace('_', '-')}" if label is None else label
        return paper_table(self.scores, self.ranks, label, digits, [words, *self.notes], caption)

    def __repr__(self) -> str:
        table = pd.DataFrame({"mean": self.means.round(4), "rank": self.ranks.round(2)}).sort_values("rank")
        return "\n".join([describe_scores(self), table.to_string(), describe_verdict(self), *self.notes])


def describe_scores(summary: Summary) -> str:
    datasets = f"{len(summary.scores)} datasets" if len(summary.scores) > 1 else summary.scores.index[0]
    text = f"{name_scoring(summary.scoring).capitalize()} on {datasets}"
    return f"{text} ({summary.title})" if summary.title else text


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

    Notes
    -----
    The result has:

    - `scores`: datasets by methods. `means`, `ranks`: by method; rank 1 is best, and tied methods share their mean
      rank.
    - `kept`: the share of the series that each of our methods really kept.
    - `friedman`: `statistic` and `pvalue`, corrected for ties; NaN with fewer than three methods or two datasets.
    - `tests`: for each pair, `first`, `second`, `wins`, `ties`, `losses`, `p`, `p_holm` and `significant`. p is exact
      up to 50 differences, or 13 if some tie, and beyond that the normal approximation without a continuity correction.
    - `scoring`, `title`, `protocol`: what the scores are, what our methods have in common, and what each score is the
      mean over. `notes`: what the captions add, such as leaks or a protocol unlike the published one.
    - `to_latex(*, label=None, caption=None, digits=3)`: a table for each ten methods, with the best of each row in
      bold.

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
    """Check a table of results, and return the name of the column to rank by."""
    scoring = check_scoring(scoring)
    if not isinstance(table, pd.DataFrame) or "dataset" not in table or table.empty:
        raise ValueError("This needs a table with rows, as compare and load_results return it.")
    if scoring not in table or table[scoring].isna().all():
        raise ValueError(f"The table has no {scoring}; early releases did not measure it. Run the comparison again.")
    return scoring


def per_dataset(ranking: Ranking, values: pd.Series, statistic: str = "mean") -> pd.DataFrame:
    """Aggregate `values` into datasets by methods. They are rounded, so that the order of a sum breaks no tie."""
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
        notes=(*notes, *overspent, *_describe_leaks(ranking.rows, scores.index)),
    )


def leaked_shares(rows: pd.DataFrame) -> pd.Series:
    """Return the share of the test series that are training series too, for each dataset that has any."""
    if "leaked" not in rows:
        return pd.Series(dtype=float)
    shares = rows["leaked"].astype(float).groupby(rows["dataset"], sort=False).mean()
    return shares[shares > 0]


def _describe_leaks(rows: pd.DataFrame, datasets: pd.Index) -> list[str]:
    shares = leaked_shares(rows).sort_values(ascending=False, kind="stable")
    named = [f"{name} {100 * share:.3g}%" for name, share in shares.items() if name in datasets]
    return [f"Some test series are training series too: {_some(named)}."] if named else []


def _describe_protocol(rows: pd.DataFrame) -> str:
    if not {"protocol", "fold"} <= set(rows) or rows["protocol"].nunique() != 1:
        return ""
    counts = rows.groupby("dataset")["fold"].nunique()
    protocol, count = rows["protocol"].iloc[0], f"{counts.max()} " if counts.nunique() == 1 else ""
    if counts.max() == 1:
        return {SPLIT: "the dataset's own split", RESAMPLE: "one resample"}.get(protocol, "one split")
    return count + _FOLDS.get(protocol, "folds")


def _some(names: Sequence[str]) -> str:
    named = ", ".join(names[:_MOST_NAMED])
    return f"{named} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else named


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
    """Return the share that each method really kept, and a note on those whose budget says otherwise."""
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
    return kept, [f"More was kept than the budget says: {', '.join(over)}."] if over else []


def _cells(published: Published) -> pd.DataFrame:
    """Read the table as text, with its header as the first row."""
    if isinstance(published, pd.DataFrame):
        text = published.to_csv(index=not pd.api.types.is_integer_dtype(published.index))
    else:
        try:
            text = existing_file(published).read_text(encoding="utf-8-sig").strip("\n")
        except UnicodeDecodeError:
            raise ValueError(f"{published} is not CSV in UTF-8. In Python, a DataFrame will do in its place.") from None
    lines = text.splitlines() or [""]
    delimiter = max(",;\t", key=lines[0].count)
    widest = range(1 + max(line.count(delimiter) for line in lines))
    cells = pd.read_csv(
        io.StringIO(text), sep=delimiter, names=widest, dtype=str, na_filter=False, skipinitialspace=True
    )
    return cells.map(str.strip)


def read_published(published: Published) -> pd.DataFrame:
    """Read accuracies from 0 to 1, as datasets by methods, with NaN where there is none."""
    source = "The published table" if isinstance(published, pd.DataFrame) else str(published)
    cells = _cells(published)
    cells = cells[(cells != "").any(axis=1)]
    if len(cells) < 2 or not any(cells.iloc[0, 1:]):
        raise ValueError(f"{source} must have a header row, the datasets' names first, and a column for each method.")
    table = cells.iloc[1:, 1:].set_axis(cells.iloc[1:, 0].tolist()).set_axis(cells.iloc[0, 1:].tolist(), axis=1)
    is_too_long = (table.iloc[:, np.flatnonzero(table.columns != "")[-1] + 1 :] != "").any(axis=1)
    if is_too_long.any():
        raise ValueError(f"{source} has more cells in the row of {is_too_long.idxmax()} than in its header.")
    table = table.loc[:, table.columns != ""]
    for names, what in ((table.index.str.casefold(), "dataset"), (table.columns, "method")):
        if names.has_duplicates:
            raise ValueError(f"{source} lists the {what} {names[names.duplicated()][0]!r} twice.")
    return pd.DataFrame({name: _as_accuracies(column, f"{source}: {name}") for name, column in table.items()})


def _as_accuracies(cells: pd.Series, source: str) -> pd.Series:
    given = cells.where(~cells.str.casefold().isin(_NO_FIGURE))
    numbers = pd.to_numeric(given.str.removesuffix("%").str.replace(",", "."), errors="coerce").astype(float)
    in_percent = given.str.endswith("%", na=False).any() or numbers.min() > 1
    accuracies = numbers / 100 if in_percent else numbers
    if (wrong := given.notna() & ~accuracies.between(0, 1)).any():
        raise ValueError(f"{source} has {given[wrong].iloc[0]!r} for {wrong.idxmax()}, which is no accuracy.")
    return accuracies.round(12)


def beside(scores: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Return the published figures for the datasets of `scores`, under names that none of its methods has."""
    theirs = published.set_axis(published.index.str.casefold()).reindex(scores.index.str.casefold())
    if theirs.isna().all(axis=None):
        raise ValueError(
            f"The published table has no figure for any dataset of the results, such as {scores.index[0]}. "
            f"Its first column must name the datasets, and begins with {published.index[0]!r}."
        )
    names = [f"{name} (published)" if name in scores else name for name in theirs]
    return theirs.set_axis(scores.index).set_axis(names, axis=1)


def doubt_protocol(rows: pd.DataFrame, settings: Settings) -> tuple[str, str] | None:
    """Say why these rows may not compare with figures from the archive's own split, and name the way out."""
    protocol = settings.get("protocol", {})
    if as_share(protocol.get("label_noise")):
        return "Our training labels had noise added, unlike those of the published figures.", "Leave out label_noise."
    if "protocol" not in rows or rows["protocol"].isna().any():
        return "Our protocol is not recorded, and may not be the archive's split.", "Check that it is."
    is_first = (rows["protocol"] == RESAMPLE) & (rows.get("repeat", np.nan) + protocol.get("seed", 0) == 0)
    others = rows["protocol"][~is_first & (rows["protocol"] != SPLIT)]
    if others.empty:
        return None
    doubt = f"Our protocol is {others.iloc[0]}, not the archive's split, so the published figures may not compare."
    if is_first.any():
        return doubt, "Resample 0 alone is that split: use --repeat 0, or table.query('repeat == 0')."
    return doubt, "Compare with the protocol 'split'."
