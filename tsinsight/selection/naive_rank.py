import heapq
import math
from collections.abc import Iterator

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Index, Metric
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.selection.base import Seed, Selection
from tsinsight.selection.budget import BudgetSelector
from tsinsight.selection.shrinking import Mask, ShrinkingNeighbors
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice


class NaiveRank(BudgetSelector):
    """Naive Rank (Xi, Keogh, Shelton, Wei and Ratanamahatana, 2006): drop the least useful series, one at a time.

    `voters` is "kept", as published, or "all", where dropped series go on voting. `scores_` holds the
    step at which a series was dropped, from 0; the kept ones share the highest.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.

    Notes
    -----
    It first drops duplicates, which have the same values and label. Then each voter points at its nearest kept series,
    and the series with the lowest GN - 2 BN (see `Insight`) is dropped, until the budget is met. Among equals, the one
    with the lowest sum of 1/d^2 over its voters goes.

    References
    ----------
    Xi, Keogh, Shelton, Wei and Ratanamahatana, "Fast time series classification using numerosity reduction", ICML,
    2006, doi:10.1145/1143844.1143974.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> X, y = ts.NaiveRank("10%").fit_resample(data.X_train, data.y_train)
    >>> len(data.X_train), len(X)
    (100, 10)
    """

    def __init__(
        self,
        keep: int | float | str = "10%",
        voters: str = "kept",
        *,
        metric: MetricArgument = None,
        min_per_class: int = 1,
        random_state: Seed = 0,
        class_weight: str | None = None,
    ) -> None:
        super().__init__(
            keep, metric=metric, min_per_class=min_per_class, random_state=random_state, class_weight=class_weight
        )
        self.voters = voters

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        super()._check_settings(metric, labels)
        check_choice(self.voters, "voters", ("kept", "all"))

    def _schedule(self, distances: Index, labels: Indices) -> Iterator[Index]:
        """Yield the index to start with, and those to move on to, in turn, when they serve the voters better."""
        yield distances

    def select(self, distances: Index, labels: Indices) -> Selection:
        budget = self.budget(labels)
        removals = len(labels) - budget
        scores = np.full(len(labels), float(removals))
        schedule = self._schedule(distances, labels)
        distances = next(schedule)
        with progress.task("Ranking", removals) as advance:
            steps = self._removals(distances, schedule, labels, self._reserved(labels, budget))
            for step, (row, latest) in zip(range(removals), steps, strict=False):
                scores[row], distances = step, latest
                advance(1)
        return Selection.of_rows(distances, labels, scores == removals, scores)

    def _removals(
        self, distances: Index, schedule: Iterator[Index], labels: Indices, reserved: Indices
    ) -> Iterator[tuple[int, Index]]:
        """Yield each row that is dropped, with the index in force after that."""
        kept = np.ones(len(labels), bool)
        voting = kept if self.voters == "kept" else kept.copy()
        spare = np.bincount(labels) - reserved
        lots = self._random().permutation(len(labels)).tolist()

        def take_out(row: int) -> bool:
            if spare[labels[row]] == 0:
                return False
            spare[labels[row]] -= 1
            kept[row] = False
            return True

        duplicates, seen = distances.duplicates(), set()
        for row, duplicate in enumerate(zip(duplicates.tolist(), labels.tolist(), strict=True)):
            if duplicate in seen and take_out(row):
                yield row, distances
            seen.add(duplicate)

        def next_votes() -> _Votes | None:
            wider = next(schedule, None)
            return None if wider is None else _Votes(wider, duplicates, labels, kept, voting)

        def new_queue() -> list[tuple[tuple[int, float], int, int]]:
            return sorted((votes.worth(row), lots[row], row) for row in np.flatnonzero(kept).tolist())

        votes, wider_votes = _Votes(distances, duplicates, labels, kept, voting), next_votes()
        queue = new_queue()
        while queue:
            worth, _, row = heapq.heappop(queue)
            if not kept[row] or worth != votes.worth(row) or not take_out(row):
                continue
            for changed in votes.drop(row):
                heapq.heappush(queue, (votes.worth(changed), lots[changed], changed))
            if wider_votes is not None:
                wider_votes.drop(row)
                if wider_votes.correct > votes.correct:
                    votes, wider_votes = wider_votes, next_votes()
                    queue = new_queue()
            yield row, votes.distances


class _Votes:
    """This tracks whom each voter points at, at one window, as series are dropped."""

    def __init__(self, distances: Index, duplicates: Indices, labels: Indices, kept: Mask, voting: Mask) -> None:
        self.distances = distances
        self.correct = 0  # voters that point at their own class
        self._labels, self._voting = labels.tolist(), voting
        self._weights = _weigh_voters(duplicates, labels, kept, voting)
        self._neighbors = ShrinkingNeighbors(distances, duplicates, kept, voting, 1)
        self._score = [0] * len(labels)  # GN - 2 BN
        self._choice: dict[int, int] = {}
        self._closeness: list[dict[int, float]] = [{} for _ in labels]  # per series, 1/d^2 of each of its voters
        for voter in np.flatnonzero(self._weights).tolist():
            self._cast(voter)

    def worth(self, row: int) -> tuple[int, float]:
        """Return GN - 2 BN, and what breaks its ties."""
        return self._score[row], math.fsum(self._closeness[row].values())

    def drop(self, row: int) -> set[int]:
        """Follow the masks, in which `row` was just cleared. Returns the series whose worth has changed."""
        changed = set()
        if not self._voting[row] and row in self._choice:
            changed.add(self._withdraw(row))
        for voter in list(self._closeness[row]):
            self._withdraw(voter)
            changed.update(self._cast(voter))
        return changed

    def _cast(self, voter: int) -> list[int]:
        for distance, row in self._neighbors.of(voter):
            self._choice[voter], weight = row, self._weights[voter]
            # Below this the sum of reciprocals could overflow, so it counts as 0.
            self._closeness[row][voter] = weight / (distance * distance) if distance > 1e-150 else math.inf
            self._count(voter, row, weight)
            return [row]
        return []

    def _withdraw(self, voter: int) -> int:
        row = self._choice.pop(voter)
        del self._closeness[row][voter]
        self._count(voter, row, -self._weights[voter])
        return row

    def _count(self, voter: int, row: int, change: int) -> None:
        if self._labels[voter] == self._labels[row]:
            self.correct += change
            self._score[row] += change
        else:
            self._score[row] -= 2 * change


def _weigh_voters(duplicates: Indices, labels: Indices, kept: Mask, voting: Mask) -> list[int]:
    """Dropped duplicates of one class vote alike, so a few speak for all. Powers of two keep their sums exact."""
    weights = voting.astype(int).tolist()
    blocs: dict[tuple[int, int], list[int]] = {}
    for row in np.flatnonzero(voting & ~kept & (np.bincount(duplicates)[duplicates] > 1)).tolist():
        blocs.setdefault((duplicates[row], labels[row]), []).append(row)
    for rows in blocs.values():
        for bit, row in enumerate(rows):
            weights[row] = len(rows) & (1 << bit)
    return weights
