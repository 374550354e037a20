"""`tsinsight detect` feeds a recording to a detector, and reports the events."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_csv, print_json
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import PLOT_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

    from tsinsight.data.series import Floats
    from tsinsight.streams.detector import Detector, Event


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
    from tsinsight.data.labels import decoded
    from tsinsight.deploy.model_file import read_model
    from tsinsight.io.samples import STANDARD_INPUT, read_samples
    from tsinsight.plotting import canvas
    from tsinsight.streams.detector import Detector

    files = [model] if recording == STANDARD_INPUT else [model, Path(recording)]
    inputs.check_outputs([(out, [".csv"]), (plot, PLOT_SUFFIXES)], files)
    if plot:
        canvas.require_matplotlib()
    fitted = read_model(model, jobs)
    known = {str(label) for label in decoded(fitted.classes_)}  # a label may hold a comma itself
    labels = [label for text in ignore or [] for label in ([text] if text in known else shared.parse_list([text]))]
    detector = Detector(fitted, hop, shared.parse_amount(reject), labels)
    names, preprocessor = fitted.channel_names_, fitted.preprocessor_

    blocks = read_samples(recording, reading, detector.channels, names, patience=detector.window)
    report = _EventReport(detector, out, plot, as_json)
    try:
        for samples in blocks:
            report.add(detector.feed(samples.T if preprocessor.channels_first else samples), samples)
    except KeyboardInterrupt:  # the usual end of a live stream
        report.finish(detector.flush(), recording, names)
        raise
    report.finish(detector.flush(), recording, names)


def _table(events: "list[Event]") -> "pd.DataFrame":
    import pandas as pd

    from tsinsight.streams.detector import Event

    return pd.DataFrame(map(asdict, events), columns=[field.name for field in fields(Event)])


class _EventReport:
    """Events are printed as they come. They are kept only for a file, a plot or JSON."""

    def __init__(self, detector: "Detector", out: Path | None, plot: Path | None, as_json: bool) -> None:
        from tsinsight.plotting.events import Envelope

        self._detector, self._out, self._plot, self._as_json = detector, out, plot, as_json
        self._envelope = Envelope(detector.channels)
        self._kept: list[Event] = []
        self._samples = self._events = 0

    def add(self, events: "list[Event]", samples: "Floats | None" = None) -> None:
        from tsinsight.data.labels import decoded

        events = [replace(event, label=decoded([event.label])[0]) for event in events]
        if not self._out and not self._as_json and (events or not self._samples):
            print_csv(_table(events), header=not self._samples)
        if self._out or self._plot or self._as_json:
            self._kept += events
        if self._plot and samples is not None:
            self._envelope.add(samples)
        self._samples += 0 if samples is None else len(samples)
        self._events += len(events)

    def finish(self, last: "list[Event]", source: str, channel_names: Sequence[str]) -> None:
        from tsinsight.io.output import write_text
        from tsinsight.io.samples import STANDARD_INPUT
        from tsinsight.plotting.events import plot_events
        from tsinsight.tables.csv import csv_report

        self.add(last)
        window, hop = self._detector.window, self._detector.hop
        note(f"{self._events:,} event(s) in {self._samples:,} samples, with a window of {window:,} every {hop:,}.")
        if self._samples < window:
            note("Note: the recording is shorter than one window, so nothing could be found.")
        if self._out:
            write_text(self._out, csv_report(_table(self._kept)))
            note(f"Wrote the events to {self._out}.")
        if self._plot:
            title = "Standard input" if source == STANDARD_INPUT else Path(source).name
            plot_events(self._plot, self._envelope, self._kept, channel_names, title)
            note(f"Wrote the plot to {self._plot}.")
        if self._as_json:
            events = [asdict(event) for event in self._kept]
            print_json({"events": events, "samples": self._samples, "window": window, "hop": hop})
