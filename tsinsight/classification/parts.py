from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from scipy.special import softmax

from tsinsight.classification.base import Classifier, Training
from tsinsight.classification.head import Budget, Head, fit_head, sample_rows
from tsinsight.classification.relatives import MOST_COPIES, groups_to_avoid, overlaps, reach_of_copies
from tsinsight.classification.typicality import Nonconformity, Typicality, rows_to_score
from tsinsight.data.containers import as_floats, in_fitted_order
from tsinsight.data.frames import by_id
from tsinsight.data.labels import Labels, decoded, places_in_class
from tsinsight.data.preprocessing import Shape
from tsinsight.data.series import Floats, Floats32, Indices, SeriesSet
from tsinsight.data.spikes import without_spikes
from tsinsight.features.describe import features_of
from tsinsight.features.drawing import MOST_PARTS
from tsinsight.features.similarities import Similarities
from tsinsight.features.table import Parts
from tsinsight.features.transformer import PartsTransformer
from tsinsight.neighbors.base import Ability, Metric, Rows, SeriesMetric, as_series
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.selection.base import Selection
from tsinsight.support.arguments import check_count

_FEATURES_PER_PROTOTYPE = 10  # under a budget
_MOST_PROBES = 128
_LEAST_GAP = 0.01  # features are of size 1, so one that varies less than this is not magnified further


