"""The scores that `tsinsight predict` prints beside its predictions."""

import sys
from contextlib import redirect_stdout
from typing import Any

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.cli.select_report import recall_table
from tsinsight.cli.terminal import print_table
from tsinsight.experiments.scores import Outcome
from tsinsight.models.size import model_bytes
from tsinsight.reports.tables import format_size


def gather(model: PrototypeClassifier[Any], outcome: Outcome | None) -> dict[str, Any]:
    return {
        "accuracy": outcome and outcome.accuracy,
        "balanced_accuracy": outcome and outcome.balanced_accuracy,
        "recalls": outcome and outcome.recalls(),
        "model_bytes": model_bytes(model),
    }


def show(scores: dict[str, Any], count: int, *, beside_csv: bool) -> None:
    with redirect_stdout(sys.stderr if beside_csv else sys.stdout):
        if scores["recalls"]:
            print_table(recall_table("Recall per class", {"recall": scores["recalls"]}))
            print(f"Accuracy: {scores['accuracy']:.4f} on {count:,} series.")
            print(f"Balanced accuracy: {scores['balanced_accuracy']:.4f}.")
        print(f"Model size: {format_size(scores['model_bytes'])}.")
