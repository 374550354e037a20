"""The .ts format of aeon and sktime: tags, then one series a line, with channels and label parted by colons."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from tsinsight.io.labels import parse_labels, whole_number
from tsinsight.io.text import read_lines, shown
from tsinsight.io.values import Parsed, parse_channels
from tsinsight.support.notes import warn

_STAMPED_VALUE = re.compile(r"\(([^(),]*),([^(),]*)\)")
_COLON_OUTSIDE_BRACKETS = re.compile(r":(?![^()]*\))")


def content_lines(path: Path, comment_marks: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_lines(path), 1):
        if (line := line.strip()) and not line.startswith(comment_marks):
            yield number, line


def _read_tags(lines: Iterator[tuple[int, str]], path: Path) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for number, line in lines:
        if not line.startswith("@"):
            raise ValueError(f"{path}, line {number}: expected a tag, such as @data, but found {shown(line)}.")
        tag, *words = line.split()
        if tag.lower() == "@data" and not words:
            return tags
        tags[tag[1:].lower()] = words
    raise ValueError(f"{path} has no @data line; it is cut off, or is not a .ts file.")


def _flag(tags: dict[str, list[str]], tag: str, path: Path) -> bool:
    word = " ".join(tags.get(tag.lower(), ["false"])[:1]).lower()
    if word not in ("true", "false"):
        raise ValueError(f"{path}: @{tag} must be followed by true or false, not {shown(word)}.")
    return word == "true"


def _stated_count(tags: dict[str, list[str]], tag: str) -> int | None:
    count = whole_number("".join(tags.get(tag, [])))
    return count if count and count > 0 else None


def _steps_between(stamps: tuple[str, ...]) -> list[float]:
    """Empty if the stamps are neither numbers nor ISO dates, since only their order on the line then counts."""
    try:
        return [b - a for a, b in pairwise(map(float, stamps))]
    except ValueError:
        try:
            times = [datetime.fromisoformat(stamp.strip()) for stamp in stamps]
            return [(b - a).total_seconds() for a, b in pairwise(times)]
        except (ValueError, TypeError):
            return []


def _drop_stamps(channel: str, place: str) -> tuple[str, bool]:
    """The values of "(time,value),(time,value)", and whether the times are evenly spaced."""
    pairs = _STAMPED_VALUE.findall(channel)
    if not pairs or _STAMPED_VALUE.sub("", channel).strip(", \t"):
        raise ValueError(f"{place}: with @timeStamps true, each value is written as (time,value).")
    stamps, values = zip(*pairs, strict=True)
    steps = _steps_between(stamps)
    if any(step <= 0 for step in steps):
        raise ValueError(f"{place}: the time stamps do not increase. Sort the series by time.")
    return ",".join(values), not steps or max(steps) <= 1.2 * min(steps)


def read_ts(path: Path, with_labels: bool) -> Parsed:
    lines = content_lines(path, ("#", "%"))
    tags = _read_tags(lines, path)
    is_stamped, has_classes, has_targets = (_flag(tags, t, path) for t in ("timeStamps", "classLabel", "targetLabel"))
    if has_targets and with_labels:
        raise ValueError(f"{path} holds regression targets, not classes. --label-column none reads its series alone.")
    if "classlabel" not in tags and not has_targets:
        raise ValueError(f"{path} has no @classLabel line to say whether its series end with a label.")
    declared = tags.get("classlabel", [])[1:]
    classes = {word.lower() for word in declared} | {whole_number(word) for word in declared} - {None}
    channels = 1 if _flag(tags, "univariate", path) else _stated_count(tags, "dimensions")
    is_equal_length = _flag(tags, "equalLength", path)
    length = _stated_count(tags, "serieslength")

    series, labels, line_numbers, uneven = [], [], [], []
    for number, line in lines:
        place = f"{path}, line {number}"
        texts = _COLON_OUTSIDE_BRACKETS.split(line) if is_stamped else line.split(":")
        if has_classes or has_targets:
            label = texts.pop().strip()
            if not texts or not label:
                raise ValueError(f"{place}: the series does not end with :label. Is the file cut off?")
            if declared and whole_number(label) not in classes and not classes.issuperset(label.lower().split()):
                raise ValueError(f"{place}: the label {shown(label)} is not among those that @classLabel lists.")
            labels.append(label)
        if channels and len(texts) != channels:
            raise ValueError(f"{place}: this series has {len(texts)} channel(s), but the tags state {channels}.")
        if is_stamped:
            dropped = [_drop_stamps(text, place) for text in texts]
            texts = [values for values, _ in dropped]
            uneven += [place for _, is_even in dropped if not is_even]
        if is_equal_length:
            counts = np.array([text.count(",") + 1 for text in texts])
            length = length or int(counts[0])
            if (counts != length).any():
                found = counts[counts != length][0]
                raise ValueError(f"{place}: found {found} values, but @equalLength calls for {length}.")
        series.append(texts)
        line_numbers.append(number)
    if not series:
        raise ValueError(f"{path} holds no series after its @data line.")
    values = parse_channels(series, path, line_numbers)
    if uneven:
        warn(f"{uneven[0]}: the time stamps are unevenly spaced; only their order is used.")
    return Parsed(values, parse_labels(labels) if has_classes and with_labels else None, line_numbers)
