"""A large .npy file is mapped, not read. An .npy file's labels may lie beside it, as in the MONSTER archive."""

import re
from dataclasses import replace

import numpy as np

from tsinsight.data.checks import check_in_place, has_channels_first
from tsinsight.data.lazy import stays_in_place
from tsinsight.io.formats.npz import one_error, read_npy
from tsinsight.io.labels import label_texts
from tsinsight.io.options import AUTO, Context, ReadOptions
from tsinsight.io.recordings import Recordings, Tags
from tsinsight.io.sources import Source

MAPPED_BYTES = 2**25
_X_AS_A_WORD = re.compile(r"(?<![a-z0-9])x(?![a-z0-9])", re.IGNORECASE)


def map_npy(source: Source, options: ReadOptions, context: Context) -> Recordings | None:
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


def with_labels_beside(found: Recordings, source: Source, options: ReadOptions, context: Context) -> Recordings:
    """The labels of X.npy are in y.npy, and those of NAME_X.npy in NAME_y.npy, if that has one for each series."""
    if options.label_column != AUTO or source.opener or context.is_recording:
        return found
    for letter in "yY":
        file = source.path.with_name(_X_AS_A_WORD.sub(letter, source.path.name))
        if file != source.path and file.is_file() and file.stat().st_size <= 1024 * (len(found) + 1):
            labels = read_npy(file)
            is_whole = labels.dtype.kind != "f" or (np.nan_to_num(labels) % 1 == 0).all()
            if labels.shape in ((len(found),), (len(found), 1)) and is_whole:
                texts = label_texts(labels, str(file), options.is_partly_labelled)
                return replace(found, labels=Tags(texts, file.name))
    return found
