"""The argument `class_weight`. It multiplies the calibrated probabilities, by Bayes' rule.

Weights on the training series would do little, since the head fits those almost exactly.
"""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from tsinsight.data.labels import Labels, decoded
from tsinsight.data.series import Floats


def as_key(label: object) -> str:
    """A label as text, which is all that a model file can hold as a key. Equal numbers give equal text."""
    value = np.asarray(decoded(label)).item()
    return str(int(value) if isinstance(value, int | float) and value % 1 == 0 else value)


def check_class_weight(class_weight: object) -> None:
    if isinstance(class_weight, Mapping):
        if not all(isinstance(weight, Real) and 0 < float(weight) < np.inf for weight in class_weight.values()):
            raise ValueError(f"The weights in class_weight must be numbers above 0, unlike in {class_weight!r}.")
    elif class_weight is not None and not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise ValueError(f"class_weight must be 'balanced', a dict of label: weight, or None; not {class_weight!r}.")


def weights_of(class_weight: object, labels: Labels) -> Floats:
    """A weight for each class, from a checked argument."""
    if not isinstance(class_weight, Mapping):
        return np.ones(len(labels.classes)) if class_weight is None else labels.sizes.mean() / labels.sizes
    given, keys = {as_key(label): weight for label, weight in class_weight.items()}, list(map(as_key, labels.classes))
    # A fold may lack a class. But a spare label beside a class without a weight is likely a slip.
    if (spare := sorted(given.keys() - keys)) and set(keys) - given.keys():
        raise ValueError(f"class_weight names {spare[0]!r}, which is not among the labels.")
    return np.array([given.get(key, 1.0) for key in keys], np.float64)
