"""The one way from labelled series to a fitted classifier: check, bind, select, learn."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tsinsight.classification.missed_classes import note_missed_classes
from tsinsight.classification.state import Prototypes
from tsinsight.data.containers import text_columns
from tsinsight.data.frames import channel_names_of
from tsinsight.data.labels import Labels
from tsinsight.data.series import Indices
from tsinsight.neighbors.base import Distances, Metric, Rows
from tsinsight.neighbors.binding import as_metric
from tsinsight.selection.base import check_selector, run_selector
from tsinsight.selection.result import Selection

if TYPE_CHECKING:
    from tsinsight.classification.base import PrototypeClassifier

Model = TypeVar("Model", bound="PrototypeClassifier[Any]")


@dataclass(frozen=True, eq=False)
class Training:
    """A checked training set under one metric. Any number of selectors and classifiers can share it."""

    metric: Metric
    rows: Rows
    labels: Labels
    columns: tuple[str, ...] = ()
    channel_names: tuple[str, ...] = ()

    @classmethod
    def check(
        cls, classifier: "PrototypeClassifier[Any]", X: object, y: object, channel_names: Sequence[str] | None = None
    ) -> Self:
        """Everything that can be refused without computing a distance is refused here."""
        metric = as_metric(classifier.metric, allow_similarity=classifier.__tsinsight_takes_similarities__)
        rows = metric.check(X)
        labels = classifier.__tsinsight_labels__(y, len(rows))
        classifier.__tsinsight_check__(metric, labels)
        check_selector(classifier.selector, metric, labels)
        return cls(metric, rows, labels, tuple(text_columns(X)), tuple(channel_names or channel_names_of(X) or ()))

    def fold(self, train: Indices) -> Self:
        """The series `train` alone."""
        rows = self.metric.take(self.rows, train, train)
        return replace(self, rows=rows, labels=self.labels.take(train))

    @cached_property
    def distances(self) -> Distances:
        """The metric is bound, and learns what is "auto", when this is first read."""
        return self.metric.bind(self.rows, self.labels)

    def select(self, selector: object) -> Selection:
        """`selector` is one of ours, one from elsewhere, or None for all series."""
        return run_selector(selector, self.distances, self.labels)

    def learn(self, classifier: Model, selection: Selection) -> Model:
        """Fit `classifier`, in place, on a selection from this set. Its own selector and metric play no part."""
        classifier.__tsinsight_check__(self.metric, self.labels)
        selection = replace(selection, distances=selection.distances.for_classifier())
        distances, rows = selection.among_prototypes()
        reference = distances.reference(rows).for_model()
        prototypes = Prototypes(reference, selection.indices, selection.codes, self.labels.classes)

        def missed_at(k: int) -> Indices:
            return copy(classifier).set_params(k=k).__tsinsight_learn__(self, selection, prototypes)

        missed = classifier.__tsinsight_learn__(self, selection, prototypes)
        note_missed_classes(missed, prototypes, getattr(classifier, "k", 1), missed_at)
        return classifier