class PartsClassifier(Classifier):
    """Classify series by a linear head on how they match parts of the prototypes. It is the model that `train` fits.

    The labels decide which kinds of parts count, among them those of a spectrogram, and whether similarities to the
    prototypes are added.

    **The head learns from the whole training set**, so the choice of prototypes matters little. `predict_proba` is
    calibrated on leave-one-out scores. `fit` also takes `sample_weight` and `groups`.

    Parameters
    ----------
    selector : selector or None
        Chooses the prototypes that the parts are cut from. None cuts them from all series.
    max_features : int or None
        The most features, which bounds the model's size and time. None keeps all that pay, up to some 8,000.
    class_weight : "balanced", dict or None
        "balanced" gives the probabilities that would hold if all classes were equally common. A dict of label: weight
        multiplies those classes' probabilities.
    metric : a metric on series, or None
        The selector's measure, and the threads. Parts are cut from the series as it sees them, normalised or not.

    Attributes
    ----------
    n_part_features_ : the number of features that the model uses
    The others are those of `NeighborsClassifier`, without the prototypes that were left with no part. A model file
    holds no prototypes' values, since prediction reads none, so `prototypes_` is None after loading.

    References
    ----------
    The method is tsinsight's own. It takes dilated shapelets from RDST, and quantiles of stretches from QUANT:

    Guillaume, Vrain and Elloumi, "Random dilated shapelet transform: a new approach for time series shapelets", ICPRAI,
    2022.

    Dempster, Schmidt and Webb, "QUANT: a minimalist interval method for time series classification", Data Mining and
    Knowledge Discovery 38, 2024.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> ts.PartsClassifier(ts.Insight(4)).fit(data.X_train, data.y_train).score(data.X_test, data.y_test)
    1.0
    """

    stored: ClassVar[dict[str, str]] = {"coef": "fc", "intercept": "c", "feature_means": "f", "value_range": "3h"}

    def __init__(
        self,
        selector: object = None,
        *,
        max_features: int | Budget | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        metric: MetricArgument = None,
    ) -> None:
        self.selector = selector
        self.max_features = max_features
        self.class_weight = class_weight
        self.metric = metric

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """X is (n, length[, channels]) or a list of series; y, `sample_weight` and `groups` are (n,).

        Only the ratios of the weights matter, and a series of weight 0 is left out. `groups` names each series' subject
        or recording. The head then makes its own choices by leaving out whole groups, as it always does duplicates,
        and `typicality` holds for a new group.
        """
        training = self.check_training(X, y, groups)
        rows = np.arange(len(training.rows))
        if sample_weight is not None:
            weights = _check_sample_weight(by_id(X, sample_weight, "sample_weight"), len(rows))
            rows = np.flatnonzero(weights)
            training = replace(training, weights=weights).fold(rows)
        selection = training.select(self.selector)
        self.learn(training, selection)
        self.sample_indices_ = np.where(self.sample_indices_ < 0, -1, rows[self.sample_indices_])
        return self.calibrate(training, selection)

    def decision_function(self, X: Any) -> Floats:
        """Return the logits, whose softmax `predict_proba` is: (n, classes), or for two classes their difference."""
        logits = self._in_chunks(self._logits, self.prepare(X))
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def nearest_prototype(self, X: Any) -> tuple[Floats, Indices]:
        """Find the nearest of the series that gave parts. It has no say in the label, and a model file holds none."""
        if self.require_fitted().prototypes_ is None:
            raise ValueError(
                "A saved parts model holds no prototypes, since its labels rest on none. plot_explanation shows what "
                "they do rest on, and a NeighborsClassifier finds similar series."
            )
        return super().nearest_prototype(X)

    def check_settings(self, metric: Metric, labels: Labels | None) -> None:
        metric.require(Ability.SERIES, "The parts classifier", "Give it the series, or use another classifier.")
        if Ability.FIXED not in metric.abilities:
            raise ValueError(
                "The parts classifier looks for no neighbours, so there is no hubness to reduce. "
                "Leave out hubness= (--hubness), or use another classifier."
            )
        if not isinstance(self.max_features, Budget | None):
            check_count(self.max_features, "max_features")
        _check_class_weight(self.class_weight)
        if labels is not None:
            class_weights(self.class_weight, labels.classes, labels.sizes)

    def learn(self, training: Training, selection: Selection) -> Self:
        return self.learn_head(training, *self.cut_parts(training, selection))

    def cut_parts(self, training: Training, selection: Selection) -> tuple[Selection, PartsTransformer, Floats32]:
        """Return the prototypes that give parts, the transformer, and the features of `sample_rows`.

        The folds of an estimate share these, so whatever is chosen by how well it tells classes apart is `fit_head`'s.
        """
        assert isinstance(training.metric, SeriesMetric)
        limit = self.max_features
        most = MOST_PARTS if limit is None or isinstance(limit, Budget) else limit // _FEATURES_PER_PROTOTYPE
        turns = _taking_turns(selection.codes, is_ranked=len(selection.codes) < len(training.rows))
        turns = turns[: max(len(training.labels.classes), most)]
        selection, turns = selection.take(np.sort(turns)), np.searchsorted(np.sort(turns), turns)
        donors = selection.index.preprocessor.apply(selection.prototypes())
        sample = as_series(selection.index.queries(sample_rows(training.labels)))
        transformer = PartsTransformer(n_jobs=training.metric.n_jobs)
        return selection, transformer, transformer.learn_parts(sample, donors, turns)

    def learn_head(
        self, training: Training, selection: Selection, transformer: PartsTransformer, features: Floats32
    ) -> Self:
        labels, series, n_jobs = training.labels, as_series(selection.index.queries()), transformer.n_jobs
        weights = np.ones(len(series)) if training.weights is None else training.weights / training.weights.mean()
        groups = groups_to_leave_out(selection.index.duplicates(), training.groups)
        head = fit_head(transformer, features, series, labels, weights, groups, self.max_features)

        compared = transformer.turns_[: len(head.similarities.coef) if head.similarities else 0]
        used, parts = head.parts.without_idle_prototypes(compared)
        self._keep(training, selection.take(used))
        self.set_parts(parts, head.similarities, n_jobs)
        priors = class_weights(self.class_weight, labels.classes, np.bincount(labels.codes, weights))
        self.coef_, self.intercept_, self.feature_means_ = head.coef, head.intercept + np.log(priors), head.means
        self.shape_, self.value_range_ = Shape.of(selection.index.series), range_of(self.index_.series)
        self.keeps_all_ = False  # whatever it keeps, its typicality does not come from the prototypes
        if isinstance(self.max_features, Budget):  # which no model file can hold
            self.settings_["max_features"] = self.n_part_features_
        if isinstance(self.class_weight, Mapping):
            self.settings_["class_weight"] = {_as_key(label): weight for label, weight in self.class_weight.items()}
        return self

    def calibrate(self, training: Training, selection: Selection) -> Self:
        labels, rows = training.labels, rows_to_score(training.labels)
        if len(rows) > 1:
            series = as_series(selection.index.queries(rows))
            groups = np.full(len(rows), -1) if training.groups is None else training.groups[rows]
            self.probes_, raw, codes = Probes.fit(self.parts_, series, labels.codes[rows], groups, self.n_jobs_)
            self.typicality_ = Typicality.of(raw, codes, selection.index.series, labels, rows)
        return self

    def set_parts(self, parts: Parts, similarities: Similarities | None, n_jobs: int | None) -> None:
        self.parts_, self.similarities_, self.n_jobs_ = parts, similarities, n_jobs
        self.n_part_features_ = parts.feature_count + (len(similarities.coef) if similarities else 0)

    def check_loaded(self) -> None:
        arrays = self.coef_, self.intercept_, self.feature_means_, self.value_range_
        is_finite = all(np.isfinite(array).all() for array in arrays)
        if len(self.coef_) != self.parts_.feature_count or self.coef_.dtype != np.float32 or not is_finite:
            raise ValueError("its weights do not fit the rest.")

    def prepare(self, X: object) -> SeriesSet:
        self.require_fitted()
        assert self.shape_ is not None
        return self.preprocessor_.prepare(in_fitted_order(X, self.columns_, self.channel_names_), self.shape_)

    def nonconformity(self, queries: SeriesSet, wanted: NDArray[np.bool_] | None = None) -> Nonconformity:
        probabilities = self._probabilities(queries)
        codes, scores = probabilities.argmax(axis=1), np.full(len(queries), np.inf)
        if len(rows := np.arange(len(queries)) if wanted is None else np.flatnonzero(wanted[codes])):
            scores[rows] = self.probes_.gaps_to_class(queries[rows], codes[rows], self.n_jobs_)
        return Nonconformity(codes, scores, probabilities.max(axis=1))

    def _logits(self, queries: Rows) -> Floats:
        head = Head(self.parts_, self.feature_means_, self.coef_, self.intercept_, self.similarities_)
        return head.logits(as_series(queries), self.n_jobs_)

    def _decide(self, queries: Rows) -> Indices:
        return self._logits(queries).argmax(axis=1)

    def _probabilities(self, queries: Rows) -> Floats:
        return softmax(self._logits(queries), axis=1)


