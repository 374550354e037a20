"""What every reader gives: stretches of steps, laid end to end, each with its label and group."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tsinsight.data.checks import settle_gaps
from tsinsight.data.series import Floats, Indices
from tsinsight.support.limits import require_memory


@dataclass(frozen=True)
class Tags:
    """A text for each stretch, such as its label, and where the texts were found."""

    texts: Sequence[str]
    source: str = ""


@dataclass(frozen=True, eq=False)
class Recordings:
    """A stretch is a whole recording, unless it is about to be cut: then a change of label or group ends one too."""

    steps: Floats  # (all steps, channels), free of gaps
    lengths: Indices
    labels: Tags | None = None
    groups: Tags | None = None
    channel_names: list[str] | None = None
    ids: Sequence[str] | None = None  # by which a file of labels may refer to the stretches
    recording: Indices | None = None  # the number of each stretch's recording, if that is not its own
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lengths)

    def recording_numbers(self) -> Indices:
        return np.arange(len(self)) if self.recording is None else self.recording

    def with_notes(self, earlier: list[str]) -> "Recordings":
        return replace(self, notes=earlier + self.notes)

    def with_channels(self, positions: Sequence[int]) -> "Recordings":
        if list(positions) == list(range(self.steps.shape[1])):
            return self
        names = self.channel_names and [self.channel_names[position] for position in positions]
        return replace(self, steps=self.steps[:, positions], channel_names=names)


def from_padded(values: Floats, path: Path, missing: str, line_numbers: Sequence[int] | None = None) -> Recordings:
    """Series that are padded with NaN, (n, longest, channels), once their gaps are settled."""

    def locate(row: int, _position: int) -> str:
        return f"{path}, series {row}" if line_numbers is None else f"{path}, line {line_numbers[row]}, series {row}"

    series = settle_gaps(values, locate, missing == "interpolate")
    if series.shortest == series.longest:
        return Recordings(series.values.reshape(-1, series.channels), series.lengths)
    return Recordings(series.values[np.arange(series.longest) < series.lengths[:, None]], series.lengths)


def _joined_tags(tags: Sequence[Tags | None]) -> Tags | None:
    present = [some for some in tags if some is not None]
    if len(present) < len(tags):
        return None
    return Tags([text for some in present for text in some.texts], present[0].source)


def concatenate(parts: Sequence[Recordings]) -> Recordings:
    """The recordings of several files, which have the same channels."""
    require_memory(sum(part.steps.nbytes for part in parts), "Joining the recordings")
    numbers = [part.recording_numbers() for part in parts]
    firsts = np.cumsum([0, *(own.max() + 1 for own in numbers[:-1])])
    return Recordings(
        np.concatenate([part.steps for part in parts]),
        np.concatenate([part.lengths for part in parts]),
        _joined_tags([part.labels for part in parts]),
        _joined_tags([part.groups for part in parts]),
        parts[0].channel_names,
        [name for part in parts for name in part.ids or [""] * len(part)],
        np.concatenate([own + first for own, first in zip(numbers, firsts, strict=True)]),
    )
