"""Weka's .arff, and KEEL's form of it: flat, which is read as any table, or relational, with a quoted block a series.

SciPy's reader is not used: it knows no text attributes or accented classes, and names no line in its errors.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from tsinsight.data.column_names import ID_NAME, are_channels, are_numbered, is_class_label, is_class_name, is_key_name
from tsinsight.io.formats.plain import read_channels
from tsinsight.io.labels import BLANK_ADVICE, BLANK_MARKS, whole_number
from tsinsight.io.options import AUTO, ColumnFinder, Context, ReadOptions
from tsinsight.io.recordings import Recordings
from tsinsight.io.sources import content_lines
from tsinsight.io.table.layout import Roles
from tsinsight.io.table.reshape import table_series
from tsinsight.io.table.table import Table
from tsinsight.io.text import shown

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+({_QUOTED}|[^,\t'"]*+) *+(\s*+,|\t|$)""")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%'"]++)*+(?=%)""")
_SPARSE_CELL = re.compile(rf"([0-9]{{1,9}})\s+({_QUOTED}|[^,}}]+)")
_WEIGHT = re.compile(r"[,\s]\s*\{[\d.eE+\s-]+\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"relational": "relational", "string": "text", "date": "text"}
_KINDS |= dict.fromkeys(("numeric", "real", "integer"), "numeric")


@dataclass
class _Attribute:
    name: str
    kind: str  # numeric, nominal, relational or text
    classes: list[str] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)  # the names inside a relational one
    is_output: bool = False


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if cell[:1] in ("'", '"'):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return cell


def _split(line: str, place: str) -> list[str]:
    if "'" not in line and '"' not in line and "\t" not in line:
        return line.split(",")
    cells, position = [], 0
    while match := _CELL.match(line, position):
        cells.append(_unquote(match[1]))
        if not match[2]:
            return cells
        position = match.end()
    raise ValueError(f"{place}: a quote is misplaced or never closed. Is the file cut off?")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in content_lines(text, ("%",)):
        # Weka would cut a label such as 5% short, where SciPy keeps it. A comment is taken to stand apart.
        match = _BEFORE_COMMENT.match(line) if "%" in line else None
        is_comment = match and (match[0][-1] in " \t'\"" or line[match.end() + 1 :][:1] not in ("", ",", "}"))
        yield number, match[0].strip() if match and is_comment else line


def _read_attributes(lines: Iterator[tuple[int, str]], path: Path) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    is_inside_relation = False
    for number, line in lines:
        place, keyword = f"{path}, line {number}", line.split()[0].lower()
        if line.lower() == "@data" and attributes and not is_inside_relation:
            return attributes
        if keyword == "@end":
            is_inside_relation = False
        elif keyword in ("@output", "@outputs"):
            for attribute in attributes:
                attribute.is_output = attribute.name == line[len(keyword) :].strip()
        elif match := _ATTRIBUTE.fullmatch(line):
            name, kind = _unquote(match[1]), match[2].split()[0].partition("[")[0].lower()
            if is_inside_relation:
                attributes[-1].inner.append(name)
            elif kind.startswith("{"):
                classes = _split(match[2][1:].rpartition("}")[0], place)
                attributes.append(_Attribute(name, "nominal", [label.strip() for label in classes]))
            elif kind in _KINDS:
                is_inside_relation = kind == "relational"
                attributes.append(_Attribute(name, _KINDS[kind]))
            else:
                raise ValueError(f"{place}: {shown(kind)} is no type of attribute.")
        elif keyword not in ("@relation", "@input", "@inputs"):
            raise ValueError(f"{place}: expected @relation, @attribute, @end or, after them, @data; not {shown(line)}.")
    raise ValueError(f"{path} has no @data line; it is cut off, or is not an .arff file.")


def _row_cells(line: str, attributes: list[_Attribute], place: str) -> list[str]:
    if line.startswith("{"):  # a sparse row leaves out zeros, and each nominal attribute's first value
        stated = {int(position): _unquote(cell) for position, cell in _SPARSE_CELL.findall(line)}
        if not line.endswith("}") or max(stated, default=0) >= len(attributes):
            raise ValueError(f"{place}: this sparse row does not fit the attributes. Is the file cut off?")
        return [stated.get(position, [*each.classes[:1], "0"][0]) for position, each in enumerate(attributes)]
    cells = _split(line, place)
    if len(cells) == 1 < len(attributes):
        cells = line.split()
    if len(cells) != len(attributes):
        raise ValueError(f"{place}: found {len(cells)} values for {len(attributes)} attributes.")
    return cells


def _read_rows(
    lines: Iterator[tuple[int, str]], attributes: list[_Attribute], path: Path, options: ReadOptions
) -> Table:
    rows, line_numbers, notes = [], [], list[str]()
    texts = frozenset(position for position, attribute in enumerate(attributes) if attribute.kind != "numeric")
    for number, line in lines:
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            line, notes = line[: weight.start()].strip().removesuffix(","), [f"{path}: the rows' weights are not used."]
        rows.append(_row_cells(line, attributes, f"{path}, line {number}"))
        line_numbers.append(number)
    if not rows:
        raise ValueError(f"{path} holds no series after its @data line.")
    frame, names = pd.DataFrame(rows, line_numbers, dtype=object), [attribute.name for attribute in attributes]
    return Table(path, frame, names, options, declared_text=texts, notes=notes)


