"""What every reader gives: stretches of steps, laid end to end, each with its label and group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight.data.checks import check_series, settle_gaps
from tsinsight.data.resampling import rate_ratio, resampled, resampling_note
from tsinsight.data.series import Floats, Indices
from tsinsight.io.options import ColumnFinder, ReadOptions
from tsinsight.support.limits import require_memory


class NoValuesError(ValueError):
    """A table holds no column of numbers, as the side files of an export do."""


@dataclass(frozen=True)
class Tags:
    """A text for each stretch, such as its label, and where the texts were found."""

    texts: Sequence[str]
    source: str = ""
    is_inferred: NDArray[np.bool_] | None = None  # for labels that `tsinsight label` wrote

    def take(self, rows: Indices) -> "Tags":
        is_inferred = None if self.is_inferred is None else self.is_inferred[rows]
        return Tags([self.texts[row] for row in rows.tolist()], self.source, is_inferred)


def with_sources(labels: Tags | None, sources: Tags | None) -> Tags | None:
    """Mark the labels whose entry in `label_source` says that they were inferred."""
    return replace(labels, is_inferred=np.array(sources.texts) == "inferred") if labels and sources else labels


@dataclass(frozen=True, eq=False)
class Recordings:
    """A stretch is a whole recording, unless it is about to be cut: then a gap or a new label or group ends one too."""

    steps: Floats  # (all steps, channels), free of missing values
    lengths: Indices
    labels: Tags | None = None
    groups: Tags | None = None
    channel_names: list[str] | None = None
    ids: Sequence[str] | None = None  # by which a file of labels may refer to the stretches
    recording: Indices | None = None  # the number of each stretch's recording, if that is not its own
    starts: Indices | None = None  # each stretch's first step within its recording, if that is not 0
    sample_rate: float | None = None  # in Hz
    notes: list[str] = field(default_factory=list)
    mapped: NDArray[Any] | None = None  # (n, longest, channels) on the disk; `steps` then has no rows

    def __len__(self) -> int:
        return len(self.lengths)

    def recording_numbers(self) -> Indices:
        return np.arange(len(self)) if self.recording is None else self.recording

    def firsts(self) -> list[int]:
        """Give the first stretch of each recording."""
        return np.flatnonzero(np.diff(self.recording_numbers(), prepend=-1)).tolist()

    def first_steps(self) -> Indices:
        return np.zeros(len(self), np.intp) if self.starts is None else self.starts

    def offsets(self) -> Indices:
        return np.cumsum(self.lengths) - self.lengths

    def in_memory(self) -> "Recordings":
        if self.mapped is None:
            return self
        steps = check_series(self.mapped).values[np.arange(self.mapped.shape[1]) < self.lengths[:, None]]
        return replace(self, steps=steps, mapped=None)

    def with_notes(self, earlier: list[str]) -> "Recordings":
        return replace(self, notes=earlier + self.notes)

    def with_channels(self, positions: Sequence[int] | None) -> "Recordings":
        if positions is None or list(positions) == list(range(self.steps.shape[1])):
            return self
        names = self.channel_names and [self.channel_names[position] for position in positions]
        return replace(self, steps=self.steps[:, positions], channel_names=names)

    def _take(self, rows: Indices) -> "Recordings":
        labels, groups = (tags and tags.take(rows) for tags in (self.labels, self.groups))
        taken = replace(self, labels=labels, groups=groups, ids=self.ids and Tags(self.ids).take(rows).texts)
        return replace(taken, recording=self.recording_numbers()[rows], starts=self.first_steps()[rows])

    def only(self, is_kept: NDArray[np.bool_]) -> "Recordings":
        steps = self.steps[np.repeat(is_kept, self.lengths)]
        return replace(self._take(np.flatnonzero(is_kept)), steps=steps, lengths=self.lengths[is_kept])

    def parted_at(self, edges: Indices) -> "Recordings":
        """Begin a new stretch at each of these rows of `steps`."""
        offsets = self.offsets()
        edges = np.union1d(offsets, edges)
        owners = np.searchsorted(offsets, edges, "right") - 1
        starts = self.first_steps()[owners] + edges - offsets[owners]
        return replace(self._take(owners), lengths=np.diff(edges, append=len(self.steps)), starts=starts)

    def at_rate(self, rate: float | None, name: object) -> "Recordings":
        if not (ratio := rate_ratio(self.sample_rate, rate)):
            return self
        require_memory(int(2 * self.steps.nbytes / ratio), f"Resampling {name}")
        parts = [np.concatenate([*resampled([part], ratio)]) for part in np.split(self.steps, self.offsets()[1:])]
        steps, lengths = np.concatenate(parts), np.array(list(map(len, parts)))
        starts = np.ceil(self.first_steps() / ratio).astype(np.intp)
        note = resampling_note(name, self.sample_rate, rate)
        return replace(self, steps=steps, lengths=lengths, starts=starts, sample_rate=rate, notes=[*self.notes, note])


def from_padded(values: Floats, path: Path, missing: str, line_numbers: Sequence[int] | None = None) -> Recordings:
    """Take series that are padded with NaN, (n, longest, channels), once their gaps are settled."""

    def locate(row: int, _position: int) -> str:
        return f"{path}, series {row}" if line_numbers is None else f"{path}, line {line_numbers[row]}, series {row}"

    series = settle_gaps(values, locate, missing == "interpolate")
    if series.shortest == series.longest:
        return Recordings(series.values.reshape(-1, series.channels), series.lengths)
    return Recordings(series.values[np.arange(series.longest) < series.lengths[:, None]], series.lengths)


def _joined_tags(tags: Sequence[Tags | None]) -> Tags | None:
    present = list(filter(None, tags))
    if not all(tags):
        return None
    flags = [np.zeros(len(own.texts), bool) if own.is_inferred is None else own.is_inferred for own in present]
    return Tags([text for own in present for text in own.texts], present[0].source, np.concatenate(flags))


def concatenate(parts: Sequence[Recordings]) -> Recordings:
    """Join the recordings of several files, which have the same channels."""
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
        np.concatenate([part.first_steps() for part in parts]),
    )


SplitReader: TypeAlias = Callable[[], Recordings]


def with_chosen_columns(recordings: Recordings, path: Path, options: ReadOptions) -> Recordings:
    """In a format that has no columns, `columns` chooses among several channels, or else among the steps."""
    if options.columns is None:
        return recordings
    channels, lengths = recordings.steps.shape[1], recordings.lengths
    if channels > 1:
        finder = ColumnFinder(recordings.channel_names, channels, path)
        return recordings.with_channels(finder.several(options.columns, "columns"))
    steps = np.array(ColumnFinder(None, int(lengths.max()), path).several(options.columns, "columns"))
    is_present = steps < lengths[:, None]
    if not is_present.any(axis=1).all():
        raise ValueError(f"{path}: columns={options.columns!r} leaves no step of series {lengths.argmin()}.")
    rows = (recordings.offsets()[:, None] + steps)[is_present]
    return replace(recordings, steps=recordings.steps[rows], lengths=is_present.sum(axis=1))
