"""Turn ridge scores into log-probabilities, by the likelihood of the leave-one-out scores.

With b the log of a class's size over the mean size, its logit is exp(sharpness - lift b) x score + lean x b.
Ridge shrinks the scores of small classes most, which `lift` undoes; `lean` lets the class sizes count as evidence.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from tsinsight.data.series import Floats

# A normal prior on (sharpness, lift, lean). It decides for tiny sets, whose left-out series are often all right.
_USUAL = np.array([np.log(11.0), 0.5, 0.0])
_SPREAD = np.array([0.4, 0.2, 1.0])


def calibrate(left_out: Floats, targets: Floats, class_sizes: Floats) -> tuple[Floats, Floats]:
    """The factor and the offset of each class's score. `targets` are the one-hot labels of the left-out series."""
    balance = np.log(class_sizes / class_sizes.mean())
    has_company = targets @ class_sizes > 1  # the only series of a class says nothing once it is left out
    left_out, targets = left_out[has_company], targets[has_company]

    def cost(settings: Floats) -> tuple[float, Floats]:
        sharpness, lift, lean = settings
        scaled = np.exp(sharpness - lift * balance) * left_out
        logs = log_softmax(scaled + lean * balance, axis=1)
        errors = np.exp(logs) - targets
        by_class = (errors * scaled).sum(axis=0)
        gradient = np.array([by_class.sum(), -by_class @ balance, errors.sum(axis=0) @ balance])
        surprise = (settings - _USUAL) / _SPREAD
        return surprise @ surprise / 2 - (targets * logs).sum(), gradient + surprise / _SPREAD

    bounds = [(-5.0, 5.0), (-1.0, 1.0), (-5.0, 5.0)]
    sharpness, lift, lean = minimize(cost, _USUAL, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.exp(sharpness - lift * balance), lean * balance