@dataclass(frozen=True, eq=False)
class Probes:
    """A series' nonconformity is how far some of its features, the probes, lie from a class's means.

    That needs neither prototypes nor an alignment, so rejecting costs a device little more than predicting.
    """

    parts: Parts
    centres: Floats32  # (probes, classes)
    sharpness: Floats32  # one over each probe's usual gap

    @classmethod
    def fit(
        cls, parts: Parts, series: SeriesSet, codes: Indices, groups: Indices, n_jobs: int | None
    ) -> tuple[Self, Floats, Indices]:
        """Learn from series of every class. Also return some of those series' left-out scores, and their classes."""
        unfitted = cls(parts, np.empty((0, 0), np.float32), np.empty(0, np.float32))
        values, sizes = unfitted.read(series, n_jobs), np.bincount(codes)
        centres = np.array([values[codes == code].mean(axis=0) for code in range(len(sizes))])
        gaps = _gaps_to_strangers(values, series, codes, groups)
        if (has_classmates := ~np.isnan(gaps[:, 0])).sum() > 2:
            gaps, codes = gaps[has_classmates], codes[has_classmates]
            usual = gaps.mean(axis=0) + _LEAST_GAP
            # Each series is also left out of the usual gap.
            raw = (gaps / ((gaps.sum(axis=0) - gaps) / (len(gaps) - 1) + _LEAST_GAP)).mean(axis=1)
        else:
            # Too few series have a classmate to be compared with. The way to the middle of all series stands in.
            gaps = np.abs(values - values.mean(axis=0))
            usual = gaps.mean(axis=0) + _LEAST_GAP
            raw = (gaps / usual).mean(axis=1)
        return cls(parts, np.ascontiguousarray(centres.T, np.float32), (1 / usual).astype(np.float32)), raw, codes

    @property
    def stride(self) -> int:
        return int(probe_stride(np.array(self.parts.feature_count)))

    def read(self, series: SeriesSet, n_jobs: int | None) -> Floats:
        """Return the (series, probes)."""
        parts, columns = self._needed
        return np.ascontiguousarray(features_of(parts, series, n_jobs)[:, columns], np.float64)

    def gaps_to_class(self, series: SeriesSet, codes: Indices, n_jobs: int | None) -> Floats:
        return (np.abs(self.read(series, n_jobs) - self.centres.T[codes]) * self.sharpness).mean(axis=1)

    @cached_property
    def _needed(self) -> tuple[Parts, Indices]:
        """These are the parts that have a probe, and the probes' places among their features."""
        sizes, is_probe = self.parts.sizes, np.arange(self.parts.feature_count) % self.stride == 0
        is_needed = np.logical_or.reduceat(is_probe, np.cumsum(sizes) - sizes)
        return self.parts.only(is_needed), np.flatnonzero(is_probe[np.repeat(is_needed, sizes)])


