"""Lists the files in a folder or a zip, and tells what they are: the splits of a dataset, or recordings by class."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TypeVar

from tsinsight.io.files import DATA_FORMATS, FOREIGN_FORMATS, PARQUET, foreign_format
from tsinsight.io.labels import class_names, merged_in_doubt
from tsinsight.io.options import ReadOptions
from tsinsight.io.sources import DAMAGE, Source
from tsinsight.io.text import format_of, list_names, natural_order, require_unpacked_size, without_gz
from tsinsight.support.notes import warn

_DEEPEST = 6  # folders within folders; this also ends a loop of links
_HIDDEN = re.compile(r"[.~].*|__MACOSX|__pycache__|_(SUCCESS|(common_)?metadata|started_.*|committed_.*)")
_PROSE = re.compile(r"(.*[ _-])?(read[ _-]?me|licen[cs]e|copying)\b.*|readme.*|makefile", re.IGNORECASE)
_SIDE_FILE = re.compile(r"(?i)(notes?|info|about|changelog|citation|credits|description|requirements|metadata)(\.\w+)?")
_SPLIT_STEM = re.compile(r"(?:(.+)_)?(train|test)|(train|test)_(.+)", re.IGNORECASE)
_SPLIT_FOLDER = re.compile(r"(train|test)(ing)?([ _-]?(set|data))?", re.IGNORECASE)
_LABELS_STEM = re.compile(r"y|labels?|targets?", re.IGNORECASE)
_PARQUET_PART = re.compile(r"([^/=]+=[^/]*/)+[^/]+|([^/]*/)*[^/]*\.(parquet|pq)/.*|(part[-._]|[0-9a-f]{32})[^/]*")
_DOT = re.compile(r"(?<!\d)\.|\.(?!\d{1,3}[a-zA-Z]{1,4}[ _.-])")  # but not that of 1.5kg
_MANNERS = {"left", "right", "up", "down", "in", "out", "fast", "slow", "cw", "ccw", "forward", "back", "on", "off"}
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*?", "?": "[^/]"}
_File = TypeVar("_File", bound=PurePath)
Files = dict[PurePath, Source]  # by their path within the folder or the zip


def _is_listed(relative: PurePath) -> bool:
    return not any(map(_HIDDEN.fullmatch, relative.parts)) and not _PROSE.fullmatch(relative.name)


def folder_files(folder: Path) -> Files:
    found: Files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        relative = PurePath(parent).relative_to(folder)
        folders[:] = [name for name in folders if len(relative.parts) < _DEEPEST and not _HIDDEN.fullmatch(name)]
        for file in (relative / name for name in names):
            if _is_listed(file) and (folder / file).is_file():
                found[file] = Source.of(folder / file)
    return found


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError as error:  # a password, or a rare way of packing
        raise ValueError(f"{path} cannot be unpacked: {error}") from None


def _member_name(member: zipfile.ZipInfo) -> PurePath:
    name = member.filename
    if member.create_system == 3 and not member.flag_bits & 0x800:  # Unix, whose tools write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePath(name.replace("\\", "/").lstrip("/"))


@contextmanager
def zip_files(path: Path) -> Iterator[Files]:
    """List the members, which are read straight from the zip. It stays open within the context."""
    try:
        archive = zipfile.ZipFile(path)
    except (*DAMAGE, NotImplementedError) as error:
        raise ValueError(f"{path} is cut off, damaged or not a zip file: {error}") from None
    with archive:
        members = {_member_name(each): each for each in archive.infolist() if not each.is_dir()}
        members = {name: each for name, each in members.items() if _is_listed(name)}
        require_unpacked_size(sum(each.file_size for n, each in members.items() if format_of(n) in DATA_FORMATS), path)
        yield {
            name: Source(path / name, member.file_size, partial(_open_member, archive, member, path / name))
            for name, member in members.items()
        }


def split_files(files: Iterable[_File], folder_name: str) -> dict[str, dict[str, list[_File]]]:
    """Find the datasets among files named as NAME_TRAIN, train or X_train: {name: {role: files, best format first}}.

    The roles are train and test, and train labels and test labels for files such as y_train.
    """
    found: dict[str, dict[str, list[_File]]] = {}
    known = [file for file in files if format_of(file) in DATA_FORMATS and format_of(file) not in (".json", ".wav")]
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
    """One split: a file, in one or more formats; or else recordings, with what each one's path says."""

    files: tuple[Source, ...]
    labels: Source | None = None
    classes: tuple[str, ...] | None = None
    class_source: str = ""
    groups: tuple[str, ...] = ()
    doubt: str = ""  # why the paths give no classes
    are_parts: bool = False  # of one Parquet table


