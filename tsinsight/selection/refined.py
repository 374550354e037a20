import math
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from tsinsight.data.labels import Labels
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.data.series import Floats, Indices, SeriesSet
from tsinsight.elastic.paths import WarpingPaths
from tsinsight.neighbors.base import Ability, Index, Metric, look_up
from tsinsight.neighbors.elastic import ElasticIndex, as_elastic
from tsinsight.neighbors.estimator import MetricArgument
from tsinsight.selection.base import Selection, Selector, check_selector, run_selector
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

# For the estimate of that share.
_NEIGHBOURS = 10
_MOST_ASKED = 2000  # series; more would not sharpen the estimate enough to matter
_DECAY = 0.7  # the r-th neighbour's vote counts 1 / r to this power
_SHARES = np.arange(0, 0.41, 0.01)
_SHARPNESSES = np.geomspace(1, 32, 11)
_SLACK = 0.5  # of the log-likelihood: the least share within about one standard error of the best


class Refined(Selector):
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
        None is the selector's. Inside a classifier that has a metric, that one is used instead.

    Attributes
    ----------
    sample_indices_, scores_, metric_, radius_ : as in `Selector`

    Notes
    -----
    It descends on the sum of log(1 + exp(-10 m)), with m the margin of `MarginSelector` on squared distances. Each
    series pulls its nearest friend, a prototype of its own class, and pushes its nearest enemy, along their warping
    paths; near-ties share the pull. There are 30 full-batch epochs with momentum 0.8. Every prototype takes a step of
    the same size, which starts at a fifth of the median distance to the nearest friend and falls to 0. Between four
    full searches, a series is measured only against its four nearest friends and enemies. Under `normalize=True` the
    prototypes are normalised after each step, so normalising them again changes nothing beyond rounding.

    One set of defaults serves all datasets. They were chosen by mean accuracy over 25 UCR sets, each cut to at most
    1,500 series, of which 22 belong to `classic`.

    A mislabelled series has the worst margin, so it would pull hardest. Refinement therefore first estimates the share
    of wrong labels, from the 10 nearest neighbours of up to 2,000 series. It takes the lower of two estimates:

    - the share that best explains the labels, if the true class follows a softmax of the neighbours' votes;
    - half the share of labels that differ from the nearest neighbour's, in the quarter of the series for which that
      neighbour is closest, compared with the tenth.

    The doubt d rises from 0 at an estimate of 2% to 1 at 10%. A series' pull is then scaled by (1 + exp(-10 m)) to the
    power -2d, and the 10 in the loss becomes 10 / (1 + 2d). Most clean sets get no doubt at all.

    References
    ----------
    Jain and Schultz, "Asymmetric learning vector quantization for efficient nearest neighbor classification in dynamic
    time warping spaces", arXiv:1703.08403, 2017. The loss, the steps and the guard against wrong labels are tsinsight's
    own.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> selector = ts.Refined(ts.MarginSelector(12))
    >>> model = ts.NeighborsClassifier(selector=selector).fit(data.X_train, data.y_train)
    >>> len(model.prototypes_), model.score(data.X_test, data.y_test) > 0.9
    (12, True)
    """

    def __init__(self, selector: object, *, epochs: int = 30, metric: MetricArgument = None) -> None:
        self.selector = selector
        self.epochs = epochs
        self.metric = metric

    def select(self, distances: Index, labels: Indices) -> Selection:
        return self._run(distances, Labels(np.arange(labels.max() + 1), labels))

    def _check_settings(self, metric: Metric, labels: Labels | None) -> None:
        check_count(self.epochs, "epochs", 0)
        metric.require(Ability.PATHS, "Refinement", "Leave it out, or use DTW, ADTW or WDTW without hubness=.")
        check_selector(self.selector, metric, labels)

    def _run(self, index: Index, labels: Labels) -> Selection:
        _paths_of(as_elastic(index))  # refuses series that are too long, before the selector's long work
        selection = run_selector(self.selector, index, labels)
        moved = refine(as_elastic(selection.index), labels.codes, selection.prototypes(), selection.codes, self.epochs)
        return replace(selection, moved=moved)


def _paths_of(index: ElasticIndex) -> WarpingPaths:
    return WarpingPaths(index.prepared, index.alignment, index.n_jobs)


def refine(index: ElasticIndex, labels: Indices, prototypes: SeriesSet, codes: Indices, epochs: int) -> SeriesSet:
    series, preprocessor, paths = index.prepared, index.preprocessor, _paths_of(index)
    rescaled = preprocessor.rescale(prototypes)
    velocity, unit = np.zeros(rescaled.shape), 0.0
    searches = {int(share * epochs) for share in _SEARCHES}
    doubt = float(np.interp(estimate_wrong_share(index, labels), _DOUBTED_SHARES, (0, 1))) if epochs else 0.0
    with progress.task("Refining", epochs) as advance:
        for epoch in range(epochs):
            prototypes = preprocessor.differentiate(rescaled)
            if epoch in searches:
                watched = _nearest_friends_and_enemies(index, labels, prototypes, codes)
            measured = paths.distances(prototypes, watched.clip(0))
            gaps = np.where(watched < 0, np.inf, measured).reshape(len(series), 2, _WATCHED)
            if epoch == 0:
                apart = gaps[(gaps[:, 0, 0] > 0) & (gaps[:, 0, 0] < np.inf), 0, 0]
                if not len(apart):  # every series is a prototype already
                    break
                unit = float(np.median(apart))
                # A step is one of values, so it is free of the weight that a measure gives the diagonal.
                reach = unit / math.sqrt(paths.diagonal_weight)
            weights = _pulls((gaps / unit) ** 2, doubt).reshape(watched.shape)
            rows, places = np.nonzero(weights)
            descent = paths.summed_gaps(prototypes, watched[rows, places], rows, weights[rows, places] / unit)
            descent = preprocessor.pull_back(descent)
            # Each prototype moves equally far, however many series pull at it.
            sizes = np.sqrt((descent**2).sum(axis=(1, 2), keepdims=True))
            velocity = _MOMENTUM * velocity + descent / np.where(sizes > 0, sizes, 1.0)
            moved = rescaled.values + _STEP * reach * (1 - epoch / epochs) * velocity
            # Normalised at each step, they stay where they are when DTW normalises them later.
            rescaled = Preprocessor(preprocessor.normalize).rescale(SeriesSet(moved, rescaled.lengths))
            advance(1)
    return preprocessor.restore(rescaled)


def _nearest_friends_and_enemies(
    index: ElasticIndex, labels: Indices, prototypes: SeriesSet, codes: Indices
) -> Indices:
    """List each series' `_WATCHED` nearest prototypes of its own class, then of the others; -1 fills up."""
    watched = np.full((len(labels), 2, _WATCHED), -1, np.intp)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        for side, among in enumerate((np.flatnonzero(codes == label), np.flatnonzero(codes != label))):
            if len(among):
                some = prototypes[among]
                found = index.with_series(some, some).kneighbors(index.queries(members), _WATCHED)[1]
                watched[members, side] = look_up(among, found)
    return watched.reshape(len(labels), -1)


