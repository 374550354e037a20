"""Finds the classes that a fitted classifier never predicts, so that `fit` can say so."""

from collections.abc import Callable, Iterator

import numpy as np

from tsinsight.classification.state import Prototypes
from tsinsight.data.labels import Labels, name_classes, places_in_class
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Rows
from tsinsight.selection.result import Selection
from tsinsight.support.notes import FewPrototypesWarning, warn

# Series per class, round by round. The first shows most classes to be predicted, and only the rest go on.
_ROUNDS = (1, 8, 200)


def lost_by_voting(
    decide: Callable[[Rows], Indices], prototypes: Prototypes, selection: Selection, labels: Labels
) -> Indices:
    """The classes that the nearest prototype gets right on some training series, and `decide` on none.

    A prototype matches itself exactly, as no new series will. So it is tried only if its class kept all its series.
    """
    is_dropped = ~np.isin(np.arange(len(labels.codes)), prototypes.rows)
    has_dropped = np.isin(labels.codes, labels.codes[is_dropped])
    rows = np.flatnonzero(is_dropped | ~has_dropped)
    places = places_in_class(labels.codes[rows])
    missed = np.unique(prototypes.codes)
    for most in _ROUNDS:
        tried = rows[(places < most) & np.isin(labels.codes[rows], missed)]
        queries = selection.distances.queries(tried)
        missed = np.setdiff1d(missed, decide(queries))
        if not len(missed):
            return missed
    nearest = prototypes.codes[prototypes.nearest(queries, 1)[1][:, 0]]
    return np.intersect1d(missed, nearest[nearest == labels.codes[tried]])


def note_missed_classes(missed: Indices, prototypes: Prototypes, k: int, missed_at: Callable[[int], Indices]) -> None:
    """`k` is 1 for a classifier without neighbours that vote. `missed_at` tries another k."""
    subject = f"Class {name_classes(prototypes.classes[missed])}"
    if len(missed) and k == 1:
        message = (
            f"{subject} is never predicted, not even for its own training series. Check any priors and costs, "
            "keep more series, or use 1-NN (--classifier 1nn)."
        )
    elif len(missed):
        working = next((smaller for smaller in _halves(k) if not len(missed_at(smaller))), None)
        way_out = f"Lower k to {working} (-k {working})" if working else "Use 1-NN (--classifier 1nn)"
        message = (
            f"{subject} has too few prototypes to win a vote of k = {k}, and is never predicted. {way_out}, which "
            f"predicts every class; or keep more of each, starting from min_per_class={k} (--min-per-class {k})."
        )
    elif k >= len(prototypes) > 1:
        message = (
            f"With k = {k}, every prototype votes on every series, which may all get one label. "
            "Lower k, or keep more series."
        )
    else:
        return
    warn(message, FewPrototypesWarning)


def _halves(k: int) -> Iterator[int]:
    while k > 1:
        k = (k + 1) // 2
        yield k
