"""Fitted classifiers as .npz files without pickle. docs/models.md describes the format."""

import json
import os
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tsinsight import __version__
from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.centrality import CentralityClassifier
from tsinsight.classification.hubness_aware import HubnessClassifier
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.data.checks import check_series
from tsinsight.distances.base import Reference
from tsinsight.distances.elastic import DtwReference, Warping
from tsinsight.distances.metric import DTW
from tsinsight.distances.precomputed import ColumnReference
from tsinsight.io.formats.npz import read_npz
from tsinsight.io.output import atomic_path, check_output
from tsinsight.support.arguments import check_count

FORMAT, VERSION = "tsinsight-model", 1
_KINDS: dict[str, type[PrototypeClassifier]] = {
    "neighbors": NeighborsClassifier,
    "centrality": CentralityClassifier,
    "hubness": HubnessClassifier,
}


def save_model(model: PrototypeClassifier, path: str | os.PathLike[str]) -> None:
    """Write what a fitted classifier needs for prediction to an .npz file. It appears whole or not at all."""
    kind = next((name for name, known in _KINDS.items() if type(model) is known), None)
    if kind is None:
        names = ", ".join(known.__name__ for known in _KINDS.values())
        raise ValueError(f"Only {names} can be saved, not {type(model).__name__}.")
    check_is_fitted(model, "_reference")
    file = check_output(path, suffixes=[".npz"])
    reference, classes = model._reference, model._class_table
    arrays = {
        "classes": np.array(classes.tolist()) if classes.dtype.hasobject else classes,
        "codes": model._codes,
        "rows": model.sample_indices_,
        **{name.strip("_"): getattr(model, name) for name in model._learned},
    }
    if arrays["classes"].dtype == object:
        raise ValueError("Labels must be numbers or text to be saved.")
    metric: Any = "similarity" if isinstance(reference, ColumnReference) and reference.similarity else "precomputed"
    if isinstance(reference, DtwReference):
        metric = {"radius": reference.radius, "normalize": reference.warping.normalize}
        arrays["prototypes"] = model.prototypes_
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "classifier": kind,
        "settings": {
            name: value for name, value in model.get_params(False).items() if name not in ("selector", "metric")
        },
        "metric": metric,
        "features": model.n_features_in_,
    }
    arrays["header"] = np.array(json.dumps(header, default=lambda value: np.asarray(value).tolist()))
    with atomic_path(file) as temporary, temporary.open("wb") as stream:
        np.savez_compressed(stream, **arrays)


def load_model(path: str | os.PathLike[str]) -> Any:
    """The fitted classifier that `save_model` wrote. Raises ValueError for a damaged, foreign or newer file."""
    return read_model(path, -1)


def read_model(path: str | os.PathLike[str], n_jobs: int) -> Any:
    arrays = read_npz(path)
    try:
        header = json.loads(arrays["header"].item())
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
        return _rebuild(header, arrays, n_jobs)
    except KeyError as error:
        raise ValueError(f"The model file {path} is damaged: {error} is missing or unknown.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"The model file {path} is damaged: {error}") from None


def _numbers(array: np.ndarray, name: str, shape: tuple[int, ...], low: int, high: float) -> np.ndarray:
    if array.shape != shape or array.dtype.kind not in "iu" or array.min() < low or array.max() >= high:
        raise ValueError(f"its {name} do not fit the rest.")
    return array.astype(np.intp)


def _rebuild(header: dict[str, Any], arrays: dict[str, np.ndarray], n_jobs: int) -> PrototypeClassifier:
    model = _KINDS[header["classifier"]](**header["settings"])
    metric, classes, count = header["metric"], arrays["classes"], arrays["codes"].size
    if classes.ndim != 1 and not (classes.ndim == 2 and isinstance(model, CentralityClassifier)):
        raise ValueError("its classes have the wrong shape.")
    codes = _numbers(arrays["codes"], "codes", (count,), 0, len(classes))
    features = check_count(header["features"], "features")
    reference: Reference
    if metric == "precomputed" or (metric == "similarity" and model._takes_similarities):
        series, rows = None, _numbers(arrays["rows"], "rows", (count,), 0, features)
        model.metric, reference = metric, ColumnReference(rows, features, metric == "similarity")
    else:
        stored = arrays["prototypes"]
        series = check_series(stored, "the prototypes", channels=stored.shape[2] if stored.ndim == 3 else 1)
        rows = _numbers(arrays["rows"], "rows", (len(series),), -1, np.inf)
        if len(series) != count:
            raise ValueError("its codes do not fit the rest.")
        radius = None if metric["radius"] is None else check_count(metric["radius"], "radius", 0)
        model.metric = DTW(radius, bool(metric["normalize"]), n_jobs)
        reference = DtwReference(
            series.prepared(model.metric.normalize), Warping(radius, model.metric.normalize, n_jobs)
        )
    model._hold(reference, series, rows, classes, codes)
    model.n_features_in_ = features
    model._check_settings(len(model.classes_))
    sizes = {"p": count, "c": len(model.classes_), "g": len(model.classes_) * classes.ndim}
    for name, axes in model._learned.items():
        array = arrays[name.strip("_")]
        if array.shape != tuple(sizes[axis] for axis in axes) or array.dtype.kind != "f" or np.isnan(array).any():
            raise ValueError(f"its {name.strip('_')} do not fit the rest.")
        setattr(model, name, array[()])
    return model
