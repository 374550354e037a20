"""`check_data` runs every check on a pool of series, and gathers the findings in one table."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from tsinsight.audit.copies import likeness, sets_of_copies
from tsinsight.audit.outliers import SHAPE, TRAITS, UNITS, excess, measure_shapes, measure_traits
from tsinsight.audit.pool import Pool, check_pool
from tsinsight.audit.wrong_labels import LEAST_DOUBT, Verdict, judge_labels
from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.features.transformer import PartsTransformer, draw_sample
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.neighbors.search import check_search
from tsinsight.support.notes import TsinsightWarning
from tsinsight.support.tiles import count_threads

ISSUES = WRONG_LABEL, CONFLICT, LEAK, DUPLICATE, OUTLIER = "wrong label", "conflict", "leak", "duplicate", "outlier"
COLUMNS = ["split", "row", "issue", "score", "suggested_label", "other_row"]
SHARED_GROUP, IDLE = "same group", "idle signal"
_MOST_FLAT = 20  # more flat series than this are an idle signal, and no faults
_OTHER_UNITS = 4.0  # in margins past the training split's fence
_GLANCE_ROWS = 1000


def check_data(
    X: Any,
    y: Any = None,
    X_test: Any = None,
    y_test: Any = None,
    groups: Any = None,
    groups_test: Any = None,
    *,
    channels_first: bool | None = None,
    n_jobs: int | None = -1,
    search: str = "exact",
) -> pd.DataFrame:
    """Find wrong labels, copies, leaks and outliers. There is nothing to tune, and labels are optional.

    Parameters
    ----------
    X, X_test : (n, length[, channels]) or a list of series
    y, y_test : (n,) labels, or None
    groups, groups_test : (n,) or None
        Each series' subject or recording. A label is judged without its group, so give these for overlapping windows.
    channels_first : bool or None
        As in `PartsTransformer`.
    n_jobs : int or None
        Threads; -1 is every core.
    search : "exact" or "approximate"
        How near copies are sought, as in `DTW`.

    Returns
    -------
    A DataFrame with a row a finding, worst first within each kind:

    split, row : "train" or "test", and the series' place in it, from 0
    issue : "wrong label", "conflict", "leak", "duplicate" or "outlier". One of each set of copies is not listed.
    score : from 0 to 1. For a label, the probability that it is wrong. For a copy, 1 if it is exact. A test series
        that only shares its group with the training split is a leak of score 0. For an outlier, 0.5 at the fence.
    suggested_label : the likelier label, or None
    other_row : the series that this one copies or shares a group with. It is a training row if this series leaks, and
        else in the same split.

    Notes
    -----
    - Labels: A ridge on the parts scores each series without its group and its copies: left out in turn or, beyond
      2,000 series, in five folds. The scores are calibrated together with the share of wrong labels, and a label is
      listed if it is wrong with a probability above 0.25. Test labels have no say on training labels. Outliers, classes
      of under three series, and classes that one group holds or that the model cannot recognise are not judged.
    - Near copies have the same length, and one is the other rounded, or they lie far closer than either does to its
      eighth neighbour. A shifted copy, or one in other units, is not found. Of a set of copies, the training series
      with the best-supported label is not listed. The command takes no overlapping windows for copies.
    - Flat series give one finding a split, so `check --clean` keeps an idle signal. Up to 20 can be outliers each.
    - Outliers lie past a fence in size, level, roughness, flat runs, values at the extremes, spikes, or the norm of
      their features. The fences come from the 15% and 85% quantiles, so a fault in more than about a seventh of the
      series passes for usual. So does whatever is usual in a series' own class.

    References
    ----------
    Northcutt, Jiang and Chuang, "Confident learning: estimating uncertainty in dataset labels", JAIR 70, 2021, also
    judge labels by out-of-fold probabilities. The rules here are tsinsight's own.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = data.X_train.copy(), data.y_train.copy()
    >>> X[7], y[7], y[20] = X[3], y[3], y[20] % 4 + 1
    >>> ts.check_data(X, y)[["row", "issue", "other_row"]]
       row        issue  other_row
    0   20  wrong label       <NA>
    1    7    duplicate          3
    """
    count_threads(n_jobs)
    check_search(search)
    return audit(check_pool(X, y, X_test, y_test, groups, groups_test, channels_first), n_jobs, search)[COLUMNS]


def audit(pool: Pool, n_jobs: int | None, search: str = "exact") -> pd.DataFrame:
    """Return the table of `check_data`, with three more columns: a `reason`, and the pool's rows `at` and `other`."""
    firsts, traits = sets_of_copies(pool, n_jobs, search), measure_traits(pool)
    excesses = np.empty((len(TRAITS) + 1, len(pool)))
    verdict = Verdict(np.zeros((len(pool), len(pool.classes))), np.zeros(len(pool)))
    # The training series are judged by each other alone, or cleaning them would leak the test split. The test series
    # are judged by both splits.
    for start, stop in ((0, pool.train_size), (pool.train_size, len(pool))):
        if start < stop:
            own_excesses, own_verdict = _judge_first(pool, stop, firsts, traits, n_jobs)
            excesses[:, start:stop] = own_excesses[:, start:]
            for whole, part in zip(verdict, own_verdict, strict=True):
                whole[start:stop] = part[start:]
    outliers = _outliers(excesses)
    # An outlier resembles no class, so no other label would be right.
    wrong = np.setdiff1d(np.flatnonzero(verdict.doubts > LEAST_DOUBT), outliers["at"])
    likelier = verdict.probabilities[wrong].argmax(axis=1) if len(wrong) else -1
    found = [*_copies(pool, firsts, verdict.probabilities), outliers]
    found.append(_found(wrong, WRONG_LABEL, verdict.doubts[wrong], suggested=likelier))
    return _as_table(pool, _with_idle_once(pool, pd.concat(found, ignore_index=True)))


