"""The scores that `tsinsight predict` prints beside its predictions."""

import sys
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.cli.select_report import recall_table
from tsinsight.cli.terminal import print_table
from tsinsight.data.series import Floats
from tsinsight.deploy.size import model_bytes
from tsinsight.evaluation.scores import Outcome
from tsinsight.tables.text import format_size


def gather(model: PrototypeClassifier[Any], outcome: Outcome | None) -> dict[str, Any]:
    return {
        "accuracy": outcome and outcome.accuracy,
        "balanced_accuracy": outcome and outcome.balanced_accuracy,
        "recalls": outcome and outcome.recalls(),
        "model_bytes": model_bytes(model),
    }


def gather_rejection(
    typicality: Floats, is_accepted: NDArray[np.bool_], labels: NDArray[Any], y: NDArray[Any] | None
) -> dict[str, Any]:
    accuracy = None
    if y is not None and labels.ndim == 1 and is_accepted.any():
        accuracy = Outcome.of(labels[is_accepted], y[is_accepted]).accuracy
    return {"typicality": typicality, "rejected": int((~is_accepted).sum()), "accepted_accuracy": accuracy}


def without_rejected(labels: NDArray[Any], is_accepted: NDArray[np.bool_], blank: str | None) -> NDArray[np.object_]:
    """`blank` in place of each rejected label, or row of multilabel flags."""
    kept = (label if accepted else blank for label, accepted in zip(labels.tolist(), is_accepted, strict=True))
    return np.fromiter(kept, object, len(labels))


def show(scores: dict[str, Any], count: int, *, beside_csv: bool) -> None:
    with redirect_stdout(sys.stderr if beside_csv else sys.stdout):
        if scores["recalls"]:
            print_table(recall_table("Recall per class", {"recall": scores["recalls"]}))
            print(f"Accuracy: {scores['accuracy']:.4f} on {count:,} series.")
            print(f"Balanced accuracy: {scores['balanced_accuracy']:.4f}.")
        if "rejected" in scores:
            accuracy = scores["accepted_accuracy"]
            rest = "" if accuracy is None else f" Accuracy on the rest: {accuracy:.4f}."
            print(f"Rejected: {scores['rejected']:,} of {count:,} series ({scores['rejected'] / count:.1%}).{rest}")
        print(f"Model size: {format_size(scores['model_bytes'])}.")
