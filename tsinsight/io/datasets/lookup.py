"""Finds datasets on this machine, by name or by path. Nothing here touches the network."""

import difflib
import importlib.util
import os
import re
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

import platformdirs
from numpy.typing import ArrayLike

from tsinsight.data.series import Floats
from tsinsight.io.content import Origins
from tsinsight.io.datasets.suites import SUITES
from tsinsight.io.files import DATA_FORMATS
from tsinsight.io.folders import Split, file_splits_of, folder_files, split_files
from tsinsight.io.labels import LabelArray
from tsinsight.io.sources import Source
from tsinsight.io.text import PathLike, format_of, without_gz

DATASET_NAME = re.compile(r"\w[\w-]*")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled series, (n, length) or (n, length, channels), with a test split if there is one.

    Series of one group, such as a subject or a recording, are not independent of each other. `sample_rate` is in Hz,
    or None. The origins give each series' recording (`recordings`) and, for windows, its first step (`starts`).
    `is_inferred_train` and `is_inferred_test` flag the labels that were spread from others, which are never scored.

    Examples
    --------
    >>> import tsinsight as ts
    >>> trace = ts.load_dataset("Trace")
    >>> starts = ts.Dataset("starts", trace.X_train[:, :100], trace.y_train)
    >>> starts.X_train.shape, starts.X_test
    ((100, 100), None)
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
    sample_rate: float | None = None
    origins_train: Origins | None = field(default=None, repr=False)
    origins_test: Origins | None = field(default=None, repr=False)
    is_inferred_train: ArrayLike | None = field(default=None, repr=False)
    is_inferred_test: ArrayLike | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Location:
    """A dataset's training file and, if it has one, its test file; or the one file or folder that holds it all."""

    name: str
    files: tuple[Path, ...]
    splits: tuple[Split, ...] = ()  # where each split has files of its own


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
    """The datasets whose files lie directly in `folder`: NAME_TRAIN and NAME_TEST, train and test, or X_train."""
    found = {}
    for name, roles in split_files(filter(Path.is_file, _entries(folder)), folder.resolve().name).items():
        splits = file_splits_of({role: list(map(Source.of, files)) for role, files in roles.items()})
        found[name] = Location(name, tuple(split.files[0].path for split in splits), tuple(splits))
    return found


def _folder_dataset(folder: Path) -> Location | None:
    """The dataset that is named like its folder, or else the only one there."""
    found, name = _datasets_in(folder), folder.resolve().name
    location = found.get(name) or (next(iter(found.values())) if len(found) == 1 else None)
    return replace(location, name=name) if location and location.splits[0].labels else location


def find_in(folder: Path, name: str) -> Location | None:
    """The dataset `name`, in a folder of that name within `folder` or in `folder` itself."""
    location = _folder_dataset(folder / name) or _datasets_in(folder).get(name)
    return location and replace(location, name=name)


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


def _recordings_in(folder: Path) -> Location:
    inside = [*_datasets_in(folder), *(entry.name for entry in _entries(folder) if _folder_dataset(entry))]
    if inside and inside != ["train"]:
        raise ValueError(f"{folder} holds {len(inside)} dataset(s). Name one, such as {folder / inside[0]}.")
    return Location(folder.resolve().name, (folder,))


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
    for place in [path, *(folder / own for folder in folders for own in (text, f"{text}.zip"))]:
        if place.is_file():
            return Location(place.stem, (place,))
        if place.is_dir() and (place == path or any(format_of(file) in DATA_FORMATS for file in folder_files(place))):
            return _recordings_in(place)
    raise FileNotFoundError(_describe_miss(text, data_dir) if is_name else f"There is no file or folder {path}.")
