"""A ridge's scores become logits, by the likelihood of the scores that series got while they were left out."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from tsinsight.data.series import Floats, Indices

# A normal prior on (sharpness, lift, lean). It decides for tiny sets, whose left-out series are often all right.
_USUAL = np.array([np.log(11.0), 0.5, 0.0])
_SPREAD = np.array([0.4, 0.2, 1.0])
_MIXING_PENALTY = 0.25
_OFFSET_SCALE = 0.3  # as a score would have; a class's offset is penalised harder by one over its square
_MOST_MIXED = 100  # classes; the work grows with their square


class Calibration(NamedTuple):
    """The scores @ matrix + offsets are the logits."""

    matrix: Floats  # (classes, classes), or the diagonal alone
    offsets: Floats

    def apply(self, scores: Floats) -> Floats:
        """Map scores, or the weights that give them, but add no offsets."""
        return scores @ self.matrix if self.matrix.ndim == 2 else scores * self.matrix

    def loss(self, scores: Floats, targets: Floats) -> float:
        return float(-(targets * log_softmax(self.apply(scores) + self.offsets, axis=1)).sum())


def calibrate(left_out: Floats, targets: Floats, class_sizes: Floats | Indices) -> Calibration:
    """Find the factor and the offset that turn each class's score into a logit, by the left-out scores' likelihood.

    `targets` are the one-hot labels, times each series' weight. With b the log of a class's size over the mean size,
    its logit is exp(sharpness - lift b) x score + lean x b. Ridge shrinks the scores of small classes most, which
    `lift` undoes; `lean` lets the class sizes count as evidence.
    """
    balance, weights = np.log(class_sizes / class_sizes.mean()), targets.sum(axis=1, keepdims=True)

    def cost(settings: Floats) -> tuple[float, Floats]:
        sharpness, lift, lean = settings
        scaled = np.exp(sharpness - lift * balance) * left_out
        logs = log_softmax(scaled + lean * balance, axis=1)
        errors = weights * np.exp(logs) - targets
        by_class = (errors * scaled).sum(axis=0)
        gradient = np.array([by_class.sum(), -by_class @ balance, errors.sum(axis=0) @ balance])
        surprise = (settings - _USUAL) / _SPREAD
        return surprise @ surprise / 2 - (targets * logs).sum(), gradient + surprise / _SPREAD

    bounds = [(-5.0, 5.0), (-1.0, 1.0), (-5.0, 5.0)]
    sharpness, lift, lean = minimize(cost, _USUAL, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(np.exp(sharpness - lift * balance), lean * balance)


def mix(plain: Calibration, left_out: Floats, targets: Floats) -> Calibration:
    """Let each class's logit draw on the other classes' scores too, by a penalised softmax regression.

    Least squares on one-hot labels masks a class that lies between others. Its neighbours' scores then give it away.
    """
    classes, weights = targets.shape[1], targets.sum(axis=1, keepdims=True)
    if classes > _MOST_MIXED or not len(targets):
        return plain
    start, means = plain.apply(left_out) + plain.offsets, targets.sum(axis=0) / weights.sum()
    inputs = np.column_stack([left_out - means, np.full(len(left_out), _OFFSET_SCALE)])

    def cost(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(start + inputs @ flat.reshape(-1, classes), axis=1)
        gradient = (inputs.T @ (weights * np.exp(logs) - targets)).ravel()
        return _MIXING_PENALTY * flat @ flat / 2 - (targets * logs).sum(), gradient + _MIXING_PENALTY * flat

    found = minimize(cost, np.zeros(classes * (classes + 1)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    matrix, offsets = np.split(found.x.reshape(-1, classes), [classes])
    return Calibration(np.diag(plain.matrix) + matrix, plain.offsets + _OFFSET_SCALE * offsets[0] - means @ matrix)
