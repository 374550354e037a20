"""`tsinsight label` suggests series to label or spreads labels, and names the command to run next."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.metric_options import MetricOptions, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import command_line, flags_of, note, print_json, print_table
from tsinsight.io.options import ReadOptions
from tsinsight.registry import CLASSIFIERS, build_classifiers
from tsinsight.support.arguments import PLOT_SIGNATURE, PLOT_SUFFIXES, check_choice
from tsinsight.tables.text import Table, printable

if TYPE_CHECKING:
    from tsinsight.io.partly_labelled import PartlyLabelled
    from tsinsight.neighbors.base import SeriesMetric

_SURE = 0.7


@reads(without=("labels",))
@measures
def label(
    data: shared.Data = None,
    suggest: Annotated[
        str | None, Option(help="Write a table and a sheet of the series to label first: a count (20) or a share (5%).")
    ] = None,
    labels: Annotated[
        Path | None, Option(help="The table from --suggest, filled in; or a file with a label or ? a line.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            help="Write every series with its label: .csv, .tsv or .npz. With --suggest, the table to fill in: .csv, "
            "by default NAME-to-label.csv."
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="The sheet of --suggest: .png, .pdf or .svg.  [default: beside the table]")
    ] = None,
    unlabelled: Annotated[
        str | None, Option(help="What marks a series without a label, besides an empty cell and ?, such as -1.")
    ] = None,
    method: Annotated[
        str,
        Option(
            help="How labels are spread: propagation, success or self-training. auto is propagation, or success "
            "under another measure than parts."
        ),
    ] = "auto",
    classifier: Annotated[
        str | None, Option(help=f"For self-training: {', '.join(CLASSIFIERS)}.  [default: 1nn]")
    ] = None,
    k: shared.Neighbors = None,
    data_dir: shared.DataDir = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    as_json: shared.Json = False,
    *,
    measuring: MetricOptions,
    reading: ReadOptions,
) -> None:
    """Suggest which series to label first, or spread a few labels to the rest."""
    from tsinsight.cli import inputs
    from tsinsight.io.partly_labelled import read_partly_labelled
    from tsinsight.labelling.spreading import METHODS, method_and_metric
    from tsinsight.labelling.suggesting import check_suggestions

    model = _classifier(classifier, k, check_choice(method, "--method", METHODS))
    metric = measuring.one(jobs, default="parts" if model is None else "dtw")
    if suggest is not None:
        check_suggestions(shared.parse_amount(suggest), "--suggest")
        if method != "auto":
            raise ValueError("--method says how labels are spread, which --suggest does not do. Leave one out.")
    elif out is None:
        raise ValueError("Give --suggest 20 for the series to label first, or --out FILE to spread the labels.")
    elif plot:
        raise ValueError("--plot draws the series of --suggest. Leave it out, or add --suggest 20.")
    data = inputs.or_example(data)
    partly = read_partly_labelled(data, data_dir, reading, labels, unlabelled)

    if suggest is not None:
        report = _suggest(partly, shared.parse_amount(suggest), out, plot, metric, seed)
        flags, target = flags_of(reading) + flags_of(measuring), _free_name("labelled")
        following = command_line(
            "label", data, flags, data_dir=data_dir, unlabelled=unlabelled, labels=report["out"], out=target
        )
    else:
        assert out is not None
        report = _spread(partly, out, method_and_metric(method, model, metric)[0], model, metric)
        following = command_line("train", out, ["--normalize"] if measuring.normalize else [])
    report = {"dataset": partly.name, "total": len(partly.texts), **report, "next": following}
    if as_json:
        print_json(report)
    elif suggest is not None:
        _show_suggestions(report)
    else:
        _show_classes(report)
    if suggest is None:
        note(f"Wrote the labelled series to {out}.")
    else:
        note(
            f"Wrote the table to {report['out']}" + (f", and the sheet to {report['plot']}." if report["plot"] else ".")
        )


def _classifier(name: str | None, k: int | None, method: str) -> Any:
    if method != "self-training" and (name or k):
        raise ValueError("--classifier and -k apply to --method self-training.")
    name = check_choice(name or "1nn", "--classifier", CLASSIFIERS)
    model = build_classifiers([name], k)[name]
    return None if name == "1nn" else model


def _show_suggestions(report: dict[str, Any]) -> None:
    print(printable(f"{report['dataset']}: {report['total']:,} series, {report['given']:,} with a label"))
    print(f"Label these {len(report['rows']):,} rows, which count from 0: {', '.join(map(str, report['rows']))}")
    print(printable(f"Fill in the column named label of {report['out']}, then run:"))
    print(printable(f"  {report['next']}"))


def _show_classes(report: dict[str, Any]) -> None:
    title = (
        f"{report['dataset']}: {report['given']:,} labels given, {report['inferred']:,} inferred by {report['method']}"
    )
    counts = ["given", "inferred", "unsure"]
    rows = [[str(each["label"]), *(f"{each[name]:,}" for name in counts)] for each in report["classes"]]
    print_table(Table(title, ["label", *counts], rows))
    if any(each["unsure"] for each in report["classes"]):
        print(f"Unsure labels have a confidence under {_SURE:.0%}. --suggest with --labels asks about those next.")
    print("To make a model of them, run:")
    print(printable(f"  {report['next']}"))


def _free_name(stem: str, is_taken: Callable[[Path], bool] = Path.exists) -> Path:
    """Return the first of STEM.csv, STEM-2.csv and so on that is not taken."""
    stem = re.sub(r"^[-.]+", "", stem)
    paths = (Path(f"{stem}-{number}.csv" if number > 1 else f"{stem}.csv") for number in count(1))
    return next(path for path in paths if not is_taken(path))


def _holds_work(path: Path) -> bool:
    from tsinsight.io.partly_labelled import LabelTable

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


def _refuse_unnamed_marker(data: "PartlyLabelled") -> None:
    """Refuse data in which every series has a label, if one label looks like a marker for none, such as -1."""
    from tsinsight.data.labels import find_marker, number_labels

    marker = find_marker(number_labels(data.given_labels(), len(data.texts)))
    if marker is not None:
        raise ValueError(
            f"No label of {data.name} is empty or ?, but some are {marker}. If that marks the series without a label, "
            f"add --unlabelled {marker}. If not, --label-column none passes over the labels."
        )


def _labels_so_far(data: "PartlyLabelled") -> list[object]:
    """Give None to each series that has no label."""
    given = iter(data.given_labels().tolist())
    return [next(given) if is_given else None for is_given in data.is_given]


def _suggest(
    data: "PartlyLabelled",
    amount: int | float | str,
    out: Path | None,
    plot: Path | None,
    metric: "SeriesMetric",
    seed: int,
) -> dict[str, Any]:
    import numpy as np

    from tsinsight.cli import inputs
    from tsinsight.cli.outputs import refuse_foreign
    from tsinsight.io.output import write_text
    from tsinsight.labelling.suggesting import suggest_labels
    from tsinsight.plotting import canvas
    from tsinsight.plotting.label_sheet import MOST_PLOTS, plot_suggestions, table_to_fill
    from tsinsight.tables.csv import csv_report

    is_given = data.is_given
    if is_given.all():
        _refuse_unnamed_marker(data)
        if data.is_brought.any():
            raise ValueError("Every series has a label, so there is none to suggest.")
        note(f"Note: every series of {data.name} has a label. The suggestions are made as if none had.")
        is_given = np.zeros_like(is_given)
    if out is None:
        out = _free_name(f"{data.name}-to-label", _holds_work)
        if out.stem[-1].isdigit() and not data.is_brought.any():
            note("Note: an earlier table is kept. With --labels TABLE, the new suggestions would build on it.")
    if plot:
        canvas.require_matplotlib()
    elif canvas.can_plot():
        refuse_foreign(plot := out.with_suffix(".png"), PLOT_SIGNATURE, "--plot")
    else:
        note("Note: there is no sheet of plots without matplotlib. Install tsinsight with the extra [plot].")
    inputs.check_outputs([(out, [".csv"]), (plot, PLOT_SUFFIXES)], data.files)
    _refuse_to_replace(out)

    y = _labels_so_far(data) if is_given.any() else None
    rows = suggest_labels(data.content.X, amount, y=y, metric=metric, random_state=seed)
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


def _spread(data: "PartlyLabelled", out: Path, method: str, classifier: Any, metric: "SeriesMetric") -> dict[str, Any]:
    import numpy as np

    from tsinsight.cli import inputs
    from tsinsight.io.writing import SPREAD_SUFFIXES, spread_writer
    from tsinsight.labelling.spreading import spread_labels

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
    inputs.check_outputs([(out, SPREAD_SUFFIXES)], data.files)
    if _is_label_table(out):
        raise ValueError(f"{out} is a table of labels, which --out would replace. To read it, give it as --labels.")
    given = data.given_labels()
    write = spread_writer(out, data.content, is_given, given)
    if len(set(given.tolist())) == 1:
        note(f"Note: every given label is {given[0]}, so all series get it. Label some of each class.")

    labels, confidence = given, np.ones(len(given))
    if not is_given.all():
        X, y = data.content.X, _labels_so_far(data)
        labels, confidence = spread_labels(
            X, y, method=method, classifier=classifier, metric=metric, return_confidence=True
        )
    write(labels, confidence)
    before, after = Counter(given.tolist()), Counter(labels.tolist())
    unsure = Counter(labels[confidence < _SURE].tolist())
    classes = [
        {"label": name, "given": before[name], "inferred": after[name] - before[name], "unsure": unsure[name]}
        for name in sorted(after)
    ]
    counts = {"given": len(given), "inferred": len(labels) - len(given)}
    return {"method": method, **counts, "classes": classes, "out": str(out)}


def _is_label_table(path: Path) -> bool:
    if path.suffix.lower() == ".npz" or not path.expanduser().is_file():
        return False
    with path.expanduser().open(encoding="utf-8-sig", errors="replace") as text:
        return {"row", "label"} <= set(re.findall(r"\w+", text.readline(1000).lower()))
