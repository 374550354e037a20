import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from tsinsight.data.labels import Labels
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.data.views import View
from tsinsight.elastic.cpu import CpuIndex
from tsinsight.elastic.paths import room_for_paths, sum_along_paths
from tsinsight.neighbors.base import Distances, Metric, look_up
from tsinsight.neighbors.binding import MetricArgument
from tsinsight.neighbors.elastic import ElasticDistances
from tsinsight.selection.base import BaseSelector, Selector, check_selector, run_selector
from tsinsight.selection.result import Selection
from tsinsight.selection.wrong_labels import estimate_wrong_share
from tsinsight.support import progress
from tsinsight.support.arguments import check_count

_SHARPNESS = 10.0
_STEP = 0.2  # the first step, as a share of the typical distance from a series to its prototype
_MOMENTUM = 0.8
_SOFTNESS = 0.03  # prototypes whose squares differ by about this share of (friend + enemy) share a series' pull
_LEAST_SHARE = 0.05  # a smaller share is not worth a warping path
_WATCHED = 4  # the friends, and the enemies, that a series is measured against between searches
_SEARCHES = (0.0, 0.12, 0.3, 0.55)  # how far through the epochs; closest together while the steps are longest
_DOUBTED_SHARES = (0.02, 0.1)  # of wrong labels: doubt is 0 up to the first, and 1 from the second


class Refined(BaseSelector):
    """Move a selector's prototypes so that they classify the training set better: generalised LVQ under DTW.

    **The prototypes are then no longer rows of the training set.** `fit_resample` returns the moved series,
    and `sample_indices_` the rows that they began as. Under `normalize=True` they are z-normalised.
    If the neighbours' labels suggest that some are wrong, series that lie deep in another class pull less.

    Parameters
    ----------
    selector : selector
        Chooses the series to start from. `MarginSelector` serves best.
    epochs : int
        Passes over the training set, each of which moves every prototype once.
    metric : `DTW`, `ADTW` or `WDTW` without `hubness=`, or None
        None is the selector's. Inside a classifier, the classifier's metric is used instead.

    Attributes
    ----------
    sample_indices_, scores_, metric_, radius_ : as in `Selector`

    References
    ----------
    Jain and Schultz, "Asymmetric learning vector quantization for efficient nearest neighbor classification in dynamic
    time warping spaces", arXiv:1703.08403, 2017. The loss, the steps and the guard against wrong labels are tsinsight's
    own.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> selector = ts.Refined(ts.MarginSelector(4))
    >>> model = ts.NeighborsClassifier(selector=selector).fit(data.X_train, data.y_train)
    >>> len(model.prototypes_), model.score(data.X_test, data.y_test) > 0.9
    (4, True)
    """

    def __init__(self, selector: object, *, epochs: int = 30, metric: MetricArgument = None) -> None:
        self.selector = selector
        self.epochs = epochs
        self.metric = metric

    def __tsinsight_check__(self, metric: Metric, labels: Labels | None) -> None:
        check_count(self.epochs, "epochs", 0)
        if metric.reduces_hubness:
            raise ValueError(
                "Refinement moves series to lower their plain distances, which would undo a hubness reduction. "
                "Leave out Refined (--refine) or hubness= (--hubness)."
            )
        if not metric.has_paths:
            raise ValueError(f"Refinement moves series along warping paths, so it cannot work from {metric.name}.")
        check_selector(self.selector, metric, labels)

    def __tsinsight_select__(self, distances: Distances, labels: Labels) -> Selection:
        elastic = distances.elastic()
        # Refused before the selector's long work, by the length that no prototype exceeds.
        room_for_paths(elastic.prepared, _local_index(elastic, elastic.prepared))
        selection = run_selector(self.selector, distances, labels)
        moved = refine(
            selection.distances.elastic(), labels.codes, selection.prototypes(), selection.codes, self.epochs
        )
        return replace(selection, moved=moved)


Selector.register(Refined)


def _local_index(distances: ElasticDistances, series: SeriesSet) -> CpuIndex:
    return CpuIndex(series, distances.bound.alignment, distances.bound.backend.n_jobs)


