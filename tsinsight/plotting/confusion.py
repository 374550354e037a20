"""A confusion matrix shows which classes are taken for which."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tsinsight.evaluation.scores import Predictions
from tsinsight.plotting.canvas import panels
from tsinsight.tables.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLASSES, _MOST_COUNTED, _LONGEST_NAME = 60, 20, 30


def plot_confusion(path: Path | None, predictions: Predictions, title: str) -> "Figure":
    """Colour is the share of the true class, so that a rare class shows. Of many classes, those with most errors."""
    classes, true, predicted = predictions.classes, predictions.true, predictions.predicted
    title += f"\naccuracy {predictions.accuracy:.3f}, balanced {predictions.balanced_accuracy:.3f}"
    errors = np.bincount(true[true != predicted], minlength=len(classes))
    shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_CLASSES])
    counts = np.array([np.bincount(predicted[true == code], minlength=len(classes))[shown] for code in shown])
    shares = counts / np.bincount(true, minlength=len(classes))[shown, None].clip(1)
    names = [printable(str(classes[code])) for code in shown]  # tick labels are made only when drawn
    names = [name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…" for name in names]
    if len(shown) < len(classes):
        title += f"\nThe {len(shown)} of {len(classes):,} classes with most errors"
    side = min(10.0, 2.6 + 0.36 * len(shown)) + 0.06 * max(map(len, names))
    with panels(path, 1, 1, (side + 1, side)) as (axis,):
        image = axis.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axis.figure.colorbar(image, label="share of the true class", shrink=0.8)
        axis.set_xticks(range(len(shown)), names, rotation=90 * (max(map(len, names)) > 3), fontsize="small")
        axis.set_yticks(range(len(shown)), names, fontsize="small")
        axis.set(xlabel="predicted class", ylabel="true class", title=title)
        for row, column in np.argwhere(counts) if len(shown) <= _MOST_COUNTED else []:
            color = "white" if shares[row, column] > 0.5 else "black"
            axis.text(column, row, str(counts[row, column]), ha="center", va="center", color=color, fontsize="small")
    return axis.figure
