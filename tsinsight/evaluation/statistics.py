"""Methods are ranked and tested over datasets. `scores` is always a table of datasets by methods."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import chi2, norm, rankdata

from tsinsight.data.series import Floats

SIGNIFICANCE = 0.05
_MOST_EXACT = 50  # differences


class Friedman(NamedTuple):
    statistic: float
    pvalue: float


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    return scores.rank(axis=1, ascending=False).mean()


def friedman(scores: pd.DataFrame) -> Friedman:
    """The chi-squared form, corrected for ties. It needs three methods and two datasets, and is NaN with fewer."""
    datasets, methods = scores.shape
    if methods < 3 or datasets < 2:
        return Friedman(math.nan, math.nan)
    centred = scores.rank(axis=1).to_numpy() - (methods + 1) / 2
    if not centred.any():
        return Friedman(0.0, 1.0)
    statistic = (methods - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return Friedman(float(statistic), float(chi2.sf(statistic, methods - 1)))


def wilcoxon(gaps: Floats) -> float:
    """The two-sided signed-rank test's p. Zeros are dropped, and tied sizes share their mean rank.

    SciPy's choice of method under ties has changed between its versions, so the test is computed here.
    """
    gaps = gaps[gaps != 0]
    ranks = rankdata(np.abs(gaps))
    smaller = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    if len(gaps) > _MOST_EXACT:
        return float(2 * norm.cdf(smaller, ranks.sum() / 2, np.sqrt((ranks**2).sum() / 4)))
    # The chance of each sum of ranks under random signs. Doubled, mean ranks are whole numbers.
    chances = np.zeros(round(2 * smaller) + 1)
    chances[0] = 1
    for rank in (2 * ranks).astype(int):
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return min(1.0, float(2 * chances.sum()))


def holm(p_values: ArrayLike) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def pairwise_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Test each pair, and count the wins, ties and losses of its first. None is significant unless Friedman's is."""
    rows = []
    for first, second in combinations(scores.columns, 2):
        gaps = (scores[first] - scores[second]).round(10).to_numpy()
        rows.append((first, second, (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum(), wilcoxon(gaps)))
    tests = pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses", "p"])
    adjusted = holm(tests["p"].to_numpy(float))
    is_barred = friedman(scores).pvalue >= SIGNIFICANCE
    return tests.assign(p_holm=adjusted, significant=(adjusted < SIGNIFICANCE) & (not is_barred))


def datasets_needed(methods: int) -> int:
    """Count the datasets on which one method must beat another to be significant after Holm's correction."""
    return math.floor(math.log2(2 * max(1, math.comb(methods, 2)) / SIGNIFICANCE)) + 1


def indistinct_runs(order: list[str], tests: pd.DataFrame) -> list[tuple[int, int]]:
    """Return the first and last place in `order` of each longest run of methods that no test tells apart."""
    distinct = set(map(frozenset, tests.loc[tests["significant"], ["first", "second"]].to_numpy()))
    runs: list[tuple[int, int]] = []
    for first in range(len(order)):
        last = first
        while last + 1 < len(order) and distinct.isdisjoint(
            frozenset((name, order[last + 1])) for name in order[first : last + 1]
        ):
            last += 1
        if last > first and not (runs and last <= runs[-1][1]):
            runs.append((first, last))
    return runs
