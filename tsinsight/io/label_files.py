"""Reads labels that come apart from their series: one for each series, each step or each interval."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsinsight.data import column_names as naming
from tsinsight.data.frames import is_frame
from tsinsight.io.cells import cell_value
from tsinsight.io.files import WORKBOOKS
from tsinsight.io.formats.arrays import as_vector
from tsinsight.io.formats.npz import read_npy
from tsinsight.io.labels import BLANK_ADVICE, counts_rows, label_texts, whole_number
from tsinsight.io.options import GivenLabels, ReadOptions
from tsinsight.io.recordings import Recordings, Tags
from tsinsight.io.sources import Source
from tsinsight.io.text import format_of, list_names, shown

Rows = dict[int, list[str]]  # the cells of each line that is not empty
_SYNONYMS = {"begin": "start", "from": "start", "onset": "start", "stop": "end", "to": "end", "offset": "end"}


def label_rows(source: Source, encoding: str | None) -> Rows:
    """Split a file of labels, as text or as a workbook. An array has no rows."""
    if format_of(source.path) == ".npy":
        return {}
    from tsinsight.io.formats.frames import first_sheet
    from tsinsight.io.table.text import Text

    is_sheet = format_of(source.path) in WORKBOOKS
    text = Text(first_sheet(source) if is_sheet else source, ReadOptions(encoding=None if is_sheet else encoding))
    rows = dict(text.all_rows())
    is_listed = len(rows) > 1 and len({len(cells) for cells in rows.values()}) > 1
    return dict(text.all_rows("\t")) if text.delimiter == " " and is_listed else rows  # a label may hold spaces


def below_header(rows: Rows, wanted: set[str]) -> tuple[list[str], Rows]:
    """Find the header that has the `wanted` columns. Give its names in lower case, and the rows below it."""
    for line, header in list(rows.items())[:30]:
        names = ["label" if naming.is_class_label(cell) else cell.lower() for cell in header]
        names = [_SYNONYMS.get(name, name) if _SYNONYMS.get(name) in wanted - {*names} else name for name in names]
        names = ["label" if "label" not in names and naming.is_class_name(name) else name for name in names]
        if wanted <= set(names):
            return names, {number: cells for number, cells in rows.items() if number > line and cells != header}
    return [], {}


def column(names: list[str], rows: Rows, name: str) -> list[str]:
    return ["".join(cells[names.index(name) :][:1]) if name in names else "" for cells in rows.values()]


def _short_names(cell: str) -> list[str]:
    """A file may be named with or without its folder and its suffix."""
    names = [cell, cell.replace("\\", "/").rpartition("/")[2]]
    return names + [name.removesuffix(".gz").rpartition(".")[0] for name in names if name.rpartition(".")[2].isalpha()]


def label_texts_of(source: Source, lines: Rows, counts: Sequence[int], ids: Sequence[str] | None) -> Sequence[str]:
    """Read an .npy array, or one label a line, perhaps beside its series' id. `counts` are the numbers that fit."""
    if not (rows := list(lines.values())):
        return label_texts(as_vector(read_npy(source)), str(source.path), may_lack=True)
    firsts, width = [cells[0] for cells in rows], max(map(len, rows))
    if len(rows) == 1 and width in counts:
        return rows[0]
    by_id = {name: cells for cells in rows for name in _short_names(cells[0])} | dict(zip(firsts, rows, strict=True))
    if width > 1 and ids and by_id.keys() >= set(ids):
        position = next((p for p, name in enumerate(rows[0]) if p and naming.is_label_name(name)), width - 1)
        return ["".join(by_id[name][position:][:1]) for name in ids]
    if width == 2 and len(rows) > 1 and (not firsts[0] or (not ids and any(map(counts_rows, (firsts, firsts[1:]))))):
        return ["".join(cells[1:]) for cells in rows[not counts_rows(firsts) :]]  # as pandas writes
    for line in (line for line, cells in lines.items() if len(cells) > 1):
        cause = (
            "expected one label, an id for every series beside its label, or intervals of steps below start,end,label"
        )
        raise ValueError(f"{source.path}, line {line}: {cause}. Put a label in quotes if it holds a delimiter.")
    top, *others = firsts
    # With a header there is one line too many. pandas calls a nameless column 0.
    return others if len(others) in counts and (top == "0" or top not in others) else firsts


