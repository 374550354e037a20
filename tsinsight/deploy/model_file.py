"""A model file is an .npz file without pickle. docs/reference/models.md describes the format."""

import json
import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsinsight import __version__, registry
from tsinsight.classification.base import Classifier
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.classification.parts import PartsClassifier, Probes
from tsinsight.classification.typicality import Typicality
from tsinsight.data.checks import check_series
from tsinsight.data.labels import Labels
from tsinsight.data.preprocessing import Shape
from tsinsight.data.series import Indices, SeriesSet, to_user_layout
from tsinsight.deploy.migrations import Arrays, Header, migrate
from tsinsight.features.similarities import Similarities
from tsinsight.features.table import Parts
from tsinsight.features.transformer import SAMPLE_SIZE, Projection
from tsinsight.io.formats.npz import read_npz
from tsinsight.io.output import atomic_path, check_output
from tsinsight.neighbors.base import Index, SeriesIndex, SeriesMetric
from tsinsight.neighbors.estimator import as_metric
from tsinsight.neighbors.parts_distance import PartsDistance, VectorIndex
from tsinsight.neighbors.precomputed import MatrixIndex
from tsinsight.neighbors.reduction import ReducedIndex, check_reduction, without_reduction
from tsinsight.support.arguments import check_count, check_number

FORMAT, VERSION = "tsinsight-model", 3

_HEADER_KEYS = {"format", "version", "written_by", "classifier", "settings", "metric", "features"}
_HEADER_KEYS |= {"columns", "channel_names", "sample_rate", "export_precision"}
# The axes of the fields of `Typicality`, lettered as in `Classifier.stored`, and their NumPy kinds.
_TYPICALITY = {
    "scores": ("n", "f"),
    "scales": ("t", "f"),
    "sizes": ("t", "i"),
    "window": ("", "i"),
    "floors": ("h", "f"),
    "roughness": ("", "f"),
}


def save_model(model: Classifier, path: str | os.PathLike[str]) -> None:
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
    targets = model.require_fitted().targets_
    file = check_output(path, suffixes=[".npz"])
    arrays = _learned_arrays(model) | {
        "classes": np.array(targets.tolist()) if targets.dtype.hasobject else targets,
        "codes": model.codes_,
        "rows": model.sample_indices_,
    }
    if not isinstance(model, PartsClassifier) and model.index_.has_series:
        arrays["prototypes"] = to_user_layout(model.index_.series.values)
    if arrays["classes"].dtype == object:
        raise ValueError("Labels must be numbers or text to be saved.")
    if not model.why_no_typicality():
        arrays |= {f"typical_{name}": value for name, value in vars(model.require_typicality()).items()}
        if isinstance(model, PartsClassifier):
            arrays |= {"probe_centres": model.probes_.centres, "probe_sharpness": model.probes_.sharpness}
    if model.groups_ is not None and isinstance(model, NeighborsClassifier):  # partial_fit scores series anew
        arrays["groups"] = model.groups_
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "classifier": kind,
        "settings": model.settings_,
        "metric": model.metric_ if isinstance(model.metric_, str) else model.metric_.describe(),
        "features": model.n_features_in_,
        "columns": model.columns_,
        "channel_names": model.channel_names_,
        "sample_rate": model.sample_rate_,
        "export_precision": model.export_precision_,
    }
    arrays["header"] = np.array(json.dumps(header, default=lambda value: np.asarray(value).tolist()))
    with atomic_path(file) as temporary, temporary.open("wb") as stream:
        np.savez_compressed(stream, **arrays)  # type: ignore[arg-type]


def model_bytes(model: Classifier) -> int:
    """Count the bytes that prediction reads, before compression. What only rejects or explains does not count."""
    arrays = _learned_arrays(model)
    if isinstance(model, PartsClassifier):
        return sum(array.nbytes for name, array in arrays.items() if name != "feature_means")
    values = math.prod(model.index_.series.shape) if model.index_.has_series else 0  # they may lie in a memory map
    return 8 * values + sum(array.nbytes for array in (*arrays.values(), model.codes_, model.sample_indices_))


