"""Recordings become the arrays that users get: padded as they are, or cut into windows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tsinsight.data.checks import check_series
from tsinsight.data.lazy import is_mapped
from tsinsight.data.series import Floats, Indices, to_user_layout
from tsinsight.io.labels import LabelArray, parse_labels
from tsinsight.io.options import ReadOptions
from tsinsight.io.recordings import Recordings
from tsinsight.io.text import list_names
from tsinsight.support.limits import TooLargeError, require_length, require_memory
from tsinsight.support.notes import warn

_STRETCHES = 5  # the groups that are made of a class's only stretch, so that cross-validation has folds


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


@dataclass(frozen=True, eq=False)
class Origins:
    """Where each series lies in what was read, so that a person can look it up."""

    ids: Sequence[str] | None  # of the stretches
    stretches: Indices
    recordings: Indices  # numbered from 0
    starts: Indices | None = None  # for windows, their first step within the recording

    def columns(self, rows: Indices) -> dict[str, object]:
        """For a table of these series."""
        names = [self.ids[self.stretches[row]] if self.ids else str(self.recordings[row]) for row in rows]
        return {"recording": names} if self.starts is None else {"recording": names, "start": self.starts[rows]}


@dataclass(frozen=True, eq=False)
class Content:
    """One split of a dataset."""

    X: Floats  # or a memory map, of any dtype
    y: LabelArray | None
    groups: LabelArray | None = None
    channel_names: list[str] | None = None
    label_source: str = ""
    group_source: str = ""
    has_own_groups: bool = True  # False for those that were made for windows
    origins: Origins | None = None
    sample_rate: float | None = None  # in Hz
    is_inferred: NDArray[np.bool_] | None = None

    def __str__(self) -> str:
        """Such as "140 series of up to 2,618 steps, 6 channels (ax..wz), 7 classes from 'exercise'"."""
        count, longest, channels = np.atleast_3d(self.X).shape
        bound = "up to " if np.isnan(self.X[:, -1]).any() else ""
        parts = [f"{count:,} series of {bound}{_count(longest, 'step', 'steps')}"]
        parts.append(_count(channels, "channel", "channels"))
        if names := self.channel_names:
            parts[-1] += f" ({', '.join(names)})" if len(names) <= 3 else f" ({names[0]}..{names[-1]})"
        if rate := self.sample_rate:
            parts.append(f"{rate:g} Hz" if rate >= 0.1 else f"a step every {1 / rate:,.0f} s")
        labels = self.y
        if labels is not None and labels.dtype.kind == "U" and (labels == "").any():
            labels = labels[labels != ""]
            parts.append(f"{len(labels):,} with a label")
        if labels is None:
            parts.append("no labels")
        for tags, one, many, source in (
            (labels, "class", "classes", self.label_source),
            (self.groups, "group", "groups", self.group_source),
        ):
            if tags is not None:
                parts.append(_count(len(set(tags.tolist())), one, many) + (f" from {source}" if source else ""))
        return ", ".join(parts)


def in_memory(X: Floats) -> Floats:
    """Commands work on a mapped file as it is, but Python's readers give float64."""
    return to_user_layout(check_series(X).values) if is_mapped(X) else X


def _padded(recordings: Recordings, name: object) -> Floats:
    if recordings.mapped is not None:
        return recordings.mapped
    count, longest, channels = len(recordings), int(recordings.lengths.max()), recordings.steps.shape[1]
    is_ragged = count * longest != len(recordings.steps)
    try:
        require_length(longest)
        require_memory(8 * count * longest * channels * is_ragged, "Padding every series to the longest")
    except TooLargeError as error:
        raise TooLargeError(f"{name}: {error} cut=LENGTH cuts recordings into windows.") from None
    if not is_ragged:
        return np.ascontiguousarray(recordings.steps).reshape(count, longest, channels)
    padded = np.full((count, longest, channels), np.nan)
    padded[np.arange(longest) < recordings.lengths[:, None]] = recordings.steps
    return padded