def _class_position(attributes: list[_Attribute]) -> int | None:
    """The attribute that is stated or named as the class, or else the last nominal one, as is Weka's custom."""
    named = [p for p, a in enumerate(attributes) if a.is_output or is_class_label(a.name)]
    others = [p for p, each in enumerate(attributes) if is_class_name(each.name) or not is_key_name(each.name)]
    nominal, text = ([p for p in others if attributes[p].kind == kind] for kind in ("nominal", "text"))
    return max(named or nominal or text, default=None)


def _is_labelled(table: Table, position: int, attribute: _Attribute) -> bool:
    (codes, texts), column = table.codes(position, "label", may_lack=True), table[position]
    if set(texts) <= set(BLANK_MARKS):
        return False
    is_measured = column.has_fractions or column.are_measurements
    if attribute.kind == "numeric" and is_measured and table.options.label_column == AUTO:
        way = ({"label_column": None}, "to read the series alone")
        raise table.refusal(f": {column.title} holds regression targets, not classes", way)
    classes = {*attribute.classes, *map(whole_number, attribute.classes)} - {None}
    for code, text in enumerate(texts):
        row = int((codes == code).argmax())
        if text in BLANK_MARKS and not table.options.is_partly_labelled:
            raise table.fault(row, f"the label is missing. {BLANK_ADVICE[:-1]}", ({"label_column": None}, "for none"))
        if classes and text not in BLANK_MARKS and classes.isdisjoint((text, whole_number(text))):
            raise table.fault(row, f"the label {shown(text)} is not among those that its attribute lists")
    return True


def _read_blocks(table: Table, position: int, inner: list[str], options: ReadOptions) -> Recordings:
    """The archive has a line of a block for each channel. Weka's bags have one for each step."""
    blocks = [[line.replace("\t", ",") for line in cell.splitlines() or [""]] for cell in table.frame[position]]
    for row, lines in enumerate(blocks):
        if any(line.count(",") + 1 != len(inner) for line in lines):
            raise table.fault(row, f"the attributes call for {len(inner)} values in each line of a block")
    has_id = any(map(ID_NAME.fullmatch, table.names or ()))
    is_bag = are_channels(inner) or len(set(map(len, blocks))) > 1 or (has_id and not are_numbered(inner))
    if options.columns is not None or options.time_column is None:
        is_bag = options.columns is not None
    elif not is_bag and len(blocks[0]) > 1 and has_id:
        as_steps, cause = {"columns": f"{inner[0]}..{inner[-1]}"}, ": a line of a block may be a step or a channel"
        raise table.refusal(cause, (as_steps, "for a step"), ({"time_column": None}, "for a channel"))
    if is_bag:
        blocks = [list(map(",".join, zip(*(line.split(",") for line in lines), strict=True))) for lines in blocks]
    recordings = read_channels(dict(zip(table.frame.index, blocks, strict=True)), table.path, options)
    if not is_bag:
        return recordings
    chosen = ColumnFinder(inner, len(inner), table.path).several(options.columns or "..", "columns")
    return replace(recordings, channel_names=inner).with_channels(chosen)


def read_arff(text: str, path: Path, options: ReadOptions, context: Context) -> Recordings:
    lines = _lines(text)
    attributes = _read_attributes(lines, path)
    table, label = _read_rows(lines, attributes, path, options), _class_position(attributes)
    blocks = [position for position, attribute in enumerate(attributes) if attribute.kind == "relational"]
    if options.label_column != AUTO:
        finder = ColumnFinder(table.names, table.width, path)
        label = None if options.label_column is None else finder.one(options.label_column, "label_column")
    elif label is None and blocks and attributes[-1].kind == "numeric":
        label = table.width - 1
    if label is not None or blocks:
        label = label if label is not None and _is_labelled(table, label, attributes[label]) else None
        table = replace(table, options=replace(options, label_column=label))
    if not blocks:
        return table_series(table, context)
    if len(blocks) > 1:
        raise ValueError(f"{path} has {len(blocks)} relational attributes, but the series must all be in one.")
    options.refuse(["series_column", "channel_column", "transpose"], f"the relational attribute of {path}")
    group = Roles(replace(table, options=replace(table.options, columns=None)), Context()).group(label)
    for position in (p for p, each in enumerate(attributes) if each.kind == "numeric" and p not in (label, group)):
        table.note(f"{table[position].title} is left out; the series are in {table[blocks[0]].title}.")
    recordings = _read_blocks(table, blocks[0], attributes[blocks[0]].inner, options)
    return replace(recordings, labels=table.tags(label, "label"), groups=table.tags(group, "group"), notes=table.notes)
