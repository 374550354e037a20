import heapq
from collections.abc import Iterator

import numpy as np

from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Distances, Metric
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.selection.base import Seed
from tsinsight.selection.quotas import QuotaSelector
from tsinsight.selection.result import Selection
from tsinsight.selection.search.ballot import Ballot
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice


class NaiveRank(QuotaSelector):
    """Naive Rank (Xi, Keogh, Shelton, Wei and Ratanamahatana, 2006): drop the least useful series, one at a time.

    `voters` is "kept", as published, or "all", where dropped series go on voting. `scores_` holds the
    step at which a series was dropped, from 0; the kept ones share the highest.
    `keep` is a count, or a share ("10%" or 0.1) that is rounded up.
    `class_weight="balanced"` gives each class an equal part of it. See `Selector` for the rest.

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

    def _schedule(self, distances: Distances, labels: Indices) -> Iterator[Distances]:
        """The distances to start with, and those to move on to, in turn, when they serve the voters better."""
        yield distances

    def select(self, distances: Distances, labels: Indices) -> Selection:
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
        self, distances: Distances, schedule: Iterator[Distances], labels: Indices, reserved: Indices
    ) -> Iterator[tuple[int, Distances]]:
        """Each row that is dropped, with the distances in force after that."""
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

        seen = set()
        for row, duplicate in enumerate(zip(distances.fingerprints(), labels.tolist(), strict=True)):
            if duplicate in seen and take_out(row):
                yield row, distances
            seen.add(duplicate)

        twins = distances.twins()

        def next_ballot() -> Ballot | None:
            wider = next(schedule, None)
            return None if wider is None else Ballot(wider, twins, labels, kept, voting)

        def new_queue() -> list[tuple[tuple[int, float], int, int]]:
            return sorted((ballot.worth(row), lots[row], row) for row in np.flatnonzero(kept).tolist())

        ballot, rival = Ballot(distances, twins, labels, kept, voting), next_ballot()
        queue = new_queue()
        while queue:
            worth, _, row = heapq.heappop(queue)
            if not kept[row] or worth != ballot.worth(row) or not take_out(row):
                continue
            for changed in ballot.drop(row):
                heapq.heappush(queue, (ballot.worth(changed), lots[changed], changed))
            if rival is not None:
                rival.drop(row)
                if rival.correct > ballot.correct:
                    ballot, rival = rival, next_ballot()
                    queue = new_queue()
            yield row, ballot.distances
