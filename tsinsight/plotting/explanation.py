"""This draws why a series got its label."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tsinsight.classification.base import Classifier
from tsinsight.classification.evidence import evidence_for
from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.frames import in_channel_order, is_frame
from tsinsight.data.labels import decoded
from tsinsight.data.series import SeriesSet
from tsinsight.elastic.paths import pair_paths
from tsinsight.io.output import check_output
from tsinsight.neighbors.elastic import ElasticIndex
from tsinsight.neighbors.reduction import without_reduction
from tsinsight.plotting.canvas import channel_name, panels, require_matplotlib
from tsinsight.support.arguments import PLOT_SUFFIXES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CHANNELS, _MOST_LINKS = 64, 60
_MARKED_SHARE = 0.2  # of the steps of all channels


def plot_explanation(model: Classifier, x: object, *, path: str | os.PathLike[str] | None = None) -> "Figure":
    """Draw why one series, (length[, channels]), gets its label, and return the matplotlib figure.

    Each channel is shown aligned to the nearest prototype or, for a `PartsClassifier`, with the stretches that weighed
    most for the answer. `path` also saves it, as .png, .pdf or .svg.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> model = ts.NeighborsClassifier(selector=ts.Insight(8)).fit(data.X_train, data.y_train)
    >>> figure = ts.plot_explanation(model, data.X_test[0], path="why.svg")
    """
    require_matplotlib()
    if not isinstance(model, Classifier):
        raise ValueError(f"An explanation needs a fitted classifier of tsinsight, not {type(model).__name__}.")
    if (shape := model.require_fitted().shape_) is None:
        raise ValueError("An explanation draws series, but this model was fitted on a precomputed matrix.")
    file = None if path is None else check_output(path, suffixes=PLOT_SUFFIXES)
    series = _one_series(model, x, shape.channels)
    if isinstance(model, PartsClassifier):
        return _draw_evidence(model, series, file)
    return _draw_alignment(model, series, file)


def _one_series(model: Classifier, x: Any, channels: int) -> SeriesSet:
    shape = (0, 0, 0) if isinstance(x, SeriesSet) else np.shape(x)
    is_set = len(shape) == 3 or (len(shape) == 2 and channels == 1 and shape[1] > 1 and not model.channel_names_)
    X = x if is_set else [x] if is_frame(x) else np.asarray(x)[None]
    series = model.preprocessor_.read(in_channel_order(X, model.channel_names_), "x", channels=channels)
    if len(series) != 1:
        raise ValueError(f"An explanation is of one series, but x holds {len(series):,}. Pass X[row].")
    return series[:1]


def _answer(model: Classifier, series: SeriesSet) -> str:
    answer = f"Predicted: {decoded(model.predict(series))[0]}"
    if not model.why_no_typicality():
        answer += f", with typicality {model.typicality(series)[0]:.2g}"
    shown = f"; the first {_MOST_CHANNELS} of {series.channels} channels" if series.channels > _MOST_CHANNELS else ""
    return answer + shown


def _draw_alignment(model: Classifier, series: SeriesSet, file: Path | None) -> "Figure":
    from matplotlib.collections import LineCollection

    index, shown = without_reduction(model.index_), min(series.channels, _MOST_CHANNELS)
    distances, places = model.nearest_prototype(series)
    pair, preprocessor = (series, index.series[places]), index.preprocessor
    if isinstance(index, ElasticIndex):
        paths, verb = pair_paths(index.alignment, *map(preprocessor.apply, pair)), "warped"
    else:  # the parts see both stretched to one length
        ends = [one.longest - 1 for one in pair]
        paths, verb = [np.linspace([0, 0], ends, max(ends) + 1).round().astype(np.intp)] * shown, "stretched"
    x, y = ((preprocessor.rescale(one) if preprocessor.normalize else one).values[0] for one in pair)

    with panels(file, 2 * shown, 2, (5.5, 3.2 if shown == 1 else 1.6)) as axes:
        for channel, (apart, together) in enumerate(zip(axes[::2], axes[1::2], strict=True)):
            own, other = x[:, channel], y[:, channel]
            steps, matches = (paths[channel] + preprocessor.derivative).T  # a derivative lacks the first step
            lowered = other - other.max() + own.min() - 0.1 * (max(np.ptp(own), np.ptp(other)) or 1)
            links = np.stack([steps, own[steps], matches, lowered[matches]], axis=1).reshape(-1, 2, 2)
            drawn = list(links[:: -(-len(links) // _MOST_LINKS)])
            apart.add_collection(LineCollection(drawn, color="0.75", linewidth=0.5))
            apart.plot(own, color="0.1", linewidth=1.2)
            apart.plot(lowered, color="C1", linewidth=1.2)
            apart.set(ylabel=channel_name(model.channel_names_, channel, series.channels), yticks=[])
            together.plot(own, color="0.1", linewidth=1.2, label="series")
            together.plot(steps, other[matches], color="C1", linewidth=1.2, label="prototype")
        axes[0].set_title("The steps that are matched")
        axes[1].set_title(
            f"The prototype, {verb} onto the series" + (" (both normalised)" if preprocessor.normalize else "")
        )
        for axis in axes[-2:]:
            axis.set_xlabel("step")
        figure, row = axes[0].figure, int(model.sample_indices_[places[0]])
        figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        origin = f"class {decoded(model.prototype_labels_[places])[0]}" + (f", training row {row}" if row >= 0 else "")
        figure.suptitle(
            f"{_answer(model, series)}\nNearest prototype: {places[0]} ({origin}), at distance {distances[0]:.4g}"
        )
    return figure


def _draw_evidence(model: PartsClassifier, series: SeriesSet, file: Path | None) -> "Figure":
    shown = min(series.channels, _MOST_CHANNELS)
    preprocessor, probabilities = model.preprocessor_, model.predict_proba(series)[0]
    evidence = evidence_for(int(probabilities.argmax()), preprocessor.apply(series), model)
    weights = np.pad(evidence.by_step.clip(0), [(int(preprocessor.derivative),) * 2, (0, 0)])
    is_marked = (weights >= np.quantile(weights, 1 - _MARKED_SHARE)) & (weights > 1e-6 * weights.max())
    edges = np.arange(series.longest + 1) - 0.5

    with panels(file, shown, 1, (9, 3.2 if shown == 1 else 1.4)) as axes:
        for channel, axis in enumerate(axes):
            values = series.values[0, :, channel]
            shading = axis.pcolormesh(
                edges,
                [0, 1],
                weights[None, :, channel],
                transform=axis.get_xaxis_transform(),
                cmap="Oranges",
                vmin=0,
                vmax=weights.max() or 1,
                alpha=0.6,
                rasterized=True,
            )
            axis.ignore_existing_data_limits = True  # the shading's height is no value
            axis.plot(values, color="0.1", linewidth=0.9)
            marked = np.where(is_marked[:, channel], values, np.nan)
            axis.plot(marked, color="0.1", linewidth=2.8, label="the stretches that weighed most")
            axis.set(ylabel=channel_name(model.channel_names_, channel, series.channels), xlim=edges[[0, -1]])
        axes[-1].set_xlabel("step")
        figure = axes[0].figure
        figure.colorbar(shading, ax=axes, label="weight for the answer, in logits a step", aspect=15 + 5 * shown)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center")
        figure.suptitle(
            f"{_answer(model, series)}\nProbability {probabilities.max():.3f}. The stretches add "
            f"{evidence.by_step.sum():.2g} logits, and the spectrum {evidence.in_spectrum:.2g}"
        )
    return figure
