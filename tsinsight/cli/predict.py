"""`tsinsight predict` labels series with a saved model, and scores the labels if the true ones are given."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_csv, print_json, print_table, recall_table
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import PLOT_SIGNATURE, PLOT_SUFFIXES
from tsinsight.tables.text import format_size

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tsinsight.classification.base import Classifier
    from tsinsight.data.series import Floats, SeriesSet
    from tsinsight.evaluation.scores import Predictions


@reads()
def predict(
    model: Annotated[Path, Argument(help="A model file, from train, select --model or save_model.")],
    data: Annotated[str, Argument(help="A file of series, labelled or not; or a dataset, whose test split is used.")],
    probabilities: Annotated[bool, Option("--probabilities", help="Add each class's probability.")] = False,
    reject: Annotated[
        str | None, Option(help="Leave the label empty where a series' typicality is below this share, such as 5%.")
    ] = None,
    explain: Annotated[
        int | None, Option(min=0, metavar="ROW", help="Draw why this series, counted from 0, gets its label.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Where --explain draws: .png, .pdf or .svg.  [default: explanation-ROW.png]")
    ] = None,
    out: Annotated[Path | None, Option(help="Write the table to a .csv file, in place of stdout.")] = None,
    confusion: shared.Confusion = None,
    data_dir: shared.DataDir = None,
    jobs: shared.Jobs = -1,
    as_json: shared.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Label series with a saved model, as CSV. Where prototypes vote, each line names the nearest."""
    import numpy as np
    import pandas as pd

    from tsinsight.classification.typicality import check_reject
    from tsinsight.cli import inputs
    from tsinsight.cli.outputs import refuse_filled_labels, refuse_foreign
    from tsinsight.data.checks import check_series
    from tsinsight.data.labels import decoded
    from tsinsight.deploy.model_file import read_model
    from tsinsight.evaluation.scores import Predictions
    from tsinsight.io.output import write_text
    from tsinsight.plotting import canvas
    from tsinsight.plotting.confusion import plot_confusion
    from tsinsight.plotting.explanation import plot_explanation
    from tsinsight.tables.csv import csv_report

    if plot and explain is None:
        raise ValueError("--plot is where an explanation is drawn, so it needs --explain ROW.")
    if explain is not None and plot is None:
        plot = Path(f"explanation-{explain}.png")
        refuse_foreign(plot, PLOT_SIGNATURE, "--plot")
    least = None if reject is None else check_reject(shared.parse_amount(reject))
    fitted = read_model(model, jobs)
    if least is not None:
        fitted.require_typicality()
    if (known := fitted.shape_) is None:
        X, y = inputs.read_query_matrix(data, reading, fitted.n_features_in_)
        files: tuple[Path, ...] = (Path(data),)
        origins = None
    else:
        length = known.longest if known.shortest == known.longest else None
        names, rate = fitted.channel_names_, fitted.sample_rate_
        content, files = inputs.read_queries(data, data_dir, reading, length, names, rate)
        X = check_series(content.X, channels=known.channels)  # as read, whatever layout the model takes from Python
        y, origins = content.y, content.origins
        if length and (usual := int(np.median(X.lengths))) >= 2 * length > 2:
            raise ValueError(
                f"The model knows series of {length:,} steps, but those of {data} have about {usual:,}. If they are "
                f"whole recordings, add --cut {length}, or use detect. Otherwise, resample them to {length:,} steps."
            )
    inputs.check_outputs([(out, [".csv"]), (confusion, PLOT_SUFFIXES), (plot, PLOT_SUFFIXES)], [model, *files])
    refuse_filled_labels(out)
    if confusion:
        canvas.require_matplotlib()
        if y is None or fitted.prototype_labels_.ndim > 1:
            raise ValueError(f"--confusion needs one true label a series, from {data}, and a model that predicts one.")
    if explain is not None:
        if explain >= len(X):
            raise ValueError(f"--explain {explain}: {data} has the rows 0 to {len(X) - 1:,}.")
        plot_explanation(fitted, X[explain : explain + 1], path=plot)
        note(f"Wrote the explanation of row {explain} to {plot}.")

    labels, explanation = _predict(fitted, X)
    classes = decoded(fitted.classes_)
    if known is not None:
        _note_mismatch(fitted, X, data)
    if y is not None and labels.ndim == 1:
        inputs.doubt_foreign_labels(classes, y, data)
    chances = fitted.predict_proba(X) if probabilities else None
    predictions = None if y is None or labels.ndim > 1 else Predictions.of(labels, y)
    scores = _gather(fitted, predictions)
    shown = labels
    if least is not None:
        typicality = fitted.typicality(X)
        scores |= _gather_rejection(typicality, typicality >= least, labels, y)
        shown, labels = (_without_rejected(labels, typicality >= least, blank) for blank in ("", None))
    columns = {
        "row": np.arange(len(labels)),
        "label": shown,
        **({} if y is None else {"true_label": y}),
        **(explanation or {}),
        **({} if least is None else {"typicality": typicality}),
    }
    if chances is not None:
        columns |= {f"p({label})": chances[:, place] for place, label in enumerate(classes)}
    # Multilabel flags make one cell.
    table = pd.DataFrame(
        {name: cells if cells.ndim == 1 else list(map(str, cells.tolist())) for name, cells in columns.items()}
    )
    whereabouts = origins.columns(np.arange(len(labels))) if origins else {}
    table = table.assign(**whereabouts)
    if out:
        write_text(out, csv_report(table))
        note(f"Wrote {len(table):,} predictions to {out}.")
    if confusion and predictions:
        plot_confusion(confusion, predictions, f"{model.name} on {Path(data).name}")
        note(f"Wrote the confusion matrix to {confusion}.")
    if as_json:
        print_json(
            {
                "labels": labels,
                **scores,
                "classes": classes,
                "probabilities": chances,
                "nearest": explanation,
                **whereabouts,
            }
        )
        return
    if not out:
        print_csv(table)
    _show(scores, len(labels), beside_csv=not out)


