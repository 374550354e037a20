"""`PartsTransformer` draws parts from a set of series, and learns how to scale and project their features."""

import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsinsight.data.checks import check_layout
from tsinsight.data.containers import in_fitted_order, text_columns
from tsinsight.data.frames import channel_names_of
from tsinsight.data.lazy import to_dask_array
from tsinsight.data.preprocessing import Preprocessor, Shape
from tsinsight.data.series import Floats32, Indices, SeriesSet
from tsinsight.features.describe import features_of, scores_of
from tsinsight.features.drawing import draw_parts
from tsinsight.features.table import Parts
from tsinsight.support.arguments import check_count, check_flag
from tsinsight.support.limits import require_memory
from tsinsight.support.tiles import count_threads

SAMPLE_SIZE = 2000  # of a larger set, this many series settle the scales and the components
_DONORS = 50  # the series that parts are cut from
_SHARES = np.array([0.7, 0.3, 0.28, 0.14, 0.2])  # of the scaled features' variance, by family of parts
_LEAST_DEVIATION = 1e-3  # features are of size 1, so one that varies less than this is not magnified further
_ROW_NORM = 6.0  # at this size, the penalties that scikit-learn's linear models have by default are about right
_LEAST_VARIANCE = 1e-6  # of the first component's; a smaller component is float32 rounding


@dataclass(frozen=True, eq=False)
class Projection:
    """The features times `weights`, less `offsets`, are a series' principal components."""

    parts: Parts
    weights: Floats32  # (features, components)
    offsets: Floats32

    def components(self, series: SeriesSet, n_jobs: int | None) -> Floats32:
        components = scores_of(self.parts, self.weights, series, n_jobs)
        components -= self.offsets
        return components

    def unit_vectors(self, series: SeriesSet, n_jobs: int | None) -> Floats32:
        vectors = self.components(series, n_jobs)
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= np.where(norms > 0, norms, 1)
        return vectors


class PartsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Describe each series by how it matches small parts of the training series. It needs no labels.

    The series may have several channels and unequal lengths. A row of the result depends on its series alone.

    Parameters
    ----------
    n_components : int or None
        None gives all features, some 3,000 to 8,000, centred and scaled for a linear model. A number gives so many
        leading principal components, with each row at length 1. Those that the training set does not span are 0.
    normalize : bool
        Z-normalise each series, per channel.
    n_jobs : int or None
        Threads; -1 is every core.
    channels_first : bool or None
        Series of several channels are given as (channels, length), as in aeon and sktime. None reads
        (n, 1, length) as one channel, and refuses any other array with more channels than steps.

    References
    ----------
    See `PartsClassifier`.

    Examples
    --------
    >>> import tsinsight as ts
    >>> from sklearn.linear_model import RidgeClassifierCV
    >>> from sklearn.pipeline import make_pipeline
    >>> data = ts.load_dataset("Trace")
    >>> model = make_pipeline(ts.PartsTransformer(), RidgeClassifierCV()).fit(data.X_train, data.y_train)
    >>> model.score(data.X_test, data.y_test)
    1.0
    >>> ts.PartsTransformer(n_components=8).fit_transform(data.X_train).shape
    (100, 8)
    """

    parts_: Parts
    means_: Floats32
    scales_: Floats32
    projection_: Projection | None

    def __init__(
        self,
        n_components: int | None = None,
        normalize: bool = False,
        n_jobs: int | None = -1,
        *,
        channels_first: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.normalize = normalize
        self.n_jobs = n_jobs
        self.channels_first = channels_first

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X, (n, length[, channels]) or a list of series. y plays no part."""
        if self.n_components is not None:
            check_count(self.n_components, "n_components")
        count_threads(self.n_jobs)
        channels_first = check_layout(self.channels_first)
        self.preprocessor_ = Preprocessor(check_flag(self.normalize, "normalize"), channels_first=channels_first)
        series = self.preprocessor_.read(X)
        self.shape_, self.n_features_in_ = Shape.of(series), series.longest
        self.columns_, self.channel_names_ = text_columns(X), channel_names_of(X) or []
        return self.learn_from(self.preprocessor_.apply(series[draw_sample(len(series))]))

    def transform(self, X: Any) -> Floats32:
        """Return (n, features) or (n, n_components), in float32. A Dask array gives one that is not yet computed."""
        check_is_fitted(self)
        series = self.preprocessor_.prepare(in_fitted_order(X, self.columns_, self.channel_names_), self.shape_)
        if series.is_remote:
            on_one_thread = copy.copy(self).set_params(n_jobs=1)
            return to_dask_array(series, on_one_thread.describe, self._n_features_out, np.float32)
        return self.describe(series)

    # The distance, the classifier and the audit have preprocessed series already, and begin here.

    def learn_from(self, sample: SeriesSet) -> Self:
        """Learn from a sample in random order, whose first series give the parts."""
        donors = sample[: min(_DONORS, len(sample))]
        features = self._learn_scales(draw_parts(donors, np.arange(len(donors)), sample, self.n_jobs), sample)
        if self.n_components is not None:
            weights = np.ascontiguousarray(self.scales_[:, None] * principal_axes(features, self.n_components))
            offsets = (self.means_.astype(np.float64) @ weights).astype(np.float32)
            self.projection_, self._n_features_out = Projection(self.parts_, weights, offsets), self.n_components
        return self

    def learn_parts(self, sample: SeriesSet, donors: SeriesSet, turns: Indices) -> Floats32:
        """Cut a wide draw of parts from the donors in their `turns`, for a head. Return the sample's features."""
        self.donors_, self.turns_ = donors, turns
        return self._learn_scales(draw_parts(donors, turns, sample, self.n_jobs, is_wide=True), sample)

    def _learn_scales(self, parts: Parts, sample: SeriesSet) -> Floats32:
        self.parts_, self.projection_ = parts, None
        features = features_of(self.parts_, sample, self.n_jobs)
        self.means_ = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        features -= self.means_
        self.scales_ = _scales(self.parts_, features)
        features *= self.scales_
        self.scales_ *= rescale_rows(features, _ROW_NORM)
        self._n_features_out = self.parts_.feature_count
        return features

    def describe(self, series: SeriesSet) -> Floats32:
        if series.is_lazy:
            require_memory(4 * len(series) * self._n_features_out, f"A row of features for {len(series):,} series")
            return series.gather(self.describe, size=SAMPLE_SIZE)
        if self.projection_ is not None:
            return self.projection_.unit_vectors(series, self.n_jobs)
        features = features_of(self.parts_, series, self.n_jobs)
        features -= self.means_
        features *= self.scales_
        return features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def draw_sample(count: int) -> Indices:
    """Draw rows in a fixed random order. Evenly spaced ones could all be of one class, where classes take turns."""
    return np.random.RandomState(0).permutation(count)[:SAMPLE_SIZE]


def rescale_rows(features: Floats32, norm: float = 1.0) -> float:
    """Scale `features`, in place, so that the root mean square of the rows' norms is `norm`. Return the factor."""
    energy = float(np.einsum("sf,sf->s", features, features).mean())
    factor = norm * energy**-0.5 if energy > 1e-6 else 1.0
    features *= factor
    return factor


def _scales(parts: Parts, centred: Floats32) -> Floats32:
    families = np.repeat(parts.families, parts.sizes)
    shares = _SHARES[families] / np.bincount(families)[families]
    deviations = np.sqrt(np.einsum("sf,sf->f", centred, centred) / len(centred))
    return (np.sqrt(shares) / (deviations + _LEAST_DEVIATION)).astype(np.float32)


def principal_axes(centred: Floats32, count: int) -> Floats32:
    """Return (features, count) axes. There are fewer series than features, so they come from the Gram matrix."""
    size, found = len(centred), min(count, len(centred))
    gram = (centred @ centred.T).astype(np.float64)
    variances, vectors = linalg.eigh(gram, subset_by_index=(size - found, size - 1), check_finite=False)
    real = np.flatnonzero(variances > _LEAST_VARIANCE * variances[-1:].max(initial=1))[::-1]
    axes = np.zeros((centred.shape[1], count), np.float32)
    axes[:, : len(real)] = centred.T @ (vectors[:, real] / np.sqrt(variances[real])).astype(np.float32)
    return axes