def glance(data: Dataset, n_jobs: int | None) -> dict[str, int]:
    """Count the findings of each kind, quickly. In a large set these are its exact copies, and a sample's others."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TsinsightWarning)  # whoever fits the data has heard these
        pool = check_pool(
            data.X_train, data.y_train, data.X_test, data.y_test, data.groups_train, data.groups_test, False
        )
    pool = pool.with_origins(data.origins_train, data.origins_test)
    if len(pool) <= _GLANCE_ROWS:
        return count_issues(audit(pool, n_jobs))
    exact = pd.concat(_copies(pool, pool.twins, np.zeros((len(pool), len(pool.classes)))), ignore_index=True)
    counts = count_issues(_as_table(pool, _with_idle_once(pool, exact)))
    train = np.sort(draw_sample(pool.train_size)[:_GLANCE_ROWS])
    sampled = count_issues(audit(pool.take(train), n_jobs))
    return {issue: count for issue in ISSUES if (count := max(counts.get(issue, 0), sampled.get(issue, 0)))}


def count_issues(table: pd.DataFrame) -> dict[str, int]:
    return {issue: count for issue in ISSUES if (count := int((table["issue"] == issue).sum()))}


def worst_of_each_kind(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Take up to `count` findings of each kind. Their reasons take turns, so that one fault does not hide the rest."""
    turns = table.groupby(["issue", "reason"]).cumcount()
    return table.loc[turns.sort_values(kind="stable").index].groupby("issue").head(count).sort_index()


def _found(
    at: Indices, issue: str, score: Any, reason: Any = "", other: Indices | int = -1, suggested: Indices | int = -1
) -> pd.DataFrame:
    columns = {"at": at, "issue": issue, "score": score, "reason": reason, "other": other, "suggested": suggested}
    return pd.DataFrame(columns).astype({"issue": object, "score": float, "reason": object})


def _judge_first(
    pool: Pool, count: int, firsts: Indices, traits: Floats32, n_jobs: int | None
) -> tuple[Floats, Verdict]:
    """Judge the first `count` series by each other. Return (traits, series) excesses, and the labels' verdict."""
    rows, codes, size = np.arange(count), pool.codes[:count], pool.train_size
    distinct = np.flatnonzero((firsts[:count] == rows) & ~pool.is_flat[:count])
    excesses = np.array([excess(traits[:count, place], trait, distinct, codes) for place, trait in enumerate(TRAITS)])
    # A whole test split in other units would move the common fences, so it is also held to the training split's.
    for place in UNITS if count > size else ():
        beyond = excess(traits[:, place], TRAITS[place], distinct[distinct < size], np.full(count, -1))
        if np.median(beyond[size:]) > _OTHER_UNITS:
            excesses[place] = np.maximum(excesses[place], beyond)

    # A series in other units would set the scale of every feature.
    sound = rows[excesses.max(axis=0) <= 0] if (excesses.max(axis=0) <= 0).any() else rows
    transformer = PartsTransformer(n_jobs=n_jobs).learn_from(pool.series[sound[draw_sample(len(sound))]])
    shapes = excess(measure_shapes(pool, rows, transformer), SHAPE, distinct, codes)
    verdict, labelled = Verdict(np.zeros((count, len(pool.classes))), np.zeros(count)), rows[codes >= 0]
    if codes[-1] >= 0:  # the split in question has labels
        verdict.probabilities[labelled], verdict.doubts[labelled] = judge_labels(pool, labelled, firsts, transformer)
    return np.vstack([excesses, shapes]), verdict


def _outliers(excesses: Floats) -> pd.DataFrame:
    """`excesses` are (traits, series). The shape sums up the other traits, so it is the reason only if none else is."""
    at = np.flatnonzero(excesses.max(axis=0) > 0)
    named = excesses[:-1, at]
    places = np.where(named.max(axis=0) > 0, named.argmax(axis=0), len(TRAITS))
    reasons = np.array([trait.reason for trait in (*TRAITS, SHAPE)])[places]
    return _found(at, OUTLIER, 1 - 1 / (2 + excesses[:, at].max(axis=0)), reasons)


