from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.io.options import ReadOptions


@reads(without=("labels", "series_column", "group_column", "cut", "hop"))
def detect(
    model: Annotated[Path, Argument(help="A model file, from select --model or save_model.")],
    recording: Annotated[str, Argument(help="A file with a time step a row; - reads standard input as it arrives.")],
    hop: Annotated[
        int | None, Option(min=1, help="Samples from one window to the next.  [default: a twentieth of the window]")
    ] = None,
    reject: Annotated[str, Option(help="Windows whose typicality is below this share give no event.")] = "5%",
    ignore: Annotated[
        list[str] | None, Option(help="Background classes, which give no event; repeated, or joined by commas.")
    ] = None,
    out: Annotated[Path | None, Option(help="Write the events to a .csv file, in place of stdout.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the recording with its events: .png, .pdf or .svg.")] = None,
    jobs: shared.Jobs = -1,
    as_json: shared.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find a model's classes in a continuous recording. Each event is a line of CSV, printed once it is certain."""
    from tsinsight.cli import inputs
    from tsinsight.cli.detect_report import EventReport
    from tsinsight.data.labels import decoded
    from tsinsight.deploy.model_file import read_model
    from tsinsight.io.samples import STANDARD_INPUT, read_samples
    from tsinsight.plotting import canvas
    from tsinsight.streams.detector import Detector

    files = [model] if recording == STANDARD_INPUT else [model, Path(recording)]
    inputs.check_outputs([(out, [".csv"]), (plot, canvas.SUFFIXES)], files)
    if plot:
        canvas.require_matplotlib()
    fitted = read_model(model, jobs)
    known = {str(label) for label in decoded(fitted.classes_)}  # a label may hold a comma itself
    labels = [label for text in ignore or [] for label in ([text] if text in known else shared.parse_list([text]))]
    detector = Detector(fitted, hop, shared.parse_amount(reject), labels)
    state = fitted.__tsinsight_state__
    names, view = state.channel_names, state.prototypes.reference.elastic().view

    blocks = read_samples(recording, reading, detector.channels, names, patience=detector.window)
    report = EventReport(detector, out, plot, as_json)
    try:
        for samples in blocks:
            report.add(detector.feed(samples.T if view.channels_first else samples), samples)
    except KeyboardInterrupt:  # the usual end of a live stream
        report.finish(detector.flush(), recording, names)
        raise
    report.finish(detector.flush(), recording, names)