def _count_windows(recordings: Recordings, cut: int, hop: int, name: object) -> Indices:
    lengths = recordings.lengths
    require_length(cut)
    counts = np.maximum(0, (lengths - cut) // hop + 1)
    if not counts.any():
        cause = f"cut={cut} is longer than every stretch of one recording and one label"
        raise ValueError(f"{name}: {cause}; the longest has {lengths.max():,} steps.")
    size = 8 * int(counts.sum()) * (cut * recordings.steps.shape[1] + 6)
    require_memory(size, f"Cutting {name} into {counts.sum():,} windows", "A larger hop=LENGTH gives fewer.")
    if not counts.all():
        texts = recordings.labels.texts if recordings.labels else []
        lost = sorted(set(texts) - {text for text, count in zip(texts, counts, strict=False) if count})
        warn(
            f"{name}: {np.sum(counts == 0):,} of {len(counts):,} stretches are shorter than cut={cut}, and give no "
            f"window.{f' None is left of {list_names(lost)}.' if lost else ''}"
        )
    return counts


def _recording_groups(recordings: Recordings, counts: Indices, owners: Indices, places: Indices) -> tuple[Indices, str]:
    """Windows go by their recording. One that alone holds some class goes by its stretches instead."""
    numbers = recordings.recording_numbers()
    texts = recordings.labels.texts if recordings.labels else [""] * len(recordings)
    used = [(text, number) for text, number, count in zip(texts, numbers.tolist(), counts, strict=True) if count]
    recordings_of, stretches_of = Counter(text for text, _ in set(used)), Counter(text for text, _ in used)
    is_parted = np.isin(numbers, [number for text, number in used if recordings_of[text] == 1])[owners]
    is_sliced = np.array([stretches_of[text] == 1 for text in texts])[owners]
    slices = places * _STRETCHES // counts[owners] * is_sliced
    is_new = (np.diff(numbers[owners]) != 0) | (is_parted[1:] & ((np.diff(owners) != 0) | (np.diff(slices) != 0)))
    return np.cumsum([0, *is_new]), "stretches of the recordings" if is_parted.any() else "the recordings"


def to_content(recordings: Recordings, name: object, options: ReadOptions) -> Content:
    labels, groups = (parse_labels(tags.texts) if tags else None for tags in (recordings.labels, recordings.groups))
    sources = [tags.source if tags else "" for tags in (recordings.labels, recordings.groups)]
    numbers, rate = recordings.recording_numbers(), recordings.sample_rate
    if (cut := options.steps("cut", rate, name)) is None:
        X, owners = _padded(recordings, name), np.arange(len(recordings))
        counts, places = np.ones_like(owners), np.zeros_like(owners)
        origins = Origins(recordings.ids, owners, numbers) if recordings.ids else None
    else:
        hop = min(options.steps("hop", rate, name) or cut, len(recordings.steps))
        counts = _count_windows(recordings, cut, hop, name)
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        origins = Origins(recordings.ids, owners, numbers[owners], recordings.first_steps()[owners] + hop * places)
        windows = sliding_window_view(recordings.steps, cut, axis=0).transpose(0, 2, 1)
        X = np.ascontiguousarray(windows[recordings.offsets()[owners] + hop * places])
        labels, groups = (None if tags is None else tags[owners] for tags in (labels, groups))
    if groups is None and (np.diff(numbers[owners]) == 0).any():
        groups, sources[1] = _recording_groups(recordings, counts, owners, places)
    names, has_own_groups = recordings.channel_names, bool(recordings.groups)
    content = Content(to_user_layout(X), labels, groups, names, sources[0], sources[1], has_own_groups, origins, rate)
    is_inferred = recordings.labels.is_inferred if recordings.labels else None
    return content if is_inferred is None else replace(content, is_inferred=is_inferred[owners])
