"""New series join a fitted model's prototypes, without the training set that it was fitted on."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight.classification.own_class import defer_on_prototypes, left_out_distances
from tsinsight.classification.state import Knowledge, Prototypes, Settings, State
from tsinsight.classification.typicality import MOST_SCORES, Deferred, Typicality, floors_of, roughness_of, scale_of
from tsinsight.data.labels import Labels, name_classes
from tsinsight.data.series import Indices, SeriesSet, concatenate
from tsinsight.neighbors.elastic import ElasticReference


def joined(state: State[Settings, Knowledge], series: SeriesSet, labels: Labels) -> State[Settings, Knowledge]:
    """The state with `series`, as they were given, after its prototypes. The metric stays as it was learned."""
    old, known = state.prototypes, state.prototypes.reference.series
    assert known is not None
    classes, old_codes, new_codes = _united(old.classes, labels.classes)
    codes = np.concatenate([old_codes[old.codes], new_codes[labels.codes]])

    sizes = _training_sizes(state)
    new_rows = np.full(len(series), -1) if sizes is None else sizes.sum() + np.arange(len(series))
    reference = ElasticReference(concatenate(known, series), old.reference.elastic())
    prototypes = Prototypes(reference, np.concatenate([old.rows, new_rows]), codes, classes)

    typicality: Typicality | Deferred | None = None
    if sizes is not None and sizes.sum() == len(old):
        typicality = defer_on_prototypes(prototypes)
    elif sizes is not None:
        typicality = _widened(state.require_typicality(), prototypes, old_codes, series)
    return replace(state, prototypes=prototypes, features=max(state.features, series.longest), typicality=typicality)


def _training_sizes(state: State[Settings, Knowledge]) -> Indices | None:
    """How many series of each class the model has seen. A version 1 file does not tell."""
    if state.typicality is not None:
        return state.typicality.sizes
    return np.ones(1, np.intp) if len(state.prototypes) == 1 else None


def _united(old: NDArray[Any], new: NDArray[Any]) -> tuple[NDArray[Any], Indices, Indices]:
    """The sorted labels of both, and the places of each side's among them."""
    if any(isinstance(old[0], kind) != isinstance(new[0], kind) for kind in (str, bytes)):
        raise ValueError(
            f"The new labels ({name_classes(new)}) are of another type than the model's ({name_classes(old)}). "
            "Make them all text, or all numbers."
        )
    if old.dtype.kind in "iu" and new.dtype.kind == "f":
        new = new.astype(np.int64)  # they are whole, and would turn the model's labels into floats
    classes, codes = np.unique(np.concatenate([old, new]), return_inverse=True)
    return classes, codes[: len(old)], codes[len(old) :]


def _widened(old: Typicality, prototypes: Prototypes, old_codes: Indices, series: SeriesSet) -> Typicality:
    """The scores stay, since their series are gone. A class of which no series was dropped gets its scale anew."""
    classes, usual = len(prototypes.classes), float(np.median(old.scales))
    added = np.bincount(prototypes.codes[-len(series) :], minlength=classes)
    scales, sizes = np.full(classes, usual), added.copy()
    scales[old_codes] = old.scales
    sizes[old_codes] += old.sizes
    is_whole = sizes == np.bincount(prototypes.codes, minlength=classes)
    for code in np.flatnonzero(is_whole & (added > 0) & (sizes > 1)):
        latest = np.flatnonzero(prototypes.codes == code)[-MOST_SCORES:]
        scales[code] = scale_of(left_out_distances(prototypes, latest), usual)
    floors = np.minimum(old.floors, floors_of(series))
    roughness = max(old.roughness, float(roughness_of(prototypes.reference.elastic().view.apply(series)).max()))
    no_centres = np.empty((0, classes), np.float32)
    return replace(old, scales=scales, sizes=sizes, floors=floors, roughness=roughness, centres=no_centres)
