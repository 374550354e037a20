"""The parts classifier needs its views, shapelets, quantiles and head in the header, and no prototypes."""

import numpy as np

from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.series import SeriesSet
from tsinsight.deploy.export.input import InputFrame, add_input
from tsinsight.deploy.export.source import Source
from tsinsight.features.quantiles import RANK, START, STOP
from tsinsight.features.shapelets import FLAT, POINTS
from tsinsight.features.table import Parts
from tsinsight.features.views import SPECTRUM, VIEW, Table, padded_size

_BATCH = 16  # shapelets that slide together, at 16 bytes of scratch each


def add_parts(source: Source, model: PartsClassifier, longest: int) -> InputFrame:
    parts, extremes = model.parts_, SeriesSet(model.value_range_[None], np.array([3]))
    means, deviations = parts.levels.T
    varying = deviations[deviations != 1]  # 1 stands in for a constant channel's
    frame = add_input(source, model.preprocessor_, extremes, varying.max(initial=0))
    source.add_table("level_means", frame.apply(means))
    source.add_table("level_gains", np.minimum(1 / (deviations * frame.scale), np.finfo(np.float32).max))
    _add_views(source, parts)

    # What all classes share decides nothing, and would cost digits.
    weights = model.coef_ - model.coef_.mean(axis=1, keepdims=True, dtype=np.float64)
    source.define(SHAPELETS=len(parts.shapelets), WEIGHT_UNIT=source.add_stored("weights", weights))
    source.add_table("intercepts", np.maximum(model.intercept_ - model.intercept_.max(), -1e30))
    source.reserve(np.float32, scores=len(model.intercept_))
    source.switch(PROBABILITIES=True)
    source.templates.append("head")
    if len(parts.shapelets):
        _add_shapelets(source, parts)
    if len(parts.quantiles):
        _add_quantiles(source, parts)
    source.templates.append("parts")
    return frame


def _add_views(source: Source, parts: Parts) -> None:
    channels, kinds, widths = parts.views.T
    source.define(STRETCHED=parts.length, VIEWS=len(parts.views))
    source.add_counts("view_channels", channels)
    source.add_counts("view_kinds", kinds)
    source.add_counts("view_widths", widths)
    source.add_table("view_gains", parts.gains)
    source.reserve(np.float32, channel=parts.length, view=parts.length)
    if SPECTRUM in kinds:
        padded = padded_size(parts.length)
        quarter = max(1, padded // 4)
        source.switch(SPECTRUM=True)
        source.define(SPECTRUM=SPECTRUM, PADDED=padded, QUARTER=quarter)
        source.add_table("cosines", np.sin(np.linspace(np.pi / 2, 0, quarter + 1)))  # which ends at exactly 0
        source.reserve(np.float32, view=padded, spare=padded)
    source.templates.append("views")


def _add_shapelets(source: Source, parts: Parts) -> None:
    templates = parts.templates.reshape(len(parts.shapelets), -1)
    batch = min(_BATCH, int(np.bincount(parts.shapelets[:, VIEW]).max()))
    source.switch(SHAPELETS=True)
    source.define(BATCH=batch, FLAT=np.float32(FLAT), TERM_UNIT=source.add_stored("shapelet_terms", templates[:, :-2]))
    source.add_table("shapelet_means", templates[:, -2])
    source.add_table("shapelet_norms", templates[:, -1])
    _add_starts(source, "shapelet_starts", parts.shapelets, len(parts.views))
    source.reserve(np.float32, window=POINTS, best=batch, often=batch, nearest=batch, strongest=batch)
    source.templates.append("shapelets")


def _add_quantiles(source: Source, parts: Parts) -> None:
    starts, stops, ranks = parts.quantiles[:, [START, STOP, RANK]].T
    source.switch(QUANTILES=True)
    source.add_counts("interval_starts", starts)
    source.add_counts("interval_stops", stops)
    source.add_counts("quantile_ranks", ranks)
    source.add_table("quantile_targets", parts.quantile_targets[:, 0])
    source.add_table("quantile_sharpness", parts.quantile_targets[:, 1])
    _add_starts(source, "quantile_starts", parts.quantiles, len(parts.views))
    if "spare" not in source.arrays:
        source.reserve(np.float32, spare=int((stops - starts).max()))
    source.templates.append("quantiles")


def _add_starts(source: Source, name: str, table: Table, views: int) -> None:
    """Add each view's first row, and the end."""
    source.add_counts(name, np.searchsorted(table[:, VIEW], np.arange(views + 1)))
