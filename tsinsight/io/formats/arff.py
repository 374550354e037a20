"""Weka's .arff: flat, with an attribute per step, or relational, with a line of a quoted block per channel.

SciPy's reader is not used: it knows no text attributes or accented classes, and names no line in its errors.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tsinsight.data.column_names import is_label_name
from tsinsight.io.formats.ts import content_lines
from tsinsight.io.labels import parse_labels, whole_number
from tsinsight.io.table.columns import ColumnChoice, find_column
from tsinsight.io.text import shown
from tsinsight.io.values import Parsed, parse_channels

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+({_QUOTED}|[^,'"]*+)\s*+(,|$)""")
_NUMERIC = ("numeric", "real", "integer")


@dataclass
class _Attribute:
    name: str
    kind: str  # numeric, nominal, relational or text
    classes: frozenset[str | int] = frozenset()
    steps: int = 0  # the attributes inside a relational one


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if cell[:1] in ("'", '"'):
        return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], cell[1:-1])
    return cell


def _split(line: str, place: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",")
    cells, position = [], 0
    while match := _CELL.match(line, position):
        cells.append(_unquote(match[1]))
        if not match[2]:
            return cells
        position = match.end()
    raise ValueError(f"{place}: a quote is misplaced or never closed. Is the file cut off?")


def _class_key(label: str) -> str | int:
    number = whole_number(label)
    return label if number is None else number


def _read_attributes(lines: Iterator[tuple[int, str]], path: Path) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    is_inside_relation = False
    for number, line in lines:
        place, keyword = f"{path}, line {number}", line.split()[0].lower()
        if line.lower() == "@data" and attributes and not is_inside_relation:
            return attributes
        if keyword == "@end":
            is_inside_relation = False
        elif match := _ATTRIBUTE.fullmatch(line):
            name, kind = _unquote(match[1]), match[2].split()[0].lower()
            if is_inside_relation:
                attributes[-1].steps += 1
            elif kind.startswith("{"):
                classes = _split(match[2][1:].rpartition("}")[0], place)
                attributes.append(_Attribute(name, "nominal", frozenset(_class_key(c.strip()) for c in classes)))
            elif kind in (*_NUMERIC, "relational", "string", "date"):
                is_inside_relation = kind == "relational"
                kind = "numeric" if kind in _NUMERIC else kind if is_inside_relation else "text"
                attributes.append(_Attribute(name, kind))
            else:
                raise ValueError(f"{place}: {shown(kind)} is no type of attribute.")
        elif keyword != "@relation":
            raise ValueError(f"{place}: expected @relation, @attribute, @end or, after them, @data; not {shown(line)}.")
    raise ValueError(f"{path} has no @data line; it is cut off, or is not an .arff file.")


def _class_position(attributes: list[_Attribute]) -> int | None:
    """An attribute that is named as the class, or else the last that is not a number, as is Weka's custom."""
    named = [p for p, a in enumerate(attributes) if is_label_name(a.name) and a.name.lower() != "y"]
    nominal, text = ([p for p, a in enumerate(attributes) if a.kind == kind] for kind in ("nominal", "text"))
    return max(named or nominal or text, default=None)


def read_arff(path: Path, label_column: ColumnChoice) -> Parsed:
    lines = content_lines(path, ("%",))
    attributes = _read_attributes(lines, path)
    label = _class_position(attributes)
    if label_column not in ("auto", None):
        label = find_column(label_column, [attribute.name for attribute in attributes], len(attributes), path)
    steps, blocks = (
        [position for position, attribute in enumerate(attributes) if attribute.kind == kind and position != label]
        for kind in ("numeric", "relational")
    )
    if len(blocks) + bool(steps) != 1:
        raise ValueError(f"{path} must hold its series either in numeric attributes or in one relational attribute.")

    series, labels, line_numbers = [], [], []
    for number, line in lines:
        place = f"{path}, line {number}"
        if line.startswith("{"):
            raise ValueError(f"{place}: sparse .arff rows are not read. Save the file with every value written out.")
        cells = _split(line, place)
        if len(cells) != len(attributes):
            raise ValueError(f"{place}: found {len(cells)} values for {len(attributes)} attributes.")
        channels = cells[blocks[0]].strip().split("\n") if blocks else [",".join([cells[p] for p in steps])]
        expected = attributes[blocks[0]].steps if blocks else len(steps)
        if any(channel.count(",") + 1 != expected for channel in channels):
            raise ValueError(f"{place}: the attributes call for {expected} values in each channel.")
        if label is not None and label_column is not None:
            text, classes = cells[label].strip(), attributes[label].classes
            if classes and text != "?" and _class_key(text) not in classes:
                raise ValueError(f"{place}: the label {shown(text)} is not among those that its attribute lists.")
            labels.append(text or "?")
        series.append(channels)
        line_numbers.append(number)
    if not series:
        raise ValueError(f"{path} holds no series after its @data line.")
    is_labelled = bool(set(labels) - {"?"})
    if is_labelled and "?" in labels:
        raise ValueError(f"{path}, line {line_numbers[labels.index('?')]}: the label is missing.")
    values = parse_channels(series, path, line_numbers)
    return Parsed(values, parse_labels(labels) if is_labelled else None, line_numbers)