def _with_intervals(recordings: Recordings, names: list[str], rows: Rows, source: str, data: object) -> Recordings:
    """Each interval becomes a stretch. The steps between them get the label ""."""
    firsts, size = recordings.firsts(), len(recordings.steps)
    edges = [*recordings.offsets()[firsts].tolist(), size]
    known = [recordings.ids[first] if recordings.ids else str(place) for place, first in enumerate(firsts)]
    counts, key = Counter(known), "recording" if "recording" in names else next(filter(naming.is_id_name, names), "")
    places = {own: place for place, own in enumerate(known) if counts[own] == 1}
    starts, ends, labels, owners = (column(names, rows, name) for name in ("start", "end", "label", key))
    is_single = len(known) == 1 and (not key or (not recordings.ids and len(set(owners)) == 1))
    by_step, rate = np.full(size, -1, np.intp), recordings.sample_rate or 0
    last, longest = max(cell_value(end) or 0 for end in ends), int(np.diff(edges).max())
    if rate >= 5 and longest / rate / 2 < last < longest / rate + 1:
        raise ValueError(f"{source} seems to count seconds, but intervals count steps. Multiply them by {rate:g}.")
    for row, line in enumerate(rows):
        found = [0] if is_single else [places[own] for own in _short_names(owners[row]) if own in places]
        if not found:
            cause = f"a column named recording must name one of those of {data}, {list_names(known)}"
            raise ValueError(f"{source}, line {line}: {cause}; not {shown(owners[row])}.")
        start, end, steps = whole_number(starts[row]), whole_number(ends[row]), by_step[slice(*edges[found[0] :][:2])]
        cause = f"{source}, line {line}: {shown(starts[row])} to {shown(ends[row])}"
        if start is None or end is None or not 0 <= start < end <= len(steps):
            raise ValueError(f"{cause} is no interval of {len(steps):,} steps. They count from 0, without the end.")
        if (other := steps[start:end].max()) >= 0:
            raise ValueError(f"{cause} overlaps the interval of line {list(rows)[other]}. An end is exclusive.")
        steps[start:end] = row
    parted = recordings.parted_at(np.flatnonzero(np.diff(by_step)) + 1)
    return replace(parted, labels=Tags([*labels, ""], source).take(by_step[parted.offsets()]))


def with_labels(found: Recordings, labels: "GivenLabels | Source", name: object, options: ReadOptions) -> Recordings:
    """There is a label for each recording, for each interval or, in a single recording that is cut, for each step."""
    labels = Source.of(labels) if isinstance(labels, str | os.PathLike) else labels
    if is_frame(labels) and labels.shape[1] > 2:
        labels = Source.of_text(labels.to_csv(index=False), "labels")
    source, firsts = labels.path.name if isinstance(labels, Source) else "labels", found.firsts()
    rows = label_rows(labels, options.encoding) if isinstance(labels, Source) else {}
    if (intervals := below_header(rows, {"start", "end", "label"}))[1]:
        return _with_intervals(found.in_memory(), *intervals, source, name)
    ids = found.ids and [found.ids[first] for first in firsts]
    counts = [len(firsts), *([len(found.steps)] if options.cut and len(firsts) == 1 else [])]
    if isinstance(labels, Source):
        texts = label_texts_of(labels, rows, counts, ids)
    else:
        texts = label_texts(np.asarray(labels), "labels")
    if ids and hasattr(labels, "iloc") and set(ids) == set(index := list(map(str, getattr(labels, "index", ())))):
        texts = list(map(dict(zip(index, texts, strict=True)).__getitem__, ids))  # a pandas Series goes by its index
    if len(texts) not in counts:
        advice = f" {BLANK_ADVICE} There, a line with ? stands for none." if len(texts) < len(firsts) else ""
        raise ValueError(f"{source} has {len(texts):,} labels, but {name} has {len(firsts):,} series.{advice}")
    if len(texts) > len(firsts):
        parted = found.parted_at(np.flatnonzero(np.array(texts[1:]) != np.array(texts[:-1])) + 1)
        return replace(parted, labels=Tags(texts, source).take(parted.offsets()))
    if "" in texts and not options.is_partly_labelled:
        raise ValueError(f"{source}: the label is missing for series {texts.index('')}. {BLANK_ADVICE}")
    return replace(found, labels=Tags(texts, source).take(found.recording_numbers()))
