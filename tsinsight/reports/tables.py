"""Tables of text, and their Markdown and LaTeX forms. Whatever a name holds stays text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# What a page of LaTeX's article class holds in small type; widths are in characters.
_PAGE_WIDTH, _COLUMN_GAP, _PAGE_ROWS = 80, 3, 40
_WAITING_FLOATS = 48  # LaTeX stops with an error when more than 52 tables wait for a page

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as arguments of the line break before.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
    }
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the leading columns, set flush left


def format_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def to_markdown(tables: list[Table]) -> str:
    blocks = []
    for table in tables:
        rule = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
        header, *rows = ([_markdown(cell) for cell in row] for row in (table.header, *table.rows))
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        blocks.append("\n".join([f"### {_markdown(table.title)}", "", *lines, ""]))
    return "\n".join(blocks)


def _column_groups(table: Table) -> list[list[int]]:
    """Columns that fit side by side on a page. Each group begins with the text columns."""
    widths = [max(map(len, column)) + _COLUMN_GAP for column in zip(table.header, *table.rows, strict=True)]
    leading = list(range(table.text_columns))
    groups = [list(leading)]
    for column in range(table.text_columns, len(widths)):
        if groups[-1] != leading and sum(widths[index] for index in (*groups[-1], column)) > _PAGE_WIDTH:
            groups.append(list(leading))
        groups[-1].append(column)
    return groups


def _page_sized(table: Table) -> Iterator[Table]:
    title = table.title
    for columns in _column_groups(table):
        header, *rows = ([row[column] for column in columns] for row in (table.header, *table.rows))
        for start in range(0, len(rows), _PAGE_ROWS):
            yield Table(title, header, rows[start : start + _PAGE_ROWS], table.text_columns)
            title = f"{table.title}, continued"


def to_latex(tables: list[Table]) -> str:
    blocks = ["% Needs \\usepackage{booktabs}.\n"]
    for number, table in enumerate(part for whole in tables for part in _page_sized(whole)):
        if number and number % _WAITING_FLOATS == 0:
            blocks.append("\\clearpage\n")
        columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
        lines = [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_latex(table.title)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
        blocks.append("\n".join(lines))
    return "\n".join(blocks)
