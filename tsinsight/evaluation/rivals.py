"""Classifiers from other libraries, each fitted on the prototypes in the array layout that it expects."""

import pickle
import typing
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.preprocessing import FunctionTransformer

from tsinsight.data.series import Floats, SeriesSet, to_user_layout
from tsinsight.io.labels import LabelArray
from tsinsight.neighbors.base import Rows
from tsinsight.neighbors.elastic import as_series
from tsinsight.selection.result import Selection

Collection: TypeAlias = Floats | list[Floats] | list[pd.DataFrame]
SERIES_LIBRARIES = ("aeon", "sktime", "tslearn")


class Rival(typing.Protocol):
    def fit(self, X: Collection, y: LabelArray) -> object: ...

    def predict(self, X: Collection) -> ArrayLike: ...


def library_of(estimator: object) -> str | None:
    """The library of the estimator or, in a pipeline, a search or an ensemble, of the first to see X."""
    for base in type(estimator).__mro__:
        if (package := base.__module__.partition(".")[0]) in SERIES_LIBRARIES:
            return package
    is_users_code = type(estimator).__module__.partition(".")[0] not in ("sklearn", "imblearn")
    if is_users_code or isinstance(estimator, FunctionTransformer):
        return None
    for attribute in ("steps", "estimators", "transformer_list"):
        if members := getattr(estimator, attribute, None):
            return library_of(next((member for _, member in members if hasattr(member, "fit")), None))
    inner = getattr(estimator, "estimator", None)
    return "sklearn" if inner is None else library_of(inner)


def lay_out(series: SeriesSet, library: str | None, pool: SeriesSet) -> Collection:
    """The whole `pool` settles the form, so that the training and the test series get the same."""
    if library in ("aeon", "sktime"):
        if pool.shortest == pool.longest:
            return np.array(series.values.transpose(0, 2, 1), order="C")
        unpadded = [values[:length] for values, length in zip(series.values, series.lengths, strict=True)]
        return [pd.DataFrame(values) if library == "sktime" else values.T.copy() for values in unpadded]
    padding = ((0, 0), (0, max(0, pool.longest - series.longest)), (0, 0))
    padded = np.pad(series.values, padding, constant_values=np.nan)
    if library == "sklearn":
        return padded.reshape(len(padded), -1)
    return padded if library == "tslearn" else to_user_layout(padded)


def fit_rival(rival: Rival, selection: Selection, classes: LabelArray, pool: Rows) -> Callable[[Rows], ArrayLike]:
    """Returns its `predict`. Of a precomputed matrix, it sees the prototypes' columns."""
    y = classes[selection.codes]
    if not isinstance(pool, SeriesSet):
        kept = selection.indices
        rival.fit(selection.distances.matrix(kept, kept), y)
        return lambda queries: rival.predict(np.asarray(queries)[:, kept])
    view = selection.distances.elastic().bound.view
    as_expected = partial(lay_out, library=library_of(rival), pool=pool)
    rival.fit(as_expected(view.rescale(selection.prototypes())), y)
    return lambda queries: rival.predict(as_expected(view.rescale(as_series(queries))))


def pickled_bytes(rival: Rival) -> int | None:
    try:
        return len(pickle.dumps(rival, pickle.HIGHEST_PROTOCOL))
    except Exception:  # pickling fails in as many ways as there are objects
        return None
