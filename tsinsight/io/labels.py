"""Labels are kept as written, except that a column of whole numbers becomes ints."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsinsight.data.column_names import CLASS_NAME
from tsinsight.support.limits import require_memory
from tsinsight.support.notes import warn

LabelArray: TypeAlias = NDArray[Any]  # int64 or str

BLANK_MARKS = ("", "?")  # what stands in a file where a series has no label
BLANK_ADVICE = "If only some series have a label, tsinsight label infers the others."
_MOST_CLASSES = 100  # more labels than this, all different, are ids
_NUMBERING = re.compile(r"(?<=.)[ _-]+\(?\d+([a-f]?\)?([ _-].*)?|T\d.*)$|(?<=.)[ _-][0-9a-f]{8,}([ _-].*)?$")
_NUMBERED_FIRST = re.compile(r"(\d[\dT _-]*)[ _-]([^\W\d].*)")
_NEXT_NUMBER = re.compile(r"([ _-]?)(\d{1,5}(?:\.\d+)?)(\1(?<=[ _-]).+|_.+)?")  # a longer one is a date or a time
_FEW_SETTINGS = 10
_NO_CLASS = re.compile(r"rec(ord(ing)?)?|sample|data|file|log|trial|run|series|take", re.IGNORECASE)

# Leading zeros (007) and a bare exponent (2E5) mark a code, not a number.
_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)(\.[0-9]*([eE][+-]?[0-9]{1,3})?|[eE][+-][0-9]{1,3})?")


def whole_number(text: str) -> int | None:
    """The int64 that `text` plainly spells (1, 1.0, 1.0000000e+00), or None."""
    if not _PLAIN_NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if -(2**63) <= number < 2**63 and number == int(number) else None


def counts_rows(cells: Sequence[str]) -> bool:
    return any(all(whole_number(cell) == row for row, cell in enumerate(cells, start)) for start in (0, 1))


def are_row_numbers(texts: Sequence[str]) -> bool:
    """Whether the first cells of a table without a header are more likely an index or ids than labels."""
    return len(set(texts)) == len(texts) > _MOST_CLASSES or (len(texts) > 2 and texts[0] == "0" and counts_rows(texts))


def class_names(names: Sequence[str]) -> list[str]:
    """Give the class in each name: wave for wave_17, wave (17), wave17 and 17_wave, and "" if all are like rec_17."""
    if all(parts := [_NUMBERED_FIRST.fullmatch(name) for name in names]):
        numbers, rests = ([match[place] for match in parts if match] for place in (1, 2))
        names = rests if 1 < len(set(rests)) < len(set(numbers)) == len(set(names)) else names
    classes = [_NUMBERING.sub("", name) for name in names]
    bare = [name.rstrip("0123456789") for name in classes]
    if len(kinds := set(bare)) == 1 and _NO_CLASS.fullmatch(bare[0]):
        return [""] * len(names)
    if len(set(classes)) == 1:  # class_1 and class_2
        return list(names) if CLASS_NAME.fullmatch(bare[0]) else classes
    return bare if all(kinds) and 1 < len(kinds) < len(names) and len(set(classes)) == len(set(names)) else classes


def merged_in_doubt(names: Sequence[str], classes: Sequence[str]) -> tuple[int, int] | None:
    """Find two names of one class whose numbers may be a setting, as in pump_900_1 and pump_1500_1.

    Numbers that count takes or people lie close together. One that ends a name is in doubt only if all are round.
    """
    numbers: dict[str, dict[float, int]] = {}  # by class, with the place of a name that has each
    counted = set()
    for place, (name, own) in enumerate(zip(names, classes, strict=True)):
        if own and name.startswith(own) and (match := _NEXT_NUMBER.fullmatch(name, len(own))):
            if match[3] or float(match[2]) % 10 == 0 or "." in match[2]:
                numbers.setdefault(own, {}).setdefault(float(match[2]), place)
            else:
                counted.add(own)
    numbers = {own: places for own, places in numbers.items() if own not in counted}
    values = {number for places in numbers.values() for number in places}
    if not 1 < len(values) <= max(_FEW_SETTINGS, len(names) // 2):
        return None
    are_counts = all(number.is_integer() for number in values) and max(values) - min(values) < 2 * len(values)
    if are_counts and len(set(classes)) > 1:
        return None
    return next(((places[min(places)], places[max(places)]) for places in numbers.values() if len(places) > 1), None)


def _unify_accents(spellings: Iterable[str]) -> dict[str, str]:
    """Replacements for labels that occur both with composed and with separate accents, and so look alike."""
    forms: dict[str, set[str]] = {}
    for spelling in spellings:
        forms.setdefault(unicodedata.normalize("NFC", spelling), set()).add(spelling)
    replacements = {}
    for composed, variants in forms.items():
        if len(variants) > 1:
            warn(f"The label {composed!r} is encoded in several ways; they are read as one.")
            replacements.update(dict.fromkeys(variants, composed))
    return replacements


def parse_labels(texts: Sequence[str]) -> LabelArray:
    numbers = {text: whole_number(text) for text in set(texts)}
    if None not in numbers.values():
        return np.array([numbers[text] for text in texts], dtype=np.int64)
    require_memory(4 * len(texts) * max(map(len, numbers)), "Holding labels this long")
    replacements = _unify_accents(numbers)
    return np.array([replacements.get(text, text) for text in texts] if replacements else texts, dtype=str)


def label_texts(labels: ArrayLike, name: str, may_lack: bool = False) -> list[str]:
    """One text per label of an array. Raises ValueError for what is no label, as NaN is unless labels `may_lack`."""
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one label per series, but has shape {array.shape}.")
    if array.dtype.kind in "iuU":
        return list(map(str, array.tolist()))
    texts = []
    for index, label in enumerate(array.tolist()):
        label = label.item() if isinstance(label, np.generic) else label
        if isinstance(label, str):
            texts.append(label)
        elif isinstance(label, bytes):
            texts.append(label.decode())
        elif isinstance(label, int) or (isinstance(label, float) and label.is_integer()):
            texts.append(str(int(label)))
        elif (is_nan := isinstance(label, float) and np.isnan(label)) and may_lack:
            texts.append("")
        else:
            advice = f" {BLANK_ADVICE}" if is_nan else ""
            raise ValueError(f"Label {index} of {name} is {label!r}, but labels are whole numbers or text.{advice}")
    return texts


def _spelled_like(numbers: LabelArray, texts: LabelArray) -> LabelArray:
    spellings: dict[int | None, list[str]] = {}
    for text in set(texts.tolist()):
        spellings.setdefault(whole_number(text), []).append(text)
    only = {number: found[0] for number, found in spellings.items() if len(found) == 1}
    return np.array([only.get(number, str(number)) for number in numbers.tolist()], dtype=str)


def align_labels(a: ArrayLike, b: ArrayLike) -> tuple[LabelArray, LabelArray]:
    """Make two label arrays comparable: beside text labels, numbers become text, spelled as the other array does."""
    first, second = np.asarray(a), np.asarray(b)
    first_is_text, second_is_text = (
        labels.dtype.kind == "U" or (labels.dtype == object and any(isinstance(label, str) for label in labels))
        for labels in (first, second)
    )
    if not first_is_text and not second_is_text:
        return first, second
    first = first.astype(str) if first_is_text else _spelled_like(first, second.astype(str))
    second = second.astype(str) if second_is_text else _spelled_like(second, first)
    if replacements := _unify_accents({*first.tolist(), *second.tolist()}):
        first, second = (np.array([replacements.get(text, text) for text in side.tolist()]) for side in (first, second))
    return first, second
