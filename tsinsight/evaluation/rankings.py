"""Which rows of a results table are ranked together, and what each of their methods is called.

Scores are averaged over folds and over nothing else: whatever varies beside what is ranked is held fixed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from tsinsight.evaluation.plan import FULL, OWN_SIZE, WHOLE_SET

FACTORS = ("classifier", "selector", "budget", "measure")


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
