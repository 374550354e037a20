"""Methods are ranked and tested over datasets. `scores` is always a table of datasets by methods."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from tsinsight.data.series import Floats

SIGNIFICANCE = 0.05
_MOST_EXACT, _MOST_EXACT_WITH_TIES = 50, 13  # differences; 2**13 choices of signs are within SciPy's 9,999 draws


class Friedman(NamedTuple):
    statistic: float
    pvalue: float


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    return scores.rank(axis=1, ascending=False).mean()


def friedman(scores: pd.DataFrame) -> Friedman:
    """Run Friedman's test. It needs three methods and two datasets, and gives NaN with fewer."""
    if scores.shape[1] < 3 or len(scores) < 2:
        return Friedman(math.nan, math.nan)
    if (scores.nunique(axis=1) == 1).all():  # the correction for ties would divide by zero
        return Friedman(0.0, 1.0)
    return Friedman(*map(float, stats.friedmanchisquare(*scores.to_numpy().T)))


def wilcoxon(gaps: Floats) -> float:
    """Return p of the two-sided signed-rank test. The method is named, since SciPy's versions choose differently."""
    gaps = gaps[gaps != 0]
    if len(gaps) < 2:
        return 1.0
    is_tied = len(np.unique(np.abs(gaps))) < len(gaps)
    if is_tied and len(gaps) <= _MOST_EXACT_WITH_TIES:
        # stats.wilcoxon would rank each of the choices of signs anew, which takes a second a pair.
        signed_ranks = np.sign(gaps) * stats.rankdata(np.abs(gaps))
        return float(stats.permutation_test([signed_ranks], np.sum, permutation_type="samples", vectorized=True).pvalue)
    return float(stats.wilcoxon(gaps, method="approx" if is_tied or len(gaps) > _MOST_EXACT else "exact").pvalue)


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
