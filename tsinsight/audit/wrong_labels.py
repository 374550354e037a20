"""A label is doubted if a ridge on the parts, which saw neither the series nor its group, makes another far likelier.

The scores are calibrated together with the share of wrong labels. So a set whose classes merely overlap gets few
findings, and one with many mistakes gets many.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import expit, softmax

from tsinsight.audit.pool import Pool
from tsinsight.classification.ridge import Examples, fit_sample, is_learnable, one_hot
from tsinsight.data.series import Floats, Floats32, Indices
from tsinsight.features.transformer import SAMPLE_SIZE, PartsTransformer, draw_sample, rescale_rows
from tsinsight.support import progress
from tsinsight.support.limits import require_memory

LEAST_DOUBT = 0.25
_FOLDS, _FOLD_FEATURES, _ALPHA_ROWS = 5, 2048, 1000
_LEAST_CLASS = 3  # in a smaller class, nothing tells which member is the odd one
_MOST_DOUBTED = 0.75  # a class with more doubted members than this is one that the model cannot recognise
_CALIBRATION_SCORES = 200_000
# A normal prior on the sharpness, lift and lean of the head's `calibrate`, and on the log odds of a wrong label.
_USUAL = np.array([np.log(11.0), 0.5, 0.0, -3.0])
_SPREAD = np.array([0.5, 0.2, 1.0, 0.6])  # with the last wider, guesses would pass for mistakes


class Verdict(NamedTuple):
    probabilities: Floats  # (series, classes), of the true class, from the series' values alone
    doubts: Floats  # the probability that each label is wrong


def judge_labels(pool: Pool, rows: Indices, firsts: Indices, transformer: PartsTransformer) -> Verdict:
    """Judge the labels of `rows` by each other. The model sees one of each set of copies, which `firsts` names."""
    require_memory(40 * len(rows) * len(pool.classes), f"Checking the labels of {len(pool.classes):,} classes")
    probabilities, doubts = np.zeros((len(rows), len(pool.classes))), np.zeros(len(rows))
    _, places, copy_of = np.unique(firsts[rows], return_index=True, return_inverse=True)
    distinct = rows[places]
    present, codes = np.unique(pool.codes[distinct], return_inverse=True)
    sizes = np.bincount(codes)
    if len(present) < 2 or sizes.max() < _LEAST_CLASS:
        return Verdict(probabilities, doubts)
    groups = np.where(pool.groups[distinct] < 0, -1 - np.arange(len(distinct)), pool.groups[distinct])
    if not np.ptp(groups):  # a single group cannot be left out
        groups = np.arange(len(distinct))
    groups = np.unique(groups, return_inverse=True)[1]

    targets = one_hot(codes, len(present))
    if len(distinct) <= SAMPLE_SIZE:
        features = transformer.describe(pool.series[distinct])
        features -= features.mean(axis=0)
        rescale_rows(features)
        scores = fit_sample(Examples(features, targets, np.ones(len(codes))), groups).left_out
    else:
        groups = _deal_folds(groups, codes)
        scores = _scores_by_folds(pool, distinct, targets, groups, transformer)
    is_judged = is_learnable(targets, groups)
    if not is_judged.any():
        return Verdict(probabilities, doubts)
    calibrated, rate = _calibrate(scores, codes, np.flatnonzero(is_judged))
    probabilities[:, present] = calibrated[copy_of]

    given, class_sizes = pool.codes[rows], np.zeros(len(pool.classes))
    class_sizes[present] = sizes
    own = probabilities[np.arange(len(rows)), given]
    # A rare class has a low probability everywhere. A mistake is taken to land in it as rarely, which cancels that.
    mistaken = rate * (1 - own) * np.minimum(1, class_sizes / sizes.mean())[given] / (len(present) - 1)
    doubts = mistaken / (mistaken + (1 - rate) * own).clip(1e-300)
    doubted = np.bincount(given[places], doubts[places] > LEAST_DOUBT, len(class_sizes))
    is_known = (class_sizes >= _LEAST_CLASS) & (doubted <= _MOST_DOUBTED * class_sizes)
    doubts[~(is_known[given] & is_judged[copy_of]) | (probabilities.argmax(axis=1) == given)] = 0
    return Verdict(probabilities, doubts)


def _calibrate(scores: Floats, codes: Indices, rows: Indices) -> tuple[Floats, float]:
    """Return the true classes' probabilities, and the share of wrong labels, that best explain the `rows`."""
    sizes, classes = np.bincount(codes), scores.shape[1]
    balance = np.log(sizes / sizes.mean())
    rows = np.random.default_rng(0).permutation(rows)[: max(SAMPLE_SIZE, _CALIBRATION_SCORES // classes)]

    def probabilities(settings: Floats, scores: Floats) -> Floats:
        sharpness, lift, lean, _ = settings
        return softmax(np.exp(sharpness - lift * balance) * scores + lean * balance, axis=1)

    def cost(settings: Floats) -> float:
        own, rate = probabilities(settings, scores[rows])[np.arange(len(rows)), codes[rows]], expit(settings[3])
        surprise = (settings - _USUAL) / _SPREAD
        return surprise @ surprise / 2 - np.log((1 - rate) * own + rate * (1 - own) / (classes - 1)).sum()

    bounds = [(-5.0, 5.0), (-1.0, 1.0), (-5.0, 5.0), (-12.0, -0.5)]
    settings = minimize(cost, _USUAL, method="L-BFGS-B", bounds=bounds).x
    return probabilities(settings, scores), float(expit(settings[3]))


def _deal_folds(groups: Indices, codes: Indices) -> Indices:
    """Deal whole groups to the folds in turn. Those whose rarest class is the same go to different folds."""
    sizes = np.bincount(codes)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))[codes]
    rarest = np.full(groups.max() + 1, len(sizes))
    np.minimum.at(rarest, groups, rarity)
    turns = np.argsort(np.argsort(rarest, kind="stable"))
    return turns[groups] % _FOLDS


