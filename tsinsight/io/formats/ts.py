"""The .ts format of aeon and sktime: tags, then one series a line, with channels and label parted by colons."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tsinsight.io.cells import is_number, parse_channels
from tsinsight.io.labels import BLANK_ADVICE, whole_number
from tsinsight.io.options import ReadOptions
from tsinsight.io.recordings import Recordings, Tags, from_padded
from tsinsight.io.sources import Source, content_lines
from tsinsight.io.text import shown

_STAMPED_VALUE = re.compile(r"\(([^(),]*),([^(),]*)\)")
_FLAGS = ("timestamps", "classlabel", "targetlabel", "univariate", "equallength")


def _drop_stamps(channel: str, place: str, notes: list[str]) -> str:
    """Give the values of "(time,value),(time,value)" in the order of time, or of the line if these are no times."""
    if not (pairs := _STAMPED_VALUE.findall(channel)) or _STAMPED_VALUE.sub("", channel).strip(", \t"):
        raise ValueError(f"{place}: with @timeStamps true, each value is written as (time,value).")
    stamps, times = [stamp.strip() for stamp, _ in pairs], np.arange(len(pairs), dtype=float)
    with suppress(ValueError):
        times = np.array(stamps, float if is_number(stamps[0]) else "datetime64[us]").astype(float)
    if not (steps := np.diff(times[order := np.argsort(times)])).all():
        raise ValueError(f"{place}: the time {shown(stamps[order[steps.argmin()]])} repeats within the series.")
    if len(steps) and steps.max() > 1.2 * steps.min() and not notes:
        notes.append(f"{place}: the time stamps are unevenly spaced; only their order is used.")
    return ",".join(pairs[step][1] for step in order)


def read_ts(source: Source, options: ReadOptions) -> Recordings:
    path, lines, tags = source.path, content_lines(source.text(options), ("#", "%")), dict[str, list[str]]()
    for number, line in lines:
        tag, *words = line.lower().split()
        if tag == "@data" and not words:
            break
        if tag[0] != "@" or (tag[1:] in _FLAGS and words[:1] not in (["true"], ["false"])):
            raise ValueError(f"{path}, line {number}: expected a tag, such as @data, but found {shown(line)}.")
        tags[tag[1:]] = words
    is_stamped, has_classes, has_targets, is_flat, is_equal = (tags.get(flag, [""])[0] == "true" for flag in _FLAGS)
    if has_targets and options.label_column is not None:
        raise ValueError(f"{path} holds regression targets, not classes. Use label_column=None for its series alone.")
    if "classlabel" not in tags and "targetlabel" not in tags:
        raise ValueError(f"{path} has no @classLabel line to say whether its series end with a label.")
    declared = tags.get("classlabel", [])[1:]
    classes = {*declared, *map(whole_number, declared), "?" if options.is_partly_labelled else None} - {None}
    channels, length = (max(0, whole_number("".join(tags.get(tag, []))) or 0) for tag in ("dimensions", "serieslength"))

    series, labels, notes = dict[int, list[str]](), [], list[str]()
    for number, line in lines:
        place, texts = f"{path}, line {number}", re.split(r":(?![^()]*\))", line) if is_stamped else line.split(":")
        if has_classes or has_targets:
            labels.append(label := texts.pop().strip())
            if not texts or not label:
                raise ValueError(f"{place}: the series does not end with :label. Is the file cut off?")
            if declared and whole_number(label) not in classes and not classes.issuperset(label.lower().split()):
                advice = f" {BLANK_ADVICE}" if label == "?" else ""
                raise ValueError(f"{place}: the label {shown(label)} is not among those of @classLabel.{advice}")
        elif len(texts) > 1 and not texts[-1].strip():  # aeon writes the colon even without a label
            texts.pop()
        if (stated := 1 if is_flat else channels) and len(texts) != stated:
            raise ValueError(f"{place}: this series has {len(texts)} channel(s), but the tags state {stated}.")
        series[number] = [_drop_stamps(channel, place, notes) for channel in texts] if is_stamped else texts
        for count in (channel.count(",") + 1 for channel in series[number] if is_equal):
            if count != (length := length or count):
                raise ValueError(f"{place}: found {count} values, but @equalLength calls for {length}.")
    if not series:
        raise ValueError(f"{path} holds no series after a @data line. It may be cut off.")
    found = from_padded(parse_channels([*series.values()], path, [*series]), path, options.missing, [*series])
    return replace(found, labels=Tags(labels) if has_classes and options.label_column else None, notes=notes)