def file_splits_of(roles: dict[str, list[Source]]) -> list[Split]:
    present = [split for split in ("train", "test") if split in roles]
    return [Split(tuple(roles[split]), next(iter(roles.get(f"{split} labels", ())), None)) for split in present]


def _pass_over(files: Iterable[PurePath], why: str, place: Path) -> None:
    if names := sorted((file.as_posix() for file in files), key=natural_order):
        warn(f"{place}: {len(names):,} file(s) {why} are passed over: {list_names(names)}.")


def _matcher(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """A field takes as few words of a path as it can. The pattern need only match the path's end."""
    fields = re.findall(r"\{(\w*)\}", pattern)
    for field in {*fields} - {"label", "group", "split"}:
        raise ValueError(f"pattern={pattern!r} has the field {{{field}}}; there are {{label}}, {{group}}, {{split}}.")
    pieces = re.findall(r"\{\w*\}|\*\*/|.", pattern.removeprefix("./"), re.DOTALL)
    parts = ["([^/]+?)" if piece[1:-1].isalpha() else _WILDCARDS.get(piece, re.escape(piece)) for piece in pieces]
    return re.compile("(?:.*/)?" + "".join(parts).replace("+?)[^/]*?", "+?)(?![^\\W_])[^/]*?")), fields


def _by_pattern(files: Files, pattern: str, place: Path) -> list[Split]:
    matcher, fields = _matcher(pattern)
    splits: dict[str, list[tuple[Source, str, str]]] = {"train": [], "test": []}
    unmatched = []
    for file in sorted(files, key=natural_order):
        if not (match := matcher.fullmatch(file.as_posix())):
            unmatched += [file] if format_of(file) in DATA_FORMATS else []
            continue
        label, group, split = (
            "_".join(dict.fromkeys(text for own, text in zip(fields, match.groups(), strict=True) if own == field))
            for field in ("label", "group", "split")
        )
        if split and not _SPLIT_FOLDER.fullmatch(split):
            unmatched.append(file)
        else:
            splits["test" if split.lower().startswith("test") else "train"].append((files[file], label, group))
    if not splits["train"]:
        names = list_names([file.as_posix() for file in sorted(files)][:3])
        which = " with train as its {split}" if "split" in fields else ""
        raise ValueError(f"pattern={pattern!r} matches no file of {place}{which}. Its paths begin with {names}.")
    _pass_over(unmatched, "that do not match the pattern", place)
    columns = [tuple(zip(*rows, strict=True)) for rows in splits.values() if rows]
    return [Split(own, None, labels, "the pattern", groups if all(groups) else ()) for own, labels, groups in columns]


def _cross(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether several values of each stand beside several values of the other."""
    pairs = set(zip(first, second, strict=True))
    return all(sum(count > 1 for count in Counter(pair[side] for pair in pairs).values()) > 1 for side in (0, 1))


def _rival_patterns(paths: Sequence[PurePosixPath]) -> list[str]:
    """Give a pattern for each of two parts of the paths that could as well be the class as the other."""
    if len({len(path.parts) for path in paths}) > 1:
        return []
    pieces = [re.split(r"([ _.-]+)", without_gz(path).stem) for path in paths]
    count = (min(map(len, pieces)) + 1) // 2
    is_parted_alike = len({tuple(own[1 : 2 * count - 1 : 2]) for own in pieces}) == 1
    count, depth = min(count if is_parted_alike else 1, 8), len(paths[0].parts) - 1
    columns = [[path.parts[level] for path in paths] for level in range(depth)]
    columns += [[own[2 * place] for own in pieces] for place in range(count)]
    are_people = depth > 0 and all(re.fullmatch(r"\D+\d+", name) for name in columns[depth - 1])
    candidates = []
    for place, column in enumerate(columns):
        words = {re.sub(r"\(?\d+\)?$", "", text) for text in column}
        is_last = place == len(columns) - 1 and max(map(len, pieces)) == 2 * count - 1
        if place == depth - 1 and depth > 1 and len({path.parent for path in paths}) == len(paths):
            is_last = True  # a folder for each recording
        if place <= depth and not is_last:  # folders, and a name's first word, may be numbered classes
            is_candidate = place < depth or not depth or len(words) > 1 or (are_people and words != {""})
        else:  # 3kmh refines a class, and so does left
            is_candidate = len(words) > 1 and not any(text[:1].isdigit() for text in column)
            is_candidate = is_candidate and (depth > 0 or not {word.lower() for word in words} <= _MANNERS)
            is_candidate = is_candidate or (not is_last and len(words) == 1 and words != {""} and not depth)
        is_first_word = all(text.isdigit() for earlier in columns[depth:place] for text in earlier)  # as after a date
        if is_candidate and (is_first_word or not depth):
            candidates.append(place)
    for first, second in combinations(candidates, 2):
        is_nested = second < depth and len(set(columns[second])) > len(set(columns[first])) > 1
        if is_nested or _cross(columns[first], columns[second]):
            marks = ["/"] * depth + pieces[0][1 : 2 * count - 1 : 2]
            rests = {own[2 * count - 1][0] if len(own) >= 2 * count else "." for own in pieces}
            marks.append(f"{min(rests)}*" if len(rests) == 1 else "*")
            return [
                "".join({label: "{label}", group: "{group}"}.get(p, "*") + mark for p, mark in enumerate(marks))
                for label, group in ((first, second), (second, first))
            ]
    return []


def _setting_patterns(
    files: Sequence[PurePath], name: str, word: str, by_folder: bool, has_splits: bool
) -> list[tuple[dict[str, str], str]]:
    """Give a pattern for each reading of a name such as pump_900_1, whose `word` is pump, if all files fit them."""
    marks, count = re.findall(r"[ _-]", name), len(re.split(r"[ _-]", word))
    shapes = {tuple(re.findall(r"[ _-]", file.parent.name if by_folder else file.name)) for file in files}
    if shapes != {tuple(marks)} or len(marks) < count or name[len(word)].isdigit():
        return []
    ways, suffix = [], files[0].name.removeprefix(without_gz(files[0]).stem)
    for fields, reading in ((count, "if of one"), (count + 1, "if of two")):
        pieces = ["{label}"] * fields + ["*"] * (len(marks) + 1 - fields)
        pattern = "".join(
            piece + mark for piece, mark in zip(pieces, [*marks, "/*" if by_folder else suffix], strict=True)
        )
        ways.append(({"pattern": f"{{split}}/{pattern}" if has_splits else pattern}, reading))
    return ways


def _recording_splits(groups: list[Files], place: Path, options: ReadOptions) -> list[Split]:
    """Each of the `groups` is a split, by paths that lack the split's folder."""
    everything = [file for files in groups for file in files]
    by_folder = 2 * sum(len(file.parts) > 1 for file in everything) > len(everything)
    if by_folder:
        _pass_over((file for file in everything if len(file.parts) == 1), "beside the classes' folders", place)
        everything = [file for file in everything if len(file.parts) > 1]
    names = classes = [file.parent.name for file in everything]
    if not by_folder:
        names = [without_gz(file).stem for file in everything]
        classes = class_names([_DOT.split(file.name)[0] for file in everything])
    elif len({file.parent for file in everything}) == len(set(everything)):  # a folder for each recording
        if all(len(file.parts) > 2 for file in everything):
            names = classes = [file.parts[-3] for file in everything]
        elif 1 < len(set(short := class_names(classes))) < len(set(classes)):
            classes = short
    doubt, class_of = "", dict(zip(everything, classes, strict=True))
    if patterns := _rival_patterns([PurePosixPath(file.as_posix()) for file in everything]):
        example = everything[0].as_posix()
        ways = []
        for pattern in patterns:
            matcher, fields = _matcher(pattern)
            label = match[fields.index("label") + 1] if (match := matcher.fullmatch(example)) else ""
            ways.append(({"pattern": pattern if len(groups) == 1 else f"{{split}}/{pattern}"}, f"if it is {label!r}"))
        doubt = f"{place}: either of two parts of {example} may be its class. {options.advice(*ways)}"
    elif pair := merged_in_doubt(names, classes):
        first, second = (everything[row].as_posix() for row in pair)
        ways = _setting_patterns(everything, names[pair[0]], classes[pair[0]], by_folder, len(groups) > 1)
        advice = f"{options.advice(*ways)} Or give" if ways else "Give"
        doubt = f"{place}: {first} and {second} may be of one class or of two. {advice} each class a folder."
    splits, source = [], "the folders" if by_folder else "the file names"
    for files in groups:
        if kept := sorted((file for file in files if file in class_of), key=natural_order):
            own = tuple("" if doubt else class_of[file] for file in kept)
            splits.append(Split(tuple(files[file] for file in kept), None, own, source, doubt=doubt))
    return splits


def _split_folders(files: Files, place: Path) -> list[Files]:
    """Give the files of the train and the test folders, by their path less that folder; or else all the files."""
    train, test, others = Files(), Files(), []
    for file, source in files.items():
        if split := next(filter(_SPLIT_FOLDER.fullmatch, file.parts[:-1]), None):
            depth = file.parts.index(split)
            own = train if split.lower().startswith("train") else test
            own[PurePath(*file.parts[:depth], *file.parts[depth + 1 :])] = source
        else:
            others.append(file)
    if not train or (not test and any(len(file.parts) > 1 for file in others)):  # "train" may be a class, beside "bus"
        return [files]
    _pass_over(others, "beside the train and test folders", place)
    return [train, test] if test else [train]


def _without_common_folders(files: Files) -> Files:
    while len({file.parts[0] for file in files}) == 1 and all(len(file.parts) > 1 for file in files):
        files = {PurePath(*file.parts[1:]): source for file, source in files.items()}
    return files


def _in_meta_folders(files: Files) -> set[PurePath]:
    """Such a folder is a class if other folders lie beside it, and its files are named like theirs.

    A class may be called meta, so for that name it is enough to hold several files.
    """

    def kind(file: PurePath) -> str:
        return re.sub(r"\d", "", file.name.replace(file.parent.name, ""))

    inside: dict[tuple[str, ...], set[PurePath]] = {}
    beside: dict[tuple[str, ...], set[str]] = {}  # the kinds of file in each folder's other folders
    for file in files:
        for depth, name in enumerate(file.parts[:-1]):
            if name.lower() in ("meta", "metadata"):
                inside.setdefault(file.parts[: depth + 1], set()).add(file)
            else:
                beside.setdefault(file.parts[:depth], set()).add(kind(file))
    side = set()
    for folder, own in inside.items():
        kinds, are_several = beside.get(folder[:-1]), len(own) > 2 and folder[-1].lower() == "meta"
        if not kinds or (not are_several and kinds.isdisjoint(map(kind, own))):
            side |= own
    return side


def _side_files(files: Files) -> set[PurePath]:
    """Find what describes the data, or is in a format that only the few files of another kind have."""
    side = {file for file in files if _SIDE_FILE.fullmatch(file.name)}
    shallowest = min((len(file.parts) for file in files if file not in side), default=0)
    side |= {file for file in files if any(map(_SIDE_FILE.fullmatch, file.parts[max(1, shallowest - 1) : -1]))}
    side |= _in_meta_folders(files)
    counts = Counter(format_of(file) for file in files if file not in side)
    usual = max(sorted(counts.keys() & {*DATA_FORMATS}, key=DATA_FORMATS.index), key=counts.__getitem__, default="")
    return side | {file for file in files if format_of(file) in {".json", ".wav", *FOREIGN_FORMATS} - {usual}}


def plan_splits(everything: Files, place: Path, options: ReadOptions) -> list[Split]:
    """Find the training split and, if there is one, the test split among the files of a folder or a zip."""
    given = Path(options.labels).expanduser().absolute() if isinstance(options.labels, str | os.PathLike) else None
    everything = {file: source for file, source in everything.items() if source.path.absolute() != given}
    if options.pattern is not None:
        return _by_pattern(everything, options.pattern, place)
    everything = {f: source for f, source in everything.items() if format_of(f) in (*DATA_FORMATS, *FOREIGN_FORMATS)}
    side = _side_files(everything)
    files = _without_common_folders({file: source for file, source in everything.items() if file not in side})
    if not files:
        for file in (file for file in everything if format_of(file) in FOREIGN_FORMATS):
            raise foreign_format(place / file)
        raise FileNotFoundError(f"{place} holds no dataset: no file such as {place.stem}_TRAIN.tsv, and no recordings.")
    near = [file for file in files if all(map(_SPLIT_FOLDER.fullmatch, file.parts[:-1]))]
    datasets = split_files(near, place.stem)
    if name := next((name for name in datasets if name in (place.stem, "X", "x") or len(datasets) == 1), None):
        return file_splits_of({role: [files[file] for file in own] for role, own in datasets[name].items()})
    if datasets or any(without_gz(file).stem.endswith("_TRAIN") for file in files):
        raise ValueError(f"{place} holds several datasets. Name one, in a folder of its own.")
    _pass_over(side, "that seem to be no recordings", place)
    labels = [source for file, source in files.items() if _LABELS_STEM.fullmatch(str(without_gz(file).with_suffix("")))]
    # Of a class named y, among many, the file is a recording.
    labels = [source for source in labels if len(files) == 2 or source.path.stem.lower() != "y"]
    files = {file: source for file, source in files.items() if source not in labels} or files
    if len(files) == 1:
        return [Split(tuple(files.values()), next(iter(labels), None))]
    for source in labels:
        warn(f"{source.path} is passed over. Use labels={str(source.path)!r} to read it.")
    groups = _split_folders(files, place)
    paths = [file.as_posix() for own in groups for file in own]
    are_parts = place.suffix in PARQUET or all(map(_PARQUET_PART.fullmatch, paths))
    if are_parts and all(format_of(file) in PARQUET for file in files):
        return [Split(tuple(own[file] for file in sorted(own, key=natural_order)), are_parts=True) for own in groups]
    return _recording_splits(groups, place, options)
