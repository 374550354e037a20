"""Series, labels and groups that were stored as named arrays, in an .npz, .npy or .mat file."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsinsight.data.checks import check_in_place, has_channels_first
from tsinsight.data.column_names import MANY_COLUMNS
from tsinsight.data.containers import to_padded
from tsinsight.data.lazy import stays_in_place
from tsinsight.data.series import Floats
from tsinsight.io.formats.npz import one_error, read_npy, read_npz
from tsinsight.io.labels import label_texts
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.recordings import Recordings, SplitReader, Tags, from_padded, with_chosen_columns, with_sources
from tsinsight.io.sources import Source
from tsinsight.io.text import format_of, list_names, require_unpacked_size
from tsinsight.support.limits import require_memory
from tsinsight.support.notes import warn

MAPPED_BYTES = 2**25  # a larger .npy file is mapped, not read
_X_AS_A_WORD = re.compile(r"(?<![a-z0-9])x(?![a-z0-9])", re.IGNORECASE)
# Each role's usual names, best first. Underscores and letter case do not count.
_SERIES = ("x", "data", "series", "signals", "")
_LABELS = ("y", "labels", "label", "target", "targets", "class", "classes")
_LENGTHS = ("lengths", "length", "lens", "len")
_RATES = ("samplerate", "samplingrate", "fs", "sfreq")
_MARKS = {"": ("",), "train": ("train", "tr"), "test": ("test", "te")}


def real_numbers(array: np.ndarray, name: str) -> Floats:
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    return array.astype(np.float64, copy=False)


def as_vector(array: np.ndarray) -> np.ndarray:
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def _is_series(array: np.ndarray) -> bool:
    return array.dtype == object or (array.dtype.kind in "biuf" and as_vector(array).ndim > 1)


def _cut_to(values: Floats, stated: np.ndarray, name: str) -> list[Floats]:
    """Take apart series that are padded with anything, or stacked end to end."""
    if not stated.size or not ((stated >= 1) & (stated < 2**40) & (stated % 1 == 0)).all():
        raise ValueError(f"The lengths of {name} must hold a whole number above 0 for each series.")
    lengths = stated.ravel().astype(np.intp)
    if len(lengths) == len(values) and values.ndim > 1 and lengths.max() <= values.shape[1]:
        return [series[:length] for series, length in zip(values, lengths, strict=True)]
    if lengths.sum() != len(values) or values.ndim > 2:
        raise ValueError(f"The {len(lengths):,} lengths fit neither the rows nor the steps of {name}, {values.shape}.")
    return np.split(values, np.cumsum(lengths)[:-1])


class _Roles(NamedTuple):
    """The names of one split's arrays. Several `series` are the channels."""

    series: tuple[str, ...]
    labels: str | None
    groups: str | None
    lengths: str | None


