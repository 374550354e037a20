from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.parts.class_weights import as_key, check_class_weight, weights_of
from tsinsight.classification.parts.head import learn_head, sample_rows
from tsinsight.classification.parts.learned import WeighedParts
from tsinsight.classification.parts.probes import gaps_to_class, score_probes
from tsinsight.classification.state import Prototypes, State
from tsinsight.classification.typicality import Deferred, Outline, Typicality, rows_to_score
from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.features.describe import scores_of
from tsinsight.features.drawing import draw_parts, taking_turns
from tsinsight.neighbors.base import Metric, Rows
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.neighbors.elastic import as_series
from tsinsight.selection.result import Selection
from tsinsight.support.arguments import check_count

_FEATURES_PER_PROTOTYPE = 10  # under a budget; otherwise a model could hold a whole series for every feature


class PartsClassifier(PrototypeClassifier[WeighedParts]):
    """Describe a series by how it matches parts of the prototypes, and weigh those with a linear head.

    **The head learns from the whole training set**, so the choice of prototypes matters little. `predict_proba` is
    calibrated on leave-one-out scores.

    Parameters
    ----------
    selector : selector or None
        Chooses the prototypes that the parts are cut from. None cuts them from all series.
    max_features : int or None
        The most features, which bounds the model's size and time. None keeps all, some 3,000 to 8,000.
    class_weight : "balanced", dict or None
        "balanced" gives the probabilities that would hold if all classes were equally common. A dict of label: weight
        multiplies those classes' probabilities.
    metric : a metric on series, or None
        The selector's measure, and the threads. Parts are cut from the series as it sees them, normalised or not.

    Attributes
    ----------
    n_part_features_ : the number of features that the model uses
    The others are those of `NeighborsClassifier`, without the prototypes that were left with no part.

    References
    ----------
    The method is tsinsight's own. It takes dilated pieces from RDST, and quantiles of stretches from QUANT:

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

    __tsinsight_learned__ = WeighedParts

    def __init__(
        self,
        selector: object = None,
        *,
        max_features: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        metric: MetricArgument = None,
    ) -> None:
        self.selector = selector
        self.max_features = max_features
        self.class_weight = class_weight
        self.metric = metric

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        if not metric.is_on_series:
            raise ValueError(
                "The parts classifier cuts parts out of series, so it cannot work from a precomputed matrix. "
                "Give it the series, or use another classifier."
            )
        if metric.reduces_hubness:
            raise ValueError(
                "The parts classifier looks for no neighbours, so there is no hubness to reduce. "
                "Leave out hubness= (--hubness), or use another classifier."
            )
        if self.max_features is not None:
            check_count(self.max_features, "max_features")
        check_class_weight(self.class_weight)
        if labels is not None:
            weights_of(self.class_weight, labels)

    def _frozen_settings(self) -> Self:
        frozen = super()._frozen_settings()
        if isinstance(self.class_weight, Mapping):
            frozen.class_weight = {as_key(label): weight for label, weight in self.class_weight.items()}
        return frozen

    def _learn(self, prototypes: Prototypes, selection: Selection, labels: Labels) -> tuple[Prototypes, WeighedParts]:
        training = selection.distances.elastic()
        n_jobs, series = training.bound.backend.n_jobs, training.prepared
        donors = taking_turns(prototypes.codes)
        if self.max_features is not None:
            donors = donors[: max(len(labels.classes), self.max_features // _FEATURES_PER_PROTOTYPE)]
        donors = np.sort(donors)
        distances, rows = selection.among_prototypes()
        donated = as_series(distances.elastic().queries(rows[donors]))
        parts = draw_parts(donated, prototypes.codes[donors], series[sample_rows(labels)], n_jobs)

        parts, weights, intercepts = learn_head(parts, series, labels, self.max_features, n_jobs)
        intercepts = intercepts + np.log(weights_of(self.class_weight, labels))
        used, parts = parts.without_idle_prototypes()
        tables = {field.name: getattr(parts, field.name) for field in fields(parts)}
        return prototypes.subset(donors[used]), WeighedParts(**tables, weights=weights, intercepts=intercepts)

    def _probabilities(self, queries: Rows) -> Floats:
        learned, n_jobs = self._state.learned, self._state.prototypes.reference.elastic().backend.n_jobs
        scores = scores_of(learned.parts, learned.weights, as_series(queries), n_jobs)
        return softmax(scores + learned.intercepts, axis=1)

    def _judge(self, queries: Rows, typicality: Typicality) -> tuple[Indices, Floats]:
        codes = self._decide(queries)
        return codes, self._gaps(as_series(queries), codes, typicality)

    def __tsinsight_spot__(self, queries: SeriesSet, is_wanted: NDArray[np.bool_]) -> tuple[Indices, Floats, Floats]:
        probabilities, typicality = self._probabilities(queries), self._state.require_typicality()
        codes, scores = probabilities.argmax(axis=1), np.full(len(queries), np.inf)
        if len(rows := np.flatnonzero(is_wanted[codes])):
            wanted = queries[rows]
            scores[rows] = typicality.score(wanted, codes[rows], self._gaps(wanted, codes[rows], typicality))
        return codes, scores, probabilities.max(axis=1)

    def _gaps(self, queries: SeriesSet, codes: Indices, typicality: Typicality) -> Floats:
        n_jobs = self._state.prototypes.reference.elastic().backend.n_jobs
        return gaps_to_class(self._state.learned.probes.read(queries, n_jobs), codes, typicality)

    def _score_training(self, state: State[Self, WeighedParts], selection: Selection, labels: Labels) -> Deferred:
        training, rows = selection.distances.elastic(), rows_to_score(labels)
        outline, n_jobs = Outline.of(training.series, labels, rows), training.bound.backend.n_jobs
        work = partial(score_probes, state.learned.parts, training.queries(rows), labels.codes[rows], outline, n_jobs)
        return Deferred(outline.sizes, work)

    def _missed_classes(self, selection: Selection, labels: Labels) -> Indices:
        return np.empty(0, np.intp)  # nothing votes here, so no class is lost for want of prototypes

    def _shown(self, learned: WeighedParts) -> dict[str, object]:
        return {"n_part_features_": len(learned.weights)}
