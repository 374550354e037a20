"""Find a model's classes in a stream of samples. docs/reference/streams.md describes the rules."""

from collections.abc import Iterable, Iterator
from copy import copy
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
from tsinsight.data.series import Floats, SeriesSet
from tsinsight.streams.events import Event, Occurrences, States, Window
from tsinsight.streams.noise import noise_limits, whiteness_of
from tsinsight.support import progress
from tsinsight.support.arguments import check_count, check_flag
from tsinsight.support.tiles import split

_HOPS_PER_WINDOW, _HOPS_FOR_STATES = 20, 8
_SURENESS_POWER = 4  # a window that is off centre can be typical of the wrong class, but is seldom sure of it
_BATCH_VALUES = 2**19  # in the windows that are classified together


def usual_hop(window: int, states: bool) -> int:
    """An event must be caught near its centre, and a state need not."""
    return max(1, window // (_HOPS_FOR_STATES if states else _HOPS_PER_WINDOW))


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
    """Slide a window of the training length along a stream, and give an event for each occurrence or state.

    Events never overlap, and do not depend on how the stream is cut into calls of `feed`. Memory is constant.

    Parameters
    ----------
    model : a classifier that was fitted on series
    hop : int or None
        Samples from one window to the next. None is a twentieth of the window, or for states an eighth.
    reject : float or str
        A window whose typicality is below this share gives no event. A state keeps its label even so.
    ignore : labels
        Background classes, which give no event.
    states : bool
        The classes last, as walking or a machine's fault does. The events are then smoothed stretches that cover the
        stream, each with the mean typicality of its windows.

    Attributes
    ----------
    window : the median length of the training series; without `states`, every event is so long
    state : the label of the stretch that is still open; None before the first window, and without `states`
    rejected_share : of the windows that were classified in all streams so far, those whose typicality is below `reject`
    hop, channels

    References
    ----------
    Vovk, Gammerman and Shafer, "Algorithmic Learning in a Random World", Springer, 2005: typicality is a conformal
    p-value.

    Page, "Continuous inspection schemes", Biometrika 41, 1954: states change by a cumulative sum.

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
        self,
        model: Classifier,
        hop: int | None = None,
        reject: float | str = 0.05,
        ignore: object = (),
        states: bool = False,
    ) -> None:
        if not isinstance(model, Classifier):
            raise ValueError(f"A Detector needs a fitted classifier of tsinsight, not {type(model).__name__}.")
        if is_multilabel(model.require_fitted()):
            raise ValueError("An event has one label, so a Detector cannot use a multilabel model.")
        self._reject, self.states = check_reject(reject), check_flag(states, "states")
        self._is_ignored = flag_ignored(model.classes_, ignore)
        self._typicality = model.require_typicality()
        self._noise_limits = noise_limits(model)
        self._model = copy(model)  # which no later `fit` can reach
        self._preprocessor, self._channel_names = model.preprocessor_, model.channel_names_
        self._labels = model.classes_.tolist()
        self.channels = len(self._typicality.floors)
        self.window = int(self._typicality.window)
        self.hop = usual_hop(self.window, states) if hop is None else check_count(hop, "hop")
        if self.hop > self.window:
            raise ValueError(f"hop must be at most the window's {self.window} samples, or some would never be seen.")
        self._classified = self._rejected = 0
        self._begin()

    @property
    def state(self) -> Any:
        return self._labels[self._rule.code] if isinstance(self._rule, States) and self._rule.code >= 0 else None

    @property
    def rejected_share(self) -> float:
        return self._rejected / max(1, self._classified)

    def feed(self, samples: ArrayLike) -> list[Event]:
        """Take the next samples, (n, channels) or one sample, and return the events that are now certain.

        An event comes at most three quarters of a window, and a hop, after its end. A stretch comes once the next
        state is certain, mostly a window after the change.
        """
        new = self._check(samples)
        before, events = dict(vars(self), _rule=copy(self._rule)), []
        try:
            with progress.reported_to(None):
                for batch in split(len(new), self.hop * max(1, _BATCH_VALUES // (self.window * self.channels))):
                    events += self._advance(new[batch])
        except BaseException:
            vars(self).update(before)  # the call's events are lost, so its samples must not count as seen
            raise
        return events

    def flush(self) -> list[Event]:
        """End the stream, and return the event or stretch that was still open. A new stream counts from 0."""
        events = self._rule.finish(self._next_start + len(self._held))
        self._begin()
        return events

    def _begin(self) -> None:
        self._held: Floats = np.empty((0, self.channels))  # from the start of the next window on
        self._next_start = 0
        classes = self._labels, self._is_ignored.tolist()
        self._rule = States(self.window, self.hop, *classes) if self.states else Occurrences(self.window, *classes)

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
        held, rule, events = np.concatenate([self._held, new]), self._rule, []
        count = max(0, (len(held) - self.window) // self.hop + 1)
        skipped = min(count, max(0, -((self._next_start - rule.free_from) // self.hop)))
        if skipped < count:
            for window in self._classify(held[skipped * self.hop :], self._next_start + skipped * self.hop):
                events += rule.settle(window.start)
                if window.start >= rule.free_from:
                    events += rule.add(window)
                    self._classified += 1
                    self._rejected += window.is_rejected
        self._held, self._next_start = held[count * self.hop :].copy(), self._next_start + count * self.hop
        return events

    def _classify(self, held: Floats, first: int) -> Iterator[Window]:
        """Give the windows of `held`, which begins with the stream's sample `first`."""
        preprocessor = self._preprocessor
        if not preprocessor.normalize:  # scaling is the same in every window, so each sample takes it once
            held = preprocessor.rescale(SeriesSet(held[None], np.array([len(held)]))).values[0]
        windows = sliding_window_view(held, self.window, axis=0)[:: self.hop]
        count, is_noise = len(windows), np.zeros(len(windows), bool)
        rescaled = SeriesSet(np.ascontiguousarray(windows.transpose(0, 2, 1)), np.full(count, self.window, np.intp))
        if preprocessor.normalize:  # which would blow flat noise up into shapes
            is_noise = (np.ascontiguousarray(windows).std(axis=2) <= self._typicality.floors).all(axis=1)
            rescaled = preprocessor.rescale(rescaled)
        series = preprocessor.differentiate(rescaled)

        is_scored = ~self._is_ignored | self.states
        found = self._model.nonconformity(series, is_scored)
        if self._noise_limits is not None:
            is_noise |= whiteness_of(rescaled) > self._noise_limits[found.codes]
        scores = self._typicality.score(series, found)
        typicality = np.where(is_noise, 0, self._typicality.of_scores(scores))
        is_rejected = (is_noise | (typicality < self._reject)) & is_scored[found.codes]
        doubts = scores / found.confidence**_SURENESS_POWER
        probabilities = self._model.probabilities(series) if self.states else [None] * count
        columns = (column.tolist() for column in (found.codes, typicality, is_rejected, doubts))
        return map(Window, range(first, first + count * self.hop, self.hop), *columns, probabilities)
