"""A recording is drawn with its events."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tsinsight.data.series import Floats
from tsinsight.plotting.canvas import channel_name, panels
from tsinsight.streams.events import Event

_MOST_BINS, _MOST_CHANNELS, _MOST_NAMED = 2**14, 32, 40


class Envelope:
    """An envelope keeps the lows and highs of a recording of any length, in a bounded number of equal bins."""

    def __init__(self, channels: int) -> None:
        self.lows, self.highs = np.full((_MOST_BINS, channels), np.inf), np.full((_MOST_BINS, channels), -np.inf)
        self.count, self.width = 0, 1  # the samples in all, and in a bin

    def add(self, samples: Floats) -> None:
        while self.count + len(samples) > self.width * _MOST_BINS:
            self.width *= 2
            for bins, extreme, empty in ((self.lows, np.minimum, np.inf), (self.highs, np.maximum, -np.inf)):
                bins[: _MOST_BINS // 2], bins[_MOST_BINS // 2 :] = extreme(bins[::2], bins[1::2]), empty
        places = (self.count + np.arange(len(samples))) // self.width
        np.minimum.at(self.lows, places, samples)
        np.maximum.at(self.highs, places, samples)
        self.count += len(samples)

    def line(self, channel: int) -> tuple[Floats, Floats]:
        """Return a line down and up through each bin, which is the recording itself while a bin is one sample."""
        bins = -(-self.count // self.width)
        values = np.column_stack([self.lows[:bins, channel], self.highs[:bins, channel]])
        return np.repeat(np.arange(bins, dtype=float) * self.width, 2), values.ravel()


def plot_events(path: Path, recording: Envelope, events: list[Event], names: Sequence[str], title: str) -> None:
    """Draw a panel for each channel, with a band of its class's colour behind each event."""
    channels = recording.lows.shape[1]
    shown, labels = min(channels, _MOST_CHANNELS), sorted({event.label for event in events})
    with panels(path, shown, 1, (13, 3.0 if shown == 1 else 1.3)) as axes:
        for channel, axis in enumerate(axes):
            axis.plot(*recording.line(channel), color="0.15", linewidth=0.6)
            bands = [
                axis.broken_barh(
                    [(event.start, event.end - event.start) for event in events if event.label == label],
                    (0, 1),
                    transform=axis.get_xaxis_transform(),
                    facecolor=f"C{place}",
                    alpha=0.3,
                )
                for place, label in enumerate(labels)
            ]
            axis.set(ylabel=channel_name(names, channel, channels), xlim=(0, max(1, recording.count)))
            axis.tick_params(labelbottom=channel == shown - 1)
        axes[-1].set_xlabel("sample")
        for event in events if len(events) <= _MOST_NAMED else []:
            place, frame = (event.start + event.end) / 2, axes[0].get_xaxis_transform()
            axes[0].text(place, 1.03, str(event.label), transform=frame, ha="center", rotation=90, fontsize="small")
        figure = axes[0].figure
        if labels:
            counts = [sum(event.label == label for event in events) for label in labels]
            legend = figure.legend(bands, ["class"] * len(labels), loc="outside lower center", ncols=8)
            for text, label, count in zip(legend.get_texts(), labels, counts, strict=True):
                text.set_text(f"{label} ({count:,})")  # given at once, a label such as _idle would be left out
        remark = f"; the first {shown} of {channels} channels" if shown < channels else ""
        figure.suptitle(f"{title}: {len(events):,} event(s){remark}")