def _learned_arrays(model: Classifier) -> Arrays:
    arrays = {name: np.asarray(getattr(model, f"{name}_")) for name in model.stored}
    if isinstance(model, PartsClassifier):
        if model.similarities_ is not None:
            arrays |= model.similarities_.to_arrays()
        return arrays | model.parts_.to_arrays() | {"shape": np.array(model.shape_)}
    return arrays | _index_arrays(model.index_)


def _index_arrays(index: Index) -> Arrays:
    arrays: Arrays = {}
    if isinstance(plain := without_reduction(index), VectorIndex):
        arrays |= plain.projection.parts.to_arrays("distance_")
        arrays |= {"distance_weights": plain.projection.weights, "distance_offsets": plain.projection.offsets}
    if isinstance(index, ReducedIndex):
        names = [f"hubness_{name}" for name in index.reduction.statistics]
        arrays |= dict(zip(names, index.statistics.T, strict=True))
        if not index.reduction.is_local:
            assert index.training is not None
            training = to_user_layout(index.training.series.values)
            # An empty array says that the prototypes are the training set. A missing one could not be told from damage.
            arrays["hubness_series"] = training[:0] if index.training is index.plain else training
    return arrays


def load_model(path: str | os.PathLike[str]) -> Any:
    """Return the fitted classifier that `save_model` wrote. Raise ValueError for a damaged, foreign or newer file.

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


def read_model(path: str | os.PathLike[str], n_jobs: int) -> Classifier:
    arrays = read_npz(path)
    try:
        header = json.loads(arrays.pop("header").item())
        version = header["version"] if header["format"] == FORMAT else None
    except (KeyError, TypeError, ValueError, RecursionError):
        version = None
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"{path} is not a tsinsight model file, as train, select --model and save_model write.")
    if version > VERSION:
        raise ValueError(
            f"{path} has model format {version}, newer than this tsinsight's {VERSION}. Upgrade tsinsight."
        )
    try:
        migrate(header, arrays)
        return _rebuild(header, arrays, n_jobs)
    except KeyError as error:
        raise ValueError(f"The model file {path} is damaged: {error} is missing or unknown.") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"The model file {path} is damaged: {error}") from None


def _rebuild(header: Header, arrays: Arrays, n_jobs: int) -> Classifier:
    """Each step takes what it uses out of `arrays`, so that whatever is left is unknown."""
    model: Classifier = registry.STORED_CLASSIFIERS[header["classifier"]].load()(**header["settings"])
    model.settings_ = {key: value for key, value in model.get_params().items() if key not in ("selector", "metric")}
    model.n_features_in_ = check_count(header["features"], "features")
    model.columns_, model.channel_names_ = (tuple(map(str, header[key])) for key in ("columns", "channel_names"))
    model.sample_rate_ = None if header["sample_rate"] is None else check_number(header["sample_rate"], "its rate")
    model.export_precision_ = str(header.get("export_precision", "float32"))

    targets, count = arrays.pop("classes"), arrays["codes"].size
    if targets.ndim != 1 and not (targets.ndim == 2 and model.__sklearn_tags__().classifier_tags.multi_label):
        raise ValueError("its classes have the wrong shape.")
    codes = _whole_numbers(arrays.pop("codes"), "codes", count, 0, len(targets))
    rows = _whole_numbers(arrays.pop("rows"), "rows", count, -1, np.inf)
    model.metric = metric = _read_metric(header["metric"], n_jobs)
    model.check_settings(as_metric(metric, allow_similarity=model.takes_similarities), Labels(targets, codes))
    model.set_labels(rows, codes, targets)
    model.groups_ = _whole_numbers(arrays.pop("groups"), "groups", count, -1, np.inf) if "groups" in arrays else None

    sizes = {"p": count, "c": len(model.classes_), "t": len(targets), "3": 3}
    for name, axes in model.stored.items():
        setattr(model, f"{name}_", _take(arrays, name, axes, sizes))
    if isinstance(model, PartsClassifier):
        assert not isinstance(metric, str)
        _read_parts(model, metric, arrays, sizes)
    else:
        model.set_index(_read_index(metric, arrays, rows, model.n_features_in_))
    model.check_loaded()

    model.typicality_, model.keeps_all_ = None, count == 1
    if "typical_scores" in arrays and model.shape_ is not None:
        values = {
            name: _take(arrays, f"typical_{name}", axes, sizes, kind) for name, (axes, kind) in _TYPICALITY.items()
        }
        model.typicality_ = typicality = Typicality(**values)
        typicality.check(model.shape_.channels)
        model.keeps_all_ = typicality.sizes.sum() == count
    # Passing over a part would give a plausible wrong answer.
    if header["version"] > 1 and (unknown := sorted({*arrays, *(header.keys() - _HEADER_KEYS)})):
        raise ValueError(f"it holds {unknown[0]!r}, which this tsinsight does not know.")
    return model


def _take(arrays: Arrays, name: str, axes: str, sizes: dict[str, int], kind: str = "f") -> Any:
    """Take out an array, or with no axes a number. An axis that is new gets its size in `sizes`."""
    array = arrays.pop(name)
    shape = tuple(sizes.setdefault(axis, size) for axis, size in zip(axes, array.shape, strict=False))
    if array.ndim != len(axes) or array.shape != shape or array.dtype.kind != kind or not (array < np.inf).all():
        raise ValueError(f"its {name} do not fit the rest.")
    return array[()]


def _whole_numbers(array: NDArray[Any], name: str, count: int, low: int, high: float) -> NDArray[np.intp]:
    if array.shape != (count,) or array.dtype.kind not in "iu" or array.min() < low or array.max() >= high:
        raise ValueError(f"its {name} do not fit the rest.")
    return array.astype(np.intp)


def _read_metric(described: object, n_jobs: int) -> SeriesMetric | str:
    if isinstance(described, str) and described in ("precomputed", "similarity"):
        return described
    if not isinstance(described, dict):
        raise ValueError("its metric is unknown.")
    settings = dict(described)
    if "dask" in settings:  # loading a model must never open a connection
        raise ValueError("it names a dask scheduler.")
    metric = registry.METRICS[str(settings.pop("measure"))].build(**settings, n_jobs=n_jobs)
    if not isinstance(metric, PartsDistance) and settings["window"] is not None:
        check_count(settings["window"], "radius", 0)
    if settings.get("scale") is True:
        raise ValueError("its scaling is missing.")
    return metric


def _read_series(values: NDArray[Any], name: str, metric: SeriesMetric) -> SeriesSet:
    channels = values.shape[2] if values.ndim == 3 else 1
    return metric.preprocessor().read(check_series(values, name, channels=channels), name, channels=channels)


def _read_index(metric: SeriesMetric | str, arrays: Arrays, rows: Indices, features: int) -> Index:
    if isinstance(metric, str):
        if rows.min() < 0 or rows.max() >= features:
            raise ValueError("its rows do not fit the rest.")
        return MatrixIndex(rows, features, is_negated=metric == "similarity")
    series = _read_series(arrays.pop("prototypes"), "the prototypes", metric)
    if len(series) != len(rows):
        raise ValueError("its codes do not fit the rest.")
    if isinstance(metric, PartsDistance):
        projection, preprocessor = _read_projection(arrays, series.channels), metric.preprocessor()
        plain: Index = VectorIndex.of(series, preprocessor.apply(series), preprocessor, projection, metric.n_jobs)
    else:
        plain = metric.with_settings(hubness=None).fit_index(series, None)  # nothing is left to learn
    assert isinstance(plain, SeriesIndex)
    return plain if metric.hubness is None else _read_reduction(metric, plain, arrays, rows)


def _read_projection(arrays: Arrays, channels: int) -> Projection:
    parts = Parts.from_arrays(arrays, "distance_")
    parts.check(channels, SAMPLE_SIZE)
    sizes = {"f": parts.feature_count}
    weights, offsets = _take(arrays, "distance_weights", "fd", sizes), _take(arrays, "distance_offsets", "d", sizes)
    if not all(array.dtype == np.float32 and array.size and np.isfinite(array).all() for array in (weights, offsets)):
        raise ValueError("its distance_weights do not fit the rest.")
    return Projection(parts, np.ascontiguousarray(weights), offsets)


def _read_reduction(metric: SeriesMetric, plain: SeriesIndex, arrays: Arrays, rows: Indices) -> ReducedIndex:
    reduction = check_reduction(metric.hubness)
    assert reduction is not None
    names = [f"hubness_{name}" for name in reduction.statistics]
    statistics = np.column_stack([_take(arrays, name, "p", {"p": len(rows)}) for name in names]).astype(np.float64)
    if statistics.min() < 0 or statistics[:, -1].min() == 0:
        raise ValueError(f"its {' or '.join(names)} do not fit the rest.")
    if reduction.is_local:
        return ReducedIndex(reduction, plain, statistics, None)
    values = arrays.pop("hubness_series")
    if values.shape == to_user_layout(plain.series.values)[:0].shape and np.array_equal(rows, np.arange(len(rows))):
        return ReducedIndex(reduction, plain, statistics, plain)
    series = _read_series(values, "its hubness_series", metric)
    if series.channels != plain.series.channels or rows.max() >= len(series):
        raise ValueError("its hubness_series do not fit the rest.")
    return ReducedIndex(reduction, plain, statistics, plain.with_series(series))


def _read_similarities(arrays: Arrays, sizes: dict[str, int]) -> Similarities:
    layouts = {"axes": "fd", "offsets": "d", "vectors": "sd", "coef": "sc"}
    tables = [_take(arrays, f"similarity_{name}", axes, sizes) for name, axes in layouts.items()]
    if not all(table.dtype == np.float32 and table.size and np.isfinite(table).all() for table in tables):
        raise ValueError("its similarities do not fit the rest.")
    return Similarities(*map(np.ascontiguousarray, tables))


def _read_parts(model: PartsClassifier, metric: SeriesMetric, arrays: Arrays, sizes: dict[str, int]) -> None:
    parts = Parts.from_arrays(arrays)
    parts.check(sizes["h"], sizes["p"])
    has_similarities = any(name.startswith("similarity_") for name in arrays)
    model.set_parts(parts, _read_similarities(arrays, dict(sizes)) if has_similarities else None, metric.n_jobs)
    if "prototypes" in arrays:  # as in a file of version 2
        model.set_index(_read_index(metric, arrays, model.sample_indices_, model.n_features_in_))
    else:
        model.prototypes_, model.metric_, model.radius_ = None, metric, getattr(metric, "window", None)
        model.preprocessor_ = metric.preprocessor(SeriesSet(model.value_range_[None], np.array([3])))
    model.shape_ = Shape(*_take(arrays, "shape", "4", {"4": 4}, "i").tolist())
    if model.shape_.channels != sizes["h"]:
        raise ValueError("its shape does not fit the rest.")
    if "typical_scores" in arrays:
        centres, sharpness = _take(arrays, "probe_centres", "kc", sizes), _take(arrays, "probe_sharpness", "k", sizes)
        model.probes_ = Probes(parts, centres, sharpness)
        is_sound = np.isfinite(centres).all() and (sharpness >= 0).all()
        if not is_sound or len(centres) != len(range(0, parts.feature_count, model.probes_.stride)):
            raise ValueError("its probes do not fit the rest.")