def _note_mismatch(model: "Classifier", series: "SeriesSet", source: str) -> None:
    from tsinsight.classification import mismatch

    sample = series[:: -(-len(series) // mismatch.MOST_CHECKED)]
    if any(test(model, sample) for test in (mismatch.is_out_of_range, mismatch.is_too_faint, mismatch.is_atypical)):
        note(f"Note: {mismatch.describe_mismatch(model, sample, source)}")


def _predict(model: "Classifier", X: Any) -> "tuple[NDArray[Any], dict[str, Any] | None]":
    """Label each series and name its nearest prototype, unless the model's labels rest on none."""
    from tsinsight.classification.parts import PartsClassifier
    from tsinsight.data.labels import decoded

    if isinstance(model, PartsClassifier):
        return decoded(model.predict(X)), None
    predicted, distances, places = model.predict_with_nearest(X)
    rows, labels = model.sample_indices_[places], decoded(model.prototype_labels_[places])
    nearest = {"prototype": places, "prototype_row": rows, "prototype_label": labels, "distance": distances}
    return decoded(predicted), nearest


def _gather(model: "Classifier", predictions: "Predictions | None") -> dict[str, Any]:
    from tsinsight.deploy.model_file import model_bytes

    return {
        "accuracy": predictions and predictions.accuracy,
        "balanced_accuracy": predictions and predictions.balanced_accuracy,
        "recalls": predictions and predictions.recalls(),
        "model_bytes": model_bytes(model),
    }


def _gather_rejection(
    typicality: "Floats", is_accepted: "NDArray[np.bool_]", labels: "NDArray[Any]", y: "NDArray[Any] | None"
) -> dict[str, Any]:
    from tsinsight.evaluation.scores import Predictions

    accuracy = None
    if y is not None and labels.ndim == 1 and is_accepted.any():
        accuracy = Predictions.of(labels[is_accepted], y[is_accepted]).accuracy
    return {"typicality": typicality, "rejected": int((~is_accepted).sum()), "accepted_accuracy": accuracy}


def _without_rejected(
    labels: "NDArray[Any]", is_accepted: "NDArray[np.bool_]", blank: str | None
) -> "NDArray[np.object_]":
    """Put `blank` in place of each rejected label, or row of multilabel flags."""
    import numpy as np

    kept = (label if accepted else blank for label, accepted in zip(labels.tolist(), is_accepted, strict=True))
    return np.fromiter(kept, object, len(labels))


def _show(scores: dict[str, Any], count: int, *, beside_csv: bool) -> None:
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