def refine(
    distances: ElasticDistances, labels: Indices, prototypes: SeriesSet, codes: Indices, epochs: int
) -> SeriesSet:
    series, view = distances.prepared, distances.bound.view
    rescaled = view.rescale(prototypes)
    index = _local_index(distances, series)
    velocity, unit = np.zeros(rescaled.shape), 0.0
    searches = {int(share * epochs) for share in _SEARCHES}
    doubt = float(np.interp(estimate_wrong_share(distances, labels), _DOUBTED_SHARES, (0, 1))) if epochs else 0.0
    with progress.task("Refining", epochs) as advance:
        for epoch in range(epochs):
            prototypes = view.differentiate(rescaled)
            if epoch in searches:
                watched = _nearest_friends_and_enemies(distances, labels, prototypes, codes)
            measured = _local_index(distances, prototypes).to_candidates(series, watched.clip(0))
            gaps = np.where(watched < 0, np.inf, measured).reshape(len(series), 2, _WATCHED)
            if epoch == 0:
                apart = gaps[(gaps[:, 0, 0] > 0) & (gaps[:, 0, 0] < np.inf), 0, 0]
                if not len(apart):  # every series is a prototype already
                    break
                unit = float(np.median(apart))
                # A step is one of values, so it is free of the weight that a measure gives the diagonal.
                reach = unit / math.sqrt(distances.bound.alignment.measure.least_weight(series.longest))
            weights = _pulls((gaps / unit) ** 2, doubt).reshape(watched.shape)
            rows, places = np.nonzero(weights)
            descent = sum_along_paths(prototypes, index, watched[rows, places], rows, weights[rows, places] / unit)
            descent = view.pull_back(descent)
            # Each prototype moves equally far, however many series pull at it.
            sizes = np.sqrt((descent**2).sum(axis=(1, 2), keepdims=True))
            velocity = _MOMENTUM * velocity + descent / np.where(sizes > 0, sizes, 1.0)
            moved = rescaled.values + _STEP * reach * (1 - epoch / epochs) * velocity
            # Normalised at each step, they stay where they are when DTW normalises them later.
            rescaled = View(view.normalize).rescale(SeriesSet(moved, rescaled.lengths))
            advance(1)
    return view.restore(rescaled)


def _nearest_friends_and_enemies(
    distances: ElasticDistances, labels: Indices, prototypes: SeriesSet, codes: Indices
) -> Indices:
    """Per series, its `_WATCHED` nearest prototypes of its own class, then of the others; -1 where there are fewer."""
    watched = np.full((len(labels), 2, _WATCHED), -1, np.intp)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        for side, among in enumerate((np.flatnonzero(codes == label), np.flatnonzero(codes != label))):
            if len(among):
                found = distances.bound.index(prototypes[among]).nearest(distances.queries(members), _WATCHED)[1]
                watched[members, side] = look_up(among, found)
    return watched.reshape(len(labels), -1)


def _pulls(squares: Floats, doubt: float = 0.0) -> Floats:
    """How hard each series pulls (+) or pushes (-) its watched prototypes, (n, friend or enemy, watched).

    It descends on log(1 + exp(-sharpness x margin)), where margin = (enemy - friend) / (enemy + friend). That
    loss has no bound, so a mislabelled series would pull hardest. `doubt`, from 0 to 1, weighs each pull by how likely
    the series' label looks, and softens the loss, so that the many series that are clearly right have more say.
    """
    nearest = squares.min(axis=2, keepdims=True)
    total = nearest.sum(axis=1, keepdims=True)
    usable = ((total > 1e-30) & (total < np.inf))[:, 0, 0]
    squares, nearest, total = squares[usable], nearest[usable], total[usable]
    shares = np.exp((nearest - squares) / (_SOFTNESS * total))
    shares /= shares.sum(axis=2, keepdims=True)
    friend, enemy = nearest[:, :1] / total, nearest[:, 1:] / total
    trust = expit(_SHARPNESS * (enemy - friend)) ** (2 * doubt)
    slope = trust * expit(_SHARPNESS / (1 + 2 * doubt) * (friend - enemy)) / total
    pulls = np.zeros((len(usable), 2, _WATCHED))
    pulls[usable] = np.where(shares > _LEAST_SHARE, shares, 0.0) * slope * np.concatenate([enemy, -friend], axis=1)
    return pulls
