"""The parts classifier needs its views, shapelets, quantiles and head in the header, and no prototypes."""

import numpy as np

from tsinsight.classification.parts import PartsClassifier
from tsinsight.data.series import Floats, SeriesSet
from tsinsight.deploy.export import instructions
from tsinsight.deploy.export.input import InputFrame, add_input
from tsinsight.deploy.export.instructions import Work
from tsinsight.deploy.export.source import WORD, Source
from tsinsight.features.quantiles import RANK, START, STOP
from tsinsight.features.shapelets import FLAT, POINTS
from tsinsight.features.similarities import TINY, Similarities
from tsinsight.features.table import Parts
from tsinsight.features.views import BAND, KIND, QUIET, SPECTRUM, VIEW, WIDTH, Table, framing_of, padded_size

_ROW = 14  # floats for a shapelet of the batch, as in c/shapelets.h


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
    if model.similarities_ is not None:
        weights = _add_similarities(source, model.similarities_, weights)
    source.define(SHAPELETS=len(parts.shapelets), OUTPUTS=weights.shape[1])
    source.define(WEIGHT_UNIT=source.add_stored("weights", weights))
    source.add_table("intercepts", np.maximum(model.intercept_ - model.intercept_.max(), -1e30))
    source.reserve(np.float32, scores=weights.shape[1])
    source.switch(PROBABILITIES=True)
    source.templates.append("head")
    if len(parts.shapelets):
        _add_shapelets(source, parts)
    if len(parts.quantiles):
        _add_quantiles(source, parts)
    source.templates.append("parts")

    steps, classes = longest - 2 * model.preprocessor_.derivative, len(model.classes_)
    works = instructions.of_parts(parts, weights.shape[1], source.is_int16, model.preprocessor_, steps)
    compared = 0 if model.similarities_ is None else len(model.similarities_.coef)
    probes = len(model.probes_.sharpness) if model.typicality_ else 0
    source.instructions += sum(work.total for work in works) + instructions.PER_PROBE * classes * probes
    source.instructions += instructions.of_head(classes, compared, weights.shape[1] - classes)
    return frame


def table_bytes(parts: Parts, outputs: int, is_int16: bool) -> list[Work]:
    """Bound the flash of the tables that this file writes for any of these parts, before there is a model."""
    stored, (_, taper, edges), views = 2 if is_int16 else 4, framing_of(parts.length), parts.own_views
    place = np.min_scalar_type(parts.length).itemsize
    own = np.repeat([8 * stored + 8, 3 * place + 8], [len(parts.shapelets), len(parts.quantiles)])
    has_band, is_spectrum = views[:, BAND] > 0, views[:, KIND] == SPECTRUM
    spectrogram = 3 * len(taper) + 4 + len(edges) + parts.band_means.nbytes
    per_view = 6 + place + np.min_scalar_type(len(parts.levels)).itemsize + 2 * np.min_scalar_type(len(parts)).itemsize
    return [
        Work(np.arange(len(parts)), (own + parts.sizes * outputs * stored).astype(np.float64)),
        Work(np.r_[parts.shapelets[:, VIEW], parts.quantiles[:, VIEW]], np.full(len(parts), per_view, np.float64)),
        Work(has_band.astype(np.intp), np.where(has_band, spectrogram, 0.0)),
        Work(is_spectrum.astype(np.intp), np.where(is_spectrum, padded_size(parts.length) + 8, 0.0)),
    ]


def _add_similarities(source: Source, similarities: Similarities, weights: Floats) -> Floats:
    """Return the weights with the axes as more columns. A cosine ignores scale, so both can fill one range."""
    scale = (np.abs(weights).max() or 1.0) / (np.abs(similarities.axes).max() or 1.0)
    source.switch(SIMILARITIES=True)
    source.define(COMPARED=len(similarities.coef), COMPONENTS=len(similarities.offsets), TINY=np.float32(TINY))
    source.define(COMPONENT_SCALE=np.float32(1 / scale))
    source.add_table("component_offsets", similarities.offsets)
    source.add_table("prototype_vectors", similarities.vectors)
    source.add_table("similarity_weights", similarities.coef)
    return np.hstack([weights, similarities.axes * scale])


def _add_views(source: Source, parts: Parts) -> None:
    channels, bands, kinds, widths = parts.views.T
    source.define(STRETCHED=parts.length, VIEWS=len(parts.views))
    source.add_counts("view_channels", channels)
    source.add_counts("view_kinds", kinds)
    source.add_counts("view_widths", widths)
    source.add_table("view_gains", parts.gains)
    source.reserve(np.float32, channel=parts.length, view=parts.length)
    transformed = 0  # the size of the largest FFT
    if bands.any():
        frames, taper, edges = framing_of(parts.length)
        transformed, highest = len(taper), int(bands.max())
        source.switch(SPECTROGRAM=True)
        source.define(FRAME=len(taper), FRAMES=frames, BANDS=highest, QUIET=np.float32(QUIET))
        source.add_counts("view_bands", bands)
        source.add_counts("band_edges", edges[: highest + 1])
        source.add_table("band_means", parts.band_means[:, :highest])
        source.add_table("taper", taper[: len(taper) // 2])
        source.reserve(np.float32, spectrogram=highest * frames)
    if SPECTRUM in kinds:
        transformed = padded_size(parts.length)
        source.switch(SPECTRUM=True)
        source.define(SPECTRUM=SPECTRUM)
    if transformed:
        quarter = max(1, transformed // 4)
        source.switch(FFT=True)
        source.define(PADDED=transformed, QUARTER=quarter)
        source.add_table("cosines", np.sin(np.linspace(np.pi / 2, 0, quarter + 1)))  # which ends at exactly 0
        source.reserve(np.float32, view=transformed)
        source.reserve(WORD, spare=transformed)
    source.templates.append("views")


def _add_shapelets(source: Source, parts: Parts) -> None:
    templates = parts.templates.reshape(len(parts.shapelets), -1)
    batch = min(instructions.BATCH, int(np.bincount(parts.shapelets[:, VIEW]).max()))
    source.switch(SHAPELETS=True)
    source.define(BATCH=batch, FLAT=np.float32(FLAT), TERM_UNIT=source.add_stored("shapelet_terms", templates[:, :-2]))
    source.add_table("shapelet_means", templates[:, -2])
    source.add_table("shapelet_norms", templates[:, -1])
    _add_starts(source, "shapelet_starts", parts.shapelets, len(parts.views))
    source.reserve(np.float32, batch=_ROW * batch)
    padded = parts.view_sizes + (POINTS - 1) * parts.views[:, WIDTH]
    source.reserve(WORD, spare=int(padded[parts.shapelets[:, VIEW]].max()))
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
    source.reserve(WORD, spare=2 * int((stops - starts).max()))
    source.templates.append("quantiles")


def _add_starts(source: Source, name: str, table: Table, views: int) -> None:
    """Add each view's first row, and the end."""
    source.add_counts(name, np.searchsorted(table[:, VIEW], np.arange(views + 1)))
