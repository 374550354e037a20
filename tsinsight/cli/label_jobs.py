"""The two jobs of `tsinsight label`. Each checks its outputs, works, writes them, and returns what is to be printed."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from tsinsight.cli.inputs import check_outputs
from tsinsight.cli.terminal import note
from tsinsight.data.labels import find_marker, number_labels
from tsinsight.io.label_table import LabelTable
from tsinsight.io.output import write_text
from tsinsight.io.partly_labelled import PartlyLabelled
from tsinsight.io.writing import SPREAD_SUFFIXES, spread_writer
from tsinsight.labelling.spreading import spread_labels
from tsinsight.labelling.suggesting import suggest_labels
from tsinsight.neighbors.metric import ElasticMetric
from tsinsight.plotting import canvas
from tsinsight.plotting.label_sheet import MOST_PLOTS, plot_suggestions, table_to_fill
from tsinsight.tables.csv import csv_report


def free_name(stem: str, is_taken: Callable[[Path], bool] = Path.exists) -> Path:
    """STEM.csv, or else STEM-2.csv and so on."""
    stem = re.sub(r"^[-.]+", "", stem)
    paths = (Path(f"{stem}-{number}.csv" if number > 1 else f"{stem}.csv") for number in count(1))
    return next(path for path in paths if not is_taken(path))


def _holds_work(path: Path) -> bool:
    if not path.expanduser().exists():
        return False
    try:
        table = LabelTable.read(path, None)
    except (ValueError, OSError):
        return path.expanduser().stat().st_size > 0
    return table is None or not table.is_untouched()


def _refuse_to_replace(table: Path) -> None:
    if _holds_work(table):
        raise ValueError(
            f"{table} is there already, and is no blank table, so it is kept. Give --out another name. "
            "With --labels, the new suggestions build on a table that is filled in."
        )


def _refuse_unnamed_marker(data: PartlyLabelled) -> None:
    """Where every series seems to have a label."""
    marker = find_marker(number_labels(data.given_labels(), len(data.texts)))
    if marker is not None:
        raise ValueError(
            f"No label of {data.name} is empty or ?, but some are {marker}. If that marks the series without a label, "
            f"add --unlabelled {marker}. If not, --label-column none passes over the labels."
        )


def suggest(
    data: PartlyLabelled,
    amount: int | float | str,
    out: Path | None,
    plot: Path | None,
    metric: ElasticMetric,
    seed: int,
) -> dict[str, Any]:
    is_given = data.is_given
    if is_given.all():
        _refuse_unnamed_marker(data)
        if data.is_brought.any():
            raise ValueError("Every series has a label, so there is none to suggest.")
        note(f"Note: every series of {data.name} has a label. The suggestions are made as if none had.")
        is_given = np.zeros_like(is_given)
    if out is None:
        out = free_name(f"{data.name}-to-label", _holds_work)
        if out.stem[-1].isdigit() and not data.is_brought.any():
            note("Note: an earlier table is kept. With --labels TABLE, the new suggestions would build on it.")
    if plot:
        canvas.require_matplotlib()
    elif canvas.can_plot():
        plot = out.with_suffix(".png")
    else:
        note("Note: there is no sheet of plots without matplotlib. Install tsinsight with the extra [plot].")
    check_outputs([(out, [".csv"]), (plot, canvas.SUFFIXES)], data.files)
    _refuse_to_replace(out)

    rows = suggest_labels(data.content.X, amount, labelled=is_given, metric=metric, random_state=seed)
    # With the labels so far below the new rows, one table is all that the next command needs.
    kept = np.flatnonzero(data.is_brought)
    labels = [""] * len(rows) + [data.texts[row] for row in kept]
    table = table_to_fill(data.content, np.concatenate([rows, kept]), labels)
    _refuse_to_replace(out)  # it may have been saved during the work
    write_text(out.expanduser(), csv_report(table))
    if plot:
        plot_suggestions(plot, data.content, table.head(len(rows)))
        if len(rows) > MOST_PLOTS:
            note(f"Note: the sheet shows the first {MOST_PLOTS}. Label those, then ask for more with --labels.")
    return {"given": int(is_given.sum()), "rows": rows, "out": str(out), "plot": plot and str(plot)}


def spread(data: PartlyLabelled, out: Path, method: str, classifier: Any, metric: ElasticMetric) -> dict[str, Any]:
    is_given = data.is_given
    if not is_given.any():
        raise ValueError(
            f"No series of {data.name} has a label. --suggest 20 writes a table of those to label first; fill in its "
            "column named label, save it, and give it as --labels."
        )
    if is_given.all() and not data.is_brought.any():
        _refuse_unnamed_marker(data)
        note(
            f"Note: every series of {data.name} has a label, so none is inferred. A label that is lacking is an empty "
            "cell or ?, and --unlabelled names another marker."
        )
    check_outputs([(out, SPREAD_SUFFIXES)], data.files)
    if _is_label_table(out):
        raise ValueError(f"{out} is a table of labels, which --out would replace. To read it, give it as --labels.")
    given = data.given_labels()
    write = spread_writer(out, data.content, is_given, given)
    if len(set(given.tolist())) == 1:
        note(f"Note: every given label is {given[0]}, so all series get it. Label some of each class.")

    labels = given
    if not is_given.all():
        y = np.full(len(is_given), None, object)
        y[is_given] = given
        labels = spread_labels(data.content.X, y.tolist(), method=method, classifier=classifier, metric=metric)
    write(labels)
    before, after = Counter(given.tolist()), Counter(labels.tolist())
    classes = [{"label": name, "given": before[name], "inferred": after[name] - before[name]} for name in sorted(after)]
    counts = {"given": len(given), "inferred": len(labels) - len(given)}
    return {"method": method, **counts, "classes": classes, "out": str(out)}


def _is_label_table(path: Path) -> bool:
    if path.suffix.lower() == ".npz" or not path.expanduser().is_file():
        return False
    with path.expanduser().open(encoding="utf-8-sig", errors="replace") as text:
        return {"row", "label"} <= set(re.findall(r"\w+", text.readline(1000).lower()))