def _copies(pool: Pool, firsts: Indices, probabilities: Floats) -> list[pd.DataFrame]:
    """List every member of a set of copies but one, which is a training series if any is, and has the best label."""
    size, codes = pool.train_size, pool.codes
    members = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
    # A set is at home in the split of its first row. Its members in the other split leak.
    is_home = (members < size) | (firsts[members] >= size)
    home, leaks = members[is_home], members[~is_home]
    _, ballots, votes = np.unique([firsts[home], codes[home]], axis=1, return_inverse=True, return_counts=True)
    support = probabilities[home, codes[home]].round(9) if probabilities.size else np.zeros(len(home))
    home = home[np.lexsort((home, -support, -votes[ballots.ravel()], firsts[home]))]
    spare = np.setdiff1d(home, _first_of(firsts, home, home))

    def partners(rows: Indices, unlike: bool = False) -> Indices:
        """Find the best member at home to name beside each row: an exact copy if there is one."""
        exact, near = (_first_other(sets, home, rows, codes if unlike else None) for sets in (pool.twins, firsts))
        return np.where(exact < 0, near, exact)

    def listed(rows: Indices, issue: str, others: Indices, suggested: Indices | int = -1) -> pd.DataFrame:
        scores = likeness(pool, rows, others)
        table = _found(rows, issue, scores, np.where(scores == 1, "exact copy", "near copy"), others, suggested)
        return table[~pool.overlap(rows, others)]

    rows = np.concatenate([spare, leaks])
    opponents = partners(rows, unlike=True)
    is_conflict = (opponents >= 0) & (codes[rows] >= 0) & (codes[opponents] >= 0)
    conflicts, duplicates = rows[is_conflict], spare[~is_conflict[: len(spare)]]
    best = codes[_first_of(firsts, home, conflicts)]
    return [
        listed(conflicts, CONFLICT, opponents[is_conflict], np.where(best == codes[conflicts], -1, best)),
        listed(leaks, LEAK, partners(leaks)),
        listed(duplicates, DUPLICATE, partners(duplicates)),
    ]


def _first_of(sets: Indices, among: Indices, rows: Indices) -> Indices:
    """Give each of `rows` the first of `among` that is in its set, or -1."""
    table = np.full(sets.max() + 1, -1)
    numbers, places = np.unique(sets[among], return_index=True)
    table[numbers] = among[places]
    return table[sets[rows]]


def _first_other(sets: Indices, among: Indices, rows: Indices, codes: Indices | None) -> Indices:
    """As `_first_of`, but never the row itself, and with `codes` only a series of another label."""
    first = _first_of(sets, among, rows)
    if codes is None:
        return np.where(first == rows, -1, first)
    dissenters = among[codes[among] != codes[_first_of(sets, among, among)]]
    return np.where((first >= 0) & (codes[first] == codes[rows]), _first_of(sets, dissenters, rows), first)


def _with_idle_once(pool: Pool, found: pd.DataFrame) -> pd.DataFrame:
    """Flat series are equal without being copied. They give one finding a split, unless a few are outliers."""
    is_idle = pool.is_flat[found["at"]]
    if pool.is_flat.sum() <= _MOST_FLAT:
        is_idle &= (found["issue"] != OUTLIER).to_numpy()
    idle = found[is_idle]
    once = idle[~(idle["at"] < pool.train_size).duplicated()]
    return pd.concat([found[~is_idle], once.assign(reason=IDLE)])


def _shared_groups(pool: Pool, leaks: Indices) -> pd.DataFrame:
    """List the test series that are not yet among `leaks`, and whose group also has training series."""
    test = np.setdiff1d(np.arange(pool.train_size, len(pool)), leaks)
    others = _first_of(pool.groups + 1, np.flatnonzero(pool.groups[: pool.train_size] >= 0), test)
    return _found(test[others >= 0], LEAK, 0.0, SHARED_GROUP, others[others >= 0])


def _as_table(pool: Pool, found: pd.DataFrame) -> pd.DataFrame:
    found = pd.concat([found, _shared_groups(pool, found.loc[found["issue"] == LEAK, "at"].to_numpy())])
    found = found.iloc[np.lexsort((found["at"], -found["score"], found["issue"].map(ISSUES.index).astype(int)))]
    at, other, size = found["at"].to_numpy(), found["other"].to_numpy(), pool.train_size
    names = np.array([*pool.classes.tolist(), None], object)
    columns = {
        "split": np.where(at < size, "train", "test"),
        "row": np.where(at < size, at, at - size),
        "issue": found["issue"].to_numpy(str),
        "score": found["score"].to_numpy(),
        "suggested_label": pd.Series(names[found["suggested"]], dtype=object),
        "other_row": pd.arrays.IntegerArray(np.where(other < size, other, other - size), other < 0),
    }
    return pd.DataFrame(columns | {"reason": found["reason"].to_numpy(str), "at": at, "other": other})