class _Arrays:
    def __init__(self, arrays: dict[str, np.ndarray], path: Path, options: ReadOptions) -> None:
        self.arrays, self.path, self.options = arrays, path, options

    def find(self, bases: tuple[str, ...], split: str) -> str | None:
        spellings = [name for base in bases for mark in _MARKS[split] for name in (base + mark, mark + base)]
        # X and y come before x and Y.
        keys = sorted(self.arrays, key=lambda key: not key.startswith(("X", "y")))
        return next((key for name in spellings for key in keys if key.replace("_", "").lower() == name), None)

    def stated(self, wanted: object, option: str, split: str) -> str:
        """The array that an option names: as it is named, or with the split's mark."""
        if key := self.find((re.sub(r"_|tr(ain)?$", "", str(wanted).lower()),), split):
            return key
        if wanted not in self.arrays or split == "test":
            raise ValueError(f"{self.path} has no array {wanted!r} for {option}, only {list_names([*self.arrays])}.")
        return str(wanted)

    def roles(self, series: tuple[str, ...], split: str) -> _Roles:
        def find(bases: tuple[str, ...]) -> str | None:
            return self.find(bases, split) or (self.find(bases, "") if split == "train" else None)

        options, labels, groups = self.options, find(_LABELS), find(("groups", "subjects", "subject"))
        own = series[0].replace("_", "").lower()
        lengths = self.find(tuple(own + base for base in _LENGTHS), "") or find(_LENGTHS)
        count = self.arrays[lengths].size if lengths else len(np.atleast_1d(self.arrays[series[0]]))
        if labels and labels.lower()[0] != "y" and self.arrays[labels].size != count:
            labels = None  # the names of the classes, perhaps
        if options.label_column != AUTO:
            labels = None if options.label_column is None else self.stated(options.label_column, "label_column", split)
        if options.group_column != AUTO:
            groups = None if options.group_column is None else self.stated(options.group_column, "group_column", split)
        return _Roles(series, labels, groups, lengths)

    def splits(self, wants_dataset: bool) -> list[_Roles]:
        wanted = self.options.columns
        names = wanted.split(",") if isinstance(wanted, str) else wanted if isinstance(wanted, list) else []
        if names and all(name in self.arrays for name in names):
            self.options = replace(self.options, columns=None)
            return [self.roles(tuple(map(str, names)), "")]
        whole, train, test = (self.find(_SERIES, split) for split in ("", "train", "test"))
        if whole and not whole.lower().startswith("x") and not _is_series(self.arrays[whole]):
            whole = None
        if not whole and not train:
            found = [key for key, array in self.arrays.items() if _is_series(array)]
            marked = [key for split in ("train", "test") for key in found if split in key.lower()]
            if len(marked) == len(found) == 2 and "test" in marked[1].lower() and "train" in marked[0].lower():
                return [self.roles((marked[0],), "train"), self.roles((marked[1],), "test")]
            if len(found) != 1 or "indptr" in self.arrays:
                advice = "Use columns=NAME for the array of series, and label_column=NAME for that of the labels."
                raise ValueError(f"{self.path} has no array named X; it holds {list_names([*self.arrays])}. {advice}")
            whole = found[0]
        is_whole = whole and not (train and wants_dataset)
        first = self.roles((str(whole),), "") if is_whole else self.roles((str(train),), "train")
        if test is None or test in first.series:
            return [first]
        second = self.roles((test,), "test")
        return [first] if whole and not train and first.labels and not second.labels else [first, second]

    def tags(self, key: str | None, count: int, what: str) -> Tags | None:
        if key is None:
            return None
        may_lack = what == "labels" and self.options.is_partly_labelled
        texts = label_texts(as_vector(self.arrays[key]), f"{key} in {self.path}", may_lack)
        if len(texts) != count:
            advice = self.options.advice(({"transpose": True}, "if the series are along the last axis"))
            raise ValueError(f"{self.path} has {len(texts)} {what} in {key} for {count} series. {advice}")
        return Tags(texts, repr(key))

    def values(self, key: str, lengths: str | None) -> Floats:
        array, name = self.arrays[key], f"{key} in {self.path}"
        if array.dtype != object:
            array = real_numbers(array, name)
            array = np.moveaxis(array, -1, 0) if self.options.transpose and array.ndim else array
            stated = self.arrays["channel_names"].size if "channel_names" in self.arrays else None
            if array.ndim == 3 and has_channels_first(array, self.options.channels_first, name, stated):
                array = array.transpose(0, 2, 1)
            if lengths and array.ndim:
                return to_padded(_cut_to(array, real_numbers(self.arrays[lengths], lengths), name), name)
            if array.ndim == 1 and self.options.cut:
                array = array[None]
        return to_padded(array, name)

    def read(self, roles: _Roles, notes: list[str]) -> Recordings:
        channels = [self.values(key, roles.lengths) for key in roles.series]
        if len({channel.shape for channel in channels}) > 1:
            raise ValueError(f"The arrays {list_names(roles.series)} in {self.path} differ in shape.")
        values = channels[0] if len(channels) == 1 else np.concatenate(channels, axis=2)
        names = list(roles.series) if 1 < len(channels) == values.shape[2] else None
        if names is None and "channel_names" in self.arrays and self.arrays["channel_names"].size == values.shape[2]:
            names = label_texts(self.arrays["channel_names"].ravel(), f"channel_names in {self.path}")
        labels, groups = self.tags(roles.labels, len(values), "labels"), self.tags(roles.groups, len(values), "groups")
        if "label_source" in self.arrays and roles.labels == "y":  # as `tsinsight label` writes them
            labels = with_sources(labels, self.tags("label_source", len(values), "sources"))
        rate = self.arrays.get(self.find(_RATES, "") or "", np.empty(0))
        hertz = float(rate.item()) if rate.size == 1 and rate.dtype.kind in "iuf" and 0 < rate.item() < np.inf else None
        found = from_padded(values, self.path, self.options.missing)
        found = replace(found, labels=labels, groups=groups, channel_names=names, sample_rate=hertz, notes=notes)
        return with_chosen_columns(found, self.path, self.options)