def probe_stride(features: Indices) -> Indices:
    """Every so-manyth feature is a probe. An odd number takes the four features of shapelets in turn."""
    return -(-features // _MOST_PROBES) | 1


def _gaps_to_strangers(values: Floats, series: SeriesSet, codes: Indices, groups: Indices) -> Floats:
    """Measure each series' probes from the mean of its class without its relatives; NaN where that leaves none."""
    classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    distances = [cdist(values[rows], values[rows], "cityblock") for rows in classes]
    nearest = np.full((len(codes), MOST_COPIES), np.inf)
    for rows, matrix in zip(classes, distances, strict=True):
        nearest[rows, : len(rows) - 1] = np.sort(matrix)[:, 1 : MOST_COPIES + 1]
    reaches = reach_of_copies(nearest, np.bincount(codes)[codes] - 1)
    is_related = overlaps(series, series).toarray() | (groups_to_avoid(groups, codes, groups, codes)[:, None] == groups)
    gaps = np.empty_like(values)
    for rows, matrix in zip(classes, distances, strict=True):
        is_stranger = (matrix > reaches[rows, None]) & ~is_related[np.ix_(rows, rows)]
        with np.errstate(invalid="ignore"):
            gaps[rows] = np.abs(values[rows] - is_stranger @ values[rows] / is_stranger.sum(axis=1, keepdims=True))
    return gaps


def range_of(series: SeriesSet) -> Floats:
    """Return each channel's least, median and largest value, spikes aside. The C export reads floats by them."""
    values = without_spikes(series).values.reshape(-1, series.channels)
    return np.array([np.nanmin(values, axis=0), np.nanmedian(values, axis=0), np.nanmax(values, axis=0)])


def groups_to_leave_out(duplicates: Indices, given: Indices | None) -> Indices:
    """A duplicate joins the group of its first. To join the whole groups, one idle signal could make them all one."""
    if given is not None and np.ptp(given[duplicates]):
        return given[duplicates]
    return duplicates if duplicates.any() else np.arange(len(duplicates))


def _taking_turns(codes: Indices, is_ranked: bool) -> Indices:
    """Order the prototypes as they give parts: the first of each class, then the second, and so on.

    A whole set is not ranked, and often sorted by subject. Steps of the golden ratio spread its turns over all of it.
    """
    order = np.arange(len(codes))
    if not is_ranked:
        order = np.argsort(places_in_class(codes) * (5**0.5 - 1) / 2 % 1, kind="stable")
    return order[np.lexsort((codes[order], places_in_class(codes[order])))]


def _check_sample_weight(sample_weight: ArrayLike, count: int) -> Floats:
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must hold a weight for each of the {count:,} series, not {weights.shape}.")
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise ValueError("Each weight in sample_weight must be a finite number of at least 0, and not all zero.")
    return weights / weights.max()


def _as_key(label: object) -> str:
    """Spell a label as text, which is all that a model file can hold as a key. Equal numbers give equal text."""
    value = np.asarray(decoded(label)).item()
    return str(int(value) if isinstance(value, int | float) and value % 1 == 0 else value)


def _check_class_weight(class_weight: object) -> None:
    if isinstance(class_weight, Mapping):
        if not all(isinstance(weight, Real) and 0 < float(weight) < np.inf for weight in class_weight.values()):
            raise ValueError(f"The weights in class_weight must be numbers above 0, unlike in {class_weight!r}.")
    elif class_weight is not None and not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise ValueError(f"class_weight must be 'balanced', a dict of label: weight, or None; not {class_weight!r}.")


def class_weights(class_weight: object, classes: NDArray[Any], sizes: Floats | Indices) -> Floats:
    """Return each class's weight, which multiplies its calibrated probability, by Bayes' rule.

    Weights on the training series would do little, since the head fits those almost exactly.
    """
    if not isinstance(class_weight, Mapping):
        return np.ones(len(classes)) if class_weight is None else sizes.mean() / sizes
    given, keys = {_as_key(label): weight for label, weight in class_weight.items()}, list(map(_as_key, classes))
    # A fold may lack a class. But a spare label beside a class without a weight is likely a slip.
    if (spare := sorted(given.keys() - keys)) and set(keys) - given.keys():
        raise ValueError(f"class_weight names {spare[0]!r}, which is not among the labels.")
    return np.array([given.get(key, 1.0) for key in keys], np.float64)
