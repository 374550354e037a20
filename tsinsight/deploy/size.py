"""How large a fitted model is."""

from dataclasses import fields
from typing import Any

import numpy as np

from tsinsight.classification.base import PrototypeClassifier
from tsinsight.neighbors.stored import store_reference


def model_bytes(model: PrototypeClassifier[Any]) -> int:
    """The prototypes and all that is learned beside them, before compression. Typicality's scores do not count."""
    state = model.__tsinsight_state__
    arrays = [*store_reference(state.prototypes.reference)[1].values(), state.prototypes.codes, state.prototypes.rows]
    arrays += [getattr(state.learned, field.name) for field in fields(state.learned)]
    return sum(np.asarray(array).nbytes for array in arrays)
