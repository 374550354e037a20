"""The files in a folder or a zip, and what they are: the splits of a dataset, or recordings by class."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, TypeVar

from tsinsight.data.column_names import CLASS_NAME
from tsinsight.io.files import DATA_FORMATS
from tsinsight.io.sources import DAMAGE, Source
from tsinsight.io.text import format_of, natural_order, require_unpacked_size, without_gz

_DEEPEST = 4  # folders within folders; this also ends a loop of links
_STRAY = re.compile(
    r"[.~].*|__MACOSX|__pycache__|(.*[ _-])?(read[ _-]?me|licen[cs]e|copying)\b.*|readme.*"
    r"|(notes?|info|about|changelog|citation|credits|description|requirements|makefile|metadata)(\.\w+)?",
    re.IGNORECASE,
)
_SPLIT_STEM = re.compile(r"(?:(.+)_)?(train|test)|(train|test)_(.+)", re.IGNORECASE)
_SPLIT_FOLDER = re.compile(r"(train|test)(ing)?([ _-]?(set|data))?", re.IGNORECASE)
_LABELS_STEM = re.compile(r"y|labels?|targets?", re.IGNORECASE)
_NUMBERING = re.compile(r"(?<=.)[ _-]+\(?\d.*|(?<=.)[ _-][0-9a-f]{8,}$")
_NO_CLASS = re.compile(r"rec(ord(ing)?)?|sample|data|file|log|trial|run|series|take", re.IGNORECASE)
_File = TypeVar("_File", bound=PurePath)


def _is_data(relative: PurePath) -> bool:
    return format_of(relative) in DATA_FORMATS and not any(map(_STRAY.fullmatch, relative.parts))


def folder_files(folder: Path) -> dict[PurePath, Source]:
    """The files that may hold data, by their path within the folder."""
    found: dict[PurePath, Source] = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        relative = PurePath(parent).relative_to(folder)
        folders[:] = [name for name in folders if len(relative.parts) < _DEEPEST and not _STRAY.fullmatch(name)]
        for file in (relative / name for name in names):
            if _is_data(file) and (folder / file).is_file():
                found[file] = Source.of(folder / file)
    return found


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError as error:  # a password, or a rare way of packing
        raise ValueError(f"{path} cannot be unpacked: {error}") from None


@contextmanager
def zip_files(path: Path) -> Iterator[dict[PurePath, Source]]:
    """As `folder_files`. Members are read straight from the zip, which stays open within the context."""
    try:
        archive = zipfile.ZipFile(path)
    except (*DAMAGE, NotImplementedError) as error:
        raise ValueError(f"{path} is cut off, damaged or not a zip file: {error}") from None
    with archive:
        members = {PurePath(each.filename.replace("\\", "/").lstrip("/")): each for each in archive.infolist()}
        members = {name: each for name, each in members.items() if not each.is_dir() and _is_data(name)}
        require_unpacked_size(sum(member.file_size for member in members.values()), path)
        yield {
            name: Source(path / name, member.file_size, partial(_open_member, archive, member, path / name))
            for name, member in members.items()
        }


def split_files(files: Iterable[_File], folder_name: str) -> dict[str, dict[str, list[_File]]]:
    """The datasets among files named as NAME_TRAIN, train or X_train: {name: {role: its files, best format first}}.

    The roles are train and test, and train labels and test labels for files such as y_train.
    """
    found: dict[str, dict[str, list[_File]]] = {}
    known = [file for file in files if format_of(file) in DATA_FORMATS]
    for file in sorted(known, key=lambda file: DATA_FORMATS.index(format_of(file))):
        match = _SPLIT_STEM.fullmatch(without_gz(file).stem)
        if match and not re.search(r"\d", match[4] or ""):  # test_17 is a recording
            name, split = match[1] or match[4] or folder_name, match[2] or match[3]
            found.setdefault(name, {}).setdefault(split.lower(), []).append(file)
    labels = [name for name in found if _LABELS_STEM.fullmatch(name)]
    if len(labels) == 1 and len(found) > 1:
        roles = {f"{split} labels": own for split, own in found.pop(labels[0]).items()}
        found = {name: own | roles for name, own in found.items()}
    return {name: roles for name, roles in found.items() if "train" in roles}


@dataclass(frozen=True)
class Split:
    """One split: a file, in one or more formats; or else recordings, with the class that each one's place gives."""

    files: tuple[Source, ...]
    labels: Source | None = None
    classes: tuple[str, ...] | None = None
    class_source: str = ""


def file_splits_of(roles: dict[str, list[Source]]) -> list[Split]:
    present = [split for split in ("train", "test") if split in roles]
    return [Split(tuple(roles[split]), next(iter(roles.get(f"{split} labels", ())), None)) for split in present]