def _tidied(array: np.ndarray, channels_first: bool | None) -> np.ndarray:
    """MATLAB has nothing below a matrix: it wraps a vector, and each text of a cell array."""
    if array.dtype.kind == "U":
        return np.char.strip(array.ravel())
    if array.dtype != object:
        return array
    cells = [np.asarray(cell) for cell in array.ravel()]
    if all(cell.size == 1 and cell.dtype.kind in "Uiuf" for cell in cells):
        return np.array([cell.item() for cell in cells])
    # Unless it is stated, the channels are along the axis that is the same in every series, or else the shorter one.
    if all(cell.ndim == 2 for cell in cells):
        heights, widths = ({cell.shape[axis] for cell in cells} for axis in (0, 1))
        if (len(heights), max(heights)) < (len(widths), max(widths)) if channels_first is None else channels_first:
            cells = [cell.T for cell in cells]
    return np.fromiter(cells, object, len(cells))


def _read_mat(source: Source, options: ReadOptions) -> dict[str, np.ndarray]:
    """Read the file's arrays by name. Those in a struct go by their field, and by the struct if there are several."""
    from scipy.io import loadmat, matlab, whosmat

    with source.open() as stream:
        with one_error(source.path, ".mat"):
            is_hdf5 = matlab.matfile_version(stream)[0] == 2
        if is_hdf5:
            advice = "In MATLAB, save(..., '-v7') writes the older one; in Python, h5py.File(path)['X'][()].T gives X."
            raise ValueError(f"{source.path} is in MATLAB's format 7.3, which SciPy cannot read. {advice}")
        with one_error(source.path, ".mat"):
            size = source.size
            with suppress(TypeError):  # whosmat fails on a MATLAB string or table, which has no shape
                size = 8 * sum(math.prod(shape) for _, shape, _ in whosmat(stream))
            require_unpacked_size(size, source.path)
            require_memory(size, f"Reading {source.path}")
            stored = loadmat(stream)
    arrays = {name: array for name, array in stored.items() if isinstance(array, np.ndarray) and name[:2] != "__"}
    structs = [name for name, array in arrays.items() if array.dtype.names and array.size == 1]
    structs = [name for name in structs if not isinstance(arrays[name], matlab.MatlabOpaque)]
    fields = [field for name in structs for field in arrays[name].dtype.names or ()]
    for name in structs:
        struct, split = arrays.pop(name), re.search("train|test", name.lower())
        for field in struct.dtype.names or ():
            prefix = f"{split[0]}_" if split else f"{name}_" if fields.count(field) > 1 else ""
            arrays[prefix + field] = struct[field].item()
    if any(isinstance(array, matlab.MatlabOpaque) for array in arrays.values()):
        warn(f"{source.path} holds a MATLAB string or table, which is passed over. Save labels with cellstr(...).")
    plain = {name: array for name, array in arrays.items() if not isinstance(array, matlab.MatlabOpaque)}
    return {name: _tidied(np.asarray(array), options.channels_first) for name, array in plain.items()}


