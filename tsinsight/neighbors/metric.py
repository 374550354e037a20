"""The arguments that all elastic metrics share. `MetricOnSeries` does the work, so no method becomes public."""

from dataclasses import dataclass, fields
from typing import ClassVar

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from tsinsight.elastic.measure import Measure


@dataclass(kw_only=True, eq=False, repr=False)
class ElasticMetric(BaseEstimator):
    """A subclass names its `Measure`, and has that one's parameters as fields. `DTW` describes the shared ones."""

    window: int | float | str | None = None
    normalize: bool = False
    n_jobs: int | None = -1
    dask: str | None = None
    derivative: bool = False
    scale: bool | ArrayLike = False
    channels_first: bool = False
    precision: str = "float64"
    hubness: str | None = None

    _measure_type: ClassVar[type[Measure]]

    @classmethod
    def __tsinsight_measure__(cls) -> type[Measure]:
        return cls._measure_type


def parameter_names(metric: type[ElasticMetric]) -> list[str]:
    """The measure's own."""
    return [field.name for field in fields(metric.__tsinsight_measure__())]
