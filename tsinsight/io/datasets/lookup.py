"""Finds datasets on this machine, by name or by path, and loads them. Nothing here touches the network."""

import difflib
import importlib.util
import os
import re
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

import platformdirs

from tsinsight.data.series import Floats
from tsinsight.io.datasets.suites import SUITES
from tsinsight.io.formats.arrays import stored_series
from tsinsight.io.formats.npz import read_npz
from tsinsight.io.labels import LabelArray, align_labels
from tsinsight.io.reading import read_series
from tsinsight.io.table.columns import ColumnChoice
from tsinsight.io.text import PathLike, format_of, without_gz
from tsinsight.io.values import MISSING_CHOICES, checked_values
from tsinsight.support.arguments import check_choice

DATASET_NAME = re.compile(r"\w[\w-]*")
_PREFERRED_FORMATS = (".tsv", ".ts", ".txt", ".arff", ".csv", ".npz", "")
_SPLIT_STEM = re.compile(r"(?:(.+)_)?(train|test)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled series, (n, length) or (n, length, channels), with a test split if there is one.

    Series of one group, such as a subject or a recording, are not independent of each other.
    """

    name: str
    X_train: Floats = field(repr=False)
    y_train: LabelArray = field(repr=False)
    X_test: Floats | None = field(default=None, repr=False)
    y_test: LabelArray | None = field(default=None, repr=False)
    files: tuple[Path, ...] = ()
    _: KW_ONLY
    groups_train: LabelArray | None = field(default=None, repr=False)
    groups_test: LabelArray | None = field(default=None, repr=False)
    channel_names: list[str] | None = None


@dataclass(frozen=True)
class Location:
    """A dataset's training file and, if it has one, its test file. One .npz file may hold both splits."""

    name: str
    files: tuple[Path, ...]


def cache_folder() -> Path:
    return Path(os.environ.get("TSINSIGHT_CACHE") or platformdirs.user_cache_dir("tsinsight")).expanduser()


def _search_folders(data_dir: PathLike | None) -> list[Path]:
    if data_dir is not None and not Path(data_dir).expanduser().is_dir():
        raise FileNotFoundError(f"There is no data folder {data_dir}.")
    data_home = os.environ.get("XDG_DATA_HOME")
    tslearn_cache = Path(data_home, "tslearn") if data_home else Path("~/.tslearn/datasets")
    folders = [data_dir, os.environ.get("TSINSIGHT_DATA"), "datasets", cache_folder(), tslearn_cache / "UCR_UEA"]
    return list(dict.fromkeys(Path(folder).expanduser().absolute() for folder in folders if folder))


def _bundled() -> dict[str, Location]:
    # Importing tslearn would load Numba and scikit-learn.
    spec = importlib.util.find_spec("tslearn")
    file = Path(spec.origin).parent / ".cached_datasets" / "Trace.npz" if spec and spec.origin else None
    return {"Trace": Location("Trace", (file,))} if file and file.is_file() else {}


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:  # one absent or private folder must not hide the datasets in the others
        return []


def _datasets_in(folder: Path) -> dict[str, Location]:
    """The datasets whose files lie directly in `folder`: NAME_TRAIN and NAME_TEST, or train and test."""
    splits: dict[str, dict[str, Path]] = {}
    files = [file for file in _entries(folder) if format_of(file) in _PREFERRED_FORMATS]
    for file in sorted(files, key=lambda file: _PREFERRED_FORMATS.index(format_of(file))):
        if (match := _SPLIT_STEM.fullmatch(without_gz(file).stem)) and file.is_file():
            splits.setdefault(match[1] or folder.resolve().name, {}).setdefault(match[2].lower(), file)
    return {
        name: Location(name, tuple(found[split] for split in ("train", "test") if split in found))
        for name, found in splits.items()
        if "train" in found
    }


def _folder_dataset(folder: Path) -> Location | None:
    """The dataset that is named like its folder, or else the only one there."""
    found = _datasets_in(folder)
    return found.get(folder.resolve().name) or (next(iter(found.values())) if len(found) == 1 else None)


def find_in(folder: Path, name: str) -> Location | None:
    """The dataset `name`, in a folder of that name within `folder` or in `folder` itself."""
    location = _folder_dataset(folder / name) or _datasets_in(folder).get(name)
    return location and Location(name, location.files)


def local_datasets(data_dir: PathLike | None = None) -> dict[str, Path]:
    """Every name that `load_dataset` finds, in alphabetical order, with the folder or file that it is read from."""
    found: dict[str, Path] = {}
    for folder in _search_folders(data_dir):
        for entry in _entries(folder):
            if _folder_dataset(entry):
                found.setdefault(entry.name, entry)
        for name in _datasets_in(folder):
            found.setdefault(name, folder)
    for name, location in _bundled().items():
        found.setdefault(name, location.files[0])
    return dict(sorted(found.items()))


def _describe_miss(name: str, data_dir: PathLike | None) -> str:
    known = {known.lower(): known for known in (*SUITES["classic"], *local_datasets(data_dir))}
    close = [known[match] for match in difflib.get_close_matches(name.lower(), known) if known[match] != name]
    places = [*map(str, _search_folders(data_dir)), "tslearn's bundled data (Trace)"]
    lines = [f"There is no file, folder or dataset named {name!r}. Looked in:", *(f"  {place}" for place in places)]
    if close:
        lines.append(f"Close names: {', '.join(close)}.")
    if DATASET_NAME.fullmatch(name):
        lines.append(f"To download it from the UCR/UEA archive: tsinsight datasets fetch {name}")
    return "\n".join(lines)


def locate_dataset(name_or_path: PathLike, *, data_dir: PathLike | None = None) -> Location:
    """Find the files of a dataset without reading them. Raises FileNotFoundError, saying where it looked."""
    text = os.fspath(name_or_path)
    if not text.strip():
        raise ValueError("The dataset's name is empty.")
    path = Path(text).expanduser()
    is_name = path.name == text
    if path.is_file():
        return Location(without_gz(path).stem, (path,))
    folders = _search_folders(data_dir) if is_name else []
    if is_name and data_dir is not None and (location := find_in(folders[0], text)):
        return location
    if location := _folder_dataset(path):
        return location
    for folder in folders or [path.parent]:
        if location := find_in(folder, path.name):
            return location
    if is_name and (location := _bundled().get(text)):
        return location
    if not path.is_dir():
        raise FileNotFoundError(_describe_miss(text, data_dir) if is_name else f"There is no file or folder {path}.")
    inside = [*_datasets_in(path), *(entry.name for entry in _entries(path) if _folder_dataset(entry))]
    if inside:
        raise ValueError(f"{path} holds {len(inside)} dataset(s). Name one, such as {path / inside[0]}.")
    raise FileNotFoundError(f"{path} holds no dataset: there is no file such as {path.resolve().name}_TRAIN.tsv.")


def _read_splits(
    files: tuple[Path, ...], missing: str, label_column: ColumnChoice, header: bool | None
) -> list[tuple[Floats, LabelArray | None]]:
    if len(files) == 1 and format_of(files[0]) == ".npz" and label_column == "auto":
        arrays = read_npz(files[0])
        splits = [split for split in ("_train", "_test") if f"X{split}" in arrays] if "X_train" in arrays else [""]
        stored = [stored_series(arrays, files[0], split) for split in splits]
        return [(checked_values(parsed, files[0], missing), parsed.labels) for parsed in stored]
    return [read_series(file, label_column=label_column, header=header, missing=missing) for file in files]


def load_dataset(
    name_or_path: PathLike,
    *,
    data_dir: PathLike | None = None,
    missing: str = "error",
    label_column: ColumnChoice = "auto",
    header: bool | None = None,
) -> Dataset:
    """Load a labelled dataset by name, from its folder, or from a single file. Never downloads.

    A name is looked up in `data_dir`, $TSINSIGHT_DATA, ./datasets, tsinsight's cache, tslearn's cache and tslearn's
    bundled Trace. The other arguments are those of `read_series`.
    """
    check_choice(missing, "missing", MISSING_CHOICES)
    location = locate_dataset(name_or_path, data_dir=data_dir)
    (X_train, y_train), *test = _read_splits(location.files, missing, label_column, header)
    if y_train is None:
        raise ValueError(f"{location.files[0]} is read without labels, but a dataset needs them.")
    if not test:
        return Dataset(location.name, X_train, y_train, files=location.files)
    X_test, y_test = test[0]
    if y_test is None:
        raise ValueError(f"The test split in {location.files[-1]} has no labels, but a dataset needs them.")
    if X_test.shape[2:] != X_train.shape[2:]:
        raise ValueError(f"The test series in {location.files[-1]} have other channels than the training series.")
    y_train, y_test = align_labels(y_train, y_test)
    return Dataset(location.name, X_train, y_train, X_test, y_test, location.files)
