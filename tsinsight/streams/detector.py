"""Find a model's classes in a stream of samples. docs/reference/streams.md describes the rule."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from tsinsight.classification.base import Classifier
from tsinsight.classification.centrality import is_multilabel
from tsinsight.classification.typicality import check_reject
from tsinsight.data.containers import as_floats
from tsinsight.data.frames import channel_names_of, in_channel_order, is_frame
from tsinsight.data.labels import decoded, name_classes
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.support import progress
from tsinsight.support.arguments import check_count
from tsinsight.support.tiles import split

_HOPS_PER_WINDOW = 20
_SURENESS_POWER = 4  # a window that is off centre can be typical of the wrong class, but is seldom sure of it
_BATCH_VALUES = 2**19  # in the windows that are classified together


@dataclass(frozen=True)
class Event:
    """The samples from `start` to before `end`, counted from the stream's first, are one of the class `label`."""

    start: int
    end: int
    label: Any
    typicality: float


def flag_ignored(classes: NDArray[Any], ignore: object) -> NDArray[np.bool_]:
    """Flag the classes in `ignore`: a label or several, which may spell numbers as text, as a command line does."""
    is_several = isinstance(ignore, Iterable) and not isinstance(ignore, str | bytes)
    labels = list(ignore) if isinstance(ignore, Iterable) and is_several else [] if ignore is None else [ignore]
    known, flags = decoded(classes).tolist(), np.zeros(len(classes), bool)
    for label in labels:
        wanted = decoded([label])[0]
        is_it = [wanted == name or str(wanted) in (str(name), _as_whole(name)) for name in known]
        if not any(is_it):
            raise ValueError(f"Cannot ignore {str(wanted)!r}: the model's classes are {name_classes(classes)}.")
        flags |= is_it
    if flags.all():
        raise ValueError("Every class is ignored, so there could be no event.")
    return flags


def _as_whole(name: object) -> str | None:
    return str(int(name)) if isinstance(name, float) else None


