"""Hubness reduction on a device: a weight a prototype, for the models that need no more than that."""

from tsinsight.classification.centrality import CentralityClassifier
from tsinsight.classification.hubness_aware import HubnessClassifier, weighs_by_distance
from tsinsight.deploy.export.source import Source
from tsinsight.neighbors.base import Reference
from tsinsight.neighbors.reduction.methods import REDUCTIONS
from tsinsight.neighbors.reduction.reference import ReducedReference

_LARGEST_WEIGHT = 1e25  # times a total, a float still holds it


def check_reduction(classifier: object, hubness: str | None) -> None:
    """The classifier need not be fitted."""
    if hubness is None:
        return
    reduction = REDUCTIONS[hubness]
    if not reduction.is_local:
        reason, way_out = "it measures each query against the whole training set", "nicdm or local-scaling"
    elif isinstance(classifier, CentralityClassifier):
        reason, way_out = "centrality needs each query's own scale", "a classifier whose neighbours vote"
    elif reduction.saturates and isinstance(classifier, HubnessClassifier) and weighs_by_distance(classifier):
        reason, way_out = "votes that are weighed by distance need each query's own scale", "nicdm, or unweighted votes"
    else:
        return
    raise ValueError(f"This model cannot be exported to C with hubness={hubness!r}: {reason}. Use {way_out}.")


def add_weights(source: Source, reference: Reference) -> None:
    """Prototypes rank by d / sqrt(scale), and the C code compares totals, which may be squares of d."""
    if not isinstance(reference, ReducedReference):
        return
    scales = reference.statistics[:, 0]
    if scales.max() / _LARGEST_WEIGHT > scales.min():
        raise ValueError(
            "The prototypes' hubness scales span more than a C float holds. Remove outliers and near-duplicates."
        )
    source.switch(HUBNESS_WEIGHTS=True)
    source.add_table("hubness_weights", (scales.max() / scales) ** (1 if "SUMS_OF_SQUARES" in source.options else 0.5))
