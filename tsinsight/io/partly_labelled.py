"""Reads series of which only some have a label: in their own file, in a file of labels, or in a filled-in table."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tsinsight.io.content import Content
from tsinsight.io.datasets.loading import read_split
from tsinsight.io.files import BINARY_FORMATS
from tsinsight.io.label_table import LabelTable
from tsinsight.io.labels import BLANK_MARKS, LabelArray, parse_labels, whole_number
from tsinsight.io.options import Context, PartlyLabelledOptions, ReadOptions
from tsinsight.io.text import format_of, list_names
from tsinsight.support.notes import warn


@dataclass(frozen=True, eq=False)
class PartlyLabelled:
    name: str
    content: Content
    texts: list[str]  # each series' label, or ""
    is_brought: NDArray[np.bool_]  # whether that came apart from the series
    files: tuple[Path, ...]

    @property
    def is_given(self) -> NDArray[np.bool_]:
        return np.array([bool(text) for text in self.texts])

    def given_labels(self) -> LabelArray:
        return parse_labels([text for text in self.texts if text])


def _without_markers(texts: list[str], marker: str | None) -> list[str]:
    number = None if marker is None else whole_number(marker)
    markers = {text for text in set(texts) if text.strip() in (*BLANK_MARKS, marker)}
    markers |= {text for text in set(texts) if number is not None and whole_number(text) == number}
    return ["" if text in markers else text for text in texts]


def given_texts(content: Content, marker: str | None = None) -> list[str]:
    """Each series' label, or "" if it has none."""
    if content.y is None:
        return [""] * len(content.X)
    return _without_markers(list(map(str, content.y.tolist())), marker)


def _doubt_spellings(texts: list[str]) -> None:
    alike: dict[str, list[str]] = {}
    for text in sorted(set(texts)):
        alike.setdefault(" ".join(text.casefold().split()), []).append(text)
    for spellings in (spellings for spellings in alike.values() if len(spellings) > 1):
        warn(f"The labels {list_names(spellings)} are taken for different classes. Spell them alike if they are one.")


def read_partly_labelled(
    data: str, data_dir: Path | None, options: ReadOptions, labels: Path | None, marker: str | None
) -> PartlyLabelled:
    """A table of `labels` adds to those in `data` or, if every series has one there, replaces them."""
    table = None if labels is None else LabelTable.read(labels, options.encoding)
    options = replace(PartlyLabelledOptions(**vars(options)), labels=labels if table is None else None)
    if table is not None and format_of(Path(data)) in BINARY_FORMATS:
        options = replace(options, encoding=None)  # it was meant for the table
    name, content, files = read_split(data, data_dir, options, Context(needs_labels=False))
    blank = [""] * len(content.X)
    texts = given_texts(content, marker)
    brought = blank if labels is None else texts
    if table is not None:
        filled = table.labels(content.X, data)
        brought = _without_markers([filled.get(row, "") for row in range(len(blank))], marker)
        if all(texts):
            warn(f"The labels in {data} are passed over for those in {labels}.")
            texts = blank
        texts = [new or old for new, old in zip(brought, texts, strict=True)]
        files = (*files, table.path)
    _doubt_spellings(texts)
    return PartlyLabelled(name, content, texts, np.array([bool(text) for text in brought]), files)
