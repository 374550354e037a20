"""The features of the parts for one series, plainly and in float64, on SciPy's filter and NumPy's FFT."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d


def spectrogram(values, length):
    """Return the (frames, bands) of a standardised channel, in a model of this length."""
    size = int(np.clip(2 ** round(np.log2(length / 12)), 8, 256))
    frames, values = 2 * length // size - 1, np.pad(values, (0, max(0, size - len(values))), "edge")
    edges = sorted({round(size / 2 * (8 ** (band / 20) - 1) / 7) for band in range(21)})
    rows = []
    for number in range(frames):
        frame = values[number * (len(values) - size) // (frames - 1) :][:size]
        power = np.abs(np.fft.rfft((frame - frame.mean()) * np.hanning(2 * size + 1)[1::2])[1:]) ** 2 / size
        rows.append([(power[low:high].mean() + 1e-5) ** (1 / 16) for low, high in pairwise(edges)])
    return np.array(rows)


def view(parts, series, number):
    channel, band, kind, width = parts.views[number]
    mean, deviation = parts.levels[channel]
    values = (series[~np.isnan(series[:, 0]), channel] - mean) / deviation
    if band:
        values = spectrogram(values, parts.length)[:, band - 1] - parts.band_means[channel, band - 1]
    else:
        values = np.interp(np.linspace(0, len(values) - 1, parts.length), np.arange(len(values)), values)
    if kind == 3:
        size = 2 ** int(np.ceil(np.log2(parts.length)))
        return parts.gains[number] * np.sqrt(np.abs(np.fft.rfft(values - values.mean(), size)))[1:]
    values = uniform_filter1d(values, width, mode="nearest")
    for _ in range(kind):
        values = values[width:] - values[:-width]
    return parts.gains[number] * values


def window(points, middle, width):
    steps = middle + width * np.arange(-4, 5)
    return np.array([points[step] if 0 <= step < len(points) else 0.0 for step in steps])


def shapelet_features(windows, shapelet):
    shape = shapelet - shapelet.mean()
    shape /= np.linalg.norm(shape) or 1
    centred = windows - windows.mean(axis=1, keepdims=True)
    products = centred @ shape
    correlations = np.maximum(products / np.sqrt((centred**2).sum(axis=1) + 0.009), 0)
    distance, product = np.linalg.norm(windows - shapelet, axis=1).min(), products.max()
    return [
        np.sqrt(1 - correlations.max()),
        np.sqrt((correlations**4).mean()),
        distance / (3 + distance),
        product / (3 + abs(product)),
    ]


def features(parts, series):
    """`series` is (length, channels)."""
    views = [view(parts, series, number) for number in range(len(parts.views))]
    windows = [
        np.array([window(points, middle, width) for middle in range(0, len(points), max(1, width // 3))])
        for points, width in zip(views, parts.views[:, 3], strict=True)
    ]
    found = []
    for (number, _, _), shapelet in zip(parts.shapelets, parts.shapelet_values, strict=True):
        found += shapelet_features(windows[number], shapelet.astype(float))
    for (number, _, start, stop, rank), (value, sharpness) in zip(parts.quantiles, parts.quantile_targets, strict=True):
        found.append(1 / (1 + sharpness * abs(np.sort(views[number][start:stop])[rank] - value)))
    return np.array(found)


def logits(model, series):
    found = features(model.parts_, series)
    total = found @ model.coef_ + model.intercept_
    if (similarities := model.similarities_) is not None:
        components = found @ similarities.axes - similarities.offsets
        cosines = similarities.vectors @ components / np.linalg.norm(components)
        total += ((1 + cosines) / 2) ** 4 @ similarities.coef
    return total
