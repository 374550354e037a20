"""Predictions are scored against the true labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tsinsight.data.labels import decoded
from tsinsight.data.series import Indices
from tsinsight.io.labels import LabelArray, align_labels
from tsinsight.support.arguments import check_choice

ACCURACY, BALANCED = SCORINGS = ("accuracy", "balanced_accuracy")


def check_scoring(scoring: object) -> str:
    return check_choice(scoring.replace("-", "_") if isinstance(scoring, str) else scoring, "scoring", SCORINGS)


@dataclass(frozen=True, eq=False)
class Predictions:
    """This holds the true and the predicted label of each series, as places in `classes`."""

    classes: LabelArray
    true: Indices
    predicted: Indices

    @classmethod
    def of(cls, predicted: ArrayLike, y: ArrayLike) -> "Predictions":
        """A file may hold as numbers the labels that a model has as text."""
        ours, theirs = align_labels(decoded(np.reshape(predicted, np.shape(y))), decoded(y))
        classes, codes = np.unique(np.concatenate([theirs, ours]), return_inverse=True)
        return cls(classes, codes[: len(theirs)], codes[len(theirs) :])

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.true == self.predicted))

    @property
    def balanced_accuracy(self) -> float:
        """Return the mean recall of the classes that were tested."""
        _, totals, right = self._per_class()
        return float(np.mean(right / totals))

    def recalls(self) -> list[dict[str, object]]:
        """List the label, the number of series and the recall of each class that was tested."""
        rows = zip(*(column.tolist() for column in self._per_class()), strict=True)
        return [{"label": label, "total": total, "recall": right / total} for label, total, right in rows]

    def _per_class(self) -> tuple[LabelArray, Indices, Indices]:
        totals = np.bincount(self.true, minlength=len(self.classes))
        right = np.bincount(self.true[self.true == self.predicted], minlength=len(self.classes))
        return self.classes[totals > 0], totals[totals > 0], right[totals > 0]
