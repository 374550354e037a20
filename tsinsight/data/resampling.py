"""Brings a recording, whole or as it arrives, to another sampling rate."""

from collections.abc import Iterable, Iterator

import numpy as np

from tsinsight.data.series import Floats

_SAME_RATE = 0.05  # the clocks of two sensors of one make differ by a few percent


def rate_ratio(found: float | None, wanted: float | None) -> float | None:
    """Give the steps at the `found` rate that make one at the `wanted` rate, or None if nothing needs resampling."""
    return found / wanted if found and wanted and abs(found / wanted - 1) > _SAME_RATE else None


def resampling_note(name: object, found: float | None, wanted: float | None) -> str:
    return f"{name} is resampled from {found:g} Hz to {wanted:g} Hz, the rate of the training data."


def resampled(blocks: Iterable[Floats], ratio: float) -> Iterator[Floats]:
    """Give a step for every `ratio` steps of one recording, by a low-pass filter and linear interpolation."""
    from scipy.ndimage import convolve1d

    reach = int(6 * ratio) if ratio > 1 else 0
    taps = np.sinc(np.arange(-reach, reach + 1) / ratio) * np.hamming(2 * reach + 1)
    held, first, done = None, 0, 0  # the steps from `first` on, and the count of those given

    def until(steps: Floats, last: int) -> Floats:
        places = np.arange(done, np.floor(last / ratio + 1e-9) + 1) * ratio - first
        smooth = convolve1d(steps, taps / taps.sum(), axis=0, mode="nearest")
        return np.column_stack([np.interp(places, np.arange(len(steps)), channel) for channel in smooth.T])

    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        if len(ready := until(held, first + len(held) - 1 - reach)):
            yield ready
            done += len(ready)
            dropped = min(len(held) - 1, max(0, int(done * ratio) - reach - first))
            held, first = held[dropped:], first + dropped
    if held is not None and len(rest := until(held, first + len(held) - 1)):
        yield rest
