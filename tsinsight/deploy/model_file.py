"""A fitted classifier's state as an .npz file without pickle. docs/reference/models.md describes the format."""

import json
import os
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tsinsight import __version__, registry
from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.state import Knowledge, Learned, Prototypes, State
from tsinsight.classification.typicality import Typicality
from tsinsight.data.labels import Labels
from tsinsight.io.formats.npz import read_npz
from tsinsight.io.output import atomic_path, check_output
from tsinsight.neighbors.binding import as_metric
from tsinsight.neighbors.stored import Arrays, restore_reference, store_reference
from tsinsight.support.arguments import check_count

FORMAT, VERSION = "tsinsight-model", 2
Header: TypeAlias = dict[str, Any]  # JSON from a file, which may hold anything

_HEADER_KEYS = {"format", "version", "written_by", "classifier", "settings", "metric", "features"}
_HEADER_KEYS |= {"columns", "channel_names"}
_TYPICAL = "typical_"  # before the names of the arrays of `Typicality`


def save_model(model: PrototypeClassifier[Any], path: str | os.PathLike[str]) -> None:
    """Write what a fitted classifier needs for prediction to an .npz file. It appears whole or not at all.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import os, tempfile
    >>> model = ts.NeighborsClassifier().fit([[0, 1, 0], [5, 5, 5]], ["bump", "flat"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ts.save_model(model, f"{folder}/model.npz")
    ...     os.listdir(folder)
    ['model.npz']
    """
    known = registry.STORED_CLASSIFIERS
    kind = next((name for name, method in known.items() if type(model) is method.load()), None)
    if kind is None:
        names = ", ".join(method.class_name for method in known.values())
        raise ValueError(f"Only {names} can be saved, not {type(model).__name__}.")
    state = model.__tsinsight_state__
    file = check_output(path, suffixes=[".npz"])
    prototypes, classes = state.prototypes, state.prototypes.classes
    metric, arrays = store_reference(prototypes.reference)
    arrays |= {
        "classes": np.array(classes.tolist()) if classes.dtype.hasobject else classes,
        "codes": prototypes.codes,
        "rows": prototypes.rows,
        **{field.name: getattr(state.learned, field.name) for field in fields(state.learned)},
    }
    if arrays["classes"].dtype == object:
        raise ValueError("Labels must be numbers or text to be saved.")
    if state.typicality is not None:
        typicality = state.require_typicality()
        arrays |= {_TYPICAL + field.name: getattr(typicality, field.name) for field in fields(typicality)}
    settings = state.settings.get_params(False)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "classifier": kind,
        "settings": {name: value for name, value in settings.items() if name not in ("selector", "metric")},
        "metric": metric,
        "features": state.features,
        "columns": state.columns,
        "channel_names": state.channel_names,
    }
    arrays["header"] = np.array(json.dumps(header, default=lambda value: np.asarray(value).tolist()))
    with atomic_path(file) as temporary, temporary.open("wb") as stream:
        np.savez_compressed(stream, **arrays)  # type: ignore[arg-type]


def load_model(path: str | os.PathLike[str]) -> Any:
    """The fitted classifier that `save_model` wrote. Raises ValueError for a damaged, foreign or newer file.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import tempfile
    >>> model = ts.NeighborsClassifier().fit([[0, 1, 0], [5, 5, 5]], ["bump", "flat"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ts.save_model(model, f"{folder}/model.npz")
    ...     ts.load_model(f"{folder}/model.npz").predict([[0, 0, 1]]).tolist()
    ['bump']
    """
    return read_model(path, -1)