def _scores_by_folds(
    pool: Pool, rows: Indices, targets: Floats, folds: Indices, transformer: PartsTransformer
) -> Floats:
    """Score each fold by a ridge on the others. Two passes over the series suffice, since Gram matrices add up."""
    drawn = draw_sample(len(rows))[:_ALPHA_ROWS]
    sample = transformer.describe(pool.series[rows[drawn]])
    columns = np.sort(np.random.default_rng(0).permutation(sample.shape[1])[:_FOLD_FEATURES])
    sample = sample[:, columns]
    centre = sample.mean(axis=0)
    sample -= centre
    factor = np.float32(rescale_rows(sample))
    alpha = max(fit_sample(Examples(sample, targets[drawn], np.ones(len(drawn))), folds[drawn]).alpha, 1e-6 * len(rows))

    def with_intercept(features: Floats32) -> Floats32:
        return np.hstack([(features.take(columns, axis=1) - centre) * factor, np.ones((len(features), 1), np.float32)])

    members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    size, scores = len(columns) + 1, np.empty_like(targets)
    grams, moments = np.zeros((len(members), size, size)), np.zeros((len(members), size, targets.shape[1]))
    with progress.task("Checking the labels", 2 * len(rows)) as advance, progress.reported_to(None):
        for fold, own in enumerate(members):
            for places, batch in pool.batches(rows[own]):
                features = with_intercept(transformer.describe(batch))
                grams[fold] += features.T @ features
                moments[fold] += features.T @ targets[own[places]].astype(np.float32)
                advance(len(batch))
        for fold, own in enumerate(members):
            system = grams.sum(axis=0) - grams[fold]
            system[np.diag_indices(size - 1)] += alpha
            factors = linalg.lu_factor(system, overwrite_a=True, check_finite=False)
            coef = linalg.lu_solve(factors, moments.sum(axis=0) - moments[fold]).astype(np.float32)
            for places, batch in pool.batches(rows[own]):
                scores[own[places]] = with_intercept(transformer.describe(batch)) @ coef
                advance(len(batch))
    return scores
