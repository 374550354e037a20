from dataclasses import dataclass
from typing import NamedTuple

from tsinsight.elastic.cells import Cell, add_squared_gap
from tsinsight.elastic.measure import Measure, Precision
from tsinsight.neighbors.elastic import ElasticMetric
from tsinsight.simd.vectors import Vector


class DtwRecurrence(NamedTuple):
    def add_match(self, cell: Cell, best: Vector) -> Vector:
        return add_squared_gap(best, cell)


@dataclass(frozen=True)
class DtwMeasure(Measure):
    is_dtw_with_penalties = has_paths = True

    def recurrence(self, precision: Precision, longest: int) -> DtwRecurrence:
        return DtwRecurrence()


@dataclass(eq=False, repr=False)
class DTW(ElasticMetric):
    """Dynamic time warping, as the `metric=` of a selector or classifier.

    Parameters
    ----------
    window : int, float, str or None
        A radius in steps, a share of the longest training series ("5%" or 0.05), "auto" for the best by
        leave-one-out, or None for no constraint. It becomes a fixed radius at `fit`.
    normalize : bool
        Z-normalise each series, per channel.
    n_jobs : int or None
        Threads; -1 is every core.
    dask : str or None
        The address of a Dask scheduler for the matrices and searches of `fit`. Prediction stays local.
    derivative : bool
        Compare slopes (Keogh and Pazzani, 2001). They are taken after normalising or scaling.
    scale : bool or (means, deviations)
        Scale each channel by the training set's mean and deviation, which a fitted model keeps, or by those given.
    channels_first : bool or None
        Series of several channels are given as (channels, length), as in aeon and sktime.
    precision : "float64" or "float32"
        float32 is about twice as fast, and good to about five digits.
    hubness : None, "nicdm", "local-scaling" or "mutual-proximity"
        Reduce hubness: rescale each distance by how far both series lie from the training set's. What is "auto" is
        learned first. Under "mutual-proximity", a fitted model keeps every training series, even after selection.
    search : "exact" or "approximate"
        "approximate" finds most neighbours of a large set far more quickly, and needs the extra [large]. A fitted model
        predicts by exact search all the same.

    References
    ----------
    Sakoe and Chiba, "Dynamic programming algorithm optimization for spoken word recognition", IEEE Transactions on
    Acoustics, Speech, and Signal Processing 26(1), 1978, doi:10.1109/TASSP.1978.1163055.

    Keogh and Pazzani, "Derivative dynamic time warping", SIAM International Conference on Data Mining, 2001.

    Schnitzer, Flexer, Schedl and Widmer, "Local and global scaling reduce hubs in space", Journal of Machine Learning
    Research 13, 2012.

    Examples
    --------
    >>> import tsinsight as ts
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 4, 0]], ts.DTW(window=0)).round(3)
    array([[5.657]])
    >>> ts.distance_matrix([[0, 4, 0, 0]], [[0, 0, 4, 0]], ts.DTW(window=1)).round(3)
    array([[0.]])
    """

    window: int | float | str | None = None
    normalize: bool = False
    n_jobs: int | None = -1

    measure_type = DtwMeasure