def _pulls(squares: Floats, doubt: float = 0.0) -> Floats:
    """Return how hard each series pulls (+) or pushes (-) its watched prototypes, (n, friend or enemy, watched).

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


def estimate_wrong_share(distances: Index, labels: Indices) -> float:
    """Estimate the share of labels that are wrong at random. Errors that follow the series' shapes cannot be seen.

    Classes that overlap also make neighbours disagree, so each of two estimates can be too high. The lower counts.
    """
    count = min(len(labels), _MOST_ASKED)
    if count < 4 or labels.min() == labels.max():
        return 0.0
    asked = np.arange(count) * len(labels) // count
    gaps, neighbours = distances.nearest(min(_NEIGHBOURS, count - 1), of=None if count == len(labels) else asked)
    own, theirs = labels[asked], labels[neighbours]
    return min(_by_votes(own, theirs, labels.max() + 1), _by_close_pairs(own, theirs[:, 0], gaps))


def _by_votes(own: Indices, theirs: Indices, classes: int) -> float:
    """Find the likeliest share, if the true class follows a softmax of the votes, and a wrong label is any other."""
    weights = np.arange(1, theirs.shape[1] + 1) ** -_DECAY
    rows, votes = np.arange(len(own)), np.zeros((len(own), classes))
    np.add.at(votes, (rows[:, None], theirs), weights / weights.sum())
    is_true = np.array([softmax(sharpness * votes, axis=1)[rows, own] for sharpness in _SHARPNESSES])
    shares = _SHARES[:, None, None]
    likelihoods = np.log((1 - shares) * is_true + shares * (1 - is_true) / (classes - 1)).sum(axis=2).max(axis=1)
    return float(_SHARES[np.argmax(likelihoods >= likelihoods.max() - _SLACK)])


def _by_close_pairs(own: Indices, nearest: Indices, gaps: Floats) -> float:
    """A series and a neighbour far closer than its others are of one class, unless either label is wrong."""
    closeness = gaps[:, 0] / np.where(gaps[:, -1] > 0, gaps[:, -1], 1.0)
    pairs = closeness <= np.quantile(closeness, 0.25)
    return float((own[pairs] != nearest[pairs]).mean() / 2)