def _map_npy(source: Source, options: ReadOptions, context: Context) -> Recordings | None:
    """Return None for a file that is small or packed, or whose values the options would change."""
    is_plain = source.opener is None and source.path.suffix.lower() == ".npy"
    is_changed = options.cut or options.columns is not None or options.missing != "error" or context.is_recording
    names_arrays = not {options.label_column, options.group_column} <= {AUTO, None}
    if source.size < MAPPED_BYTES or not is_plain or is_changed or names_arrays:
        return None
    with one_error(source.path, ".npy"), source.path.open("rb") as stream:
        if stream.read(6) != np.lib.format.MAGIC_PREFIX or b"'|O'" in stream.read(256):
            return None  # the ordinary reader says what is wrong
        array = np.load(source.path, mmap_mode="r")
        if array.offset + array.nbytes != source.size:
            raise ValueError(f"its bytes do not match an array of shape {array.shape}")
    if not stays_in_place(array):
        return None
    array = np.moveaxis(array, -1, 0) if options.transpose else array
    if array.ndim == 3 and has_channels_first(array, options.channels_first, f"X in {source.path}"):
        array = array.transpose(0, 2, 1)
    series = check_in_place(array, str(source.path))
    return Recordings(np.empty((0, series.channels)), series.lengths, mapped=np.atleast_3d(array)[:, : series.longest])


def _with_labels_beside(found: Recordings, source: Source, options: ReadOptions, context: Context) -> Recordings:
    """The labels of X.npy are in y.npy, and those of NAME_X.npy in NAME_y.npy, if that has one for each series."""
    if options.label_column != AUTO or source.opener or context.is_recording:
        return found
    for letter in "yY":
        file = source.path.with_name(_X_AS_A_WORD.sub(letter, source.path.name))
        if file != source.path and file.is_file() and file.stat().st_size <= 1024 * (len(found) + 1):
            labels = read_npy(Source.of(file))
            is_whole = labels.dtype.kind != "f" or (np.nan_to_num(labels) % 1 == 0).all()
            if labels.shape in ((len(found),), (len(found), 1)) and is_whole:
                texts = label_texts(labels, str(file), options.is_partly_labelled)
                return replace(found, labels=Tags(texts, file.name))
    return found


def array_splits(source: Source, options: ReadOptions, context: Context, wants_dataset: bool) -> list[SplitReader]:
    """Give a reader for the training split and perhaps the test split."""
    path, kind = source.path, format_of(source.path)
    if mapped := _map_npy(source, options, context):
        return [partial(_with_labels_beside, mapped, source, options, context)]
    if kind == ".npy":
        array, least = read_npy(source), options.cut if isinstance(options.cut, int) else MANY_COLUMNS
        # A matrix is one recording, with a time step a row, if its rows are too short to be series.
        is_one = array.ndim == 1 or (array.ndim == 2 and (options.channels_first or array.shape[1] < least))
        is_one = is_one and (options.cut or context.is_recording) and not options.transpose
        stored = _Arrays({"X": array[None] if is_one else array}, path, options)
        return [lambda: _with_labels_beside(stored.read(stored.splits(False)[0], []), source, options, context)]
    stored = _Arrays(read_npz(source) if kind == ".npz" else _read_mat(source, options), path, options)
    splits, notes = stored.splits(wants_dataset), []
    used = {"channel_names", "label_source", "label_confidence", stored.find(_RATES, "")}
    used |= {key for roles in splits for key in (*roles.series, roles.labels, roles.groups, roles.lengths)}
    used |= {stored.find(_LABELS, split) for split in _MARKS if options.label_column is None}
    if unused := [key for key in stored.arrays if key not in used]:
        notes.append(f"{path}: the array(s) {list_names(unused)} are not used. See columns=NAME and label_column=NAME.")
    return [partial(stored.read, roles, notes) for roles in splits]