def _without_common_folders(files: dict[PurePath, Source]) -> dict[PurePath, Source]:
    while len({file.parts[0] for file in files}) == 1 and all(len(file.parts) > 1 for file in files):
        files = {PurePath(*file.parts[1:]): source for file, source in files.items()}
    return files


def _classes_by_name(files: Iterable[PurePath]) -> dict[str, str]:
    """The class of each file's name: wave for wave.17.csv, wave_17.csv, wave (17).csv and wave17.csv."""
    starts = {file.name: file.name.partition(".")[0] for file in files}
    classes = {name: _NUMBERING.sub("", start) for name, start in starts.items()}
    bare = {name: own.rstrip("0123456789") for name, own in classes.items()}
    if len(kinds := set(bare.values())) == 1 and _NO_CLASS.fullmatch(min(kinds)):
        return dict.fromkeys(starts, "")
    if len(set(classes.values())) == 1:  # class_1.csv and class_2.csv
        return starts if CLASS_NAME.fullmatch(min(kinds)) else classes
    is_numbered = all(kinds) and 1 < len(kinds) < len(starts) == len(set(classes.values()))
    return bare if is_numbered else classes


def _recording_splits(groups: list[dict[PurePath, Source]], notes: list[str], place: Path) -> list[Split]:
    everything = [file for files in groups for file in files]
    by_folder, names = (
        2 * sum(len(file.parts) > 1 for file in everything) > len(everything),
        _classes_by_name(everything),
    )
    if by_folder:
        if outside := [file for file in everything if len(file.parts) == 1]:
            notes.append(f"{place}: {len(outside)} file(s) beside the classes' folders, as {outside[0]}, are not read.")
        # In alice/wave.1.csv and wave/alice/1.csv, the class is elsewhere.
        starts = {(file.parent, names[file.name]) for file in everything if file.name.count(".") > 1}
        is_crossed = len(starts) > len({name for _, name in starts}) > 1
        if doubtful := [file for file in everything if is_crossed or len(file.parts) > 2]:
            notes.append(f"{place}: the class of {doubtful[0]} is taken to be its folder. --labels can give another.")
    splits, source = [], "the folders" if by_folder else "the file names"
    for files in groups:
        if kept := sorted((file for file in files if not by_folder or len(file.parts) > 1), key=natural_order):
            classes = tuple(file.parent.name if by_folder else names[file.name] for file in kept)
            splits.append(Split(tuple(files[file] for file in kept), None, classes, source))
    return splits


def _split_folders(files: dict[PurePath, Source], notes: list[str], place: Path) -> list[dict[PurePath, Source]]:
    """The files of the train and the test folders, by their path less that folder; or else all the files."""
    train, test, others = dict[PurePath, Source](), dict[PurePath, Source](), []
    for file, source in files.items():
        if split := next(filter(_SPLIT_FOLDER.fullmatch, file.parts[:-1]), None):
            depth = file.parts.index(split)
            own = train if split.lower().startswith("train") else test
            own[PurePath(*file.parts[:depth], *file.parts[depth + 1 :])] = source
        else:
            others.append(file)
    if not train or (not test and any(len(file.parts) > 1 for file in others)):  # "train" may be a class, beside "bus"
        return [files]
    if others:
        notes.append(f"{place}: {len(others)} file(s) beside the train and test folders, as {others[0]}, are not read.")
    return [train, test]


def plan_splits(files: dict[PurePath, Source], place: Path, notes: list[str]) -> list[Split]:
    """The training split and, if there is one, the test split among the files of a folder or a zip."""
    if not files:
        raise FileNotFoundError(f"{place} holds no dataset: no file such as {place.stem}_TRAIN.tsv, and no recordings.")
    files = _without_common_folders(files)
    near = [file for file in files if all(map(_SPLIT_FOLDER.fullmatch, file.parts[:-1]))]
    datasets = split_files(near, place.stem)
    if name := next((name for name in datasets if name in (place.stem, "X", "x") or len(datasets) == 1), None):
        return file_splits_of({role: [files[file] for file in own] for role, own in datasets[name].items()})
    if datasets or any(without_gz(file).stem.endswith("_TRAIN") for file in files):
        raise ValueError(f"{place} holds several datasets. Name one, in a folder of its own.")
    labels = [source for file, source in files.items() if _LABELS_STEM.fullmatch(str(without_gz(file).with_suffix("")))]
    # Of a class named y, among many, the file is a recording.
    labels = [source for source in labels if len(files) == 2 or source.path.stem.lower() != "y"]
    files = {file: source for file, source in files.items() if source not in labels} or files
    if len(files) == 1:
        return [Split(tuple(files.values()), next(iter(labels), None))]
    notes += [f"{source.path} is read only if it is given as --labels." for source in labels]
    return _recording_splits(_split_folders(files, notes, place), notes, place)
