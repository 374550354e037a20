"""`tsinsight detect` feeds a recording to a detector, and reports the events."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_csv, print_json
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import PLOT_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

    from tsinsight.classification.base import Classifier
    from tsinsight.data.series import Floats, SeriesSet
    from tsinsight.io.samples import Annotations
    from tsinsight.streams.detector import Detector
    from tsinsight.streams.events import Event

_FEW_REPEATS = 10
_EARLY_WINDOWS = 20  # a live stream may never end, so its range is also checked after so many


@reads(without=("labels", "series_column", "group_column", "channel_column", "transpose", "pattern", "cut", "hop"))
def detect(
    model: Annotated[Path, Argument(help="A model file, from train, select --model or save_model.")],
    recording: Annotated[str, Argument(help="A file with a time step a row; - reads standard input as it arrives.")],
    states: Annotated[
        bool, Option("--states", help="The classes last, as walking does: give stretches that cover the recording.")
    ] = False,
    hop: Annotated[
        int | None,
        Option(min=1, help="Samples from one window to the next.  [default: window / 20, or window / 8 for states]"),
    ] = None,
    reject: Annotated[str, Option(help="Windows whose typicality is below this share give no event.")] = "5%",
    ignore: Annotated[
        list[str] | None, Option(help="Background classes, which give no event; repeated, or joined by commas.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write the events to a .csv file as they come, in place of stdout.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the recording with its events: .png, .pdf or .svg.")] = None,
    jobs: shared.Jobs = -1,
    as_json: shared.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find a model's classes in a continuous recording. Each event is a line of CSV, printed once it is certain.

    If the recording has a column of labels, the events are scored against them.
    """
    from tsinsight.cli import inputs
    from tsinsight.cli.outputs import refuse_filled_labels
    from tsinsight.data.labels import decoded
    from tsinsight.deploy.model_file import read_model
    from tsinsight.io.samples import STANDARD_INPUT, Annotations, plain_label, read_samples
    from tsinsight.plotting import canvas
    from tsinsight.streams.detector import Detector, flag_ignored

    files = [model] if recording == STANDARD_INPUT else [model, Path(recording)]
    inputs.check_outputs([(out, [".csv"]), (plot, PLOT_SUFFIXES)], files)
    refuse_filled_labels(out)
    if out and (recording == STANDARD_INPUT or not Path(recording).expanduser().is_file()):
        _refuse_other_than_events(out.expanduser())
    if plot:
        canvas.require_matplotlib()
    fitted = read_model(model, jobs)
    known = {str(label) for label in decoded(fitted.classes_)}  # a label may hold a comma itself
    labels = [label for text in ignore or [] for label in ([text] if text in known else shared.parse_list([text]))]
    detector = Detector(fitted, hop, shared.parse_amount(reject), labels, states)
    names, preprocessor = fitted.channel_names_, fitted.preprocessor_
    sought = {plain_label(label) for label in decoded(fitted.classes_[~flag_ignored(fitted.classes_, labels)])}

    noted = Annotations()
    blocks = read_samples(recording, reading, detector.channels, names, detector.window, fitted.sample_rate_, noted)
    report = _EventReport(detector, out, plot, as_json, noted, sought)
    check = _MismatchCheck(fitted, detector.window, "the stream" if recording == STANDARD_INPUT else recording)
    try:
        with _terminate_as_interrupt():
            for samples in blocks:
                if samples is None:
                    report.add_break(detector.flush())
                    continue
                report.add(detector.feed(samples.T if preprocessor.channels_first else samples), samples)
                check.add(samples)
    except (KeyboardInterrupt, ValueError, OSError):  # a live stream cannot be replayed, so what was found is kept
        if report.samples:
            report.finish(detector.flush(), recording, names)
            check.finish(report.events > 0 and not states)
        raise
    report.finish(detector.flush(), recording, names)
    check.finish(report.events > 0 and not states)