class Detector:
    """Slide a window of the training length along a stream, and give one event for each occurrence of a class.

    Events never overlap, and do not depend on how the stream is cut into calls of `feed`. Memory is constant.

    Parameters
    ----------
    model : a classifier that was fitted on series
    hop : int or None
        Samples from one window to the next. None is a twentieth of the window.
    reject : float or str
        A window whose typicality is below this share gives no event.
    ignore : labels
        Background classes, which give no event.

    Attributes
    ----------
    window : the length of every event, which is the median length of the training series
    hop, channels

    References
    ----------
    Vovk, Gammerman and Shafer, "Algorithmic Learning in a Random World", Springer, 2005: typicality is a conformal
    p-value.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import numpy as np
    >>> data = ts.load_dataset("Trace")
    >>> detector = ts.Detector(ts.NeighborsClassifier().fit(data.X_train, data.y_train), hop=5)
    >>> samples = np.concatenate([np.full(300, 9), data.X_train[0], np.full(300, 9)])
    >>> [(event.start, event.end) for event in detector.feed(samples) + detector.flush()]
    [(300, 575)]
    """

    def __init__(
        self, model: Classifier, hop: int | None = None, reject: float | str = 0.05, ignore: object = ()
    ) -> None:
        if not isinstance(model, Classifier):
            raise ValueError(f"A Detector needs a fitted classifier of tsinsight, not {type(model).__name__}.")
        if is_multilabel(model.require_fitted()):
            raise ValueError("An event has one label, so a Detector cannot use a multilabel model.")
        self._reject = check_reject(reject)
        self._is_ignored = flag_ignored(model.classes_, ignore)
        self._typicality = model.require_typicality()
        self._model = copy(model)  # which no later `fit` can reach
        self._preprocessor, self._channel_names = model.preprocessor_, model.channel_names_
        self._labels = model.classes_.tolist()
        self.channels = len(self._typicality.floors)
        self.window = int(self._typicality.window)
        self.hop = max(1, self.window // _HOPS_PER_WINDOW) if hop is None else check_count(hop, "hop")
        if self.hop > self.window:
            raise ValueError(f"hop must be at most the window's {self.window} samples, or some would never be seen.")
        self._begin()

    def feed(self, samples: ArrayLike) -> list[Event]:
        """Take the next samples, (n, channels) or one sample, and return the events that are now certain.

        An event comes at most three quarters of a window, and a hop, after its end.
        """
        new = self._check(samples)
        before, events = dict(vars(self)), []
        try:
            with progress.reported_to(None):
                for batch in split(len(new), self.hop * max(1, _BATCH_VALUES // (self.window * self.channels))):
                    events += self._advance(new[batch])
        except BaseException:
            vars(self).update(before)  # the call's events are lost, so its samples must not count as seen
            raise
        return events

    def flush(self) -> list[Event]:
        """End the stream, and return the event that was still waiting for a better window. A new one counts from 0."""
        events = [] if self._pending is None else [self._pending]
        self._begin()
        return events

    def _begin(self) -> None:
        self._held: Floats = np.empty((0, self.channels))  # from the start of the next window on
        self._next_start = self._free_from = 0
        self._pending: Event | None = None
        self._pending_doubt = np.inf

    def _check(self, samples: Any) -> Floats:
        if is_frame(samples):
            frames: Any = in_channel_order([samples], self._channel_names)
            samples = frames[0][channel_names_of(frames) or frames[0].columns]
        elif self._preprocessor.channels_first and np.ndim(samples) == 2:
            samples = np.transpose(samples)
        values = as_floats(samples, "samples") if np.size(samples) else np.empty((0, self.channels))
        if values.ndim < 2 and self.channels in (1, values.size):
            values = values.reshape(-1, self.channels)
        if values.ndim != 2 or values.shape[1] != self.channels:
            wanted = f"({self.channels}, n)" if self._preprocessor.channels_first else f"(n, {self.channels})"
            raise ValueError(
                f"The model has {self.channels} channel(s), so samples must have the shape {wanted}, "
                f"not {np.shape(samples)[:: -1 if self._preprocessor.channels_first else 1]}."
            )
        if not np.isfinite(values).all():
            place = self._next_start + len(self._held) + int(np.isfinite(values).all(axis=1).argmin())
            raise ValueError(f"Sample {place} of the stream (counted from 0) is missing (NaN) or infinite.")
        return values

    def _advance(self, new: Floats) -> list[Event]:
        held, events = np.concatenate([self._held, new]), []
        count = max(0, (len(held) - self.window) // self.hop + 1)
        if count:
            starts = self._next_start + self.hop * np.arange(count)
            for place, code, doubt, typicality in zip(*self._accepted(held, starts), strict=True):
                start = int(starts[place])
                events += self._settle(start)
                if start >= self._free_from and (self._pending is None or doubt < self._pending_doubt):
                    self._pending = Event(start, start + self.window, self._labels[code], float(typicality))
                    self._pending_doubt = doubt
            events += self._settle(int(starts[-1]))
        self._held, self._next_start = held[count * self.hop :].copy(), self._next_start + count * self.hop
        return events

    def _accepted(self, held: Floats, starts: Indices) -> tuple[Indices, Indices, Floats, Floats]:
        """Return the places of the windows that could be events, with their classes, doubts and typicality."""
        preprocessor, is_open = self._preprocessor, starts >= self._free_from
        if not preprocessor.normalize:  # scaling is the same in every window, so each sample takes it once
            held = preprocessor.rescale(SeriesSet(held[None], np.array([len(held)]))).values[0]
        windows = sliding_window_view(held, self.window, axis=0)[:: self.hop].transpose(0, 2, 1)
        if preprocessor.normalize:  # which would blow flat noise up into shapes
            deviations = np.ascontiguousarray(windows.transpose(0, 2, 1)).std(axis=2)
            is_open &= (deviations > self._typicality.floors).any(axis=1)
        places = np.flatnonzero(is_open)
        if not len(places):
            return places, places, np.empty(0), np.empty(0)
        series = SeriesSet(np.ascontiguousarray(windows[places]), np.full(len(places), self.window, np.intp))
        series = preprocessor.apply(series) if preprocessor.normalize else preprocessor.differentiate(series)
        found = self._model.nonconformity(series, ~self._is_ignored)
        codes, scores = found.codes, self._typicality.score(series, found)
        typicality = self._typicality.of_scores(scores)
        kept = (typicality >= self._reject) & ~self._is_ignored[codes]
        doubts = scores / found.confidence**_SURENESS_POWER
        return places[kept], codes[kept], doubts[kept], typicality[kept]

    def _settle(self, start: int) -> list[Event]:
        """Release the pending event, once the window at `start` shares too little with it to be the same one."""
        event = self._pending
        if event is None or 4 * (start - event.start) <= 3 * self.window:
            return []
        self._pending, self._free_from = None, event.end
        return [event]
