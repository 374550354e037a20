"""What `tsinsight detect` prints and writes."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path

import pandas as pd

from tsinsight.cli.terminal import note, print_csv, print_json
from tsinsight.data.labels import decoded
from tsinsight.data.series import Floats
from tsinsight.io.output import write_text
from tsinsight.io.samples import STANDARD_INPUT
from tsinsight.plotting.events import Envelope, plot_events
from tsinsight.streams.detector import Detector, Event
from tsinsight.tables.csv import csv_report


def _table(events: list[Event]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, events), columns=[field.name for field in fields(Event)])


class EventReport:
    """Events are printed as they come. They are kept only for a file, a plot or JSON."""

    def __init__(self, detector: Detector, out: Path | None, plot: Path | None, as_json: bool) -> None:
        self._detector, self._out, self._plot, self._as_json = detector, out, plot, as_json
        self._envelope = Envelope(detector.channels)
        self._kept: list[Event] = []
        self._samples = self._events = 0

    def add(self, events: list[Event], samples: Floats | None = None) -> None:
        events = [replace(event, label=decoded([event.label])[0]) for event in events]
        if not self._out and not self._as_json and (events or not self._samples):
            print_csv(_table(events), header=not self._samples)
        if self._out or self._plot or self._as_json:
            self._kept += events
        if self._plot and samples is not None:
            self._envelope.add(samples)
        self._samples += 0 if samples is None else len(samples)
        self._events += len(events)

    def finish(self, last: list[Event], source: str, channel_names: Sequence[str]) -> None:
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
