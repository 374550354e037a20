from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.label_next import command_line, flags_of
from tsinsight.cli.metric_options import MetricOptions, measures
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_json, print_table
from tsinsight.io.options import ReadOptions
from tsinsight.registry import CLASSIFIERS, build_classifiers
from tsinsight.support.arguments import check_choice
from tsinsight.tables.text import Table, printable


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
    method: Annotated[str, Option(help="How labels are spread: success or self-training.")] = "success",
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
    from tsinsight.cli import inputs, label_jobs
    from tsinsight.io.partly_labelled import read_partly_labelled
    from tsinsight.labelling.spreading import METHODS
    from tsinsight.labelling.suggesting import check_suggestions

    metric, model = measuring.one(jobs), _classifier(classifier, k, check_choice(method, "--method", METHODS))
    if suggest is not None:
        check_suggestions(shared.parse_amount(suggest), "--suggest")
        if method != "success":
            raise ValueError("--method says how labels are spread, which --suggest does not do. Leave one out.")
    elif out is None:
        raise ValueError("Give --suggest 20 for the series to label first, or --out FILE to spread the labels.")
    elif plot:
        raise ValueError("--plot draws the series of --suggest. Leave it out, or add --suggest 20.")
    data = inputs.or_example(data)
    partly = read_partly_labelled(data, data_dir, reading, labels, unlabelled)

    if suggest is not None:
        report = label_jobs.suggest(partly, shared.parse_amount(suggest), out, plot, metric, seed)
        flags, target = flags_of(reading) + flags_of(measuring), label_jobs.free_name("labelled")
        following = command_line(
            "label", data, flags, data_dir=data_dir, unlabelled=unlabelled, labels=report["out"], out=target
        )
    else:
        assert out is not None
        report = label_jobs.spread(partly, out, method, model, metric)
        following = command_line("select", out, flags_of(measuring), model="model.npz")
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
    rows = [[str(each["label"]), f"{each['given']:,}", f"{each['inferred']:,}"] for each in report["classes"]]
    print_table(Table(title, ["label", "given", "inferred"], rows))
    print("To make a model of them, run:")
    print(printable(f"  {report['next']}"))