def read_model(path: str | os.PathLike[str], n_jobs: int) -> PrototypeClassifier[Any]:
    arrays = read_npz(path)
    try:
        header = json.loads(arrays.pop("header").item())
        version = header["version"] if header["format"] == FORMAT else None
    except (KeyError, TypeError, ValueError, RecursionError):
        version = None
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"{path} is not a tsinsight model file. Models are written by save_model or select --model.")
    if version > VERSION:
        raise ValueError(
            f"{path} has model format {version}, newer than this tsinsight's {VERSION}. Upgrade tsinsight."
        )
    try:
        return _rebuild(_from_version_1(header) if version == 1 else header, arrays, n_jobs)
    except KeyError as error:
        raise ValueError(f"The model file {path} is damaged: {error} is missing or unknown.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"The model file {path} is damaged: {error}") from None


def _from_version_1(header: Header) -> Header:
    """It knew DTW alone, and no names of columns or channels. Its arrays are today's."""
    metric = header["metric"]
    if not isinstance(metric, str):
        metric = {"measure": "dtw", "window": metric["radius"], "normalize": metric["normalize"]}
    known = {key: value for key, value in header.items() if key in _HEADER_KEYS}
    return known | {"metric": metric, "columns": [], "channel_names": []}


def _rebuild(header: Header, arrays: Arrays, n_jobs: int) -> PrototypeClassifier[Any]:
    """Takes what it uses out of `arrays`."""
    method = registry.STORED_CLASSIFIERS[header["classifier"]]
    model, settings = method.load()(**header["settings"]), method.load()(**header["settings"])
    features = check_count(header["features"], "features")
    prototypes = _read_prototypes(header, arrays, features, n_jobs)
    labels = Labels(prototypes.classes, prototypes.codes)
    if prototypes.is_multilabel and not model.__sklearn_tags__().classifier_tags.multi_label:
        raise ValueError("its classes have the wrong shape.")
    model.metric = prototypes.reference.metric
    model.__tsinsight_check__(as_metric(model.metric, allow_similarity=model.__tsinsight_takes_similarities__), labels)
    learned = _read_learned(model.__tsinsight_learned__, arrays, {"p": len(prototypes), "c": labels.outputs})
    learned.check(prototypes)
    typicality = _read_typicality(arrays, prototypes, learned) if _TYPICAL + "scores" in arrays else None
    # Passing over a part would give a plausible wrong answer.
    if header["version"] > 1 and (unknown := sorted({*arrays, *(header.keys() - _HEADER_KEYS)})):
        raise ValueError(f"it holds {unknown[0]!r}, which this tsinsight does not know.")
    columns, channel_names = (tuple(map(str, header[key])) for key in ("columns", "channel_names"))
    model.__tsinsight_state__ = State(settings, prototypes, learned, features, columns, channel_names, typicality)
    return model


def _read_prototypes(header: Header, arrays: Arrays, features: int, n_jobs: int) -> Prototypes:
    classes, count = arrays.pop("classes"), arrays["codes"].size
    if classes.ndim not in (1, 2):
        raise ValueError("its classes have the wrong shape.")
    codes = _whole_numbers(arrays.pop("codes"), "codes", count, 0, len(classes))
    rows = _whole_numbers(arrays.pop("rows"), "rows", count, -1, np.inf)
    return Prototypes(restore_reference(header["metric"], arrays, rows, features, n_jobs), rows, codes, classes)


def _whole_numbers(array: NDArray[Any], name: str, count: int, low: int, high: float) -> NDArray[np.intp]:
    if array.shape != (count,) or array.dtype.kind not in "iu" or array.min() < low or array.max() >= high:
        raise ValueError(f"its {name} do not fit the rest.")
    return array.astype(np.intp)


def _read_typicality(arrays: Arrays, prototypes: Prototypes, learned: Learned) -> Typicality:
    stride, probes = learned.probe_layout
    typicality = _read_learned(Typicality, arrays, {"c": len(prototypes.classes), "k": probes}, _TYPICAL)
    typicality.check(prototypes)
    if typicality.stride != stride:
        raise ValueError(f"its {_TYPICAL}stride does not fit the rest.")
    return typicality


def _read_learned(kind: type[Knowledge], arrays: Arrays, sizes: dict[str, int], prefix: str = "") -> Knowledge:
    values = {}
    for field in fields(kind):
        array, axes = arrays.pop(prefix + field.name), field.metadata["axes"]
        shape = tuple(sizes.setdefault(axis, size) for axis, size in zip(axes, array.shape, strict=False))
        is_declared = array.ndim == len(axes) and array.shape == shape and array.dtype.kind == field.metadata["kind"]
        if not is_declared or np.isnan(array).any():
            raise ValueError(f"its {prefix}{field.name} do not fit the rest.")
        values[field.name] = array[()]
    return kind(**values)
