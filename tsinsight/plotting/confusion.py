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
    """Colour by the share of the true class, so that a rare one shows. Of many classes, draw those with most errors."""
    from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix  # slow to import

    classes, true, predicted = predictions.classes, predictions.true, predictions.predicted
    title += f"\naccuracy {predictions.accuracy:.3f}, balanced {predictions.balanced_accuracy:.3f}"
    errors = np.bincount(true[true != predicted], minlength=len(classes))
    shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_CLASSES])
    if len(shown) < len(classes):
        title += f"\nThe {len(shown)} of {len(classes):,} classes with most errors"
    # The classes that are not shown count as one, -1, so that the shares are those of all series.
    pooled = (np.where(np.isin(codes, shown), codes, -1) for codes in (true, predicted))
    counts = confusion_matrix(*pooled, labels=[*shown, -1])[:-1]
    names = [printable(str(name)) for name in classes[shown]]  # tick labels are made only when drawn
    names = [name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…" for name in names]
    longest = max(map(len, names))
    side = min(10.0, 2.6 + 0.36 * len(shown)) + 0.06 * longest
    with panels(path, 1, 1, (side + 1, side)) as (axis,):
        display = ConfusionMatrixDisplay(counts[:, :-1] / counts.sum(axis=1)[:, None].clip(1), display_labels=names)
        display.plot(ax=axis, cmap="Blues", include_values=len(shown) <= _MOST_COUNTED, im_kw={"vmin": 0, "vmax": 1})
        for text, count in zip(axis.texts, counts[:, :-1].flat, strict=False):
            text.set_text(str(count or ""))
        display.im_.colorbar.set_label("share of the true class")
        axis.tick_params(labelsize="small")
        axis.tick_params("x", rotation=90 if longest > 3 else 0)
        axis.set(xlabel="predicted class", ylabel="true class", title=title)
    return axis.figure