def _refuse_other_than_events(out: Path) -> None:
    """Nothing tells which file a pipe comes from, and it may be this one."""
    if out.is_file():
        with out.open("rb") as stream:
            start = stream.read(100)
        if start and not start.startswith(",".join(_table([]).columns).encode()):
            raise ValueError(f"{out} holds no events, and may be the input, which would be lost. Choose another name.")


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """A service manager ends a live stream with SIGTERM, as a user does with Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class _MismatchCheck:
    """This keeps some evenly spaced windows of the stream, and says once if they are unlike the training set."""

    def __init__(self, model: "Classifier", window: int, source: str) -> None:
        self._model, self._window, self._source = model, window, source
        self._rest: Floats | None = None
        self._windows: list[Floats] = []
        self._seen, self._stride, self._is_said = 0, 1, False

    def add(self, samples: "Floats") -> None:
        import numpy as np

        from tsinsight.classification import mismatch

        held = samples if self._rest is None else np.concatenate([self._rest, samples])
        whole = len(held) - len(held) % self._window
        for start in range(0, whole, self._window):
            if self._seen % self._stride == 0:
                self._windows.append(held[start : start + self._window].copy())
            self._seen += 1
            if len(self._windows) > mismatch.MOST_CHECKED:
                self._windows, self._stride = self._windows[::2], 2 * self._stride
            if self._seen == _EARLY_WINDOWS:
                self._say_if(mismatch.is_out_of_range)
        self._rest = held[whole:].copy()

    def finish(self, has_events: bool) -> None:
        from tsinsight.classification import mismatch

        self._say_if(mismatch.is_out_of_range)
        self._say_if(mismatch.is_too_faint)
        if not has_events:  # most windows of a sound stream are rejected too, since they lie between its events
            self._say_if(mismatch.is_atypical)

    def _say_if(self, test: "Callable[[Classifier, SeriesSet], bool]") -> None:
        from tsinsight.classification.mismatch import describe_mismatch
        from tsinsight.data.checks import check_series

        if self._windows and not self._is_said and test(self._model, series := check_series(self._windows)):
            note(f"Note: {describe_mismatch(self._model, series, self._source)}")
            self._is_said = True


def _table(events: "list[Event]") -> "pd.DataFrame":
    import pandas as pd

    from tsinsight.streams.events import Event

    return pd.DataFrame(map(asdict, events), columns=[field.name for field in fields(Event)])


class _EventReport:
    """Events are printed or written as they come. They are kept only for a plot, JSON or a score."""

    def __init__(
        self,
        detector: "Detector",
        out: Path | None,
        plot: Path | None,
        as_json: bool,
        annotations: "Annotations",
        sought: set[str],
    ) -> None:
        from tsinsight.plotting.events import Envelope

        self._detector, self._out, self._plot, self._as_json = detector, out, plot, as_json
        self._annotations, self._sought = annotations, sought
        self._envelope = Envelope(detector.channels)
        self._kept: list[Event] = []
        self.samples = self.events = self._repeats = 0
        self._last: Event | None = None
        self._first = 0  # the sample after the last break, from which the detector counts

    def add(self, events: "list[Event]", samples: "Floats | None" = None) -> None:
        from tsinsight.data.labels import decoded
        from tsinsight.tables.csv import csv_report

        events = [replace(event, start=event.start + self._first, end=event.end + self._first) for event in events]
        events, is_first = [replace(event, label=decoded([event.label])[0]) for event in events], not self.samples
        if self._out and (events or is_first):
            with self._out.expanduser().open("w" if is_first else "a", encoding="utf-8", newline="") as stream:
                stream.write(csv_report(_table(events), header=is_first))
        elif not self._as_json and (events or is_first):
            print_csv(_table(events), header=is_first)
        if self._plot or self._as_json or self._annotations.has_labels:
            self._kept += events
        if self._plot and samples is not None:
            self._envelope.add(samples)
        self.samples += 0 if samples is None else len(samples)
        self.events += len(events)
        for event in events:
            if self._last and self._last.label == event.label and event.start - self._last.end < self._detector.window:
                self._repeats += 1
            self._last = event

    def add_break(self, last: "list[Event]") -> None:
        if self.samples:
            self.add(last)
            self._first = self.samples

    def finish(self, last: "list[Event]", source: str, channel_names: Sequence[str]) -> None:
        from tsinsight.io.samples import STANDARD_INPUT
        from tsinsight.plotting.events import plot_events

        self.add(last)
        window, hop = self._detector.window, self._detector.hop
        kind, rejected = "stretch(es)" if self._detector.states else "event(s)", self._detector.rejected_share
        note(f"{self.events:,} {kind} in {self.samples:,} samples, with a window of {window:,} every {hop:,}.")
        if self._detector.states:
            note(f"{rejected:.1%} of the windows were unlike their class, and kept their label.")
        else:
            note(f"{rejected:.1%} of the windows were rejected as unlike their class.")
            if rejected > 0.5 and not self.events:
                note("If the classes last, --states labels such windows too. So does --reject 0.")
            elif self._repeats > max(_FEW_REPEATS, self.events / 2):
                note("Most events go on from one of the same class. If the classes last, --states joins them.")
            elif rejected > 0.5:
                note("That is usual where most windows lie between events.")
        if score := self._score():
            note(_describe_score(score))
        if self.samples < window:
            note("Note: the recording is shorter than one window, so nothing could be found.")
        if self._out:
            note(f"Wrote the events to {self._out}.")
        if self._plot:
            title = "Standard input" if source == STANDARD_INPUT else Path(source).name
            plot_events(self._plot, self._envelope, self._kept, channel_names, title)
            note(f"Wrote the plot to {self._plot}.")
        if self._as_json:
            events = [asdict(event) for event in self._kept]
            summary = {"samples": self.samples, "window": window, "hop": hop, "rejected_share": rejected}
            print_json({"events": events, **summary, "score": score})

    def _score(self) -> dict[str, Any] | None:
        from tsinsight.io.samples import plain_label
        from tsinsight.streams.scoring import score_events, score_states

        truth, rate = self._annotations.stretches, self._annotations.sample_rate
        if not truth:
            return None
        events = [replace(event, label=plain_label(event.label)) for event in self._kept]
        if self._detector.states:
            return score_states(events, truth, self._sought)
        return score_events(events, truth, self._sought, rate and self.samples / rate)


def _describe_score(score: dict[str, Any]) -> str:
    def share(key: str) -> str:
        return "undefined" if score[key] is None else f"{score[key]:.1%}"

    opening = f"The log's labels have {score['labelled_stretches']:,} stretch(es) of the classes sought."
    if "share_of_time" in score:
        return f"{opening} The share of their time that is labelled rightly is {share('share_of_time')}."
    hourly = score["false_alarms_per_hour"]
    alarms = f"{score['false_alarms']:,} false alarm(s)" + ("" if hourly is None else f", or {hourly:,.1f} an hour")
    return f"{opening} Precision {share('precision')}, recall {share('recall')}; {alarms}."
